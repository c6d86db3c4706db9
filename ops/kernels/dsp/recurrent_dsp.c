#include "ops/kernels/dsp/dsp.h"
#include "ops/recurrent/recurrent_kernels.h"

#if CHM_ARM_DSP
/* A word of weights is a pair for each of two rows. */
CHM_INLINE void recurrent_add_pair_dsp(int32_t dots[2], int32_t weights, int32_t pair)
{
    int32_t firsts = chm_dsp_even(weights), seconds = chm_dsp_odd(weights);
    dots[0] = __smlabt(seconds, pair, __smlabb(firsts, pair, dots[0]));
    dots[1] = __smlatt(seconds, pair, __smlatb(firsts, pair, dots[1]));
}

static void recurrent_product_dsp(int32_t *sums, const int8_t *weights, const int32_t *scales,
                                  const int16_t *v, uint32_t rows, uint32_t pairs)
{
    for (size_t row = 0; row < rows; row += 4) {
        size_t in_tile = row % CHM_RECURRENT_TILE;
        const int8_t *tile = weights + (row - in_tile) * pairs * 2;
        int32_t dots[4] = {0};
        for (size_t pair = 0; pair < pairs; pair++) {
            const int8_t *w = tile + (pair * CHM_RECURRENT_TILE + in_tile) * 2;
            recurrent_add_pair_dsp(dots, chm_dsp_load(w), chm_dsp_load(v + 2 * pair));
            recurrent_add_pair_dsp(dots + 2, chm_dsp_load(w + 4), chm_dsp_load(v + 2 * pair));
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            sums[row + i] = chm_wrap_add(sums[row + i], chm_high_product(dots[i], scales[row + i]));
    }
}

const chm_recurrent_kernels chm_recurrent_dsp = {recurrent_product_dsp, chm_tanh_portable,
                                                 chm_gate_portable};
#endif
