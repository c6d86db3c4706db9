/* Panels have groups of 8: a vector from one column, whose products go to one sum. */
#include "ops/kernels/arm128/precise_arm128.h"

#if CHM_ARM_MVE
#include "ops/kernels/arm128/arm128.h"

enum {
    PRECISE_HELIUM_COLUMNS = 4
};

static void precise_pack_keys_helium(const chm_panel_source *keys, int16_t *panel)
{
    chm_pack_key_groups(keys, panel, 8);
}

static void precise_pack_values_helium(const chm_panel_source *values, int16_t *panel)
{
    chm_pack_value_groups(values, panel, 8);
}

CHM_INLINE void precise_columns_helium(const chm_panel_product *p, const int16_t *a,
                                       const int16_t *b, int32_t *c, uint32_t shift)
{
    int32_t sums[PRECISE_HELIUM_COLUMNS] = {0};
    for (size_t left = p->depth / 8; left; left--, a += 8, b += 8 * CHM_PANEL) {
        int16x8_t x = vld1q_s16(a);
#pragma GCC unroll 4
        for (size_t j = 0; j < PRECISE_HELIUM_COLUMNS; j++)
            sums[j] = vmladavaq_s16(sums[j], x, vld1q_s16(b + 8 * j));
    }
#pragma GCC unroll 4
    for (size_t j = 0; j < PRECISE_HELIUM_COLUMNS; j++)
        c[j] = (sums[j] >> shift) + (p->adds ? c[j] : 0);
}

static void precise_multiply_helium(const chm_panel_product *product)
{
    const chm_panel_product p = *product;
    for (size_t i = 0; i < p.rows; i++)
        for (size_t j = 0; j < p.panels * CHM_PANEL; j += PRECISE_HELIUM_COLUMNS)
            precise_columns_helium(&p, p.a + i * p.a_pitch,
                                   p.b + j / CHM_PANEL * p.b_pitch + j % CHM_PANEL * 8,
                                   p.c + i * p.c_pitch + j, p.shifts[i]);
}

const chm_precise_kernels chm_precise_helium = {chm_rotate_arm128,
                                                precise_pack_keys_helium,
                                                precise_pack_values_helium,
                                                chm_scale_query_portable,
                                                precise_multiply_helium,
                                                chm_score_row_arm128,
                                                chm_exponentiate_arm128,
                                                chm_scale_weights_arm128,
                                                NULL,
                                                NULL};
#endif
