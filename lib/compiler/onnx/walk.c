#include "lib/compiler/onnx/walk.h"

#include <string.h>

enum {
    MAX_WORK = 10 * CHM_MAX_NODES,
    BODY_WORK = 16 /* for entering one */
};

static chm_job *job_of(const chm_onnx_scope *scope)
{
    return scope->importer->graph->job;
}

/* Fails once the import has done too much work in all. */
static void spend(const chm_onnx_scope *scope, size_t work)
{
    scope->importer->work += work;
    if (scope->importer->work > MAX_WORK)
        chm_fail(job_of(scope),
                 "the model is too large once its functions and loops are expanded; split it");
}

/* ---- Names ---- */

static const char *full_name(const chm_onnx_scope *scope, const char *name)
{
    return scope->prefix ? chm_text(job_of(scope), "%.200s/%.200s", scope->prefix, name) : name;
}

void chm_onnx_define(chm_onnx_scope *scope, const char *name, chm_onnx_value value)
{
    chm_job *job = job_of(scope);
    chm_names_put(job, &scope->values, name, chm_duplicate(job, &value, 1, sizeof value));
}

chm_onnx_value chm_onnx_look_up(const chm_onnx_scope *scope, const char *name)
{
    chm_onnx_importer *importer = scope->importer;
    chm_onnx_value *value = NULL;
    for (const chm_onnx_scope *s = scope; s && !value; s = s->outer)
        value = chm_names_get(&s->values, name);
    if (!value)
        chm_fail(job_of(scope), "no input, initialiser or earlier node gives '%s'", name);
    if (value->stored && !(value->tensor && value->tensor->data)) {
        value->tensor = chm_onnx_decode(importer->graph, &importer->files, value->stored);
        value->tensor->name = name;
    }
    return *value;
}

static void mark_names(const chm_onnx_scope *scope, chm_names *needed, chm_texts names)
{
    spend(scope, 1 + names.count);
    for (size_t i = 0; i < names.count; i++)
        if (*names.items[i])
            chm_names_put(job_of(scope), needed, names.items[i], needed);
}

/* Marks what a node reads, directly or from inside its branches. */
static void mark_reads(const chm_onnx_scope *scope, chm_names *needed, const chm_onnx_node *node)
{
    mark_names(scope, needed, node->inputs);
    for (size_t i = 0; i < node->attributes.count; i++) {
        const chm_onnx_graph *branch = node->attributes.items[i].graph;
        for (size_t j = 0; branch && j < branch->node_count; j++)
            mark_reads(scope, needed, &branch->nodes[j]);
        if (branch)
            mark_names(scope, needed, branch->outputs);
    }
}

static bool is_needed(const chm_names *needed, const chm_onnx_node *node)
{
    for (size_t i = 0; i < node->outputs.count; i++)
        if (chm_names_get(needed, node->outputs.items[i]))
            return true;
    return false;
}

/* ---- Nodes ---- */

/* Inside a function, an attribute may stand for one of the caller's. */
static chm_onnx_attributes resolved(const chm_onnx_scope *scope, chm_onnx_attributes attributes)
{
    if (!scope->prefix)
        return attributes;
    spend(scope, attributes.count);
    chm_onnx_attributes list = {chm_alloc(job_of(scope), attributes.count, sizeof *list.items), 0};
    for (size_t i = 0; i < attributes.count; i++) {
        const chm_onnx_attribute *own = &attributes.items[i];
        const chm_onnx_attribute *source =
            *own->reference ? chm_onnx_find(scope->given, own->reference) : own;
        source = source ? source : chm_onnx_find(scope->defaults, own->reference);
        if (source) {
            list.items[list.count] = *source;
            list.items[list.count++].name = own->name;
        }
    }
    return list;
}

/* A tensor takes the first name that it is given, except that a float's beats that of its codes. */
static void name_results(const chm_onnx_visit *v, size_t first_new)
{
    for (size_t i = 0; i < v->node->outputs.count; i++) {
        const char *name = v->node->outputs.items[i];
        const chm_onnx_value *result = &v->results[i];
        if (!result->tensor && chm_names_get(v->needed, name))
            chm_fail(job_of(v->scope), "output %zu is not supported", i);
        if (!result->tensor || !*name)
            continue;
        const bool decoded = v->inputs[0].form == CHM_ONNX_CODED &&
                             result->form == CHM_ONNX_PLAIN && result->tensor->producer;
        if (result->tensor->id >= first_new || decoded)
            result->tensor->name = full_name(v->scope, name);
    }
}

static void import_operator(chm_onnx_visit *v, const chm_onnx_operator *op)
{
    chm_onnx_importer *importer = v->scope->importer;
    chm_onnx_call call = {.graph = importer->graph,
                          .job = importer->graph->job,
                          .files = &importer->files,
                          .op = op,
                          .opset = importer->model.opset,
                          .attributes = v->attributes,
                          .inputs = v->inputs,
                          .input_count = v->node->inputs.count,
                          .results = v->results,
                          .result_count = v->node->outputs.count};
    const size_t first_new = call.graph->tensor_count;
    call.graph->scope = v->name;
    chm_onnx_invoke(&call);
    name_results(v, first_new);
    v->done = true;
}

void chm_onnx_run_body(chm_onnx_scope *inner, const chm_onnx_value *arguments, size_t given,
                       chm_onnx_value *results, size_t wanted)
{
    chm_job *job = inner->importer->graph->job;
    const chm_onnx_graph *body = inner->body;
    if (given > body->inputs.count || wanted > body->outputs.count)
        chm_fail(job, "it has more inputs or outputs than its body");
    if (inner->depth > CHM_MAX_NESTING)
        chm_fail(job, "calls nest more than %d deep", CHM_MAX_NESTING);
    spend(inner, BODY_WORK + body->inputs.count);
    for (size_t i = 0; i < body->inputs.count; i++)
        chm_onnx_define(inner, body->inputs.items[i],
                        i < given ? arguments[i] : (chm_onnx_value){0});
    chm_onnx_walk(inner, (chm_texts){body->outputs.items, wanted});
    for (size_t i = 0; i < wanted; i++) {
        results[i] = chm_onnx_look_up(inner, body->outputs.items[i]);
        if (!results[i].tensor && results[i].form != CHM_ONNX_REFUSED)
            chm_fail(job, "output %zu of its body has no value", i);
    }
}

static void call_function(chm_onnx_visit *v, const chm_onnx_graph *body)
{
    chm_onnx_scope inner = {.importer = v->scope->importer,
                            .body = body,
                            .depth = v->scope->depth + 1,
                            .prefix = v->name,
                            .given = v->attributes,
                            .defaults = body->defaults};
    chm_onnx_run_body(&inner, v->inputs, v->node->inputs.count, v->results, v->node->outputs.count);
    v->done = true;
}

/* Initialisers that the node only rearranged are freed, and decoded again if another wants them.
 * What it made from older constants may share their data, and is left until the end. */
static void release_originals(const chm_onnx_visit *v, size_t first_id, const chm_node *last_before)
{
    chm_graph *graph = v->scope->importer->graph;
    for (size_t i = 0; i < v->node->outputs.count; i++)
        if (v->results[i].tensor && !v->results[i].tensor->producer)
            return;
    for (size_t i = 0; i < v->node->inputs.count; i++)
        if (v->inputs[i].tensor && v->inputs[i].tensor->data && v->inputs[i].tensor->id < first_id)
            return;
    if (!graph->cursor && graph->last != last_before)
        chm_release_unused_constants(graph, first_id,
                                     last_before ? last_before->next : graph->first);
}

static void import_node(chm_job *job, void *argument)
{
    chm_onnx_visit *v = argument;
    chm_onnx_importer *importer = v->scope->importer;
    const chm_onnx_operator *op = chm_names_get(&importer->operators, v->node->op);
    const chm_onnx_graph *function = chm_names_get(&importer->model.functions, v->node->op);
    if (!op && !function && strstr(v->node->op, ".nchwc."))
        chm_fail(job, "its layout is private to one processor; have ONNX Runtime save the model at "
                      "ORT_ENABLE_EXTENDED, or bring the original");
    if (!op && !function)
        chm_fail(job, "the operator is not supported");
    const size_t first_id = importer->graph->tensor_count;
    const chm_node *last_before = importer->graph->last;
    v->attributes = resolved(v->scope, v->node->attributes);
    bool ready = function || chm_onnx_accepts(importer, op, v->attributes, v->name);
    for (size_t i = 0; i < v->node->inputs.count; i++) {
        if (*v->node->inputs.items[i])
            v->inputs[i] = chm_onnx_look_up(v->scope, v->node->inputs.items[i]);
        ready &= v->inputs[i].form != CHM_ONNX_REFUSED;
    }
    if (function)
        call_function(v, function);
    else if (op->expand)
        op->expand(job, v);
    else if (ready)
        import_operator(v, op);
    if (!function && !op->expand && ready)
        release_originals(v, first_id, last_before);
}

static void visit_node(chm_onnx_scope *scope, const chm_onnx_node *node, const chm_names *needed)
{
    chm_job *job = job_of(scope);
    chm_onnx_visit v = {.scope = scope, .node = node, .needed = needed};
    v.name = full_name(scope, node->name);
    v.inputs = chm_alloc(job, node->inputs.count + 2, sizeof *v.inputs);
    v.results = chm_alloc(job, node->outputs.count, sizeof *v.results);
    if (!chm_try(job, import_node, &v))
        chm_refuse(job, &scope->importer->refusals, "node", v.name,
                   chm_text(job, "%s: %s", node->op, chm_job_error(job)));
    for (size_t i = 0; i < node->outputs.count; i++)
        chm_onnx_define(scope, node->outputs.items[i],
                        v.done ? v.results[i] : (chm_onnx_value){.form = CHM_ONNX_REFUSED});
    chm_release(v.inputs);
    chm_release(v.results);
}

void chm_onnx_walk(chm_onnx_scope *scope, chm_texts wanted)
{
    const chm_onnx_graph *body = scope->body;
    spend(scope, body->initialiser_count);
    for (size_t i = 0; i < body->initialiser_count; i++) {
        const chm_onnx_stored *stored = &body->initialisers[i];
        if (!chm_names_get(&scope->values, stored->name))
            chm_onnx_define(scope, stored->name,
                            (chm_onnx_value){.type = stored->type, .stored = stored});
    }

    chm_names needed = {0};
    mark_names(scope, &needed, wanted);
    for (size_t i = body->node_count; i-- > 0;) {
        spend(scope, 1 + body->nodes[i].outputs.count);
        if (is_needed(&needed, &body->nodes[i]))
            mark_reads(scope, &needed, &body->nodes[i]);
    }
    for (size_t i = 0; i < body->node_count; i++) {
        spend(scope, 0); /* overspending inside a node only refuses that node */
        if (is_needed(&needed, &body->nodes[i]))
            visit_node(scope, &body->nodes[i], &needed);
    }
}
