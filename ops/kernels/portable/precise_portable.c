/* Panels have groups of 1. */
#include "ops/attention/precise_kernels.h"

void chm_pack_keys_portable(const chm_panel_source *keys, int16_t *panel)
{
    chm_pack_key_groups(keys, panel, 1);
}

void chm_pack_values_portable(const chm_panel_source *values, int16_t *panel)
{
    chm_pack_value_groups(values, panel, 1);
}

uint32_t chm_scale_query_portable(const int16_t *q, size_t size, int32_t gain, int16_t *x)
{
    return chm_scale_query(q, size, gain, x);
}

static void precise_multiply_portable(const chm_panel_product *product)
{
    const chm_panel_product p = *product;
    for (size_t panel = 0; panel < p.panels; panel++) {
        for (size_t i = 0; i < p.rows; i++) {
            const int16_t *a = p.a + i * p.a_pitch, *b = p.b + panel * p.b_pitch;
            uint32_t sums[CHM_PANEL] = {0};
            int32_t *c = p.c + i * p.c_pitch + panel * CHM_PANEL;
            for (size_t d = 0; d < p.depth; d++, b += CHM_PANEL)
                for (size_t j = 0; j < CHM_PANEL; j++)
                    sums[j] += (uint32_t)(a[d] * b[j]);
            for (size_t j = 0; j < CHM_PANEL; j++)
                c[j] = ((int32_t)sums[j] >> p.shifts[i]) + (p.adds ? c[j] : 0);
        }
    }
}

int32_t chm_score_row_portable(int32_t *scores, const int32_t *mask, size_t count, uint32_t shift)
{
    return chm_score_rest(scores, mask, 0, count, shift, CHM_HIDDEN_SCORE);
}

uint32_t chm_exponentiate_portable(const int32_t *scores, size_t count, int32_t top,
                                   int16_t *weights)
{
    uint32_t sum = 0;
    for (size_t j = 0; j < count; j++) {
        int32_t e = chm_attention_exponential(chm_min((uint32_t)(top - scores[j]), INT16_MAX));
        weights[j] = (int16_t)e;
        sum += (uint32_t)e;
    }
    return sum;
}

uint32_t chm_scale_weights_portable(int16_t *weights, size_t count, int32_t gain)
{
    uint32_t sum = 0;
    for (size_t j = 0; j < count; j++) {
        weights[j] = chm_q15(weights[j], gain);
        sum += (uint32_t)weights[j];
    }
    return sum;
}

const chm_precise_kernels chm_precise_portable = {chm_rotate_portable,
                                                  chm_pack_keys_portable,
                                                  chm_pack_values_portable,
                                                  chm_scale_query_portable,
                                                  precise_multiply_portable,
                                                  chm_score_row_portable,
                                                  chm_exponentiate_portable,
                                                  chm_scale_weights_portable,
                                                  NULL,
                                                  NULL};
