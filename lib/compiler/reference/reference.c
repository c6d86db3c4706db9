/* Runs a whole graph, in buffers that tensors share when their lifetimes allow. */
#include "lib/compiler/reference/reference.h"

#include <float.h>
#include <string.h>

enum {
    SIZE_CLASSES = 64
};

typedef struct storage {
    double *values;
    size_t count;               /* of the largest tensor that uses it */
    struct storage *next_spare; /* of its size class, while planning */
} storage;

typedef struct slot {
    storage *storage; /* NULL for a constant */
    size_t reads;     /* still to come, while planning */
} slot;

struct chm_reference {
    chm_job *job;
    const chm_graph *graph;
    slot *slots;             /* by tensor id */
    double **states;         /* their values between runs */
    const double **operands; /* room for the inputs of any node */
};

static size_t size_class(const chm_tensor *tensor)
{
    size_t bits = 0;
    while (((size_t)1 << bits) < chm_count(tensor))
        bits++;
    return bits;
}

static void take_buffer(chm_reference *r, storage **spares, const chm_tensor *tensor)
{
    const size_t bits = size_class(tensor);
    storage *own = spares[bits] ? spares[bits] : chm_alloc(r->job, 1, sizeof *own);
    spares[bits] = own->next_spare;
    own->count = chm_count(tensor) > own->count ? chm_count(tensor) : own->count;
    r->slots[tensor->id].storage = own;
}

static void end_read(chm_reference *r, storage **spares, const chm_tensor *tensor)
{
    slot *own = &r->slots[tensor->id];
    if (--own->reads > 0 || !own->storage)
        return;
    const size_t bits = size_class(tensor);
    own->storage->next_spare = spares[bits];
    spares[bits] = own->storage;
}

/* Writing a tensor counts as a read, so that an unused result is freed as well. */
static void count_reads(chm_reference *r)
{
    const chm_graph *graph = r->graph;
    size_t widest = 0;
    for (const chm_node *node = graph->first; node; node = node->next) {
        widest = node->input_count > widest ? node->input_count : widest;
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i])
                r->slots[node->inputs[i]->id].reads++;
        for (size_t i = 0; i < node->output_count; i++)
            r->slots[node->outputs[i]->id].reads++;
    }
    for (size_t i = 0; i < graph->output_count; i++)
        r->slots[graph->outputs[i].tensor->id].reads++;
    for (size_t i = 0; i < graph->state_count; i++)
        r->slots[graph->states[i].next->id].reads++;
    r->operands = chm_alloc(r->job, widest, sizeof *r->operands);
}

static bool keeps_order(const chm_view *view)
{
    int64_t strides[CHM_MAX_RANK];
    chm_dense_strides(&view->shape, strides);
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (view->shape.dims[axis] > 1 && view->strides[axis] != strides[axis])
            return false;
    return true;
}

/* The input whose buffer a node may write over, or NULL. Unfused attention would otherwise hold all
 * its scores twice. */
static const chm_tensor *overwritten_input(const chm_reference *r, const chm_node *node)
{
    if (node->kind != CHM_UNARY && node->kind != CHM_BINARY && node->kind != CHM_SOFTMAX &&
        !(node->kind == CHM_VIEW && keeps_order(&node->as.view)))
        return NULL;
    for (size_t i = 0; i < node->input_count; i++) {
        const slot *own = &r->slots[node->inputs[i]->id];
        if (own->storage && own->reads == 1 &&
            chm_count(node->inputs[i]) == chm_count(node->outputs[0]))
            return node->inputs[i];
    }
    return NULL;
}

static void plan_buffers(chm_reference *r)
{
    const chm_graph *graph = r->graph;
    storage *spares[SIZE_CLASSES] = {0};
    for (size_t i = 0; i < graph->input_count; i++)
        take_buffer(r, spares, graph->inputs[i].tensor);
    for (size_t i = 0; i < graph->state_count; i++)
        take_buffer(r, spares, graph->states[i].value);
    for (const chm_node *node = graph->first; node; node = node->next) {
        const chm_tensor *overwritten = overwritten_input(r, node);
        if (overwritten)
            r->slots[node->outputs[0]->id].storage = r->slots[overwritten->id].storage;
        for (size_t i = 0; !overwritten && i < node->output_count; i++)
            take_buffer(r, spares, node->outputs[i]);
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i] && node->inputs[i] != overwritten)
                end_read(r, spares, node->inputs[i]);
        for (size_t i = 0; i < node->output_count; i++)
            end_read(r, spares, node->outputs[i]);
    }
    for (size_t id = 0; id < graph->tensor_count; id++) {
        storage *own = r->slots[id].storage;
        if (own && !own->values)
            own->values = chm_alloc(r->job, own->count, sizeof *own->values);
    }
}

double chm_reference_work(const chm_graph *graph)
{
    double work = 1;
    for (const chm_node *node = graph->first; node; node = node->next)
        work += (double)chm_node_macs(node) + 50 * (double)chm_count(node->outputs[0]) + 10000;
    return work;
}

chm_reference *chm_reference_new(chm_job *job, const chm_graph *graph)
{
    chm_reference *r = chm_alloc(job, 1, sizeof *r);
    r->job = job;
    r->graph = graph;
    r->slots = chm_alloc(job, graph->tensor_count, sizeof *r->slots);
    r->states = chm_alloc(job, graph->state_count, sizeof *r->states);
    for (size_t i = 0; i < graph->state_count; i++)
        r->states[i] = chm_alloc(job, chm_count(graph->states[i].value), sizeof(double));
    count_reads(r);
    plan_buffers(r);
    chm_reference_reset(r);
    return r;
}

void chm_reference_reset(chm_reference *reference)
{
    for (size_t i = 0; i < reference->graph->state_count; i++) {
        const chm_state *state = &reference->graph->states[i];
        for (size_t j = 0, count = chm_count(state->value); j < count; j++)
            reference->states[i][j] = state->initial ? state->initial[j] : 0;
    }
}

static const double *values_of(const chm_reference *r, const chm_tensor *tensor)
{
    return tensor->data ? tensor->data : r->slots[tensor->id].storage->values;
}

static void feed_tensor(chm_reference *r, const chm_tensor *tensor, const double *values,
                        chm_observer *observer, void *context)
{
    double *buffer = r->slots[tensor->id].storage->values;
    const size_t count = chm_count(tensor);
    if (count > 0)
        memcpy(buffer, values, count * sizeof *buffer);
    if (tensor->quantisation)
        chm_fake_quantise(tensor->quantisation, buffer, count);
    if (observer)
        observer(context, tensor, buffer);
}

/* In float32, a mask such as -1e9 leaves nothing of the score that it is added to, and that decides
 * the weights of a row that it hides whole. */
static void absorb_scores(const chm_node *node, double *sums)
{
    if ((!chm_is_binary(node, CHM_ADD) && !chm_is_binary(node, CHM_SUB)) ||
        !chm_is_unrounded(node->outputs[0]))
        return;
    for (size_t i = 0, count = chm_count(node->outputs[0]); i < count; i++)
        if (sums[i] < -0x1p24)
            sums[i] = sums[i] < -0x1p128 ? -INFINITY : (float)fmax(sums[i], -FLT_MAX);
}

static void run_node(chm_reference *r, const chm_node *node, chm_observer *observer, void *context)
{
    double *outputs[CHM_MAX_NODE_OUTPUTS] = {0};
    for (size_t i = 0; i < node->input_count; i++)
        r->operands[i] = node->inputs[i] ? values_of(r, node->inputs[i]) : NULL;
    for (size_t i = 0; i < node->output_count; i++)
        outputs[i] = r->slots[node->outputs[i]->id].storage->values;
    chm_evaluate(r->job, node, r->operands, outputs);
    absorb_scores(node, outputs[0]);
    for (size_t i = 0; observer && i < node->output_count; i++)
        observer(context, node->outputs[i], outputs[i]);
}

void chm_reference_run(chm_reference *reference, const double *const *inputs,
                       chm_observer *observer, void *context)
{
    const chm_graph *graph = reference->graph;
    for (size_t i = 0; i < graph->input_count; i++)
        feed_tensor(reference, graph->inputs[i].tensor, inputs[i], observer, context);
    for (size_t i = 0; i < graph->state_count; i++)
        feed_tensor(reference, graph->states[i].value, reference->states[i], observer, context);
    for (const chm_node *node = graph->first; node; node = node->next)
        run_node(reference, node, observer, context);
    for (size_t i = 0; i < graph->state_count; i++)
        memcpy(reference->states[i], values_of(reference, graph->states[i].next),
               chm_count(graph->states[i].value) * sizeof(double));
}

const double *chm_reference_output(const chm_reference *reference, size_t index)
{
    return values_of(reference, reference->graph->outputs[index].tensor);
}
