/* SIGNAL_FFT: TFLite Micro's real Fourier transform in 16 bits, forward or inverse, bit for bit.
 * WIDE_SIGNAL_FFT is the same in 32 bits.
 *
 * Operands, all of that width but the last:
 *   0  y         [rows][points + 1][2], or if `inverse`, [rows][2 * points]
 *   1  x         [rows][length], which zeros extend, or if `inverse`, [rows][points + 1][2]
 *   2  twiddles  [points + points / 2][2]: e^(-2 pi i k / points) from k = 0, and then
 *                -i e^(-pi i k / points) from k = 1; their conjugates if `inverse`
 *   3  order     uint16[points]: the pair of samples that each place of the transform starts with
 *
 * Samples in pairs are `points` complex numbers. Their transform is by decimation in time, in
 * passes of chm_signal_radix, each of which first divides by its radix. So either direction gives
 * the true sum over 2 * points. Products round to nearest, and sums wrap. signal_fft_driver.h has
 * the order of rounding. */
#ifndef CHM_SIGNAL_FFT_H
#define CHM_SIGNAL_FFT_H

#include "ops/core/op.h"

enum {
    CHM_SIGNAL_FFT_Y,
    CHM_SIGNAL_FFT_X,
    CHM_SIGNAL_FFT_TWIDDLES,
    CHM_SIGNAL_FFT_ORDER,
    CHM_SIGNAL_FFT_OPERANDS
};

enum {
    CHM_SIGNAL_FFT_MAX_POINTS = 1 << 15
};

typedef struct chm_signal_fft_params {
    uint32_t rows;
    uint32_t length; /* of a row of x */
    uint32_t points;
    uint32_t inverse;
} chm_signal_fft_params;

/* For the pass that starts from so many transforms: fives, threes, perhaps a two, and then fours.
 * 0 if there is none. */
static inline uint32_t chm_signal_radix(uint32_t transforms)
{
    if (transforms % 5 == 0 || transforms % 3 == 0)
        return transforms % 5 ? 3 : 5;
    return transforms % 2 ? 0 : chm_bit_length(transforms) % 2 && transforms % 4 == 0 ? 4 : 2;
}

static inline bool chm_suits_signal_fft(uint32_t points)
{
    if (points < 2 || points > CHM_SIGNAL_FFT_MAX_POINTS)
        return false;
    while (chm_signal_radix(points))
        points /= chm_signal_radix(points);
    return points == 1;
}

static inline uint32_t chm_signal_fft_results(const chm_signal_fft_params *p)
{
    return 2 * p->points + (p->inverse ? 0 : 2);
}

/* Format: a lane is one row, and one step. Scratch holds `points` pairs of words. */
static inline uint32_t chm_signal_fft_scratch_bytes(const chm_signal_fft_params *p)
{
    return 2 * p->points * (uint32_t)sizeof(int32_t);
}

CHIMERA_API extern const chimera_op chimera_op_signal_fft;
CHIMERA_API extern const chimera_op chimera_op_wide_signal_fft;

#endif
