/* Casts, and the arithmetic that depends on element types. */
#include "lib/base/numbers.h"
#include "lib/compiler/onnx/call.h"

#include <math.h>

static double nearest_bfloat(double value)
{
    const uint64_t bits = chm_float_to_bits(value, 4);
    return isnan(value) ? value : chm_bfloat_from_bits((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

/* The extremes of int64 mean "without end", and stay so. */
static double low_bits(double value, chm_range range)
{
    const double period = range.high - range.low + 1;
    const double rest = fmod(value, period);
    return !(fabs(value) < 0x1p63) ? value
           : rest < range.low      ? rest + period
           : rest > range.high     ? rest - period
                                   : rest;
}

static double stored_value(int64_t code, const chm_onnx_type *type, chm_range range, double value)
{
    if (type->kind != 'f')
        return type->bits < 64 ? low_bits(trunc(value), range) : trunc(value);
    if (type->bits != 16)
        return type->bits == 32 ? (float)value : value;
    return code == CHM_ONNX_BFLOAT16 ? nearest_bfloat(value)
                                     : chm_float_from_bits(chm_float_to_bits(value, 2), 2);
}

chm_tensor *chm_onnx_in_type(const chm_onnx_call *c, chm_tensor *constant, int64_t code)
{
    const chm_onnx_type *type = chm_onnx_type_of(c->job, code);
    const chm_range range = chm_onnx_type_range(type);
    const size_t count = chm_count(constant);
    const double *old = constant->data;
    size_t same = 0; /* weights that were only moved need no copy */
    while (same < count && stored_value(code, type, range, old[same]) == old[same])
        same++;
    double *values = same < count ? chm_folded_values(c->graph, count) : NULL;
    for (size_t i = 0; values && i < count; i++)
        values[i] = stored_value(code, type, range, old[i]);
    chm_tensor *result = chm_constant(c->graph, constant->shape, values ? values : old);
    result->integer = type->kind != 'f';
    return result;
}

void chm_onnx_fit_type(const chm_onnx_call *c, chm_onnx_value *result)
{
    chm_tensor *x = result->tensor;
    const bool whole = chm_onnx_type_of(c->job, result->type)->kind != 'f';
    if (x->data && (whole || !x->quantisation)) {
        result->tensor = chm_onnx_in_type(c, x, result->type);
    } else if (whole != x->integer) {
        result->tensor = chm_onnx_apply(c, whole ? CHM_TRUNCATE : CHM_IDENTITY, x);
        result->tensor->integer = whole;
    }
}

chm_tensor *chm_onnx_divide(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b)
{
    chm_tensor *quotient = chm_combine(c->graph, CHM_DIV, a, b);
    if (!a->integer || !b->integer)
        return quotient;
    quotient = quotient->data ? chm_onnx_apply(c, CHM_TRUNCATE, quotient) : quotient;
    quotient->integer = true;
    return quotient;
}

static chm_tensor *less_multiple(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b,
                                 chm_function rounding)
{
    chm_tensor *quotient = chm_onnx_divide(c, a, b);
    quotient = quotient->integer ? quotient : chm_onnx_apply(c, rounding, quotient);
    return chm_combine(c->graph, CHM_SUB, a, chm_combine(c->graph, CHM_MUL, quotient, b));
}

chm_tensor *chm_onnx_remainder(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b)
{
    return less_multiple(c, a, b, CHM_TRUNCATE);
}

chm_tensor *chm_onnx_modulo(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b)
{
    chm_tensor *rest = less_multiple(c, a, b, CHM_FLOOR);
    if (!rest->integer)
        return rest;
    /* Whole numbers divide towards zero, and leave a rest with the sign of a. */
    chm_tensor *product = chm_combine(c->graph, CHM_MUL, rest, b);
    chm_tensor *opposed = chm_combine(c->graph, CHM_LESS, product, chm_onnx_integer(c, 0));
    return chm_combine(c->graph, CHM_ADD, rest, chm_combine(c->graph, CHM_MUL, opposed, b));
}

chm_tensor *chm_onnx_wrapped(const chm_onnx_call *c, chm_tensor *x)
{
    const chm_onnx_type *type = chm_onnx_type_of(c->job, c->results[0].type);
    if (x->data || !x->integer || type->bits >= 32 || (type->kind != 'i' && type->kind != 'u'))
        return x;
    const double low = chm_onnx_type_range(type).low;
    chm_tensor *period = chm_onnx_integer(c, ldexp(1, type->bits));
    return chm_onnx_affine(c, chm_onnx_modulo(c, chm_onnx_affine(c, x, 1, -low), period), 1, low);
}

chm_tensor *chm_onnx_rounded(const chm_onnx_call *c, chm_tensor *x, chm_function function)
{
    const bool single = chm_onnx_value_at(c, 0)->type == CHM_ONNX_FLOAT;
    return single ? chm_whole_part(c->graph, x, function) : chm_onnx_apply(c, function, x);
}

/* Fitting the result to its type does the rest. */
static chm_tensor *cast(chm_onnx_call *c, int64_t to)
{
    const chm_onnx_value *value = chm_onnx_value_at(c, 0);
    const chm_onnx_type *from = chm_onnx_type_of(c->job, value->type);
    const chm_onnx_type *type = chm_onnx_type_of(c->job, to);
    c->results[0].type = to;
    if (type->kind == 'f' && value->open && !value->open->fixed)
        return chm_onnx_dequantised(c, 0, value->tensor->quantisation);
    chm_tensor *x = chm_onnx_input(c, 0);
    if (from->kind == 'b' || type == from || type->kind == 'f')
        return x;
    if (type->kind == 'b')
        return chm_onnx_affine(c, chm_combine(c->graph, CHM_EQUAL, x, chm_onnx_integer(c, 0)), -1,
                               1);
    if (from->kind == 'f') {
        x = chm_onnx_rounded(c, x, CHM_TRUNCATE);
        x->integer = true;
        return x;
    }
    const chm_range old = chm_onnx_type_range(from), fresh = chm_onnx_type_range(type);
    return old.low < fresh.low || old.high > fresh.high ? chm_onnx_wrapped(c, x) : x;
}

static chm_tensor *import_cast(chm_onnx_call *c)
{
    return cast(c, chm_onnx_int(c, "to", 0));
}

static chm_tensor *import_cast_like(chm_onnx_call *c)
{
    return cast(c, chm_onnx_value_at(c, 1)->type);
}

/* `round_mode` and `saturate` bear only on 8-bit floats, which are refused. */
const chm_onnx_operator chm_onnx_casts[] = {
    {"Cast", import_cast, 1, "round_mode saturate to",
     "Only a constant is rounded to a 16-bit float.", .scaling = CHM_ONNX_PRODUCT},
    {"CastLike", import_cast_like, 2, .attributes = "round_mode saturate"},
    {0},
};
