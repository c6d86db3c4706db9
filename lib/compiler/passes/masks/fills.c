#include "lib/compiler/passes/masks/fills.h"

#include "lib/compiler/ir/make.h"
#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/reference/reference.h"

enum {
    MOST_GUESS_DEPTH = 8
};

/* x's value wherever `known` has `value`; NaN if that does not settle it. */
static double value_given(const chm_tensor *x, const chm_tensor *known, double value, int depth)
{
    const chm_node *node = x->producer;
    if (x == known)
        return value;
    if (x->data) {
        for (size_t i = 1; i < chm_count(x); i++)
            if (x->data[i] != x->data[0])
                return NAN;
        return x->data[0];
    }
    if (!node || depth == MOST_GUESS_DEPTH)
        return NAN;
    double a = value_given(node->inputs[0], known, value, depth + 1);
    if (node->kind == CHM_VIEW) /* that leaves each element where it broadcasts to */
        return chm_view_is_dense(&node->as.view) && chm_last_dim(x) == chm_last_dim(node->inputs[0])
                   ? a
                   : NAN;
    if (node->kind == CHM_UNARY)
        return isnan(a) ? a : chm_unary_value(node->as.unary, a);
    double b =
        node->kind == CHM_BINARY ? value_given(node->inputs[1], known, value, depth + 1) : NAN;
    return isnan(a) || isnan(b) ? NAN : chm_binary_value(node->as.binary, a, b);
}

/* Whether `fill` is hopeless wherever `kept` is 0, and 0 wherever it is 1. Both may be functions of
 * an earlier tensor of truth values. */
static bool fills_computed(const chm_tensor *kept, const chm_tensor *fill, double scale)
{
    const chm_tensor *root = kept;
    for (int depth = 0; root && depth < MOST_GUESS_DEPTH; depth++) {
        double when_0 = value_given(kept, root, 0, 0), when_1 = value_given(kept, root, 1, 0);
        if (when_0 + when_1 == 1 && when_0 * when_1 == 0 &&
            scale * value_given(fill, root, when_0, 0) <= CHM_HOPELESS &&
            value_given(fill, root, when_1, 0) == 0)
            return true;
        const chm_node *node = root->producer;
        root = !node ? NULL : node->inputs[node->kind == CHM_BINARY && node->inputs[0]->data];
    }
    return false;
}

static bool fills_constant(chm_graph *graph, chm_tensor *kept, chm_tensor *fill, double scale)
{
    chm_shape shape = chm_joint_shape(graph->job, &kept->shape, &fill->shape);
    const double *k = chm_broadcast(graph, kept, shape)->data;
    const double *f = chm_broadcast(graph, fill, shape)->data;
    for (size_t i = 0; i < chm_span(&shape, 0, shape.rank); i++)
        if (k[i] != 1 && !(k[i] == 0 && scale * f[i] <= CHM_HOPELESS))
            return false;
    return true;
}

bool chm_fills_erased(chm_graph *graph, chm_tensor *kept, chm_tensor *fill, double scale)
{
    return kept->data && fill->data ? fills_constant(graph, kept, fill, scale)
                                    : fills_computed(kept, fill, scale);
}
