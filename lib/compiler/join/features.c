#include "lib/compiler/join/features.h"

#include "lib/compiler/ir/make.h"

#include <string.h>

bool chm_is_unscaled(const chm_port *port)
{
    const chm_quantisation *q = port->tensor->quantisation;
    return port->tensor->integer || (port->quantised && q->scales[0] == 1 && q->zeros[0] == 0);
}

/* ---- Shapes ---- */

/* Whether `fine` has an axis that starts wherever one of `coarse` does. */
static bool refines(const chm_shape *fine, const chm_shape *coarse)
{
    int at = 0;
    for (int end = 1; end <= coarse->rank; end++) {
        const size_t span = chm_span(coarse, 0, end);
        while (at < fine->rank && chm_span(fine, 0, at) < span)
            at++;
        if (chm_span(fine, 0, at) != span)
            return false;
    }
    return true;
}

/* Whether two shapes differ only by axes of length 1, and by merging axes. */
static bool differ_by_flattening(const chm_shape *a, const chm_shape *b)
{
    return chm_span(a, 0, a->rank) == chm_span(b, 0, b->rank) && (refines(a, b) || refines(b, a));
}

static chm_shape without_ones(const chm_shape *shape)
{
    chm_shape rest = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] != 1)
            rest.dims[rest.rank++] = shape->dims[axis];
    return rest;
}

/* `times` of a shape, one after another along its slowest axis, or along a new one for a row. */
static chm_shape stacked(const chm_shape *shape, int64_t times)
{
    chm_shape all = without_ones(shape);
    if (all.rank < 2)
        return CHM_SHAPE(times, all.rank ? all.dims[0] : 1);
    all.dims[0] *= times;
    return all;
}

int64_t chm_frames_for(chm_job *job, const chm_port *output, const chm_port *input, bool has_state)
{
    const chm_shape *given = &output->tensor->shape, *wanted = &input->tensor->shape;
    const size_t count = chm_count(output->tensor), total = chm_count(input->tensor);
    if (differ_by_flattening(given, wanted) && count > 0)
        return 1;
    if (count > 0 && total > count && (has_state || without_ones(given).rank < 2)) {
        const chm_shape all = stacked(given, (int64_t)(total / count));
        if (differ_by_flattening(&all, wanted))
            return (int64_t)(total / count);
    }
    chm_fail(job, "the front end's output '%s' is %s, but the model's input '%s' is %s; %s",
             output->name, chm_shape_text(job, given), input->name, chm_shape_text(job, wanted),
             count == total ? "if the axes are in another order, export the front end with a "
                              "transposition at its end"
                            : "export the front end for that many frames and features, or fix the "
                              "length of its input with --shape");
}

/* ---- Values ---- */

/* Integers with no scale are the stored values of a quantised tensor of their type. */
static bool share_stored_values(const chm_port *a, const chm_port *b)
{
    return chm_is_unscaled(a) && b->quantised && strcmp(a->source_type, b->source_type) == 0;
}

static chm_unary conversion(const chm_port *output, const chm_port *input)
{
    const chm_quantisation *from = output->tensor->quantisation, *to = input->tensor->quantisation;
    if (share_stored_values(output, input))
        return (chm_unary){CHM_AFFINE, to->scales[0], -to->zeros[0] * to->scales[0]};
    if (share_stored_values(input, output))
        return (chm_unary){CHM_AFFINE, 1 / from->scales[0], from->zeros[0]};
    return (chm_unary){
        .function = input->tensor->integer && !output->tensor->integer ? CHM_ROUND : CHM_IDENTITY};
}

chm_tensor *chm_as_features(chm_graph *graph, const chm_port *output, const chm_port *input)
{
    chm_tensor *x = output->tensor;
    if (x->data)
        chm_fail(graph->job, "the front end's output '%s' is a constant", output->name);
    graph->scope = x->name;
    x = chm_apply(graph, x, conversion(output, input));
    x->quantisation = chm_own_quantisation(input->tensor, true);
    x->integer = input->tensor->integer && !x->quantisation;
    return chm_reshape(graph, x, CHM_SHAPE((int64_t)chm_count(x)));
}

void chm_check_feature_types(chm_graph *graph, const chm_port *output, const chm_port *input)
{
    if (chm_is_unscaled(output) && !chm_is_unscaled(input) && !share_stored_values(output, input) &&
        strchr("iu", output->source_type[0]))
        chm_append_text(graph->job, &graph->warnings,
                        chm_text(graph->job,
                                 "the front end's output '%s' holds integers with no scale, which "
                                 "the model's input '%s' takes as real numbers; if it was trained "
                                 "on scaled features, use a front end that gives floats",
                                 output->name, input->name));
}

void chm_feed_tensor(chm_graph *graph, chm_tensor *source, chm_tensor *tensor)
{
    graph->scope = tensor->name;
    source = chm_in_shape(graph, source, tensor->shape);
    chm_node *copy = chm_node_new(graph, CHM_UNARY, &source, 1);
    copy->as.unary = (chm_unary){.function = CHM_IDENTITY};
    chm_take_over(graph, copy, tensor);
}
