/* The convolution kernel that the NEON and Helium tables share. */
#ifndef CHM_CONV_ARM128_H
#define CHM_CONV_ARM128_H

#include "ops/conv/conv_kernels.h"

/* This serves tiles of at least 8 channels on NEON, and 4 on Helium. */
void chm_finish_arm128(const chm_block *block);

#endif
