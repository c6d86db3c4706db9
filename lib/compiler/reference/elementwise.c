/* Nodes in which each result depends on one element of each operand. */
#include "lib/compiler/reference/evaluators.h"

#include <math.h>
#include <string.h>

enum {
    RUN = 64 /* values that pass through a chain together */
};

static const double root_half = 0.70710678118654752440;
static const double root_two_over_pi = 0.79788456080286535588;

static double clip(double x, double low, double high)
{
    double raised = x < low ? low : x;
    return raised > high ? high : raised;
}

static double power(double x, double exponent)
{
    return exponent == 2 ? x * x : exponent == 0.5 ? sqrt(x) : pow(x, exponent);
}

static double guarded(chm_unary unary, double x)
{
    return unary.beta > 0 && x < unary.beta ? unary.beta : x;
}

double chm_unary_value(chm_unary unary, double x)
{
    switch (unary.function) {
    case CHM_IDENTITY:
        break;
    case CHM_AFFINE:
        return unary.alpha * x + unary.beta;
    case CHM_CLIP:
        return clip(x, unary.alpha, unary.beta);
    case CHM_LEAKY:
        return x < 0 ? unary.alpha * x : x;
    case CHM_ELU:
        return x < 0 ? unary.alpha * expm1(x) : x;
    case CHM_POWER:
        return power(guarded(unary, x), unary.alpha);
    case CHM_ABS:
        return fabs(x);
    case CHM_SIGN:
        return (x > 0) - (x < 0);
    case CHM_FLOOR:
        return floor(unary.alpha ? (float)x : x);
    case CHM_CEIL:
        return ceil(unary.alpha ? (float)x : x);
    case CHM_ROUND:
        return nearbyint(x);
    case CHM_TRUNCATE:
        return trunc(unary.alpha ? (float)x : x);
    case CHM_EXP:
        return exp(x);
    case CHM_LOG:
        return log(guarded(unary, x));
    case CHM_SIN:
        return sin(x);
    case CHM_COS:
        return cos(x);
    case CHM_TAN:
        return tan(x);
    case CHM_ASIN:
        return asin(x);
    case CHM_ATAN:
        return atan(x);
    case CHM_SINH:
        return sinh(x);
    case CHM_COSH:
        return cosh(x);
    case CHM_ASINH:
        return asinh(x);
    case CHM_ACOSH:
        return acosh(x);
    case CHM_ATANH:
        return atanh(x);
    case CHM_ERF:
        return erf(x);
    case CHM_TANH:
        return tanh(x);
    case CHM_SIGMOID:
        return chm_sigmoid(x);
    case CHM_SOFTPLUS:
        return fmax(x, 0) + log1p(exp(-fabs(x)));
    case CHM_HARD_SWISH:
        return x * clip(x + 3, 0, 6) / 6;
    case CHM_GELU:
        return 0.5 * x * (1 + erf(x * root_half));
    case CHM_GELU_TANH:
        return 0.5 * x * (1 + tanh(root_two_over_pi * (x + 0.044715 * x * x * x)));
    }
    return x;
}

double chm_binary_value(chm_operator binary, double a, double b)
{
    switch (binary) {
    case CHM_ADD:
        break;
    case CHM_SUB:
        return a - b;
    case CHM_MUL:
        return a * b;
    case CHM_DIV:
        return a / b;
    case CHM_MAX:
        return a > b ? a : b;
    case CHM_MIN:
        return a < b ? a : b;
    case CHM_POW:
        return power(a, b);
    case CHM_PRELU:
        return a < 0 ? a * b : a;
    case CHM_MASK:
        return b != 0 ? a : 0;
    case CHM_EQUAL:
        return a == b;
    case CHM_LESS:
        return a < b;
    }
    return a + b;
}

void chm_round_result(const chm_node *node, const chm_tensor *output, double *values, size_t count)
{
    const double low = node->clamp.low, high = node->clamp.high;
    if (chm_clamps(node)) {
        for (size_t i = 0; i < count; i++) {
            double raised = values[i] < low ? low : values[i];
            values[i] = raised > high ? high : raised;
        }
    }
    if (output->quantisation) {
        chm_fake_quantise(output->quantisation, values, count);
    } else if (output->integer) {
        for (size_t i = 0; i < count; i++)
            values[i] = trunc(values[i]);
    }
}

/* The commonest functions get loops of their own, which the compiler vectorises. */
static void apply_unary(chm_unary unary, const double *x, double *y, size_t count)
{
    if (unary.function == CHM_AFFINE)
        for (size_t i = 0; i < count; i++)
            y[i] = unary.alpha * x[i] + unary.beta;
    else if (unary.function == CHM_CLIP)
        for (size_t i = 0; i < count; i++)
            y[i] = clip(x[i], unary.alpha, unary.beta);
    else
        for (size_t i = 0; i < count; i++)
            y[i] = chm_unary_value(unary, x[i]);
}

static void apply_binary(const chm_node *node, chm_series a, chm_series b, double *y, size_t count)
{
    const chm_operator binary = node->as.binary;
    if (binary == CHM_ADD)
        for (size_t i = 0; i < count; i++)
            y[i] = a.values[i * a.stride] + b.values[i * b.stride];
    else if (binary == CHM_MUL)
        for (size_t i = 0; i < count; i++)
            y[i] = a.values[i * a.stride] * b.values[i * b.stride];
    else
        for (size_t i = 0; i < count; i++)
            y[i] = chm_binary_value(binary, a.values[i * a.stride], b.values[i * b.stride]);
}

/* An operand of link `at`, given the results of the links before it, `count` of each. */
static chm_series link_operand(const chm_chain *chain, size_t at, size_t index,
                               const double *results, const double *x, size_t count)
{
    const chm_tensor *tensor = chain->nodes[at]->inputs[index];
    if (tensor->data)
        return (chm_series){tensor->data, 0};
    while (at-- > 0)
        if (chain->nodes[at]->outputs[0] == tensor)
            return (chm_series){results + at * count, 1};
    return (chm_series){x, 1};
}

/* Returns the last link's part of `results`. */
static const double *apply_chain(const chm_chain *chain, const double *x, double *results,
                                 size_t count)
{
    for (size_t i = 0; i < chain->count; i++) {
        const chm_node *link = chain->nodes[i];
        chm_series a = link_operand(chain, i, 0, results, x, count);
        double *y = results + i * count;
        if (link->kind == CHM_UNARY)
            apply_unary(link->as.unary, a.values, y, count);
        else
            apply_binary(link, a, link_operand(chain, i, 1, results, x, count), y, count);
        chm_round_result(link, link->outputs[0], y, count);
    }
    return chain->count ? results + (chain->count - 1) * count : x;
}

double chm_chain_value(const chm_chain *chain, double x)
{
    double results[CHM_MAX_CHAIN];
    return *apply_chain(chain, &x, results, 1);
}

double chm_table_value(const chm_quantisation *quantisation, const double *table, double x)
{
    double index = nearbyint(x / quantisation->scales[0]) + quantisation->zeros[0] -
                   chm_type_range(quantisation->type).low;
    return table[index > 255 ? 255 : index > 0 ? (size_t)index : 0];
}

static void apply_unary_to_part(chm_job *job, void *evaluation, size_t first, size_t end)
{
    (void)job;
    const chm_evaluation *e = evaluation;
    apply_unary(e->node->as.unary, e->in[0] + first, e->out + first, end - first);
}

void chm_evaluate_unary(chm_job *job, const chm_node *node, const double *const *in,
                        double *const *out)
{
    chm_parallel(job, chm_count(node->outputs[0]), CHM_FUNCTION_NANOSECONDS, apply_unary_to_part,
                 &(chm_evaluation){node, in, out[0]});
}

static void apply_chain_to_part(chm_job *job, void *evaluation, size_t first, size_t end)
{
    const chm_evaluation *e = evaluation;
    const chm_chain *chain = &e->node->as.chain;
    double *results = chm_alloc(job, chain->count * RUN, sizeof *results);
    for (size_t at = first; at < end; at += RUN) {
        size_t count = end - at < RUN ? end - at : RUN;
        memcpy(e->out + at, apply_chain(chain, e->in[0] + at, results, count),
               count * sizeof *results);
    }
}

void chm_evaluate_chain(chm_job *job, const chm_node *node, const double *const *in,
                        double *const *out)
{
    chm_parallel(job, chm_count(node->outputs[0]), CHM_FUNCTION_NANOSECONDS, apply_chain_to_part,
                 &(chm_evaluation){node, in, out[0]});
}

void chm_evaluate_table(chm_job *job, const chm_node *node, const double *const *in,
                        double *const *out)
{
    (void)job;
    for (size_t i = 0, count = chm_count(node->outputs[0]); i < count; i++)
        out[0][i] = chm_table_value(node->inputs[0]->quantisation, in[1], in[0][i]);
}

void chm_evaluate_pairs(const chm_node *node, const double *const *in, double *out,
                        chm_combiner *combine)
{
    const chm_shape *shape = &node->outputs[0]->shape;
    int64_t a_strides[CHM_MAX_RANK], b_strides[CHM_MAX_RANK];
    chm_broadcast_strides(&node->inputs[0]->shape, a_strides);
    chm_broadcast_strides(&node->inputs[1]->shape, b_strides);
    const size_t a_stride = chm_last_dim(node->inputs[0]) > 1;
    const size_t b_stride = chm_last_dim(node->inputs[1]) > 1;
    const size_t length = (size_t)chm_last_dim(node->outputs[0]);
    const size_t rows = chm_count(node->outputs[0]) / length;
    for (size_t row = 0; row < rows; row++) {
        const double *a = in[0] + chm_row_offset(shape, a_strides, row);
        const double *b = in[1] + chm_row_offset(shape, b_strides, row);
        combine(node, (chm_series){a, a_stride}, (chm_series){b, b_stride}, out + row * length,
                length);
    }
}

void chm_evaluate_binary(chm_job *job, const chm_node *node, const double *const *in,
                         double *const *out)
{
    (void)job;
    chm_evaluate_pairs(node, in, out[0], apply_binary);
}
