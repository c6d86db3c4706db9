/* Convolutions, products and pools. */
#include "lib/compiler/tflite/converters.h"
#include "lib/compiler/tflite/exact.h"

#include <math.h>

/* Every windowed operator's options start with these. Widths come before heights. */
enum {
    PADDING = 0,
    STRIDES = 1,
    NO_DILATION = -1
};

/* The window over an image of shape `image`. SAME padding puts its odd cell after. */
static chm_window window_of(const chm_tfl_op *op, const chm_shape *image, const int64_t *size,
                            int dilations)
{
    const int padding = chm_tfl_byte_option(op, PADDING);
    if (padding > 1)
        chm_fail(op->job, "padding number %d is neither SAME nor VALID", padding);
    chm_window window = {.size = {size[0], size[1]}};
    for (int i = 0; i < 2; i++) {
        window.stride[i] = chm_tfl_option(op, STRIDES + 1 - i, 0);
        window.dilation[i] =
            dilations == NO_DILATION ? 1 : chm_tfl_option(op, dilations + 1 - i, 1);
        chm_need_size(op->job, window.stride[i], 1, "a stride");
        const int64_t total = padding == 0 ? chm_same_padding(&window, i, image->dims[i + 1]) : 0;
        window.before[i] = total / 2;
        window.after[i] = total - total / 2;
    }
    return window;
}

static chm_tensor *image_input(const chm_tfl_op *op, size_t input)
{
    chm_tensor *x = chm_tfl_data(op, input);
    chm_need_rank(op->job, x, 4, "its input");
    return x;
}

static chm_tensor *weights_input(const chm_tfl_op *op, int rank)
{
    chm_tensor *weights = chm_tfl_input(op, 1);
    chm_need_rank(op->job, weights, rank, "its weights");
    chm_need_size(op->job, (int64_t)chm_count(weights), 1, "the number of weights");
    if (op->exact && !chm_tfl_is_8_bit(chm_tfl_source(op, 1)))
        chm_fail(op->job, "its output has 8 bits, so its weights must have 8 bits too");
    /* Early hybrid models stored int8 values under this type. */
    if (!op->exact && chm_tfl_source(op, 1)->type == CHM_TFL_UINT8)
        chm_fail(op->job, "uint8 weights need uint8 activations; convert the model again");
    return weights;
}

/* The scale of each filter, where filters lie along the first axis. */
static double filter_scale(const chm_tfl_op *op, const chm_tensor *weights, size_t filter)
{
    const chm_quantisation *quantisation = weights->quantisation;
    const size_t size = chm_span(&weights->shape, 1, weights->shape.rank);
    if (!quantisation || (quantisation->channels > 1 && quantisation->inner % size))
        chm_fail(op->job, "its weights must have one scale, or one for each output channel");
    return quantisation->scales[filter * size / quantisation->inner % quantisation->channels];
}

/* Kernels that take one scale multiply it by the input's in float. */
static chm_tensor *with_float_product(const chm_tfl_op *op, chm_tensor *weights,
                                      const chm_tensor *x)
{
    const chm_quantisation *quantisation = weights->quantisation;
    if (!op->exact || !weights->data || quantisation->channels > 1)
        return weights;
    const double scale =
        (chm_tfl_scale(x->quantisation) * chm_tfl_scale(quantisation)) / x->quantisation->scales[0];
    return chm_tfl_with_scale(op, weights, scale);
}

/* TFLite adds a quantised bias straight to the sum, whatever scale it claims. */
static chm_tensor *bias_input(const chm_tfl_op *op, size_t input, const chm_tensor *x,
                              const chm_tensor *weights)
{
    const size_t count = (size_t)weights->shape.dims[0];
    chm_tensor *bias = chm_tfl_has(op, input) ? chm_tfl_input(op, input) : NULL;
    if (op->exact)
        filter_scale(op, weights, 0); /* checks their quantisation, with or without a bias */
    if (!bias || !chm_tfl_target(op, 0)->quantisation)
        return bias;
    if (!bias->data || !weights->data || chm_count(bias) != count || !x->quantisation ||
        !(bias->quantisation || bias->integer))
        chm_fail(op->job,
                 "it needs constant weights and a constant integer bias for each of its "
                 "%zu channels",
                 count);
    double *values = chm_folded_values(op->graph, count);
    for (size_t c = 0; c < count; c++) {
        const chm_quantisation *quantisation = bias->quantisation;
        const double scale =
            quantisation ? quantisation->scales[c / quantisation->inner % quantisation->channels]
                         : 1;
        values[c] = round(bias->data[c] / scale) *
                    (x->quantisation->scales[0] * filter_scale(op, weights, c));
    }
    return chm_constant(op->graph, bias->shape, values);
}

/* TFLite's int8 convolutions work per channel, in double; its uint8 ones do not. */
static chm_tensor *conv_weights(const chm_tfl_op *op, chm_tensor *weights, const chm_tensor *x)
{
    return op->exact && x->quantisation->type == CHIMERA_UINT8 ? with_float_product(op, weights, x)
                                                               : weights;
}

/* `activation` is the number of that option, which the dilations follow. */
static chm_tensor *convolved(chm_tfl_op *op, chm_tensor *x, chm_tensor *weights, int activation)
{
    const int64_t *dims = weights->shape.dims;
    const chm_conv conv = {window_of(op, &x->shape, dims + 1, activation + 1),
                           .groups = x->shape.dims[3] / dims[3]};
    weights = conv_weights(op, weights, x);
    x = chm_convolve(op->graph, x, weights, bias_input(op, 2, x, weights), &conv);
    return chm_tfl_finish(op, x, chm_tfl_activation(op, activation));
}

chm_tensor *chm_tfl_conv(chm_tfl_op *op)
{
    chm_tensor *x = image_input(op, 0);
    return convolved(op, x, weights_input(op, 4), 3);
}

/* Weights are [1,KH,KW,O]. As in TFLite, the shapes decide the depth multiplier. */
chm_tensor *chm_tfl_depthwise_conv(chm_tfl_op *op)
{
    chm_tensor *x = image_input(op, 0);
    chm_tensor *weights = weights_input(op, 4);
    if (weights->shape.dims[0] != 1)
        chm_fail(op->job, "its weights must have a first dimension of 1");
    return convolved(op, x, chm_transpose(op->graph, weights, (int[]){3, 1, 2, 0}), 4);
}

/* The options describe the convolution that would take the output back to the input. */
chm_tensor *chm_tfl_transpose_conv(chm_tfl_op *op)
{
    chm_tensor *x = image_input(op, 2);
    chm_tensor *weights = conv_weights(op, weights_input(op, 4), x);
    chm_shape shape = {.rank = 4};
    chm_tfl_exactly(op, 0, shape.dims, 4);
    chm_need_valid_shape(op->job, &shape);
    chm_conv conv = {window_of(op, &shape, weights->shape.dims + 1, NO_DILATION), .groups = 1};
    chm_window *window = &conv.window;
    for (int i = 0; i < 2; i++) {
        const int64_t full = (x->shape.dims[i + 1] - 1) * window->stride[i] + window->size[i];
        window->after[i] = full - window->before[i] - shape.dims[i + 1];
    }
    x = chm_convolve_transposed(op->graph, x, weights, bias_input(op, 3, x, weights), &conv);
    return chm_tfl_finish(op, x, chm_tfl_activation(op, 3));
}

/* MediaPipe's own operator. Its options are a C struct of int32 fields, and it works out the size
 * of its output itself, in its own way. */
chm_tensor *chm_tfl_transpose_conv_bias(chm_tfl_op *op)
{
    enum {
        SAME = 1,
        VALID = 2
    };
    chm_flat_vector options = op->custom_options;
    options.count /= options.width = 4;
    const int64_t padding = options.count >= 3 ? chm_flat_integer_at(options, PADDING) : 0;
    if (padding != SAME && padding != VALID)
        chm_fail(op->job, "its options have no padding and strides");
    chm_tensor *x = image_input(op, 0), *weights = weights_input(op, 4);
    chm_conv conv = {.window = {.dilation = {1, 1}}, .groups = 1};
    for (int i = 0; i < 2; i++) {
        const int64_t size = conv.window.size[i] = weights->shape.dims[i + 1];
        const int64_t stride = conv.window.stride[i] =
            chm_flat_integer_at(options, (size_t)(STRIDES + 1 - i));
        chm_need_size(op->job, stride, 1, "a stride");
        const int64_t total = padding == SAME ? size - 1 - (x->shape.dims[i + 1] - 1) % stride : 0;
        conv.window.before[i] = total > 0 ? total / 2 : 0;
        conv.window.after[i] = total > 0 ? total - total / 2 : 0;
    }
    return chm_convolve_transposed(op->graph, x, weights, chm_tfl_input(op, 2), &conv);
}

chm_tensor *chm_tfl_fully_connected(chm_tfl_op *op)
{
    enum {
        ACTIVATION = 0,
        WEIGHTS_FORMAT = 1,
        KEEP_NUM_DIMS = 2,
        QUANT_SPEC = 5
    };
    if (chm_tfl_byte_option(op, WEIGHTS_FORMAT) || chm_flat_child(op->options, QUANT_SPEC).at)
        chm_fail(op->job, "shuffled or specially quantised weights are not supported");
    chm_tensor *x = chm_tfl_data(op, 0);
    chm_tensor *weights = with_float_product(op, weights_input(op, 2), x);
    const int64_t depth = weights->shape.dims[1];
    if (!chm_tfl_byte_option(op, KEEP_NUM_DIMS))
        x = chm_in_shape(op->graph, x, CHM_SHAPE((int64_t)chm_count(x) / depth, depth));
    x = chm_dense(op->graph, x, weights, bias_input(op, 2, x, weights));
    return chm_tfl_finish(op, x, chm_tfl_activation(op, ACTIVATION));
}

chm_tensor *chm_tfl_batch_matmul(chm_tfl_op *op)
{
    chm_tensor *sides[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = chm_tfl_data(op, (size_t)i);
        const int rank = sides[i]->shape.rank;
        if (chm_tfl_byte_option(op, i))
            sides[i] = chm_move_axis(op->graph, sides[i], rank - 1, rank - 2);
    }
    /* A constant matrix becomes the weights of a dense node. */
    for (int i = 1; i >= 0; i--) {
        if (sides[i]->data && chm_span(&sides[i]->shape, 0, sides[i]->shape.rank - 2) == 1) {
            sides[i] = with_float_product(op, sides[i], sides[!i]);
            break;
        }
    }
    chm_tensor *product = chm_matmul(op->graph, sides[0], sides[1]);
    return chm_tfl_finish(op, product, CHM_NO_CLAMP);
}

enum {
    POOL_WIDTH = 3,
    POOL_HEIGHT = 4,
    POOL_ACTIVATION = 5
};

static chm_tensor *pooled(chm_tfl_op *op, chm_tensor *x, bool average)
{
    const int64_t size[] = {chm_tfl_option(op, POOL_HEIGHT, 0), chm_tfl_option(op, POOL_WIDTH, 0)};
    const chm_pool pool = {window_of(op, &x->shape, size, NO_DILATION), .average = average};
    return chm_pooled(op->graph, x, &pool);
}

chm_tensor *chm_tfl_pool(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_relabelled(op, image_input(op, 0), chm_tfl_target(op, 0)->quantisation);
    return chm_tfl_finish(op, pooled(op, x, op->variant), chm_tfl_activation(op, POOL_ACTIVATION));
}

chm_tensor *chm_tfl_l2_pool(chm_tfl_op *op)
{
    const chm_range clamp = chm_tfl_activation(op, POOL_ACTIVATION);
    chm_tensor *x = chm_apply(op->graph, image_input(op, 0), (chm_unary){CHM_POWER, 2, 0});
    x = chm_apply(op->graph, pooled(op, x, true), (chm_unary){CHM_POWER, 0.5, 0});
    return chm_apply(op->graph, x, (chm_unary){CHM_CLIP, clamp.low, clamp.high});
}
