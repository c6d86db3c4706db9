/* Walks a TFLite file's operators, and gathers all that is wrong with them into one error. */
#include "lib/compiler/tflite/operators.h"

#include <string.h>

/* Fields of the schema's Model, SubGraph and Operator. */
enum {
    MODEL_VERSION = 0,
    MODEL_CODES = 1,
    MODEL_SUBGRAPHS = 2,
    MODEL_BUFFERS = 4,

    SUBGRAPH_TENSORS = 0,
    SUBGRAPH_INPUTS = 1,
    SUBGRAPH_OUTPUTS = 2,
    SUBGRAPH_OPERATORS = 3,

    OP_CODE = 0,
    OP_INPUTS = 1,
    OP_OUTPUTS = 2,
    OP_OPTIONS_TYPE = 3,
    OP_OPTIONS = 4,
    OP_INTERMEDIATES = 8
};

enum {
    SCHEMA_VERSION = 3,
    MAX_TENSORS = 4 * CHM_MAX_NODES,
    /* Operators may share one list of operands, so the file's size does not bound their total. */
    MAX_OPERANDS = 16 * CHM_MAX_NODES
};

static chm_flat_vector indices(chm_flat_table table, int field)
{
    return chm_flat_array(table, field, 4);
}

static chm_tfl_subgraph open_subgraph(chm_tfl_model *model, chm_flat_table table)
{
    chm_job *job = model->graph->job;
    chm_tfl_subgraph subgraph = {model, chm_flat_array(table, SUBGRAPH_TENSORS, 4),
                                 .operators = chm_flat_array(table, SUBGRAPH_OPERATORS, 4)};
    size_t operands =
        indices(table, SUBGRAPH_INPUTS).count + indices(table, SUBGRAPH_OUTPUTS).count;
    bool fits = subgraph.operators.count <= CHM_MAX_NODES && subgraph.tables.count <= MAX_TENSORS &&
                operands <= CHM_MAX_NODES;
    for (size_t i = 0; fits && i < subgraph.operators.count; i++) {
        const chm_flat_table op = chm_flat_child_at(subgraph.operators, i);
        operands += indices(op, OP_INPUTS).count + indices(op, OP_OUTPUTS).count;
        fits = operands <= MAX_OPERANDS;
    }
    if (!fits)
        chm_fail(job, "the model is past the limit of %d operators, %d tensors or %d operands",
                 CHM_MAX_NODES, MAX_TENSORS, MAX_OPERANDS);
    subgraph.tensors = chm_alloc(job, subgraph.tables.count, sizeof *subgraph.tensors);
    return subgraph;
}

static const char *name_of_tensor(const chm_tfl_subgraph *subgraph, size_t index)
{
    return chm_tfl_tensor_name(chm_flat_child_at(subgraph->tables, index), index);
}

static const char *name_of_operator(const chm_tfl_subgraph *subgraph, chm_flat_table op)
{
    const size_t code = (size_t)chm_flat_integer(op, OP_CODE, 4, 0);
    return chm_tfl_operator_name(chm_flat_child_at(subgraph->model->codes, code));
}

/* ---- One operator ---- */

typedef struct attempt {
    chm_tfl_op op;
    chm_flat_table table;
    const chm_tfl_operator *row;
    size_t output; /* the one to stand in for */
} attempt;

static void convert(chm_job *job, void *argument)
{
    attempt *a = argument;
    chm_tfl_op *op = &a->op;
    if (!a->row)
        chm_fail(job, "not supported");
    const int64_t options = chm_flat_integer(a->table, OP_OPTIONS_TYPE, 1, 0);
    if (options && a->row->options && options != a->row->options)
        chm_fail(job, "it has another operator's options; the file is damaged");
    if (options == a->row->options)
        op->options = chm_flat_child(a->table, OP_OPTIONS);
    const chm_tfl_tensor *target = op->outputs.count ? chm_tfl_target(op, 0) : NULL;
    if (target && target->quantisation && a->row->quantised == CHM_TFL_REFUSED)
        chm_fail(job, "a quantised output is not supported; keep this operator in float");
    op->exact = target && chm_tfl_is_8_bit(target);
    op->variant = a->row->variant;
    chm_tensor *result = a->row->convert(op);
    if (result && target && a->row->quantised == CHM_TFL_MOVED)
        result = chm_tfl_relabelled(op, result, target->quantisation);
    if (result)
        chm_tfl_set(op, 0, result);
}

/* Lets the operators after a failed one be checked too. */
static void stand_in(chm_job *job, void *argument)
{
    (void)job;
    const attempt *a = argument;
    chm_tfl_tensor *target = chm_tfl_target(&a->op, a->output);
    if (!target->value)
        target->value = chm_tfl_blank(a->op.graph, target);
}

static void import_operator(chm_tfl_subgraph *subgraph, size_t index)
{
    chm_graph *graph = subgraph->model->graph;
    chm_job *job = graph->job;
    const chm_flat_table table = chm_flat_child_at(subgraph->operators, index);
    const char *name = name_of_operator(subgraph, table);
    attempt a = {{job,
                  graph,
                  subgraph,
                  indices(table, OP_INPUTS),
                  indices(table, OP_OUTPUTS),
                  indices(table, OP_INTERMEDIATES),
                  {table.file, 0},
                  .first_id = graph->tensor_count},
                 table,
                 chm_tfl_find_operator(name),
                 0};
    /* TFLite's operators have no names, so each goes by its first output's. */
    const char *node = a.op.outputs.count
                           ? name_of_tensor(subgraph, (size_t)chm_flat_integer_at(a.op.outputs, 0))
                           : chm_text(job, "operator_%zu", index);
    graph->scope = node;
    if (chm_try(job, convert, &a))
        return;
    chm_refuse(job, &subgraph->model->refusals, "node", node,
               chm_text(job, "%s: %s", name, chm_job_error(job)));
    while (a.output < a.op.outputs.count && chm_try(job, stand_in, &a))
        a.output++;
}

static void import_initialiser(chm_tfl_model *model, size_t index)
{
    chm_tfl_subgraph subgraph = open_subgraph(model, chm_flat_child_at(model->subgraphs, index));
    subgraph.initialiser = true;
    for (size_t i = 0; i < subgraph.operators.count; i++)
        import_operator(&subgraph, i);
}

/* ---- The main subgraph ---- */

typedef struct selection {
    size_t *outputs; /* indices of tensors */
    size_t output_count;
    bool *tensors; /* those that the outputs depend on */
    bool *operators;
} selection;

static size_t find_tensor(const chm_tfl_subgraph *subgraph, const char *name)
{
    for (size_t i = 0; i < subgraph->tables.count; i++)
        if (strcmp(name_of_tensor(subgraph, i), name) == 0)
            return i;
    chm_fail(subgraph->model->graph->job, "--output %s: the model has no tensor of that name",
             name);
}

static void mark(const chm_tfl_subgraph *subgraph, selection *s, size_t tensor)
{
    if (tensor < subgraph->tables.count)
        s->tensors[tensor] = true;
}

/* Returns whether a variable is read. Operators with no output act on variables. */
static bool mark_operators(const chm_tfl_subgraph *subgraph, selection *s, bool effects)
{
    bool reads = false;
    for (size_t i = subgraph->operators.count; i-- > 0;) {
        const chm_flat_table op = chm_flat_child_at(subgraph->operators, i);
        const chm_flat_vector inputs = indices(op, OP_INPUTS);
        const chm_flat_vector outputs = indices(op, OP_OUTPUTS);
        s->operators[i] = effects && outputs.count == 0;
        for (size_t j = 0; j < outputs.count; j++) {
            const size_t tensor = (size_t)chm_flat_integer_at(outputs, j);
            s->operators[i] |= tensor < subgraph->tables.count && s->tensors[tensor];
        }
        for (size_t j = 0; s->operators[i] && j < inputs.count; j++)
            mark(subgraph, s, (size_t)chm_flat_integer_at(inputs, j));
        reads |= s->operators[i] && strcmp(name_of_operator(subgraph, op), "READ_VARIABLE") == 0;
    }
    return reads;
}

static selection select_work(const chm_tfl_subgraph *subgraph, chm_flat_vector declared,
                             const chm_texts *wanted)
{
    chm_job *job = subgraph->model->graph->job;
    selection s = {.output_count = wanted->count ? wanted->count : declared.count};
    if (s.output_count == 0)
        chm_fail(job, "the model has no outputs; name one with --output");
    s.outputs = chm_alloc(job, s.output_count, sizeof *s.outputs);
    s.tensors = chm_alloc(job, subgraph->tables.count, sizeof *s.tensors);
    s.operators = chm_alloc(job, subgraph->operators.count, sizeof *s.operators);
    for (size_t i = 0; i < s.output_count; i++) {
        s.outputs[i] = wanted->count ? find_tensor(subgraph, wanted->items[i])
                                     : (size_t)chm_flat_integer_at(declared, i);
        mark(subgraph, &s, s.outputs[i]);
    }
    if (!wanted->count || mark_operators(subgraph, &s, false))
        mark_operators(subgraph, &s, true);
    return s;
}

static void declare_inputs(chm_tfl_subgraph *subgraph, chm_flat_vector listed,
                           const chm_source_options *options)
{
    chm_graph *graph = subgraph->model->graph;
    chm_declared_input *inputs = chm_alloc(graph->job, listed.count, sizeof *inputs);
    for (size_t i = 0; i < listed.count; i++) {
        const int64_t index = chm_flat_integer_at(listed, i);
        const chm_tfl_tensor *tensor = chm_tfl_tensor_at(subgraph, index);
        if (tensor->quantisation &&
            (tensor->quantisation->channels > 1 || tensor->quantisation->type == CHIMERA_INT32))
            chm_fail(graph->job, "input '%s' must have 8 or 16 bits and one scale", tensor->name);
        inputs[i] = chm_tfl_declared(tensor, chm_flat_child_at(subgraph->tables, (size_t)index));
    }
    chm_check_input_options(graph->job, inputs, listed.count, options);
    for (size_t i = 0; i < listed.count; i++)
        chm_tfl_tensor_at(subgraph, chm_flat_integer_at(listed, i))->value =
            chm_declare_input(graph, &inputs[i], options);
}

static void add_output(chm_tfl_subgraph *subgraph, size_t index)
{
    chm_graph *graph = subgraph->model->graph;
    const chm_tfl_tensor *tensor = chm_tfl_tensor_at(subgraph, (int64_t)index);
    if (!tensor->value)
        chm_fail(graph->job, "nothing in the model computes output '%s'", tensor->name);
    chm_port *port = chm_add_output(graph, tensor->name, tensor->value);
    port->quantised = tensor->quantisation && tensor->quantisation->channels == 1 &&
                      tensor->quantisation->type != CHIMERA_INT32;
    if (port->quantised || !tensor->quantisation)
        port->source_type = chm_tfl_source_type(tensor);
}

chm_graph *chm_import_tflite(chm_job *job, const void *bytes, size_t size,
                             const chm_source_options *options)
{
    const chm_flat_file file = {job, bytes, size};
    const chm_flat_table root = chm_flat_root(&file);
    if (chm_flat_integer(root, MODEL_VERSION, 4, 0) != SCHEMA_VERSION)
        chm_fail(job,
                 "the file does not have version %d of TFLite's schema; convert the model "
                 "again",
                 SCHEMA_VERSION);
    chm_tfl_model model = {chm_graph_new(job), chm_flat_array(root, MODEL_CODES, 4),
                           chm_flat_array(root, MODEL_SUBGRAPHS, 4),
                           .buffers = chm_flat_array(root, MODEL_BUFFERS, 4),
                           .initialise = import_initialiser};
    const chm_flat_table table = chm_flat_child_at(model.subgraphs, 0);
    chm_tfl_subgraph subgraph = open_subgraph(&model, table);
    const selection s = select_work(&subgraph, indices(table, SUBGRAPH_OUTPUTS), &options->outputs);
    declare_inputs(&subgraph, indices(table, SUBGRAPH_INPUTS), options);
    for (size_t i = 0; i < subgraph.operators.count; i++)
        if (s.operators[i])
            import_operator(&subgraph, i);
    chm_report_refusals(job, &model.refusals);
    for (size_t i = 0; i < s.output_count; i++)
        add_output(&subgraph, s.outputs[i]);
    chm_tfl_close_variables(&model);
    return model.graph;
}
