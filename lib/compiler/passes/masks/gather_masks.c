/* Between a product and its softmax, a model may scale, add, subtract, select and clamp in any
 * order. All of that is scale * scores + mask, where the mask is what the same nodes give for
 * scores of 0. */
#include "lib/compiler/ir/build.h"
#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/passes/masks/fills.h"
#include "lib/compiler/passes/passes.h"

enum {
    MOST_STEPS = 24
};

/* A node on the way, which has the scores at input `side`. */
typedef struct step {
    const chm_node *node;
    size_t side;
    double scale; /* of all that follows it */
} step;

typedef struct path {
    step steps[MOST_STEPS]; /* last first */
    size_t count;
    chm_tensor *scores;
    double scale;
} path;

static bool comes_from_product(const chm_tensor *x, size_t count, int depth)
{
    const chm_node *node = x->producer;
    if (!node || depth == MOST_STEPS || !chm_sole_reader(x) || chm_count(x) != count)
        return false;
    if (node->kind != CHM_VIEW && node->kind != CHM_UNARY && node->kind != CHM_BINARY)
        return node->kind == CHM_MATMUL;
    for (size_t i = 0; i < node->input_count; i++)
        if (comes_from_product(node->inputs[i], count, depth + 1))
            return true;
    return false;
}

/* The factor by which a node scales the scores; 0 if it cannot be a step. */
static double gain_of(const chm_node *node, size_t side)
{
    if (node->kind == CHM_VIEW)
        return chm_view_is_dense(&node->as.view) &&
               chm_count(node->inputs[0]) == chm_count(node->outputs[0]);
    chm_tensor *x;
    chm_unary f;
    if (chm_as_function(node, &x, &f) && (f.function == CHM_AFFINE || node->kind == CHM_UNARY))
        return f.function == CHM_AFFINE ? f.alpha
               : f.function == CHM_CLIP ? f.alpha <= CHM_HOPELESS && f.beta >= -CHM_HOPELESS
                                        : f.function == CHM_IDENTITY;
    if (node->kind != CHM_BINARY)
        return 0;
    const chm_tensor *other = node->inputs[!side];
    if (node->as.binary == CHM_MAX)
        return chm_is_scalar(other) && other->data[0] <= CHM_HOPELESS;
    return node->as.binary == CHM_ADD || node->as.binary == CHM_MUL ||
           (side == 0 && (node->as.binary == CHM_SUB || node->as.binary == CHM_MASK));
}

static path trace_back(const chm_node *softmax)
{
    path p = {.scores = softmax->inputs[0], .scale = softmax->as.softmax.scale};
    size_t count = chm_count(p.scores);
    while (p.count < MOST_STEPS && comes_from_product(p.scores, count, 0)) {
        const chm_node *node = p.scores->producer;
        size_t side = node->kind == CHM_BINARY && !comes_from_product(node->inputs[0], count, 0);
        double gain = gain_of(node, side);
        if (!(gain > 0 && isfinite(gain * p.scale)) || !chm_is_unrounded(p.scores) ||
            node->tflite || chm_clamps(node))
            break;
        p.steps[p.count++] = (step){node, side, p.scale};
        p.scale *= gain;
        p.scores = node->inputs[side];
    }
    return p;
}

/* Scores that a selection erases must be filled with something hopeless by the next step. */
static bool is_filled(chm_graph *graph, const step *erasure, const step *next)
{
    const chm_node *node = next->node;
    if (!chm_is_binary(node, CHM_ADD) && !chm_is_binary(node, CHM_SUB))
        return false;
    chm_tensor *kept = erasure->node->inputs[!erasure->side], *fill = node->inputs[!next->side];
    double scale = node->as.binary == CHM_SUB ? -next->scale : next->scale;
    return chm_fills_erased(graph, kept, fill, scale);
}

/* ---- The mask ---- */

typedef struct mask_sum {
    chm_tensor *sum; /* so far, in the softmax's units, or NULL */
    chm_shape shape; /* of the scores that it broadcasts to */
} mask_sum;

static chm_tensor *times(chm_graph *graph, chm_tensor *x, double scale)
{
    return scale == 1 ? x : chm_apply(graph, x, (chm_unary){CHM_AFFINE, scale, 0});
}

static void add_term(chm_graph *graph, mask_sum *m, const step *s, chm_tensor *term)
{
    const chm_shape *shape = &s->node->outputs[0]->shape;
    if (m->sum && !chm_same_shape(&m->shape, shape))
        m->sum = chm_reshape(graph, chm_broadcast(graph, m->sum, m->shape), *shape);
    m->shape = *shape;
    m->sum = m->sum ? chm_combine(graph, CHM_ADD, m->sum, term) : term;
}

/* Adds step `at`, and returns how many steps that took; 0 if it cannot be done. Clamps are left
 * out, as they only keep hopeless scores finite. */
static size_t add_step(chm_graph *graph, mask_sum *m, const path *p, size_t at)
{
    const step *s = &p->steps[at];
    chm_tensor *other = s->node->kind == CHM_BINARY ? s->node->inputs[!s->side] : NULL;
    if (!other || (chm_is_scalar(other) && s->node->as.binary != CHM_MASK))
        return 1; /* a scale, or a shift that no softmax sees */
    if (s->node->as.binary == CHM_ADD || s->node->as.binary == CHM_SUB) {
        add_term(graph, m, s,
                 times(graph, other, s->node->as.binary == CHM_SUB ? -s->scale : s->scale));
        return 1;
    }
    if (at == 0 || !is_filled(graph, s, s - 1))
        return 0;
    bool selects = s->node->as.binary == CHM_MASK;
    chm_tensor *erased =
        chm_combine(graph, selects ? CHM_EQUAL : CHM_LESS, other, chm_scalar(graph, !selects));
    add_term(graph, m, s, chm_combine(graph, CHM_MASK, chm_scalar(graph, -INFINITY), erased));
    return 1 + !s[-1].node->inputs[!s[-1].side]->data;
}

static void gather_mask(chm_graph *graph, chm_node *softmax)
{
    path p = trace_back(softmax);
    mask_sum m = {0};
    chm_build_before(graph, softmax);
    for (size_t left = p.count, taken; left > 0; left -= taken)
        if (!(taken = add_step(graph, &m, &p, left - 1)))
            return;
    if (!m.sum)
        return;
    chm_shape rows = m.sum->shape; /* a mask of queries alone is spread over the keys */
    rows.dims[rows.rank - 1] = m.shape.dims[m.shape.rank - 1];
    m.sum = chm_broadcast(graph, m.sum, rows);
    chm_tensor *scores = times(graph, chm_reshape(graph, p.scores, m.shape), p.scale);
    softmax->inputs[0] =
        chm_reshape(graph, chm_combine(graph, CHM_ADD, scores, m.sum), softmax->inputs[0]->shape);
    softmax->as.softmax.scale = 1;
}

void chm_gather_masks(chm_graph *graph)
{
    for (chm_node *node = graph->first; node; node = node->next)
        if (node->kind == CHM_SOFTMAX && !node->as.softmax.log && !node->tflite)
            gather_mask(graph, node);
    chm_relink(graph);
    chm_simplify(graph);
}
