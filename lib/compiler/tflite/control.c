/* Operators that hold subgraphs: loops, branches and composites. */
#include "lib/compiler/tflite/converters.h"
#include "lib/compiler/tflite/origin.h"
#include "lib/compiler/tflite/recurrent_loop.h"

enum {
    MAX_TRIPS = 4096,
    THEN_BRANCH = 0,
    ELSE_BRANCH = 1,
    DECOMPOSITION = 1
};

static chm_tensor **inputs_from(const chm_tfl_op *op, size_t first)
{
    chm_tensor **values = chm_alloc(op->job, op->inputs.count, sizeof *values);
    for (size_t i = first; i < op->inputs.count; i++) {
        if (chm_tfl_source(op, i)->variable)
            chm_fail(op->job, "state inside a loop or a branch is not supported");
        values[i - first] = chm_tfl_input(op, i);
    }
    return values;
}

static chm_tensor **results_of(const chm_tfl_op *op, int option, chm_tensor *const *arguments,
                               size_t count, size_t results)
{
    chm_tensor **values =
        op->subgraph->model->call(op, chm_tfl_option(op, option, 0), arguments, count, results);
    if (!values)
        chm_fail(op->job, "operators inside it are refused");
    return values;
}

static void set_outputs(const chm_tfl_op *op, chm_tensor *const *values)
{
    for (size_t i = 0; i < op->outputs.count; i++)
        chm_tfl_set(op, i, chm_tfl_relabelled(op, values[i], chm_tfl_target(op, i)->quantisation));
}

/* A loop that fills in a row on each trip copies all the others too. This joins the rows once. */
static chm_tensor *rejoined(const chm_tfl_op *op, chm_tensor *x, size_t trips)
{
    if (!x->producer || x->producer->kind != CHM_CONCAT || trips < 2 ||
        x->shape.dims[0] != (int64_t)trips)
        return x;
    const size_t size = chm_count(x) / trips;
    chm_tensor **rows = chm_alloc(op->job, trips, sizeof *rows);
    for (size_t i = 0; i < trips; i++) {
        const chm_tfl_place place = chm_tfl_origin((chm_tfl_place){x, i * size}, size);
        const chm_view row = {CHM_SHAPE((int64_t)size), {1}, (int64_t)place.first};
        rows[i] = chm_strided(op->graph, place.tensor, &row, row.shape);
    }
    return chm_reshape(op->graph, chm_concat(op->graph, rows, trips, 0), x->shape);
}

static chm_tensor **unrolled(const chm_tfl_op *op, chm_tensor **values)
{
    const size_t count = op->inputs.count;
    size_t trips = 0;
    for (;; trips++) {
        const chm_tensor *goes_on = results_of(op, CHM_TFL_LOOP_CONDITION, values, count, 1)[0];
        if (!chm_is_scalar(goes_on))
            chm_fail(op->job, "its number of trips depends on data; convert with fixed shapes, or "
                              "fix the input that it depends on with --set");
        if (goes_on->data[0] == 0)
            break;
        if (trips == MAX_TRIPS)
            chm_fail(op->job, "it has more than the limit of %d trips to unroll", MAX_TRIPS);
        values = results_of(op, CHM_TFL_LOOP_BODY, values, count, count);
    }
    for (size_t i = 0; i < count; i++)
        if (values[i]->id >= op->first_id)
            values[i] = rejoined(op, values[i], trips);
    return values;
}

chm_tensor *chm_tfl_while(chm_tfl_op *op)
{
    if (op->outputs.count != op->inputs.count)
        chm_fail(op->job, "it has %zu inputs but %zu outputs", op->inputs.count, op->outputs.count);
    chm_tensor **values = inputs_from(op, 0);
    set_outputs(op, chm_tfl_recurrent_loop(op, values) ? values : unrolled(op, values));
    return NULL;
}

/* On data, both branches run and the condition picks from their results. */
chm_tensor *chm_tfl_if(chm_tfl_op *op)
{
    chm_tensor *condition = chm_tfl_input(op, 0), **arguments = inputs_from(op, 1);
    const size_t count = op->inputs.count - 1, results = op->outputs.count;
    if (chm_count(condition) != 1)
        chm_fail(op->job, "its condition must be one value");
    const bool known = condition->data;
    chm_tensor **values =
        results_of(op, known && condition->data[0] == 0 ? ELSE_BRANCH : THEN_BRANCH, arguments,
                   count, results);
    chm_tensor **others = known ? NULL : results_of(op, ELSE_BRANCH, arguments, count, results);
    condition = chm_in_shape(op->graph, condition, (chm_shape){0});
    for (size_t i = 0; others && i < results; i++) {
        if (!chm_same_shape(&values[i]->shape, &others[i]->shape))
            chm_fail(op->job,
                     "its branches give shapes %s and %s, so its condition must be constant; fix "
                     "the input that it depends on with --set",
                     chm_shape_text(op->job, &values[i]->shape),
                     chm_shape_text(op->job, &others[i]->shape));
        values[i] = chm_tfl_chosen(op, condition, values[i], others[i],
                                   chm_tfl_target(op, i)->quantisation);
    }
    set_outputs(op, values);
    return NULL;
}

/* A named operator, such as an attention, that brings its own definition. */
chm_tensor *chm_tfl_composite(chm_tfl_op *op)
{
    set_outputs(
        op, results_of(op, DECOMPOSITION, inputs_from(op, 0), op->inputs.count, op->outputs.count));
    return NULL;
}
