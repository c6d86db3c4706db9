/* Masks as models spell them, and the layers that they are for. */
#include "test/compiler/random_maker.h"

#include <float.h>

typedef chm_tensor *spelling(maker *m, chm_tensor *scores, chm_tensor *shown, double fill);

static chm_tensor *with(maker *m, chm_operator binary, chm_tensor *a, chm_tensor *b)
{
    return chm_combine(m->graph, binary, a, b);
}

static chm_tensor *number(maker *m, double value)
{
    return chm_scalar(m->graph, value);
}

static chm_tensor *negated(maker *m, chm_tensor *shown)
{
    if (one_in(m, 3))
        return with(m, CHM_EQUAL, shown, number(m, 0));
    return one_in(m, 2) ? apply(m, shown, CHM_AFFINE, -1, 1)
                        : with(m, CHM_SUB, number(m, 1), shown);
}

/* 0 times infinity is no number. */
static chm_tensor *finite(maker *m, double fill)
{
    return number(m, fmin(fmax(fill, -FLT_MAX), FLT_MAX));
}

static chm_tensor *added(maker *m, chm_tensor *scores, chm_tensor *shown, double fill)
{
    return with(m, CHM_ADD, with(m, CHM_MUL, negated(m, shown), finite(m, fill)), scores);
}

static chm_tensor *subtracted(maker *m, chm_tensor *scores, chm_tensor *shown, double fill)
{
    return with(m, CHM_SUB, scores, with(m, CHM_MUL, finite(m, -fill), negated(m, shown)));
}

static chm_tensor *multiplied(maker *m, chm_tensor *scores, chm_tensor *shown, double fill)
{
    return subtracted(m, with(m, CHM_MUL, scores, shown), shown, fill);
}

static chm_tensor *chosen(maker *m, chm_tensor *scores, chm_tensor *shown, double fill)
{
    chm_tensor *filled = with(m, CHM_MASK, number(m, fill), negated(m, shown));
    return with(m, CHM_ADD, with(m, CHM_MASK, scores, shown), filled);
}

static chm_tensor *clamped(maker *m, chm_tensor *scores, chm_tensor *shown, double fill)
{
    chm_tensor *x = chosen(m, scores, shown, fill);
    return one_in(m, 2) ? with(m, CHM_MAX, x, finite(m, fill))
                        : apply(m, x, CHM_CLIP, -65504, 65504);
}

static chm_tensor *scaled(maker *m, chm_tensor *scores, chm_tensor *shown, double fill)
{
    return with(m, CHM_DIV, added(m, apply(m, scores, CHM_AFFINE, 8, 0), shown, fill),
                number(m, 8));
}

static chm_tensor *biased(maker *m, chm_tensor *scores, chm_tensor *shown, double fill)
{
    chm_tensor *bias = constant(m, CHM_SHAPE(chm_last_dim(scores)), -1, 1);
    return with(m, CHM_ADD, scores, added(m, bias, shown, fill));
}

static chm_tensor *logarithm(maker *m, chm_tensor *scores, chm_tensor *shown, double fill)
{
    return with(m, CHM_ADD, scores,
                with(m, CHM_MAX, apply(m, shown, CHM_LOG, 0, 0), number(m, fill)));
}

/* Only the last mask may be infinite, since the next might multiply it by 0. */
static chm_tensor *spelt(maker *m, chm_tensor *scores, chm_tensor *shown, bool last)
{
    static spelling *const spellings[] = {added,   subtracted, multiplied, chosen,
                                          clamped, scaled,     biased,     logarithm};
    static const double fills[] = {-1e4, -1e9, -1e30, -FLT_MAX, -INFINITY};
    double fill = fills[between(m, 0, sizeof fills / sizeof *fills - (last ? 1 : 2))];
    return spellings[between(m, 0, sizeof spellings / sizeof *spellings - 1)](m, scores, shown,
                                                                              fill);
}

static chm_tensor *causal(maker *m, const chm_tensor *scores)
{
    int64_t rows = scores->shape.dims[2], keys = scores->shape.dims[3];
    double *shown = chm_alloc(m->graph->job, (size_t)(rows * keys), sizeof *shown);
    for (int64_t at = 0; at < rows * keys; at++)
        shown[at] = at % keys <= at / keys;
    return chm_constant(m->graph, CHM_SHAPE(rows, keys), shown);
}

static chm_tensor *masked(maker *m, chm_tensor *scores, mask_input *mask)
{
    chm_tensor *input = chm_tensor_new(m->graph, CHM_SHAPE(1, 1, 1, chm_last_dim(scores)));
    input->name = "mask";
    chm_add_input(m->graph, "mask", input);
    if (one_in(m, 3))
        scores = spelt(m, scores, causal(m, scores), false);
    if (one_in(m, 5)) {
        *mask = (mask_input){0, one_in(m, 2) ? -INFINITY : -1e9};
        return with(m, CHM_ADD, scores, input);
    }
    *mask = (mask_input){1, 0};
    input->integer = one_in(m, 2);
    return spelt(m, scores, input, true);
}

static chm_tensor *masked_attention(maker *m, chm_tensor *x, mask_input *mask)
{
    int64_t depth = between(m, 1, 20);
    chm_tensor *q = apply(m, dense_to(m, x, depth), CHM_AFFINE, 0.5 / sqrt((double)depth), 0);
    chm_tensor *scores =
        chm_matmul(m->graph, q, chm_move_axis(m->graph, dense_to(m, x, depth), 3, 2));
    chm_tensor *shares =
        chm_softmax_along(m->graph, masked(m, scores, mask), 3, (chm_softmax){1, false});
    return chm_matmul(m->graph, shares, dense_to(m, x, depth));
}

chm_tensor *masked_layer(maker *m, chm_tensor *x, mask_input *mask)
{
    if (x->shape.dims[2] <= 64 && one_in(m, 2))
        return masked_attention(m, x, mask);
    chm_tensor *scores = dense_to(m, x, between(m, 2, 30));
    x = masked(m, scores, mask);
    if (one_in(m, 3))
        return chm_reduced(m->graph, x, CHM_LARGEST, 1U << 3, false);
    if (one_in(m, 4)) { /* the score that is picked, since a near tie may go either way */
        chm_tensor *index = chm_reduced(m->graph, x, CHM_ARGMAX, 1U << 3, false);
        return chm_gather_elements(m->graph, scores, index, 3);
    }
    bool log = one_in(m, 2);
    x = chm_softmax_along(m->graph, x, 3, (chm_softmax){1, log});
    return log ? apply(m, x, CHM_EXP, 0, 0) : x;
}
