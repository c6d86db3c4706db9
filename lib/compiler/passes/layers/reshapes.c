/* A layout with axes of length 1 can leave a reshape between a layer and its bias, gain or clamp.
 * This moves those before the reshape, where the layer can take them. */
#include "lib/compiler/ir/build.h"
#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/passes/passes.h"

/* Whether a constant has one value, or one for each of the `channels` that lie side by side in x.
 */
static bool is_by_channel(const chm_tensor *constant, const chm_tensor *x, size_t channels)
{
    const chm_shape *shape = &constant->shape;
    bool found = chm_count(constant) == 1;
    for (int axis = 0; axis < shape->rank && chm_count(constant) == channels; axis++)
        found |= (size_t)shape->dims[axis] == channels &&
                 chm_span(&x->shape, axis, shape->rank) == channels;
    return found;
}

/* The reshape that a node could change places with, or NULL. */
static const chm_node *reshape_before(const chm_node *node)
{
    const bool binary = node->kind == CHM_BINARY;
    if (!(binary || chm_is_unary(node, CHM_AFFINE) || chm_is_unary(node, CHM_CLIP)) ||
        node->tflite || !chm_is_unrounded(node->outputs[0]))
        return NULL;
    const size_t side = binary && node->inputs[0]->data;
    const chm_tensor *x = node->inputs[side];
    const chm_node *view = x->producer;
    if (!view || view->kind != CHM_VIEW || !chm_view_is_dense(&view->as.view) ||
        !chm_is_unrounded(x) || chm_count(view->inputs[0]) != chm_count(node->outputs[0]) ||
        chm_count(x) != chm_count(node->outputs[0]) || chm_sole_reader(x) != node)
        return NULL;
    const size_t channels = (size_t)chm_last_dim(view->inputs[0]);
    return !binary || (node->inputs[!side]->data && is_by_channel(node->inputs[!side], x, channels))
               ? view
               : NULL;
}

static void move_before(chm_graph *graph, chm_node *node, chm_tensor *source)
{
    chm_tensor *old = node->outputs[0];
    chm_build_before(graph, node);
    for (size_t i = 0; i < node->input_count; i++) {
        chm_shape shape = source->shape;
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = axis + 1 == shape.rank ? (int64_t)chm_count(node->inputs[i]) : 1;
        node->inputs[i] =
            node->inputs[i]->data ? chm_reshape(graph, node->inputs[i], shape) : source;
    }
    node->output_count = 0;
    chm_tensor *fresh = chm_node_output(graph, node, source->shape);
    fresh->name = chm_text(graph->job, "%s~r", old->name);
    chm_copy_range(fresh, old);
    graph->cursor = node->next;
    chm_take_over(graph, chm_reshape(graph, fresh, old->shape)->producer, old);
}

void chm_sink_layer_reshapes(chm_graph *graph)
{
    const size_t first_moved = graph->tensor_count;
    for (chm_node *node = graph->first; node; node = node->next) {
        const chm_node *view = reshape_before(node);
        chm_tensor *source = view ? view->inputs[0] : NULL;
        if (source && (source->id >= first_moved ||
                       (source->producer && chm_traits_of(source->producer)->layer &&
                        chm_sole_reader(source) == view)))
            move_before(graph, node, source);
    }
    chm_relink(graph);
}
