/* CONV: int8 convolution of [batches, height, width, channels] images. A dense layer is the case
 * of a 1x1 window. DEPTHWISE and WIDE_CONV share these parameters and operands.
 *
 * Each group of input channels feeds `filters` output channels. For output channel c at a position
 * of the window, with x = input_zero outside the image, in wrapping 32-bit arithmetic:
 *
 *     sum = bias[c] + the sum over the window and the group of (x + tiling.offset) * w
 *
 * An output pixel takes the largest sum of pool[0] x pool[1] neighbouring positions and of
 * `maxout` sets of weights and biases, and is then
 *
 *     clamp(rescale(sum, multipliers[c] / 2^shifts[c]) + output_zero, low, high)
 *
 * by chm_rescale or, with `tflite`, chm_rescale_tflite. Multipliers must not be negative. An int8
 * output may then go through ADD, as its operand a, and after that through TABLE.
 *
 * A filter's weights are in the order [row][column][channel], with zeros up to `row_depth` in each
 * row and to a multiple of tiling.depth in all. `filters` is rounded up to a multiple of
 * tiling.channels. Operands are:
 *
 *     output       int8, int16 or 32-bit [batches][out[0]][out[1]][group][filter], not rounded up
 *     input        int8
 *     weights      int8  [group][set][filter tile][depth tile][tiling.channels][tiling.depth]
 *     bias         int32 [group][set][filter]
 *     multipliers  int32 [group][filter]
 *     shifts       uint8 [group][filter]
 *     drops        absent
 *     addend       absent, or ADD's operand b
 *     entries      absent, or TABLE's 256
 *
 * Format: a lane is `lane_pixels` output pixels, and its steps go through the groups and, for each,
 * through the filters by `step_filters`. geometry.h gives the scratch.
 *
 * The output may trail the input through the same bytes: what a lane writes may replace input that
 * only earlier lanes read. So a lane's work may be done in any order, but nothing of a lane may be
 * written until the lanes before it have read all that they need. */
#ifndef CHM_CONV_H
#define CHM_CONV_H

#include "ops/elementwise/add.h"

enum {
    CHM_CONV_OUTPUT,
    CHM_CONV_INPUT,
    CHM_CONV_WEIGHTS,
    CHM_CONV_BIAS,
    CHM_CONV_MULTIPLIERS,
    CHM_CONV_SHIFTS,
    CHM_CONV_DROPS, /* WIDE_CONV only */
    CHM_CONV_ADDEND,
    CHM_CONV_ENTRIES,
    CHM_CONV_OPERANDS
};

/* The value of `groups` that marks a depthwise layer. */
enum {
    CHM_DEPTHWISE_GROUPS = 0
};

/* How weights are packed for one family of processors. It never changes a result. */
typedef struct chm_tiling {
    uint32_t channels; /* 1, 2, 4, 8 or 16 */
    uint32_t depth;    /* likewise */
    uint32_t offset;   /* 0, or 128 where dot products take one unsigned side */
    uint32_t spread;   /* 1, or 2 to leave room in scratch to widen the input */
} chm_tiling;

/* The layer as the model has it, before tuning reshapes it. Running ignores this. */
typedef struct chm_layer_shape {
    uint32_t pixels;  /* of the output */
    uint32_t filters; /* channels of the output, in all groups */
    uint32_t groups;
    uint32_t depth; /* weights of one filter */
} chm_layer_shape;

/* Pairs are height, then width. */
typedef struct chm_conv_params {
    uint32_t batches;
    uint32_t in[2];
    uint32_t out[2];
    uint32_t groups;
    uint32_t channels; /* of the input, in one group */
    uint32_t filters;  /* channels of the output, in one group */
    uint32_t size[2];
    uint32_t stride[2];
    uint32_t dilation[2];
    uint32_t before[2]; /* padding */
    uint32_t pool[2];
    uint32_t maxout;
    int32_t input_zero;  /* 0 unless the input is int8 */
    int32_t output_zero; /* likewise for the output */
    int32_t low;
    int32_t high;
    uint32_t tflite;
    chm_add_rule add;
    uint32_t lane_pixels;  /* consecutive output pixels in a lane */
    uint32_t step_filters; /* filters in a step: a multiple of tiling.channels */
    uint32_t row_depth;
    chm_tiling tiling;
    chm_layer_shape shape;
} chm_conv_params;

CHIMERA_API extern const chimera_op chimera_op_conv;

#endif
