/* Control flow, which the IR lacks: a branch is taken or selected, and a loop unrolled. */
#include "lib/compiler/onnx/walk.h"

#include <math.h>

static const chm_onnx_value refused = {.form = CHM_ONNX_REFUSED};

/* A new scope for the graph in an attribute. */
static chm_onnx_scope nested(const chm_onnx_visit *v, const char *name)
{
    const chm_onnx_attribute *attribute = chm_onnx_find(v->attributes, name);
    if (!attribute || !attribute->graph)
        chm_fail(v->scope->importer->graph->job, "it has no %s", name);
    chm_onnx_scope inner = *v->scope;
    inner.body = attribute->graph;
    inner.outer = v->scope;
    inner.values = (chm_names){0};
    inner.depth++;
    return inner;
}

static bool is_known(const chm_onnx_value *value)
{
    return value->tensor && chm_is_scalar(value->tensor);
}

static double known(chm_job *job, const chm_onnx_value *value, const char *what)
{
    if (!is_known(value))
        chm_fail(job, "its %s must be constant; fix the input that it depends on with --set", what);
    return value->tensor->data[0];
}

static void take_branch(chm_onnx_visit *v, bool condition)
{
    chm_onnx_scope inner = nested(v, condition ? "then_branch" : "else_branch");
    chm_onnx_run_body(&inner, NULL, 0, v->results, v->node->outputs.count);
}

/* Both branches are computed, and the condition picks one's result. */
static chm_onnx_value chosen(const chm_onnx_visit *v, chm_onnx_value yes, chm_onnx_value no)
{
    chm_onnx_importer *importer = v->scope->importer;
    chm_job *job = importer->graph->job;
    if (!yes.tensor || !no.tensor || yes.type != no.type ||
        !chm_same_shape(&yes.tensor->shape, &no.tensor->shape))
        chm_fail(job, "unless both branches import and give the same shapes, its condition must be "
                      "constant; fix the input that it depends on with --set");
    chm_onnx_value inputs[] = {v->inputs[0], yes, no}, result;
    inputs[0].tensor = chm_reshape(importer->graph, inputs[0].tensor, (chm_shape){0});
    chm_onnx_invoke(&(chm_onnx_call){.graph = importer->graph,
                                     .job = job,
                                     .op = chm_names_get(&importer->operators, "Where"),
                                     .inputs = inputs,
                                     .input_count = 3,
                                     .results = &result,
                                     .result_count = 1});
    return result;
}

static void import_if(chm_job *job, chm_onnx_visit *v)
{
    const size_t count = v->node->outputs.count;
    const bool fixed = is_known(&v->inputs[0]);
    take_branch(v, !fixed || v->inputs[0].tensor->data[0] != 0);
    if (!fixed) {
        const chm_onnx_value *yes = chm_duplicate(job, v->results, count, sizeof *yes);
        take_branch(v, false);
        if (v->inputs[0].form == CHM_ONNX_REFUSED)
            return;
        if (!v->inputs[0].tensor)
            chm_fail(job, "it has no condition");
        v->scope->importer->graph->scope = v->name;
        for (size_t i = 0; i < count; i++)
            v->results[i] = chosen(v, yes[i], v->results[i]);
    }
    v->done = true;
}

/* What one output of a loop's body gave on each trip. */
typedef struct history {
    chm_tensor **parts;
    chm_onnx_value whole;
} history;

static void record(chm_graph *graph, history *h, size_t trip, chm_onnx_value value)
{
    if (value.form != CHM_ONNX_PLAIN || h->whole.form == CHM_ONNX_REFUSED) {
        if (value.form != CHM_ONNX_REFUSED && h->whole.form != CHM_ONNX_REFUSED)
            chm_fail(graph->job, "it cannot stack quantised values");
        h->whole = refused;
        return;
    }
    chm_shape shape = {value.tensor->shape.rank + 1, {1}};
    for (int i = 1; i < shape.rank && i < CHM_MAX_RANK; i++)
        shape.dims[i] = value.tensor->shape.dims[i - 1];
    h->parts = chm_grow(graph->job, h->parts, trip, sizeof *h->parts);
    h->parts[trip] = chm_reshape(graph, value.tensor, shape);
    h->whole.type = value.type;
}

static chm_onnx_value whole_number(chm_graph *graph, int64_t type, double number)
{
    chm_onnx_value value = {.tensor = chm_scalar(graph, number), .type = type};
    value.tensor->integer = true;
    return value;
}

/* The body maps (trip, condition, carried...) to (condition, carried..., stacked...), so one array
 * serves for both. The node's outputs are the last carried values and the stacks. */
static void import_loop(chm_job *job, chm_onnx_visit *v)
{
    chm_graph *graph = v->scope->importer->graph;
    const size_t inputs = v->node->inputs.count, outputs = v->node->outputs.count;
    if (inputs < 2 || inputs > outputs + 2)
        chm_fail(job, "its inputs do not fit its outputs");
    chm_onnx_value *values = chm_alloc(job, outputs + 2, sizeof *values);
    history *stacks = chm_alloc(job, outputs, sizeof *stacks);
    for (size_t i = 1; i < inputs; i++)
        values[i] = v->inputs[i];
    if (v->inputs[0].form == CHM_ONNX_REFUSED)
        return;
    const bool conditional = values[1].tensor || values[1].form == CHM_ONNX_REFUSED;
    const double limit = v->inputs[0].tensor ? known(job, &v->inputs[0], "trip count") : INFINITY;
    size_t trips = 0;
    for (; (double)trips < limit; trips++) {
        if (!conditional)
            values[1] = whole_number(graph, CHM_ONNX_BOOL, 1);
        if (values[1].form == CHM_ONNX_REFUSED)
            return;
        if (known(job, &values[1], "condition") == 0)
            break;
        if (trips == CHM_ONNX_MAX_TRIPS)
            chm_fail(job, "it makes more than %d trips", CHM_ONNX_MAX_TRIPS);
        values[0] = whole_number(graph, CHM_ONNX_INT64, (double)trips);
        chm_onnx_scope inner = nested(v, "body");
        chm_onnx_run_body(&inner, values, inputs, values + 1, outputs + 1);
        for (size_t i = inputs - 2; i < outputs; i++)
            record(graph, &stacks[i], trips, values[i + 2]);
    }
    graph->scope = v->name;
    for (size_t i = 0; i < outputs; i++) {
        v->results[i] = i + 2 < inputs ? values[i + 2] : stacks[i].whole;
        if (i + 2 >= inputs && stacks[i].whole.form != CHM_ONNX_REFUSED)
            v->results[i].tensor = chm_concat(graph, stacks[i].parts, trips, 0);
    }
    v->done = true;
}

const chm_onnx_operator chm_onnx_control[] = {
    {"If", NULL, 1, "else_branch then_branch",
     "Unless the condition is constant, both branches are computed, and must give the same shapes.",
     .expand = import_if},
    {"Loop", NULL, CHM_ONNX_ANY, "body", "Unrolled: up to 4096 trips, known at import.",
     .expand = import_loop},
    {0},
};
