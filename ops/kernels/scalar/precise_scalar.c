/* Panels have groups of 1, as in portable C. */
#include "ops/kernels/scalar/panel_scalar.h"

#if CHM_ANY_SCALAR
CHM_INLINE void put_row_scalar(int32_t *c, const int32_t *sums, uint32_t shift, bool adds)
{
#pragma GCC unroll 4
    for (size_t j = 0; j < CHM_PANEL; j++)
        c[j] = (sums[j] >> shift) + (adds ? c[j] : 0);
}

static void precise_multiply_scalar(const chm_panel_product *p)
{
    int32_t sums[2 * CHM_PANEL];
    for (size_t panel = 0; panel < p->panels; panel++) {
        for (size_t i = 0; i < p->rows; i += 2) {
            const size_t partner = i + 1 < p->rows;
            const int16_t *a = p->a + i * p->a_pitch, *b = p->b + panel * p->b_pitch;
            for (size_t j = 0; j < CHM_PANEL; j += CHM_HALF_PANEL)
                chm_multiply_half_panel(a, a + partner * p->a_pitch, b + j, p->depth, sums + j);
            for (size_t row = 0; row <= partner; row++)
                put_row_scalar(p->c + (i + row) * p->c_pitch + panel * CHM_PANEL,
                               sums + row * CHM_PANEL, p->shifts[i + row], p->adds);
        }
    }
}

const chm_precise_kernels chm_precise_scalar = {
    .rotate = chm_rotate_portable,
    .pack_keys = chm_pack_keys_portable,
    .pack_values = chm_pack_values_portable,
    .scale_query = chm_scale_query_portable,
    .multiply = precise_multiply_scalar,
    .score = chm_score_row_portable,
    .exponentiate = chm_exponentiate_portable,
    .scale_weights = chm_scale_weights_portable,
};
#endif
