#include "test/ops/forced.h"

#include <math.h>

/* In each size of element, nothing may change. */
static outcome moves_exactly(chm_shape shape, chm_tensor *(*build)(chm_graph *, chm_tensor *))
{
    outcome o;
    for (int i = 1; i < 4; i++) {
        forced test = forced_graph();
        chm_tensor *x = forced_input(&test, shape, some_formats[i], NULL);
        o = run_forced(&test, build(test.graph, x), some_formats[i]);
        cr_assert_leq(steps_off(&o, 0), 0.5, "format %d", i);
    }
    return o;
}

static chm_tensor *to_channels_last(chm_graph *graph, chm_tensor *x)
{
    return chm_move_axis(graph, x, 1, 3);
}

static chm_tensor *reversed_axes(chm_graph *graph, chm_tensor *x)
{
    return chm_transpose(graph, x, (int[]){3, 2, 1, 0});
}

Test(movement, transposes)
{
    moves_exactly(CHM_SHAPE(2, 37, 19, 23), to_channels_last);
    moves_exactly(CHM_SHAPE(1, 3, 19, 23), to_channels_last);
    moves_exactly(CHM_SHAPE(2, 77, 1, 3), to_channels_last);
    moves_exactly(CHM_SHAPE(17, 3, 5, 33), reversed_axes);
}

static chm_tensor *backwards_and_repeated(chm_graph *graph, chm_tensor *x)
{
    return chm_broadcast(graph, chm_slice(graph, x, 2, 28, 10, -3), CHM_SHAPE(4, 11, 10));
}

Test(movement, negative_and_zero_strides)
{
    moves_exactly(CHM_SHAPE(4, 1, 30), backwards_and_repeated);
}

static chm_tensor *padded(chm_graph *graph, chm_tensor *x)
{
    chm_pad pad = {.before = {0, 2, 9}, .after = {1, 0, 3}, .value = -1.5};
    return chm_padded(graph, x, &pad, CHM_PAD_CONSTANT);
}

Test(movement, constant_padding)
{
    moves_exactly(CHM_SHAPE(2, 5, 7), padded);
}

static chm_tensor *joined(chm_graph *graph, chm_tensor *x)
{
    chm_tensor *constant = random_constant(graph, CHM_SHAPE(3, 2, 5), 3);
    return chm_concat(graph, (chm_tensor *[]){x, constant, x}, 3, 1);
}

Test(movement, concatenation_of_strided_parts)
{
    moves_exactly(CHM_SHAPE(3, 4, 5), joined);
}

Test(movement, dense_parts_and_dense_slices_cost_no_copy)
{
    forced test = forced_graph();
    chm_tensor *x = forced_input(&test, CHM_SHAPE(6, 5), chm_fx32(28), NULL);
    chm_tensor *parts[] = {
        chm_apply(test.graph, chm_slice(test.graph, x, 0, 1, 3, 1), (chm_unary){CHM_ABS, 0, 0}),
        chm_apply(test.graph, x, (chm_unary){CHM_AFFINE, 0.5, 0}),
        forced_input(&test, CHM_SHAPE(2, 5), some_formats[1], NULL)};
    outcome o = run_forced(&test, chm_concat(test.graph, parts, 3, 0), chm_fx32(28));
    cr_assert_leq(steps_off(&o, 0), 2);
    cr_assert_eq(steps_with_op(&o, CHM_OP_COPY), 0);
}

static chm_tensor *gather_of(chm_graph *graph, chm_tensor *x, double *indices, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        indices[i] = floor(indices[i]);
    chm_tensor *constant = chm_constant(graph, CHM_SHAPE(count), indices);
    constant->integer = true;
    return chm_gather(graph, x, constant, 1);
}

static chm_tensor *reflected(chm_graph *graph, chm_tensor *x)
{
    return chm_padded(graph, x, &(chm_pad){.before = {0, 4}, .after = {0, 3}}, CHM_PAD_REFLECT);
}

static chm_tensor *tripled(chm_graph *graph, chm_tensor *x)
{
    double *indices = chm_alloc(test_job(), 60, sizeof *indices);
    for (int i = 0; i < 60; i++)
        indices[i] = i / 3.0;
    return gather_of(graph, x, indices, 60);
}

Test(movement, regular_gathers_become_copies)
{
    outcome o = moves_exactly(CHM_SHAPE(2, 20, 3), reflected);
    cr_assert_eq(steps_with_op(&o, CHM_OP_COPY), 3);
    o = moves_exactly(CHM_SHAPE(2, 20, 3), tripled);
    cr_assert_eq(steps_with_op(&o, CHM_OP_COPY), 1);
}

static chm_tensor *shuffled(chm_graph *graph, chm_tensor *x)
{
    return gather_of(graph, x, random_values(90, -20, 20), 90);
}

Test(movement, irregular_gathers_use_a_table)
{
    outcome o = moves_exactly(CHM_SHAPE(3, 20, 21), shuffled);
    cr_assert_eq(steps_with_op(&o, CHM_OP_GATHER), 1);
    moves_exactly(CHM_SHAPE(3, 20), shuffled);
}

Test(movement, computed_indices_wrap_once_and_clamp)
{
    forced test = forced_graph();
    chm_tensor *x = forced_input(&test, CHM_SHAPE(3), chm_fx32(20), (double[]){10, 20, 30});
    chm_tensor *indices = forced_input(&test, CHM_SHAPE(6), CHM_WHOLE_NUMBERS,
                                       (double[]){1, -1, -3, 3, INT32_MAX, INT32_MIN});
    outcome o = run_forced(&test, chm_gather(test.graph, x, indices, 0), chm_fx32(20));
    cr_assert_eq(largest_error((double[]){20, 30, 10, 30, 30, 10}, o.actual, 6), 0);
}
