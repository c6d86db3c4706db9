#include "lib/compiler/ir/spectrum.h"

#include "ops/core/codes.h"
#include "test/support/support.h"

#include <math.h>

typedef struct sizes {
    int64_t length, taps, hop, clips, samples;
    int64_t first_bin, bins;
} sizes;

/* A filter for each bin, under a window of ones in the middle of the frame. */
static chm_graph *graph_of(sizes s, chm_spectrum spectrum, bool audio)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(s.clips, s.samples));
    graph->inputs[0].sample_rate = audio ? 8000 : 0;
    double *window = random_values((size_t)s.length, 0, 0);
    for (int64_t i = 0; i < s.taps; i++)
        window[(s.length - s.taps) / 2 + i] = 1;
    for (int64_t bin = s.first_bin; bin < s.first_bin + s.bins; bin++) {
        chm_add_filter(graph->job, &spectrum.bank);
        chm_add_term(graph->job, &spectrum.bank, (size_t)bin, 1);
    }
    spectrum.hop = s.hop;
    spectrum.before = s.length / 2;
    return finished(graph,
                    chm_spectrum_of(graph, x, chm_constant(graph, CHM_SHAPE(s.length), window),
                                    &spectrum, s.samples / s.hop + 1));
}

static const chm_spectrum power = {.curve = CHM_IDENTITY, .scale = 1};

static double snr_of(const chm_graph *graph, chm_samples samples, chm_tune tune)
{
    return compiled_snr(graph, &(chm_compile_options){.calibration = samples,
                                                      .precision = CHM_PRECISION_FX32,
                                                      .tune = tune});
}

Test(spectrum, every_plan_of_the_transform_follows_the_reference)
{
    for (int64_t length = 16; length <= 4096; length *= 2) {
        for (int64_t taps = length; taps > length / 20; taps = taps * 5 / 11) {
            sizes s = {length, taps, length / 4 + 1, 2, 3 * length, 0, length / 2 + 1};
            chm_graph *graph = graph_of(s, power, false);
            double snr = snr_of(graph, random_samples(graph, 1, -5, 5), CHM_TUNE_X86_64);
            cr_assert_gt(snr, 100, "length %d, taps %d: %g dB", (int)length, (int)taps, snr);
        }
    }
}

Test(spectrum, lengths_with_factors_of_3_and_5_run_as_transforms)
{
    static const int64_t lengths[] = {18, 20, 45, 150, 320, 375, 400, 480, 600, 960, 1458, 2000};
    for (size_t i = 0; i < 2 * sizeof lengths / sizeof *lengths; i++) {
        int64_t length = lengths[i / 2];
        cr_assert(chm_is_spectrum_length(length));
        sizes s = {length,        i % 2 ? length / 3 : length, length / 4 + 1, 2, 3 * length, 0,
                   length / 2 + 1};
        chm_graph *graph = graph_of(s, power, false);
        chm_compile_options options = {.calibration = random_samples(graph, 1, -5, 5)};
        chm_compiled compiled = chm_compile(graph, &options);
        cr_assert_eq(count_ops(&compiled, CHM_OP_MIXED_SPECTRUM), 1);
        double snr = snr_of(graph, options.calibration, i % 3 ? CHM_TUNE_X86_64 : CHM_TUNE_GENERIC);
        cr_assert_gt(snr, 100, "length %d, taps %d: %g dB", (int)length, (int)s.taps, snr);
    }
    cr_assert_not(chm_is_spectrum_length(441));
}

/* Each bin alone, and with the one that would be its mirror if the points were even. */
Test(spectrum, any_bins_of_an_odd_number_of_points_may_be_wanted)
{
    for (int64_t i = 0; i < 31; i++) {
        chm_graph *graph = graph_of((sizes){30, 30, 9, 1, 200, i / 2, 1 + i % 2}, power, false);
        cr_assert_gt(snr_of(graph, random_samples(graph, 1, -1, 1), CHM_TUNE_HOST), 100, "%d",
                     (int)i);
    }
}

Test(spectrum, any_band_may_be_wanted)
{
    static const int64_t bands[][2] = {{0, 1}, {64, 1}, {32, 1}, {3, 20}, {40, 25}, {20, 30}};
    for (size_t i = 0; i < sizeof bands / sizeof *bands; i++) {
        chm_graph *graph =
            graph_of((sizes){128, 100, 50, 1, 900, bands[i][0], bands[i][1]}, power, false);
        cr_assert_gt(snr_of(graph, random_samples(graph, 1, -1, 1), CHM_TUNE_HOST), 100, "band %zu",
                     i);
    }
}

/* Values that int16 holds exactly. */
static double *pcm_values(size_t count, double magnitude)
{
    double *values = random_values(count, -magnitude, magnitude);
    for (size_t i = 0; i < count; i++)
        values[i] = floor(values[i] * 32768) / 32768;
    return values;
}

Test(spectrum, curves_follow_the_reference)
{
    const chm_spectrum curves[] = {
        {.curve = CHM_LOG, .scale = 4.3, .offset = -300, .bias = 1e-6, .emphasis = 0.97},
        {.curve = CHM_LOG, .scale = -1, .floor = 2},
        {.curve = CHM_POWER, .scale = 0.25, .offset = 1, .emphasis = -0.5},
        {.curve = CHM_IDENTITY, .scale = 1e-3, .bias = 1e9},
    };
    for (size_t i = 0; i < sizeof curves / sizeof *curves; i++) {
        chm_graph *graph = graph_of((sizes){256, 200, 80, 1, 2000, 1, 127}, curves[i], true);
        chm_samples samples = samples_of(graph, (const double *[]){pcm_values(2000, 0.5)}, 1);
        cr_assert_gt(snr_of(graph, samples, CHM_TUNE_HOST), 110, "curve %zu", i);
    }
}

/* Each fills one bin with the most that any signal can: the lowest, the middle and the highest. */
Test(spectrum, full_scale_squares_and_silence_do_not_overflow)
{
    enum {
        SAMPLES = 2048,
        SIGNALS = 5
    };
    double *values = random_values((size_t)SIGNALS * SAMPLES, 0, 0);
    static const size_t half_periods[SIGNALS - 1] = {SAMPLES, 1, 2, 16};
    for (size_t i = 0; i < (size_t)(SIGNALS - 1) * SAMPLES; i++)
        values[i] = i % SAMPLES / half_periods[i / SAMPLES] % 2 ? 32767 / 32768.0 : -1;
    for (int64_t taps = 16; taps <= 1024; taps *= 2) {
        chm_spectrum root = {.curve = CHM_POWER, .scale = 1, .emphasis = taps % 3 == 1 ? 1 : 0};
        chm_graph *graph = graph_of((sizes){1024, taps, 512, 1, SAMPLES, 0, 513}, root, true);
        chm_samples samples = samples_of(graph, (const double *[]){values}, SIGNALS);
        cr_assert_gt(snr_of(graph, samples, CHM_TUNE_HOST), 100, "%d taps", (int)taps);
    }
    for (int64_t length = 160; length <= 960; length += length / 2) {
        chm_spectrum root = {.curve = CHM_POWER, .scale = 1};
        chm_graph *graph =
            graph_of((sizes){length, length, 512, 1, SAMPLES, 0, length / 2 + 1}, root, true);
        chm_samples samples = samples_of(graph, (const double *[]){values}, SIGNALS);
        cr_assert_gt(snr_of(graph, samples, CHM_TUNE_HOST), 100, "length %d", (int)length);
    }
}

Test(spectrum, tuning_changes_the_arena_but_not_the_bits)
{
    chm_graph *graph = graph_of((sizes){512, 400, 160, 1, 4000, 0, 8}, power, false);
    chm_compile_options options = {.calibration = random_samples(graph, 1, -1, 1),
                                   .tune = CHM_TUNE_X86_64};
    chm_compiled wide = chm_compile(graph, &options);
    options.tune = CHM_TUNE_CORTEX_M4;
    chm_compiled narrow = chm_compile(graph, &options);
    cr_assert_lt(narrow.arena_size, wide.arena_size / 4);
    results a = run_everywhere(&wide, options.calibration, false);
    results b = run_everywhere(&narrow, options.calibration, false);
    cr_assert_eq(largest_error(a.values, b.values, a.count), 0);
    cr_assert_eq(count_ops(&narrow, CHM_OP_SPECTRUM), 1);
}
