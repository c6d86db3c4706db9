/* The hot loops of normalisation with int16 gains. Each takes a batch of adjacent rows. */
#ifndef CHM_NORM_KERNELS_H
#define CHM_NORM_KERNELS_H

#include "ops/reduce/norm.h"

enum {
    CHM_NORM_BATCH = 16 /* rows at most */
};

typedef struct chm_norm_batch {
    void *y;
    const void *x;
    const int16_t *gains;
    const int32_t *biases;
    uint32_t rows;
    uint32_t channels;
    uint32_t shift;
    bool x_is_int16;
    bool y_is_int16;
} chm_norm_batch;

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
    void (*measure)(const chm_norm_batch *batch, chm_norm_moments *moments);
    void (*apply)(const chm_norm_batch *batch, const chm_norm_line *lines);
#if CHM_X86
    /* NULL, or the lines of a batch, as norm.c would find them. */
    void (*fit)(chm_norm_line *lines, const chm_norm_moments *moments, uint32_t rows,
                const chm_norm_params *p);
#endif
} chm_norm_kernels;

extern const chm_norm_kernels chm_norm_portable;

static inline uint64_t chm_norm_epsilon(const chm_norm_params *p)
{
    return (uint64_t)p->epsilon_high << 32 | p->epsilon_low;
}

/* `apply` in plain C, for the channels from `first`. Vector kernels finish their rows with it. */
CHM_INLINE void chm_norm_columns(chm_norm_batch batch, const chm_norm_line *lines, uint32_t first,
                                 bool x_is_int16, bool y_is_int16)
{
    for (uint32_t row = 0; row < batch.rows; row++) {
        chm_norm_line line = lines[row];
        size_t at = (size_t)row * batch.channels + first;
        for (size_t i = first; i < batch.channels; i++, at++) {
            int32_t x = chm_get(batch.x, x_is_int16 ? CHIMERA_INT16 : CHIMERA_INT8, at);
            int16_t n = (int16_t)(chm_wrap_add(x * line.slope, line.offset) >> line.shift);
            int32_t y = chm_wrap_add(n * batch.gains[i], batch.biases[i]) >> batch.shift;
            if (y_is_int16)
                ((int16_t *)batch.y)[at] = (int16_t)chm_clamp(y, INT16_MIN, INT16_MAX);
            else
                ((int8_t *)batch.y)[at] = (int8_t)chm_clamp(y, INT8_MIN, INT8_MAX);
        }
    }
}

#endif
