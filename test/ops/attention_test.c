/* Both attention ops, against the float reference of the plain nodes that they stand for. */
#include "lib/compiler/quantise/quantise.h"
#include "ops/core/codes.h"
#include "test/support/transformers.h"

static const design designs[] = {
    {1, 37, 2, 32, .rope = ROPE_PAIRS},
    {2, 17, 3, 5, .scale = SCALE_QUERIES},
    {1, 1, 1, 16, .separate = true},
    {2, 20, 2, 64, .rope = ROPE_HALVES, .mask = CAUSAL_MASK, .sequence_first = true},
    {1, 33, 2, 24, .rope = ROPE_PARTIAL, .mask = RANDOM_BIAS},
    {2, 19, 2, 16, .mask = PADDING_MASK},
    {1, 200, 1, 16, .rope = ROPE_UNZIPPED, .mask = FILLED_MASK},
};

static double snr_of(const design *d, chm_precision precision, chm_tune tune, uint32_t op)
{
    chm_graph *graph = chm_graph_new(test_job());
    finished(graph, self_attention(graph, d, token_input(graph, d)));
    chm_compile_options options = {
        .calibration = random_samples(graph, 2, -1, 1), .precision = precision, .tune = tune};
    chm_compiled compiled = chm_compile(graph, &options);
    cr_assert_eq(count_ops(&compiled, op), 1);
    return compiled_snr(graph, &options);
}

Test(attention, is_accurate_in_8_bits)
{
    for (size_t i = 0; i < sizeof designs / sizeof *designs; i++) {
        uint32_t op = designs[i].mask == PADDING_MASK ? CHM_OP_PRECISE_ATTENTION : CHM_OP_ATTENTION;
        double snr = snr_of(&designs[i], CHM_PRECISION_INT8, CHM_TUNE_HOST, op);
        cr_expect_gt(snr, 33, "design %zu: %.1f dB", i, snr);
    }
}

/* Gives the products of activations `bits`, and leaves the rest to FixedPoint32. */
static double precise_snr(chm_graph *graph, chm_samples samples, int bits)
{
    for (chm_node *node = graph->first; node; node = node->next)
        node->bits = node->kind == CHM_MATMUL ? bits : 0;
    chm_compile_options options = {.calibration = samples, .precision = CHM_PRECISION_FX32};
    chm_compiled compiled = chm_compile(graph, &options);
    cr_assert_eq(count_ops(&compiled, CHM_OP_PRECISE_ATTENTION), 1);
    return compiled_snr(graph, &options);
}

Test(attention, is_accurate_in_16_bits)
{
    for (size_t i = 0; i < sizeof designs / sizeof *designs; i++) {
        chm_graph *graph = chm_graph_new(test_job());
        finished(graph, self_attention(graph, &designs[i], token_input(graph, &designs[i])));
        double snr = precise_snr(graph, random_samples(graph, 2, -1, 1), 16);
        cr_expect_gt(snr, 65, "design %zu: %.1f dB", i, snr);
    }
}

static chm_tensor *scaled_channel(chm_graph *graph, chm_tensor *x, int64_t channel, double gain)
{
    double *gains = chm_alloc(graph->job, (size_t)chm_last_dim(x), sizeof *gains);
    for (int64_t d = 0; d < chm_last_dim(x); d++)
        gains[d] = d == channel ? gain : 1;
    return chm_combine(graph, CHM_MUL, x, chm_constant(graph, CHM_SHAPE(chm_last_dim(x)), gains));
}

/* 1,500 keys, of which the first scores `lead` more and has no value, so the result is all tail.
 * One channel each of queries, keys and values is `outlier` times the rest. */
static double long_row_snr(double scale, double lead, double outlier, int bits)
{
    enum {
        KEYS = 1500
    };
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *q =
        scaled_channel(graph, graph_input(graph, "q", CHM_SHAPE(1, 70, 64)), 3, outlier);
    chm_tensor *k =
        scaled_channel(graph, graph_input(graph, "k", CHM_SHAPE(1, KEYS, 64)), 9, outlier);
    chm_tensor *v =
        scaled_channel(graph, graph_input(graph, "v", CHM_SHAPE(1, KEYS, 16)), 5, outlier);
    v = chm_move_axis(graph, scaled_channel(graph, chm_move_axis(graph, v, 1, 2), 0, 0), 1, 2);
    double *bias = chm_alloc(graph->job, KEYS, sizeof *bias);
    bias[0] = lead / scale;
    chm_tensor *scores =
        chm_combine(graph, CHM_ADD, chm_matmul(graph, q, chm_move_axis(graph, k, 1, 2)),
                    chm_constant(graph, CHM_SHAPE(KEYS), bias));
    finished(
        graph,
        chm_matmul(graph, chm_softmax_along(graph, scores, 2, (chm_softmax){.scale = scale}), v));
    return precise_snr(graph, random_samples(graph, 1, -1, 1), bits);
}

Test(attention, keeps_the_tail_of_long_rows_and_bears_outliers)
{
    /* In bytes, the leading key drowns the rest of its own run: a sixth of the tail. */
    static const struct {
        double scale, lead, outlier;
        double in_16_bits, in_bytes;
    } cases[] = {
        {0.125, 0, 1, 57, 41}, {1, 0, 1, 57, 28}, {0.125, 7, 1, 38, 7}, {0.125, 0, 30, 51, 25}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double snr = long_row_snr(cases[i].scale, cases[i].lead, cases[i].outlier, 16);
        cr_expect_gt(snr, cases[i].in_16_bits, "case %zu: %.1f dB", i, snr);
        snr = long_row_snr(cases[i].scale, cases[i].lead, cases[i].outlier, CHM_ROW_SCALED);
        cr_expect_gt(snr, cases[i].in_bytes, "case %zu in bytes: %.1f dB", i, snr);
    }
}

Test(attention, is_accurate_in_bytes_with_rope_and_masks)
{
    const design long_designs[] = {{1, 530, 1, 20, .rope = ROPE_HALVES, .mask = CAUSAL_MASK},
                                   {1, 513, 1, 7, .mask = PADDING_MASK}};
    for (size_t i = 0; i < sizeof long_designs / sizeof *long_designs; i++) {
        chm_graph *graph = chm_graph_new(test_job());
        finished(graph,
                 self_attention(graph, &long_designs[i], token_input(graph, &long_designs[i])));
        double snr = precise_snr(graph, random_samples(graph, 1, -1, 1), CHM_ROW_SCALED);
        cr_expect_gt(snr, 37, "design %zu: %.1f dB", i, snr);
    }
}

Test(attention, is_accurate_in_32_bits)
{
    for (size_t i = 0; i < sizeof designs / sizeof *designs; i++) {
        uint32_t op =
            designs[i].mask == PADDING_MASK ? CHM_OP_WIDE_MASKED_ATTENTION : CHM_OP_WIDE_ATTENTION;
        double snr = snr_of(&designs[i], CHM_PRECISION_FX32, CHM_TUNE_HOST, op);
        cr_expect_gt(snr, 88, "design %zu: %.1f dB", i, snr);
    }
}

/* The projections are exact here, so the only errors are ties that fall the other way. Without the
 * source's roundings, each of these is under 30 dB. */
Test(attention, keeps_the_roundings_of_a_quantised_source)
{
    for (rounding_style rounding = ROUND_WEIGHTS; rounding <= ROUND_EVERYTHING; rounding++) {
        design d = {1, 100, 2, 32, .rope = ROPE_PAIRS, .rounding = rounding};
        double snr = snr_of(&d, CHM_PRECISION_FX32, CHM_TUNE_HOST, CHM_OP_ATTENTION);
        cr_expect_gt(snr, 33, "rounding %d: %.1f dB", rounding, snr);
    }
}

Test(attention, shorter_slices_give_the_same_result)
{
    design d = {1, 400, 1, 64, .depth = 1};
    chm_graph *graph = chm_graph_new(test_job());
    finished(graph, self_attention(graph, &d, token_input(graph, &d)));
    chm_compile_options options = {.calibration = random_samples(graph, 1, -1, 1),
                                   .precision = CHM_PRECISION_INT8,
                                   .tune = CHM_TUNE_X86_64};
    chm_compiled full = chm_compile(graph, &options);
    options.tune = CHM_TUNE_CORTEX_M4;
    chm_compiled brief = chm_compile(graph, &options);
    results a = run_blob(&full, options.calibration, false),
            b = run_blob(&brief, options.calibration, false);
    cr_assert_eq(largest_error(a.values, b.values, a.count), 0);
}

static size_t arena_for(int64_t tokens, chm_precision precision)
{
    design d = {1, tokens, 2, 16, .depth = 2, .rope = ROPE_PAIRS, .mask = CAUSAL_MASK};
    chm_compile_options options = {.shapes_only = true, .precision = precision};
    return chm_compile(transformer(&d, 0), &options).arena_size;
}

Test(attention, arena_grows_in_step_with_the_tokens)
{
    cr_assert_leq(arena_for(500, CHM_PRECISION_INT8), 10 * arena_for(50, CHM_PRECISION_INT8));
    cr_assert_leq(arena_for(1024, CHM_PRECISION_INT8), 2 * arena_for(512, CHM_PRECISION_INT8));
    cr_assert_leq(arena_for(1000, CHM_PRECISION_FX32), 10 * arena_for(100, CHM_PRECISION_FX32));
}

Test(attention, whole_transformers_are_accurate_fused_or_not)
{
    for (size_t i = 0; i < sizeof designs / sizeof *designs; i++) {
        design d = designs[i];
        d.depth = 1 + (int)i % 3;
        const chm_graph *graph = transformer(&d, d.tokens - 1);
        chm_compile_options options = {.calibration = random_samples(graph, 4, -1, 1)};
        for (int variant = 0; variant < 4; variant++) {
            options.no_fuse = options.no_prune = variant % 2;
            options.precision = variant / 2 ? CHM_PRECISION_FX32 : CHM_PRECISION_AUTO;
            double snr = compiled_snr(graph, &options);
            cr_expect_gt(snr, variant / 2 ? 80 : 25, "design %zu, variant %d: %.1f dB", i, variant,
                         snr);
        }
    }
}

Test(attention, scores_beyond_32_bits_still_pick_their_keys)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *q = graph_input(graph, "q", CHM_SHAPE(2, 9, 16));
    chm_tensor *scores = chm_matmul(graph, q, graph_input(graph, "k", CHM_SHAPE(2, 16, 30)));
    chm_tensor *weights = chm_softmax_along(graph, scores, 2, (chm_softmax){.scale = 1});
    finished(graph, chm_matmul(graph, weights, graph_input(graph, "v", CHM_SHAPE(2, 30, 8))));
    chm_compile_options options = {.calibration = random_samples(graph, 2, -1000, 1000),
                                   .precision = CHM_PRECISION_FX32};
    cr_assert_gt(compiled_snr(graph, &options), 100);
}
