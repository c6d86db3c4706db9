/* Softmax, normalisation and the functions under them, against the float reference. */
#include "ops/core/codes.h"
#include "ops/core/elementary.h"
#include "test/support/support.h"

#include <math.h>

Test(elementary, functions_keep_their_bounds)
{
    for (uint32_t x = 0; x < 1U << 31; x += 4099) {
        double exact = exp2(30 - ldexp(x, -CHM_OCTAVE_BITS));
        cr_assert(fabs(chm_halve(x) - exact) <= 1e-7 * exact + 1, "2^-x at %u", x);
    }
    for (uint64_t x = 1; x < UINT64_C(1) << 63; x += x / 2000 + 1) {
        chm_factor root = chm_reciprocal_root(x);
        cr_assert(fabs(ldexp(root.multiplier, -(int)root.shift) * sqrt(x) - 1) < 1.5e-6);
        cr_assert(fabs(ldexp(chm_octaves(x), -CHM_OCTAVE_BITS) - log2(x)) < 1e-7);
    }
}

static chm_tensor *rounded_bounds(chm_graph *graph, chm_tensor *x, chimera_type type, double scale,
                                  int32_t zero)
{
    return type == CHIMERA_FX32
               ? x
               : chm_quantised(graph, x, chm_quantisation_new(graph->job, type, scale, zero));
}

/* The largest error of a graph whose inputs are in [low, high], and exact on every quantisation
 * here. */
static double error_of(const chm_graph *graph, uint32_t op, double low, double high)
{
    size_t count = 3 * chm_count(graph->inputs[0].tensor);
    double *x = random_values(count, low, high);
    for (size_t i = 0; i < count; i++)
        x[i] = round(x[i] * 32) / 32;
    chm_compile_options options = {.calibration = samples_of(graph, (const double *[]){x}, 3),
                                   .precision = CHM_PRECISION_FX32};
    return compiled_error(graph, &options, op);
}

Test(softmax, is_accurate_in_32_bits)
{
    static const int64_t lengths[] = {1, 10, 257, 5000};
    for (size_t i = 0; i < 4; i++) {
        for (int logarithm = 0; logarithm < 2; logarithm++) {
            chm_graph *graph = chm_graph_new(test_job());
            chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(3, lengths[i]));
            finished(graph, chm_softmax_along(graph, x, 1, (chm_softmax){0.7, logarithm}));
            cr_assert_lt(error_of(graph, CHM_OP_SOFTMAX, -30, 40), logarithm ? 1e-5 : 1e-6);
        }
    }
}

Test(softmax, is_within_a_step_in_8_bits)
{
    for (int logarithm = 0; logarithm < 2; logarithm++) {
        chm_graph *graph = chm_graph_new(test_job());
        chm_tensor *x = rounded_bounds(graph, graph_input(graph, "x", CHM_SHAPE(20, 12)),
                                       CHIMERA_INT8, 0x1p-5, 9);
        chm_tensor *y = chm_softmax_along(graph, x, 1, (chm_softmax){1, logarithm});
        double step = logarithm ? 0.06 : 1 / 256.;
        finished(graph, rounded_bounds(graph, y, CHIMERA_UINT8, step, logarithm ? 255 : 0));
        cr_assert_lt(error_of(graph, CHM_OP_SOFTMAX, -4, 3), 1.01 * step);
    }
}

static chm_graph *norm_graph(int64_t channels, chm_norm norm, chimera_type in, chimera_type out)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(19, channels));
    x = rounded_bounds(graph, x, in, in == CHIMERA_INT8 ? 0x1p-5 : 0x1p-12,
                       in == CHIMERA_INT8 ? -30 : 0);
    chm_tensor *y =
        chm_normalise(graph, x, random_constant(graph, CHM_SHAPE(channels), 1.5),
                      norm.rms ? NULL : random_constant(graph, CHM_SHAPE(channels), 1), norm);
    return finished(graph, rounded_bounds(graph, y, out, out == CHIMERA_INT8 ? 0.04 : 2e-4,
                                          out == CHIMERA_INT8 ? 5 : 0));
}

Test(norm, is_accurate_between_all_formats)
{
    static const chimera_type types[] = {CHIMERA_INT8, CHIMERA_INT16, CHIMERA_FX32};
    static const double bounds[] = {0.0401, 1.5e-3, 2e-5};
    static const int64_t widths[] = {5, 48, 256, 1000};
    for (size_t i = 0; i < 3 * 3 * 4 * 2; i++) {
        chm_norm norm = {.epsilon = 1e-2, .rms = i / 36};
        const chm_graph *graph =
            norm_graph(widths[i / 9 % 4], norm, types[i % 3], types[i / 3 % 3]);
        double error = error_of(graph, CHM_OP_NORM, -2, 4);
        cr_expect_lt(error, bounds[i / 3 % 3], "case %zu: %g", i, error);
    }
}

Test(norm, gives_the_bias_for_a_constant_row)
{
    chm_norm norm = {.epsilon = 1e-12};
    cr_assert_lt(error_of(norm_graph(48, norm, CHIMERA_INT8, CHIMERA_INT16), CHM_OP_NORM, 3, 3),
                 2.1e-4);
    cr_assert_lt(error_of(norm_graph(48, norm, CHIMERA_FX32, CHIMERA_FX32), CHM_OP_NORM, 3, 3),
                 1e-6);
}
