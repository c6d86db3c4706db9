/* Between the codes of quantised tensors and the real values that they stand for. */
#include "lib/compiler/onnx/call.h"

#include <math.h>

static bool is_blocked(const chm_onnx_call *c)
{
    return chm_onnx_int(c, "block_size", 0) != 0;
}

const chm_quantisation *chm_onnx_quantisation(const chm_onnx_call *c, chm_onnx_coding coding,
                                              int64_t type, const chm_shape *shape, double axis)
{
    const chm_onnx_list scales = chm_onnx_numbers(c, "scale", coding.scale);
    const chm_onnx_list zeros = chm_onnx_numbers(c, "zero_point", coding.zero);
    const chm_onnx_type *element = chm_onnx_type_of(c->job, type);
    if (element->kind != 'i' && element->kind != 'u')
        chm_fail(c->job, "type %s cannot hold quantised values", element->name);
    chm_quantisation quantisation = {element->bits > 8      ? CHIMERA_INT32
                                     : element->kind == 'i' ? CHIMERA_INT8
                                                            : CHIMERA_UINT8,
                                     scales.count, 1, scales.values, NULL};
    if (scales.count != 1) {
        const int along = chm_onnx_axis(c, axis, shape->rank);
        chm_need_size(c->job, (int64_t)scales.count, 1, "the number of scales");
        chm_onnx_need_count(c, scales, (size_t)shape->dims[along], "scale");
        quantisation.inner = chm_span(shape, along + 1, shape->rank);
    }
    if (zeros.count > 1)
        chm_onnx_need_count(c, zeros, scales.count, "zero_point");
    const chm_range range = chm_onnx_type_range(element);
    int32_t *points = chm_alloc(c->job, scales.count, sizeof *points);
    for (size_t i = 0; i < scales.count; i++) {
        const double zero = zeros.count ? zeros.values[i % zeros.count] : 0;
        if (!(scales.values[i] > 0 && isfinite(scales.values[i]) && zero >= range.low &&
              zero <= range.high))
            chm_fail(c->job, "scale %g and zero point %g are not valid for %s", scales.values[i],
                     zero, element->name);
        points[i] = (int32_t)chm_onnx_whole(zero);
    }
    quantisation.zeros = points;
    return chm_duplicate(c->job, &quantisation, 1, sizeof quantisation);
}

/* Whether a computed tensor can stand for such codes. If not, they are computed as numbers. */
static bool suits_activations(const chm_onnx_call *c, const chm_quantisation *quantisation,
                              int64_t type)
{
    return quantisation->channels == 1 && chm_onnx_type_of(c->job, type)->bits == 8;
}

/* From a value for each block along an axis of x to one for each element. */
static chm_tensor *unblocked(const chm_onnx_call *c, chm_tensor *parameter, const chm_tensor *x,
                             int axis)
{
    const int64_t size = chm_onnx_int(c, "block_size", 0), length = x->shape.dims[axis];
    chm_need_size(c->job, size, 1, "block_size");
    chm_shape shape = x->shape;
    shape.dims[axis] = (length + size - 1) / size;
    chm_tensor *blocks =
        chm_onnx_divide(c, chm_counting(c->graph, length, 0, 1), chm_onnx_integer(c, (double)size));
    return chm_gather(c->graph, chm_in_shape(c->graph, parameter, shape), blocks, axis);
}

chm_tensor *chm_onnx_with_parameter(const chm_onnx_call *c, chm_operator binary, chm_tensor *x,
                                    size_t index, double axis)
{
    chm_tensor *parameter = chm_onnx_optional(c, index);
    if (!parameter || chm_is_all(parameter, binary == CHM_MUL || binary == CHM_DIV))
        return x;
    const int rank = x->shape.rank;
    if (chm_count(parameter) == 1)
        parameter = chm_onnx_along(c, parameter, 0, rank);
    else if (is_blocked(c))
        parameter = unblocked(c, parameter, x, chm_onnx_axis(c, axis, rank));
    else if (parameter->shape.rank != rank || rank == 1)
        parameter = chm_onnx_along(c, parameter, chm_onnx_axis(c, axis, rank), rank);
    return chm_combine(c->graph, binary, x, parameter);
}

static chm_tensor *computed(const chm_onnx_call *c, chm_onnx_coding coding, double axis)
{
    chm_tensor *x = chm_onnx_input(c, coding.codes);
    x = chm_onnx_with_parameter(c, CHM_SUB, x, coding.zero, axis);
    return chm_onnx_with_parameter(c, CHM_MUL, x, coding.scale, axis);
}

chm_tensor *chm_onnx_real_weights(const chm_onnx_call *c, chm_onnx_coding coding)
{
    chm_tensor *weights = computed(c, coding, -1);
    return weights->data ? chm_constant(c->graph, weights->shape, weights->data) : weights;
}

/* What was rounded to 4 or 16 bits, rounded in the nearest type that tensors can have. */
static chm_tensor *requantised(const chm_onnx_call *c, const chm_onnx_value *value)
{
    const chm_onnx_type *type = chm_onnx_type_of(c->job, value->type);
    const chm_range codes = chm_onnx_type_range(type);
    const double scale = value->rounding->scales[0], zero = value->rounding->zeros[0];
    const bool wide = type->bits == 16;
    const chm_quantisation *quantisation =
        chm_quantisation_new(c->job, wide ? CHIMERA_INT16 : CHIMERA_INT8, scale,
                             (int32_t)(wide ? zero - codes.low + INT16_MIN : zero));
    chm_tensor *y = chm_quantised(c->graph, value->unrounded, quantisation);
    if (wide && quantisation->zeros[0] == 0)
        return y;
    /* The format that stores it reaches further than its own type. */
    y = chm_onnx_clip(c, y, (codes.low - zero) * scale, (codes.high - zero) * scale);
    y->quantisation = quantisation;
    return y;
}

/* The node that picked x from a constant table, or NULL. */
static const chm_node *look_up_of(const chm_tensor *x)
{
    const chm_node *node = x->producer;
    return node && node->kind == CHM_GATHER && node->inputs[0]->data && x->integer ? node : NULL;
}

chm_tensor *chm_onnx_real(const chm_onnx_call *c, chm_onnx_coding coding, double axis)
{
    const chm_onnx_value *value = chm_onnx_value_at(c, coding.codes);
    if (value->form == CHM_ONNX_DEFERRED)
        return chm_onnx_with_parameter(c, CHM_MUL, value->tensor, coding.scale, axis);
    if (!chm_onnx_input(c, coding.scale)->data || is_blocked(c))
        return computed(c, coding, axis);
    const chm_quantisation *quantisation =
        chm_onnx_quantisation(c, coding, value->type, &value->tensor->shape, axis);
    if (value->unrounded && chm_same_quantisation(value->rounding, quantisation))
        return requantised(c, value);
    const chm_node *look_up = look_up_of(value->tensor);
    if (look_up && quantisation->channels == 1) /* the table stays as small as it is */
        return chm_gather(c->graph, chm_onnx_decoded(c->graph, look_up->inputs[0], quantisation),
                          look_up->inputs[1], look_up->as.axis);
    if (value->tensor->data || suits_activations(c, quantisation, value->type))
        return chm_onnx_dequantised(c, coding.codes, quantisation);
    return computed(c, coding, axis);
}

chm_tensor *chm_onnx_encoded(chm_onnx_call *c, chm_tensor *y, size_t scale, double axis)
{
    chm_onnx_value *result = &c->results[0];
    const chm_onnx_coding coding = {.scale = scale, .zero = scale + 1};
    if (chm_onnx_has(c, coding.zero))
        result->type = c->inputs[coding.zero].type;
    const chm_onnx_type *type = chm_onnx_type_of(c->job, result->type);
    if (!is_blocked(c)) {
        const chm_quantisation *quantisation =
            chm_onnx_quantisation(c, coding, result->type, &y->shape, axis);
        if (!y->data && suits_activations(c, quantisation, result->type)) {
            result->form = CHM_ONNX_CODED;
            return chm_quantised(c->graph, y, quantisation);
        }
        if (!y->data && quantisation->channels == 1 && type->bits <= 16) {
            result->unrounded = y;
            result->rounding = quantisation;
        }
    }
    const chm_range range = chm_onnx_type_range(type);
    y = chm_onnx_with_parameter(c, CHM_DIV, y, coding.scale, axis);
    y = chm_onnx_apply(c, CHM_ROUND, y->data ? chm_onnx_in_type(c, y, CHM_ONNX_FLOAT) : y);
    y = chm_onnx_with_parameter(c, CHM_ADD, y, coding.zero, axis);
    return chm_onnx_clip(c, y, range.low, range.high);
}
