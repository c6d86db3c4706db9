/* Panels have groups of 2: a word from one column. */
#include "ops/attention/precise_kernels.h"
#include "ops/kernels/dsp/dsp.h"

#if CHM_ARM_DSP
enum {
    PRECISE_DSP_COLUMNS = 8
};

static void precise_pack_keys_dsp(const chm_panel_source *keys, int16_t *panel)
{
    chm_pack_key_groups(keys, panel, 2);
}

static void precise_pack_values_dsp(const chm_panel_source *values, int16_t *panel)
{
    chm_pack_value_groups(values, panel, 2);
}

/* Not inlined, so that the sums have the registers. Both sides are in scratch, on words. */
__attribute__((noinline)) static void precise_columns_dsp(const chm_panel_product *p,
                                                          const int16_t *a, const int16_t *b,
                                                          int32_t *c, const uint8_t *shift)
{
    int32_t sums[PRECISE_DSP_COLUMNS] = {0};
    for (const int16_t *end = a + p->depth; a < end; a += 2, b += 2 * CHM_PANEL) {
        int32_t pair = chm_dsp_load(a);
#pragma GCC unroll 8
        for (size_t j = 0; j < PRECISE_DSP_COLUMNS; j++) {
            sums[j] = __smlad(pair, chm_dsp_load(b + 2 * j), sums[j]);
            __asm__ volatile("" : "+r"(sums[j])); /* else gcc loads them all first, and spills */
        }
    }
#pragma GCC unroll 8
    for (size_t j = 0; j < PRECISE_DSP_COLUMNS; j++)
        c[j] = (sums[j] >> *shift) + (p->adds ? c[j] : 0);
}

static void precise_multiply_dsp(const chm_panel_product *p)
{
    for (size_t i = 0; i < p->rows; i++)
        for (size_t j = 0; j < p->panels * CHM_PANEL; j += PRECISE_DSP_COLUMNS)
            precise_columns_dsp(p, p->a + i * p->a_pitch,
                                p->b + j / CHM_PANEL * p->b_pitch + j % CHM_PANEL * 2,
                                p->c + i * p->c_pitch + j, p->shifts + i);
}

const chm_precise_kernels chm_precise_dsp = {chm_rotate_portable,
                                             precise_pack_keys_dsp,
                                             precise_pack_values_dsp,
                                             chm_scale_query_portable,
                                             precise_multiply_dsp,
                                             chm_score_row_portable,
                                             chm_exponentiate_portable,
                                             chm_scale_weights_portable,
                                             NULL,
                                             NULL};
#endif
