/* What precise attention on AVX-VNNI takes from AVX2: all but the product. */
#ifndef CHM_PRECISE_AVX2_H
#define CHM_PRECISE_AVX2_H

#include "ops/attention/precise_kernels.h"

void chm_pack_key_panel_avx2(const chm_panel_source *keys, int16_t *panel);
void chm_pack_value_panel_avx2(const chm_panel_source *values, int16_t *panel);
uint32_t chm_scale_query_avx2(const int16_t *q, size_t size, int32_t gain, int16_t *x);
int32_t chm_score_row_avx2(int32_t *scores, const int32_t *mask, size_t count, uint32_t shift);
uint32_t chm_exponentiate_avx2(const int32_t *scores, size_t count, int32_t top, int16_t *weights);
uint32_t chm_exponentiate_bytes_avx2(const int32_t *scores, size_t count, int32_t top,
                                     uint8_t *weights);
uint32_t chm_scale_weights_avx2(int16_t *weights, size_t count, int32_t gain);

#endif
