/* The convolution kernels that the AVX-512 tables share, for tiles of 16 channels. */
#ifndef CHM_CONV_AVX512_H
#define CHM_CONV_AVX512_H

#include "ops/conv/conv_kernels.h"

void chm_copy_runs_avx512(const chm_runs *runs);
uint32_t chm_sweep_products_avx512(const chm_block *block, const size_t apart[2]);
void chm_slide_3x3_avx512(const chm_block *block);
bool chm_sweep_avx512(const chm_block *block);
void chm_finish_avx512(const chm_block *block);

/* See short_sums.h. */
bool chm_multiply_short_avx512(const chm_block *block);
void chm_slide_short_avx512(const chm_block *block);

extern const struct chm_winograd_kernels chm_winograd_avx512;

#endif
