#include "lib/compiler/quantise/weights.h"

#include "lib/compiler/quantise/quantise.h"
#include "ops/conv/wide_conv.h"

#include <math.h>
#include <string.h>

/* As round(), for small numbers, without the cost of a call. */
static double round_half_away(double x)
{
    return (double)(int64_t)(x + copysign(0.5, x));
}

bool chm_keep_integers(chm_filters *f, const chm_tensor *weights)
{
    const chm_quantisation *quantisation = weights->quantisation;
    if (!quantisation || (quantisation->channels > 1 && quantisation->inner % f->depth != 0))
        return false;
    double low = 0, high = 0;
    for (size_t filter = 0, i = 0; filter < f->count; filter++) {
        double scale = quantisation->scales[quantisation->channels > 1
                                                ? i / quantisation->inner % quantisation->channels
                                                : 0];
        double inverse = 1 / scale;
        if (!(scale > 0 && isfinite(inverse)))
            return false;
        f->scales[filter] = scale;
        for (size_t end = i + f->depth; i < end; i++) {
            double value = weights->data[i] * inverse;
            if (!(fabs(value) <= INT16_MAX))
                return false;
            f->values[i] = (int16_t)round_half_away(value);
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
    }
    f->type = low > INT8_MIN - 0.5 && high < INT8_MAX + 0.5 ? CHIMERA_INT8 : CHIMERA_INT16;
    return true;
}

/* Re-rounds the few weights nearest to a tie so that the errors of `count` weights, `stride` apart,
 * sum to about zero. What the inputs have in common, such as their mean, then adds no error. */
static void cancel_errors(int16_t *values, double *errors, size_t count, size_t stride, int limit)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += errors[i * stride];
    size_t changes = (size_t)round_half_away(fabs(total));
    int sign = total > 0 ? 1 : -1;
    for (size_t part = 0; part < changes; part++) {
        size_t best = 0;
        double largest = 0;
        for (size_t i = count * part / changes, end = count * (part + 1) / changes; i < end; i++) {
            double error = errors[i * stride] * sign;
            if (error > largest && values[i * stride] * sign > -limit) {
                largest = error;
                best = i * stride;
            }
        }
        if (largest > 0.25) {
            values[best] = (int16_t)(values[best] - sign);
            errors[best] -= sign;
        }
    }
}

static void round_filter(int16_t *values, double *errors, const double *weights, size_t depth,
                         size_t channels, double scale, int limit)
{
    double inverse = 1 / scale;
    for (size_t k = 0; k < depth; k++) {
        double exact = weights[k] * inverse, value = round_half_away(exact);
        values[k] = (int16_t)value;
        errors[k] = value - exact;
    }
    for (size_t channel = 0; channel < channels && channels < depth; channel++)
        cancel_errors(values + channel, errors + channel, depth / channels, channels, limit);
    cancel_errors(values, errors, depth, 1, limit);
}

/* Past this depth, light filters have hardly more bits than int8 ones. */
enum {
    MOST_LIGHT_DEPTH = 320
};

bool chm_suits_light_filters(const chm_node *node)
{
    const chm_tensor *weights = chm_traits_of(node)->layer ? node->inputs[1] : NULL;
    return weights && !weights->quantisation && !node->weight_bits &&
           chm_span(&weights->shape, 1, weights->shape.rank) <= MOST_LIGHT_DEPTH;
}

static bool has_light_filters(const chm_node *node)
{
    return node->bits == CHM_WIDE_WEIGHTS && chm_suits_light_filters(node);
}

chimera_type chm_weight_type(const chm_node *node)
{
    return (node->bits == 32 && !node->weight_bits) || has_light_filters(node) ? CHIMERA_INT16
                                                                               : CHIMERA_INT8;
}

static double most_bias_quanta(const chm_node *node)
{
    /* In 16 bits, that leaves the kernels room to sum in 32. */
    return node->bits == 32 ? 0x1p60 : node->bits > 8 ? 0x1p29 : 0x1p30;
}

/* The finest scale that holds a filter's weights and leaves its bias within 30 bits. */
static double finest_scale(chm_job *job, const chm_node *node, size_t filter, size_t depth,
                           int limit, double input_scale)
{
    const double *weights = node->inputs[1]->data + filter * depth;
    double bias = node->inputs[2] ? fabs(node->inputs[2]->data[filter]) : 0;
    double largest = 0, total = bias;
    for (size_t k = 0; k < depth; k++) {
        double size = fabs(weights[k]);
        largest = size > largest ? size : largest;
        total += size;
    }
    if (!(total < 1e38))
        chm_fail(job, "a weight or bias is not a finite float; export the model again from sound "
                      "weights");
    /* Rounding, and cancelling its errors, adds less than 1 to each weight. */
    if (limit > INT8_MAX && has_light_filters(node))
        largest = fmax(largest, (total - bias) * limit / (double)(CHM_LIGHT_FILTER - depth));
    return fmax(fmax(largest / limit, bias / input_scale / most_bias_quanta(node)), 1e-60);
}

static void round_filters(chm_job *job, chm_filters *f, const chm_node *node, double input_scale)
{
    const chm_tensor *weights = node->inputs[1];
    size_t channels = (size_t)chm_last_dim(weights);
    size_t outputs = f->count / (node->kind == CHM_CONV && node->as.conv.maxout ? 2 : 1);
    int limit = f->type == CHIMERA_INT8 ? INT8_MAX : INT16_MAX;
    double *errors = chm_alloc(job, f->depth, sizeof *errors);
    for (size_t output = 0; output < outputs; output++) {
        double scale = 0;
        for (size_t i = output; i < f->count; i += outputs)
            scale = fmax(scale, finest_scale(job, node, i, f->depth, limit, input_scale));
        for (size_t i = output; i < f->count; i += outputs) {
            f->scales[i] = scale;
            round_filter(f->values + i * f->depth, errors, weights->data + i * f->depth, f->depth,
                         channels, scale, limit);
        }
    }
    chm_release(errors);
}

/* The fitted ones serve, unless a bias is too large for one of them with this input. */
static bool take_fitted(chm_filters *f, const chm_node *node, double input_scale)
{
    const chm_filters *fitted = node->int8_filters;
    if (!fitted || f->type != CHIMERA_INT8)
        return false;
    for (size_t i = 0; node->inputs[2] && i < f->count; i++)
        if (fabs(node->inputs[2]->data[i]) >
            most_bias_quanta(node) * input_scale * fitted->scales[i])
            return false;
    memcpy(f->values, fitted->values, f->count * f->depth * sizeof *f->values);
    memcpy(f->scales, fitted->scales, f->count * sizeof *f->scales);
    f->corrections = fitted->corrections;
    f->bits = fitted->bits;
    f->block = fitted->block;
    f->gains = fitted->gains;
    return true;
}

chm_filters chm_integer_filters(chm_job *job, const chm_node *node, chimera_type type,
                                double input_scale)
{
    const chm_tensor *weights = node->inputs[1];
    chm_filters f = {.count = (size_t)weights->shape.dims[0], .type = type};
    f.depth = chm_count(weights) / f.count;
    f.values = chm_alloc(job, chm_count(weights), sizeof *f.values);
    f.scales = chm_alloc(job, f.count, sizeof *f.scales);
    if (!take_fitted(&f, node, input_scale) && !chm_keep_integers(&f, weights))
        round_filters(job, &f, node, input_scale);
    return f;
}

/* Weights that were int8 in the source keep their scale, and so their values. */
static double scale_of_row(const chm_tensor *weights, size_t row, size_t depth)
{
    double peak = chm_magnitude(chm_range_of(weights->data + row * depth, depth));
    const chm_quantisation *quantisation = weights->quantisation;
    if (quantisation && (quantisation->channels == 1 || quantisation->inner % depth == 0)) {
        double scale =
            quantisation->scales[row * depth / quantisation->inner % quantisation->channels];
        if (peak <= 127.25 * scale)
            return scale;
    }
    return peak / 127;
}

chm_filters chm_integer_planes(chm_job *job, const chm_tensor *weights, size_t planes)
{
    size_t rows = (size_t)weights->shape.dims[0], depth = chm_count(weights) / rows;
    chm_filters f = {.count = planes * rows, .depth = depth, .type = CHIMERA_INT8};
    f.values = chm_alloc(job, f.count * depth, sizeof *f.values);
    f.scales = chm_alloc(job, f.count, sizeof *f.scales);
    for (size_t row = 0; row < rows; row++) {
        double scale = scale_of_row(weights, row, depth);
        for (size_t plane = 0; plane < planes; plane++)
            f.scales[plane * rows + row] = ldexp(scale, -8 * (int)plane);
        for (size_t k = 0; k < depth && scale > 0; k++) {
            double rest = weights->data[row * depth + k] / scale;
            for (size_t plane = 0; plane < planes; plane++) {
                double value = fmax(INT8_MIN, fmin(floor(rest + 0.5), INT8_MAX));
                f.values[(plane * rows + row) * depth + k] = (int16_t)value;
                rest = (rest - value) * 256;
            }
        }
    }
    return f;
}
