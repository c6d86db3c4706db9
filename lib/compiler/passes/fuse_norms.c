/* Older exporters spell a layer norm as means, a square and a root. Most do so for an RMS norm. */
#include "lib/compiler/passes/passes.h"

enum {
    MAX_POWERS = 3 /* in a row, as in the reciprocal of a root */
};

/* Whether a node's result is just its arithmetic, with no clamp or rounding after. */
static bool is_exact(const chm_node *node)
{
    return !node->tflite && chm_is_unrounded(node->outputs[0]) && !chm_clamps(node);
}

static const chm_node *made_by(const chm_tensor *tensor, chm_kind kind)
{
    const chm_node *node = tensor->producer;
    return node && node->kind == kind && is_exact(node) ? node : NULL;
}

/* The tensor of which x is a power, with `*exponent` multiplied by that power. */
static chm_tensor *base_of(chm_tensor *x, double *exponent)
{
    for (int i = 0; i < MAX_POWERS; i++) {
        const chm_node *unary = made_by(x, CHM_UNARY), *binary = made_by(x, CHM_BINARY);
        chm_tensor *const *in = binary ? binary->inputs : NULL;
        if (unary && unary->as.unary.function == CHM_POWER) {
            *exponent *= unary->as.unary.alpha;
            x = unary->inputs[0];
        } else if (binary && binary->as.binary == CHM_POW && chm_is_scalar(in[1])) {
            *exponent *= in[1]->data[0];
            x = in[0];
        } else if (binary && binary->as.binary == CHM_MUL && in[0] == in[1]) {
            *exponent *= 2;
            x = in[0];
        } else if (binary && binary->as.binary == CHM_DIV && chm_is_scalar(in[0]) &&
                   in[0]->data[0] == 1) {
            *exponent *= -1;
            x = in[1];
        } else {
            break;
        }
    }
    return x;
}

/* The tensor of whose rows x holds the means, or NULL. */
static chm_tensor *averaged(const chm_tensor *x)
{
    const chm_node *node = made_by(x, CHM_REDUCE);
    if (!node || node->as.reduce.reduction != CHM_MEAN)
        return NULL;
    int rank = node->inputs[0]->shape.rank;
    return node->as.reduce.first == rank - 1 && node->as.reduce.end == rank ? node->inputs[0]
                                                                            : NULL;
}

/* The tensor that x is less its rows' means, or NULL. */
static chm_tensor *uncentred(const chm_tensor *x)
{
    const chm_node *node = made_by(x, CHM_BINARY);
    bool centres =
        node && node->as.binary == CHM_SUB && averaged(node->inputs[1]) == node->inputs[0];
    return centres ? node->inputs[0] : NULL;
}

/* The input of the norm that x * factor^exponent is, or NULL. */
static chm_tensor *match(chm_tensor *x, chm_tensor *factor, double exponent, chm_norm *norm)
{
    const chm_node *sum = made_by(base_of(factor, &exponent), CHM_BINARY);
    if (exponent != -0.5 || !sum || sum->as.binary != CHM_ADD)
        return NULL;
    size_t which = chm_is_scalar(sum->inputs[1]);
    chm_tensor *squares = averaged(sum->inputs[1 - which]);
    if (!squares || !chm_is_scalar(sum->inputs[which]) || !(sum->inputs[which]->data[0] >= 0))
        return NULL;
    exponent = 1;
    const chm_tensor *squared = base_of(squares, &exponent);
    chm_tensor *source = uncentred(x);
    if (exponent != 2 || (squared != x && !(source && uncentred(squared) == source)))
        return NULL;
    *norm = (chm_norm){sum->inputs[which]->data[0], !source};
    return source ? source : x;
}

/* Puts a norm in the place of `node`. */
static void replace(chm_graph *graph, chm_node *node, chm_tensor *const *inputs, chm_norm norm)
{
    chm_build_before(graph, node);
    chm_node *fused = chm_node_new(graph, CHM_NORM, inputs, 3);
    fused->as.norm = norm;
    chm_take_over(graph, fused, node->outputs[0]);
}

static bool fuse_spelt_out(chm_graph *graph, chm_node *node)
{
    chm_tensor *const *in = node->inputs;
    chm_norm norm;
    chm_tensor *x = NULL;
    if (node->as.binary == CHM_DIV)
        x = match(in[0], in[1], -1, &norm);
    for (size_t i = 0; i < 2 && !x && node->as.binary == CHM_MUL; i++)
        x = match(in[i], in[1 - i], 1, &norm);
    if (x)
        replace(graph, node, (chm_tensor *[]){x, NULL, NULL}, norm);
    return x;
}

/* `old`, which is all `absent` if NULL, times or plus a constant. */
static chm_tensor *updated(chm_graph *graph, const chm_tensor *old, double absent,
                           chm_operator binary, const chm_tensor *constant, size_t channels)
{
    double *data = chm_alloc(graph->job, channels, sizeof *data);
    for (size_t i = 0; i < channels; i++) {
        double a = old ? old->data[i] : absent, b = constant->data[chm_is_scalar(constant) ? 0 : i];
        data[i] = binary == CHM_MUL ? a * b : a + b;
    }
    return chm_constant(graph, CHM_SHAPE((int64_t)channels), data);
}

/* Moves a gain or bias for each channel into the norm before it. */
static void fuse_tail(chm_graph *graph, chm_node *node)
{
    chm_operator binary = node->as.binary;
    size_t which = !node->inputs[0]->data;
    const chm_tensor *constant = node->inputs[which], *x = node->inputs[1 - which];
    const chm_node *norm = made_by(x, CHM_NORM);
    if (!norm || !constant->data || chm_sole_reader(x) != node ||
        (binary != CHM_MUL && binary != CHM_ADD))
        return;
    int last = x->shape.rank - 1;
    size_t channels = (size_t)x->shape.dims[last];
    if (chm_span(&constant->shape, 0, last) != 1 || chm_count(x) != chm_count(node->outputs[0]))
        return;
    chm_tensor *gain = norm->inputs[1];
    if (binary == CHM_MUL)
        gain = updated(graph, gain, 1, binary, constant, channels);
    chm_tensor *bias = updated(graph, norm->inputs[2], 0, binary, constant, channels);
    replace(graph, node, (chm_tensor *[]){norm->inputs[0], gain, bias}, norm->as.norm);
}

void chm_fuse_norms(chm_graph *graph)
{
    for (chm_node *node = graph->first; node; node = node->next) {
        if (node->kind != CHM_BINARY || node->tflite || node->outputs[0]->integer ||
            !chm_count(node->outputs[0]) || chm_clamps(node))
            continue;
        if (!fuse_spelt_out(graph, node))
            fuse_tail(graph, node);
    }
    chm_relink(graph);
}
