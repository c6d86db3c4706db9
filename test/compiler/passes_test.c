#include "lib/compiler/passes/index_map.h"
#include "test/support/support.h"

/* The optimised graph, after checking that it computes the same. */
static chm_graph *optimised(chm_graph *graph, chm_tensor *result)
{
    finished(graph, result);
    chm_graph *after = chm_optimised(graph, &(chm_compile_options){0});
    chm_samples samples = random_samples(graph, 2, -2, 2);
    results wanted = run_reference(graph, samples, false),
            got = run_reference(after, samples, false);
    cr_assert_eq(got.count, wanted.count);
    cr_assert_lt(largest_error(wanted.values, got.values, got.count), 1e-12);
    return after;
}

Test(passes, a_view_is_recovered_from_its_indices)
{
    chm_view view = {CHM_SHAPE(2, 3, 1, 4), {-4, 0, 9, 8}, 4}, fitted;
    int32_t *indices = chm_view_indices(test_job(), &view);
    cr_assert(indices[0] == 4 && indices[1] == 12 && indices[4] == 4 && indices[23] == 24);
    cr_assert(chm_fit_view(indices, 24, &fitted));
    cr_assert_eq(fitted.shape.rank, 3);
    cr_assert_arr_eq(chm_view_indices(test_job(), &fitted), indices, 24 * sizeof *indices);
    indices[17]++;
    cr_assert_not(chm_fit_view(indices, 24, &fitted));
}

Test(passes, views_merge_across_reshapes)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, 4, 6, 5));
    x = chm_reshape(graph, chm_move_axis(graph, x, 3, 1), CHM_SHAPE(5, 24));
    x = chm_slice(graph, chm_move_axis(graph, x, 0, 1), 0, 22, 5, -3);
    cr_assert_eq(optimised(graph, x)->node_count, 1);
}

static chm_tensor *channels_first_conv(chm_graph *graph, chm_tensor *x, int64_t channels)
{
    chm_conv conv = {.window = {{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, .groups = 1};
    chm_tensor *weights = random_constant(graph, CHM_SHAPE(channels, 3, 3, x->shape.dims[1]), 0.3);
    x = chm_convolve(graph, chm_move_axis(graph, x, 1, 3), weights, NULL, &conv);
    return chm_move_axis(graph, x, 3, 1);
}

Test(passes, transposes_cancel_between_convolutions)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *a = channels_first_conv(graph, graph_input(graph, "x", CHM_SHAPE(1, 3, 6, 5)), 4);
    chm_tensor *b = chm_apply(graph, channels_first_conv(graph, a, 4), (chm_unary){CHM_TANH, 0, 0});
    chm_tensor *gate = chm_reduced(graph, b, CHM_MEAN, 1 << 2 | 1 << 3, false);
    chm_tensor *parts[] = {chm_combine(graph, CHM_MUL, b, gate), chm_combine(graph, CHM_ADD, a, b)};
    chm_pad pad = {.before = {0, 0, 1, 2}, .value = 1};
    chm_tensor *joined = chm_padded(graph, chm_concat(graph, parts, 2, 1), &pad, CHM_PAD_CONSTANT);
    chm_graph *after = optimised(graph, channels_first_conv(graph, joined, 2));
    size_t copies = 0;
    for (const chm_node *node = after->first; node; node = node->next)
        copies += node->kind == CHM_VIEW && !chm_view_is_dense(&node->as.view);
    cr_assert_eq(copies, 2, "only the input and the output are transposed");
}

Test(passes, a_function_of_one_tensor_becomes_one_node)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(3, 7));
    chm_tensor *y = chm_combine(graph, CHM_DIV, x, chm_scalar(graph, 1.4142));
    y = chm_combine(graph, CHM_ADD, chm_apply(graph, y, (chm_unary){CHM_ERF, 0, 0}),
                    chm_scalar(graph, 1));
    y = chm_combine(graph, CHM_MUL, chm_combine(graph, CHM_MUL, x, y), chm_scalar(graph, 0.5));
    chm_graph *after = optimised(graph, y);
    cr_assert(after->node_count == 1 && after->first->kind == CHM_CHAIN);
}

Test(passes, a_lone_scalar_operand_becomes_an_attribute)
{
    for (int binary = CHM_ADD; binary <= CHM_LESS; binary++) {
        for (int side = 0; side < 2; side++) {
            chm_graph *graph = chm_graph_new(test_job());
            chm_tensor *operands[2] = {chm_scalar(graph, 2), chm_scalar(graph, 2)};
            operands[side] = graph_input(graph, "x", CHM_SHAPE(9));
            chm_graph *after =
                optimised(graph, chm_combine(graph, binary, operands[0], operands[1]));
            if (binary <= CHM_MUL)
                cr_assert_eq(after->last->kind, CHM_UNARY);
        }
    }
}

Test(passes, rounding_moves_to_where_values_are_computed)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(4, 6));
    x = chm_move_axis(graph, chm_normalise(graph, x, NULL, NULL, (chm_norm){1e-5, false}), 0, 1);
    x = chm_quantised(graph, x, chm_quantisation_new(test_job(), CHIMERA_INT8, 0.02, 3));
    chm_graph *after = optimised(graph, x);
    cr_assert_eq(after->node_count, 2);
    cr_assert_not_null(after->first->outputs[0]->quantisation);
}
