/* Reductions, pools and matrix products. */
#include "test/ops/forced.h"

static outcome reduce(chm_reduction reduction, chm_shape shape, chm_format from, chm_format to,
                      bool last_index)
{
    forced test = forced_graph();
    chm_tensor *x = forced_input(&test, shape, from, NULL);
    return run_forced(&test, chm_reduced(test.graph, x, reduction, 2, last_index), to);
}

/* Dense and strided lines; short ones, and ones that take several steps. */
static const chm_shape line_shapes[] = {
    {3, {70, 9, 1}}, {3, {3, 9, 70}}, {3, {2, 20000, 1}}, {3, {1, 1100, 33}}};

Test(reduce, values_in_every_pair_of_formats)
{
    for (chm_reduction reduction = CHM_SUM; reduction <= CHM_SMALLEST; reduction++) {
        for (int pair = 0; pair < SOME_FORMATS * SOME_FORMATS; pair++) {
            for (int i = 0; i < (pair % 6 ? 2 : 4); i++) {
                chm_format to = some_formats[pair % SOME_FORMATS];
                outcome o =
                    reduce(reduction, line_shapes[i], some_formats[pair / SOME_FORMATS], to, false);
                cr_expect_leq(steps_off(&o, 0x1p-30), to.type == CHIMERA_FX32 ? 1.5 : 0.51,
                              "reduction %d, formats %d, shape %d", reduction, pair, i);
            }
        }
    }
}

Test(reduce, indices_of_the_first_or_last_extreme)
{
    for (int i = 0; i < 4; i++) {
        for (int k = 0; k < 8; k++) {
            outcome o = reduce(k & 1 ? CHM_ARGMAX : CHM_ARGMIN, line_shapes[i],
                               some_formats[k & 2 ? 1 : 3], CHM_WHOLE_NUMBERS, k & 4);
            cr_expect_eq(steps_off(&o, 0), 0, "shape %d, case %d", i, k);
        }
    }
}

Test(reduce, whole_numbers_are_exact)
{
    for (chm_reduction reduction = CHM_SUM; reduction <= CHM_SMALLEST; reduction++) {
        forced test = forced_graph();
        chm_tensor *x =
            forced_input(&test, CHM_SHAPE(50, 7), CHM_WHOLE_NUMBERS, random_values(350, -1e8, 1e8));
        chm_tensor *y = chm_reduced(test.graph, x, reduction, 2, false);
        y->integer = true;
        outcome o = run_forced(&test, y, CHM_WHOLE_NUMBERS);
        cr_expect_eq(steps_off(&o, 0), 0, "reduction %d", reduction);
    }
}

static const chm_pool pools[] = {
    {.window = {{2, 2}, {2, 2}, {1, 1}, {0, 0}, {0, 0}}},
    {.window = {{3, 2}, {1, 3}, {2, 2}, {2, 1}, {1, 2}}},
    {.window = {{3, 3}, {2, 2}, {1, 1}, {1, 1}, {1, 1}}, .count_padding = true},
    {.window = {{4, 4}, {2, 3}, {1, 1}, {1, 0}, {3, 2}},
     .count_padding = true,
     .uncounted = {2, 2}},
    {.window = {{9, 11}, {1, 1}, {1, 1}, {0, 0}, {0, 0}}},
};

Test(pool, windows_in_every_pair_of_formats)
{
    for (size_t i = 0; i < 2 * (sizeof pools / sizeof *pools); i++) {
        for (int pair = 0; pair < SOME_FORMATS * SOME_FORMATS; pair++) {
            chm_format from = some_formats[pair / SOME_FORMATS];
            chm_format to = some_formats[pair % SOME_FORMATS];
            chm_pool pool = pools[i / 2];
            pool.average = i % 2;
            forced test = forced_graph();
            chm_tensor *x =
                forced_input(&test, CHM_SHAPE(2, 9, 11, pair == 6 ? 530 : 19), from, NULL);
            chm_tensor *y = chm_pooled(test.graph, x, &pool);
            y->producer->clamp.low = pair % 2 ? -1 : y->producer->clamp.low;
            outcome o = run_forced(&test, y, to);
            /* An average of 16 words drops 4 bits from each. */
            double dropped = from.type == CHIMERA_FX32 && pool.average ? 16 * from.scale : 0;
            cr_expect_leq(steps_off(&o, 0x1p-23), 0.51 + dropped / to.scale,
                          "pool %zu, formats %d: %g", i, pair, steps_off(&o, 0x1p-23));
        }
    }
}

static const double *tflite_average(chimera_type type, int32_t zero, const double *stored)
{
    forced test = forced_graph();
    const chm_quantisation *quantisation = chm_quantisation_new(test_job(), type, 1, zero);
    double values[6];
    for (int i = 0; i < 6; i++)
        values[i] = stored[i] - zero;
    chm_tensor *x =
        forced_input(&test, CHM_SHAPE(1, 1, 2, 3), chm_quantised_format(quantisation), values);
    x->quantisation = quantisation;
    chm_pool pool = {.window = {{1, 2}, {1, 1}, {1, 1}, {0, 0}, {0, 0}}, .average = true};
    chm_tensor *y = chm_pooled(test.graph, x, &pool);
    y->producer->tflite = true;
    return run_forced(&test, y, chm_quantised_format(quantisation)).actual;
}

Test(pool, tflite_rounds_stored_values_away_from_zero)
{
    const double *y = tflite_average(CHIMERA_INT8, 10, (double[]){1, -1, 20, 2, -2, 21});
    cr_assert_eq(largest_error((double[]){2 - 10, -2 - 10, 21 - 10}, y, 3), 0);
    y = tflite_average(CHIMERA_UINT8, 10, (double[]){1, 100, 200, 2, 101, 201});
    cr_assert_eq(largest_error((double[]){2 - 10, 101 - 10, 201 - 10}, y, 3), 0);
}

Test(matmul, every_pair_of_formats)
{
    for (int pair = 0; pair < SOME_FORMATS * SOME_FORMATS; pair++) {
        chm_format formats[] = {some_formats[pair / SOME_FORMATS],
                                some_formats[pair % SOME_FORMATS]};
        forced test = forced_graph();
        chm_tensor *a = forced_input(&test, CHM_SHAPE(pair % 3 ? 3 : 1, 7, 45), formats[0], NULL);
        chm_tensor *b = forced_input(&test, CHM_SHAPE(pair % 2 ? 3 : 1, 45, 21), formats[1], NULL);
        double reach = 45 * chm_format_range(formats[0]).high * chm_format_range(formats[1]).high;
        chm_format to =
            pair % 4 ? chm_fx32_for(reach) : (chm_format){CHIMERA_INT8, reach / 2000, 5};
        outcome o = run_forced(&test, chm_matmul(test.graph, a, b), to);
        cr_expect_leq(steps_off(&o, 0), pair % 4 ? 8 : 0.51, "formats %d: %g", pair,
                      steps_off(&o, 0));
    }
}

Test(matmul, the_largest_words_do_not_wrap)
{
    forced test = forced_graph();
    const double *lowest = random_values(64, -1, -1);
    chm_tensor *a = forced_input(&test, CHM_SHAPE(1, 64), chm_fx32(31), lowest);
    chm_tensor *b = forced_input(&test, CHM_SHAPE(64, 1), chm_fx32(31), lowest);
    cr_assert_eq(run_forced(&test, chm_matmul(test.graph, a, b), chm_fx32(20)).actual[0], 64);
}

/* 5 / 4 is 2.5, rounded to 3, then 1.5, rounded to 2. */
Test(matmul, tflite_rounds_twice)
{
    for (int tflite = 0; tflite < 2; tflite++) {
        forced test = forced_graph();
        chm_format ones = {CHIMERA_INT8, 1, 0};
        chm_tensor *a = forced_input(&test, CHM_SHAPE(1, 2), ones, (double[]){1, 2});
        chm_tensor *b = forced_input(&test, CHM_SHAPE(2, 1), ones, (double[]){1, 2});
        chm_tensor *y = chm_matmul(test.graph, a, b);
        for (chm_node *node = test.graph->first; node; node = node->next)
            node->tflite = tflite && node->kind == CHM_MATMUL;
        outcome o = run_forced(&test, y, (chm_format){CHIMERA_INT8, 4, 0});
        cr_assert_eq(o.actual[0], tflite ? 8 : 4);
    }
}
