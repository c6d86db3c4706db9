/* Models mask scores with minus infinity or the lowest float, which no fixed-point format holds.
 * Where such a constant can only end up in a softmax, a modest one does the same. */
#include "lib/compiler/passes/passes.h"

static const double absurd = -1e8;
static const double modest = -1e4;

/* Whether a very low value in this input does nothing but take a weight to 0. `elsewhere` marks, by
 * id, the tensors of which that is not so. */
static bool only_masks(const chm_node *node, size_t input, const bool *elsewhere)
{
    if (node->kind == CHM_SOFTMAX)
        return !node->as.softmax.log && node->as.softmax.scale >= 0.1;
    if (node->kind == CHM_ATTENTION)
        return input == CHM_SCORE_MASK && !node->inputs[input]->data;
    const chm_tensor *y = node->outputs[0];
    return !y->exported && !elsewhere[y->id] &&
           (node->kind == CHM_VIEW || chm_is_binary(node, CHM_ADD) ||
            (chm_is_binary(node, CHM_MASK) && input == 0) ||
            (chm_is_binary(node, CHM_MUL) && node->inputs[input]->data));
}

static chm_tensor *softened(chm_graph *graph, chm_tensor *constant)
{
    size_t count = chm_count(constant);
    double *data = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!(constant->data[i] <= absurd))
            continue;
        if (!data)
            data = chm_duplicate(graph->job, constant->data, count, sizeof *data);
        data[i] = modest;
    }
    return data ? chm_constant(graph, constant->shape, data) : constant;
}

void chm_soften_masks(chm_graph *graph)
{
    bool *elsewhere = chm_alloc(graph->job, graph->tensor_count, sizeof *elsewhere);
    for (chm_node *node = graph->last; node; node = node->previous) {
        for (size_t i = 0; i < node->input_count; i++) {
            chm_tensor *x = node->inputs[i];
            if (x && !only_masks(node, i, elsewhere))
                elsewhere[x->id] = true;
            else if (x && x->data && !x->quantisation)
                node->inputs[i] = softened(graph, x);
        }
    }
    chm_release(elsewhere);
    chm_relink(graph);
}
