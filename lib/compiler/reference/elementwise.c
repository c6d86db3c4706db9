/* Nodes in which each result depends on one element of each operand. */
#include "lib/compiler/reference/evaluators.h"

#include <math.h>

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
        return power(x, unary.alpha);
    case CHM_ABS:
        return fabs(x);
    case CHM_SIGN:
        return (x > 0) - (x < 0);
    case CHM_FLOOR:
        return floor(x);
    case CHM_CEIL:
        return ceil(x);
    case CHM_ROUND:
        return nearbyint(x);
    case CHM_TRUNCATE:
        return trunc(x);
    case CHM_EXP:
        return exp(x);
    case CHM_LOG:
        return log(x);
    case CHM_SIN:
        return sin(x);
    case CHM_COS:
        return cos(x);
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

/* An operand of link `at`, given the results of the links before it. */
static double link_operand(const chm_chain *chain, size_t at, size_t index, const double *results,
                           double x)
{
    const chm_tensor *tensor = chain->nodes[at]->inputs[index];
    if (tensor->data)
        return tensor->data[0];
    while (at-- > 0)
        if (chain->nodes[at]->outputs[0] == tensor)
            return results[at];
    return x;
}

double chm_chain_value(const chm_chain *chain, double x)
{
    double results[CHM_MAX_CHAIN], y = x;
    for (size_t i = 0; i < chain->count; i++) {
        const chm_node *link = chain->nodes[i];
        double a = link_operand(chain, i, 0, results, x);
        y = link->kind == CHM_UNARY
                ? chm_unary_value(link->as.unary, a)
                : chm_binary_value(link->as.binary, a, link_operand(chain, i, 1, results, x));
        chm_round_result(link, link->outputs[0], &y, 1);
        results[i] = y;
    }
    return y;
}

double chm_table_value(const chm_quantisation *quantisation, const double *table, double x)
{
    double index = nearbyint(x / quantisation->scales[0]) + quantisation->zeros[0] -
                   chm_type_range(quantisation->type).low;
    return table[index > 255 ? 255 : index > 0 ? (size_t)index : 0];
}

void chm_evaluate_unary(chm_job *job, const chm_node *node, const double *const *in,
                        double *const *out)
{
    (void)job;
    const chm_unary unary = node->as.unary;
    for (size_t i = 0, count = chm_count(node->outputs[0]); i < count; i++)
        out[0][i] = chm_unary_value(unary, in[0][i]);
}

void chm_evaluate_chain(chm_job *job, const chm_node *node, const double *const *in,
                        double *const *out)
{
    (void)job;
    for (size_t i = 0, count = chm_count(node->outputs[0]); i < count; i++)
        out[0][i] = chm_chain_value(&node->as.chain, in[0][i]);
}

void chm_evaluate_table(chm_job *job, const chm_node *node, const double *const *in,
                        double *const *out)
{
    (void)job;
    for (size_t i = 0, count = chm_count(node->outputs[0]); i < count; i++)
        out[0][i] = chm_table_value(node->inputs[0]->quantisation, in[1], in[0][i]);
}

void chm_evaluate_pairs(const chm_node *node, const double *const *in, double *out,
                        double (*combine)(const chm_node *node, double a, double b))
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
        double *y = out + row * length;
        for (size_t i = 0; i < length; i++)
            y[i] = combine(node, a[i * a_stride], b[i * b_stride]);
    }
}

static double binary_result(const chm_node *node, double a, double b)
{
    return chm_binary_value(node->as.binary, a, b);
}

void chm_evaluate_binary(chm_job *job, const chm_node *node, const double *const *in,
                         double *const *out)
{
    (void)job;
    chm_evaluate_pairs(node, in, out[0], binary_result);
}
