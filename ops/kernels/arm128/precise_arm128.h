/* The steps of precise attention that NEON and Helium share. Panels and products are their own. */
#ifndef CHM_PRECISE_ARM128_H
#define CHM_PRECISE_ARM128_H

#include "ops/attention/precise_kernels.h"
#include "ops/kernels/arm128/attention_arm128.h"

int32_t chm_score_row_arm128(int32_t *scores, const int32_t *mask, size_t count, uint32_t shift);
uint32_t chm_exponentiate_arm128(const int32_t *scores, size_t count, int32_t top,
                                 int16_t *weights);
uint32_t chm_scale_weights_arm128(int16_t *weights, size_t count, int32_t gain);

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

/* e for eight scores. */
CHM_INLINE int16x8_t chm_exponentials_arm128(const int32_t *scores, int32_t top)
{
    int16x8_t u = chm_v_load_distances(scores, top);
    int16x8_t f = (int16x8_t)vshrq_n_u16(vshlq_n_u16((uint16x8_t)u, 5), 1);
    int16x8_t y = vqrdmulhq_n_s16(f, CHM_EXP_3) + (int16_t)CHM_EXP_2;
    y = vqrdmulhq_s16(f, y) + (int16_t)CHM_EXP_1;
    y = vqrdmulhq_s16(f, y) + (int16_t)CHM_EXP_0;
    return vrshlq_s16(y, -vshrq_n_s16(u, CHM_ATTENTION_OCTAVE_BITS));
}

CHM_ARM128_END
#endif

#endif
