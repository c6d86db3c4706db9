/* The loops that take precise attention's operands to bytes and back. They are simple enough for
 * compilers to vectorise, so each back end only compiles the same C for its own instructions.
 *
 * A table is either `paired`, for kernels that multiply bytes, or gives each number an int16. Sums
 * and products wrap, although none does unless operands change during the op. */
#ifndef CHM_ROUNDING_KERNELS_H
#define CHM_ROUNDING_KERNELS_H

#include "ops/attention/precise_kernels.h"

/* For each channel of a head's keys or values: c, g and f. */
typedef struct chm_byte_channels {
    int16_t *centres;
    int16_t *gains;
    int32_t *factors;
} chm_byte_channels;

typedef struct chm_rounding_kernels {
    /* Widens each channel's range to hold the rows. */
    void (*survey)(const chm_panel_source *rows, int16_t *low, int16_t *high);
    /* These write rows `pitch` apart. Paired, neighbouring channels of a key share an element... */
    void (*round_keys)(const chm_panel_source *rows, const chm_byte_channels *channels, int16_t *to,
                       size_t pitch);
    /* ...and the same channel of neighbouring values. */
    void (*round_values)(const chm_panel_source *rows, const chm_byte_channels *channels,
                         int16_t *to, size_t pitch);
    /* Returns n. */
    uint32_t (*round_query)(const int16_t *q, const int32_t *factors, size_t size, int16_t *x);
    /* From w to the word that is narrowed, in place. `mean` has r and a. */
    void (*restore)(int32_t *sums, size_t size, chm_factor mean, const chm_byte_channels *channels);
} chm_rounding_kernels;

extern const chm_rounding_kernels chm_rounding_portable;

CHM_INLINE void chm_survey_rows(chm_panel_source rows, int16_t *restrict low,
                                int16_t *restrict high)
{
    for (size_t j = 0; j < rows.rows; j++, rows.x += rows.pitch) {
        for (size_t d = 0; d < rows.length; d++) {
            low[d] = (int16_t)(rows.x[d] < low[d] ? rows.x[d] : low[d]);
            high[d] = (int16_t)(rows.x[d] > high[d] ? rows.x[d] : high[d]);
        }
    }
}

/* Spelt as compilers recognise (x). */
CHM_INLINE uint8_t chm_channel_byte(int16_t x, const chm_byte_channels *c, size_t d)
{
    return (uint8_t)(int16_t)((((int16_t)(x - c->centres[d]) * c->gains[d] >> 14) + 1) >> 1);
}

CHM_INLINE void chm_round_key_rows(chm_panel_source rows, chm_byte_channels c, int16_t *restrict to,
                                   size_t pitch, bool paired)
{
    for (size_t j = 0; j < rows.rows; j++, rows.x += rows.pitch, to += pitch) {
        for (size_t d = 0; d < rows.length; d++) {
            uint8_t byte = (uint8_t)(chm_channel_byte(rows.x[d], &c, d) + 128);
            if (paired)
                ((uint8_t *)to)[d] = byte;
            else
                to[d] = byte;
        }
    }
}

CHM_INLINE void chm_round_value_rows(chm_panel_source rows, chm_byte_channels c,
                                     int16_t *restrict to, size_t pitch, bool paired)
{
    for (size_t j = 0; j < rows.rows; j += 1 + paired, to += pitch) {
        const int16_t *low = rows.x + j * rows.pitch;
        const int16_t *high = paired && j + 1 < rows.rows ? low + rows.pitch : low;
        for (size_t d = 0; d < rows.length; d++)
            to[d] = (int16_t)(chm_channel_byte(high[d], &c, d) << 8 |
                              (paired ? chm_channel_byte(low[d], &c, d) : 0));
    }
}

CHM_INLINE uint32_t chm_round_query(const int16_t *q, const int32_t *factors, size_t size,
                                    int16_t *restrict x, bool paired)
{
    int32_t largest = 0;
    for (size_t d = 0; d < size; d++) {
        int32_t a = q[d] * factors[d], magnitude = a < 0 ? -a : a;
        largest = magnitude > largest ? magnitude : largest;
    }
    uint32_t n = chm_bit_length((uint32_t)(largest + (largest >> 7)) >> 7);
    int32_t half = (int32_t)(1U << n >> 1);
    for (size_t d = 0; d < size; d++) {
        uint8_t byte = (uint8_t)((q[d] * factors[d] + half) >> n);
        if (paired)
            ((uint8_t *)x)[d] = byte;
        else
            x[d] = (int16_t)(byte << 8);
    }
    return n;
}

CHM_INLINE void chm_restore_values(int32_t *restrict sums, size_t size, chm_factor mean,
                                   chm_byte_channels c)
{
    for (size_t d = 0; d < size; d++) {
        int32_t m = (int32_t)((uint32_t)(sums[d] >> mean.shift) * (uint32_t)mean.multiplier) >>
                    CHM_RESULT_BITS;
        sums[d] = (int32_t)((uint32_t)m * (uint32_t)c.factors[d] +
                            ((uint32_t)c.centres[d] << CHM_RESULT_BITS));
    }
}

#endif
