/* Attention in 32 bits. heads.h gives the operands: here q, k, v and y have any types, and the
 * RoPE tables are int32 with 30 fraction bits.
 *
 *   x = the low 32 bits of chm_rescale(element - zero, gain), for each of q, k and v
 *   a rotated element is the low 32 bits of its two products' sum / 2^30, rounded
 *   s = (query . key) / 2^score_shift, rounded, + mask: octaves, with 16 fraction bits
 *   p = the softmax, as in softmax.h, of s less the largest s, saturated
 *   y = chm_rescale64(sum of p * value, 30, output) + output_zero, saturated
 *
 * Sums wrap in 64 bits.
 *
 * wide_masked_attention is the same, except that a mask of INT32_MIN hides its key: s is -2^62. */
#ifndef CHM_WIDE_ATTENTION_H
#define CHM_WIDE_ATTENTION_H

#include "ops/attention/heads.h"

enum {
    CHM_WIDE_SCORE_BITS = 16
};

typedef struct chm_wide_attention_input {
    int32_t zero;
    chm_factor gain;
} chm_wide_attention_input;

typedef struct chm_wide_attention_params {
    chm_heads heads;
    chm_wide_attention_input q;
    chm_wide_attention_input k;
    chm_wide_attention_input v;
    uint32_t score_shift; /* 2 to 63 */
    chm_factor output;
    int32_t output_zero;
} chm_wide_attention_params;

/* Format: scratch holds a query and, for each key, its row, its value, a 64-bit score and a weight.
 */
static inline uint32_t chm_wide_attention_scratch_bytes(const chm_heads *h)
{
    uint32_t key_words = chm_plus(h->size, h->value_size + 3);
    return chm_times(sizeof(int32_t), chm_plus(chm_times(h->keys, key_words), h->size));
}

CHIMERA_API extern const chimera_op chimera_op_wide_attention;
CHIMERA_API extern const chimera_op chimera_op_wide_masked_attention;

#endif
