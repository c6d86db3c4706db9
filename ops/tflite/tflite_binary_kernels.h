/* The loop of TFLITE_BINARY. */
#ifndef CHM_TFLITE_BINARY_KERNELS_H
#define CHM_TFLITE_BINARY_KERNELS_H

#include "ops/tflite/tflite_binary.h"

typedef struct chm_tflite_binary_kernels {
    /* chm_tflite_combine for each pair of words. `out` may be exactly `a`. */
    void (*combine)(int32_t *out, const int32_t *a, const int32_t *b, size_t count,
                    const chm_tflite_rule *rule);
} chm_tflite_binary_kernels;

extern const chm_tflite_binary_kernels chm_tflite_binary_portable;

#endif
