/* The nodes that only quantised TFLite models have. */
#include "lib/compiler/reference/evaluators.h"
#include "ops/tflite/tflite_rule.h"

#include <math.h>
#include <string.h>

int32_t chm_tflite_word(const chm_tflite_rule *rule, const chm_tensor *tensor, double value)
{
    if (tensor->quantisation)
        value = ldexp(round(value / tensor->quantisation->scales[0]), (int)rule->lift);
    return (int32_t)fmin(fmax(value, INT32_MIN), INT32_MAX);
}

static double ruled_result(const chm_node *node, double a, double b)
{
    const chm_tflite_rule *rule = node->as.tflite_rule;
    const chm_quantisation *quantisation = node->outputs[0]->quantisation;
    const int32_t quanta = chm_tflite_combine(rule, chm_tflite_word(rule, node->inputs[0], a),
                                              chm_tflite_word(rule, node->inputs[1], b));
    return quantisation ? quanta * quantisation->scales[0] : quanta;
}

static void apply_rule(const chm_node *node, chm_series a, chm_series b, double *y, size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] = ruled_result(node, a.values[i * a.stride], b.values[i * b.stride]);
}

void chm_evaluate_tflite_binary(chm_job *job, const chm_node *node, const double *const *in,
                                double *const *out)
{
    (void)job;
    chm_evaluate_pairs(node, in, out[0], apply_rule);
}

/* Gates have the range of Q3.12. */
static double gate(const double *sums, size_t index)
{
    return fmin(fmax(sums[index], -8), 8);
}

static void advance_cells(const chm_node *node, const double *sums, double *c, double *h, size_t n)
{
    const chm_tflite_lstm *kind = &node->as.tflite_lstm;
    const chm_quantisation *quantisation = node->outputs[0]->quantisation;
    const double limit = kind->cell_clip > 0 ? kind->cell_clip : INFINITY;
    for (size_t i = 0; i < n; i++) {
        c[i] = chm_sigmoid(gate(sums, 2 * n + i)) * c[i] +
               chm_sigmoid(gate(sums, i)) * tanh(gate(sums, 3 * n + i));
        c[i] = fmin(fmax(c[i], -limit), limit);
    }
    chm_fake_quantise(node->outputs[1]->quantisation, c, n);
    for (size_t i = 0; i < n; i++) {
        const double quanta = chm_sigmoid(gate(sums, n + i)) * tanh(c[i]) / kind->hidden_scale;
        h[i] = (quanta + kind->hidden_zero - quantisation->zeros[0]) * quantisation->scales[0];
    }
    chm_fake_quantise(quantisation, h, n);
}

void chm_evaluate_tflite_lstm(chm_job *job, const chm_node *node, const double *const *in,
                              double *const *out)
{
    const int64_t *dims = node->inputs[0]->shape.dims;
    const size_t batch = (size_t)dims[1], depth = (size_t)dims[2];
    const size_t n = (size_t)node->inputs[2]->shape.dims[1];
    double *first_half = chm_alloc(job, 8 * n, sizeof *first_half);
    double *sums = first_half + 4 * n;
    memcpy(out[1], in[5], batch * n * sizeof *out[1]);
    for (size_t row = 0; row < (size_t)dims[0] * batch; row++) {
        const double *h = row < batch ? in[4] + row * n : out[0] + (row - batch) * n;
        chm_compute_product(
            job, &(chm_product){in[0] + row * depth, in[1], in[3], first_half, 1, 4 * n, depth, 0});
        for (size_t i = 0; i < 4 * n; i++)
            first_half[i] = gate(first_half, i);
        chm_compute_product(job, &(chm_product){h, in[2], first_half, sums, 1, 4 * n, n, 0});
        advance_cells(node, sums, out[1] + row % batch * n, out[0] + row * n, n);
    }
}
