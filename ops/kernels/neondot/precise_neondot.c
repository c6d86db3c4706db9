/* Products of bytes by SDOT, which is signed on both sides. So the unsigned side loses 128, and the
 * sums start from 128 times the sum of the other. */
#include "ops/kernels/neon/precise_neon.h"

#if CHM_ARM64
#include "ops/kernels/neondot/neondot.h"

CHM_INLINE int8x16_t precise_signed_neondot(int8x16_t x, bool is_signed)
{
    return is_signed ? x : x ^ INT8_MIN;
}

/* One panel of up to 4 rows. */
DOT_CODE CHM_INLINE void precise_block_neondot(const chm_panel_product *p, size_t row, size_t panel,
                                               size_t rows, const int32_t *starts, bool a_is_signed)
{
    const int16_t *a = p->a + row * p->a_pitch, *b = p->b + panel * p->b_pitch;
    int32x4_t sums[4][4];
#pragma GCC unroll 16
    for (size_t i = 0; i < 4 * rows; i++)
        sums[i / 4][i % 4] =
            a_is_signed ? vdupq_n_s32(starts[row + i / 4]) : vld1q_s32(starts + i % 4 * 4);
    for (const int16_t *end = a + p->depth; a < end; a += 4) {
        int8x16_t x[4];
#pragma GCC unroll 4
        for (size_t i = 0; i < rows; i++) {
            int8x8_t quads = vld1_s8((const int8_t *)(a + i * p->a_pitch));
            x[i] = precise_signed_neondot(vcombine_s8(quads, vdup_n_s8(0)), a_is_signed);
        }
#pragma GCC unroll 8
        for (size_t j = 0; j < 8; j++, b += 8) {
            int8x16_t columns = precise_signed_neondot(vld1q_s8((const int8_t *)b), !a_is_signed);
#pragma GCC unroll 4
            for (size_t i = 0; i < rows; i++)
                sums[i][j % 4] = dot_by_index(sums[i][j % 4], columns, x[i], j / 4);
        }
    }
    chm_store_panel_neon(p, row, panel, rows, sums, 8);
}

static void precise_row_starts_neondot(const chm_panel_product *p, int32_t *starts)
{
    for (size_t i = 0; i < p->rows; i++) {
        starts[i] = 0;
        for (size_t d = 0; d < p->depth; d += 4)
            starts[i] += 128 * vaddlv_s8(vld1_s8((const int8_t *)(p->a + i * p->a_pitch + d)));
    }
}

static void precise_column_starts_neondot(const int16_t *b, size_t depth, int32_t *starts)
{
    for (size_t j = 0; j < CHM_PANEL; j += 4) {
        int32x4_t sums = vdupq_n_s32(0);
        for (size_t d = 0; d < depth; d += 2)
            sums = vpadalq_s16(sums,
                               vpaddlq_s8(vld1q_s8((const int8_t *)(b + d * CHM_PANEL + 2 * j))));
        vst1q_s32(starts + j, sums * 128);
    }
}

DOT_CODE CHM_INLINE void precise_product_neondot(chm_panel_product p, bool a_is_signed)
{
    _Static_assert((int)CHM_HEADS_MAX_ROWS <= (int)CHM_PANEL, "one array serves rows or columns");
    int32_t starts[CHM_PANEL];
    if (a_is_signed)
        precise_row_starts_neondot(&p, starts);
    for (size_t panel = 0; panel < p.panels; panel++) {
        if (!a_is_signed)
            precise_column_starts_neondot(p.b + panel * p.b_pitch, p.depth, starts);
        size_t row = 0;
        for (; row + 4 <= p.rows; row += 4)
            precise_block_neondot(&p, row, panel, 4, starts, a_is_signed);
        for (; row < p.rows; row++)
            precise_block_neondot(&p, row, panel, 1, starts, a_is_signed);
    }
}

DOT_CODE static void precise_multiply_bytes_neondot(const chm_panel_product *product,
                                                    bool a_is_signed)
{
    if (a_is_signed)
        precise_product_neondot(*product, true);
    else
        precise_product_neondot(*product, false);
}

static uint32_t precise_exponentiate_bytes_neondot(const int32_t *scores, size_t count, int32_t top,
                                                   uint8_t *weights)
{
    int16x8_t sums = vdupq_n_s16(0);
    for (size_t j = 0; j < count; j += 8) {
        int16x8_t p = vqrdmulhq_n_s16(chm_exponentials_arm128(scores + j, top), UINT8_MAX);
        vst1_u8(weights + j, vqmovun_s16(p));
        sums += p;
    }
    return (uint32_t)chm_v_sum_halfwords(sums);
}

const chm_precise_kernels chm_precise_neondot = {chm_rotate_arm128,
                                                 chm_pack_key_panel_neon,
                                                 chm_pack_value_panel_neon,
                                                 chm_scale_query_portable,
                                                 chm_multiply_panels_neon,
                                                 chm_score_row_arm128,
                                                 chm_exponentiate_arm128,
                                                 chm_scale_weights_arm128,
                                                 precise_multiply_bytes_neondot,
                                                 precise_exponentiate_bytes_neondot};
#endif
