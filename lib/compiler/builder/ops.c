/* The builder's built-in and custom ops. */
#include "lib/compiler/builder/builder.h"
#include "lib/compiler/frontend.h"
#include "lib/compiler/ir/make.h"
#include "ops/custom/custom.h"

#include <math.h>
#include <string.h>

typedef struct request {
    chm_graph *graph;
    chm_tensor **inputs;
    size_t input_count;
    const chimera_op_spec *spec;
    chm_tensor *result;
} request;

/* ---- Arguments ---- */

static int64_t whole(const request *r, size_t index)
{
    double value = r->spec->arguments[index];
    if (value != trunc(value) || fabs(value) > CHM_MAX_TENSOR_ELEMENTS)
        chm_fail(r->graph->job, "argument %zu must be a whole number within %d, not %g", index,
                 CHM_MAX_TENSOR_ELEMENTS, value);
    return (int64_t)value;
}

static int axis_at(const request *r, size_t index)
{
    int axis = (int)whole(r, index);
    axis += axis < 0 ? r->inputs[0]->shape.rank : 0;
    chm_need_axis(r->graph->job, r->inputs[0], axis);
    return axis;
}

static void need_arguments(const request *r, size_t count)
{
    if (r->spec->argument_count != count)
        chm_fail(r->graph->job, "it takes %zu arguments, not %zu", count, r->spec->argument_count);
}

/* ---- Built-in ops ---- */

static chm_tensor *unary(const request *r, int function)
{
    chm_unary f = {(chm_function)function, function == CHM_POWER ? 0.5 : 0,
                   function == CHM_CLIP ? INFINITY : 0};
    return chm_apply(r->graph, r->inputs[0], f);
}

static chm_tensor *binary(const request *r, int operation)
{
    return chm_combine(r->graph, (chm_operator)operation, r->inputs[0], r->inputs[1]);
}

static chm_tensor *reduce(const request *r, int reduction)
{
    return chm_reduced(r->graph, r->inputs[0], (chm_reduction)reduction, 1U << axis_at(r, 0),
                       false);
}

static chm_tensor *concat(const request *r)
{
    return chm_concat(r->graph, r->inputs, r->input_count, axis_at(r, 0));
}

static chm_tensor *lfcc(const request *r)
{
    if (r->spec->argument_count == 0)
        return chm_lfcc(r->graph, r->inputs[0], &chm_standard_lfcc);
    need_arguments(r, 6);
    chm_lfcc_sizes sizes = {whole(r, 0), whole(r, 1), whole(r, 2),
                            whole(r, 3), whole(r, 4), r->spec->arguments[5]};
    return chm_lfcc(r->graph, r->inputs[0], &sizes);
}

static chm_tensor *matmul(const request *r)
{
    return chm_matmul(r->graph, r->inputs[0], r->inputs[1]);
}

static chm_tensor *reshape(const request *r)
{
    if (r->spec->argument_count > CHM_MAX_RANK)
        chm_fail(r->graph->job, "a shape has at most %d axes", CHM_MAX_RANK);
    chm_shape shape = {.rank = (int)r->spec->argument_count};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = whole(r, (size_t)axis);
    return chm_reshape(r->graph, r->inputs[0], shape);
}

static chm_tensor *slice(const request *r)
{
    return chm_slice(r->graph, r->inputs[0], axis_at(r, 0), whole(r, 1), whole(r, 2), 1);
}

static chm_tensor *softmax(const request *r)
{
    return chm_softmax_along(r->graph, r->inputs[0], axis_at(r, 0), (chm_softmax){.scale = 1});
}

static chm_tensor *transpose(const request *r)
{
    int order[CHM_MAX_RANK];
    need_arguments(r, (size_t)r->inputs[0]->shape.rank);
    for (size_t i = 0; i < r->spec->argument_count; i++)
        order[i] = axis_at(r, i);
    return chm_transpose(r->graph, r->inputs[0], order);
}

enum {
    ANY = -1
};

/* An op has a function of its own, or is one variant of a family. */
static const struct built_in {
    const char *name;
    int inputs;
    int arguments;
    chm_tensor *(*own)(const request *r);
    chm_tensor *(*family)(const request *r, int variant);
    int variant;
} built_ins[] = {
    {"abs", 1, 0, .family = unary, CHM_ABS},
    {"add", 2, 0, .family = binary, CHM_ADD},
    {"concat", ANY, 1, .own = concat},
    {"div", 2, 0, .family = binary, CHM_DIV},
    {"exp", 1, 0, .family = unary, CHM_EXP},
    {"gelu", 1, 0, .family = unary, CHM_GELU},
    {"lfcc", 1, ANY, .own = lfcc},
    {"log", 1, 0, .family = unary, CHM_LOG},
    {"matmul", 2, 0, .own = matmul},
    {"max", 2, 0, .family = binary, CHM_MAX},
    {"mean", 1, 1, .family = reduce, CHM_MEAN},
    {"min", 2, 0, .family = binary, CHM_MIN},
    {"mul", 2, 0, .family = binary, CHM_MUL},
    {"relu", 1, 0, .family = unary, CHM_CLIP},
    {"reshape", 1, ANY, .own = reshape},
    {"sigmoid", 1, 0, .family = unary, CHM_SIGMOID},
    {"slice", 1, 3, .own = slice},
    {"softmax", 1, 1, .own = softmax},
    {"sqrt", 1, 0, .family = unary, CHM_POWER},
    {"sub", 2, 0, .family = binary, CHM_SUB},
    {"sum", 1, 1, .family = reduce, CHM_SUM},
    {"tanh", 1, 0, .family = unary, CHM_TANH},
    {"transpose", 1, ANY, .own = transpose},
};

static chm_tensor *make_built_in(const request *r)
{
    chm_job *job = r->graph->job;
    const char *names = "";
    for (size_t i = 0; i < sizeof built_ins / sizeof *built_ins; i++) {
        const struct built_in *op = &built_ins[i];
        if (strcmp(op->name, r->spec->op) != 0)
            continue;
        if (op->inputs != ANY && r->input_count != (size_t)op->inputs)
            chm_fail(job, "%s takes %d inputs, not %zu", op->name, op->inputs, r->input_count);
        if (op->arguments != ANY)
            need_arguments(r, (size_t)op->arguments);
        return op->own ? op->own(r) : op->family(r, op->variant);
    }
    for (size_t i = 0; i < sizeof built_ins / sizeof *built_ins; i++)
        names = chm_text(job, "%s %s", names, built_ins[i].name);
    chm_fail(job, "there is no built-in op called '%s'; there are:%s", r->spec->op, names);
}

/* ---- Custom ops ---- */

static const chimera_custom_spec *kept_custom(chm_job *job, const chimera_custom_spec *given)
{
    enum {
        MAX_PARAMETER_BYTES = 16 << 20
    };
    chimera_custom_spec *custom = chm_alloc(job, 1, sizeof *custom);
    chm_read_spec(job, custom, sizeof *custom, given, "chimera_custom_spec");
    const chimera_kernel *kernel = custom->kernel;
    if (!kernel || !kernel->name || !*kernel->name || !kernel->check || !kernel->run ||
        !custom->reference)
        chm_fail(job,
                 "a custom op needs a `reference`, and a kernel with `name`, `check` and `run`");
    if (custom->fraction_bits < CHM_CUSTOM_LEAST_BITS ||
        custom->fraction_bits > CHM_CUSTOM_MOST_BITS)
        chm_fail(job, "its output must have from %d to %d fraction bits", CHM_CUSTOM_LEAST_BITS,
                 CHM_CUSTOM_MOST_BITS);
    if (custom->parameter_size > MAX_PARAMETER_BYTES || custom->scratch_size >= CHM_TOO_LARGE)
        chm_fail(job, "a custom op may have up to 16 MiB of parameters and under 1 GiB of scratch");
    if (custom->parameter_size && !custom->parameters)
        chm_fail(job, "it has a `parameter_size` but no `parameters`");
    custom->parameters = chm_duplicate(job, custom->parameters, custom->parameter_size, 1);
    return custom;
}

static chm_tensor *make_custom(const request *r)
{
    chm_job *job = r->graph->job;
    const chimera_custom_spec *custom = kept_custom(job, r->spec->custom);
    need_arguments(r, 0);
    if (r->input_count > CHIMERA_MAX_CUSTOM_INPUTS)
        chm_fail(job, "a custom op takes at most %d inputs", CHIMERA_MAX_CUSTOM_INPUTS);
    chm_node *node = chm_node_new(r->graph, CHM_CUSTOM, r->inputs, r->input_count);
    node->as.custom = custom;
    node->bits = 32;
    return chm_node_output(r->graph, node, chm_spec_shape(job, custom->rank, custom->shape));
}

/* ---- Either ---- */

static void make_op(chm_job *job, void *argument)
{
    request *r = argument;
    if (!r->spec->op == !r->spec->custom)
        chm_fail(job, "set either `op` or `custom`");
    if (r->input_count == 0)
        chm_fail(job, "it has no inputs");
    if (r->spec->argument_count && !r->spec->arguments)
        chm_fail(job, "it has an `argument_count` but no `arguments`");
    r->result = r->spec->op ? make_built_in(r) : make_custom(r);
    chm_need_size(job, (int64_t)chm_count(r->result), 1, "the size of its output");
}

void chm_describe_op(chimera_builder *builder, const void *given)
{
    chm_job *job = builder->job;
    chimera_op_spec spec;
    chm_read_spec(job, &spec, sizeof spec, given, "chimera_op_spec");
    request r = {.graph = builder->graph, .spec = &spec};
    for (; spec.inputs && spec.inputs[r.input_count]; r.input_count++) {
        r.inputs = chm_grow(builder->call, r.inputs, r.input_count, sizeof *r.inputs);
        r.inputs[r.input_count] = chm_named_tensor(builder, spec.inputs[r.input_count]);
    }
    r.graph->scope = chm_text(job, "%s", spec.output ? spec.output : "");
    if (!chm_try(job, make_op, &r))
        chm_fail(job, "the op for '%s': %s", r.graph->scope, chm_job_error(job));
    chm_name_tensor(builder, spec.output, r.result);
}
