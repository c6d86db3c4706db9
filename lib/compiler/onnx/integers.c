/* Quotients, remainders and powers, which are exact for whole numbers; and operators on bits. */
#include "lib/compiler/onnx/call.h"

#include <float.h>
#include <math.h>

enum {
    EXPONENT_BITS = 5, /* any larger power of 2 or more saturates */
    LARGEST_EXPONENT = (1 << EXPONENT_BITS) - 1
};

static chm_tensor *import_div(chm_onnx_call *c)
{
    chm_tensor *a = chm_onnx_input(c, 0);
    return chm_onnx_divide(c, a, chm_onnx_input(c, 1));
}

static chm_tensor *import_mod(chm_onnx_call *c)
{
    chm_tensor *a = chm_onnx_input(c, 0), *b = chm_onnx_input(c, 1);
    return chm_onnx_int(c, "fmod", 0) ? chm_onnx_remainder(c, a, b) : chm_onnx_modulo(c, a, b);
}

/* ---- Powers ---- */

static chm_tensor *fixed_power(const chm_onnx_call *c, chm_tensor *x, int exponent)
{
    chm_tensor *power = NULL;
    for (; exponent; exponent /= 2, x = chm_combine(c->graph, CHM_MUL, x, x))
        if (exponent % 2)
            power = power ? chm_combine(c->graph, CHM_MUL, power, x) : x;
    return power;
}

/* By squaring. Only the parity of a huge exponent matters, and a negative one divides. */
static chm_tensor *whole_power(const chm_onnx_call *c, chm_tensor *x, chm_tensor *exponent)
{
    chm_graph *graph = c->graph;
    chm_tensor *one = chm_onnx_integer(c, 1), *two = chm_onnx_integer(c, 2), *power = one;
    chm_tensor *rest = chm_onnx_apply(c, CHM_ABS, exponent);
    chm_tensor *most =
        chm_onnx_affine(c, chm_onnx_remainder(c, rest, two), 1, LARGEST_EXPONENT - 1);
    rest = chm_combine(graph, CHM_MIN, rest, most);
    for (int bit = 0; bit < EXPONENT_BITS; bit++) {
        chm_tensor *half = chm_onnx_divide(c, rest, two);
        chm_tensor *odd = chm_combine(graph, CHM_SUB, rest, chm_onnx_affine(c, half, 2, 0));
        power = chm_combine(graph, CHM_MUL, power, chm_onnx_where(c, odd, x, one));
        x = chm_combine(graph, CHM_MUL, x, x);
        rest = half;
    }
    chm_tensor *negative = chm_combine(graph, CHM_LESS, exponent, chm_onnx_integer(c, 0));
    return chm_onnx_where(c, negative, chm_onnx_divide(c, one, power), power);
}

/* x as whole numbers, if it holds only such: as a constant may, or the result of a cast. */
static chm_tensor *as_integers(const chm_onnx_call *c, chm_tensor *x)
{
    const chm_node *cast = x->producer;
    if (cast && chm_is_unary(cast, CHM_IDENTITY) && !x->quantisation)
        x = cast->inputs[0];
    for (size_t i = 0; x->data && i < chm_count(x); i++)
        if (x->data[i] != trunc(x->data[i]) || fabs(x->data[i]) > INT32_MAX)
            return NULL;
    return x->data ? chm_integer_constant(c->graph, x->shape, x->data) : x->integer ? x : NULL;
}

/* A table of a constant's powers, with the negative ones last, as a gather counts them. Beyond it,
 * those of 2 or more are out of any format's reach. */
static chm_tensor *tabled_power(const chm_onnx_call *c, const chm_tensor *base,
                                chm_tensor *exponent)
{
    enum {
        SPAN = 64
    };
    double *values = chm_folded_values(c->graph, 2 * (size_t)SPAN);
    for (int i = 0; i < 2 * SPAN; i++) {
        const double power = pow(base->data[0], i < SPAN ? i : i - 2 * SPAN);
        values[i] = base->integer ? fmin(trunc(power), INT32_MAX) : fmin(power, FLT_MAX);
    }
    chm_tensor *table = chm_constant(c->graph, CHM_SHAPE(2 * (int64_t)SPAN), values);
    table->integer = base->integer;
    return chm_gather(c->graph, table, chm_onnx_clip(c, exponent, -SPAN, SPAN - 1), 0);
}

static chm_tensor *import_pow(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0), *exponent = chm_onnx_input(c, 1);
    const bool fixed =
        exponent->data && chm_count(exponent) == 1 && exponent->shape.rank <= x->shape.rank;
    chm_tensor *times = x->data && exponent->data ? NULL : as_integers(c, exponent);
    if (times && x->data && chm_count(x) == 1 && x->data[0] >= 2 &&
        x->shape.rank <= times->shape.rank)
        return chm_onnx_wrapped(c, tabled_power(c, x, times));
    if (times && x->integer) {
        const bool few = fixed && exponent->data[0] >= 1 && exponent->data[0] <= LARGEST_EXPONENT;
        return chm_onnx_wrapped(c, few ? fixed_power(c, x, (int)exponent->data[0])
                                       : whole_power(c, x, times));
    }
    chm_tensor *y = fixed ? chm_onnx_power(c, x, exponent->data[0])
                          : chm_combine(c->graph, CHM_POW, x, exponent);
    return x->integer && !y->data ? chm_whole_part(c->graph, y, CHM_TRUNCATE) : y;
}

/* ---- Bits ---- */

typedef enum bit_operator {
    AND,
    OR,
    XOR
} bit_operator;

static int64_t bits_of(double value)
{
    return fabs(value) < 0x1p63 ? (int64_t)value : value > 0 ? INT64_MAX : INT64_MIN;
}

static chm_tensor *import_bitwise(chm_onnx_call *c)
{
    chm_tensor *a = chm_onnx_input(c, 0), *b = chm_onnx_input(c, 1);
    chm_need_constant(c->job, a->data ? b : a, "its inputs");
    const chm_shape shape = chm_joint_shape(c->job, &a->shape, &b->shape);
    a = chm_broadcast(c->graph, a, shape);
    b = chm_broadcast(c->graph, b, shape);
    double *values = chm_folded_values(c->graph, chm_count(a));
    for (size_t i = 0, count = chm_count(a); i < count; i++) {
        const int64_t x = bits_of(a->data[i]), y = bits_of(b->data[i]);
        values[i] = (double)(c->op->variant == AND ? x & y : c->op->variant == OR ? x | y : x ^ y);
    }
    return chm_integer_constant(c->graph, shape, values);
}

static chm_tensor *import_bitwise_not(chm_onnx_call *c)
{
    return chm_onnx_wrapped(c, chm_onnx_affine(c, chm_onnx_input(c, 0), -1, -1));
}

static chm_tensor *import_shift(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0), *places = chm_onnx_input(c, 1);
    chm_need_constant(c->job, places, "the shift");
    /* A negative shift, like one past the type's width, shifts everything out. */
    const double width = chm_onnx_type_of(c->job, c->results[0].type)->bits;
    chm_tensor *negative = chm_combine(c->graph, CHM_LESS, places, chm_onnx_integer(c, 0));
    places =
        chm_onnx_clip(c, chm_onnx_where(c, negative, chm_onnx_integer(c, width), places), 0, width);
    chm_tensor *factor = chm_combine(c->graph, CHM_POW, chm_scalar(c->graph, 2), places);
    factor->integer = true;
    if (chm_onnx_is(c, "direction", "LEFT"))
        return chm_onnx_wrapped(c, chm_combine(c->graph, CHM_MUL, x, factor));
    x = chm_combine(c->graph, CHM_SUB, x, chm_onnx_modulo(c, x, factor));
    return chm_onnx_divide(c, x, factor);
}

const chm_onnx_operator chm_onnx_integers[] = {
    {"BitShift", import_shift, 2, "direction=LEFT|RIGHT", .note = "A constant shift."},
    {"BitwiseAnd", import_bitwise, 2, .note = "Constant inputs.", .variant = AND},
    {"BitwiseNot", import_bitwise_not, .most_inputs = 1},
    {"BitwiseOr", import_bitwise, 2, .note = "Constant inputs.", .variant = OR},
    {"BitwiseXor", import_bitwise, 2, .note = "Constant inputs.", .variant = XOR},
    {"Div", import_div, 2, .scaling = CHM_ONNX_QUOTIENT},
    {"Mod", import_mod, 2, .attributes = "fmod"},
    {"Pow", import_pow, .most_inputs = 2},
    {0},
};
