/* The convolution kernel that the DSP tables share. It serves every tiling. */
#ifndef CHM_CONV_DSP_H
#define CHM_CONV_DSP_H

#include "ops/conv/conv_kernels.h"

void chm_finish_dsp(const chm_block *block);

#endif
