/* From samples to a power, magnitude or log spectrum, with or without a filterbank.
 *
 * Operands:
 *   0  y        [clips][frames][filters]  any type
 *   1  x        [clips][samples]          int32, or int16 that counts as x * 2^16
 *   2  window   chm_tap[taps]
 *   3  twiddles chm_complex[chm_spectrum_twiddles]: by block, then pass, then part of the block
 *   4  pairs    chm_bin_pair[pairs]
 *   5  ends     uint32[filters]: where each filter's terms end, and so the next one's begin
 *   6  terms    chm_filter_term[terms]
 *   7  curve    chm_parabolas[curve]
 *
 * With hi = chm_high_product, and sums that wrap:
 *
 * 1. Tap p of frame t is at n = start + t * hop + p. It is 0 outside the clip and otherwise
 *    hi(x[n], now) - hi(x[n - 1], before), with x[-1] = 0. That is pre-emphasis and window at once.
 * 2. The taps, in pairs, are the coefficients of a complex polynomial, whose values at the roots of
 *    unity are a transform of `points` points. They are found by taking remainders. The first are
 *    blocks of chm_spectrum_block coefficients: copies if the taps fit in one, otherwise the sum
 *    and difference of two halves. Radix-4 passes then split each block down to single slots.
 *    If `transformed`, this step is left out: the taps fill the first slots, and zeros the rest.
 * 3. Each pair of slots gives the powers of two bins of the real transform, in 64 bits.
 * 4. A filter's energy is the sum of power * weight / 2^32.
 * 5. The result is (curve(max(energy + bias, floor)) * multiplier + offset) >> shift, saturated.
 *
 * ops/spectrum/spectrum_kernels.h has the details of steps 2 to 4. */
#ifndef CHM_SPECTRUM_H
#define CHM_SPECTRUM_H

#include "ops/core/op.h"

enum {
    CHM_SPECTRUM_Y,
    CHM_SPECTRUM_X,
    CHM_SPECTRUM_WINDOW,
    CHM_SPECTRUM_TWIDDLES,
    CHM_SPECTRUM_PAIRS,
    CHM_SPECTRUM_ENDS,
    CHM_SPECTRUM_TERMS,
    CHM_SPECTRUM_CURVE,
    CHM_SPECTRUM_OPERANDS
};

/* For x = (1 + f) * 2^n, the top bits of f pick a parabola and the rest are its variable. The
 * power and the root then round off `drop` bits and saturate to 32. */
enum {
    CHM_CURVE_POWER, /* x */
    CHM_CURVE_LOG,   /* n * 2^CHM_CURVE_LOG_BITS + parabola; 0 counts as 1 */
    CHM_CURVE_ROOT   /* parabola * 2^(n / 2), from a second set if n is odd; 0 for 0 */
};

enum {
    CHM_CURVE_LOG_BITS = 24,
    CHM_CURVE_SEGMENT_BITS = 5,
    CHM_CURVE_SEGMENTS = 1 << CHM_CURVE_SEGMENT_BITS,
    CHM_SPECTRUM_TAP_MULTIPLE = 16, /* `taps` is a multiple of this */
    CHM_SPECTRUM_MAX_GROUP = 16,
    CHM_SPECTRUM_MIN_POINTS = 8,
    CHM_SPECTRUM_MAX_POINTS = 1 << 15
};

typedef struct chm_tap {
    int32_t now;
    int32_t before;
} chm_tap;

/* Twiddles are Q31. */
typedef struct chm_complex {
    int32_t re;
    int32_t im;
} chm_complex;

/* The slots of bin k and of bin points - k, and e^(-i pi k / points). Slot `points` starts as a
 * copy of slot 0, and stands for the last bin. A pair or term with a larger slot is skipped. */
typedef struct chm_bin_pair {
    uint32_t slot;
    uint32_t mirror;
    chm_complex twiddle;
} chm_bin_pair;

typedef struct chm_filter_term {
    uint32_t slot;
    uint32_t weight;
} chm_filter_term;

/* level + hi(slope + hi(bend, t), t), where t goes from 0 to 2^31 over each segment. */
typedef struct chm_parabolas {
    int32_t level[CHM_CURVE_SEGMENTS];
    int32_t slope[CHM_CURVE_SEGMENTS];
    int32_t bend[CHM_CURVE_SEGMENTS];
} chm_parabolas;

typedef struct chm_spectrum_params {
    uint32_t clips;
    uint32_t samples;
    uint32_t frames;
    uint32_t hop;
    int32_t start;
    uint32_t taps;
    uint32_t points; /* half the real transform's length: a power of two */
    uint32_t transformed;
    uint32_t pairs;
    uint32_t mirrored; /* whether the power of each pair's mirror is wanted too */
    uint32_t filters;
    uint32_t terms;
    uint32_t group; /* frames in a slice: a power of two, which bounds the SIMD width */
    uint32_t curve;
    uint32_t bias[2]; /* low word first */
    uint32_t floor[2];
    uint32_t drop;
    int32_t multiplier;
    uint32_t offset[2]; /* signed */
    uint32_t shift;
} chm_spectrum_params;

/* The least power of four that holds the taps in pairs, or else half of the points. */
static inline uint32_t chm_spectrum_block(const chm_spectrum_params *p)
{
    uint32_t block = 4;
    while (2 * block < p->taps && 4 * block <= p->points)
        block *= 4;
    return block;
}

static inline uint64_t chm_joined_words(const uint32_t *words)
{
    return (uint64_t)words[1] << 32 | words[0];
}

static inline uint32_t chm_spectrum_twiddles(const chm_spectrum_params *p)
{
    return p->transformed ? 0 : p->points - p->points / chm_spectrum_block(p);
}

/* Format: a lane is `group` frames, and one step. Scratch holds their slots. */
static inline uint32_t chm_spectrum_scratch_bytes(const chm_spectrum_params *p)
{
    return (p->points + 1) * p->group * (uint32_t)sizeof(chm_complex);
}

CHIMERA_API extern const chimera_op chimera_op_spectrum;

#endif
