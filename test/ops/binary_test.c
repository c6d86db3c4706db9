#include "lib/compiler/lower/words.h"
#include "test/ops/forced.h"

static outcome combine(chm_operator binary, const chm_format *formats, chm_shape a, chm_shape b)
{
    forced test = forced_graph();
    chm_tensor *left = forced_input(&test, a, formats[0], NULL);
    chm_tensor *right = forced_input(&test, b, formats[1], NULL);
    chm_tensor *result = chm_combine(test.graph, binary, left, right);
    result->integer = formats[2].type == CHIMERA_INT32;
    return run_forced(&test, result, formats[2]);
}

/* Half a step, and what 31-bit multipliers lose against the inputs' reach. */
static double bound_for(chm_operator binary, const chm_format *formats)
{
    double reach = chm_format_reach(formats[0]) + chm_format_reach(formats[1]);
    double rounding = 0.57;
    if (formats[2].type == CHIMERA_FX32) /* these round to a word, and then to the format */
        rounding = binary == CHM_DIV ? 2.5 : binary >= CHM_MUL ? 1.5 : rounding;
    return rounding + reach * (binary == CHM_PRELU ? 0x1p-24 : 0x1p-30) / formats[2].scale;
}

Test(binary, every_operator_in_every_mixture_of_formats)
{
    for (chm_operator binary = CHM_ADD; binary <= CHM_LESS; binary++) {
        for (int mix = 0; mix < SOME_FORMATS * SOME_FORMATS * SOME_FORMATS && binary != CHM_POW;
             mix++) {
            const chm_format formats[] = {some_formats[mix % SOME_FORMATS],
                                          some_formats[mix / SOME_FORMATS % SOME_FORMATS],
                                          some_formats[mix / SOME_FORMATS / SOME_FORMATS]};
            outcome o = combine(binary, formats, CHM_SHAPE(13, 1), CHM_SHAPE(1, 37));
            double off = steps_off(&o, 0x1p-29);
            cr_expect_leq(off, bound_for(binary, formats), "operator %d, formats %d: %g steps",
                          binary, mix, off);
        }
    }
}

Test(binary, broadcasts_along_any_axes)
{
    const chm_shape full = CHM_SHAPE(3, 5, 7, 600);
    for (int mask = 0; mask < 16; mask++) {
        chm_shape part = full;
        for (int axis = 0; axis < 4; axis++)
            part.dims[axis] = mask >> axis & 1 ? 1 : part.dims[axis];
        outcome o = combine(CHM_MUL, &some_formats[mask % 3], part, full);
        cr_expect_leq(steps_off(&o, 0x1p-29), 1.5, "mask %d", mask);
    }
}

/* Half a step, and what a gain loses in being rounded to 16 bits. */
Test(binary, gains_for_each_channel_use_the_gate)
{
    const chm_format images[] = {{CHIMERA_INT8, 0.03, -100}, {CHIMERA_INT16, 0.0001, 0}};
    const chm_format gains[] = {{CHIMERA_INT8, 1.0 / 255, -128}, chm_fx32(30)};
    for (int mix = 0; mix < 8; mix++) {
        const chm_format formats[] = {images[mix & 1], gains[mix >> 2], images[mix >> 1 & 1]};
        int64_t channels = mix % 3 ? 24 : 700;
        outcome o =
            combine(CHM_MUL, formats, CHM_SHAPE(2, 3, 5, channels), CHM_SHAPE(2, 1, 1, channels));
        cr_expect_leq(steps_off(&o, 0), formats[0].type == CHIMERA_INT8 ? 0.5625 : 2.5, "mix %d",
                      mix);
        /* From int8 to int16, the gains would need more than 16 bits. */
        cr_expect_eq(steps_with_op(&o, CHM_OP_GATE), mix % 4 != 2, "mix %d", mix);
    }
}

Test(binary, int8_sums_use_the_fast_op_when_it_is_precise_enough)
{
    for (chm_operator binary = CHM_ADD; binary <= CHM_SUB; binary++) {
        for (int i = 0; i < 8; i++) {
            chm_format formats[] = {
                some_formats[0], some_formats[1], {CHIMERA_INT8, ldexp(0.2, -3 * i), 17}};
            outcome o = combine(binary, formats, CHM_SHAPE(9000), CHM_SHAPE(9000));
            cr_expect_leq(steps_off(&o, 0), 0.5625);
            cr_expect_eq(steps_with_op(&o, CHM_OP_ADD), i < 5);
        }
    }
}

Test(binary, a_fused_clamp_applies)
{
    for (int i = 0; i < SOME_FORMATS; i++) {
        forced test = forced_graph();
        chm_tensor *a = forced_input(&test, CHM_SHAPE(300), some_formats[i], NULL);
        chm_tensor *b = forced_input(&test, CHM_SHAPE(300), some_formats[i], NULL);
        chm_tensor *sum = chm_combine(test.graph, CHM_ADD, a, b);
        sum->producer->clamp = (chm_range){0, 3};
        outcome o = run_forced(&test, sum, some_formats[i]);
        cr_expect_leq(steps_off(&o, 0), 0.5);
    }
}

Test(binary, whole_numbers_are_exact)
{
    for (chm_operator binary = CHM_ADD; binary <= CHM_LESS; binary++) {
        if (binary == CHM_POW)
            continue;
        outcome o =
            combine(binary, (chm_format[]){CHM_WHOLE_NUMBERS, CHM_WHOLE_NUMBERS, CHM_WHOLE_NUMBERS},
                    CHM_SHAPE(40, 1), CHM_SHAPE(1, 40));
        cr_expect_eq(steps_off(&o, 0), 0, "operator %d", binary);
    }
}

static outcome with_constant(chm_operator binary, chm_format from, chm_format to,
                             const double *values, int64_t count)
{
    forced test = forced_graph();
    chm_tensor *x =
        forced_input(&test, CHM_SHAPE(50, count), from, random_values(50 * (size_t)count, -4, 4));
    chm_tensor *constant = chm_constant(test.graph, CHM_SHAPE(1, count), values);
    return run_forced(&test, chm_combine(test.graph, binary, x, constant), to);
}

Test(binary, constants_of_any_size_leave_the_other_operand_intact)
{
    const double constants[][3] = {
        {0, 0, 0}, {0, -3e38, 0}, {0, -INFINITY, 0}, {1e-12, 0, 3e-12}, {0.3, 0.1, 0.2}};
    const chm_format formats[] = {some_formats[1], chm_fx32(28), CHM_WHOLE_NUMBERS};
    const chm_operator operators[] = {CHM_ADD, CHM_MAX, CHM_LESS};
    for (int i = 0; i < 5; i++) {
        for (int k = 0; k < 9; k++) {
            outcome o =
                with_constant(operators[k / 3], formats[k % 3], chm_fx32(20), constants[i], 3);
            if (i != 3 || operators[k / 3] != CHM_LESS)
                cr_expect_leq(steps_off(&o, 0), 1, "constant %d, case %d: %g", i, k,
                              steps_off(&o, 0));
        }
    }
}

Test(binary, constant_operands)
{
    for (chm_operator binary = CHM_ADD; binary <= CHM_MASK; binary++) {
        for (int i = 0; i < SOME_FORMATS && binary != CHM_POW; i++) {
            for (int64_t count = 1; count < 2000; count *= 40) {
                outcome o = with_constant(binary, some_formats[i], some_formats[i],
                                          random_values((size_t)count, 0.2, 2), count);
                cr_expect_leq(steps_off(&o, 0x1p-26), i < 3 ? 0.51 : 2,
                              "operator %d, format %d: %g", binary, i, steps_off(&o, 0x1p-26));
            }
        }
    }
}

Test(binary, powers)
{
    forced test = forced_graph();
    chm_tensor *a = forced_input(&test, CHM_SHAPE(60, 1), chm_fx32(27), random_values(60, 0, 9));
    chm_tensor *b = forced_input(&test, CHM_SHAPE(1, 60), chm_fx32(29), random_values(60, -3, 3));
    outcome o = run_forced(&test, chm_combine(test.graph, CHM_POW, a, b), chm_fx32(20));
    cr_assert_leq(steps_off(&o, 2e-5), 16);

    test = forced_graph();
    a = forced_input(&test, CHM_SHAPE(6), chm_fx32(27), (double[]){-2, -2, -2, 0, 0, 3});
    b = forced_input(&test, CHM_SHAPE(6), CHM_WHOLE_NUMBERS, (double[]){3, 2, -1, 0, 2, 4});
    o = run_forced(&test, chm_combine(test.graph, CHM_POW, a, b), chm_fx32(20));
    cr_assert_leq(largest_error((double[]){-8, 4, -0.5, 1, 0, 81}, o.actual, 6), 1e-3);
}
