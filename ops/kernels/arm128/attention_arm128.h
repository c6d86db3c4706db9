/* The steps of attention that NEON and Helium share. Scores and the last product are their own.
 *
 * That product has signed bytes on both sides. Weights are p - 128, in the order of CONV's, with
 * queries for channels. Values are [padded_size][padded_keys], and then for each of those rows a
 * word that makes up for the 128. */
#ifndef CHM_ATTENTION_ARM128_H
#define CHM_ATTENTION_ARM128_H

#include "ops/attention/attention_kernels.h"

void chm_rotate_arm128(const chm_head_rows *rows, int16_t *rotated);
void chm_pack_values_arm128(const chm_tile *tile, const int8_t *v);
void chm_weigh_arm128(const chm_tile *tile);
void chm_answer_arm128(const chm_tile *tile, const int32_t *multipliers, void *y, uint32_t stride,
                       bool is_int16);

/* Helium's weights come in steps of 16 keys. */
static inline size_t chm_whole_vector_keys(const chm_tile *tile)
{
    return (tile->padded_keys + 15) & ~15U;
}

#endif
