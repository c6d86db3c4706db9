/* The steps of precise attention that NEON and Helium share. Panels and products are their own. */
#ifndef CHM_PRECISE_ARM128_H
#define CHM_PRECISE_ARM128_H

#include "ops/attention/precise_kernels.h"
#include "ops/kernels/arm128/attention_arm128.h"

int32_t chm_score_row_arm128(int32_t *scores, const int32_t *mask, size_t count, uint32_t shift);
uint32_t chm_exponentiate_arm128(const int32_t *scores, size_t count, int32_t top,
                                 int16_t *weights);
uint32_t chm_scale_weights_arm128(int16_t *weights, size_t count, int32_t gain);

#endif
