#include "lib/base/numbers.h"
#include "lib/compiler/frontend.h"
#include "test/support/support.h"

#include <math.h>
#include <string.h>

enum {
    FRAMES = 6,
    SAMPLES = (FRAMES - 1) * 160,
    FEATURES = 60
};

/* The coefficients of frame t, straight from their definition. */
static void cepstrum(const double *x, int t, double *c)
{
    double energies[20] = {0}, total = 0;
    for (int k = 0; k < 256; k++) {
        double re = 0, im = 0;
        for (int p = 0, n = 160 * t - 160; p < 320; p++, n++) {
            double e = n < 0 || n >= SAMPLES ? 0 : x[n] - (n ? 0.97 * x[n - 1] : 0);
            e *= 0.54 - 0.46 * cos(2 * CHM_PI * p / 320);
            re += e * cos(2 * CHM_PI * k * p / 1024);
            im += e * sin(2 * CHM_PI * k * p / 1024);
        }
        total += (re * re + im * im) / 1024;
        for (int j = 0; j < 20; j++)
            energies[j] += (re * re + im * im) * fmax(0, 85 - fabs(7.0 * k - 85 * (j + 1))) / 85;
    }
    c[0] = log10(total + 0x1p-23);
    for (int m = 1; m < 20; m++)
        for (int j = 0; j < 20; j++)
            c[m] += sqrt(0.1) * log10(energies[j] + 0x1p-23) * cos(CHM_PI * m * (2 * j + 1) / 40);
}

static double *features_of(const double *x)
{
    double *y = random_values((size_t)FRAMES * FEATURES, 0, 0);
    for (int t = 0; t < FRAMES; t++)
        cepstrum(x, t, y + t * FEATURES);
    for (int i = 20; i < FEATURES; i++)
        for (int t = 0; t < FRAMES; t++)
            y[t * FEATURES + i] = y[(t + (t < FRAMES - 1)) * FEATURES + i - 20] -
                                  y[(t - (t > 0)) * FEATURES + i - 20];
    return y;
}

static chm_graph *model_of(chm_shape shape)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *features = graph_input(graph, "features", shape);
    return finished(graph, chm_reshape(graph, features, shape));
}

Test(frontend, loud_quiet_and_silent_clips_give_the_defined_features)
{
    chm_graph *graph = model_of(CHM_SHAPE(1, 1, FRAMES, FEATURES));
    chm_add_lfcc(graph);
    chm_finish_graph(graph);
    cr_assert_str_eq(graph->inputs[0].name, "waveform");
    cr_assert_eq(graph->inputs[0].sample_rate, 16000);
    cr_assert_eq(chm_count(graph->inputs[0].tensor), SAMPLES);
    chm_compiled compiled = chm_compile(
        graph, &(chm_compile_options){.ranges = {&(chm_named_range){"features", {-20, 20}}, 1},
                                      .precision = CHM_PRECISION_FX32});

    static const double peaks[] = {32767, 300, 2, 0};
    for (size_t i = 0; i < sizeof peaks / sizeof *peaks; i++) {
        double *x = random_values(SAMPLES, -peaks[i], peaks[i]);
        for (size_t n = 0; n < SAMPLES; n++)
            x[n] = round(x[n]) / 32768;
        const double *expected = features_of(x);
        chm_samples samples = samples_of(graph, (const double *[]){x}, 1);
        results reference = run_reference(graph, samples, false);
        cr_assert_lt(largest_error(expected, reference.values, reference.count), 1e-9);
        double error = largest_error(expected, run_everywhere(&compiled, samples, false).values,
                                     reference.count);
        cr_assert_lt(error, peaks[i] == 2 ? 2e-2 : 5e-4, "peak %g: %g", peaks[i], error);
    }
}

static void add_lfcc(chm_job *job, void *graph)
{
    (void)job;
    chm_add_lfcc(graph);
}

Test(frontend, says_why_it_does_not_fit)
{
    chm_graph *graph = model_of(CHM_SHAPE(1, FRAMES, FEATURES));
    graph_input(graph, "more", CHM_SHAPE(1));
    cr_assert(strstr(failure_of(add_lfcc, graph), "this has 2"));
    cr_assert(strstr(failure_of(add_lfcc, model_of(CHM_SHAPE(1, 16000))), "is 1x16000"));
    cr_assert(strstr(failure_of(add_lfcc, model_of(CHM_SHAPE(1, FEATURES))), "two or more frames"));
}
