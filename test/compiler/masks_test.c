/* Masks, and large numbers that are none. random_masks_test.c has the many spellings. */
#include "ops/core/codes.h"
#include "test/support/support.h"

#include <float.h>
#include <string.h>

enum {
    KEYS = 40,
    SIZE = 8
};

static const double *shown_first(size_t count)
{
    double *shown = chm_alloc(test_job(), KEYS, sizeof *shown);
    for (size_t j = 0; j < count; j++)
        shown[j] = 1;
    return shown;
}

static chm_samples sample_of(const chm_graph *graph, const double *x, const double *mask)
{
    const double *inputs[] = {x, mask};
    return samples_of(graph, chm_duplicate(test_job(), inputs, 2, sizeof *inputs), 1);
}

/* scores + (1 - mask) * fill, where the mask is a new input. */
static chm_tensor *filled(chm_graph *graph, chm_tensor *scores, double fill)
{
    chm_tensor *mask = graph_input(graph, "mask", CHM_SHAPE(KEYS));
    chm_tensor *hidden = chm_apply(graph, mask, (chm_unary){CHM_AFFINE, -1, 1});
    return chm_combine(graph, CHM_ADD, scores,
                       chm_combine(graph, CHM_MUL, hidden, chm_scalar(graph, fill)));
}

static chm_graph *masked_attention(double fill, int bits)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, KEYS, SIZE));
    chm_tensor *scores = filled(graph, chm_matmul(graph, x, chm_move_axis(graph, x, 1, 2)), fill);
    chm_tensor *y =
        chm_matmul(graph, chm_softmax_along(graph, scores, 2, (chm_softmax){.scale = 1}), x);
    for (chm_node *node = graph->first; node; node = node->next)
        node->bits = node->kind == CHM_MATMUL ? bits : 0;
    return finished(graph, y);
}

/* Calibrates on a mask that hides nothing, and runs on one that shows `count` keys. */
static double snr_showing(const chm_graph *graph, const double *x, size_t count, bool no_fuse)
{
    chm_compile_options options = {.calibration = sample_of(graph, x, shown_first(KEYS)),
                                   .precision = CHM_PRECISION_FX32,
                                   .no_fuse = no_fuse};
    chm_compiled compiled = chm_compile(graph, &options);
    chm_samples sample = sample_of(graph, x, shown_first(count));
    results expected = run_reference(graph, sample, false);
    return snr_db(expected.values, run_everywhere(&compiled, sample, false).values, expected.count);
}

/* As in float: -10000 shifts the row, and the lowest float leaves it even. */
Test(masks, a_row_with_nothing_shown_is_as_in_float)
{
    const double *x = random_values(KEYS * SIZE, -1, 1);
    for (int variant = 0; variant < 6; variant++) {
        const chm_graph *graph =
            masked_attention(variant % 2 ? -FLT_MAX : -1e4, variant < 2 ? 16 : 32);
        double snr = snr_showing(graph, x, 0, variant >= 4);
        cr_expect_gt(snr, 55, "variant %d: %.1f dB", variant, snr);
    }
}

/* Two layers that each work out the mask, and select by it again after the softmax: by its keys,
 * or by the rows that would be NaN. */
static chm_graph *twice_selected(bool by_rows)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, KEYS, SIZE));
    chm_tensor *shown = graph_input(graph, "mask", CHM_SHAPE(1, 1, KEYS));
    shown->integer = true;
    const chm_unary negation = {CHM_AFFINE, -1, 1};
    for (int layer = 0; layer < 2; layer++) {
        chm_tensor *mask = chm_combine(graph, CHM_MASK, chm_scalar(graph, -INFINITY),
                                       chm_apply(graph, shown, negation));
        chm_tensor *scores =
            chm_combine(graph, CHM_ADD, chm_matmul(graph, x, chm_move_axis(graph, x, 1, 2)), mask);
        chm_tensor *p = chm_softmax_along(graph, scores, 2, (chm_softmax){.scale = 1});
        chm_tensor *kept = by_rows ? chm_apply(graph, chm_empty_rows(graph, p), negation) : shown;
        x = chm_matmul(graph, chm_combine(graph, CHM_MASK, p, kept), x);
    }
    return finished(graph, x);
}

Test(masks, weights_may_be_selected_again)
{
    const double *x = random_values(KEYS * SIZE, -1, 1);
    for (int by_rows = 0; by_rows < 2; by_rows++) {
        const chm_graph *graph = twice_selected(by_rows);
        const chm_graph *fused = chm_optimised(graph, &(chm_compile_options){0});
        cr_assert_eq(count_nodes(fused, CHM_ATTENTION), 2);
        cr_assert_eq(count_nodes(fused, CHM_REDUCE), 1);
        cr_assert_gt(snr_showing(graph, x, 11, false), 80);

        chm_compile_options options = {.calibration = sample_of(graph, x, shown_first(11))};
        chm_compiled compiled = chm_compile(graph, &options);
        results empty = run_blob(&compiled, sample_of(graph, x, shown_first(0)), false);
        for (size_t i = 0; i < empty.count; i++)
            cr_assert_eq(empty.values[i], 0);
    }
}

Test(masks, a_mean_may_be_of_fewer_positions_than_calibration_saw)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(4 * KEYS, KEYS));
    chm_tensor *mask = graph_input(graph, "mask", CHM_SHAPE(KEYS));
    chm_tensor *sum = chm_reduced(graph, chm_combine(graph, CHM_MUL, x, mask), CHM_SUM, 2, false);
    chm_tensor *mean =
        chm_combine(graph, CHM_DIV, sum, chm_reduced(graph, mask, CHM_SUM, 1, false));
    finished(graph, chm_combine(graph, CHM_MUL, mean, mean));
    cr_assert_gt(snr_showing(graph, random_values(4 * KEYS * KEYS, -1, 1), 1, false), 60);
}

Test(masks, hidden_keys_change_no_bit_of_the_rest)
{
    const size_t shown = 19;
    const chm_graph *graph = masked_attention(-FLT_MAX, 16);
    double *x = random_values(KEYS * SIZE, -1, 1), *other = random_values(KEYS * SIZE, -2, 2);
    memcpy(other, x, shown * SIZE * sizeof *x);
    chm_compile_options options = {.calibration = sample_of(graph, x, shown_first(shown))};
    chm_compiled compiled = chm_compile(graph, &options);
    cr_assert_eq(count_ops(&compiled, CHM_OP_PRECISE_ATTENTION), 1);
    results a = run_blob(&compiled, options.calibration, false);
    results b = run_blob(&compiled, sample_of(graph, other, shown_first(shown)), false);
    cr_assert_eq(largest_error(a.values, b.values, shown * SIZE), 0);
    cr_assert_gt(largest_error(a.values, b.values, a.count), 0);
}

Test(masks, select_among_scores_of_any_size)
{
    for (int exponent = -6; exponent <= 6; exponent += 3) {
        chm_graph *graph = chm_graph_new(test_job());
        chm_tensor *x = filled(graph, graph_input(graph, "x", CHM_SHAPE(SIZE, KEYS)), -1e30);
        finished(graph, chm_reduced(graph, x, CHM_LARGEST, 2, false));
        double size = pow(10, exponent);
        double snr = snr_showing(graph, random_values(KEYS * SIZE, -size, size), 3, false);
        cr_expect_gt(snr, 100, "1e%d: %.1f dB", exponent, snr);
    }
}

/* The padding mask that Hugging Face's decoders merge into their causal one. */
Test(masks, may_be_compared)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(KEYS, KEYS));
    double *later = chm_alloc(graph->job, KEYS * KEYS, sizeof *later);
    for (size_t at = 0; at < KEYS * KEYS; at++)
        later[at] = at % KEYS > at / KEYS ? -FLT_MAX : 0;
    chm_tensor *causal = chm_constant(graph, x->shape, later);
    chm_tensor *sum =
        chm_combine(graph, CHM_ADD, causal, graph_input(graph, "mask", CHM_SHAPE(KEYS)));
    chm_tensor *padded = chm_combine(graph, CHM_EQUAL, sum, chm_scalar(graph, 0));
    chm_tensor *mask = chm_combine(
        graph, CHM_ADD, causal, chm_combine(graph, CHM_MASK, chm_scalar(graph, -FLT_MAX), padded));
    finished(graph, chm_softmax_along(graph, chm_combine(graph, CHM_ADD, x, mask), 1,
                                      (chm_softmax){.scale = 1}));
    cr_assert_gt(snr_showing(graph, random_values(KEYS * KEYS, -3, 3), 7, false), 90);
}

/* As ONNX Runtime's quantiser leaves them: a step is 1e36, so the scores that are shown tie. */
Test(masks, may_be_quantised_with_their_scores)
{
    chm_graph *graph = chm_graph_new(test_job());
    const chm_quantisation *coarse =
        chm_quantisation_new(graph->job, CHIMERA_INT8, FLT_MAX / 255, 127);
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(SIZE, KEYS));
    chm_tensor *mask = chm_quantised(graph, filled(graph, chm_scalar(graph, 0), -FLT_MAX), coarse);
    x = chm_quantised(graph, chm_combine(graph, CHM_ADD, x, mask), coarse);
    finished(graph, chm_softmax_along(graph, x, 1, (chm_softmax){.scale = 1}));
    cr_assert_gt(snr_showing(graph, random_values(KEYS * SIZE, -3, 3), 7, false), 90);
}

/* A mean takes the number in, and a least value is that number. */
Test(masks, large_numbers_that_are_read_keep_their_values)
{
    for (int least = 0; least < 2; least++) {
        chm_graph *graph = chm_graph_new(test_job());
        chm_tensor *x = filled(graph, graph_input(graph, "x", CHM_SHAPE(SIZE, KEYS)), -1e9);
        chm_add_output(graph, "top", chm_reduced(graph, x, CHM_LARGEST, 2, false));
        finished(graph, chm_reduced(graph, x, least ? CHM_SMALLEST : CHM_MEAN, 2, false));
        chm_samples sample = sample_of(graph, random_values(KEYS * SIZE, -1, 1), shown_first(9));
        results expected = run_reference(graph, sample, false);
        chm_graph *optimised = chm_optimised(graph, &(chm_compile_options){.calibration = sample});
        cr_assert_lt(largest_error(expected.values, run_reference(optimised, sample, false).values,
                                   expected.count),
                     1e-3);
    }
}

Test(masks, a_change_of_units_is_no_mask)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = chm_apply(graph, graph_input(graph, "x", CHM_SHAPE(SIZE, KEYS)),
                              (chm_unary){CHM_AFFINE, 1e9, 0});
    x = chm_combine(graph, CHM_ADD, x, graph_input(graph, "prior", CHM_SHAPE(KEYS)));
    finished(graph, chm_softmax_along(graph, x, 1, (chm_softmax){.scale = 1}));
    cr_assert_gt(snr_showing(graph, random_values(KEYS * SIZE, -2e-9, 2e-9), 9, false), 90);
}

static void compile_with_infinity(chm_job *job, void *unused)
{
    (void)unused;
    chm_graph *graph = chm_graph_new(job);
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(KEYS));
    finished(graph, chm_combine(graph, CHM_ADD, x, graph_input(graph, "bias", CHM_SHAPE(KEYS))));
    double *bias = random_values(KEYS, -1, 1);
    bias[3] = -INFINITY;
    chm_compile(graph,
                &(chm_compile_options){.calibration = sample_of(graph, shown_first(9), bias)});
}

Test(masks, only_a_mask_may_be_infinite)
{
    cr_assert_not_null(
        strstr(failure_of(compile_with_infinity, NULL), "input 'bias' has an infinite"));
}

Test(masks, a_fill_that_calibration_never_chose_is_in_range)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = filled(graph, graph_input(graph, "x", CHM_SHAPE(SIZE, KEYS)), -40);
    cr_assert_gt(snr_showing(finished(graph, x), random_values(KEYS * SIZE, -1, 1), 9, false), 90);
}
