#include "lib/compiler/tflite/subgraph.h"

#include "lib/compiler/tflite/operators.h"

/* Fields of the schema's SubGraph and Operator. */
enum {
    SUBGRAPH_TENSORS = 0,
    SUBGRAPH_INPUTS = 1,
    SUBGRAPH_OUTPUTS = 2,
    SUBGRAPH_OPERATORS = 3,

    OP_CODE = 0,
    OP_INPUTS = 1,
    OP_OUTPUTS = 2,
    OP_OPTIONS_TYPE = 3,
    OP_OPTIONS = 4,
    OP_CUSTOM_OPTIONS = 5,
    OP_INTERMEDIATES = 8,
    OP_NEWER_OPTIONS_TYPE = 11,
    OP_NEWER_OPTIONS = 12
};

enum {
    MAX_TENSORS = 4 * CHM_MAX_NODES,
    /* Operators may share one list of operands, so the file's size does not bound their total. */
    MAX_OPERANDS = 16 * CHM_MAX_NODES,
    MAX_EFFORT = 4 * CHM_MAX_NODES
};

static chm_flat_vector indices(chm_flat_table table, int field)
{
    return chm_flat_array(table, field, 4);
}

chm_tfl_subgraph chm_tfl_open_subgraph(chm_tfl_model *model, size_t index)
{
    const chm_flat_table table = chm_flat_child_at(model->subgraphs, index);
    chm_job *job = model->graph->job;
    chm_tfl_subgraph subgraph = {model,
                                 model->graph,
                                 chm_flat_array(table, SUBGRAPH_TENSORS, 4),
                                 .operators = chm_flat_array(table, SUBGRAPH_OPERATORS, 4),
                                 .inputs = indices(table, SUBGRAPH_INPUTS),
                                 .outputs = indices(table, SUBGRAPH_OUTPUTS)};
    size_t operands = subgraph.inputs.count + subgraph.outputs.count;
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
    subgraph.effort = 1 + subgraph.operators.count + (subgraph.tables.count + operands) / 16;
    return subgraph;
}

const char *chm_tfl_name_of_tensor(const chm_tfl_subgraph *subgraph, size_t index)
{
    const chm_flat_table table = chm_flat_child_at(subgraph->tables, index);
    const chm_tfl_tensor *known =
        (subgraph->original ? subgraph->original : subgraph)->tensors[index];
    return known ? known->name : chm_tfl_tensor_name(table, index);
}

const char *chm_tfl_name_of_operator(const chm_tfl_subgraph *subgraph, size_t index)
{
    const chm_flat_table op = chm_flat_child_at(subgraph->operators, index);
    const size_t code = (size_t)chm_flat_integer(op, OP_CODE, 4, 0);
    return chm_tfl_operator_name(chm_flat_child_at(subgraph->model->codes, code));
}

chm_flat_vector chm_tfl_inputs_of(const chm_tfl_subgraph *subgraph, size_t index)
{
    return indices(chm_flat_child_at(subgraph->operators, index), OP_INPUTS);
}

chm_flat_vector chm_tfl_outputs_of(const chm_tfl_subgraph *subgraph, size_t index)
{
    return indices(chm_flat_child_at(subgraph->operators, index), OP_OUTPUTS);
}

/* ---- One operator ---- */

typedef struct attempt {
    chm_tfl_op op;
    chm_flat_table table;
    const chm_tfl_operator *row;
    size_t output; /* the one to stand in for */
} attempt;

static void convert_part(chm_tfl_op *op, const chm_tfl_operator *row, const chm_tfl_tensor *target)
{
    chm_tensor *result = row->convert(op);
    if (result && target && row->quantised == CHM_TFL_MOVED)
        result = chm_tfl_relabelled(op, result, target->quantisation);
    if (result)
        chm_tfl_set(op, 0, result);
}

static void convert(chm_job *job, void *argument)
{
    attempt *a = argument;
    chm_tfl_op *op = &a->op;
    if (!a->row)
        chm_fail(job, "not supported");
    op->custom_options = chm_flat_array(a->table, OP_CUSTOM_OPTIONS, 1);
    const bool newer = a->row->options > CHM_TFL_NEWER_OPTIONS;
    const int64_t type =
        chm_flat_integer(a->table, newer ? OP_NEWER_OPTIONS_TYPE : OP_OPTIONS_TYPE, 1, 0);
    const int64_t options = newer && type ? CHM_TFL_NEWER_OPTIONS + type : type;
    if (options && a->row->options && options != a->row->options)
        chm_fail(job, "it has another operator's options; the file is damaged");
    if (options == a->row->options)
        op->options = chm_flat_child(a->table, newer ? OP_NEWER_OPTIONS : OP_OPTIONS);
    const chm_tfl_tensor *target = op->outputs.count ? chm_tfl_target(op, 0) : NULL;
    if (target && target->quantisation && a->row->quantised == CHM_TFL_REFUSED)
        chm_fail(job, "a quantised output is not supported; keep this operator in float");
    op->exact = target && chm_tfl_is_8_bit(target);
    op->variant = a->row->variant;
    op->unsigned_bits = chm_tfl_unsigned_bits(a->row);
    const bool moves_complex =
        target && target->type == CHM_TFL_COMPLEX64 && a->row->quantised == CHM_TFL_MOVED;
    for (int part = moves_complex; part <= 2 * moves_complex; part++) {
        op->part = part;
        convert_part(op, a->row, target);
    }
}

/* Lets the operators after a failed one be checked too. */
static void stand_in(chm_job *job, void *argument)
{
    (void)job;
    const attempt *a = argument;
    chm_tfl_tensor *target = chm_tfl_target(&a->op, a->output);
    if (!target->value)
        target->value = target->parts[0] = target->parts[1] = chm_tfl_blank(a->op.graph, target);
}

bool chm_tfl_import_operator(chm_tfl_subgraph *subgraph, size_t index)
{
    chm_graph *graph = subgraph->graph;
    chm_job *job = graph->job;
    const chm_flat_table table = chm_flat_child_at(subgraph->operators, index);
    const char *name = chm_tfl_name_of_operator(subgraph, index);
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
    const char *node =
        a.op.outputs.count
            ? chm_tfl_name_of_tensor(subgraph, (size_t)chm_flat_integer_at(a.op.outputs, 0))
            : chm_text(job, "operator_%zu", index);
    graph->scope = node;
    if (chm_try(job, convert, &a))
        return true;
    if (graph == subgraph->model->graph)
        chm_refuse(job, &subgraph->model->refusals, "node", node,
                   chm_text(job, "%s: %s", name, chm_job_error(job)));
    while (a.output < a.op.outputs.count && chm_try(job, stand_in, &a))
        a.output++;
    return false;
}

/* ---- Subgraphs that operators name ---- */

void chm_tfl_import_initialiser(chm_tfl_model *model, size_t index)
{
    chm_tfl_subgraph subgraph = chm_tfl_open_subgraph(model, index);
    subgraph.initialiser = true;
    for (size_t i = 0; i < subgraph.operators.count; i++)
        chm_tfl_import_operator(&subgraph, i);
}

static chm_tfl_subgraph open_call(const chm_tfl_op *op, size_t index)
{
    chm_tfl_model *model = op->subgraph->model;
    if (index >= model->subgraphs.count || op->subgraph->depth == CHM_MAX_NESTING)
        chm_fail(op->job, "its subgraph is missing, or nested deeper than the limit of %d",
                 CHM_MAX_NESTING);
    if (!model->called[index] && model->effort <= MAX_EFFORT) {
        const chm_tfl_subgraph opened = chm_tfl_open_subgraph(model, index);
        model->called[index] = chm_duplicate(model->graph->job, &opened, 1, sizeof opened);
    }
    if (model->effort > MAX_EFFORT)
        chm_fail(op->job,
                 "loops and branches come to more than the limit of %d operators, with every trip "
                 "counted",
                 MAX_EFFORT);
    chm_tfl_subgraph call = *model->called[index];
    model->effort += call.effort;
    call.graph = op->graph;
    call.original = model->called[index];
    call.depth = op->subgraph->depth + 1;
    call.tensors = chm_alloc(op->job, call.tables.count, sizeof *call.tensors);
    return call;
}

/* TFLite copies the stored values. */
static void pass(const chm_tfl_op *op, chm_tfl_tensor *parameter, chm_tensor *argument)
{
    parameter->value = chm_tfl_relabelled(op, argument, parameter->quantisation);
    if (parameter->quantisation && !parameter->value->quantisation)
        chm_fail(op->job, "'%s' is quantised, but what is passed to it is not", parameter->name);
}

chm_tensor **chm_tfl_import_call(const chm_tfl_op *op, int64_t subgraph,
                                 chm_tensor *const *arguments, size_t count, size_t results)
{
    chm_tfl_subgraph call = open_call(op, (size_t)subgraph);
    if (call.inputs.count != count || call.outputs.count != results)
        chm_fail(op->job, "its subgraph takes %zu tensors and gives %zu, not %zu and %zu",
                 call.inputs.count, call.outputs.count, count, results);
    for (size_t i = 0; i < count; i++)
        pass(op, chm_tfl_tensor_at(&call, chm_flat_integer_at(call.inputs, i)), arguments[i]);
    const char *scope = op->graph->scope;
    bool imported = true;
    for (size_t i = 0; i < call.operators.count; i++)
        imported &= chm_tfl_import_operator(&call, i);
    op->graph->scope = scope;
    chm_tensor **values = chm_alloc(op->job, results, sizeof *values);
    for (size_t i = 0; imported && i < results; i++) {
        const chm_tfl_tensor *result =
            chm_tfl_tensor_at(&call, chm_flat_integer_at(call.outputs, i));
        values[i] = result->value;
        if (!values[i])
            chm_fail(op->job, "nothing in its subgraph computes '%s'", result->name);
    }
    return imported ? values : NULL;
}
