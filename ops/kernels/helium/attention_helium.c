/* Both products take three keys, or three rows of values, by four queries. A last load may read
 * past its row, into more scratch, and meets zeros on the queries' side. */
#include "ops/kernels/arm128/attention_arm128.h"

#if CHM_ARM_MVE
#include "ops/kernels/helium/tile.h"

enum {
    ATTENTION_DEPTH_HELIUM = CHM_HELIUM_BYTES / sizeof(int16_t)
};

static void interleave_queries(const chm_tile *tile, size_t first)
{
    size_t depth = tile->depth;
    int16_t *to = tile->spare;
    for (size_t d = 0; d < depth; d += ATTENTION_DEPTH_HELIUM)
        for (size_t i = first; i < first + CHM_HELIUM_COLUMNS; i++, to += ATTENTION_DEPTH_HELIUM)
            vst1q_s16(to, vldrhq_z_s16(tile->queries + i * depth + d, vctp16q(depth - d)));
}

CHM_INLINE void store_tile(int32_t *to, chm_helium_tile sums)
{
    vst1q_s32(to, sums.row[0]);
    vst1q_s32(to + CHM_TILE, sums.row[1]);
    vst1q_s32(to + 2 * CHM_TILE, sums.row[2]);
}

/* There are at least four rows, so the last three can overlap those before them. */
CHM_INLINE size_t three_from(size_t row, size_t rows)
{
    return chm_min(row, rows - CHM_HELIUM_ROWS);
}

static void attention_score_helium(const chm_tile *restrict tile)
{
    size_t depth = tile->depth,
           steps = (depth + ATTENTION_DEPTH_HELIUM - 1) / ATTENTION_DEPTH_HELIUM;
    for (size_t i = 0; i < tile->count; i += CHM_HELIUM_COLUMNS) {
        interleave_queries(tile, i);
        int32x4_t top = vdupq_n_s32(INT32_MIN);
        for (size_t next = 0; next < tile->params->heads.keys; next += CHM_HELIUM_ROWS) {
            size_t j = three_from(next, tile->padded_keys);
            const int16_t *key = tile->keys + j * depth;
            chm_helium_tile sums = chm_helium_product_s16(vdupq_n_s32(0), key, key + depth,
                                                          key + 2 * depth, tile->spare, steps);
            store_tile(tile->scores + j * CHM_TILE + i, sums);
            top = vmaxq_s32(vmaxq_s32(top, sums.row[0]), vmaxq_s32(sums.row[1], sums.row[2]));
        }
        vst1q_s32(tile->tops + i, top);
    }
}

static void attention_mix_helium(const chm_tile *restrict tile)
{
    size_t pitch = tile->padded_keys, keys = chm_whole_vector_keys(tile);
    for (size_t i = 0; i < tile->count; i += CHM_HELIUM_COLUMNS) {
        for (size_t next = 0; next < tile->params->heads.value_size; next += CHM_HELIUM_ROWS) {
            size_t d = three_from(next, tile->padded_size);
            const int8_t *row = tile->values + d * pitch;
            store_tile(tile->scores + d * CHM_TILE + i,
                       chm_helium_product_s8(vdupq_n_s32(0), row, row + pitch, row + 2 * pitch,
                                             tile->weights + i * keys, keys / CHM_HELIUM_BYTES));
        }
    }
}

const chm_attention_kernels chm_attention_helium = {
    chm_rotate_arm128, attention_score_helium, chm_pack_values_arm128,
    chm_weigh_arm128,  attention_mix_helium,   chm_answer_arm128,
};
#endif
