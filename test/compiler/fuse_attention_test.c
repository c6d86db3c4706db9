/* Fusion and pruning, judged by the float reference of the graph as it was written. */
#include "test/support/transformers.h"

static const design designs[] = {
    {1, 9, 2, 8, .depth = 1},
    {1, 1, 1, 1, .depth = 1},
    {3, 7, 2, 5, .depth = 2, .scale = SCALE_QUERIES},
    {2, 7, 3, 4, .depth = 1, .sequence_first = true, .scale = SCALE_BOTH},
    {2, 6, 2, 8, .depth = 1, .separate = true, .rope = ROPE_PAIRS},
    {1, 6, 2, 8, .depth = 1, .rope = ROPE_HALVES, .scale = SCALE_BOTH, .mask = CAUSAL_MASK},
    {1, 6, 2, 6, .depth = 1, .rope = ROPE_UNZIPPED, .mask = FILLED_MASK},
    {2, 6, 2, 8, .depth = 1, .rope = ROPE_PARTIAL, .mask = RANDOM_BIAS},
    {1, 8, 2, 8, .depth = 2, .rope = ROPE_PAIRS, .rounding = ROUND_PROJECTIONS},
    {1, 8, 2, 8, .depth = 1, .separate = true, .rounding = ROUND_EVERYTHING},
    {2, 9, 2, 4, .depth = 2, .mask = PADDING_MASK},
};

enum {
    DESIGNS = sizeof designs / sizeof *designs
};

/* Optimises, and checks that the results are the same. */
static chm_graph *optimised(const chm_graph *graph, chm_compile_options options)
{
    chm_graph *result = chm_optimised(graph, &options);
    chm_samples samples = random_samples(graph, 2, -1, 1);
    results expected = run_reference(graph, samples, false);
    results actual = run_reference(result, samples, false);
    cr_assert_eq(actual.count, expected.count);
    cr_assert_gt(snr_db(expected.values, actual.values, actual.count), 120);
    return result;
}

static uint64_t macs_of(const chm_graph *graph, bool source)
{
    uint64_t macs = 0;
    for (const chm_node *node = graph->first; node; node = node->next)
        macs += source ? node->source_macs : chm_node_macs(node);
    return macs;
}

static const chm_node *first_attention(const chm_graph *graph)
{
    const chm_node *node = graph->first;
    while (node && node->kind != CHM_ATTENTION)
        node = node->next;
    cr_assert_not_null(node);
    return node;
}

Test(fuse_attention, reads_projections_in_place)
{
    for (size_t i = 0; i < DESIGNS; i++) {
        const chm_graph *graph = transformer(&designs[i], 0);
        const chm_graph *fused = optimised(graph, (chm_compile_options){.no_prune = true});
        cr_assert_eq(count_nodes(fused, CHM_ATTENTION), (size_t)designs[i].depth, "design %zu", i);
        cr_assert_eq(macs_of(fused, false), graph->source_macs);
        for (int operand = CHM_QUERIES; operand <= CHM_VALUES; operand++)
            cr_assert_eq(first_attention(fused)->inputs[operand]->producer->kind, CHM_DENSE,
                         "design %zu, operand %d", i, operand);
    }
}

Test(fuse_attention, shares_keys_between_heads)
{
    for (int64_t batch = 1; batch <= 2; batch++) {
        design d = {
            batch, 5, 4, 4, .depth = 1, .separate = true, .shared_by = 2, .rope = ROPE_HALVES};
        cr_assert_eq(
            count_nodes(optimised(transformer(&d, 0), (chm_compile_options){0}), CHM_ATTENTION), 1);
    }
}

Test(fuse_attention, stores_a_causal_mask_as_one_row)
{
    design d = {2, 20, 2, 4, .depth = 1, .mask = CAUSAL_MASK};
    const chm_graph *fused = optimised(transformer(&d, 0), (chm_compile_options){.no_prune = true});
    cr_assert_eq(chm_count(first_attention(fused)->inputs[CHM_SCORE_MASK]), 39);
}

Test(fuse_attention, can_be_turned_off)
{
    const chm_graph *plain =
        optimised(transformer(&designs[4], 0), (chm_compile_options){.no_fuse = true});
    cr_assert_eq(count_nodes(plain, CHM_ATTENTION), 0);
}

typedef enum oddity {
    GAIN_ON_KEYS,
    OFFSET_ON_QUERIES,
    SHUFFLED_KEYS,
    TRANSPOSED_VALUES,
    LIVE_MASK,
    SCALED_LIVE_MASK,
    /* These cannot fuse. */
    NEGATIVE_SCALE,
    SOFT_FILL,
    LOG_WEIGHTS,
    EXPORTED_WEIGHTS,
    ODDITIES
} oddity;

static chm_graph *odd_attention(oddity odd)
{
    static const double order[] = {2, 0, -1, 1}, kept[] = {1, 0, 1, 1, 0};
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *q = graph_input(graph, "q", CHM_SHAPE(2, 3, 4));
    chm_tensor *k = graph_input(graph, "k", CHM_SHAPE(2, 5, 4));
    chm_tensor *v =
        graph_input(graph, "v", odd == TRANSPOSED_VALUES ? CHM_SHAPE(2, 6, 5) : CHM_SHAPE(2, 5, 6));
    if (odd == GAIN_ON_KEYS)
        k = chm_combine(graph, CHM_MUL, k, random_constant(graph, CHM_SHAPE(4), 2));
    if (odd == OFFSET_ON_QUERIES)
        q = chm_combine(graph, CHM_ADD, q, random_constant(graph, CHM_SHAPE(4), 2));
    if (odd == SHUFFLED_KEYS)
        k = chm_gather(graph, k, chm_constant(graph, CHM_SHAPE(4), order), 2);
    if (odd == TRANSPOSED_VALUES)
        v = chm_move_axis(graph, v, 1, 2);
    chm_tensor *s = chm_matmul(graph, q, chm_move_axis(graph, k, 1, 2));
    if (odd == LIVE_MASK || odd == SCALED_LIVE_MASK)
        s = chm_combine(graph, CHM_ADD, s, graph_input(graph, "mask", CHM_SHAPE(5)));
    if (odd == NEGATIVE_SCALE || odd == SCALED_LIVE_MASK)
        s = chm_combine(graph, CHM_MUL, s, chm_scalar(graph, odd == NEGATIVE_SCALE ? -2 : 2));
    if (odd == SOFT_FILL)
        s = chm_combine(graph, CHM_MASK, s, chm_constant(graph, CHM_SHAPE(5), kept));
    chm_tensor *p = chm_softmax_along(graph, s, 2, (chm_softmax){1, odd == LOG_WEIGHTS});
    if (odd == EXPORTED_WEIGHTS)
        chm_add_output(graph, "p", p);
    return finished(graph, chm_matmul(graph, p, v));
}

Test(fuse_attention, leaves_to_plain_ops_what_does_not_fit)
{
    for (oddity odd = 0; odd < ODDITIES; odd++)
        cr_assert_eq(
            count_nodes(optimised(odd_attention(odd), (chm_compile_options){0}), CHM_ATTENTION),
            odd <= SCALED_LIVE_MASK, "oddity %d", odd);
}

Test(prune, leaves_only_keys_and_values_of_the_last_block_whole)
{
    for (size_t i = 0; i < DESIGNS; i++) {
        const design *d = &designs[i];
        const chm_graph *graph = transformer(d, i % 2 ? 0 : d->tokens - 1);
        const chm_graph *pruned = optimised(graph, (chm_compile_options){0});
        int64_t width = d->heads * d->size;
        /* A transposition between attention and its projection stops the slice. */
        int64_t for_query =
            d->sequence_first ? 5 * width * width : 6 * width * width + 2 * d->tokens * width;
        cr_assert_eq(macs_of(pruned, false),
                     graph->source_macs - (uint64_t)(d->batch * (d->tokens - 1) * for_query),
                     "design %zu", i);
        cr_assert_eq(macs_of(pruned, true), graph->source_macs);
    }
}

/* Two rows of a dense layer with a broadcast on each side of it, and perhaps a second reader. */
static chm_graph *sliced_layer(bool read_twice)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(2, 6, 4));
    x = chm_combine(graph, CHM_ADD, x, random_constant(graph, CHM_SHAPE(6, 4), 1));
    chm_tensor *y = chm_dense(graph, x, random_constant(graph, CHM_SHAPE(3, 4), 1), NULL);
    if (read_twice)
        chm_add_output(graph, "other", chm_slice(graph, y, 1, 0, 1, 1));
    y = chm_combine(graph, CHM_MUL, y, graph_input(graph, "gain", CHM_SHAPE(2, 1, 3)));
    y = chm_combine(graph, CHM_SUB, graph_input(graph, "base", CHM_SHAPE(3)), y);
    return finished(
        graph,
        chm_slice(graph, chm_softmax_along(graph, y, 2, (chm_softmax){.scale = 1}), 1, 3, 2, 1));
}

Test(prune, passes_broadcasts_and_stops_where_readers_differ)
{
    cr_assert_eq(macs_of(optimised(sliced_layer(false), (chm_compile_options){0}), false),
                 2 * 2 * 12);
    cr_assert_eq(macs_of(optimised(sliced_layer(true), (chm_compile_options){0}), false),
                 2 * 6 * 12);
}
