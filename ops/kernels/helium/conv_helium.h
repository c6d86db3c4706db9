/* The convolution kernels that the Helium tables share. */
#ifndef CHM_CONV_HELIUM_H
#define CHM_CONV_HELIUM_H

#include "ops/conv/conv_kernels.h"

void chm_copy_runs_helium(const chm_runs *runs);
void chm_conv_fused_helium(const chm_block *block);
void chm_depthwise_fused_helium(const chm_block *block);

/* The assembly knows these by their values. */
typedef enum chm_helium_rounding {
    CHM_HELIUM_TIES_UP, /* TFLite's rule, where negative ties cannot show */
    CHM_HELIUM_NATIVE,
    CHM_HELIUM_TFLITE
} chm_helium_rounding;

static inline chm_helium_rounding chm_helium_rounding_of(const chm_conv_params *p)
{
    return !p->tflite           ? CHM_HELIUM_NATIVE
           : chm_ties_matter(p) ? CHM_HELIUM_TFLITE
                                : CHM_HELIUM_TIES_UP;
}

#endif
