#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "lib/compiler/lower/lower.h"
#include "ops/elementwise/function.h"
#include "test/ops/forced.h"

#include <string.h>

static outcome apply(chm_unary unary, chm_format from, chm_format to, int64_t count)
{
    forced test = forced_graph();
    chm_tensor *x = forced_input(&test, CHM_SHAPE(count), from, NULL);
    return run_forced(&test, chm_apply(test.graph, x, unary), to);
}

static const chm_unary IDENTITY = {CHM_IDENTITY, 0, 0};

static const chm_unary curves[] = {
    {CHM_ELU, 0.7, 0},     {CHM_POWER, 0.5, 0},  {CHM_POWER, -0.5, 0},   {CHM_POWER, -1, 0},
    {CHM_POWER, 3, 0},     {CHM_SIGN, 0, 0},     {CHM_EXP, 0, 0},        {CHM_LOG, 0, 0},
    {CHM_SIN, 0, 0},       {CHM_COS, 0, 0},      {CHM_ERF, 0, 0},        {CHM_TANH, 0, 0},
    {CHM_SIGMOID, 0, 0},   {CHM_SOFTPLUS, 0, 0}, {CHM_HARD_SWISH, 0, 0}, {CHM_GELU, 0, 0},
    {CHM_GELU_TANH, 0, 0},
};

static const chm_unary exact[] = {
    {CHM_IDENTITY, 0, 0}, {CHM_AFFINE, -0.3, 0}, {CHM_AFFINE, 1.7, -2.2}, {CHM_CLIP, 0, INFINITY},
    {CHM_CLIP, -1, 2.5},  {CHM_LEAKY, 0.1, 0},   {CHM_LEAKY, 1.5, 0},     {CHM_LEAKY, -0.5, 0},
    {CHM_ABS, 0, 0},      {CHM_POWER, 2, 0},
};

Test(unary, plain_arithmetic_needs_no_polynomials)
{
    for (size_t i = 0; i < sizeof exact / sizeof *exact; i++) {
        for (int pair = 0; pair < SOME_FORMATS * SOME_FORMATS; pair++) {
            chm_format from = some_formats[pair / SOME_FORMATS];
            chm_format to = some_formats[pair % SOME_FORMATS];
            outcome o = apply(exact[i], from, to, 500);
            /* Multipliers have 31 bits, against the input's reach; a square is rounded twice. */
            double slack = 0x1p-29 * chm_format_reach(from) / to.scale;
            slack += exact[i].function == CHM_POWER && to.type == CHIMERA_FX32;
            cr_expect_leq(steps_off(&o, 0x1p-30), 0.51 + slack, "function %zu, formats %d: %g", i,
                          pair, steps_off(&o, 0x1p-30));
            cr_expect_eq(steps_with_op(&o, CHM_OP_FUNCTION), 0);
        }
    }
}

Test(unary, signed_and_unsigned_bytes_convert_exactly)
{
    chm_format with_sign = {CHIMERA_INT8, 0.0173, 3}, without = {CHIMERA_UINT8, 0.0173, 131};
    for (int i = 0; i < 2; i++) {
        forced test = forced_graph();
        chm_tensor *x = forced_input(&test, CHM_SHAPE(2, 2000), i ? with_sign : without, NULL);
        chm_tensor *y = chm_reshape(test.graph, x, CHM_SHAPE(4000));
        outcome o = run_forced(&test, y, i ? without : with_sign);
        cr_assert_eq(steps_with_op(&o, CHM_OP_CONVERT), 1);
        cr_assert_eq(steps_off(&o, 0), 0);
    }
}

Test(unary, an_identity_in_one_format_computes_nothing)
{
    outcome o = apply(IDENTITY, some_formats[2], some_formats[2], 10);
    cr_assert_eq(steps_off(&o, 0), 0);
    cr_assert_eq(steps_with_op(&o, CHM_OP_COPY), o.program->instruction_count);
}

Test(unary, curves_meet_their_bounds_over_the_whole_format)
{
    for (size_t i = 0; i < sizeof curves / sizeof *curves; i++) {
        for (int pair = 0; pair < SOME_FORMATS * SOME_FORMATS; pair++) {
            chm_format from = some_formats[pair / SOME_FORMATS];
            chm_format to = some_formats[pair % SOME_FORMATS];
            outcome o = apply(curves[i], from, to, to.type == CHIMERA_INT8 ? 2000 : 10000);
            bool wide = to.type == CHIMERA_FX32 && from.type != CHIMERA_INT8;
            double off = steps_off(&o, wide ? 0x1p-19 : 0);
            if (wide && (curves[i].function == CHM_SIN || curves[i].function == CHM_COS))
                off -= 0x1p-29 * chm_format_reach(from) / to.scale; /* a turn has 31 bits */
            cr_expect_leq(off,
                          from.type == CHIMERA_INT8 ? 0.501
                          : wide                    ? 16
                                                    : 0.7,
                          "curve %zu, formats %d: %g steps", i, pair, off);
        }
    }
}

Test(unary, common_curves_need_few_segments)
{
    const chm_function common[] = {CHM_EXP, CHM_TANH, CHM_SIGMOID, CHM_GELU, CHM_LOG};
    for (size_t i = 0; i < sizeof common / sizeof *common; i++) {
        outcome o = apply((chm_unary){common[i], 0, 0}, chm_fx32(26), chm_fx32(26), 10);
        const chm_function_params *params = o.program->instructions[0]->params;
        cr_expect_leq(params->segments, common[i] == CHM_LOG ? 64 : 32, "%zu: %u", i,
                      params->segments);
    }
}

Test(unary, a_narrow_feature_in_a_wide_format_is_found)
{
    outcome o = apply((chm_unary){CHM_GELU, 0, 0}, chm_fx32(10), chm_fx32(26), 20000);
    cr_assert_leq(steps_off(&o, 0x1p-19), 16);
}

Test(unary, rounding_is_exact_however_many_steps)
{
    const chm_function roundings[] = {CHM_FLOOR, CHM_CEIL, CHM_ROUND, CHM_TRUNCATE};
    const chm_format formats[] = {chm_fx32(1),  chm_fx32(2),  chm_fx32(12),
                                  chm_fx32(30), chm_fx32(31), some_formats[2]};
    for (int i = 0; i < 4; i++) {
        for (int k = 0; k < 6; k++) {
            outcome o = apply((chm_unary){roundings[i], 0, 0}, formats[k], CHM_WHOLE_NUMBERS, 3000);
            cr_expect_eq(steps_off(&o, 0), 0, "rounding %d, format %d", i, k);
        }
    }
}

Test(unary, rounding_between_other_functions_stays_exact)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(500));
    x = chm_apply(graph, x, (chm_unary){CHM_AFFINE, 4096, 0});
    x = chm_apply(graph, x, (chm_unary){CHM_FLOOR, 0, 0});
    finished(graph, chm_apply(graph, x, (chm_unary){CHM_AFFINE, 0.25, 0}));
    chm_compile_options options = {.calibration = random_samples(graph, 1, -1, 1),
                                   .precision = CHM_PRECISION_FX32};
    cr_assert_gt(compiled_snr(graph, &options), 150);
}

Test(unary, large_int16_tensors_use_a_spline_or_table_unless_the_curve_is_steep)
{
    outcome o = apply((chm_unary){CHM_GELU, 0, 0}, some_formats[2], some_formats[1], 5000);
    cr_assert_eq(steps_with_op(&o, CHM_OP_SPLINE), 1);
    cr_assert_leq(steps_off(&o, 0), 0.55);
    o = apply((chm_unary){CHM_SIGN, 0, 0}, some_formats[2], (chm_format){CHIMERA_INT8, 0.25, 0},
              5000);
    cr_assert_eq(steps_with_op(&o, CHM_OP_FUNCTION), 0);
    cr_assert_leq(steps_off(&o, 0), 0.55);
    o = apply((chm_unary){CHM_LOG, 0, 0}, some_formats[2], some_formats[1], 5000);
    cr_assert_eq(steps_with_op(&o, CHM_OP_FUNCTION), 1);
    cr_assert_leq(steps_off(&o, 0), 0.7);
}

Test(unary, sines_of_many_periods)
{
    const chm_format formats[] = {chm_fx32(19), {CHIMERA_INT16, 0.11, 0}};
    for (int i = 0; i < 2; i++) {
        outcome o = apply((chm_unary){i ? CHM_COS : CHM_SIN, 0, 0}, formats[i], chm_fx32(30), 5000);
        cr_expect_leq(steps_off(&o, 0) * o.step, i ? 1e-4 : 1e-5);
    }
}

Test(unary, whole_numbers_are_fitted_over_their_range)
{
    forced test = forced_graph();
    chm_tensor *x =
        forced_input(&test, CHM_SHAPE(500), CHM_WHOLE_NUMBERS, random_values(500, -100, 100));
    x->has_range = true;
    x->range = (chm_range){-100, 100};
    outcome o =
        run_forced(&test, chm_apply(test.graph, x, (chm_unary){CHM_LOG, 0, 0}), chm_fx32(27));
    cr_assert_leq(steps_off(&o, 0x1p-19), 16);
}

Test(unary, a_source_table_is_indexed_from_the_lowest_value)
{
    forced test = forced_graph();
    const chm_quantisation *quantisation =
        chm_quantisation_new(test_job(), CHIMERA_UINT8, 0.5, 100);
    chm_tensor *x = forced_input(&test, CHM_SHAPE(2000), chm_quantised_format(quantisation), NULL);
    x->quantisation = quantisation;
    outcome o =
        run_forced(&test, chm_look_up(test.graph, x, random_values(256, -4, 4)), some_formats[0]);
    cr_assert_leq(steps_off(&o, 0), 0.5);
}

static double sine(const void *context, double x)
{
    (void)context;
    return sin(x);
}

static void fit_a_fast_sine(chm_job *job, void *argument)
{
    (void)argument;
    forced test = forced_graph();
    chm_tensor *x = forced_input(&test, CHM_SHAPE(10), chm_fx32(8), NULL);
    chm_program *program = chm_lower(job, finished(test.graph, x), CHM_TUNE_HOST);
    chm_lower_curve(program, chm_temporary(program, chm_fx32(30), 10), program->ports[0],
                    (chm_curve){sine, NULL}, 0x1p23);
}

Test(unary, a_curve_that_cannot_be_fitted_is_refused)
{
    cr_assert_not_null(strstr(failure_of(fit_a_fast_sine, NULL), "varies too fast"));
}
