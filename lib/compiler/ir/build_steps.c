/* Builders of functions whose plain spelling would be wrong in fixed point. */
#include "lib/base/numbers.h"
#include "lib/compiler/ir/make.h"

/* What x is the square root of, or NULL. */
static chm_tensor *square_of(const chm_tensor *x)
{
    chm_tensor *square;
    chm_unary f;
    const bool root = x->producer && !x->quantisation && !chm_clamps(x->producer) &&
                      chm_as_function(x->producer, &square, &f) && f.function == CHM_POWER &&
                      f.alpha == 0.5;
    return root ? square : NULL;
}

chm_tensor *chm_whole_part(chm_graph *graph, chm_tensor *x, chm_function function)
{
    chm_tensor *square = square_of(x);
    if (!square)
        return chm_apply(graph, x, (chm_unary){function, .alpha = !x->integer});
    /* The nearest whole number is one too far or just right, and its square tells which. */
    chm_tensor *root = chm_apply(graph, x, (chm_unary){.function = CHM_ROUND});
    root->integer = true;
    chm_tensor *back = chm_combine(graph, CHM_MUL, root, root);
    if (function == CHM_CEIL)
        return chm_combine(graph, CHM_ADD, root, chm_combine(graph, CHM_LESS, back, square));
    return chm_combine(graph, CHM_SUB, root, chm_combine(graph, CHM_LESS, square, back));
}

/* The smaller size over the larger is at most 1, and gives the angle or its complement. */
chm_tensor *chm_arctangent(chm_graph *graph, chm_tensor *a, chm_tensor *b)
{
    const chm_unary size = {.function = CHM_ABS};
    chm_tensor *rise = chm_apply(graph, a, size), *run = chm_apply(graph, b, size);
    chm_tensor *larger = chm_combine(graph, CHM_MAX, rise, run);
    larger = chm_apply(graph, larger, (chm_unary){CHM_CLIP, 0x1p-149, INFINITY});
    chm_tensor *ratio = chm_combine(graph, CHM_DIV, chm_combine(graph, CHM_MIN, rise, run), larger);
    chm_tensor *angle = chm_apply(graph, ratio, (chm_unary){.function = CHM_ATAN});
    chm_tensor *steep = chm_combine(graph, CHM_LESS, run, rise);
    angle = chm_combine(graph, CHM_SUB, chm_affine(graph, steep, CHM_PI / 2, 0), angle);

    chm_tensor *zero = chm_scalar(graph, 0);
    chm_tensor *a_below = chm_combine(graph, CHM_LESS, a, zero);
    chm_tensor *alike =
        chm_combine(graph, CHM_EQUAL, a_below, chm_combine(graph, CHM_LESS, b, zero));
    chm_tensor *sign = chm_affine(graph, chm_combine(graph, CHM_EQUAL, alike, steep), 2, -1);
    return chm_combine(graph, CHM_MUL, angle, sign);
}
