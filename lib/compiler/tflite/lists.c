/* TensorFlow's tensor lists, which stay in a file as Flex operators when Keras 3 exports a
 * recurrent layer. A list is held as one tensor, with its items along the first axis. */
#include "lib/compiler/tflite/converters.h"

static chm_tensor *empty_list(const chm_tfl_op *op, int64_t length, chm_shape item)
{
    chm_tensor *zeros =
        chm_tfl_with_axis(op, chm_broadcast(op->graph, chm_scalar(op->graph, 0), item), 0);
    item = zeros->shape;
    item.dims[0] = length;
    return chm_broadcast(op->graph, zeros, item);
}

/* An open dimension is nearly always the batch. If not, the first item corrects it. */
chm_tensor *chm_tfl_new_list(chm_tfl_op *op)
{
    const chm_graph *whole = op->subgraph->model->graph;
    const chm_shape *first = whole->input_count ? &whole->inputs[0].tensor->shape : NULL;
    chm_shape item = chm_tfl_shape_input(op, 0);
    for (int i = 0; i < item.rank; i++)
        if (item.dims[i] < 0)
            item.dims[i] = first && first->rank > 0 ? first->dims[0] : 1;
    return empty_list(op, chm_tfl_integer(op, 1), item);
}

chm_tensor *chm_tfl_set_item(chm_tfl_op *op)
{
    chm_tensor *list = chm_tfl_input(op, 0), *item = chm_tfl_input(op, 2);
    chm_need_axis(op->job, list, 0);
    const int64_t length = list->shape.dims[0], index = chm_tfl_integer(op, 1);
    chm_tensor *parts[3] = {NULL, chm_tfl_with_axis(op, item, 0)};
    chm_shape shape = parts[1]->shape;
    shape.dims[0] = length;
    if (!chm_same_shape(&shape, &list->shape) && chm_is_all(list, 0))
        list = empty_list(op, length, item->shape);
    parts[0] = chm_slice(op->graph, list, 0, 0, index, 1);
    parts[2] = chm_slice(op->graph, list, 0, index + 1, length - index - 1, 1);
    return chm_concat(op->graph, parts, 3, 0);
}

chm_tensor *chm_tfl_stack(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    return chm_reshape(op->graph, x, x->shape);
}
