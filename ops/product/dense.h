/* DENSE multiplies int16 rows by constant filters on the int8 kernels. Each row is rounded to 8
 * bits with a scale of its own, after a rotation that spreads its outliers over all channels.
 *
 * K is `depth` rounded up to a multiple of 16 and of `rotation`, and F is `filters` rounded up to a
 * multiple of tiling.channels. Operands:
 *
 *     y            int8, int16 or 32-bit [rows][filters]
 *     x            int16 [rows][depth], and taken as 0 from there to K
 *     gains        int16 [K]
 *     centres      int32 [K]
 *     weights      int8  [weight_planes][F x K, in tiles as CONV's]
 *     totals       int32 [weight_planes][F]: -128 times the sum of each filter; may be absent
 *     multipliers  int32 [filters]
 *     biases       int32 [filters]
 *
 * For each row, with sums and products that wrap in 32 bits:
 *
 *     v = (x * gain + centre) >> 8
 *     for h = 1, 2, 4 ... below `rotation`: each pair h apart, (a, b), becomes (a + b, a - b)
 *     m = the largest |v|, unsigned;  s = max(the bit length of m, 15) - 15
 *     d = max(17, (m >> s) / 1016 + 1);  r = (2^19 + d / 2) / d
 *     u = ((v >> s) * r + 2^14) >> 15
 *     high = (u + 64) >> 7;  low = u - 128 * high
 *
 * So v is about (high + low / 128) * 8 * d * 2^s. Each filter then gives
 *
 *     sum = high . weights[0] + ((low . weights[0] + high . weights[1]) >> 7)
 *     p = chm_high_product((sum >> drop) * d, multiplier)
 *     y = clamp((p * 2^(s - shift) + bias) >> guard, least, most)
 *
 * where `low` counts only with two input planes, and weights[1] with two weight planes. Scaling p
 * down rounds down, and scaling it up first clamps it so that the result is within +-2^30.
 *
 * y may trail x through the same bytes: a row of y may replace rows of x that only earlier lanes
 * read. */
#ifndef CHM_DENSE_H
#define CHM_DENSE_H

#include "ops/conv/geometry.h"

enum {
    CHM_DENSE_Y,
    CHM_DENSE_X,
    CHM_DENSE_GAINS,
    CHM_DENSE_CENTRES,
    CHM_DENSE_WEIGHTS,
    CHM_DENSE_TOTALS,
    CHM_DENSE_MULTIPLIERS,
    CHM_DENSE_BIASES,
    CHM_DENSE_OPERANDS
};

enum {
    CHM_DENSE_GAIN_BITS = 8,
    CHM_DENSE_PLANE_BITS = 7, /* by which a second plane is finer */
    CHM_DENSE_MOST_DIVISOR = 33,
    CHM_DENSE_MOST_ROTATION = 128
};

/* Format: K's multiple; and the bytes of scratch for each row's s and d. */
enum {
    CHM_DENSE_DEPTH_TILE = 16,
    CHM_DENSE_ROW_BYTES = 4
};

typedef struct chm_dense_params {
    uint32_t rows;
    uint32_t depth;
    uint32_t filters;
    uint32_t rotation;      /* 1, or a power of two from 16 to CHM_DENSE_MOST_ROTATION */
    uint32_t input_planes;  /* 1 or 2 */
    uint32_t weight_planes; /* 1 or 2 */
    uint32_t weight_bits;   /* 8 */
    uint32_t drop;          /* under 32 */
    int32_t shift;          /* from -64 to 64 */
    uint32_t guard;         /* under 32 */
    int32_t least;          /* these two within y's type, and in order */
    int32_t most;
    uint32_t lane_rows;
    uint32_t lane_filters; /* a multiple of step_filters */
    uint32_t step_filters; /* a multiple of tiling.channels */
    chm_tiling tiling;     /* with an offset of 0 */
} chm_dense_params;

static inline uint32_t chm_dense_depth(const chm_dense_params *p)
{
    return chm_whole_tiles(p->depth, chm_max(p->rotation, CHM_DENSE_DEPTH_TILE));
}

/* Format: a lane is `lane_filters` filters of `lane_rows` rows, with the filters changing faster.
 * Its steps take `step_filters` each, and the first also rounds the rows. Scratch holds their
 * planes, then the v of one row, then each row's s and d. */
static inline uint32_t chm_dense_plane_bytes(const chm_dense_params *p)
{
    return chm_times(chm_times(p->lane_rows, p->input_planes * p->tiling.spread),
                     chm_dense_depth(p));
}

static inline uint32_t chm_dense_scratch_bytes(const chm_dense_params *p)
{
    return chm_plus(chm_plus(chm_dense_plane_bytes(p), chm_times(chm_dense_depth(p), 4)),
                    chm_times(p->lane_rows, CHM_DENSE_ROW_BYTES));
}

CHIMERA_API extern const chimera_op chimera_op_dense;

#endif
