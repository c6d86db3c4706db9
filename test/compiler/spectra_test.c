#include "test/support/support.h"

#include <math.h>

enum {
    CLIPS = 2,
    SAMPLES = 300,
    LENGTH = 64
};

static chm_graph *graph;

static chm_tensor *signal_input(void)
{
    graph = chm_graph_new(test_job());
    return graph_input(graph, "x", CHM_SHAPE(CLIPS, SAMPLES));
}

static chm_tensor *apply(chm_tensor *x, chm_function function, double alpha, double beta)
{
    return chm_apply(graph, x, (chm_unary){function, alpha, beta});
}

static chm_tensor *with(chm_tensor *x, chm_operator binary, double constant)
{
    return chm_combine(graph, binary, x, chm_scalar(graph, constant));
}

static chm_tensor *transform(chm_tensor *x, int64_t length)
{
    return chm_short_time_fourier(graph, x, random_constant(graph, CHM_SHAPE(length), 1), 20);
}

/* [clips, frames, bins] */
static chm_tensor *power_of(chm_tensor *parts)
{
    chm_tensor *sum =
        chm_reduced(graph, chm_combine(graph, CHM_MUL, parts, parts), CHM_SUM, 1 << 3, false);
    return chm_reshape(graph, sum, CHM_SHAPE(CLIPS, sum->shape.dims[1], sum->shape.dims[2]));
}

static chm_tensor *filtered(chm_tensor *x, double least_weight)
{
    int64_t bins = x->shape.dims[2];
    double *weights = random_values(5 * (size_t)bins, least_weight, 1);
    return chm_dense(graph, x, chm_constant(graph, CHM_SHAPE(5, bins), weights), NULL);
}

static chm_tensor *emphasised(chm_tensor *x, double first_gain)
{
    chm_tensor *earlier = with(chm_slice(graph, x, 1, 0, SAMPLES - 1, 1), CHM_MUL, 0.9);
    chm_tensor *parts[2] = {with(chm_slice(graph, x, 1, 0, 1, 1), CHM_MUL, first_gain)};
    parts[1] = chm_combine(graph, CHM_SUB, chm_slice(graph, x, 1, 1, SAMPLES - 1, 1), earlier);
    return chm_concat(graph, parts, 2, 1);
}

static chm_tensor *padded(chm_tensor *x, chm_pad_mode mode, double value)
{
    return chm_padded(graph, x, &(chm_pad){{0, 32}, {0, 25}, value}, mode);
}

/* The optimised graph, once it is shown to compute the same, in reals and as a blob. */
static chm_graph *optimised(chm_tensor *y)
{
    finished(graph, y);
    chm_compile_options options = {.calibration = random_samples(graph, 2, -1, 1),
                                   .precision = CHM_PRECISION_FX32};
    chm_graph *after = chm_optimised(graph, &options);
    results expected = run_reference(graph, options.calibration, false);
    results actual = run_reference(after, options.calibration, false);
    cr_assert_gt(snr_db(expected.values, actual.values, expected.count), 200);
    cr_assert_eq(count_nodes(after, CHM_STFT), 0);
    cr_assert_gt(compiled_snr(graph, &options), 60);
    return after;
}

static void expect_only_spectra(chm_tensor *y, size_t count)
{
    chm_graph *after = optimised(y);
    cr_assert_eq(count_nodes(after, CHM_SPECTRUM), count);
    cr_assert_eq(after->node_count, count + count_nodes(after, CHM_VIEW));
}

Test(spectra, a_log_filterbank_with_its_band_energy_is_one_node)
{
    chm_tensor *x = padded(emphasised(with(signal_input(), CHM_MUL, 3), 1), CHM_PAD_CONSTANT, 0);
    chm_tensor *band = chm_slice(graph, power_of(transform(x, LENGTH)), 2, 2, 20, 1);
    chm_tensor *energy = chm_reduced(graph, with(band, CHM_DIV, 64), CHM_MEAN, 1 << 2, false);
    chm_tensor *ends[2] = {energy, filtered(band, 0)};
    for (int i = 0; i < 2; i++)
        ends[i] = with(apply(with(ends[i], CHM_ADD, 1e-3), CHM_LOG, 0, 0), CHM_DIV, log(10));
    chm_add_output(graph, "energy", ends[0]);
    expect_only_spectra(ends[1], 1);
}

Test(spectra, parts_may_be_sliced_apart_and_bins_transposed)
{
    chm_tensor *parts = transform(signal_input(), LENGTH);
    parts = chm_transpose(graph, parts, (int[]){3, 0, 2, 1});
    chm_tensor *re = with(chm_slice(graph, with(parts, CHM_MUL, -0.1), 0, 0, 1, 1), CHM_POW, 2);
    chm_tensor *im =
        apply(chm_slice(graph, with(parts, CHM_DIV, -10), 0, 1, 1, 1), CHM_POWER, 2, 0);
    expect_only_spectra(apply(chm_combine(graph, CHM_ADD, im, re), CHM_POWER, 0.5, 0), 1);
}

Test(spectra, a_squared_magnitude_is_floored_and_put_in_decibels)
{
    chm_tensor *magnitude = apply(power_of(transform(signal_input(), LENGTH)), CHM_POWER, 0.5, 0);
    chm_tensor *mel = filtered(apply(with(magnitude, CHM_MUL, 2), CHM_POWER, 2, 0), 0);
    chm_tensor *level = apply(apply(with(mel, CHM_MAX, 400), CHM_LOG, 0, 0), CHM_AFFINE, 4.3, -2);
    expect_only_spectra(level, 1);
}

Test(spectra, magnitudes_fuse_with_their_filters_and_log)
{
    static const int64_t lengths[] = {LENGTH, 48, 45};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        chm_tensor *power = power_of(transform(with(signal_input(), CHM_MUL, -3), lengths[i]));
        /* Exporters keep the root's slope finite in either way. */
        power = i ? with(power, i == 1 ? CHM_ADD : CHM_MAX, 20) : power;
        chm_tensor *mel = filtered(with(apply(power, CHM_POWER, 0.5, 0), CHM_DIV, 7), 0);
        expect_only_spectra(apply(with(mel, CHM_ADD, 1e-6), CHM_LOG, 0, 0), 1);
    }
}

Test(spectra, magnitudes_and_powers_are_not_mixed)
{
    chm_tensor *power = power_of(transform(signal_input(), LENGTH));
    chm_tensor *magnitude = apply(power, CHM_POWER, 0.5, 0);
    chm_add_output(graph, "sum",
                   chm_combine(graph, CHM_ADD, filtered(power, 0), filtered(magnitude, 0)));
    chm_graph *after = optimised(filtered(apply(filtered(power, 0), CHM_POWER, 0.5, 0), 0));
    cr_assert_eq(count_nodes(after, CHM_SPECTRUM), 3);
    cr_assert_eq(count_nodes(after, CHM_BINARY), 1);
    cr_assert_eq(count_nodes(after, CHM_DENSE), 1);
}

/* As PyTorch and TensorFlow export it: frames of 40 samples, windowed, padded and transformed. */
static chm_tensor *power_of_frames(chm_tensor *x, int64_t hop, int64_t wobble, int64_t windows)
{
    enum {
        FRAMES = 9,
        TAPS = 40
    };
    double *picks = chm_alloc(test_job(), (size_t)FRAMES * TAPS, sizeof *picks);
    for (int64_t frame = 0; frame < FRAMES; frame++)
        for (int64_t tap = 0; tap < TAPS; tap++)
            picks[frame * TAPS + tap] = (double)(3 + frame * hop + tap + wobble * (frame == 7));
    x = chm_gather(graph, x, chm_integer_constant(graph, CHM_SHAPE(FRAMES, TAPS), picks), 1);
    x = chm_combine(graph, CHM_MUL, x, random_constant(graph, CHM_SHAPE(windows, TAPS), 1));
    x = chm_reshape(graph, x, CHM_SHAPE(CLIPS, FRAMES, TAPS, 1));
    return power_of(chm_fourier(graph, x, (chm_dft){LENGTH, .one_sided = true}));
}

Test(spectra, frames_that_a_model_cuts_and_windows_are_never_stored)
{
    for (int64_t hop = 15; hop < 35; hop += 17) {
        chm_graph *after = optimised(power_of_frames(emphasised(signal_input(), 1), hop, 0, 1));
        cr_assert_eq(count_nodes(after, CHM_SPECTRUM), 1);
        for (const chm_node *node = after->first; node; node = node->next)
            cr_assert(node->kind == CHM_SPECTRUM
                          ? node->as.spectrum.hop == hop
                          : chm_count(node->outputs[0]) <= (size_t)CLIPS * (SAMPLES + LENGTH));
    }
}

Test(spectra, uneven_frames_and_changing_windows_stay_outside)
{
    cr_assert_eq(count_nodes(optimised(power_of_frames(signal_input(), 15, 1, 1)), CHM_GATHER), 1);
    cr_assert_eq(count_nodes(optimised(power_of_frames(signal_input(), 15, 0, 9)), CHM_BINARY), 1);
}

Test(spectra, different_curves_get_a_node_each)
{
    chm_tensor *power = power_of(transform(signal_input(), LENGTH));
    chm_add_output(graph, "power", power);
    chm_tensor *magnitude = apply(apply(power, CHM_POWER, 0.5, 0), CHM_CLIP, 1, INFINITY);
    expect_only_spectra(apply(with(magnitude, CHM_MUL, 5), CHM_LOG, 0, 0), 2);
}

Test(spectra, emphasis_may_be_a_convolution)
{
    chm_tensor *x = signal_input();
    x = chm_reshape(graph, x, CHM_SHAPE(CLIPS, 1, SAMPLES, 1));
    chm_conv conv = {
        .window = {.size = {1, 2}, .stride = {1, 1}, .dilation = {1, 1}, .before = {0, 1}},
        .groups = 1};
    x = chm_convolve(graph, x, chm_constant(graph, CHM_SHAPE(1, 1, 2, 1), (double[]){-0.97, 1}),
                     NULL, &conv);
    expect_only_spectra(
        power_of(transform(chm_reshape(graph, x, CHM_SHAPE(CLIPS, SAMPLES)), LENGTH)), 1);
}

Test(spectra, other_paddings_and_first_samples_stay_outside)
{
    for (int variant = 0; variant < 3; variant++) {
        chm_tensor *x = emphasised(signal_input(), variant == 0 ? 0.1 : 1);
        x = padded(x, variant == 1 ? CHM_PAD_REFLECT : CHM_PAD_CONSTANT, variant == 2 ? 0.5 : 0);
        chm_graph *after = optimised(power_of(transform(x, LENGTH)));
        cr_assert_eq(count_nodes(after, CHM_SPECTRUM), 1);
        cr_assert_eq(count_nodes(after, CHM_CONCAT), 1);
    }
}

Test(spectra, negative_weights_and_sums_over_time_stay_outside)
{
    chm_tensor *power = power_of(transform(signal_input(), LENGTH));
    chm_add_output(graph, "average", chm_reduced(graph, power, CHM_MEAN, 1 << 1, false));
    chm_graph *after = optimised(filtered(power, -1));
    cr_assert_eq(count_nodes(after, CHM_SPECTRUM), 1);
    cr_assert_eq(count_nodes(after, CHM_DENSE), 1);
    cr_assert_eq(count_nodes(after, CHM_REDUCE), 1);
}

Test(spectra, a_rounded_power_is_not_fused_past)
{
    chm_tensor *power = power_of(transform(signal_input(), LENGTH));
    power =
        chm_quantised(graph, power, chm_quantisation_new(test_job(), CHIMERA_INT16, 1 / 256.0, 0));
    chm_graph *after = optimised(filtered(power, 0));
    cr_assert_eq(count_nodes(after, CHM_SPECTRUM), 1);
    cr_assert_eq(count_nodes(after, CHM_DENSE), 1);
}

Test(spectra, other_lengths_put_a_convolution_before_the_spectrum)
{
    static const int64_t lengths[] = {1, 8, 52, 63};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        chm_tensor *mel = filtered(power_of(transform(signal_input(), lengths[i])), 0);
        chm_graph *after = optimised(apply(with(mel, CHM_ADD, 1e-6), CHM_LOG, 0, 0));
        cr_assert_eq(count_nodes(after, CHM_SPECTRUM), 1);
        cr_assert_eq(after->node_count, 2 + count_nodes(after, CHM_VIEW));
    }
}

Test(spectra, a_transform_whose_phases_are_used_becomes_a_convolution)
{
    cr_assert_eq(count_nodes(optimised(transform(signal_input(), LENGTH)), CHM_SPECTRUM), 0);
    chm_tensor *real = transform(signal_input(), LENGTH);
    real = chm_slice(graph, real, 3, 0, 1, 1);
    cr_assert_eq(count_nodes(optimised(with(real, CHM_POW, 2)), CHM_SPECTRUM), 0);
}
