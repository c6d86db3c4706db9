/* The convolution kernels that several AVX2 and AVX-VNNI tables share, for tiles of 16 channels. */
#ifndef CHM_CONV_AVX2_H
#define CHM_CONV_AVX2_H

#include "ops/conv/depthwise_tiers.h"

void chm_copy_runs_avx2(const chm_runs *runs);
/* `multiply` for as many of the first pixels as gain by it. Returns how many. */
size_t chm_multiply_bytes_avx2(const chm_block *block);
void chm_multiply_vector_avx2(const chm_block *block);
void chm_winograd_2x2_avx2(const chm_block *block, const size_t apart[2]);
void chm_finish_avx2(const chm_block *block);

extern const struct chm_winograd_kernels chm_winograd_avx2;
void chm_prefetch_x86(const void *data, size_t bytes, bool to_write);

/* WIDE_CONV in 64-bit sums, and its depthwise form in short ones. */
void chm_multiply_long_avx2(const chm_block *block);
void chm_slide_short_avx2(const chm_block *block, void (*add)(const chm_tier *));
void chm_add_pairs_avx2(const chm_tier *tier);

#endif
