/* What precise attention with SDOT takes from NEON. Panels have groups of 2. */
#ifndef CHM_PRECISE_NEON_H
#define CHM_PRECISE_NEON_H

#include "ops/kernels/arm128/precise_arm128.h"

void chm_pack_key_panel_neon(const chm_panel_source *keys, int16_t *panel);
void chm_pack_value_panel_neon(const chm_panel_source *values, int16_t *panel);
void chm_multiply_panels_neon(const chm_panel_product *product);

#if CHM_ARM_NEON
CHM_ARM128_BEGIN

/* The sums of one panel of some rows, which are first shifted left by `lift`. */
CHM_INLINE void chm_store_panel_neon(const chm_panel_product *p, size_t row, size_t panel,
                                     size_t rows, int32x4_t (*sums)[4], int lift)
{
    int32_t *c = p->c + row * p->c_pitch + panel * CHM_PANEL;
#pragma GCC unroll 16
    for (size_t i = 0; i < 4 * rows; i++) {
        int32_t *to = c + i / 4 * p->c_pitch + i % 4 * 4;
        int32x4_t sum = (int32x4_t)((uint32x4_t)sums[i / 4][i % 4] << lift);
        sum = vshlq_s32(sum, chm_v_rightward(p->shifts[row + i / 4]));
        vst1q_s32(to, p->adds ? chm_v_add(sum, vld1q_s32(to)) : sum);
    }
}

CHM_ARM128_END
#endif

#endif
