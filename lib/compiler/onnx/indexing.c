/* Operators that pick elements by position. */
#include "lib/compiler/onnx/call.h"

static int64_t slice_bound(double given, int64_t length, int64_t least, int64_t most)
{
    int64_t bound = chm_onnx_whole(given);
    bound += bound < 0 ? length : 0;
    return bound > most ? most : bound < least ? least : bound;
}

static chm_tensor *import_slice(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const chm_onnx_list starts = chm_onnx_numbers(c, "starts", 1),
                        ends = chm_onnx_numbers(c, "ends", 2);
    const chm_onnx_list axes = chm_onnx_numbers(c, "axes", 3),
                        steps = chm_onnx_numbers(c, "steps", 4);
    chm_onnx_need_count(c, ends, starts.count, "ends");
    chm_onnx_need_count(c, axes, axes.values ? starts.count : 0, "axes");
    chm_onnx_need_count(c, steps, steps.values ? starts.count : 0, "steps");
    chm_onnx_axes(c, axes, x->shape.rank); /* refuses an axis that is named twice */
    for (size_t i = 0; i < starts.count; i++) {
        const int axis = chm_onnx_axis(c, axes.values ? axes.values[i] : (double)i, x->shape.rank);
        const int64_t step = steps.values ? chm_onnx_whole(steps.values[i]) : 1;
        if (step == 0)
            chm_fail(c->job, "a step is 0");
        const int64_t length = x->shape.dims[axis], back = step < 0;
        const int64_t start = slice_bound(starts.values[i], length, 0, length - back);
        const int64_t end = slice_bound(ends.values[i], length, -back, length - back);
        const int64_t count = (end - start + step + (back ? 1 : -1)) / step;
        x = chm_slice(c->graph, x, axis, start, count > 0 && length > 0 ? count : 0, step);
    }
    return x;
}

static chm_tensor *import_gather(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), x->shape.rank);
    return chm_gather(c->graph, x, chm_onnx_input(c, 1), axis);
}

static chm_tensor *flattened(const chm_onnx_call *c, chm_tensor *x)
{
    return chm_in_shape(c->graph, x, CHM_SHAPE((int64_t)chm_count(x)));
}

static chm_tensor *import_array_feature_extractor(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    if (x->shape.rank < 2)
        x = chm_onnx_along(c, x, 1, 2);
    return chm_gather(c->graph, x, flattened(c, chm_onnx_input(c, 1)), x->shape.rank - 1);
}

static chm_tensor *import_gather_elements(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), x->shape.rank);
    return chm_gather_elements(c->graph, x, chm_onnx_input(c, 1), axis);
}

static chm_tensor *import_gather_nd(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    return chm_gather_nd(c->graph, x, chm_onnx_input(c, 1), chm_onnx_int(c, "batch_dims", 0));
}

static chm_tensor *import_top_k(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const int axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", -1), x->shape.rank);
    const int64_t k = chm_onnx_whole(chm_onnx_number(c, "k", 1, -1));
    chm_tensor *indices = chm_top_k(c->graph, x, axis, k, chm_onnx_int(c, "largest", 1));
    if (c->result_count > 1)
        c->results[1] = (chm_onnx_value){.tensor = indices, .type = CHM_ONNX_INT64};
    return chm_gather_elements(c->graph, x, indices, axis);
}

static chm_tensor *import_one_hot(chm_onnx_call *c)
{
    chm_graph *graph = c->graph;
    chm_tensor *x = chm_onnx_input(c, 0), *values = chm_onnx_input(c, 2);
    const int64_t depth = chm_onnx_whole(chm_onnx_number(c, "depth", 1, 0));
    const int rank = x->shape.rank + 1,
              axis = chm_onnx_axis(c, chm_onnx_float(c, "axis", -1), rank);
    chm_need_valid_shape(c->job, &(chm_shape){.rank = rank});
    x = x->integer ? x : chm_onnx_rounded(c, x, CHM_TRUNCATE);
    chm_tensor *negative = chm_combine(graph, CHM_LESS, x, chm_onnx_integer(c, 0));
    x = chm_combine(graph, CHM_ADD, x, chm_onnx_affine(c, negative, (double)depth, 0));
    x = chm_move_axis(graph, chm_in_rank(graph, x, rank), 0, axis);
    chm_tensor *hot = chm_combine(graph, CHM_EQUAL, x, chm_counting(graph, depth, axis, rank));
    c->results[0].type = c->inputs[2].type;
    return chm_gather(graph, chm_reshape(graph, values, CHM_SHAPE(2)), hot, 0);
}

static chm_tensor *import_reverse_sequence(chm_onnx_call *c)
{
    chm_graph *graph = c->graph;
    chm_tensor *x = chm_onnx_data(c, 0);
    const int rank = x->shape.rank,
              time = chm_onnx_axis(c, chm_onnx_float(c, "time_axis", 0), rank);
    const int batch = chm_onnx_axis(c, chm_onnx_float(c, "batch_axis", 1), rank);
    chm_tensor *ends = chm_onnx_along(c, chm_onnx_input(c, 1), batch, rank);
    chm_tensor *steps = chm_counting(graph, x->shape.dims[time], time, rank);
    chm_tensor *back = chm_combine(graph, CHM_SUB, chm_onnx_affine(c, ends, 1, -1), steps);
    chm_tensor *at = chm_onnx_where(c, chm_combine(graph, CHM_LESS, steps, ends), back, steps);
    return chm_gather_elements(graph, x, chm_broadcast(graph, at, x->shape), time);
}

static chm_tensor *import_trilu(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    chm_need_axis(c->job, x, 1);
    const int64_t rows = x->shape.dims[x->shape.rank - 2], columns = chm_last_dim(x);
    const int64_t k = chm_onnx_whole(chm_onnx_number(c, "k", 1, 0));
    const bool upper = chm_onnx_int(c, "upper", 1);
    double *kept = chm_folded_values(c->graph, (size_t)(rows * columns));
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            kept[i * columns + j] = upper ? j - i >= k : j - i <= k;
    return chm_combine(c->graph, CHM_MASK, x,
                       chm_integer_constant(c->graph, CHM_SHAPE(rows, columns), kept));
}

const chm_onnx_operator chm_onnx_indexing[] = {
    {"Gather", import_gather, 2, "axis", "Indices out of range at run time are clamped.",
     .keeps_codes = true},
    {"GatherElements", import_gather_elements, 2, "axis", "As Gather.", .keeps_codes = true},
    {"GatherND", import_gather_nd, 2, "batch_dims", "As Gather.", .keeps_codes = true},
    {"OneHot", import_one_hot, 3, .attributes = "axis"},
    {"ReverseSequence", import_reverse_sequence, 2, "batch_axis time_axis", .keeps_codes = true},
    {"Slice", import_slice, 5, "axes ends starts", .keeps_codes = true},
    {"TopK", import_top_k, 2, "axis k largest sorted", "A constant k.", .keeps_codes = true},
    {"Trilu", import_trilu, 2, .attributes = "upper"},
    {"ai.onnx.ml.ArrayFeatureExtractor", import_array_feature_extractor, .most_inputs = 2},
    {0},
};
