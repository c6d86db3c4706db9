/* The loop of WIDE_ADD. */
#ifndef CHM_WIDE_ADD_KERNELS_H
#define CHM_WIDE_ADD_KERNELS_H

#include "ops/elementwise/wide_add.h"

/* The output, a and b, and the sizes of their elements. The output may be exactly an input. */
typedef struct chm_addends {
    void *data[3];
    uint32_t sizes[3];
} chm_addends;

typedef struct chm_wide_add_kernels {
    /* Elements `first` to `end` - 1. */
    void (*add)(const chm_addends *addends, size_t first, size_t end, const chm_wide_add_params *p);
} chm_wide_add_kernels;

extern const chm_wide_add_kernels chm_wide_add_portable;

#endif
