/* Panels have groups of 1: each row of one is multiplied by an element of a vector. */
#include "ops/kernels/arm128/precise_arm128.h"

#if CHM_ARM64
#include "ops/kernels/arm128/arm128.h"

/* One panel of up to 4 rows. */
CHM_INLINE void precise_block_neon(const chm_panel_product *p, size_t row, size_t panel,
                                   size_t rows)
{
    const int16_t *a = p->a + row * p->a_pitch, *b = p->b + panel * p->b_pitch;
    int32x4_t sums[4][4];
#pragma GCC unroll 16
    for (size_t i = 0; i < 4 * rows; i++)
        sums[i / 4][i % 4] = vdupq_n_s32(0);
    for (const int16_t *end = a + p->depth; a < end; a += 4) {
        int16x4_t x[4];
#pragma GCC unroll 4
        for (size_t i = 0; i < rows; i++)
            x[i] = vld1_s16(a + i * p->a_pitch);
#pragma GCC unroll 4
        for (size_t d = 0; d < 4; d++, b += CHM_PANEL) {
            int16x8_t left = vld1q_s16(b), right = vld1q_s16(b + 8);
#pragma GCC unroll 4
            for (size_t i = 0; i < rows; i++) {
                sums[i][0] = vmlal_n_s16(sums[i][0], vget_low_s16(left), x[i][d]);
                sums[i][1] = vmlal_high_n_s16(sums[i][1], left, x[i][d]);
                sums[i][2] = vmlal_n_s16(sums[i][2], vget_low_s16(right), x[i][d]);
                sums[i][3] = vmlal_high_n_s16(sums[i][3], right, x[i][d]);
            }
        }
    }
    int32_t *c = p->c + row * p->c_pitch + panel * CHM_PANEL;
#pragma GCC unroll 16
    for (size_t i = 0; i < 4 * rows; i++) {
        int32_t *to = c + i / 4 * p->c_pitch + i % 4 * 4;
        int32x4_t sum = vshlq_s32(sums[i / 4][i % 4], chm_v_rightward(p->shifts[row + i / 4]));
        vst1q_s32(to, p->adds ? chm_v_add(sum, vld1q_s32(to)) : sum);
    }
}

static void precise_multiply_neon(const chm_panel_product *product)
{
    const chm_panel_product p = *product;
    for (size_t panel = 0; panel < p.panels; panel++) {
        size_t row = 0;
        for (; row + 4 <= p.rows; row += 4)
            precise_block_neon(&p, row, panel, 4);
        for (; row < p.rows; row++)
            precise_block_neon(&p, row, panel, 1);
    }
}

const chm_precise_kernels chm_precise_neon = {chm_rotate_arm128,
                                              chm_pack_key_panel_portable,
                                              chm_pack_value_panel_portable,
                                              chm_scale_query_portable,
                                              precise_multiply_neon,
                                              chm_score_row_arm128,
                                              chm_exponentiate_arm128,
                                              chm_scale_weights_arm128,
                                              NULL,
                                              NULL};
#endif
