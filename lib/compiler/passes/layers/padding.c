/* Makes explicit zero padding part of the convolution that reads it. */
#include "lib/compiler/ir/make.h"
#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/passes/passes.h"

/* The axis of `image`, height or width, that is the same as an axis of `padded`; otherwise 0. */
static int image_axis(const chm_shape *image, const chm_shape *padded, int axis)
{
    for (int i = 1; i <= 2; i++)
        if (image->dims[i] == padded->dims[axis] &&
            chm_span(image, i + 1, 4) == chm_span(padded, axis + 1, padded->rank))
            return i;
    return 0;
}

static void fold_padding(chm_graph *graph, chm_node *conv)
{
    const chm_tensor *image = conv->inputs[0];
    const chm_node *node = image->producer;
    if (node && node->kind == CHM_VIEW && chm_view_is_dense(&node->as.view) &&
        chm_count(node->inputs[0]) == chm_count(image))
        node = node->inputs[0]->producer;
    if (!node || node->kind != CHM_PAD || node->as.pad.value != 0)
        return;
    const chm_tensor *padded = node->outputs[0];
    chm_tensor *x = node->inputs[0];
    if (!chm_same_quantisation(x->quantisation, padded->quantisation) ||
        !chm_same_quantisation(x->quantisation, image->quantisation))
        return;

    chm_window window = conv->as.conv.window;
    chm_shape shape = image->shape;
    for (int axis = 0; axis < padded->shape.rank; axis++) {
        int64_t before = node->as.pad.before[axis], after = node->as.pad.after[axis];
        if (!before && !after)
            continue;
        int i = image_axis(&image->shape, &padded->shape, axis);
        if (!i || before < 0 || after < 0 || !x->shape.dims[axis])
            return;
        window.before[i - 1] += before;
        window.after[i - 1] += after;
        shape.dims[i] -= before + after;
    }
    graph->cursor = conv;
    graph->scope = node->name;
    conv->inputs[0] = chm_in_shape(graph, x, shape);
    conv->as.conv.window = window;
}

void chm_fold_layer_padding(chm_graph *graph)
{
    for (chm_node *node = graph->first; node; node = node->next)
        if (node->kind == CHM_CONV)
            fold_padding(graph, node);
    chm_relink(graph);
}
