/* POOL takes the maximum or the average of a sliding window.
 *
 * Operands: output[batch][rows.outputs][columns.outputs][channels] and
 * input[batch][rows.length][columns.length][channels]. The input is not uint8. Along an axis, tap k
 * of output i is at i * stride + k * dilation - before. Only the taps inside the input are read.
 * The divisor n is the number of taps from `counted_first` to `counted_end` - 1, or 1 if none.
 *
 * - MAX: min(max(taps..., low), high), with the narrowing's limits, which are taken as the
 *   operands' one type.
 * - AVERAGE: the wrapping sum of (tap >> drop) - zero, narrowed with multiplier / n, truncated.
 * - ROUNDED_AVERAGE: that sum / n, with ties away from 0 as in TFLite, narrowed. */
#ifndef CHM_POOL_H
#define CHM_POOL_H

#include "ops/core/words.h"

/* Format: a lane has as many output pixels as read this many elements, or one; and one step. */
enum {
    CHM_POOL_LANE_READS = 16384
};

typedef enum chm_pool_mode {
    CHM_POOL_MAX,
    CHM_POOL_AVERAGE,
    CHM_POOL_ROUNDED_AVERAGE,
    CHM_POOL_MODES
} chm_pool_mode;

typedef struct chm_pool_axis {
    uint32_t length;
    uint32_t outputs;
    uint32_t taps;
    uint32_t stride;
    uint32_t dilation;
    uint32_t before;
    uint32_t counted_first; /* these two count from the start of the padding */
    uint32_t counted_end;
} chm_pool_axis;

typedef struct chm_pool_params {
    uint32_t mode;
    uint32_t batch;
    uint32_t channels;
    chm_pool_axis rows;
    chm_pool_axis columns;
    uint32_t drop; /* under 32 */
    int32_t zero;
    chm_narrowing narrowing;
} chm_pool_params;

/* The output pixels in a lane. */
uint32_t chm_pool_lane_pixels(const chm_pool_params *p);

CHIMERA_API extern const chimera_op chimera_op_pool;

#endif
