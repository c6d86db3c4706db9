/* Models select again after the softmax, so that a row with nothing to attend to gives 0. Only such
 * rows change, so the selection can move past the product with the values, and attention fuses. */
#include "lib/compiler/ir/build.h"
#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/passes/masks/fills.h"
#include "lib/compiler/passes/passes.h"

static bool is_reshape(const chm_node *node)
{
    return node && node->kind == CHM_VIEW && chm_view_is_dense(&node->as.view) &&
           chm_count(node->inputs[0]) == chm_count(node->outputs[0]) &&
           chm_last_dim(node->inputs[0]) == chm_last_dim(node->outputs[0]);
}

static bool is_zero(const chm_tensor *x)
{
    if (x->producer && chm_is_binary(x->producer, CHM_MASK))
        x = x->producer->inputs[0];
    return chm_is_scalar(x) && x->data[0] == 0;
}

/* Steps back over reshapes that keep rows, and sums with 0. NULL unless the way is private. */
static chm_tensor *source_of(chm_tensor *x)
{
    while (x->producer && chm_sole_reader(x) && chm_is_unrounded(x)) {
        const chm_node *node = x->producer;
        bool adds = chm_is_binary(node, CHM_ADD) && !chm_clamps(node);
        size_t side = adds && is_zero(node->inputs[0]);
        if (!is_reshape(node) && !(adds && is_zero(node->inputs[!side]) &&
                                   chm_count(node->inputs[side]) == chm_count(x)))
            return x;
        x = node->inputs[side];
    }
    return NULL;
}

/* x with one element to a row, if its rows are plainly even; otherwise NULL. */
static chm_tensor *by_rows(chm_graph *graph, chm_tensor *x)
{
    const chm_node *node = x->producer;
    int last = x->shape.rank - 1;
    chm_view view;
    if (chm_last_dim(x) == 1)
        return x;
    if (node && node->kind == CHM_VIEW && chm_view_over(&node->as.view, &x->shape, &view) &&
        view.strides[last] == 0) {
        for (int axis = 0; axis <= last; axis++)
            view.shape.dims[axis] = view.strides[axis] ? view.shape.dims[axis] : 1;
        return chm_strided(graph, node->inputs[0], &view, view.shape);
    }
    chm_tensor *rows = node && node->kind == CHM_UNARY ? by_rows(graph, node->inputs[0]) : NULL;
    return rows ? chm_apply(graph, rows, node->as.unary) : NULL;
}

/* Whether x is a sum with a term that hides all that `kept` does not keep. */
static bool hides_erased(chm_graph *graph, chm_tensor *x, chm_tensor *kept, double scale)
{
    const chm_node *sum = x->producer;
    for (size_t i = 0; sum && chm_is_binary(sum, CHM_ADD) && i < 2; i++)
        if (chm_fills_erased(graph, kept, sum->inputs[i], scale) ||
            (!sum->inputs[i]->data && chm_sole_reader(sum->inputs[i]) &&
             hides_erased(graph, sum->inputs[i], kept, scale)))
            return true;
    return false;
}

static void move_selection(chm_graph *graph, chm_node *product)
{
    const chm_tensor *selected = source_of(product->inputs[0]);
    const chm_node *selection = selected ? selected->producer : NULL;
    if (!selection || !chm_is_binary(selection, CHM_MASK))
        return;
    chm_tensor *weights = selection->inputs[0], *kept = selection->inputs[1];
    const chm_node *softmax = weights->producer;
    chm_tensor *y = product->outputs[0];
    if (!softmax || softmax->kind != CHM_SOFTMAX || softmax->as.softmax.log ||
        chm_count(weights) != chm_count(selected) ||
        y->shape.dims[0] != product->inputs[0]->shape.dims[0])
        return;
    chm_build_before(graph, product);
    int last = weights->shape.rank - 1;
    chm_tensor *live = by_rows(graph, kept);
    if (!live && hides_erased(graph, softmax->inputs[0], kept, softmax->as.softmax.scale))
        live = chm_reduced(graph, kept, CHM_LARGEST, 1U << last, false);
    if (!live)
        return;
    chm_tensor *inputs[] = {chm_reshape(graph, weights, product->inputs[0]->shape),
                            product->inputs[1]};
    chm_node *twin = chm_node_new(graph, CHM_MATMUL, inputs, 2);
    twin->bits = product->bits;
    twin->source_macs = product->source_macs;
    chm_shape rows = weights->shape;
    rows.dims[last] = chm_last_dim(y);
    chm_tensor *x = chm_reshape(graph, chm_node_output(graph, twin, y->shape), rows);
    x = chm_reshape(graph, chm_combine(graph, CHM_MASK, x, live), y->shape);
    chm_take_over(graph, x->producer, y);
}

void chm_move_erased_weights(chm_graph *graph)
{
    for (chm_node *node = graph->first; node; node = node->next)
        if (node->kind == CHM_MATMUL && !node->tflite)
            move_selection(graph, node);
    chm_relink(graph);
}
