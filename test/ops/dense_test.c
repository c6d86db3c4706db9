/* DENSE against the float reference, on rows like those of a pretrained transformer. */
#include "lib/compiler/quantise/rotation.h"
#include "ops/core/codes.h"
#include "test/support/support.h"

enum {
    SAMPLES = 4
};

static chm_graph *dense_layer(chm_shape input, int64_t filters, int bits)
{
    chm_graph *g = chm_graph_new(test_job());
    int64_t depth = input.dims[input.rank - 1];
    chm_tensor *y =
        chm_dense(g, graph_input(g, "x", input), random_constant(g, CHM_SHAPE(filters, depth), 1),
                  random_constant(g, CHM_SHAPE(filters), 1));
    y->producer->bits = bits;
    return finished(g, y);
}

/* A few channels are far larger than the rest and far from 0, and their weights are as small. Rows
 * differ thirtyfold in size. */
static chm_samples with_outliers(chm_graph *g)
{
    chm_tensor *weights = g->first->inputs[1];
    size_t depth = (size_t)chm_last_dim(weights), count = SAMPLES * chm_count(g->inputs[0].tensor);
    double *w = chm_duplicate(test_job(), weights->data, chm_count(weights), sizeof *w);
    for (size_t i = 0; i < chm_count(weights); i++)
        w[i] /= i % depth % 29 == 3 ? 60 : 1;
    weights->data = w;
    double *x = random_values(count, -1, 1);
    for (size_t i = 0; i < count; i++) {
        x[i] /= i / depth % 5 == 1 ? 30 : 1;
        x[i] = i % depth % 29 == 3 ? 60 * x[i] + 100 : x[i];
    }
    const double **inputs = chm_duplicate(test_job(), &x, 1, sizeof x);
    return samples_of(g, inputs, SAMPLES);
}

Test(dense, keeps_the_accuracy_of_its_planes_among_outliers)
{
    static const struct {
        int bits;
        double least, most;
    } widths[] = {{CHM_ROW_SCALED, 38, 46}, {16, 39, 55}, {CHM_WIDE_WEIGHTS, 45, 99}};
    static const int64_t shapes[][3] = {{50, 384, 70}, {7, 120, 33}, {30, 33, 5}, {3, 2100, 16}};
    for (size_t w = 0; w < sizeof widths / sizeof *widths; w++) {
        for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
            chm_graph *g =
                dense_layer(CHM_SHAPE(shapes[s][0], shapes[s][1]), shapes[s][2], widths[w].bits);
            double snr = compiled_snr(g, &(chm_compile_options){.calibration = with_outliers(g)});
            cr_expect(snr > widths[w].least && snr < widths[w].most, "%d bits, shape %zu: %.1f dB",
                      widths[w].bits, s, snr);
        }
    }
}

Test(dense, has_fourteen_bits_with_two_planes_of_each)
{
    chm_graph *g = dense_layer(CHM_SHAPE(20, 256), 40, CHM_WIDE_WEIGHTS);
    cr_expect_gt(
        compiled_snr(g, &(chm_compile_options){.calibration = random_samples(g, 4, -1, 1)}), 75);
}

Test(dense, gives_a_small_row_the_precision_of_a_large_one)
{
    enum {
        DEPTH = 128,
        FILTERS = 64
    };
    chm_graph *g = dense_layer(CHM_SHAPE(4, DEPTH), FILTERS, CHM_ROW_SCALED);
    g->first->inputs[2] = NULL;
    double *x = random_values((size_t)4 * DEPTH, -1, 1);
    for (size_t k = 0; k < DEPTH; k++) {
        x[DEPTH + k] = -x[k]; /* so that every channel's centre is near 0 */
        x[(size_t)2 * DEPTH + k] /= 50;
        x[(size_t)3 * DEPTH + k] = 0;
    }
    chm_samples samples = samples_of(g, (const double *[]){x}, 1);
    chm_compiled compiled = chm_compile(g, &(chm_compile_options){.calibration = samples});
    const double *want = run_reference(g, samples, false).values;
    const double *got = run_everywhere(&compiled, samples, false).values;
    for (size_t row = 0; row < 3; row++)
        cr_expect_gt(snr_db(want + row * FILTERS, got + row * FILTERS, FILTERS), 37, "row %zu",
                     row);
    cr_expect_lt(largest_error(want + (size_t)3 * FILTERS, got + (size_t)3 * FILTERS, FILTERS),
                 1e-3);
}

Test(dense, gives_the_same_bits_at_every_tuning)
{
    const int widths[] = {CHM_ROW_SCALED, 16, CHM_WIDE_WEIGHTS};
    for (size_t w = 0; w < 3; w++) {
        chm_graph *g = dense_layer(CHM_SHAPE(2, 61, 200), 90, widths[w]);
        g->first->clamp.low = 0;
        chm_compile_options options = {.calibration = with_outliers(g)};
        chm_compiled own = chm_compile(g, &options);
        cr_assert_eq(count_ops(&own, CHM_OP_DENSE), 1);
        results want = run_blob(&own, options.calibration, false);
        cr_expect_gt(
            snr_db(run_reference(g, options.calibration, false).values, want.values, want.count),
            35);
        for (options.tune = CHM_TUNE_X86_64; options.tune < CHM_TUNES; options.tune++) {
            chm_compiled other = chm_compile(g, &options);
            cr_expect_arr_eq(run_everywhere(&other, options.calibration, false).values, want.values,
                             want.count * sizeof *want.values);
        }
    }
}

Test(dense, shares_a_single_row_between_threads)
{
    chm_graph *g = dense_layer(CHM_SHAPE(1, 256), 512, CHM_ROW_SCALED);
    chm_compile_options options = {.calibration = random_samples(g, 40, -1, 1),
                                   .tune = CHM_TUNE_X86_64};
    chm_compiled compiled = chm_compile(g, &options);
    const chm_header *blob = compiled.blob;
    const chm_node_record *last = &chm_nodes(blob)[blob->nodes.count - 1];
    cr_expect(last->op == CHM_OP_DENSE && last->lanes == 8 && last->wave == 8);
    cr_expect_gt(compiled_snr(g, &options), 38);
}
