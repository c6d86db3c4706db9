/* A piece is a copy of its node, on shorter tensors and with only the padding that it reaches. */
#include "lib/compiler/stream/pieces.h"

typedef struct cutter {
    chm_graph *graph;
    const chm_piece *piece;
    const chm_scan *scan;
    const chm_held *inputs;
    chm_node node; /* the copy, until it joins the graph */
} cutter;

static int64_t input_step(const cutter *c, size_t input)
{
    const chm_shape *shape = &c->scan->node->inputs[input]->shape;
    return (int64_t)chm_span(shape, c->scan->fields[input].axis + 1, shape->rank);
}

static chm_tensor *shaped_input(const cutter *c, size_t input)
{
    const chm_field *field = &c->scan->fields[input];
    const chm_held held = c->inputs[input];
    const chm_tensor *plain = c->scan->node->inputs[input];
    if (!held.tensor)
        return plain && !chm_count(plain) ? c->graph->tensors[plain->id] : NULL;
    chm_shape shape = plain->shape;
    if (field->pitch && field->axis < 0)
        return held.tensor;
    if (field->pitch)
        shape.dims[field->axis] = chm_length_of(held.extent) / input_step(c, input);
    return chm_held_as(c->graph, held, shape);
}

static chm_shape output_shape(const cutter *c, size_t output)
{
    const chm_scan *scan = c->scan;
    const int64_t units = chm_length_of(c->piece->units);
    chm_shape shape = scan->node->outputs[output]->shape;
    if (scan->units && output == 0 && scan->axis < 0)
        return CHM_SHAPE(scan->rows, units * scan->unit);
    if (scan->units && output == 0)
        shape.dims[scan->axis] = units;
    return shape;
}

/* In steps of input 0: what lies between the start of the first unit's field and what is held. */
static int64_t steps_missing(const cutter *c)
{
    const chm_field *field = c->scan->fields;
    return (c->inputs[0].extent.first - field->start - c->piece->units.first * field->pitch) /
           input_step(c, 0);
}

static bool reaches_end(const cutter *c)
{
    const int64_t steps = c->scan->node->inputs[0]->shape.dims[c->scan->fields->axis];
    return !c->piece->endless && c->inputs[0].extent.end == steps * input_step(c, 0);
}

static void cut_window(const cutter *c, chm_window *window, int64_t *uncounted)
{
    const int axis = c->scan->axis - 1;
    window->before[axis] = steps_missing(c);
    window->after[axis] *= reaches_end(c);
    if (uncounted)
        uncounted[axis] *= reaches_end(c);
}

static void cut_view(cutter *c)
{
    const int64_t row = (int64_t)chm_count(c->scan->node->inputs[0]) / c->inputs[0].rows;
    const int64_t held = chm_length_of(c->inputs[0].extent);
    chm_view view = c->scan->view;
    for (int axis = 0; axis < view.shape.rank; axis++)
        if (view.strides[axis] % row == 0)
            view.strides[axis] = view.strides[axis] / row * held;
    if (c->scan->unit_axis >= 0)
        view.shape.dims[c->scan->unit_axis] = chm_length_of(c->piece->units);
    view.offset = view.offset / row * held + view.offset % row +
                  c->piece->units.first * c->scan->fields->pitch - c->inputs[0].extent.first;
    c->node.as.view = view;
}

static void cut_pad(cutter *c)
{
    const int axis = c->scan->axis;
    chm_pad *pad = &c->node.as.pad;
    if (!c->inputs[0].tensor) {
        c->node.kind = CHM_VIEW;
        c->node.inputs[0] = chm_scalar(c->graph, pad->value);
        c->node.as.view = (chm_view){.shape = output_shape(c, 0)};
        return;
    }
    pad->before[axis] = steps_missing(c);
    pad->after[axis] =
        chm_length_of(c->piece->units) - pad->before[axis] - c->node.inputs[0]->shape.dims[axis];
}

/* Of an input that is held whole, the steps that fall within the piece. */
static chm_tensor *joined_part(const cutter *c, size_t input)
{
    chm_tensor *whole = c->node.inputs[input];
    const chm_extent place = c->scan->fields[input].serves;
    const chm_extent steps = chm_shifted(chm_common(place, c->piece->units), -place.first);
    if (c->scan->fields[input].pitch || chm_length_of(steps) == chm_length_of(place))
        return whole;
    chm_view view = {.shape = whole->shape};
    chm_dense_strides(&whole->shape, view.strides);
    view.shape.dims[c->scan->axis] = chm_length_of(steps);
    view.offset = steps.first * view.strides[c->scan->axis];
    return chm_view_like(c->graph, whole, &view, whole->data ? c->scan->node->outputs[0] : whole,
                         view.shape);
}

static void cut_concat(cutter *c)
{
    size_t kept = 0;
    for (size_t i = 0; i < c->node.input_count; i++)
        if (c->inputs[i].tensor)
            c->node.inputs[kept++] = joined_part(c, i);
    c->node.input_count = kept;
}

static void cut_gather(cutter *c)
{
    const int64_t step = input_step(c, 0);
    const int64_t picks = chm_length_of(c->piece->units) * c->scan->unit / step;
    const int64_t first = c->inputs[0].extent.first / step;
    double *indices = chm_alloc(c->graph->job, (size_t)picks, sizeof *indices);
    for (int64_t pick = 0; pick < picks; pick++)
        indices[pick] = (double)(chm_picked_step(c->piece, pick) - first);
    c->node.inputs[1] = chm_integer_constant(c->graph, CHM_SHAPE(picks), indices);
}

static void cut_along_time(cutter *c)
{
    chm_attributes *as = &c->node.as;
    switch (c->node.kind) {
    case CHM_CONCAT:
        cut_concat(c);
        break;
    case CHM_CONV:
        cut_window(c, &as->conv.window, NULL);
        break;
    case CHM_GATHER:
        cut_gather(c);
        break;
    case CHM_PAD:
        cut_pad(c);
        break;
    case CHM_POOL:
        cut_window(c, &as->pool.window, as->pool.uncounted);
        break;
    case CHM_SPECTRUM:
        as->spectrum.before += c->inputs[0].extent.first - c->piece->units.first * as->spectrum.hop;
        break;
    default:
        break;
    }
}

static bool picks_in_order(const chm_tensor *indices)
{
    for (size_t i = 0; i < chm_count(indices); i++)
        if (indices->data[i] != (double)i)
            return false;
    return true;
}

/* As padding does, away from the edges. A view of it needs no copy. */
static bool only_passes_on(const cutter *c)
{
    const chm_node *node = &c->node;
    const chm_shape shape = output_shape(c, 0);
    return (node->kind == CHM_PAD || node->kind == CHM_CONCAT ||
            (node->kind == CHM_GATHER && picks_in_order(node->inputs[1]))) &&
           chm_count(node->inputs[0]) == chm_span(&shape, 0, shape.rank);
}

chm_node *chm_add_piece(chm_graph *graph, const chm_piece *piece, const chm_held *inputs)
{
    const chm_scan *scan = piece->scan;
    const chm_node *plain = scan->node;
    cutter c = {graph, piece, scan, inputs, *plain};
    c.node.inputs = chm_alloc(graph->job, plain->input_count, sizeof(chm_tensor *));
    for (size_t i = 0; i < plain->input_count; i++)
        c.node.inputs[i] = shaped_input(&c, i);
    if (scan->units && plain->kind == CHM_VIEW)
        cut_view(&c);
    else if (scan->along)
        cut_along_time(&c);
    if (scan->along && only_passes_on(&c)) {
        c.node.kind = CHM_VIEW;
        c.node.input_count = 1;
        c.node.as.view = (chm_view){CHM_SHAPE((int64_t)chm_count(c.node.inputs[0])), {1}, 0};
    }

    chm_node *node = chm_node_new(graph, c.node.kind, NULL, 0);
    c.node.previous = node->previous;
    c.node.next = NULL;
    c.node.origin = chm_origin_of(plain);
    c.node.output_count = 0;
    c.node.source_macs = 0;
    *node = c.node;
    for (size_t i = 0; i < plain->output_count; i++) {
        chm_tensor *output = chm_output_like(graph, node, plain->outputs[i], output_shape(&c, i));
        /* Only a tensor that holds what the plain graph's does may have its name. */
        if (!scan->units)
            output->name = plain->outputs[i]->name;
    }
    return node;
}

chm_held chm_held_result(const chm_piece *piece, const chm_node *node, size_t output)
{
    const chm_scan *scan = piece->scan;
    chm_tensor *tensor = node->outputs[output];
    if (output > 0 || scan->units <= 1)
        return (chm_held){tensor, 1, {0, (int64_t)chm_count(tensor)}};
    return (chm_held){
        tensor, scan->rows, {piece->units.first * scan->unit, piece->units.end * scan->unit}};
}
