/* Layer or RMS normalisation of each row, with a gain and a bias for each channel.
 *
 * Operands: y[rows][C], x[rows][C], gains[C] and int32 biases[C]; y may be where x is, if their
 * elements are of one size. Biases include y's zero point. S is the sum of a row, or C * zero if
 * `rms`, and (r, e) are the multiplier and shift that chm_reciprocal_root gives. y saturates.
 *
 * With int16 gains, x and y are int8 or int16, and 32-bit sums wrap:
 *   (r, e) of C * (sum of (x - S / C)^2) + epsilon, which is a whole number
 *   a = unit * r >> k, where k makes it 15 bits long
 *   n = the low 16 bits, signed, of (x * a - S * a / C + (2^s >> 1)) >> s, s = e - k within 0..31
 *   y = (n * gain + bias) >> shift
 *
 * With int32 gains, x and y have any types:
 *   d = (x * C - S) * 2^6, and the row has one more d, `epsilon`
 *   all d are rounded or padded so that the largest has (62 - the bit length of C) / 2 bits
 *   (r, e) of the sum of d^2
 *   n = d * r / 2^(e - 30), rounded
 *   y = (n * gain + bias * 2^bias_shift) / 2^shift, rounded */
#ifndef CHM_NORM_H
#define CHM_NORM_H

#include "ops/core/op.h"

enum {
    CHM_NORM_Y,
    CHM_NORM_X,
    CHM_NORM_GAINS,
    CHM_NORM_BIASES
};

/* Format: a lane has as many rows as fit in this many elements, or one row; and one step. */
enum {
    CHM_NORM_LANE = 4096
};

enum {
    CHM_NORM_NARROW_CHANNELS = 1 << 15, /* the most with int16 gains */
    CHM_NORM_CHANNELS = 1 << 24,
    CHM_NORM_GUARD_BITS = 6
};

typedef struct chm_norm_params {
    uint32_t rows;
    uint32_t channels;
    uint32_t rms;
    int32_t zero;
    uint32_t epsilon_low;
    uint32_t epsilon_high; /* below 2^30 */
    uint32_t shift;
    uint32_t unit;       /* int16 gains only */
    uint32_t bias_shift; /* int32 gains only */
} chm_norm_params;

CHIMERA_API extern const chimera_op chimera_op_norm;

#endif
