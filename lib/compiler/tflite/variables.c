/* Resource variables. A read gives the last value assigned; what a run reads before it assigns is
 * a state. */
#include "lib/compiler/tflite/converters.h"

/* State would need to know whether a branch was taken, and how often a loop ran. */
static void refuse_in_call(const chm_tfl_op *op)
{
    if (op->subgraph->original)
        chm_fail(op->job, "state inside a loop or a branch is not supported");
}

chm_tensor *chm_tfl_call_once(chm_tfl_op *op)
{
    refuse_in_call(op);
    chm_tfl_model *model = op->subgraph->model;
    if (model->initialised)
        chm_fail(op->job, "a model may have only one");
    model->initialised = true;
    model->initialise(model, (size_t)chm_tfl_option(op, 0, 0));
    return NULL;
}

chm_tensor *chm_tfl_var_handle(chm_tfl_op *op)
{
    refuse_in_call(op);
    chm_tfl_model *model = op->subgraph->model;
    const char *name = chm_flat_text(op->options, 1);
    const char *key = chm_text(op->job, "%s\n%s", chm_flat_text(op->options, 0), name);
    chm_tfl_variable *variable = chm_names_get(&model->variables_by_name, key);
    if (!variable) {
        variable = chm_alloc(op->job, 1, sizeof *variable);
        *variable = (chm_tfl_variable){.name = name, .next = model->variables};
        model->variables = variable;
        chm_names_put(op->job, &model->variables_by_name, key, variable);
    }
    chm_tfl_target(op, 0)->variable = variable;
    return NULL;
}

static chm_tfl_variable *variable_of(const chm_tfl_op *op)
{
    chm_tfl_variable *variable = chm_tfl_source(op, 0)->variable;
    if (!variable)
        chm_fail(op->job, "its first input does not come from a VAR_HANDLE");
    return variable;
}

chm_tensor *chm_tfl_read_variable(chm_tfl_op *op)
{
    chm_tfl_variable *variable = variable_of(op);
    const chm_tfl_tensor *target = chm_tfl_target(op, 0);
    if (op->subgraph->initialiser) {
        if (!variable->initial)
            chm_fail(op->job, "variable '%s' has no value yet", variable->name);
        return variable->initial;
    }
    if (!variable->current) {
        chm_tfl_tensor like = *target;
        if (variable->initial) {
            variable->initial = chm_tfl_relabelled(op, variable->initial, target->quantisation);
            like.shape = variable->initial->shape;
        }
        chm_need_size(op->job, (int64_t)chm_span(&like.shape, 0, like.shape.rank), 1,
                      "the size of a variable");
        variable->first = variable->current = chm_tfl_blank(op->graph, &like);
    }
    return variable->current;
}

chm_tensor *chm_tfl_assign_variable(chm_tfl_op *op)
{
    chm_tfl_variable *variable = variable_of(op);
    chm_tensor *value = chm_tfl_input(op, 1);
    const chm_tensor *first = variable->first;
    if (op->subgraph->initialiser) {
        chm_need_constant(op->job, value, "a variable's first value");
        if (first)
            chm_fail(op->job, "variable '%s' is read before it is initialised", variable->name);
        variable->initial = value;
    } else if (first && !chm_same_shape(&first->shape, &value->shape)) {
        chm_fail(op->job, "variable '%s' would change its shape from %s to %s", variable->name,
                 chm_shape_text(op->job, &first->shape), chm_shape_text(op->job, &value->shape));
    } else {
        variable->current = first ? chm_tfl_relabelled(op, value, first->quantisation) : value;
    }
    return NULL;
}

chm_tensor *chm_tfl_state(const chm_tfl_op *op, size_t input, chm_shape shape)
{
    refuse_in_call(op);
    chm_tfl_tensor *source = chm_tfl_source(op, input);
    if (!source->stateful || source->value)
        chm_fail(op->job, "'%s' must be a variable tensor that nothing else uses", source->name);
    chm_need_valid_shape(op->job, &shape);
    chm_need_size(op->job, (int64_t)chm_span(&shape, 0, shape.rank), 1, "the size of its state");
    source->shape = shape;
    source->value = chm_tfl_blank(op->graph, source);
    return source->value;
}

chm_tensor *chm_tfl_hidden_state(const chm_tfl_op *op, const chm_tensor *like, chm_shape shape)
{
    refuse_in_call(op);
    chm_tensor *state = chm_tensor_new(op->graph, shape);
    state->quantisation = like->quantisation;
    state->integer = like->integer;
    return state;
}

void chm_tfl_close_variables(chm_tfl_model *model)
{
    for (const chm_tfl_variable *v = model->variables; v; v = v->next)
        if (v->first)
            chm_add_state(model->graph,
                          (chm_state){v->first, v->current, v->initial ? v->initial->data : NULL});
}
