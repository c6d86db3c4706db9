/* Finds elementwise regions that depend on one tensor, such as the five nodes of a GELU. Each
 * becomes one node, which lowers to one table. */
#include "lib/compiler/passes/passes.h"

typedef struct chainer {
    chm_graph *graph;
    chm_tensor **root; /* by id: the tensor that this one is a function of; NULL if none */
    size_t *depth;     /* by id: at least as many as the nodes between the two */
    bool *needed;      /* by id: something outside its region reads it */
} chainer;

/* On its own it is accurate; in a chain it may have more jumps or periods than polynomials can
 * follow. */
static bool repeats_itself(const chm_node *node)
{
    chm_function function = node->kind == CHM_UNARY ? node->as.unary.function : CHM_IDENTITY;
    return function == CHM_FLOOR || function == CHM_CEIL || function == CHM_ROUND ||
           function == CHM_TRUNCATE || function == CHM_SIN || function == CHM_COS;
}

static void join_region(chainer *c, const chm_node *node)
{
    const chm_tensor *result = node->outputs[0];
    if ((node->kind != CHM_UNARY && node->kind != CHM_BINARY) || node->tflite || node->bits ||
        result->integer)
        return;
    chm_tensor *root = NULL;
    size_t depth = 1;
    for (size_t i = 0; i < node->input_count; i++) {
        chm_tensor *input = node->inputs[i];
        if (chm_is_scalar(input))
            continue;
        chm_tensor *source = c->root[input->id] ? c->root[input->id] : input;
        if (input->data || input->integer || (root && root != source))
            return;
        root = source;
        depth += c->depth[input->id];
    }
    if (root && depth <= CHM_MAX_CHAIN && (root->quantisation || !repeats_itself(node))) {
        c->root[result->id] = root;
        c->depth[result->id] = depth;
    }
}

static size_t place_in(chm_node *const *nodes, size_t count, const chm_tensor *tensor)
{
    size_t at = 0;
    while (at < count && nodes[at]->outputs[0] != tensor)
        at++;
    return at;
}

/* Lists the nodes behind `tensor`, each after those that it reads. */
static void collect(const chainer *c, const chm_tensor *tensor, chm_node **nodes, size_t *count)
{
    if (!c->root[tensor->id] || place_in(nodes, *count, tensor) < *count)
        return;
    for (size_t i = 0; i < tensor->producer->input_count; i++)
        collect(c, tensor->producer->inputs[i], nodes, count);
    nodes[(*count)++] = tensor->producer;
}

/* A function of a quantised value is exact as a table, so a chain that only rounds its root at
 * first starts after that. */
static bool starts_by_rounding(chm_node *const *nodes, size_t count, const chm_tensor *root)
{
    if (root->quantisation || count < 2 || !nodes[0]->outputs[0]->quantisation ||
        !chm_is_unary(nodes[0], CHM_IDENTITY))
        return false;
    for (size_t k = 1; k < count; k++)
        for (size_t i = 0; i < nodes[k]->input_count; i++)
            if (nodes[k]->inputs[i] == root)
                return false;
    return true;
}

/* The nodes are copied, as the last of them turns into the chain and others may live on. */
static chm_chain chain_of(chm_job *job, chm_node *const *nodes, size_t count, chm_tensor *root)
{
    chm_chain chain = {root, chm_alloc(job, count, sizeof *nodes), count};
    for (size_t k = 0; k < count; k++) {
        chm_node *copy = chain.nodes[k] = chm_duplicate(job, nodes[k], 1, sizeof(chm_node));
        copy->inputs = chm_duplicate(job, copy->inputs, copy->input_count, sizeof root);
    }
    return chain;
}

static void fuse_chain(chainer *c, chm_node *last)
{
    chm_node *nodes[CHM_MAX_CHAIN];
    size_t count = 0;
    chm_tensor *root = c->root[last->outputs[0]->id];
    collect(c, last->outputs[0], nodes, &count);
    size_t first = starts_by_rounding(nodes, count, root);
    if (first)
        root = nodes[0]->outputs[0];
    c->needed[root->id] = true;

    bool alone = count - first == 1;
    if (alone && last->kind == CHM_UNARY)
        return;
    chm_tensor *operand;
    chm_unary unary;
    if (alone && !chm_clamps(last) && chm_as_function(last, &operand, &unary)) {
        last->kind = CHM_UNARY;
        last->as.unary = unary;
    } else {
        last->as.chain = chain_of(c->graph->job, nodes + first, count - first, root);
        last->kind = CHM_CHAIN;
        last->clamp = CHM_NO_CLAMP;
    }
    last->inputs[0] = root;
    last->input_count = 1;
}

void chm_fuse_chains(chm_graph *graph)
{
    chm_job *job = chm_job_child(graph->job);
    chainer c = {graph, chm_alloc(job, graph->tensor_count, sizeof(chm_tensor *)),
                 chm_alloc(job, graph->tensor_count, sizeof(size_t)),
                 chm_alloc(job, graph->tensor_count, sizeof(bool))};
    for (const chm_node *node = graph->first; node; node = node->next)
        join_region(&c, node);
    for (chm_node *node = graph->last; node; node = node->previous) {
        const chm_tensor *result = node->outputs[0];
        if (c.root[result->id] && (c.needed[result->id] || result->exported))
            fuse_chain(&c, node);
        for (size_t i = 0; !c.root[result->id] && i < node->input_count; i++)
            if (node->inputs[i])
                c.needed[node->inputs[i]->id] = true;
    }
    chm_job_free(job);
    chm_relink(graph);
}
