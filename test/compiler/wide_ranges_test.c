/* The passes that keep tensors within what a format holds: each must keep the graph's values, and
 * leave alone what only looks like its pattern. */
#include "lib/base/numbers.h"
#include "test/support/support.h"

#include <math.h>
#include <string.h>

static chm_graph *graph;

static chm_tensor *input_of(chm_shape shape)
{
    graph = chm_graph_new(test_job());
    return graph_input(graph, "x", shape);
}

static chm_tensor *apply(chm_tensor *x, chm_function function, double alpha, double beta)
{
    return chm_apply(graph, x, (chm_unary){function, alpha, beta});
}

static chm_tensor *sum_along(chm_tensor *x, int axis)
{
    return chm_reduced(graph, x, CHM_SUM, 1U << axis, false);
}

/* How many nodes of a kind the optimised graph has, once it is shown to compute the same. */
static size_t nodes_after(chm_tensor *y, chm_kind kind)
{
    finished(graph, y);
    chm_compile_options options = {.calibration = random_samples(graph, 3, -2, 2)};
    chm_graph *after = chm_optimised(graph, &options);
    results expected = run_reference(graph, options.calibration, false);
    results actual = run_reference(after, options.calibration, false);
    cr_expect_gt(snr_db(expected.values, actual.values, expected.count), 150);
    return count_nodes(after, kind);
}

static chm_tensor *over_length(chm_tensor *x, int axis, double least)
{
    chm_tensor *length = apply(sum_along(apply(x, CHM_POWER, 2, 0), axis), CHM_POWER, 0.5, 0);
    return chm_combine(graph, CHM_DIV, x, apply(length, CHM_CLIP, least, INFINITY));
}

Test(wide_ranges, only_a_negligible_bound_lets_a_unit_vector_become_a_norm)
{
    cr_expect_eq(nodes_after(over_length(input_of(CHM_SHAPE(4, 5, 6)), 1, 1e-12), CHM_NORM), 1);
    cr_expect_eq(nodes_after(over_length(input_of(CHM_SHAPE(4, 5, 6)), 2, 2), CHM_NORM), 0);
}

Test(wide_ranges, the_lengths_of_other_rows_make_no_norm)
{
    chm_tensor *x = input_of(CHM_SHAPE(5, 5));
    chm_tensor *lengths = apply(sum_along(apply(x, CHM_POWER, 2, 0), 1), CHM_POWER, 0.5, 0);
    lengths = chm_reshape(graph, lengths, CHM_SHAPE(1, 5));
    cr_expect_eq(nodes_after(chm_combine(graph, CHM_DIV, x, lengths), CHM_NORM), 0);
}

Test(wide_ranges, a_log_reaches_back_to_a_spelt_out_softmax)
{
    chm_tensor *e = apply(input_of(CHM_SHAPE(6, 4)), CHM_EXP, 0, 0);
    chm_tensor *p = chm_combine(graph, CHM_DIV, e, sum_along(e, 0));
    p = apply(apply(p, CHM_CLIP, 0.05, 0.4), CHM_AFFINE, 3, 0.01);
    cr_expect_eq(nodes_after(apply(p, CHM_LOG, 0, 0), CHM_SOFTMAX), 1);
}

Test(wide_ranges, a_bound_that_the_input_may_pass_is_not_given_to_a_log)
{
    chm_tensor *x = apply(input_of(CHM_SHAPE(40)), CHM_AFFINE, 1, 3);
    cr_expect_eq(nodes_after(apply(x, CHM_LOG, 0, 0), CHM_CHAIN), 1);
}

Test(wide_ranges, only_uneven_features_are_scaled)
{
    for (int uneven = 0; uneven < 2; uneven++) {
        chm_tensor *x = input_of(CHM_SHAPE(2, 3));
        const double weights[] = {1, uneven ? 1e-5 : 0.2, 0};
        x = chm_dense(graph, x, chm_constant(graph, CHM_SHAPE(1, 3), weights), NULL);
        cr_expect_eq(nodes_after(x, CHM_BINARY), (size_t)uneven);
    }
}

/* ---- Fourier transforms that are spelt as layers ---- */

typedef struct spelling {
    int64_t taps;
    int64_t length;
    double phase;  /* of all filters, for each bin */
    double detune; /* bins by which the sines are off */
    double gain;   /* of the sines */
} spelling;

static chm_tensor *part_of(chm_tensor *x, spelling s, bool sine)
{
    const int64_t bins = s.length / 2 + 1;
    double *weights = chm_alloc(test_job(), (size_t)(bins * s.taps), sizeof *weights);
    for (int64_t bin = 0; bin < bins; bin++) {
        for (int64_t n = 0; n < s.taps; n++) {
            double angle = 2 * CHM_PI * ((double)bin + sine * s.detune) * ((double)n + s.phase) /
                           (double)s.length;
            double window = 0.54 - 0.46 * cos(2 * CHM_PI * (double)n / (double)s.taps);
            weights[bin * s.taps + n] = window * (sine ? s.gain * sin(angle) : cos(angle));
        }
    }
    chm_conv conv = {.window = {{1, s.taps}, {1, 20}, {1, 1}, {0, 7}, {0, 3}}, .groups = 1};
    x = chm_convolve(graph, chm_reshape(graph, x, CHM_SHAPE(2, 1, 150, 1)),
                     chm_constant(graph, CHM_SHAPE(bins, 1, s.taps, 1), weights), NULL, &conv);
    return apply(x, CHM_POWER, 2, 0);
}

static size_t spectra_in(spelling s)
{
    chm_tensor *x = input_of(CHM_SHAPE(2, 150)), *real = part_of(x, s, false);
    chm_tensor *power = chm_combine(graph, CHM_ADD, real, part_of(x, s, true));
    return nodes_after(apply(apply(power, CHM_AFFINE, 1, 1e-3), CHM_LOG, 0, 0), CHM_SPECTRUM);
}

Test(wide_ranges, convolutions_with_a_fourier_basis_become_a_spectrum)
{
    cr_expect_eq(spectra_in((spelling){64, 64, .gain = -1}), 1);
    cr_expect_eq(spectra_in((spelling){50, 64, .phase = 7, .gain = 1}), 1);
    cr_expect_eq(spectra_in((spelling){45, 45, .gain = 1}), 1);
}

Test(wide_ranges, other_filters_stay_convolutions)
{
    cr_expect_eq(spectra_in((spelling){64, 64, .detune = 0.01, .gain = 1}), 0);
    cr_expect_eq(spectra_in((spelling){64, 64, .gain = 1.01}), 0);
}

/* The floors pass, an octave at a time or less, through the last bits of the op's energy. */
Test(wide_ranges, a_spectrum_keeps_its_floor_on_silence_and_its_values_above)
{
    for (int i = 0; i < 60; i++) {
        const double floor = 1e-20 * pow(1.5, i), sign = i % 2 ? 1 : -1;
        chm_tensor *x = input_of(CHM_SHAPE(1, 32));
        x = chm_short_time_fourier(graph, x, random_constant(graph, CHM_SHAPE(32), 1), 32);
        x = apply(sum_along(apply(x, CHM_POWER, 2, 0), 3), CHM_CLIP, floor, INFINITY);
        finished(graph, apply(apply(x, CHM_LOG, 0, 0), CHM_AFFINE, sign, 0));
        double *samples = random_values(64, -1, 1);
        memset(samples, 0, 32 * sizeof *samples);
        chm_compile_options options = {.calibration =
                                           samples_of(graph, (const double *[]){samples}, 2)};
        cr_expect_gt(compiled_snr(graph, &options), 60, "at a floor of %g", floor);
    }
}
