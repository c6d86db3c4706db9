/* Models keep the input of a log or a reciprocal above 0 by a bound that is often finer than the
 * input's format, and so would round to 0. The function is told the bound instead. */
#include "lib/compiler/passes/passes.h"
#include "lib/compiler/reference/reference.h"

/* `least` holds, by id, a lower bound on each computed tensor. */
static double bound_of(const double *least, const chm_tensor *x)
{
    if (!x)
        return 0;
    double low = x->producer ? least[x->id] : x->data ? INFINITY : -INFINITY;
    for (size_t i = 0, count = x->data ? chm_count(x) : 0; i < count && low >= 0; i++)
        low = fmin(low, x->data[i]);
    return x->data && low < 0 ? -INFINITY : low;
}

static double bound_of_function(chm_unary f, double low)
{
    switch (f.function) {
    case CHM_AFFINE:
        return f.alpha > 0 ? f.alpha * low + f.beta : -INFINITY;
    case CHM_POWER:
        if (low >= 0)
            return f.alpha > 0 ? pow(low, f.alpha) : 0;
        return fmod(f.alpha, 2) == 0 || f.alpha == 0.5 ? 0 : -INFINITY;
    case CHM_ABS:
        return fmax(low, 0);
    case CHM_IDENTITY:
    case CHM_CLIP:
    case CHM_EXP:
    case CHM_SIGMOID:
    case CHM_SOFTPLUS:
        return chm_unary_value(f, low);
    default:
        return -INFINITY;
    }
}

static double bound_of_binary(chm_operator binary, double a, double b)
{
    if (binary == CHM_ADD || binary == CHM_MAX || binary == CHM_MIN)
        return chm_binary_value(binary, a, b);
    if (a >= 0 && b >= 0 && (binary == CHM_MUL || binary == CHM_DIV))
        return binary == CHM_MUL ? a * b : 0;
    return -INFINITY;
}

static double bound_of_node(const double *least, const chm_node *node)
{
    chm_tensor *x;
    chm_unary f;
    if (chm_as_function(node, &x, &f))
        return bound_of_function(f, bound_of(least, x));
    double low = node->input_count ? bound_of(least, node->inputs[0]) : -INFINITY;
    if (chm_traits_of(node)->layer)
        return low >= 0 && bound_of(least, node->inputs[1]) >= 0 ? bound_of(least, node->inputs[2])
                                                                 : -INFINITY;
    switch (node->kind) {
    case CHM_BINARY:
        return bound_of_binary(node->as.binary, low, bound_of(least, node->inputs[1]));
    case CHM_CONCAT:
        for (size_t i = 1; i < node->input_count; i++)
            low = fmin(low, bound_of(least, node->inputs[i]));
        return low;
    case CHM_VIEW:
    case CHM_GATHER:
        return low;
    case CHM_REDUCE:
        return low >= 0 && node->as.reduce.reduction < CHM_ARGMAX ? low : -INFINITY;
    case CHM_POOL:
        return fmin(low, 0);
    case CHM_SOFTMAX:
        return node->as.softmax.log ? -INFINITY : 0;
    case CHM_SPECTRUM:
        return node->as.spectrum.curve != CHM_LOG && node->as.spectrum.scale > 0
                   ? node->as.spectrum.offset
                   : -INFINITY;
    default:
        return -INFINITY;
    }
}

void chm_guard_poles(chm_graph *graph)
{
    double *least = chm_alloc(graph->job, graph->tensor_count, sizeof *least);
    for (chm_node *node = graph->first; node; node = node->next) {
        const bool pole = chm_is_unary(node, CHM_LOG) ||
                          (chm_is_unary(node, CHM_POWER) && node->as.unary.alpha < 0);
        if (pole && !node->tflite)
            node->as.unary.beta = fmax(bound_of(least, node->inputs[0]), 0);
        const double low =
            fmin(fmax(bound_of_node(least, node), node->clamp.low), node->clamp.high);
        for (size_t i = 0; i < node->output_count; i++)
            least[node->outputs[i]->id] =
                i == 0 && chm_is_unrounded(node->outputs[0]) ? low : -INFINITY;
    }
    chm_release(least);
}
