#include "ops/core/codes.h"
#include "ops/recurrent/recurrent_kernels.h"
#include "test/support/support.h"

#include <math.h>

typedef struct layer {
    chm_recurrent kind;
    int64_t time, batch, units;
    double weights; /* their magnitude, times the root of the units */
    double first;   /* magnitude of the first state, or 0 for none */
} layer;

static chm_graph *graph_of(layer l)
{
    chm_graph *graph = chm_graph_new(test_job());
    bool lstm = l.kind.cell == CHM_LSTM, gru = l.kind.cell == CHM_GRU;
    int64_t rows = (lstm ? 4 : gru ? 3 : 1) * l.units;
    chm_shape state = CHM_SHAPE(l.batch, l.units);
    chm_tensor *inputs[5] = {graph_input(graph, "gates", CHM_SHAPE(l.time, l.batch, rows))};
    inputs[1] = random_constant(graph, CHM_SHAPE(rows, l.units), l.weights / sqrt((double)l.units));
    inputs[2] = gru ? random_constant(graph, CHM_SHAPE(l.units), 1) : NULL;
    inputs[3] = l.first ? random_constant(graph, state, l.first) : NULL;
    inputs[4] = l.first && lstm ? graph_input(graph, "c", state) : NULL;
    chm_node *node = chm_recur(graph, inputs, l.kind);
    chm_add_output(graph, "last h", node->outputs[1]);
    if (lstm)
        chm_add_output(graph, "last c", node->outputs[2]);
    return finished(graph, node->outputs[0]);
}

static double error_of(layer l, chm_precision precision)
{
    chm_graph *graph = graph_of(l);
    chm_compile_options options = {.calibration = random_samples(graph, 2, -3, 3),
                                   .precision = precision};
    return compiled_error(graph, &options, CHM_OP_RECURRENT);
}

static const layer layers[] = {
    {{.cell = CHM_LSTM}, 25, 1, 48, 2, 0},
    {{.cell = CHM_LSTM, .reverse = true}, 7, 3, 5, 2, 1},
    {{.cell = CHM_LSTM, .cell_clip = 0.75}, 9, 2, 17, 2, 3},
    {{.cell = CHM_LSTM}, 3, 4, 130, 2, 1},
    {{.cell = CHM_GRU}, 12, 2, 33, 2, 0},
    {{.cell = CHM_GRU, .reverse = true}, 4, 1, 3, 2, 3},
    {{.cell = CHM_GRU, .linear_before_reset = true}, 12, 33, 8, 2, 1},
    {{.cell = CHM_RNN}, 10, 2, 21, 1, 1},
    {{.cell = CHM_RNN, .reverse = true}, 1, 1, 1, 1, 0},
};

Test(recurrent, wide_weights_follow_the_reference)
{
    for (size_t i = 0; i < sizeof layers / sizeof *layers; i++) {
        double error = error_of(layers[i], CHM_PRECISION_FX32);
        cr_assert_lt(error, 3e-4, "layer %zu: %g", i, error);
    }
}

Test(recurrent, int8_weights_stay_close)
{
    for (size_t i = 0; i < sizeof layers / sizeof *layers; i++) {
        double error = error_of(layers[i], CHM_PRECISION_INT8);
        cr_assert_lt(error, 0.08, "layer %zu: %g", i, error);
    }
}

/* Every weight is at its largest and every h at 1, so a row's sum would pass 2^31. */
Test(recurrent, a_long_row_does_not_wrap)
{
    enum {
        UNITS = 600
    };
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *inputs[5] = {graph_input(graph, "gates", CHM_SHAPE(3, 1, UNITS)),
                             chm_constant(graph, CHM_SHAPE(UNITS, UNITS),
                                          random_values((size_t)UNITS * UNITS, 0.01, 0.01))};
    finished(graph, chm_recur(graph, inputs, (chm_recurrent){.cell = CHM_RNN})->outputs[0]);
    chm_compile_options options = {.calibration = random_samples(graph, 1, 3, 4),
                                   .precision = CHM_PRECISION_FX32};
    cr_assert_gt(compiled_snr(graph, &options), 80);
}

Test(recurrent, the_cell_may_grow_past_its_last_value)
{
    enum {
        TIME = 600
    };
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *inputs[5] = {graph_input(graph, "gates", CHM_SHAPE(TIME, 1, 4)),
                             chm_constant(graph, CHM_SHAPE(4, 1), random_values(4, 0, 0))};
    finished(graph, chm_recur(graph, inputs, (chm_recurrent){.cell = CHM_LSTM})->outputs[2]);
    double *gates = random_values(4 * (size_t)TIME, 20, 20);
    for (size_t t = TIME / 2 + 1; t < TIME; t++)
        gates[4 * t + 3] = -20;
    chm_compile_options options = {.calibration = samples_of(graph, (const double *[]){gates}, 1),
                                   .precision = CHM_PRECISION_FX32};
    chm_compiled compiled = chm_compile(graph, &options);
    cr_assert_float_eq(run_everywhere(&compiled, options.calibration, false).values[0], 2, 0.05);
}

Test(recurrent, tanh_and_sigmoid_keep_their_bounds)
{
    double tanh_error = 0, sigmoid_error = 0;
    for (int64_t stored = INT32_MIN; stored <= INT32_MAX; stored += 4099) {
        int32_t x = (int32_t)stored, y, one = 1 << 30;
        double real = ldexp(x, -26);
        chm_recurrent_portable.tanh(&y, &x, 26, 1);
        chm_recurrent_portable.gate(&one, &x, 26, 1);
        tanh_error = fmax(tanh_error, fabs(ldexp(y, -30) - tanh(real)));
        sigmoid_error = fmax(sigmoid_error, fabs(ldexp(one, -30) - 1 / (1 + exp(-real))));
    }
    cr_assert_lt(tanh_error, 9e-6);
    cr_assert_lt(sigmoid_error, 4.5e-6);
}
