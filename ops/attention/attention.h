/* Attention with 16-bit queries and keys, and 8-bit weights. heads.h gives the operands: here
 * q, k and y are int8 or int16, v is int8 and the RoPE tables are int16.
 *
 * a (x) b is the low 16 bits, signed, of (a * b + 2^14) >> 15. Sums wrap unless said otherwise.
 *
 * Queries and keys, in 16 bits:
 *   x = ((q - zero) * 128) (x) gain, or for int16 q (x) gain; RoPE then uses (x) too
 * Values:
 *   w = (v * value_gain + value_offset) >> 16, saturated to int8
 * Scores, in 32 bits, with t the largest of a query's:
 *   s = query . key
 *   s = clamp((s + (2^shift >> 1)) >> shift, low, high) * quantum, if that is not 0
 *   s += mask
 * Weights:
 *   u = min((t - s, unsigned) >> score_shift, 32767): octaves, with 11 fraction bits
 *   f = u % 2048 * 16
 *   e = (32704 + f (x) (-22618 + f (x) (7560 + f (x) -1296))) / 2^(u / 2048), rounded
 *   r = min((levels + E / 2) / E, 32767), with E the sum of e; or 255 * 64 + 32 if `levels` is 0
 *   p = min((e * r + 2^20) >> 21, top_level)
 * Results, with P the sum of p:
 *   m = output.multiplier, divided by max(P, 1) if `levels` is 0
 *   y = the low 32 bits of ((sum of p * w - P * value_zero) * m / 2^output.shift, rounded)
 *       + output_zero, saturated
 *
 * So `levels` gives normalised, quantised probabilities, as in a model that was quantised by
 * others. Without it the largest weight is always 255, and the division comes last. */
#ifndef CHM_ATTENTION_H
#define CHM_ATTENTION_H

#include "ops/attention/heads.h"

enum {
    CHM_ATTENTION_MAX_KEYS = 1 << 15,
    CHM_ATTENTION_OCTAVE_BITS = 11,
    CHM_ATTENTION_LEVEL_BITS = 21 /* `levels` is the quanta in a probability of 1, times 2^21 */
};

typedef struct chm_attention_input {
    int32_t zero; /* within int8 */
    int32_t gain; /* 0 to 32767 */
} chm_attention_input;

typedef struct chm_score_rounding {
    uint32_t shift; /* below 32 */
    int32_t low;
    int32_t high;
    int32_t quantum;
} chm_score_rounding;

typedef struct chm_attention_params {
    chm_heads heads;
    chm_attention_input q;
    chm_attention_input k;
    int32_t value_gain;
    int32_t value_offset;
    int32_t value_zero; /* within int8 */
    chm_score_rounding score_rounding;
    uint32_t score_shift; /* 1 to 16 */
    uint32_t levels;
    uint32_t top_level; /* at most 255 */
    chm_factor output;  /* not negative, with a shift of 1 to 32 */
    int32_t output_zero;
} chm_attention_params;

/* Format: scratch holds these arrays, which attention_kernels.h describes. */
enum {
    CHM_SCRATCH_KEYS,
    CHM_SCRATCH_QUERIES,
    CHM_SCRATCH_SPARE,
    CHM_SCRATCH_SCORES,
    CHM_SCRATCH_TOPS,
    CHM_SCRATCH_TOTALS,
    CHM_SCRATCH_VALUES,
    CHM_SCRATCH_WEIGHTS,
    CHM_SCRATCH_ARRAYS
};

/* Format: what their sizes are rounded up to, and the room that back ends have to lay out weights:
 * a byte for each query of a step, a 16-bit entry in a list of keys, and some padding. */
enum {
    CHM_ATTENTION_DEPTH_TILE = 2,
    CHM_ATTENTION_KEY_TILE = 4,
    CHM_ATTENTION_VALUE_TILE = 16,
    CHM_ATTENTION_ALIGNMENT = 64,
    CHM_ATTENTION_KEY_WEIGHT_BYTES = CHM_HEADS_MAX_ROWS + 2,
    CHM_ATTENTION_WEIGHT_PADDING = 192
};

/* Where each array starts. Returns the end of the last. */
static inline uint32_t chm_attention_scratch(const chm_heads *h, uint32_t *offsets)
{
    uint32_t row_bytes = sizeof(int16_t) * chm_whole_tiles(h->size, CHM_ATTENTION_DEPTH_TILE);
    uint32_t keys = chm_whole_tiles(h->keys, CHM_ATTENTION_KEY_TILE);
    uint32_t value_size = chm_whole_tiles(h->value_size, CHM_ATTENTION_VALUE_TILE);
    uint32_t query_words = sizeof(int32_t) * CHM_HEADS_MAX_ROWS;
    const uint32_t bytes[CHM_SCRATCH_ARRAYS] = {
        [CHM_SCRATCH_KEYS] = chm_times(keys, row_bytes),
        [CHM_SCRATCH_QUERIES] = chm_times(CHM_HEADS_MAX_ROWS, row_bytes),
        [CHM_SCRATCH_SPARE] = chm_times(CHM_HEADS_MAX_ROWS, row_bytes),
        [CHM_SCRATCH_SCORES] = chm_times(query_words, chm_max(keys, value_size)),
        [CHM_SCRATCH_TOPS] = query_words,
        [CHM_SCRATCH_TOTALS] = query_words,
        [CHM_SCRATCH_VALUES] = chm_times(keys + sizeof(int32_t), value_size),
        [CHM_SCRATCH_WEIGHTS] =
            keys * CHM_ATTENTION_KEY_WEIGHT_BYTES + CHM_ATTENTION_WEIGHT_PADDING,
    };
    uint32_t end = 0;
    for (int i = 0; i < CHM_SCRATCH_ARRAYS; i++) {
        offsets[i] = end;
        end = chm_plus(end, chm_whole_tiles(bytes[i], CHM_ATTENTION_ALIGNMENT));
    }
    return end;
}

CHIMERA_API extern const chimera_op chimera_op_attention;

#endif
