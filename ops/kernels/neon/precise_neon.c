#include "ops/kernels/neon/precise_neon.h"

#if CHM_ARM_NEON
CHM_ARM128_BEGIN

enum {
    PRECISE_ROWS_NEON = CHM_NEON_REGISTERS / 8
};

void chm_pack_key_panel_neon(const chm_panel_source *keys, int16_t *panel)
{
    chm_pack_key_groups(keys, panel, 2);
}

void chm_pack_value_panel_neon(const chm_panel_source *values, int16_t *panel)
{
    const chm_panel_source v = *values;
    if (v.length < CHM_PANEL || v.rows % 2) {
        chm_pack_value_groups(values, panel, 2);
        return;
    }
    for (size_t j = 0; j < v.rows; j += 2) {
        for (size_t d = 0; d < CHM_PANEL; d += 8) {
            const int16_t *even = v.x + j * v.pitch + d;
            int16x8x2_t pairs = {{vld1q_s16(even), vld1q_s16(even + v.pitch)}};
            vst2q_s16(panel + j * CHM_PANEL + 2 * d, pairs);
        }
    }
}

/* For eight columns. */
CHM_INLINE void precise_add_pairs_neon(int32x4_t *sums, int16x8x2_t columns, int16x4_t pair)
{
    sums[0] = vmlal_lane_s16(sums[0], vget_low_s16(columns.val[0]), pair, 0);
    sums[1] = vmlal_high_lane_s16(sums[1], columns.val[0], pair, 0);
    sums[0] = vmlal_lane_s16(sums[0], vget_low_s16(columns.val[1]), pair, 1);
    sums[1] = vmlal_high_lane_s16(sums[1], columns.val[1], pair, 1);
}

/* One panel of up to 4 rows. */
CHM_INLINE void precise_block_neon(const chm_panel_product *p, size_t row, size_t panel,
                                   size_t rows)
{
    const int16_t *a = p->a + row * p->a_pitch, *b = p->b + panel * p->b_pitch;
    int32x4_t sums[4][4];
#pragma GCC unroll 16
    for (size_t i = 0; i < 4 * rows; i++)
        sums[i / 4][i % 4] = vdupq_n_s32(0);
    for (const int16_t *end = a + p->depth; a < end; a += 2, b += 2 * CHM_PANEL) {
        int16x8x2_t left = vld2q_s16(b), right = vld2q_s16(b + CHM_PANEL);
#pragma GCC unroll 4
        for (size_t i = 0; i < rows; i++) {
            int32_t word;
            chm_memcpy(&word, a + i * p->a_pitch, sizeof word);
            int16x4_t pair = (int16x4_t)vdup_n_s32(word);
            precise_add_pairs_neon(sums[i], left, pair);
            precise_add_pairs_neon(sums[i] + 2, right, pair);
        }
    }
    chm_store_panel_neon(p, row, panel, rows, sums, 0);
}

void chm_multiply_panels_neon(const chm_panel_product *product)
{
    const chm_panel_product p = *product;
    for (size_t panel = 0; panel < p.panels; panel++) {
        size_t row = 0;
        for (; row + PRECISE_ROWS_NEON <= p.rows; row += PRECISE_ROWS_NEON)
            precise_block_neon(&p, row, panel, PRECISE_ROWS_NEON);
        for (; row < p.rows; row++)
            precise_block_neon(&p, row, panel, 1);
    }
}

const chm_precise_kernels chm_precise_neon = {chm_rotate_arm128,
                                              chm_pack_key_panel_neon,
                                              chm_pack_value_panel_neon,
                                              chm_scale_query_portable,
                                              chm_multiply_panels_neon,
                                              chm_score_row_arm128,
                                              chm_exponentiate_arm128,
                                              chm_scale_weights_arm128,
                                              NULL,
                                              NULL};

CHM_ARM128_END
#endif
