/* The convolution kernel that the Helium tables share. */
#ifndef CHM_CONV_HELIUM_H
#define CHM_CONV_HELIUM_H

#include "ops/conv/conv_kernels.h"

void chm_copy_runs_helium(const chm_runs *runs);

#endif
