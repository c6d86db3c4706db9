/* Products of codes, and the dynamic quantisation that usually feeds them. A tensor that ONNX
 * quantises at run time stays real here, with a scale of 1 and a zero point of 0. That is right
 * only where the true scale would cancel, so each value counts the scales that it lacks. */
#include "lib/compiler/onnx/call.h"

#include <math.h>

uint64_t chm_onnx_lacking_scales(const chm_onnx_call *c)
{
    uint64_t total = 0;
    bool any = false, equal = true;
    for (size_t i = 0; i < c->input_count; i++) {
        const uint64_t own = c->inputs[i].lacking;
        total += i > 0 && c->op->scaling == CHM_ONNX_QUOTIENT ? 0 - own : own;
        any |= own != 0;
        equal &= own == c->inputs[0].lacking;
    }
    if (!any || c->op->scaling == CHM_ONNX_SCALELESS)
        return 0;
    if (c->op->scaling == CHM_ONNX_SUM && equal)
        return c->inputs[0].lacking;
    if (c->op->scaling != CHM_ONNX_PRODUCT && c->op->scaling != CHM_ONNX_QUOTIENT)
        chm_fail(c->job, "it needs the codes or the scale of DynamicQuantizeLinear, which are not "
                         "computed; bring the float model");
    return total;
}

static chm_tensor *import_dynamic_quantise(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    /* Stands for this node's scale: no small multiples of different ones add up to 0. */
    const uint64_t mixed = (x->id + 1) * UINT64_C(0x9E3779B97F4A7C15);
    const uint64_t scale = (mixed ^ mixed >> 29) | 1;
    for (size_t i = 0; i < c->result_count && i < 3; i++) {
        c->results[i].tensor = chm_scalar(c->graph, i == 1);
        c->results[i].form = i == 1 ? CHM_ONNX_PLAIN : CHM_ONNX_DEFERRED;
        c->results[i].lacking = i == 0 ? 0 - scale : i == 1 ? scale : 0;
    }
    return x;
}

/* Input `index` less its zero point, which comes two inputs later. */
static chm_tensor *centred(const chm_onnx_call *c, size_t index, double axis)
{
    const chm_onnx_value *value = chm_onnx_value_at(c, index);
    if (value->form == CHM_ONNX_DEFERRED)
        return value->tensor;
    chm_tensor *x = chm_onnx_with_parameter(c, CHM_SUB, chm_onnx_input(c, index), index + 2, axis);
    if (x->data || !chm_onnx_value_at(c, 1 - index)->tensor->data)
        return x;
    /* Against constant weights it is stored narrowly, for the fast kernels. */
    const chm_tensor *zero = chm_onnx_optional(c, index + 2);
    const chimera_type byte = value->type == CHM_ONNX_INT8 ? CHIMERA_INT8 : CHIMERA_UINT8;
    const chm_range range = chm_type_range(byte);
    const double point = !zero ? 0 : chm_is_scalar(zero) ? zero->data[0] : NAN;
    const bool fits = point >= range.low && point <= range.high;
    return chm_quantised(
        c->graph, x,
        chm_quantisation_new(c->job, fits ? byte : CHIMERA_INT16, 1, fits ? (int32_t)point : 0));
}

static chm_tensor *import_integer_product(chm_onnx_call *c)
{
    const bool conv = c->op->variant;
    chm_tensor *a = centred(c, 0, conv ? 1 : -2), *b = centred(c, 1, conv ? 0 : -1);
    const bool whole =
        c->inputs[0].form != CHM_ONNX_DEFERRED && c->inputs[1].form != CHM_ONNX_DEFERRED;
    c->results[0].type = whole ? CHM_ONNX_INT32 : CHM_ONNX_FLOAT;
    return conv ? chm_onnx_convolve(c, a, b, NULL) : chm_matmul(c->graph, a, b);
}

static chm_tensor *biased_product(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b, size_t bias)
{
    chm_tensor *y = chm_matmul(c->graph, a, b);
    return chm_onnx_has(c, bias) ? chm_combine(c->graph, CHM_ADD, y, chm_onnx_input(c, bias)) : y;
}

static chm_tensor *import_dynamic_matmul(chm_onnx_call *c)
{
    chm_tensor *a = chm_onnx_input(c, 0);
    return biased_product(c, a, chm_onnx_real_weights(c, (chm_onnx_coding){1, 2, 3}), 4);
}

static chm_tensor *import_matmul_to_float(chm_onnx_call *c)
{
    const chm_onnx_coding right = {1, 3, 5};
    chm_tensor *a = chm_onnx_real(c, (chm_onnx_coding){0, 2, 4}, -2);
    const bool fixed = a->quantisation || chm_onnx_value_at(c, 1)->form != CHM_ONNX_PLAIN;
    chm_tensor *b = fixed ? chm_onnx_real(c, right, -1) : chm_onnx_real_weights(c, right);
    c->results[0].type = chm_onnx_value_at(c, 2)->type;
    return biased_product(c, a, b, 6);
}

const chm_onnx_operator chm_onnx_dynamic[] = {
    {"ConvInteger", import_integer_product, 4, CHM_ONNX_WINDOW " dilations group", .variant = 1,
     .scaling = CHM_ONNX_PRODUCT},
    {"DynamicQuantizeLinear", import_dynamic_quantise, 1,
     .note = "The tensor is treated as float, so its scale must cancel after the product."},
    {"MatMulInteger", import_integer_product, 4, .scaling = CHM_ONNX_PRODUCT},
    {"com.microsoft.DynamicQuantizeMatMul", import_dynamic_matmul, 5,
     .note = "Treated as a float product."},
    {"com.microsoft.MatMulIntegerToFloat", import_matmul_to_float, 7, .scaling = CHM_ONNX_PRODUCT},
    {0},
};
