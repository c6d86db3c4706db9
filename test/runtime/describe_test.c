#include "lib/base/numbers.h"
#include "test/runtime/fixture.h"

#include "lib/compiler/runner.h"

#include <math.h>

Test(describe, gives_shapes_formats_and_labels)
{
    fixture *f = dense_fixture();
    cr_assert_eq(load(f), CHIMERA_OK);
    chimera_tensor x, y;
    cr_assert_eq(chimera_input(f->model, 0, &x), CHIMERA_OK);
    cr_assert_str_eq(x.name, "x");
    cr_assert(x.rank == 2 && x.shape[0] == ROWS && x.shape[1] == WIDTH && x.size == sizeof f->x);
    cr_assert(x.type == CHIMERA_FX32 && x.fraction_bits == 30 && x.scale == 0x1p-30F);
    cr_assert_eq(chimera_output(f->model, 0, &y), CHIMERA_OK);
    cr_assert_eq(y.count, (size_t)ROWS * CLASSES);
    cr_assert_eq(chimera_input(f->model, 1, &x), CHIMERA_NO_TENSOR);
    cr_assert_eq(chimera_output(f->model, 1, &y), CHIMERA_NO_TENSOR);
    cr_assert_eq(chimera_input(NULL, 0, &x), CHIMERA_BAD_ARGUMENT);
    cr_assert_eq(chimera_output(f->model, 0, NULL), CHIMERA_BAD_ARGUMENT);
    cr_assert_str_eq(chimera_label(f->model, 2), "c");
    cr_assert_null(chimera_label(f->model, 3));
}

Test(describe, floats_round_to_even_and_saturate)
{
    chimera_tensor tensor = {.count = 6, .type = CHIMERA_INT8, .scale = 0.5F, .zero_point = 10};
    float values[] = {0.25F, 0.75F, -0.75F, 58.5F, 59, -INFINITY};
    int8_t stored[6], wanted[] = {10, 12, 8, 127, 127, -128};
    size_t clipped;
    cr_assert_eq(chimera_from_float(&tensor, values, stored, &clipped), CHIMERA_OK);
    cr_assert_arr_eq(stored, wanted, sizeof wanted);
    cr_assert_eq(clipped, 2);
    cr_assert_eq(chimera_to_float(&tensor, stored, values), CHIMERA_OK);
    cr_assert(values[0] == 0 && values[1] == 1 && values[5] == -69);

    values[0] = 3;
    values[5] = NAN;
    cr_assert_eq(chimera_from_float(&tensor, values, stored, NULL), CHIMERA_NOT_A_NUMBER);
    cr_assert_arr_eq(stored, wanted, sizeof wanted);
    cr_assert_eq(chimera_from_float(&tensor, NULL, stored, NULL), CHIMERA_BAD_ARGUMENT);
    cr_assert_eq(chimera_to_float(&tensor, NULL, values), CHIMERA_BAD_ARGUMENT);
}

static float float_of_random_bits(void)
{
    return (float)chm_float_from_bits((uint64_t)random_values(1, 1, 0x7F800000)[0], 4);
}

/* Scales span all floats, subnormal ones too. A third of the values lie at or beside a tie. */
Test(describe, floats_convert_as_in_double_precision)
{
    for (int trial = 0; trial < 30000; trial++) {
        const bool wide = trial % 2;
        const float drawn = float_of_random_bits();
        chimera_tensor tensor = {.count = 1, .type = wide ? CHIMERA_FX32 : CHIMERA_INT16};
        tensor.scale = wide ? ldexpf(1, ilogbf(drawn)) : drawn;
        tensor.zero_point = wide ? 0 : -7;
        const double top = wide ? INT32_MAX : INT16_MAX, *u = random_values(2, -1.1, 1.1);
        const double steps = u[0] * pow(top, fabs(u[1]));
        float value = trial % 3 == 0   ? float_of_random_bits()
                      : trial % 3 == 1 ? (float)((floor(steps) + 0.5) * tensor.scale)
                                       : (float)(steps * tensor.scale);
        union {
            int16_t narrow;
            int32_t wide;
        } stored;
        cr_assert_eq(chimera_from_float(&tensor, &value, &stored, NULL), CHIMERA_OK);
        double wanted = nearbyint((double)value / tensor.scale) + tensor.zero_point;
        wanted = fmin(fmax(wanted, -top - 1), top);
        cr_assert_eq(wide ? stored.wide : stored.narrow, wanted, "%a / %a", value, tensor.scale);
        cr_assert_eq(chimera_to_float(&tensor, &stored, &value), CHIMERA_OK);
        cr_assert_eq(value, (float)((wanted - tensor.zero_point) * tensor.scale), "%.0f * %a",
                     wanted, tensor.scale);
    }
}

/* y = x rounded to int8 with this scale and zero point. */
static chm_runner *rounding_runner(double scale, int32_t zero)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(6));
    finished(graph,
             chm_quantised(graph, x, chm_quantisation_new(test_job(), CHIMERA_INT8, scale, zero)));
    chm_compiled compiled = chm_compile(graph, &(chm_compile_options){0});
    return chm_runner_new(test_job(), compiled.blob, compiled.blob_size, NULL);
}

Test(describe, counts_the_values_that_int8_will_saturate)
{
    const double scales[] = {0.0123, 3.1e-7, 0.000456789123, 1, 517.25};
    const int32_t zeros[] = {0, -128, 127, 11, -40};
    for (size_t i = 0; i < sizeof scales / sizeof *scales; i++) {
        chm_runner *runner = rounding_runner(scales[i], zeros[i]);
        const double steps[] = {-128.501, -128.499, 0, 127.499, 127.501, 1e9};
        double values[6];
        for (size_t k = 0; k < 6; k++)
            values[k] = (steps[k] - zeros[i]) * scales[i];
        chm_runner_set_inputs(runner, (const double *[]){values});
        size_t clipped = 0;
        cr_assert_eq(chimera_count_clipped(runner->model, "x", &clipped), CHIMERA_OK);
        cr_expect_eq(clipped, 3, "scale %g: %zu", scales[i], clipped);
    }
}

Test(describe, counts_the_values_at_the_ends_of_fixed_point)
{
    fixture *f = counter_fixture();
    size_t clipped;
    cr_assert_eq(load(f), CHIMERA_OK);
    cr_expect_eq(chimera_count_clipped(f->model, "x", &clipped), CHIMERA_UNBOUND);
    prepare(f);
    f->x[0] = INT32_MIN;
    f->x[1] = INT32_MAX - 1;
    f->x[3] = INT32_MAX;
    cr_assert_eq(chimera_count_clipped(f->model, "x", &clipped), CHIMERA_OK);
    cr_expect_eq(clipped, 2);
    cr_expect_eq(chimera_count_clipped(f->model, "y", &clipped), CHIMERA_NO_TENSOR);
    cr_expect_eq(chimera_count_clipped(f->model, "x", NULL), CHIMERA_BAD_ARGUMENT);
}

Test(describe, audio_is_repeated_or_cut)
{
    chimera_tensor tensor = {.count = 7, .type = CHIMERA_INT16, .sample_rate = 16000};
    int16_t clip[] = {1, 2, 3, 4, 5, 6, 7, 8}, repeated[] = {1, 2, 3, 1, 2, 3, 1}, samples[8] = {0};
    cr_assert_eq(chimera_fit_audio(&tensor, clip, 8, samples), CHIMERA_OK);
    cr_assert(samples[6] == 7 && samples[7] == 0);
    cr_assert_eq(chimera_fit_audio(&tensor, samples, 3, samples), CHIMERA_OK);
    cr_assert_arr_eq(samples, repeated, sizeof repeated);
    cr_assert_eq(chimera_fit_audio(&tensor, clip, 0, samples), CHIMERA_WRONG_SIZE);
    tensor.sample_rate = 0;
    cr_assert_eq(chimera_fit_audio(&tensor, clip, 8, samples), CHIMERA_BAD_ARGUMENT);
}
