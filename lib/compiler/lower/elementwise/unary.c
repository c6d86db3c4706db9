/* Unary nodes: those that plain arithmetic does exactly, and the rest as curves. */
#include "lib/base/numbers.h"
#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "lib/compiler/lower/lower.h"

/* The whole number nearest to gain * x + offset, with ties upward. The offset is a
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

/* How far x may lie from the source's value, as that much of itself and so many quanta. */
typedef struct slack {
    double share;
    double quanta;
} slack;

static slack slack_of(const chm_tensor *x)
{
    const slack none = {0, 0}, rounded = {0x1p-24, 2}, fitted = {0x1p-19, 16};
    const chm_node *node = chm_producer_past_views(x);
    if (!node || !chm_is_unrounded(x) || chm_is_unary(node, CHM_IDENTITY))
        return none;
    if (node->kind == CHM_UNARY)
        return node->as.unary.function <= CHM_LEAKY ? rounded : fitted;
    return node->kind == CHM_CHAIN || chm_is_binary(node, CHM_POW) ? fitted : rounded;
}

/* x moved by its slack against the rounding, so that what should be whole is not lost by one. */
static chm_buffer *nudged(chm_program *program, chm_buffer *x, chm_function function, slack s)
{
    const chm_range most = {-0.25, 0.25};
    const double fixed = s.quanta * x->format.scale;
    if (fixed == 0 || fixed > most.high)
        return x;
    chm_buffer *first = chm_temporary(program, x->format, x->count);
    chm_buffer *nudge = chm_temporary(program, x->format, x->count);
    chm_term base = chm_term_of(first, 1), share = chm_term_of(x, s.share);
    if (function == CHM_TRUNCATE) {
        chm_lower_scaling(program, first, x, 2 * fixed, (chm_range){-fixed, fixed});
    } else {
        chm_lower_terms(program, first, CHM_NO_CLAMP, CHM_MAX, share, chm_term_of(x, -s.share));
        share = chm_scalar_term(program, x->format, fixed);
    }
    chm_lower_terms(program, nudge, most, CHM_ADD, base, share);
    chm_buffer *result = chm_temporary(program, x->format, x->count);
    chm_lower_terms(program, result, CHM_NO_CLAMP, function == CHM_CEIL ? CHM_SUB : CHM_ADD,
                    chm_term_of(x, 1), chm_term_of(nudge, 1));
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

/* Whether a function only gives another meaning to the same stored values. */
static bool relabels(chm_unary unary, chm_format from, chm_format to)
{
    return unary.function == CHM_AFFINE && chm_is_narrow(from.type) && from.type == to.type &&
           unary.alpha * from.scale == to.scale && unary.beta == (from.zero - to.zero) * to.scale;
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
    if (relabels(unary, x->format, output->format)) {
        chm_alias(program, output, x, 0);
        chm_buffer_of(program, output)->format = output->format;
        return;
    }
    if (unary.function == CHM_IDENTITY && output->integer && !input->integer &&
        !chm_same_format(x->format, (chm_format){CHIMERA_INT16, 1, 0}))
        unary.function = CHM_TRUNCATE;
    bool steps =
        unary.function == CHM_FLOOR || unary.function == CHM_CEIL || unary.function == CHM_TRUNCATE;
    if (steps && unary.alpha != 0 && x->format.type == CHIMERA_FX32 && x->format.scale >= 0x1p-30)
        x = nudged(program, x, unary.function, slack_of(chm_origin_of(node)->inputs[0]));
    bool by_table = chm_type_size(x->format.type) == 1 &&
                    (chm_type_size(output->format.type) == 1 || unary.function != CHM_IDENTITY);
    if (by_table || !(lower_exactly(program, chm_buffer_of(program, output), x, unary) ||
                      lower_periodic(program, node, x)))
        chm_lower_as_curve(program, node);
}
