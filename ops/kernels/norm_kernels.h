/* The hot loops of normalisation with int16 gains. Each takes a band of adjacent rows. */
#ifndef CHM_NORM_KERNELS_H
#define CHM_NORM_KERNELS_H

#include "ops/norm.h"

enum {
    CHM_NORM_BAND = 16 /* rows at most */
};

typedef struct chm_norm_band {
    void *y;
    const void *x;
    const int16_t *gains;
    const int32_t *biases;
    uint32_t rows;
    uint32_t channels;
    uint32_t shift;
    bool x_is_int16;
    bool y_is_int16;
} chm_norm_band;

typedef struct chm_norm_moments {
    uint64_t squares;
    int32_t sum;
} chm_norm_moments;

/* n = (int16_t)((x * slope + offset) >> shift), with a slope from 0 to 32767. */
typedef struct chm_norm_line {
    int32_t slope;
    int32_t offset;
    uint32_t shift;
} chm_norm_line;

typedef struct chm_norm_kernels {
    void (*measure)(const chm_norm_band *band, chm_norm_moments *moments);
    void (*apply)(const chm_norm_band *band, const chm_norm_line *lines);
} chm_norm_kernels;

extern const chm_norm_kernels chm_norm_portable;

static inline const chm_norm_kernels *chm_norm_kernels_for(chm_backend backend)
{
    (void)backend;
    return &chm_norm_portable;
}

#endif
