/* The integer kernel of an application's own op, registered in chimera_options.kernels. */
#ifndef CHIMERA_CUSTOM_H
#define CHIMERA_CUSTOM_H

#include "chimera.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CHIMERA_MAX_CUSTOM_INPUTS 4

/* A FixedPoint32 operand, with from -32 to 62 fraction bits. */
typedef struct chimera_operand {
    size_t count;
    int32_t fraction_bits;
} chimera_operand;

/* What the blob says of one use of the op. Later releases may add fields at the end. */
typedef struct chimera_call {
    size_t input_count;
    chimera_operand inputs[CHIMERA_MAX_CUSTOM_INPUTS];
    chimera_operand output;
    const void *parameters; /* 4-byte aligned */
    size_t parameter_size;
    size_t scratch_size;
} chimera_call;

typedef struct chimera_kernel {
    const char *name;
    /* Called at load. A blob may claim anything, so return nonzero only if `run` is safe with
     * these counts, formats, parameters and scratch. */
    int (*check)(const chimera_call *call);
    /* `scratch` is 16-byte aligned and holds nothing useful on entry. */
    void (*run)(const chimera_call *call, const int32_t *const *inputs, int32_t *output,
                void *scratch);
} chimera_kernel;

#ifdef __cplusplus
}
#endif

#endif
