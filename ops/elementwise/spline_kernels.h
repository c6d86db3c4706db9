/* The loop of SPLINE. */
#ifndef CHM_SPLINE_KERNELS_H
#define CHM_SPLINE_KERNELS_H

#include "ops/elementwise/spline.h"

typedef struct chm_spline_kernels {
    /* To elements of `size` bytes. `out` may be exactly `in`, if they are as large. */
    void (*evaluate)(void *out, uint32_t size, const int16_t *in, size_t count,
                     const chm_spline_params *p, const int16_t *coefficients);
} chm_spline_kernels;

extern const chm_spline_kernels chm_spline_portable;

#endif
