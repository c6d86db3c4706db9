/* Exporters work the same mask out of the same truth values again for every layer. */
#include "lib/compiler/passes/passes.h"

static bool same_operand(const chm_tensor *a, const chm_tensor *b)
{
    return a == b || (chm_is_scalar(a) && chm_is_scalar(b) && a->data[0] == b->data[0] &&
                      a->integer == b->integer);
}

static bool same_view(const chm_view *a, const chm_view *b)
{
    bool same = chm_same_shape(&a->shape, &b->shape) && a->offset == b->offset;
    for (int axis = 0; same && axis < a->shape.rank; axis++)
        same = a->strides[axis] == b->strides[axis];
    return same;
}

static bool same_attributes(chm_kind kind, const chm_attributes *a, const chm_attributes *b)
{
    switch (kind) {
    case CHM_VIEW:
        return same_view(&a->view, &b->view);
    case CHM_UNARY:
        return a->unary.function == b->unary.function && a->unary.alpha == b->unary.alpha &&
               a->unary.beta == b->unary.beta;
    case CHM_BINARY:
        return a->binary == b->binary;
    default:
        return a->reduce.reduction == b->reduce.reduction && a->reduce.first == b->reduce.first &&
               a->reduce.end == b->reduce.end && a->reduce.last_index == b->reduce.last_index;
    }
}

static bool are_twins(const chm_node *a, const chm_node *b)
{
    const chm_tensor *x = a->outputs[0], *y = b->outputs[0];
    bool same = a->kind == b->kind && same_attributes(a->kind, &a->as, &b->as) &&
                x->integer == y->integer && chm_same_shape(&x->shape, &y->shape);
    for (size_t i = 0; same && i < a->input_count; i++)
        same = same_operand(a->inputs[i], b->inputs[i]);
    return same;
}

/* The node's last computed input, if it is plain arithmetic on integers and what they gave. */
static const chm_tensor *shareable_input(const chm_node *node, const bool *derived)
{
    const chm_tensor *computed = NULL;
    if ((node->kind != CHM_VIEW && node->kind != CHM_UNARY && node->kind != CHM_BINARY &&
         node->kind != CHM_REDUCE) ||
        node->tflite || chm_clamps(node) || node->outputs[0]->quantisation ||
        node->outputs[0]->exported)
        return NULL;
    for (size_t i = 0; i < node->input_count; i++) {
        const chm_tensor *x = node->inputs[i];
        if (!x->data && !x->integer && !derived[x->id])
            return NULL;
        computed = x->data ? computed : x;
    }
    return computed;
}

void chm_share_masks(chm_graph *graph)
{
    bool *derived = chm_alloc(graph->job, graph->tensor_count, sizeof *derived);
    for (chm_node *node = graph->first; node; node = node->next) {
        const chm_tensor *x = shareable_input(node, derived);
        const chm_node *twin = NULL;
        for (size_t r = 0; x && !twin && r < x->reader_count; r++)
            if (derived[x->readers[r]->outputs[0]->id] && are_twins(x->readers[r], node))
                twin = x->readers[r];
        if (twin)
            chm_replace(graph, node->outputs[0], twin->outputs[0]);
        else if (x)
            derived[node->outputs[0]->id] = true;
    }
    chm_release(derived);
    chm_relink(graph);
}
