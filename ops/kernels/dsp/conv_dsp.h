/* The convolution kernels that the DSP tables share. */
#ifndef CHM_CONV_DSP_H
#define CHM_CONV_DSP_H

#include "ops/conv/conv_kernels.h"

void chm_copy_runs_dsp(const chm_runs *runs);
void chm_arrange_dsp(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth);
void chm_finish_dsp(const chm_block *block);

/* Takes int8 results that are saturated on to the layer's own limits. */
void chm_clamp_block_dsp(const chm_block *block);

void chm_depthwise_fused_dsp(const chm_block *block);

#endif
