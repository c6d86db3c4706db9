/* Making and copying graphs. */
#include "lib/compiler/ir/ir.h"

chm_graph *chm_graph_new(chm_job *job)
{
    chm_graph *graph = chm_alloc(job, 1, sizeof *graph);
    graph->job = job;
    graph->scope = "node";
    /* Never NULL, so that loops may add a count of 0 to them. */
    graph->inputs = chm_alloc(job, 0, sizeof(chm_port));
    graph->outputs = chm_alloc(job, 0, sizeof(chm_port));
    graph->states = chm_alloc(job, 0, sizeof(chm_state));
    return graph;
}

static chm_tensor *add_tensor(chm_graph *graph, chm_tensor contents)
{
    contents.id = graph->tensor_count;
    graph->tensors = chm_grow(graph->job, graph->tensors, contents.id, sizeof(chm_tensor *));
    return graph->tensors[graph->tensor_count++] =
               chm_duplicate(graph->job, &contents, 1, sizeof contents);
}

chm_tensor *chm_tensor_new(chm_graph *graph, chm_shape shape)
{
    chm_need_valid_shape(graph->job, &shape);
    const char *name = chm_text(graph->job, "%.200s~%zu", graph->scope, graph->tensor_count);
    return add_tensor(graph, (chm_tensor){.name = name, .shape = shape});
}

chm_tensor *chm_constant(chm_graph *graph, chm_shape shape, const double *data)
{
    chm_tensor *tensor = chm_tensor_new(graph, shape);
    tensor->data = data;
    return tensor;
}

chm_tensor *chm_integer_constant(chm_graph *graph, chm_shape shape, const double *data)
{
    chm_tensor *tensor = chm_constant(graph, shape, data);
    tensor->integer = true;
    return tensor;
}

chm_tensor *chm_scalar(chm_graph *graph, double value)
{
    return chm_constant(graph, (chm_shape){0}, chm_duplicate(graph->job, &value, 1, sizeof value));
}

static chm_port *add_port(chm_job *job, chm_port **ports, size_t *count, chm_port port)
{
    *ports = chm_grow(job, *ports, *count, sizeof port);
    (*ports)[*count] = port;
    return &(*ports)[(*count)++];
}

chm_port *chm_add_input(chm_graph *graph, const char *name, chm_tensor *tensor)
{
    chm_port port = {.name = name, .tensor = tensor, .source_type = "f4"};
    return add_port(graph->job, &graph->inputs, &graph->input_count, port);
}

chm_port *chm_add_output(chm_graph *graph, const char *name, chm_tensor *tensor)
{
    chm_port port = {.name = name, .tensor = tensor, .source_type = "f4"};
    return add_port(graph->job, &graph->outputs, &graph->output_count, port);
}

void chm_add_state(chm_graph *graph, chm_state state)
{
    graph->states = chm_grow(graph->job, graph->states, graph->state_count, sizeof state);
    graph->states[graph->state_count++] = state;
}

static void link_node(chm_graph *graph, chm_node *node)
{
    /* A source operator may become several nodes. */
    if (graph->node_count >= 8 * (size_t)CHM_MAX_NODES)
        chm_fail(graph->job, "the graph is too large; the limit is %d nodes", CHM_MAX_NODES);
    node->next = graph->cursor;
    node->previous = graph->cursor ? graph->cursor->previous : graph->last;
    *(node->previous ? &node->previous->next : &graph->first) = node;
    *(node->next ? &node->next->previous : &graph->last) = node;
    graph->node_count++;
}

chm_node *chm_node_new(chm_graph *graph, chm_kind kind, chm_tensor *const *inputs, size_t count)
{
    chm_node *node = chm_alloc(graph->job, 1, sizeof *node);
    node->kind = kind;
    node->name = graph->scope;
    node->inputs = chm_duplicate(graph->job, inputs, count, sizeof(chm_tensor *));
    node->input_count = count;
    node->clamp = CHM_NO_CLAMP;
    link_node(graph, node);
    return node;
}

chm_tensor *chm_node_output(chm_graph *graph, chm_node *node, chm_shape shape)
{
    chm_tensor *tensor = chm_tensor_new(graph, shape);
    tensor->producer = node;
    return node->outputs[node->output_count++] = tensor;
}

static chm_tensor *twin(const chm_graph *copy, const chm_tensor *tensor)
{
    return tensor ? copy->tensors[tensor->id] : NULL;
}

static void copy_node(chm_graph *copy, const chm_node *original)
{
    chm_node *node = chm_duplicate(copy->job, original, 1, sizeof *node);
    node->inputs = chm_alloc(copy->job, node->input_count, sizeof(chm_tensor *));
    for (size_t i = 0; i < node->input_count; i++)
        node->inputs[i] = twin(copy, original->inputs[i]);
    for (size_t i = 0; i < node->output_count; i++) {
        node->outputs[i] = copy->tensors[original->outputs[i]->id];
        node->outputs[i]->producer = node;
    }
    link_node(copy, node);
}

chm_graph *chm_graph_copy(chm_job *job, const chm_graph *graph)
{
    chm_graph *copy = chm_graph_new(job);
    copy->source_macs = graph->source_macs;
    copy->has_few_bit_weights = graph->has_few_bit_weights;
    copy->idle_runs = graph->idle_runs;
    copy->convolution_macs = graph->convolution_macs;
    for (size_t i = 0; i < graph->tensor_count; i++) {
        chm_tensor *tensor = add_tensor(copy, *graph->tensors[i]);
        tensor->producer = NULL;
        tensor->readers = NULL;
    }
    for (const chm_node *node = graph->first; node; node = node->next)
        copy_node(copy, node);
    for (size_t i = 0; i < graph->input_count; i++)
        add_port(job, &copy->inputs, &copy->input_count, graph->inputs[i])->tensor =
            twin(copy, graph->inputs[i].tensor);
    for (size_t i = 0; i < graph->output_count; i++)
        add_port(job, &copy->outputs, &copy->output_count, graph->outputs[i])->tensor =
            twin(copy, graph->outputs[i].tensor);
    for (size_t i = 0; i < graph->state_count; i++) {
        const chm_state *state = &graph->states[i];
        chm_add_state(
            copy, (chm_state){twin(copy, state->value), twin(copy, state->next), state->initial});
    }
    chm_relink(copy);
    return copy;
}

void chm_adopt_tensors(chm_graph *graph, const chm_graph *other)
{
    for (size_t i = 0; i < other->tensor_count; i++) {
        graph->tensors =
            chm_grow(graph->job, graph->tensors, graph->tensor_count, sizeof(chm_tensor *));
        other->tensors[i]->id = graph->tensor_count;
        graph->tensors[graph->tensor_count++] = other->tensors[i];
    }
}

void chm_adopt_nodes(chm_graph *graph, const chm_graph *other)
{
    graph->cursor = NULL;
    for (chm_node *node = other->first, *next; node; node = next) {
        next = node->next;
        link_node(graph, node);
    }
}

void chm_take_over(chm_graph *graph, chm_node *node, chm_tensor *tensor)
{
    chm_node *old = tensor->producer;
    for (size_t i = 0; old && i < old->output_count; i++) {
        if (old->outputs[i] == tensor) {
            old->outputs[i] = chm_tensor_new(graph, tensor->shape);
            old->outputs[i]->producer = old;
        }
    }
    if (node->output_count == 0)
        node->output_count = 1;
    node->outputs[0] = tensor;
    tensor->producer = node;
}
