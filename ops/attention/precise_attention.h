/* Attention that finds its scales at run time. heads.h gives the operands: here q, k, v and RoPE
 * tables are int16, y has any type, and `mask_stride` is 1. No sum overflows, whatever the operands
 * hold.
 *
 * a (x) b is the low 16 bits, signed, of (a * b + 2^14) >> 15.
 *
 * Queries and keys that have a RoPE table become x (x) CHM_ROPE_GAIN, which leaves them room to
 * turn, and are then rotated as in attention.h. Each query is scaled as finely as 32-bit scores
 * allow. With L the sum of its magnitudes:
 *   n = the bit length of L * query_gain * 17 >> 35
 *   x = q * query_gain / 2^(15 + n), rounded
 * Scores are octaves with 11 fraction bits, and t is the largest of a query's:
 *   s = (x . key >> max(score_shift - n, 2)) + min(mask, CHM_MASK_LIMIT)
 *   s = CHM_HIDDEN_SCORE instead, where the mask is -CHM_MASK_LIMIT or less
 * So a mask both adds a bias and selects keys. If it hides them all, they weigh the same.
 *
 * Weights have 15 bits. Keys are taken in runs of CHM_KEY_RUN, and E is the largest sum of a run:
 *   e is as in attention.h, of u = min(t - s, 32767)
 *   p = e if E is below 2^16, and otherwise e (x) ((2^16 - CHM_KEY_RUN) * 2^15 / E)
 * Results, with P the sum of all p, and h the bit length of one less than the number of runs:
 *   w = the sum over runs of (the run's sum of p * v) >> h
 *   y = w, narrowed as in words.h by `output`, whose multiplier is first multiplied by 2^14 / P,
 *       rounded down, and whose shift is greater by 14 - h
 *
 * With CHM_IN_BYTES both products are of bytes, which is twice as fast on some processors. Each
 * channel of a head's keys, once rotated, and of its values lies between some `low` and `high`:
 *   c = (low + high + 1) >> 1
 *   g = 127 * 2^15 / max(c - low, 128), rounded down
 *   b = (element - c) (x) g
 *   f = query_gain * 2^7 / g for keys, and 2^21 / g for values, rounded
 * A query, with A the largest magnitude of q * f:
 *   n = the bit length of (A + (A >> 7)) >> 7
 *   x = q * f / 2^n, rounded
 *   s is as above, of 256 * x . (b + 128) >> clamp(score_shift + 15 - n, 2, 31)
 * Each run has a scale of its own, which keeps the tail:
 *   o = min((t - the run's largest s) >> 11, 24)
 *   p = e (x) 255, of u = min(t - 2048 * o - s, 32767)
 * Results, with P the sum over runs of (256 * the run's sum of p) >> o, and l its bit length:
 *   w = the sum over runs of (256 * the run's sum of p * b) >> (o + h)
 *   m = (w >> a) * r >> 14, where a = l - h - 8 and r = 2^(l + 14) / P, rounded down
 *   y = m * f + c * 2^14, narrowed by `output`, whose shift is greater by 14 */
#ifndef CHM_PRECISE_ATTENTION_H
#define CHM_PRECISE_ATTENTION_H

#include "ops/attention/attention.h"
#include "ops/core/words.h"

enum {
    CHM_PRECISE_MAX_SIZE = 4096,
    CHM_BYTES_MAX_SIZE = 256,
    CHM_RESULT_BITS = 14,
    CHM_PRECISE_MAX_SHIFT = 49,
    CHM_ROPE_GAIN = 23000,
    CHM_MASK_LIMIT = 1 << 26,
    CHM_HIDDEN_SCORE = -(1 << 30),
    CHM_KEY_RUN = 256,
    CHM_LEAST_SCORE_SHIFT = 2
};

/* Format: scratch holds keys and values in panels of this many columns, and pads the size of a key
 * to whole tiles. */
enum {
    CHM_PANEL = 16,
    CHM_PANEL_DEPTH_TILE = 8
};

enum {
    /* Query i takes row `queries` - 1 - i of the mask. With rows 1 apart, a causal mask then needs
     * only queries + keys - 1 entries. */
    CHM_MASK_REVERSED = 1,
    CHM_IN_BYTES = 2
};

typedef struct chm_precise_attention_params {
    chm_heads heads;
    uint32_t flags;
    int32_t query_gain;   /* 0 to 32767 */
    uint32_t score_shift; /* below 32 */
    chm_narrowing output; /* with a multiplier that is not negative */
} chm_precise_attention_params;

CHIMERA_API extern const chimera_op chimera_op_precise_attention;

#endif
