#include "lib/compiler/tflite/origin.h"

static bool through_view(const chm_node *node, chm_tfl_place *place, size_t count)
{
    const chm_view *view = &node->as.view;
    int64_t block = 1, from = view->offset, index = (int64_t)place->first;
    bool dense = true;
    for (int axis = view->shape.rank - 1; axis >= 0; index /= view->shape.dims[axis--]) {
        dense &= view->shape.dims[axis] == 1 || view->strides[axis] == block;
        block *= dense ? view->shape.dims[axis] : 1;
        from += index % view->shape.dims[axis] * view->strides[axis];
    }
    if (place->first % (size_t)block + count > (size_t)block)
        return false;
    *place = (chm_tfl_place){node->inputs[0], (size_t)from};
    return true;
}

static bool through_join(const chm_node *node, chm_tfl_place *place, size_t count)
{
    const chm_shape *whole = &node->outputs[0]->shape;
    const size_t span = chm_span(whole, node->as.axis, whole->rank);
    size_t at = place->first % span;
    for (size_t i = 0; i < node->input_count; i++) {
        const size_t part = chm_span(&node->inputs[i]->shape, node->as.axis, whole->rank);
        if (at < part) {
            *place = (chm_tfl_place){node->inputs[i], place->first / span * part + at};
            return at + count <= part;
        }
        at -= part;
    }
    return false;
}

chm_tfl_place chm_tfl_origin(chm_tfl_place place, size_t count)
{
    for (const chm_node *node; (node = place.tensor->producer);) {
        chm_tfl_place earlier = place;
        const bool moved = node->kind == CHM_VIEW
                               ? through_view(node, &earlier, count)
                               : node->kind == CHM_CONCAT && through_join(node, &earlier, count);
        if (!moved ||
            !chm_same_quantisation(earlier.tensor->quantisation, place.tensor->quantisation))
            break;
        place = earlier;
    }
    return place;
}
