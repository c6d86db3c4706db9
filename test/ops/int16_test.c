/* The quick ops for 16-bit activations, and tables of embeddings, against the float reference. */
#include "lib/compiler/quantise/quantise.h"
#include "test/ops/forced.h"

enum {
    EVERY_INT16 = 1 << 16
};

static outcome curve_of_every_int16(chm_unary unary, double reach, chm_format to, int bits)
{
    const chm_format from = {CHIMERA_INT16, reach / 32768, 0};
    double *values = chm_alloc(test_job(), EVERY_INT16, sizeof *values);
    for (int i = 0; i < EVERY_INT16; i++)
        values[i] = chm_decode(from, i + INT16_MIN);
    forced test = forced_graph();
    chm_tensor *y =
        chm_apply(test.graph, forced_input(&test, CHM_SHAPE(EVERY_INT16), from, values), unary);
    y->producer->bits = bits;
    return run_forced(&test, y, to);
}

Test(int16, activations_run_as_splines_within_their_bounds)
{
    const chm_function functions[] = {CHM_GELU, CHM_GELU_TANH, CHM_HARD_SWISH, CHM_SOFTPLUS};
    for (size_t f = 0; f < sizeof functions / sizeof *functions; f++) {
        for (int reach = 4; reach <= 400; reach *= 10) {
            chm_unary unary = {functions[f], 0, 0};
            chm_format wide = {CHIMERA_INT16, reach * 1.01 / 32768, 0};
            outcome o = curve_of_every_int16(unary, reach, wide, CHM_ROW_SCALED);
            cr_expect_eq(steps_with_op(&o, CHM_OP_SPLINE), 1, "%zu over %d", f, reach);
            cr_expect_leq(steps_off(&o, 0), 3);
            o = curve_of_every_int16(unary, reach, (chm_format){CHIMERA_INT8, reach / 500.0, -50},
                                     16);
            cr_expect_eq(steps_with_op(&o, CHM_OP_SPLINE), 1, "%zu over %d", f, reach);
            cr_expect_leq(steps_off(&o, 0), 0.7);
        }
    }
}

Test(int16, a_spline_saturates_and_does_not_wrap)
{
    const chm_format narrow = {CHIMERA_INT16, 10.0 / 32768, 0};
    outcome o = curve_of_every_int16((chm_unary){CHM_GELU, 0, 0}, 60, narrow, CHM_ROW_SCALED);
    cr_assert_eq(steps_with_op(&o, CHM_OP_SPLINE), 1);
    cr_expect_leq(steps_off(&o, 1.0 / 2048), 3);
}

Test(int16, other_functions_and_widths_keep_their_exact_ops)
{
    const chm_format unit = {CHIMERA_INT16, 1.0 / 32000, 0};
    outcome o = curve_of_every_int16((chm_unary){CHM_SIN, 0, 0}, 24, unit, CHM_ROW_SCALED);
    cr_expect_eq(steps_with_op(&o, CHM_OP_SPLINE), 0);
    cr_expect_leq(steps_off(&o, 0), 0.7);
    o = curve_of_every_int16((chm_unary){CHM_TANH, 0, 0}, 4, unit, 16);
    cr_expect_eq(steps_with_op(&o, CHM_OP_SPLINE), 0);
}

Test(int16, sums_of_any_narrow_formats_are_within_two_quanta)
{
    const chm_format formats[] = {
        {CHIMERA_INT16, 0.00021, 0}, {CHIMERA_INT16, 0.00034, 0}, {CHIMERA_INT8, 0.051, -23}};
    for (size_t i = 0; i < 26; i++) {
        forced test = forced_graph();
        chm_tensor *a = forced_input(&test, CHM_SHAPE(9001), formats[i % 3], NULL);
        chm_tensor *b = forced_input(&test, CHM_SHAPE(9001), formats[i / 3 % 3], NULL);
        outcome o = run_forced(&test, chm_combine(test.graph, i % 2 ? CHM_ADD : CHM_SUB, a, b),
                               formats[i / 9]);
        cr_expect_eq(steps_with_op(&o, CHM_OP_WIDE_ADD), 1, "%zu", i);
        cr_expect_leq(steps_off(&o, 0), i / 9 == 2 ? 0.52 : 2, "%zu", i);
    }
}

enum {
    WORDS = 600,
    LENGTH = 64,
    TOKENS = 50
};

/* Rows differ a thousandfold in size. */
static chm_graph *embedding(void)
{
    chm_graph *g = chm_graph_new(test_job());
    double *rows = random_values((size_t)WORDS * LENGTH, -1, 1);
    for (size_t i = 0; i < (size_t)WORDS * LENGTH; i++)
        rows[i] *= (i / LENGTH % 2 ? 1e-3 : 1);
    chm_tensor *tokens = graph_input(g, "tokens", CHM_SHAPE(TOKENS));
    tokens->integer = true;
    return finished(g, chm_gather(g, chm_constant(g, CHM_SHAPE(WORDS, LENGTH), rows), tokens, 0));
}

Test(int16, embeddings_take_the_bytes_that_the_aim_needs)
{
    static const struct {
        double min_snr;
        size_t bytes;
        double snr;
    } aims[] = {{0, 1, 44}, {60, 2, 85}, {90, 4, 100}};
    double tokens[TOKENS];
    for (size_t i = 0; i < TOKENS; i++)
        tokens[i] = (double)(i * 37 % WORDS);
    chm_graph *g = embedding();
    for (size_t a = 0; a < sizeof aims / sizeof *aims; a++) {
        chm_compile_options options = {.calibration = samples_of(g, (const double *[]){tokens}, 1),
                                       .min_snr = aims[a].min_snr};
        chm_compiled compiled = chm_compile(g, &options);
        cr_expect_eq(compiled.blob_size / WORDS / LENGTH, aims[a].bytes);
        const double *want = run_reference(g, options.calibration, false).values;
        const double *got = run_everywhere(&compiled, options.calibration, false).values;
        for (size_t at = 0; at < (size_t)TOKENS * LENGTH; at += LENGTH)
            cr_expect_gt(snr_db(want + at, got + at, LENGTH), aims[a].snr, "aim %zu at %zu", a, at);
    }
}
