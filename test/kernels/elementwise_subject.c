/* Subjects for the ops that take one element at a time, and both additions. */
#include "ops/elementwise/add.h"
#include "ops/elementwise/convert.h"
#include "ops/elementwise/function.h"
#include "ops/elementwise/spline.h"
#include "ops/elementwise/table.h"
#include "ops/elementwise/wide_add.h"
#include "test/kernels/draws.h"

static uint32_t draw_count(trial *t, bool typical)
{
    uint32_t count = typical ? 16384 : draw_size(t, 1, draw_one_in(t, 8) ? 9000 : 200);
    draw_work(t, count);
    return count;
}

/* Elements of one size may be in place. Otherwise a lane's output ends before its input starts. */
static void draw_operands(trial *t, chimera_type output, chimera_type input, uint32_t count,
                          uint32_t lane)
{
    uint32_t out = chm_type_size(output), in = chm_type_size(input), lag = 0;
    draw_operand(t, 0, output, count);
    draw_operand(t, 1, input, count);
    for (uint32_t at = 0; out != in && at < count; at += lane)
        lag = chm_max(lag + in * at, out * chm_min(at + lane, count)) - in * at;
    draw_trailing(t, 1, lag);
}

static void draw_convert(trial *t, bool typical)
{
    chm_convert_params *p = draw_params(t, sizeof *p);
    p->count = draw_count(t, typical);
    p->widening.zero = draw_word(t);
    p->widening.lift = draw_size(t, 0, 40);
    p->narrowing = typical ? TO_INT8 : draw_narrowing(t);
    chimera_type output = typical ? CHIMERA_INT8 : draw_type(t);
    draw_operands(t, output, typical ? CHIMERA_FX32 : draw_type(t), p->count, CHM_CONVERT_LANE);
}

static void draw_table(trial *t, bool typical)
{
    chm_table_params *p = draw_params(t, sizeof *p);
    chimera_type type = typical ? CHIMERA_INT8 : draw_type(t);
    p->count = draw_count(t, typical);
    draw_operands(t, type, draw_one_in(t, 2) ? CHIMERA_INT8 : CHIMERA_UINT8, p->count,
                  CHM_TABLE_LANE);
    draw_operand(t, 2, type, 256);
}

static void draw_table_int16(trial *t, bool typical)
{
    chm_table_params *p = draw_params(t, sizeof *p);
    p->count = draw_count(t, typical);
    p->index.origin = typical ? INT16_MIN : draw_between(t, INT16_MIN, INT16_MAX);
    p->index.shift = typical ? 4 : draw_size(t, 0, 15);
    p->index.last = typical ? 4095 : draw_size(t, 0, 4095);
    draw_operands(t, CHIMERA_INT8, CHIMERA_INT16, p->count, CHM_TABLE_LANE);
    draw_operand(t, 2, CHIMERA_INT8, p->index.last + 1);
}

static void draw_function(trial *t, bool typical)
{
    chm_function_params *p = draw_params(t, sizeof *p);
    p->count = draw_count(t, typical);
    p->segments = typical ? 32 : 8U << draw_size(t, 0, 7);
    p->degree = typical ? 5 : draw_size(t, 0, CHM_MAX_DEGREE);
    p->narrowing = typical ? UNCHANGED : draw_narrowing(t);
    chimera_type output = typical ? CHIMERA_FX32 : draw_type(t);
    draw_operands(t, output, typical ? CHIMERA_FX32 : draw_type(t), p->count, CHM_FUNCTION_LANE);
    int32_t *starts = draw_operand(t, 2, CHIMERA_INT32, p->segments * (p->degree + 3));
    if (typical || draw_one_in(t, 2))
        for (uint32_t i = 0; i < p->segments; i++)
            starts[i] = (int32_t)(UINT32_MAX / p->segments * i ^ 0x80000000U);
}

static void draw_add(trial *t, bool typical)
{
    chm_add_params *p = draw_params(t, sizeof *p);
    bool wild = !typical && draw_one_in(t, 4);
    p->count = draw_count(t, typical);
    uint32_t bits = wild ? 31 : draw_size(t, 20, 25);
    for (int i = 0; i < 2; i++)
        p->rule.multipliers[i] = draw_word(t) >> (31 - bits);
    p->rule.bias = wild ? draw_word(t) : draw_between(t, -(1 << 20), 1 << 20);
    p->rule.shift = wild ? draw_size(t, 0, 40) : draw_size(t, 13, bits + 1);
    p->rule.low = wild ? draw_word(t) : draw_between(t, -128, -100);
    p->rule.high = wild ? draw_word(t) : draw_between(t, 100, 127);
    for (uint32_t i = 0; i < 3; i++)
        draw_operand(t, i, CHIMERA_INT8, p->count);
    draw_in_place(t, draw_size(t, 1, 2));
}

static int16_t draw_halfword(trial *t)
{
    return (int16_t)(draw_word(t) >> 16);
}

static chimera_type draw_halfword_type(trial *t, bool typical)
{
    return typical || !draw_one_in(t, 3) ? CHIMERA_INT16 : CHIMERA_INT8;
}

static void draw_wide_add(trial *t, bool typical)
{
    chm_wide_add_params *p = draw_params(t, sizeof *p);
    chimera_type output = draw_halfword_type(t, typical);
    int32_t most = output == CHIMERA_INT8 ? INT8_MAX : INT16_MAX;
    p->count = draw_count(t, typical);
    for (int i = 0; i < 2; i++)
        p->multipliers[i] = draw_halfword(t);
    p->bias = draw_word(t);
    p->shift = draw_one_in(t, 4) ? draw_size(t, 0, 31) : output == CHIMERA_INT8 ? 23 : 15;
    p->low = (int16_t)(draw_one_in(t, 3) ? draw_between(t, -most, 0) : -most - 1);
    p->high = (int16_t)(draw_one_in(t, 3) ? draw_between(t, 0, most) : most);
    draw_operand(t, 0, output, p->count);
    for (uint32_t i = 1; i < 3; i++)
        draw_operand(t, i, draw_halfword_type(t, typical), p->count);
    draw_in_place(t, draw_size(t, 1, 2));
}

static void draw_spline(trial *t, bool typical)
{
    chm_spline_params *p = draw_params(t, sizeof *p);
    bool wild = draw_one_in(t, 4);
    p->count = draw_count(t, typical);
    p->bits = draw_size(t, 0, CHM_SPLINE_MOST_BITS);
    int16_t *limits[] = {&p->least, &p->low, &p->high, &p->most};
    for (int32_t i = 0; i < 4; i++)
        *limits[i] =
            (int16_t)(wild ? draw_halfword(t) : (i - 2) * 16384 + draw_between(t, 0, 16383));
    for (int side = 0; side < 2; side++) {
        p->wholes[side] = draw_halfword(t);
        p->fractions[side] = (int16_t)(draw_halfword(t) & INT16_MAX);
    }
    draw_operands(t, draw_halfword_type(t, typical), CHIMERA_INT16, p->count, CHM_SPLINE_LANE);
    draw_operand(t, 2, CHIMERA_INT16, (size_t)CHM_SPLINE_TERMS * CHM_SPLINE_SEGMENTS);
}

const subject spline_subject = {"spline", &chimera_op_spline, draw_spline};
const subject wide_add_subject = {"wide_add", &chimera_op_wide_add, draw_wide_add};
const subject convert_subject = {"convert", &chimera_op_convert, draw_convert};
const subject table_subject = {"table", &chimera_op_table, draw_table};
const subject table_int16_subject = {"table_int16", &chimera_op_table, draw_table_int16};
const subject function_subject = {"function", &chimera_op_function, draw_function};
const subject add_subject = {"add", &chimera_op_add, draw_add};
