/* What the passes fuse into convolutions and dense layers, and what they must leave. */
#include "ops/core/codes.h"
#include "test/support/support.h"

#include <math.h>

static const chm_conv same_3x3 = {{{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, .groups = 1};
static const chm_pool max_2x2 = {.window = {.size = {2, 2}, .stride = {2, 2}, .dilation = {1, 1}}};

static chm_tensor *convolved(chm_graph *g, chm_tensor *x, int64_t filters)
{
    chm_tensor *w = random_constant(g, CHM_SHAPE(filters, 3, 3, x->shape.dims[3]), 0.5);
    return chm_convolve(g, x, w, random_constant(g, CHM_SHAPE(filters), 1), &same_3x3);
}

static chm_tensor *first_layer(chm_graph *g)
{
    return convolved(g, graph_input(g, "x", CHM_SHAPE(1, 9, 7, 4)), 12);
}

static chm_tensor *larger_half(chm_graph *g, chm_tensor *x, int axis)
{
    int64_t half = x->shape.dims[axis] / 2;
    return chm_combine(g, CHM_MAX, chm_slice(g, x, axis, 0, half, 1),
                       chm_slice(g, x, axis, half, half, 1));
}

static chm_tensor *batch_norm(chm_graph *g, chm_tensor *x, double least_gain)
{
    int64_t channels = chm_last_dim(x);
    double *gains = random_values((size_t)channels, 0.5, 2);
    gains[0] = least_gain;
    x = chm_combine(g, CHM_MUL, x, chm_constant(g, CHM_SHAPE(channels), gains));
    return chm_combine(g, CHM_ADD, x, random_constant(g, CHM_SHAPE(channels), 1));
}

static chm_tensor *relu(chm_graph *g, chm_tensor *x)
{
    return chm_apply(g, x, (chm_unary){CHM_CLIP, 0, INFINITY});
}

/* The optimised graph, after checking that it and its blob still compute `y`. */
static chm_graph *optimised(chm_graph *g, chm_tensor *y, chm_compile_options options)
{
    options.calibration = random_samples(finished(g, y), 3, -1, 1);
    options.precision = CHM_PRECISION_INT8;
    chm_graph *fused = chm_optimised(g, &options);
    results before = run_reference(g, options.calibration, false);
    results after = run_reference(fused, options.calibration, false);
    cr_expect_lt(largest_error(before.values, after.values, before.count), 1e-9);
    cr_expect_gt(compiled_snr(g, &options), 30);
    return fused;
}

static size_t nodes_left(chm_graph *g, chm_tensor *y)
{
    return optimised(g, y, (chm_compile_options){0})->node_count;
}

Test(layer_fusion, a_whole_block_becomes_one_node)
{
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *y = larger_half(g, batch_norm(g, first_layer(g), -1), 3);
    y = relu(g, batch_norm(g, chm_pooled(g, y, &max_2x2), 0.5));
    chm_graph *fused = optimised(g, y, (chm_compile_options){0});
    cr_expect_eq(fused->node_count, 1);
    cr_expect_eq(chm_node_macs(fused->first), 8 * 6 * 12 * 36);
}

Test(layer_fusion, halves_are_found_in_any_spelling)
{
    for (int reduce = 0; reduce < 2; reduce++) {
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *y = chm_move_axis(g, first_layer(g), 3, 1);
        if (reduce) {
            y = chm_reduced(g, chm_reshape(g, y, CHM_SHAPE(1, 2, 6, 9, 7)), CHM_LARGEST, 2, false);
            y = chm_reshape(g, y, CHM_SHAPE(1, 6, 9, 7));
        } else {
            y = larger_half(g, y, 1);
        }
        cr_expect_eq(nodes_left(g, chm_pooled(g, chm_move_axis(g, y, 1, 3), &max_2x2)), 1);
    }
}

Test(layer_fusion, other_pairs_of_channels_stay)
{
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *y = first_layer(g);
    y = chm_combine(g, CHM_MAX, chm_slice(g, y, 3, 0, 6, 2), chm_slice(g, y, 3, 1, 6, 2));
    cr_expect_eq(count_nodes(optimised(g, y, (chm_compile_options){0}), CHM_BINARY), 1);
}

Test(layer_fusion, a_gain_does_not_pass_a_clamp_nor_a_negative_one_a_maximum)
{
    for (int pool = 0; pool < 2; pool++) {
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *y = pool ? chm_pooled(g, first_layer(g), &max_2x2) : relu(g, first_layer(g));
        chm_graph *fused = optimised(g, batch_norm(g, y, pool ? -1 : 1), (chm_compile_options){0});
        cr_expect(fused->node_count == 2 && count_nodes(fused, CHM_CONV) == 2);
    }
}

Test(layer_fusion, options_keep_nodes_apart)
{
    const chm_compile_options options[] = {{.no_fuse = true}, {.no_prune = true}};
    for (size_t i = 0; i < 2; i++) {
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *y = chm_pooled(g, relu(g, first_layer(g)), &max_2x2);
        cr_expect_eq(optimised(g, y, options[i])->node_count, 3 - i);
    }
}

Test(layer_fusion, overlapping_pools_stay)
{
    chm_graph *g = chm_graph_new(test_job());
    chm_pool pool = max_2x2;
    pool.window.size[0] = 3;
    cr_expect_eq(nodes_left(g, chm_pooled(g, first_layer(g), &pool)), 2);
}

Test(layer_fusion, a_dense_layer_takes_any_line)
{
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *y = chm_dense(g, graph_input(g, "x", CHM_SHAPE(2, 5, 20)),
                              random_constant(g, CHM_SHAPE(7, 20), 1), NULL);
    y = chm_combine(g, CHM_SUB, random_constant(g, CHM_SHAPE(7), 1), y);
    y = chm_combine(g, CHM_DIV, y, chm_constant(g, CHM_SHAPE(7), random_values(7, 1, 2)));
    y = chm_combine(g, CHM_SUB, y, random_constant(g, CHM_SHAPE(7), 1));
    cr_expect_eq(nodes_left(g, chm_apply(g, y, (chm_unary){CHM_AFFINE, 2, 1})), 1);
}

Test(layer_fusion, only_zero_padding_of_the_image_is_folded)
{
    const chm_pad pads[] = {
        {{0, 2, 0, 0}, {0, 1, 3, 0}, 0}, {{0, 2, 0, 0}, {0}, 0.5}, {{0, 0, 0, 1}, {0}, 0}};
    for (size_t i = 0; i < 3; i++) {
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *x = graph_input(g, "x", CHM_SHAPE(1, 5, 6, 3));
        chm_tensor *y = convolved(g, chm_padded(g, x, &pads[i], CHM_PAD_CONSTANT), 5);
        cr_expect_eq(optimised(g, y, (chm_compile_options){.no_fuse = true})->node_count,
                     i ? 2 : 1);
    }
}

Test(layer_fusion, a_quantised_block_keeps_both_of_its_roundings)
{
    for (int normalise = 0; normalise < 2; normalise++) {
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *y =
            chm_quantised(g, first_layer(g), chm_quantisation_new(g->job, CHIMERA_INT8, 0.04, 3));
        y = chm_pooled(g, larger_half(g, y, 3), &max_2x2);
        y = chm_quantised(g, normalise ? batch_norm(g, y, 1) : y,
                          chm_quantisation_new(g->job, CHIMERA_INT8, 0.047, -70));
        chm_graph *fused = optimised(g, y, (chm_compile_options){0});
        cr_expect(fused->node_count == 2 && fused->first->as.conv.maxout);
    }
}

Test(layer_fusion, an_epilogue_gives_the_bits_of_the_separate_ops)
{
    for (int order = 0; order < 2; order++) {
        chm_graph *g = chm_graph_new(test_job());
        const chm_quantisation *fine = chm_quantisation_new(g->job, CHIMERA_INT8, 0.01, 4);
        const chm_quantisation *coarse = chm_quantisation_new(g->job, CHIMERA_INT8, 0.06, -9);
        chm_tensor *x = chm_quantised(g, graph_input(g, "x", CHM_SHAPE(1, 20, 9, 8)), fine);
        chm_tensor *y = chm_quantised(g, convolved(g, x, 8), coarse);
        y = chm_quantised(g, chm_combine(g, CHM_ADD, order ? x : y, order ? y : x), coarse);
        finished(g, chm_quantised(g, chm_apply(g, y, (chm_unary){.function = CHM_TANH}), fine));
        g->outputs[0].quantised = true;

        chm_samples samples = random_samples(g, 2, -1, 1);
        chm_compiled fused = chm_compile(g, &(chm_compile_options){0});
        chm_compiled apart = chm_compile(g, &(chm_compile_options){.no_fuse = true});
        cr_expect_eq(count_ops(&fused, CHM_OP_ADD) + count_ops(&fused, CHM_OP_TABLE), 0);
        cr_expect_eq(count_ops(&apart, CHM_OP_ADD) + count_ops(&apart, CHM_OP_TABLE), 2);
        results a = run_everywhere(&fused, samples, false), b = run_blob(&apart, samples, false);
        cr_expect_eq(largest_error(a.values, b.values, a.count), 0);
    }
}

Test(layer_fusion, a_pool_over_small_windows_is_the_same_in_every_tuning)
{
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *y = convolved(g, graph_input(g, "x", CHM_SHAPE(2, 9, 12, 1)), 24);
    finished(g, chm_pooled(g, larger_half(g, y, 3), &max_2x2));
    chm_compile_options options = {.calibration = random_samples(g, 2, -1, 1),
                                   .precision = CHM_PRECISION_INT8,
                                   .tune = CHM_TUNE_X86_64};
    double snr = compiled_snr(g, &options);
    options.tune = CHM_TUNE_CORTEX_M4;
    cr_expect(snr > 36 && snr == compiled_snr(g, &options));
}

Test(layer_fusion, a_bias_and_relu_are_fused_across_a_reshape_and_a_relu_into_a_sum)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, 8));
    chm_tensor *y = chm_dense(graph, x, random_constant(graph, CHM_SHAPE(8, 8), 1), NULL);
    const chm_shape planes = CHM_SHAPE(1, 8, 1, 1);
    const chm_unary relu = {CHM_CLIP, 0, INFINITY};
    y = chm_combine(graph, CHM_ADD, chm_reshape(graph, y, planes),
                    random_constant(graph, planes, 1));
    y = chm_combine(graph, CHM_ADD, chm_apply(graph, y, relu), chm_reshape(graph, x, planes));
    finished(graph, chm_apply(graph, y, relu));
    chm_compile_options options = {.calibration = random_samples(graph, 4, -1, 1),
                                   .precision = CHM_PRECISION_FX32};
    const chm_graph *fused = chm_optimised(graph, &options);
    cr_expect(count_nodes(fused, CHM_BINARY) == 1 && count_nodes(fused, CHM_UNARY) == 0);
    cr_expect_gt(compiled_snr(graph, &options), 80);
}
