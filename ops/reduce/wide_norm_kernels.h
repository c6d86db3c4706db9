/* The loops of normalisation with int32 gains. Each takes some words of one row. */
#ifndef CHM_WIDE_NORM_KERNELS_H
#define CHM_WIDE_NORM_KERNELS_H

#include "ops/reduce/norm.h"

typedef struct chm_norm_survey {
    int64_t sum;
    int32_t low;
    int32_t high;
} chm_norm_survey;

/* d = the low 32 bits of (((x * channels - centre) << left) + half of 2^right) >> right. */
typedef struct chm_deviation {
    int64_t centre;
    int32_t channels;
    uint32_t left;
    uint32_t right; /* at most 32, but for the portable kernels */
} chm_deviation;

/* What takes d to y, with gains and biases that start at the first of the words. */
typedef struct chm_norm_scaling {
    chm_factor root; /* with a shift of at most 31 */
    const int32_t *gains;
    const int32_t *biases;
    uint32_t bias_shift;
    uint32_t shift;
} chm_norm_scaling;

typedef struct chm_wide_norm_kernels {
    /* Takes the words into the survey. */
    void (*survey)(chm_norm_survey *survey, const int32_t *x, size_t count);
    uint64_t (*squares)(const int32_t *x, size_t count, const chm_deviation *rule);
    /* Saturates to 32 bits. `y` may be exactly `x`. */
    void (*apply)(int32_t *y, const int32_t *x, size_t count, const chm_deviation *rule,
                  const chm_norm_scaling *scaling);
} chm_wide_norm_kernels;

extern const chm_wide_norm_kernels chm_wide_norm_portable;

#endif
