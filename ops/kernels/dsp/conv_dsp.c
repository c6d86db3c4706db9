/* Products of the patches that conv_patches_dsp.c arranges. */
#include "ops/kernels/dsp/conv_dsp.h"
#include "ops/kernels/dsp/product_dsp.h"

#if CHM_ARM_DSP
static void multiply_pixels_dsp(const chm_block *block, void *results, uint32_t pitch,
                                chm_dsp_ending ending)
{
    chm_dsp_product product = {
        .bias = block->bias,
        .results = results,
        .count = block->pitch,
        .multipliers = block->multipliers,
        .shifts = block->shifts,
        .pitch = pitch,
        .offset = chm_dsp_offset(block->params),
        .rows = block->input,
        .quads = block->depth / 4,
        .ending = ending,
        .columns = block->weights,
    };
    for (uint32_t left = block->pixels, done; left; left -= done) {
        done = left >= 4 ? 4 : 1;
        (done == 4 ? chm_dsp_multiply : chm_dsp_multiply_one)(&product);
        product.rows += 2 * done * product.quads;
        product.results = (uint8_t *)product.results + done * product.pitch;
    }
}

static void conv_multiply_dsp(const chm_block *block)
{
    multiply_pixels_dsp(block, block->sums, block->pitch * sizeof *block->sums,
                        block->keep_larger ? CHM_DSP_KEEP_LARGER : CHM_DSP_STORE);
}

static void conv_fused_dsp(const chm_block *block)
{
    multiply_pixels_dsp(block, block->output, block->output_pitch, chm_dsp_rounding(block->params));
    chm_clamp_block_dsp(block);
}

const chm_conv_kernels chm_conv_dsp = {
    .tiling = CHM_TILING_CORTEX_M4,
    .needs_aligned_weights = true,
    .copy = chm_copy_runs_dsp,
    .arrange = chm_arrange_dsp,
    .multiply = conv_multiply_dsp,
    .finish = chm_finish_dsp,
    .fused = conv_fused_dsp,
    .fused_channels = 2,
};
#endif
