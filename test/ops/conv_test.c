/* Convolutions and dense layers against the float reference. */
#include "lib/compiler/quantise/quantise.h"
#include "ops/core/codes.h"
#include "test/support/support.h"

#include <math.h>
#include <string.h>

typedef struct layer {
    int64_t input[4];
    int64_t filters;
    chm_conv conv;
} layer;

/* Window: size, stride, dilation, padding before and after. */
static const layer layers[] = {
    {{1, 9, 11, 5}, 19, {{{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, .groups = 1}},
    {{2, 8, 7, 3}, 8, {{{3, 3}, {2, 2}, {1, 1}, {0, 0}, {1, 1}}, .groups = 1}},
    {{1, 12, 10, 1}, 70, {{{5, 4}, {2, 1}, {1, 1}, {2, 1}, {2, 2}}, .groups = 1}},
    {{2, 6, 21, 32}, 48, {{{1, 1}, {1, 1}, {1, 1}, {0, 0}, {0, 0}}, .groups = 1}},
    {{1, 6, 6, 16}, 32, {{{1, 1}, {2, 2}, {1, 1}, {0, 0}, {0, 0}}, .groups = 1}},
    {{1, 40, 1, 6}, 10, {{{3, 1}, {1, 1}, {4, 1}, {8, 0}, {0, 0}}, .groups = 1}},
    {{1, 7, 9, 12}, 60, {{{2, 3}, {1, 2}, {2, 2}, {3, 4}, {3, 1}}, .groups = 3}},
    {{1, 7, 7, 12}, 24, {{{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, .groups = 12}},
    {{1, 9, 8, 72}, 72, {{{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, .groups = 72}},
    {{2, 9, 8, 21}, 21, {{{3, 3}, {2, 2}, {1, 1}, {1, 0}, {1, 1}}, .groups = 21}},
    {{1, 8, 9, 8}, 8, {{{5, 5}, {1, 1}, {1, 2}, {2, 4}, {2, 4}}, .groups = 8}},
    {{1, 2, 70, 88}, 88, {{{5, 5}, {1, 2}, {1, 1}, {2, 2}, {2, 2}}, .groups = 88}},
    {{1, 3, 40, 20}, 20, {{{1, 19}, {1, 1}, {1, 1}, {0, 9}, {0, 9}}, .groups = 20}},
    {{1, 150, 1, 40}, 40, {{{7, 1}, {1, 1}, {1, 1}, {6, 0}, {0, 0}}, .groups = 40}},
    {{1, 12, 24, 3}, 8, {{{3, 3}, {2, 2}, {1, 1}, {0, 0}, {1, 1}}, .groups = 1}},
    {{1, 10, 20, 8}, 4, {{{1, 1}, {1, 1}, {1, 1}, {0, 0}, {0, 0}}, .groups = 1}},
};

enum {
    LAYERS = sizeof layers / sizeof *layers
};

static chm_shape input_shape(const layer *l)
{
    return CHM_SHAPE(l->input[0], l->input[1], l->input[2], l->input[3]);
}

static chm_shape weight_shape(const layer *l)
{
    const int64_t *size = l->conv.window.size;
    return CHM_SHAPE(l->filters, size[0], size[1], l->input[3] / l->conv.groups);
}

static chm_graph *float_layer(const layer *l, int bits)
{
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *y =
        chm_convolve(g, graph_input(g, "x", input_shape(l)), random_constant(g, weight_shape(l), 1),
                     random_constant(g, CHM_SHAPE(l->filters), 1), &l->conv);
    y->producer->bits = bits;
    return finished(g, y);
}

/* The floors are a few dB under what the narrowest operand allows. */
Test(conv, float_layers_keep_the_accuracy_of_their_width)
{
    static const struct {
        int bits;
        double snr;
    } widths[] = {{8, 36}, {16, 42}, {CHM_WIDE_WEIGHTS, 58}, {32, 88}};
    for (size_t i = 0; i < LAYERS; i++) {
        for (size_t w = 0; w < 4; w++) {
            chm_graph *g = float_layer(&layers[i], widths[w].bits);
            chm_compile_options options = {.calibration = random_samples(g, 2, -1, 2),
                                           .precision =
                                               w < 3 ? CHM_PRECISION_INT8 : CHM_PRECISION_FX32};
            double snr = compiled_snr(g, &options);
            cr_expect_gt(snr, widths[w].snr, "layer %zu at %d bits: %g", i, widths[w].bits, snr);
        }
    }
}

Test(conv, tuning_changes_no_bit)
{
    for (size_t i = 0; i < 2 * (size_t)LAYERS; i++) {
        chm_graph *g = float_layer(&layers[i / 2], i % 2 ? 16 : 8);
        chm_compile_options options = {.calibration = random_samples(g, 1, -1, 2),
                                       .precision = CHM_PRECISION_INT8};
        results first = {0};
        for (options.tune = CHM_TUNE_X86_64; options.tune <= CHM_TUNE_GENERIC; options.tune++) {
            chm_compiled compiled = chm_compile(g, &options);
            results r = run_everywhere(&compiled, options.calibration, false);
            first = first.values ? first : r;
            cr_expect_eq(largest_error(first.values, r.values, r.count), 0, "layer %zu", i / 2);
        }
    }
}

static chm_tensor *quantised_input(chm_graph *g, chm_shape shape, chimera_type type, int32_t zero)
{
    chm_tensor *x = graph_input(g, "x", shape);
    x->quantisation = chm_quantisation_new(g->job, type, 1.0 / 64, zero);
    g->inputs[0].quantised = true;
    return x;
}

static chm_graph *finished_on(chm_graph *g, chm_tensor *y, const chm_quantisation *quantisation)
{
    y->quantisation = quantisation;
    finished(g, y)->outputs[0].quantised = true;
    return g;
}

/* With scales that are powers of two the reference is exact, and differs only on ties. */
static void expect_exact(chm_graph *g, double step, uint32_t op)
{
    chm_compile_options options = {0};
    chm_compiled compiled = chm_compile(g, &options);
    chm_samples samples = random_samples(g, 2, -2, 2);
    results expected = run_reference(g, samples, false);
    results actual = run_everywhere(&compiled, samples, false);
    size_t wrong = 0;
    for (size_t i = 0; i < expected.count; i++)
        wrong += expected.values[i] != actual.values[i];
    cr_expect_leq(largest_error(expected.values, actual.values, expected.count), step);
    cr_expect_leq(wrong, expected.count / 200 + 1);
    cr_expect_eq(count_ops(&compiled, op), 1);
}

Test(conv, a_quantised_layer_keeps_its_integers)
{
    for (size_t i = 0; i < 2 * (size_t)LAYERS; i++) {
        const layer *l = &layers[i / 2];
        bool offset = i % 2; /* uint8, with weights that then need 9 bits */
        chimera_type type = offset ? CHIMERA_UINT8 : CHIMERA_INT8;
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *x = quantised_input(g, input_shape(l), type, offset ? 120 : -9);
        chm_tensor *w =
            chm_quantised(g, random_constant(g, weight_shape(l), 1.2),
                          chm_quantisation_new(g->job, type, 1.0 / 128, offset ? 131 : 0));
        chm_tensor *y = chm_convolve(g, x, w, NULL, &l->conv);
        bool depthwise = l->conv.groups == l->filters;
        expect_exact(
            finished_on(g, y, chm_quantisation_new(g->job, type, 1.0 / 8, offset ? 140 : 5)),
            1.0 / 8,
            depthwise ? (offset ? CHM_OP_WIDE_CONV : CHM_OP_DEPTHWISE)
                      : (offset ? CHM_OP_ASYMMETRIC_CONV : CHM_OP_CONV));
    }
}

Test(conv, weights_keep_8_bits_at_any_zero_point_and_under_a_pool)
{
    const chm_pool pool = {.window = {.size = {2, 2}, .stride = {2, 2}, .dilation = {1, 1}}};
    for (int32_t zero = 0; zero <= 255; zero += 85) {
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *x = quantised_input(g, CHM_SHAPE(1, 8, 10, 5), CHIMERA_UINT8, 120);
        chm_tensor *w = chm_quantised(g, random_constant(g, weight_shape(layers), 2.5),
                                      chm_quantisation_new(g->job, CHIMERA_UINT8, 1.0 / 128, zero));
        chm_tensor *y = chm_convolve(g, x, w, NULL, &layers->conv);
        y->quantisation = chm_quantisation_new(g->job, CHIMERA_UINT8, 1.0 / 4, 100);
        expect_exact(finished_on(g, chm_pooled(g, y, &pool), y->quantisation), 1.0 / 4,
                     CHM_OP_ASYMMETRIC_CONV);
    }
}

/* The larger filters are too heavy for Winograd's sums, and an input at its ends would show it. */
Test(conv, large_3x3_layers_are_exact_whatever_their_weights)
{
    for (int heavy = 0; heavy < 2; heavy++) {
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *x = quantised_input(g, CHM_SHAPE(1, 28, 28, 128), CHIMERA_INT8, -128);
        chm_tensor *w = chm_constant(g, CHM_SHAPE(64, 3, 3, 128),
                                     random_values((size_t)64 * 9 * 128, heavy ? 0.95 : -1, 0.99));
        w = chm_quantised(g, w, chm_quantisation_new(g->job, CHIMERA_INT8, 1.0 / 128, 0));
        double step = heavy ? 32 : 2;
        finished_on(g, chm_convolve(g, x, w, NULL, &layers->conv),
                    chm_quantisation_new(g->job, CHIMERA_INT8, step, -50));
        chm_compiled compiled = chm_compile(g, &(chm_compile_options){0});
        chm_samples samples = random_samples(g, 1, 3.8, 3.98);
        results expected = run_reference(g, samples, false),
                actual = run_blob(&compiled, samples, false);
        cr_expect_leq(largest_error(expected.values, actual.values, expected.count), step);
    }
}

/* On x86 its bands are larger, and its tiles share out 49 pixels unevenly. */
Test(conv, a_deep_layer_on_a_small_image_is_exact)
{
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *x = quantised_input(g, CHM_SHAPE(1, 7, 7, 256), CHIMERA_INT8, 5);
    chm_tensor *w = chm_quantised(g, random_constant(g, CHM_SHAPE(128, 3, 3, 256), 1),
                                  chm_quantisation_new(g->job, CHIMERA_INT8, 1.0 / 128, 0));
    expect_exact(finished_on(g, chm_convolve(g, x, w, NULL, &layers->conv),
                             chm_quantisation_new(g->job, CHIMERA_INT8, 1, 0)),
                 1, CHM_OP_CONV);
}

Test(conv, rows_keep_scales_that_are_far_apart)
{
    static const double scales[] = {1.0 / 128, 1.0 / 16384};
    static const int32_t zeros[] = {0, 0};
    const chm_quantisation rows = {CHIMERA_INT8, 2, 50, scales, zeros};
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *x = quantised_input(g, CHM_SHAPE(30, 50), CHIMERA_INT8, 3);
    chm_tensor *y =
        chm_dense(g, x, chm_quantised(g, random_constant(g, CHM_SHAPE(2, 50), 1), &rows), NULL);
    expect_exact(finished_on(g, y, chm_quantisation_new(g->job, CHIMERA_INT8, 1.0 / 16, 0)),
                 1.0 / 16, CHM_OP_CONV);
}

/* 140,000 products of 2^14 pass 2^31. */
Test(conv, a_sum_that_could_wrap_goes_wide)
{
    enum {
        DEPTH = 140000
    };
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *x = quantised_input(g, CHM_SHAPE(1, DEPTH), CHIMERA_INT8, 0);
    chm_tensor *w = chm_constant(g, CHM_SHAPE(1, DEPTH), random_values(DEPTH, -1, -1));
    w->quantisation = chm_quantisation_new(g->job, CHIMERA_INT8, 1.0 / 128, 0);
    finished_on(g, chm_dense(g, x, w, NULL), chm_quantisation_new(g->job, CHIMERA_INT8, 4000, 0));
    chm_compiled compiled = chm_compile(g, &(chm_compile_options){0});
    cr_expect_eq(run_everywhere(&compiled, random_samples(g, 1, -2, -2), false).values[0], 280000);
}

Test(conv, dead_and_tiny_filters_keep_their_bias)
{
    static const double weights[] = {0, 0, 1e-12, -1e-12, 1, -1}, bias[] = {3, -2, 0.5};
    for (int bits = 8; bits <= 32; bits *= 2) {
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *y = chm_dense(g, graph_input(g, "x", CHM_SHAPE(20, 2)),
                                  chm_constant(g, CHM_SHAPE(3, 2), weights),
                                  chm_constant(g, CHM_SHAPE(3), bias));
        y->producer->bits = bits;
        chm_compile_options options = {.calibration = random_samples(finished(g, y), 2, -1, 1),
                                       .precision = CHM_PRECISION_INT8};
        cr_expect_gt(compiled_snr(g, &options), 40, "%d bits", bits);
    }
}

/* Sums of -12 to 12 times 1/8: TFLite rounds to quarters, ties up, and then away from zero. */
Test(conv, tflite_rounds_twice)
{
    static const double sums[] = {-12, -5, -4, -3, 2, 3, 4, 11}, one = 1;
    static const double once[] = {-1, -1, 0, 0, 0, 0, 1, 1}, twice[] = {-2, -1, -1, 0, 0, 1, 1, 2};
    for (int tflite = 0; tflite < 2; tflite++) {
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *x = quantised_input(g, CHM_SHAPE(8, 1), CHIMERA_INT8, 0);
        chm_tensor *w = chm_constant(g, CHM_SHAPE(1, 1), &one);
        x->quantisation = w->quantisation = chm_quantisation_new(g->job, CHIMERA_INT8, 1, 0);
        chm_tensor *y = chm_dense(g, x, w, NULL);
        y->producer->tflite = tflite;
        finished_on(g, y, chm_quantisation_new(g->job, CHIMERA_INT8, 8, 0));
        chm_compiled compiled = chm_compile(g, &(chm_compile_options){0});
        results r = run_everywhere(&compiled, samples_of(g, (const double *[]){sums}, 1), false);
        for (size_t i = 0; i < 8; i++)
            cr_expect_eq(r.values[i], 8 * (tflite ? twice : once)[i], "%g", sums[i]);
    }
}

static void compile_infinite_weight(chm_job *job, void *unused)
{
    (void)unused;
    static const double weights[] = {1, INFINITY};
    chm_graph *g = chm_graph_new(job);
    chm_tensor *x = quantised_input(g, CHM_SHAPE(1, 2), CHIMERA_INT8, 0);
    chm_tensor *y = chm_dense(g, x, chm_constant(g, CHM_SHAPE(1, 2), weights), NULL);
    chm_compile(finished_on(g, y, x->quantisation), &(chm_compile_options){0});
}

Test(conv, an_infinite_weight_is_refused)
{
    cr_expect_not_null(strstr(failure_of(compile_infinite_weight, NULL), "finite"));
}
