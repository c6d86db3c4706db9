/* What makes int8 more accurate at no cost. */
#include "lib/compiler/quantise/gptq.h"
#include "test/support/support.h"

#include <math.h>

enum {
    DEPTH = 48,
    FILTERS = 20,
    ROWS = 400,
    CAUSES = 6
};

/* Each row is a mixture of a few patterns, and a little of everything else. */
static double *correlated_rows(size_t rows)
{
    const double *patterns = random_values((size_t)CAUSES * DEPTH, -1, 1);
    const double *amounts = random_values(rows * CAUSES, -1, 1);
    double *x = random_values(rows * DEPTH, -0.05, 0.05);
    for (size_t i = 0; i < rows * DEPTH; i++)
        for (size_t c = 0; c < CAUSES; c++)
            x[i] += amounts[i / DEPTH * CAUSES + c] * patterns[c * DEPTH + i % DEPTH];
    return x;
}

static double squared_error(const double *x, const double *weights, const int16_t *values,
                            double scale)
{
    double sum = 0;
    for (size_t i = 0; i < (size_t)ROWS * FILTERS; i++) {
        double error = 0;
        for (size_t k = 0, at = i % FILTERS * DEPTH; k < DEPTH; k++, at++)
            error += x[i / FILTERS * DEPTH + k] * (weights[at] - values[at] * scale);
        sum += error * error;
    }
    return sum;
}

Test(refine, rounding_against_inputs_beats_rounding_to_nearest_at_any_width)
{
    const double *x = correlated_rows(2 * (size_t)ROWS), *unseen = x + (size_t)ROWS * DEPTH;
    const double *weights = random_values((size_t)FILTERS * DEPTH, -1, 1);
    double gram[DEPTH * DEPTH] = {0}, scales[FILTERS];
    for (size_t row = 0; row < ROWS; row++)
        for (size_t i = 0; i < (size_t)DEPTH * DEPTH; i++)
            gram[i] += x[row * DEPTH + i / DEPTH] * x[row * DEPTH + i % DEPTH];
    for (int limit = 3; limit <= 127; limit = 2 * limit + 1) {
        int16_t fitted[FILTERS * DEPTH], nearest[FILTERS * DEPTH];
        for (size_t f = 0; f < FILTERS; f++)
            scales[f] = 1. / limit;
        chm_round_against_inputs(test_job(), &(chm_rounding){weights, scales, FILTERS, DEPTH, DEPTH,
                                                             limit, gram, fitted, false});
        for (size_t i = 0; i < (size_t)FILTERS * DEPTH; i++) {
            nearest[i] = (int16_t)round(weights[i] * limit);
            cr_assert(fitted[i] >= -limit && fitted[i] <= limit);
        }
        cr_expect_lt(4 * squared_error(unseen, weights, fitted, scales[0]),
                     squared_error(unseen, weights, nearest, scales[0]), "limit %d", limit);
    }
}

/* The SNR that refining adds to int8. Saving the ranges turns it off. */
static double gain_of(const chm_graph *graph, const double *inputs, size_t samples)
{
    chm_compile_options options = {.calibration = samples_of(graph, &inputs, samples),
                                   .precision = CHM_PRECISION_INT8};
    double refined = compiled_snr(graph, &options);
    options.save_ranges = true;
    return refined - compiled_snr(graph, &options);
}

Test(refine, what_a_function_ignores_takes_none_of_the_range)
{
    /* Nine tenths of the hidden range lies where hard swish is 0. */
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(ROWS, DEPTH));
    double *weights = random_values((size_t)FILTERS * DEPTH, -0.3, 0.3), bias[FILTERS] = {-60};
    x = chm_dense(graph, x, chm_constant(graph, CHM_SHAPE(FILTERS, DEPTH), weights),
                  chm_constant(graph, CHM_SHAPE(FILTERS), bias));
    x = chm_apply(graph, x, (chm_unary){CHM_HARD_SWISH, 0, 0});
    finished(graph, chm_dense(graph, x, random_constant(graph, CHM_SHAPE(8, FILTERS), 1), NULL));
    cr_expect_gt(gain_of(graph, random_values(4 * (size_t)ROWS * DEPTH, -1, 1), 4), 8);
}

Test(refine, a_bias_makes_up_for_the_mean_error_of_the_weights)
{
    /* Inputs sit on steps of int8, far from zero, so the weights' error is all there is. */
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(ROWS, DEPTH));
    finished(graph,
             chm_dense(graph, x, random_constant(graph, CHM_SHAPE(FILTERS, DEPTH), 1), NULL));
    double *inputs = random_values((size_t)ROWS * DEPTH, 0, 8);
    for (size_t i = 0; i < (size_t)ROWS * DEPTH; i++)
        inputs[i] = floor(inputs[i]) + (i % 2 ? 248 : 0);
    cr_expect_gt(gain_of(graph, inputs, 1), 20);
}
