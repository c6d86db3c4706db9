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
extern const chm_norm_kernels chm_norm_dsp;
extern const chm_norm_kernels chm_norm_avx2;
extern const chm_norm_kernels chm_norm_avx512;
extern const chm_norm_kernels chm_norm_arm128;

static inline const chm_norm_kernels *chm_norm_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend == CHM_AVX512)
        return &chm_norm_avx512;
    if (backend == CHM_AVX2 || backend == CHM_AVX_VNNI)
        return &chm_norm_avx2;
#elif CHM_ARM128
    if (chm_is_arm128(backend))
        return &chm_norm_arm128;
#endif
#if CHM_ARM_DSP
    if (backend >= CHM_DSP)
        return &chm_norm_dsp;
#endif
    (void)backend;
    return &chm_norm_portable;
}

/* `apply` in plain C, for the channels from `first`. Vector kernels finish their rows with it. */
CHM_INLINE void chm_norm_columns(chm_norm_band band, const chm_norm_line *lines, uint32_t first,
                                 bool x_is_int16, bool y_is_int16)
{
    for (uint32_t row = 0; row < band.rows; row++) {
        chm_norm_line line = lines[row];
        size_t at = (size_t)row * band.channels + first;
        for (size_t i = first; i < band.channels; i++, at++) {
            int32_t x = chm_get(band.x, x_is_int16 ? CHIMERA_INT16 : CHIMERA_INT8, at);
            int16_t n = (int16_t)(chm_wrap_add(x * line.slope, line.offset) >> line.shift);
            int32_t y = chm_wrap_add(n * band.gains[i], band.biases[i]) >> band.shift;
            if (y_is_int16)
                ((int16_t *)band.y)[at] = (int16_t)chm_clamp(y, INT16_MIN, INT16_MAX);
            else
                ((int8_t *)band.y)[at] = (int8_t)chm_clamp(y, INT8_MIN, INT8_MAX);
        }
    }
}

#endif
