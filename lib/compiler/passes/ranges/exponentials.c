/* Exponentials span more bits than any format has. Where they are only divided by their sum, or a
 * log is taken of that sum or share, the work is done on the exponents instead. */
#include "lib/compiler/ir/make.h"
#include "lib/compiler/passes/passes.h"
#include "lib/compiler/passes/ranges/matching.h"

enum {
    MOST_STEPS = 8 /* between a softmax and its log */
};

/* The tensor of which x is the exponential, or NULL. */
static chm_tensor *exponent_of(const chm_tensor *x)
{
    chm_tensor *exponent;
    chm_unary f;
    return chm_made_by_function(x, &exponent, &f) && f.function == CHM_EXP ? exponent : NULL;
}

/* ---- exp(x) / sum(exp(x)) ---- */

static chm_tensor *as_softmax(chm_graph *graph, const chm_node *node)
{
    if (!chm_is_binary(node, CHM_DIV))
        return NULL;
    const chm_node *sum = chm_exact_producer(chm_unbroadcast(node->inputs[1]));
    const int axis = chm_summed_axis(sum);
    chm_tensor *x = exponent_of(node->inputs[0]);
    if (!x || axis < 0 || exponent_of(sum->inputs[0]) != x ||
        !chm_same_shape(&x->shape, &node->outputs[0]->shape))
        return NULL;
    return chm_softmax_along(graph, x, axis, (chm_softmax){1, false});
}

/* ---- log(sum(exp(x))) ---- */

static chm_tensor *log_of_sum(chm_graph *graph, const chm_node *sum)
{
    const chm_reduce reduce = sum->as.reduce;
    chm_tensor *x = exponent_of(sum->inputs[0]);
    if (!x || (reduce.reduction != CHM_SUM && reduce.reduction != CHM_MEAN))
        return NULL;
    const chm_node *shift = x->producer;
    const chm_node *taken =
        shift && chm_is_binary(shift, CHM_SUB) ? chm_producer_past_views(shift->inputs[1]) : NULL;
    if (taken && taken->kind == CHM_REDUCE && taken->as.reduce.reduction == CHM_LARGEST)
        return NULL; /* the model has seen to it */
    const unsigned axes = (1U << reduce.end) - (1U << reduce.first);
    chm_tensor *top = chm_reduced(graph, x, CHM_LARGEST, axes, false);
    x = chm_apply(graph, chm_combine(graph, CHM_SUB, x, top), (chm_unary){.function = CHM_EXP});
    x = chm_reduced(graph, x, reduce.reduction, axes, false);
    return chm_combine(graph, CHM_ADD, chm_apply(graph, x, (chm_unary){.function = CHM_LOG}), top);
}

/* ---- Taking a log earlier ---- */

/* From log x to log f(x). */
static chm_tensor *in_logs(chm_graph *graph, chm_tensor *logs, chm_unary f)
{
    if (f.function == CHM_CLIP)
        return chm_apply(graph, logs, (chm_unary){CHM_CLIP, log(fmax(f.alpha, 0)), log(f.beta)});
    if (f.beta == 0)
        return chm_affine(graph, logs, 1, log(f.alpha));
    logs = chm_affine(graph, logs, 1, log(f.alpha) - log(f.beta));
    return chm_affine(graph, chm_apply(graph, logs, (chm_unary){.function = CHM_SOFTPLUS}), 1,
                      log(f.beta));
}

static bool keeps_positive(chm_unary f)
{
    if (f.function == CHM_CLIP)
        return f.beta > 0;
    return f.function == CHM_AFFINE && f.alpha > 0 && f.beta >= 0 && isfinite(f.alpha + f.beta);
}

/* The log of x without x itself; NULL unless x comes from exponentials. */
static chm_tensor *log_of(chm_graph *graph, const chm_tensor *x, int steps)
{
    const chm_node *node = chm_exact_producer(x);
    if (!node || steps == 0)
        return NULL;
    if (node->kind == CHM_SOFTMAX && !node->as.softmax.log)
        return chm_softmax_along(graph, node->inputs[0], x->shape.rank - 1,
                                 (chm_softmax){node->as.softmax.scale, true});
    if (node->kind == CHM_REDUCE)
        return log_of_sum(graph, node);
    chm_tensor *from = node->inputs[0];
    chm_unary f;
    const bool moves = node->kind == CHM_VIEW || node->kind == CHM_GATHER;
    if (!moves && !(chm_as_function(node, &from, &f) && keeps_positive(f)))
        return NULL;
    chm_tensor *logs = log_of(graph, from, steps - 1);
    if (!logs || !moves)
        return logs ? in_logs(graph, logs, f) : NULL;
    return node->kind == CHM_VIEW
               ? chm_strided(graph, logs, &node->as.view, x->shape)
               : chm_in_shape(graph, chm_gather(graph, logs, node->inputs[1], node->as.axis),
                              x->shape);
}

void chm_avoid_exponentials(chm_graph *graph)
{
    for (chm_node *node = graph->first; node; node = node->next) {
        if (node->tflite || chm_clamps(node))
            continue;
        chm_build_before(graph, node);
        chm_tensor *y = chm_is_unary(node, CHM_LOG) ? log_of(graph, node->inputs[0], MOST_STEPS)
                                                    : as_softmax(graph, node);
        if (y)
            chm_compute_instead(graph, node, y);
    }
    chm_relink(graph);
}
