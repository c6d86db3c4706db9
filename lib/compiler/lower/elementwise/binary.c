/* Binary nodes: the formats that their operands are read in, and powers. */
#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "lib/compiler/lower/lower.h"

enum {
    /* Elements from which 16 bits are worth having, for a result of 8 bits and for one of 16. */
    LARGE_CONSTANT = 1024,
    HUGE_CONSTANT = 16384
};

static chm_term term_as(chm_program *program, const chm_tensor *tensor, chm_format format)
{
    return (chm_term){chm_buffer_as(program, tensor, format), format, tensor->shape};
}

static chm_term plain_term(chm_program *program, const chm_tensor *tensor)
{
    chm_buffer *buffer = chm_buffer_of(program, tensor);
    return (chm_term){buffer, buffer->format, tensor->shape};
}

static chm_format at_most_30_bits(chm_format format)
{
    return format.type == CHIMERA_FX32 && chm_fraction_bits(format) > 30 ? chm_fx32(30) : format;
}

/* An operand of a sum, extreme or comparison, whose multiplier must not be lost beside the
 * other's. A constant saturates where any result would, so that a mask of -1e38 does no harm. */
static chm_term weighted_term(chm_program *program, const chm_node *node, int side)
{
    const chm_tensor *tensor = node->inputs[side], *other = node->inputs[1 - side];
    chm_format to = node->outputs[0]->format, format = tensor->format;
    if (tensor->data &&
        (other->data || (tensor->quantisation && tensor->quantisation->channels == 1)))
        return plain_term(program, tensor);
    if (tensor->data) {
        double enough = chm_format_reach(other->format);
        bool compares = node->as.binary == CHM_EQUAL || node->as.binary == CHM_LESS;
        enough += compares ? enough : chm_format_reach(to);
        double reach = fmax(fmin(chm_tensor_reach(tensor), enough), other->format.scale);
        format = chm_fx32_for(reach);
        if (!compares && chm_is_narrow(to.type) &&
            chm_count(tensor) >= (to.type == CHIMERA_INT8 ? LARGE_CONSTANT : HUGE_CONSTANT))
            format = (chm_format){CHIMERA_INT16, reach / INT16_MAX, 0};
        if (tensor->integer && other->format.type == CHIMERA_INT32)
            format = other->format;
    }
    if (!other->data && other->format.type == CHIMERA_INT32)
        format = at_most_30_bits(format);
    return term_as(program, tensor, format);
}

/* Multiplies by the reciprocal of a constant divisor, if that keeps the precision. */
static bool lower_constant_quotient(chm_program *program, const chm_node *node)
{
    const chm_tensor *divisor = node->inputs[1];
    if (!divisor->data || node->inputs[0]->integer || node->outputs[0]->integer)
        return false;
    size_t count = chm_count(divisor);
    double least = INFINITY;
    for (size_t i = 0; i < count; i++)
        least = fmin(least, fabs(divisor->data[i]));
    if (!(least > 0 && chm_tensor_reach(divisor) < 256 * least))
        return false;
    chm_format format = chm_fx32_for(1 / least);
    int32_t *data = chm_alloc(program->job, count, sizeof *data);
    for (size_t i = 0; i < count; i++)
        data[i] = chm_encode(format, 1 / divisor->data[i]);
    chm_term reciprocal = {chm_stored(program, CHIMERA_FX32, data, count), format, divisor->shape};
    chm_term dividend = plain_term(program, node->inputs[0]);
    chm_lower_terms(program, chm_buffer_of(program, node->outputs[0]), node->clamp, CHM_MUL,
                    dividend, reciprocal);
    return true;
}

/* ---- a^b = exp(b * log |a|), times cos(pi * b) where a < 0 ---- */

/* exp(-LOG_LIMIT) is under any format's last bit, and stands for 0. */
static const double LOG_LIMIT = 63;

static double log_magnitude(const void *context, double x)
{
    (void)context;
    return fmax(log(fabs(x)), -LOG_LIMIT);
}

static double exponential(const void *context, double x)
{
    (void)context;
    return exp(x);
}

static double sign_or_one(const void *context, double x)
{
    (void)context;
    return x < 0 ? -1 : 1;
}

/* For whole exponents; a negative base has no others. */
static double minus_parity(const void *context, double x)
{
    (void)context;
    return fabs(x) < 128 && fmod(round(x), 2) != 0 ? 1 : -1;
}

static chm_term applied(chm_program *program, const chm_tensor *tensor,
                        double (*value)(const void *, double), chm_format format)
{
    chm_buffer *result = chm_temporary(program, format, chm_count(tensor));
    chm_lower_curve(program, result, chm_buffer_of(program, tensor), (chm_curve){value, NULL},
                    chm_tensor_reach(tensor));
    return (chm_term){result, format, tensor->shape};
}

static chm_term product_of(chm_program *program, const chm_node *node, chm_term a, chm_term b,
                           chm_format format)
{
    chm_buffer *result = chm_temporary(program, format, chm_count(node->outputs[0]));
    chm_lower_terms(program, result, CHM_NO_CLAMP, CHM_MUL, a, b);
    return (chm_term){result, format, node->outputs[0]->shape};
}

static void lower_power(chm_program *program, const chm_node *node)
{
    const chm_tensor *base = node->inputs[0], *exponent = node->inputs[1];
    const chm_tensor *output = node->outputs[0];
    chm_format logs = chm_fx32_for(LOG_LIMIT), wide = chm_fx32_for(chm_tensor_reach(output));

    chm_term log_base = applied(program, base, log_magnitude, logs);
    chm_term log_power = product_of(program, node, log_base, plain_term(program, exponent), logs);
    chm_term size = {chm_temporary(program, wide, chm_count(output)), wide, output->shape};
    chm_lower_curve(program, size.buffer, log_power.buffer, (chm_curve){exponential, NULL},
                    LOG_LIMIT);
    chm_term sign = applied(program, base, sign_or_one, CHM_WHOLE_NUMBERS);
    chm_term signed_size = product_of(program, node, size, sign, wide);
    chm_term slope = applied(program, exponent, minus_parity, CHM_WHOLE_NUMBERS);
    chm_lower_terms(program, chm_buffer_of(program, output), node->clamp, CHM_PRELU, signed_size,
                    slope);
}

static bool is_curve(const chm_node *node)
{
    for (int side = 0; side < 2; side++) {
        const chm_tensor *x = node->inputs[side], *other = node->inputs[1 - side];
        if (!x->data && chm_is_scalar(other))
            return node->as.binary == CHM_POW || (x->format.type == CHIMERA_INT8 &&
                                                  node->outputs[0]->format.type == CHIMERA_INT8);
    }
    return false;
}

static chm_term operand(chm_program *program, const chm_node *node, int side)
{
    const chm_tensor *tensor = node->inputs[side];
    switch (node->as.binary) {
    case CHM_PRELU:
        if (side == 1 && (tensor->data || tensor->format.type != CHIMERA_INT32))
            return term_as(
                program, tensor,
                at_most_30_bits(chm_fx32_for(fmin(chm_tensor_reach(tensor), INT32_MAX / 2))));
        return plain_term(program, tensor);
    case CHM_MUL:
    case CHM_DIV:
    case CHM_MASK:
        return plain_term(program, tensor);
    default:
        return weighted_term(program, node, side);
    }
}

void chm_lower_binary(chm_program *program, const chm_node *node)
{
    if (chm_lower_gate(program, node))
        return;
    if (is_curve(node)) {
        chm_lower_as_curve(program, node);
    } else if (node->as.binary == CHM_POW) {
        lower_power(program, node);
    } else if (node->as.binary != CHM_DIV || !lower_constant_quotient(program, node)) {
        chm_term a = operand(program, node, 0);
        chm_term b = operand(program, node, 1);
        chm_lower_terms(program, chm_buffer_of(program, node->outputs[0]), node->clamp,
                        node->as.binary, a, b);
    }
}
