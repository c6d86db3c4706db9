/* A vector divided by its length. Spelt out, the squares of a short one vanish, as does the bound
 * that guards a vector of zeros. An RMS norm scales each row first, and has neither trouble. */
#include "lib/compiler/ir/make.h"
#include "lib/compiler/passes/passes.h"
#include "lib/compiler/passes/ranges/matching.h"

enum {
    MOST_STEPS = 6 /* from the sum of squares to the divisor */
};

/* A guard this small on the sum of squares may as well be added to it, however it was applied. */
static const double negligible = 1.001e-12;

typedef struct length {
    double exponent; /* of the tensor in hand, in the factor that multiplies the vector */
    double guard;
} length;

/* Goes back through one function; false if it has no place in a length. */
static bool undo(length *l, chm_unary f)
{
    if (f.function == CHM_POWER) {
        l->exponent *= f.alpha;
        return true;
    }
    const bool added = f.function == CHM_AFFINE && f.alpha == 1;
    const double bound = added ? f.beta : f.alpha, guard = pow(bound, -2 * l->exponent);
    if ((!added && !(f.function == CHM_CLIP && f.beta == INFINITY)) || !(bound >= 0) ||
        !isfinite(guard))
        return false;
    l->guard += guard;
    return guard <= negligible || (added && l->exponent == -0.5);
}

static bool is_square_of(const chm_tensor *squares, const chm_tensor *x)
{
    chm_tensor *base;
    chm_unary f;
    if (!chm_made_by_function(squares, &base, &f) || f.function != CHM_POWER || f.alpha != 2)
        return false;
    return base == x ||
           (chm_made_by_function(base, &base, &f) && f.function == CHM_ABS && base == x);
}

/* x * factor^exponent as a norm, or NULL. */
static chm_tensor *as_norm(chm_graph *graph, chm_tensor *x, chm_tensor *factor, double exponent)
{
    length l = {exponent, 0};
    chm_unary f;
    chm_tensor *earlier;
    const chm_shape *shape = &chm_unbroadcast(factor)->shape;
    factor = chm_unreshaped(chm_unbroadcast(factor));
    for (int i = 0; i < MOST_STEPS && chm_made_by_function(factor, &earlier, &f) && undo(&l, f);
         i++)
        factor = chm_unreshaped(earlier);
    const chm_node *sum = chm_exact_producer(factor);
    const int axis = chm_summed_axis(sum), last = x->shape.rank - 1;
    if (axis < 0 || l.exponent != -0.5 || !chm_same_shape(shape, &factor->shape) ||
        !is_square_of(sum->inputs[0], x))
        return NULL;
    const double count = (double)x->shape.dims[axis];
    x = axis == last ? x : chm_move_axis(graph, x, axis, last);
    x = chm_normalise(graph, x, chm_scalar(graph, 1 / sqrt(count)), NULL,
                      (chm_norm){l.guard / count, true});
    return axis == last ? x : chm_move_axis(graph, x, last, axis);
}

void chm_fuse_unit_vectors(chm_graph *graph)
{
    for (chm_node *node = graph->first; node; node = node->next) {
        const bool divides = chm_is_binary(node, CHM_DIV);
        if ((!divides && !chm_is_binary(node, CHM_MUL)) || node->tflite || chm_clamps(node))
            continue;
        chm_build_before(graph, node);
        chm_tensor *const *in = node->inputs, *y = NULL;
        for (int side = 0; side <= !divides && !y; side++)
            if (chm_same_shape(&in[side]->shape, &node->outputs[0]->shape))
                y = as_norm(graph, in[side], in[1 - side], divides ? -1 : 1);
        if (y)
            chm_compute_instead(graph, node, y);
    }
    chm_relink(graph);
}
