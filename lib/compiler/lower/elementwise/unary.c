/* Unary nodes: those that plain arithmetic does exactly, and the rest as curves. */
#include "lib/base/numbers.h"
#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "lib/compiler/lower/lower.h"

/* The whole number nearest_integers to gain * x + offset, with ties upward. The offset is a
 * multiple of half of x's quantum. */
static chm_buffer *nearest_integers(chm_program *program, chm_buffer *x, double gain, double offset)
{
    chm_buffer *result = chm_temporary(program, CHM_WHOLE_NUMBERS, x->count);
    chm_format fine = chm_fx32(chm_fraction_bits(x->format) + 1);
    chm_lower_terms(program, result, CHM_NO_CLAMP, CHM_ADD, chm_term_of(x, gain),
                    chm_scalar_term(program, fine, offset));
    return result;
}

/* A staircase may have too many jumps for polynomials. x has 1 to 30 fraction bits. */
static chm_buffer *rounded_by(chm_program *program, chm_buffer *x, chm_function function)
{
    double quantum = x->format.scale;
    if (function == CHM_FLOOR || function == CHM_CEIL)
        return nearest_integers(program, x, 1, function == CHM_FLOOR ? -0.5 : 0.5 - quantum);
    chm_buffer *result = chm_temporary(program, CHM_WHOLE_NUMBERS, x->count);
    if (function == CHM_TRUNCATE) {
        chm_lower_terms(program, result, CHM_NO_CLAMP, CHM_DIV, chm_term_of(x, 1),
                        chm_scalar_term(program, x->format, 1));
        return result;
    }
    /* Ties to even: floor(x / 2 + 1 / 4) + ceil(x / 2 - 1 / 4). */
    chm_term down = chm_term_of(nearest_integers(program, x, 0.5, -0.25), 1);
    chm_term up = chm_term_of(nearest_integers(program, x, 0.5, 0.25 - quantum / 2), 1);
    chm_lower_terms(program, result, CHM_NO_CLAMP, CHM_ADD, down, up);
    return result;
}

static bool lower_rounding(chm_program *program, chm_buffer *to, chm_buffer *x,
                           chm_function function)
{
    bool wide = chm_type_size(x->format.type) == 4;
    if (!wide || x->format.scale < 0x1p-30)
        return false;
    chm_lower_conversion(program, to, x->format.scale < 1 ? rounded_by(program, x, function) : x);
    return true;
}

static bool lower_affine(chm_program *program, chm_buffer *to, chm_buffer *x, chm_unary unary)
{
    if (!isfinite(unary.alpha) || !isfinite(unary.beta))
        return false;
    if (unary.beta == 0) {
        chm_lower_scaling(program, to, x, unary.alpha, CHM_NO_CLAMP);
        return true;
    }
    /* Beside whole numbers, a finer offset would lose its multiplier. */
    double reach = fmax(fabs(unary.beta), 2 * fabs(unary.alpha) * x->format.scale);
    chm_lower_terms(program, to, CHM_NO_CLAMP, CHM_ADD, chm_term_of(x, unary.alpha),
                    chm_scalar_term(program, chm_fx32_for(reach), unary.beta));
    return true;
}

static bool lower_exactly(chm_program *program, chm_buffer *to, chm_buffer *x, chm_unary unary)
{
    chm_term term = chm_term_of(x, 1);
    switch (unary.function) {
    case CHM_IDENTITY:
        chm_lower_conversion(program, to, x);
        return true;
    case CHM_AFFINE:
        return lower_affine(program, to, x, unary);
    case CHM_CLIP:
        chm_lower_scaling(program, to, x, 1, (chm_range){unary.alpha, unary.beta});
        return true;
    case CHM_LEAKY:
        if (!isfinite(unary.alpha))
            return false;
        chm_lower_terms(program, to, CHM_NO_CLAMP, unary.alpha <= 1 ? CHM_MAX : CHM_MIN, term,
                        chm_term_of(x, unary.alpha));
        return true;
    case CHM_ABS:
        chm_lower_terms(program, to, CHM_NO_CLAMP, CHM_MAX, term, chm_term_of(x, -1));
        return true;
    case CHM_POWER:
        if (unary.alpha != 2)
            return false;
        chm_lower_terms(program, to, CHM_NO_CLAMP, CHM_MUL, term, term);
        return true;
    case CHM_FLOOR:
    case CHM_CEIL:
    case CHM_ROUND:
    case CHM_TRUNCATE:
        return lower_rounding(program, to, x, unary.function);
    default:
        return false;
    }
}

/* Polynomials cannot follow many periods, so whole periods are taken off first. */
static bool lower_periodic(chm_program *program, const chm_node *node, chm_buffer *x)
{
    const double period = 2 * CHM_PI;
    chm_function function = node->as.unary.function;
    if ((function != CHM_SIN && function != CHM_COS) || chm_format_reach(x->format) < 4 * period)
        return false;
    chm_buffer *periods = chm_temporary(program, CHM_WHOLE_NUMBERS, x->count);
    chm_buffer *angle = chm_temporary(program, chm_fx32_for(period), x->count);
    chm_lower_scaling(program, periods, x, 1 / period, CHM_NO_CLAMP);
    chm_lower_terms(program, angle, CHM_NO_CLAMP, CHM_SUB, chm_term_of(x, 1),
                    chm_term_of(periods, period));
    chm_lower_curve(program, chm_buffer_of(program, node->outputs[0]), angle, chm_curve_of(node),
                    period);
    return true;
}

void chm_lower_unary(chm_program *program, const chm_node *node)
{
    const chm_tensor *input = node->inputs[0], *output = node->outputs[0];
    chm_unary unary = node->as.unary;
    chm_buffer *x = chm_buffer_of(program, input);
    if (unary.function == CHM_IDENTITY && chm_same_format(x->format, output->format)) {
        chm_alias(program, output, x, 0);
        return;
    }
    if (unary.function == CHM_IDENTITY && output->integer && !input->integer)
        unary.function = CHM_TRUNCATE;
    bool by_table = chm_type_size(x->format.type) == 1 &&
                    (chm_type_size(output->format.type) == 1 || unary.function != CHM_IDENTITY);
    if (by_table || !(lower_exactly(program, chm_buffer_of(program, output), x, unary) ||
                      lower_periodic(program, node, x)))
        chm_lower_as_curve(program, node);
}
