#include "lib/compiler/lower/lower.h"

#include "lib/compiler/lower/cache.h"

static chm_lowering *const lowerings[CHM_KINDS] = {
    [CHM_ATTENTION] = chm_lower_attention,
    [CHM_BINARY] = chm_lower_binary,
    [CHM_CHAIN] = chm_lower_as_curve,
    [CHM_CONCAT] = chm_lower_concat,
    [CHM_CONV] = chm_lower_layer,
    [CHM_CUSTOM] = chm_lower_custom,
    [CHM_DENSE] = chm_lower_layer,
    [CHM_GATHER] = chm_lower_lookup,
    [CHM_HISTORY] = chm_lower_history,
    [CHM_MATMUL] = chm_lower_matmul,
    [CHM_NORM] = chm_lower_norm,
    [CHM_PAD] = chm_lower_pad,
    [CHM_POOL] = chm_lower_pool,
    [CHM_RECURRENT] = chm_lower_recurrent,
    [CHM_REDUCE] = chm_lower_reduce,
    [CHM_SCATTER] = chm_lower_scatter,
    [CHM_SIGNAL] = chm_lower_signal,
    [CHM_SOFTMAX] = chm_lower_softmax,
    [CHM_SPECTRUM] = chm_lower_spectrum,
    [CHM_TABLE] = chm_lower_as_curve,
    [CHM_TFLITE_BINARY] = chm_lower_tflite_binary,
    [CHM_TFLITE_LSTM] = chm_lower_tflite_lstm,
    [CHM_TOP_K] = chm_lower_top_k,
    [CHM_UNARY] = chm_lower_unary,
    [CHM_VIEW] = chm_lower_view,
};

static chm_lowering *lowering_of(const chm_node *node)
{
    if (node->tflite && node->kind == CHM_REDUCE)
        return chm_lower_tflite_sum;
    if (node->tflite && node->kind == CHM_SOFTMAX)
        return chm_lower_tflite_softmax;
    return lowerings[node->kind];
}

typedef struct lowerer {
    chm_program *program;
    chm_lowering_cache *cache; /* or NULL */
} lowerer;

static void lower_node(chm_job *job, void *argument)
{
    const lowerer *l = argument;
    chm_program *program = l->program;
    const chm_node *node = program->node;
    if (!lowerings[node->kind])
        chm_fail(job, "no op runs a %s node", chm_kind_name(node->kind));
    size_t first = program->instruction_count;
    if (l->cache)
        chm_lower_through_cache(l->cache, program, lowering_of(node));
    else
        lowering_of(node)(program, node);

    /* The instruction that does the most work answers for the source's. */
    chm_instruction *chief = NULL;
    for (size_t i = first; i < program->instruction_count; i++)
        if (!chief || program->instructions[i]->macs > chief->macs)
            chief = program->instructions[i];
    if (chief)
        chief->source_macs += node->source_macs;
}

static chm_buffer *make_port(chm_program *program, chm_buffer *buffer, size_t index)
{
    buffer->space = CHM_IN_PORT;
    buffer->port = index;
    return program->ports[index] = buffer;
}

static void lower_inputs(chm_program *program)
{
    const chm_graph *graph = program->graph;
    for (size_t i = 0; i < graph->input_count; i++)
        make_port(program, chm_buffer_of(program, graph->inputs[i].tensor), i);
    for (size_t i = 0; i < graph->state_count; i++) {
        chm_buffer *buffer = chm_buffer_of(program, graph->states[i].value);
        buffer->state = true;
        buffer->data =
            chm_encoded(program->job, buffer->format, graph->states[i].initial, buffer->count);
    }
}

static void lower_outputs(chm_program *program)
{
    const chm_graph *graph = program->graph;
    for (size_t i = 0; i < graph->output_count; i++) {
        const chm_tensor *tensor = graph->outputs[i].tensor;
        chm_buffer *port = chm_temporary(program, tensor->format, chm_count(tensor));
        make_port(program, port, graph->input_count + i)->name = tensor->name;
        /* Nothing may depend on a port that can stay unbound. */
        if (graph->outputs[i].fed_back || !chm_embed(program, tensor, port, 0))
            chm_lower_conversion(program, port, chm_buffer_of(program, tensor));
    }
}

static void lower_state_updates(chm_program *program)
{
    const chm_graph *graph = program->graph;
    chm_buffer **next = chm_alloc(program->job, graph->state_count, sizeof *next);
    /* All states change at once, so one that is read from another is set aside first. */
    for (size_t i = 0; i < graph->state_count; i++) {
        size_t offset;
        chm_buffer *source = next[i] = chm_buffer_of(program, graph->states[i].next);
        if (graph->states[i].next == graph->states[i].value) {
            next[i] = NULL;
        } else if (chm_whole(source, &offset)->state) {
            next[i] = chm_temporary(program, source->format, source->count);
            chm_lower_conversion(program, next[i], source);
        }
    }
    for (size_t i = 0; i < graph->state_count; i++) {
        size_t first = program->instruction_count;
        if (next[i])
            chm_lower_update(program, chm_buffer_of(program, graph->states[i].value), next[i],
                             graph->first_run);
        while (first < program->instruction_count)
            program->instructions[first++]->name = graph->states[i].value->name;
    }
}

static chm_program *lower_graph(chm_job *job, const chm_graph *graph, chm_tune tune,
                                chm_lowering_cache *cache)
{
    chm_program *program = chm_alloc(job, 1, sizeof *program);
    program->job = job;
    program->graph = graph;
    program->target = chm_target_of(tune);
    program->by_tensor = chm_alloc(job, graph->tensor_count, sizeof(chm_buffer *));
    program->ports = chm_alloc(job, graph->input_count + graph->output_count, sizeof(chm_buffer *));
    if (cache)
        chm_start_cached_program(cache, program);
    lower_inputs(program);
    if (graph->clock)
        chm_lower_clock(program);
    for (program->node = graph->first; program->node; program->node = program->node->next)
        if (!chm_try(job, lower_node, &(lowerer){program, cache}))
            chm_fail(job, "node %s: %s", program->node->name, chm_job_error(job));
    lower_outputs(program);
    lower_state_updates(program);
    return program;
}

chm_program *chm_lower(chm_job *job, const chm_graph *graph, chm_tune tune)
{
    return lower_graph(job, graph, tune, NULL);
}

chm_program *chm_lower_cached(chm_job *job, const chm_graph *graph, chm_lowering_cache *cache)
{
    return lower_graph(job, graph, CHM_TUNE_HOST, cache);
}
