/* --max-arena: the limit is met with the same bits, or the least that can be met is named. */
#include "test/support/support.h"

#include "lib/compiler/frontend.h"
#include "lib/runtime/loops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static chm_tensor *convolved(chm_graph *graph, chm_tensor *x, int64_t filters, int64_t size,
                             int64_t stride)
{
    int64_t channels = chm_last_dim(x), groups = filters ? 1 : channels;
    chm_conv conv = {.window = {.size = {size, size},
                                .stride = {stride, stride},
                                .dilation = {1, 1},
                                .before = {size / 2, size / 2},
                                .after = {size / 2, size / 2}},
                     .groups = groups};
    chm_shape shape = CHM_SHAPE(filters ? filters : channels, size, size, channels / groups);
    chm_tensor *weights = random_constant(graph, shape, 1.5 / sqrt((double)chm_span(&shape, 1, 4)));
    return chm_convolve(graph, x, weights, random_constant(graph, CHM_SHAPE(shape.dims[0]), 0.2),
                        &conv);
}

static chm_tensor *rectified(chm_graph *graph, chm_tensor *x)
{
    return chm_apply(graph, x, (chm_unary){CHM_CLIP, 0, 6});
}

/* An inverted residual block, and a pool with padding. */
static chm_graph *mobile_network(bool channels_first)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x =
        channels_first
            ? chm_move_axis(graph, graph_input(graph, "x", CHM_SHAPE(1, 24, 61, 23)), 1, 3)
            : graph_input(graph, "x", CHM_SHAPE(1, 61, 23, 3));
    x = convolved(graph, x, 8, 3, 1);
    chm_tensor *wide = rectified(graph, convolved(graph, x, 32, 1, 1));
    wide = rectified(graph, convolved(graph, wide, 0, 5, 1));
    x = chm_combine(graph, CHM_ADD, x, convolved(graph, wide, 8, 1, 1));
    chm_pool pool = {{{3, 3}, {2, 2}, {1, 1}, {1, 1}, {1, 1}}, .average = true};
    return finished(graph, convolved(graph, chm_pooled(graph, x, &pool), 4, 3, 2));
}

static chm_tensor *dense_at(chm_graph *graph, chm_tensor *x, int64_t filters, int bits)
{
    chm_tensor *y =
        chm_dense(graph, x, random_constant(graph, CHM_SHAPE(filters, chm_last_dim(x)), 0.2),
                  random_constant(graph, CHM_SHAPE(filters), 0.2));
    y->producer->bits = bits;
    return y;
}

enum {
    TOKENS = 96,
    HEADS = 8,
    HEAD_SIZE = 16,
    WIDTH = HEADS * HEAD_SIZE
};

/* With `joined`, one layer makes queries, keys and values. */
static chm_graph *transformer_block(int64_t batch, bool joined, int bits)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(batch, TOKENS, WIDTH));
    chm_tensor *normal = chm_normalise(graph, x, NULL, NULL, (chm_norm){.epsilon = 1e-5});
    chm_tensor *all = joined ? dense_at(graph, normal, 3 * WIDTH, bits) : NULL, *parts[3];
    for (int i = 0; i < 3; i++) {
        parts[i] = joined ? chm_slice(graph, all, 2, i * WIDTH, WIDTH, 1)
                          : dense_at(graph, normal, WIDTH, bits);
        parts[i] = chm_reshape(graph, parts[i], CHM_SHAPE(batch, TOKENS, HEADS, HEAD_SIZE));
        parts[i] = chm_move_axis(graph, parts[i], 1, i == 1 ? 3 : 2);
    }
    chm_tensor *scores =
        chm_apply(graph, chm_matmul(graph, parts[0], parts[1]), (chm_unary){CHM_AFFINE, 0.25, 0});
    chm_tensor *y =
        chm_matmul(graph, chm_softmax_along(graph, scores, 3, (chm_softmax){.scale = 1}), parts[2]);
    y = chm_reshape(graph, chm_move_axis(graph, y, 1, 2), x->shape);
    return finished(graph, dense_at(graph, y, 16, bits));
}

/* A spectrum whose frames reach past both ends, and its differences over time. */
static chm_graph *listener(void)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, 200, 60));
    finished(graph, dense_at(graph, x, 2, 0));
    chm_add_lfcc(graph);
    return graph;
}

typedef struct attempt {
    const chm_graph *graph;
    chm_compile_options options;
} attempt;

static void compile_attempt(chm_job *job, void *argument)
{
    (void)job;
    const attempt *a = argument;
    chm_compile(a->graph, &a->options);
}

static size_t least_arena(attempt a)
{
    a.options.max_arena = 1;
    const char *message = failure_of(compile_attempt, &a), *needs = strstr(message, "needs ");
    cr_assert_not_null(needs, "%s", message);
    return strtoul(needs + strlen("needs "), NULL, 10);
}

/* Tries limits from the plain arena down to the least, which must be under `share` of it. Returns
 * the blob for that. */
static chm_compiled expect_to_shrink(const chm_graph *graph, chm_tune tune, double share)
{
    attempt a = {
        graph,
        {random_samples(graph, 2, -0.9, 0.9), .precision = CHM_PRECISION_INT8, .tune = tune}};
    chm_compiled plain = chm_compile(graph, &a.options), fitted = plain;
    results expected = run_blob(&plain, a.options.calibration, false);
    size_t least = least_arena(a);
    cr_assert_lt(least, share * (double)plain.arena_size, "%zu of %zu", least, plain.arena_size);
    for (size_t step = 0; step <= 3; step++) {
        a.options.max_arena = plain.arena_size - (plain.arena_size - least) * step / 3;
        fitted = chm_compile(graph, &a.options);
        cr_assert_leq(fitted.arena_size, a.options.max_arena);
        cr_assert_eq(count_ops(&fitted, CHM_OP_LOOP) > 0, step > 0);
        cr_assert_eq(fitted.notes.count, plain.notes.count + (step > 0));
        cr_assert_leq(executed_macs(&fitted), executed_macs(&plain) * 5 / 4);
        results actual = run_everywhere(&fitted, a.options.calibration, false);
        cr_assert_eq(largest_error(expected.values, actual.values, actual.count), 0);
    }
    return fitted;
}

Test(reschedule, a_residual_block_runs_in_strips)
{
    for (chm_tune tune = CHM_TUNE_X86_64; tune < CHM_TUNES; tune++) {
        chm_compiled least = expect_to_shrink(mobile_network(false), tune, 0.25);
        cr_assert_gt(count_ops(&least, CHM_OP_LINES), 0);
    }
}

Test(reschedule, an_input_with_its_channels_first_is_never_whole)
{
    chm_compiled least = expect_to_shrink(mobile_network(true), CHM_TUNE_CORTEX_M4, 0.5);
    cr_assert_lt(least.arena_size, 24 * 61 * 23);
}

Test(reschedule, a_spectrum_runs_in_strips)
{
    for (chm_tune tune = CHM_TUNE_X86_64; tune < CHM_TUNES; tune += 2) {
        chm_compiled least = expect_to_shrink(listener(), tune, tune == CHM_TUNE_X86_64 ? 1 : 0.25);
        cr_assert(tune == CHM_TUNE_X86_64 || count_ops(&least, CHM_OP_SPECTRUM) > 1);
    }
}

static void expect_one_head_at_a_time(const chm_compiled *compiled)
{
    const chm_header *blob = compiled->blob;
    uint32_t runs = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        if (chm_nodes(blob)[i].op == CHM_OP_ATTENTION)
            runs += chm_node_runs(blob, i);
    cr_assert_eq(runs, HEADS);
}

Test(reschedule, attention_runs_by_heads)
{
    for (int form = 0; form < 8; form++) {
        chm_graph *graph = transformer_block(1 + form / 4, form % 2, form / 2 % 2 ? 12 : 0);
        chm_compiled least = expect_to_shrink(graph, (chm_tune)(CHM_TUNE_X86_64 + form % 5), 0.9);
        expect_one_head_at_a_time(&least);
    }
}
