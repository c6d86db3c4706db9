/* What the DSP kernels do with sums that are in registers.
 *
 * Rounding by a usual factor is a high multiply, a shift to one bit short of a quantum, the
 * addition of an offset, and a saturating shift by that last bit.
 *
 * TFLite's rule starts with a Q31 product: the high word of the product with twice the multiplier.
 * That wraps to 2^32 less, which adding the sum makes good. Where it does not wrap, the factor is
 * tiny: a negative shift, which the processor takes as a large one, then gives the zero point. */
#ifndef CHM_ENDING_DSP_H
#define CHM_ENDING_DSP_H

#include "ops/conv/conv_kernels.h"

/* The assembly knows these by their values. */
typedef enum chm_dsp_ending {
    CHM_DSP_STORE,
    CHM_DSP_KEEP_LARGER, /* of each sum and the one already there */
    CHM_DSP_NATIVE,
    CHM_DSP_TIES_UP, /* TFLite's rule, where negative ties cannot show */
    CHM_DSP_TFLITE
} chm_dsp_ending;

static inline chm_dsp_ending chm_dsp_rounding(const chm_conv_params *p)
{
    return (chm_dsp_ending)(CHM_DSP_NATIVE + p->tflite + chm_ties_matter(p));
}

/* The shift after TFLite's product with `twice` the multiplier. */
static inline uint32_t chm_dsp_tflite_shift(int32_t twice, uint32_t shift)
{
    return (shift & (uint32_t)(twice >> 31)) - 32;
}

/* The zero point and a half, in half quanta. */
static inline int32_t chm_dsp_offset(const chm_conv_params *p)
{
    return 2 * p->output_zero + 1;
}

#endif
