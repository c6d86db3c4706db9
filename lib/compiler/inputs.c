/* A model's inputs under --shape and --set. */
#include "lib/compiler/import.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The VALUE of `option` if it reads NAME=VALUE. Names may hold '=' themselves. */
static const char *value_for(const char *option, const char *name)
{
    const char *equals = strrchr(option, '=');
    size_t length = strlen(name);
    return equals && (size_t)(equals - option) == length && memcmp(option, name, length) == 0
               ? equals + 1
               : NULL;
}

static const char *value_for_input(const char *option, const chm_declared_input *input)
{
    const char *value = value_for(option, input->name);
    return value || !input->alias ? value : value_for(option, input->alias);
}

static const char *find_value(const chm_texts *options, const chm_declared_input *input)
{
    const char *value = NULL;
    for (size_t i = options->count; i > 0 && !value; i--)
        value = value_for_input(options->items[i - 1], input);
    return value;
}

static chm_shape parse_shape(chm_job *job, const char *name, const char *text)
{
    chm_shape shape = {0};
    for (const char *at = text;;) {
        char *end;
        errno = 0;
        long long length = strtoll(at, &end, 10);
        if (end == at || errno || length < 1 || (*end && !strchr("xX,", *end)) ||
            shape.rank == CHM_MAX_RANK)
            chm_fail(job, "--shape %s=%s: give up to %d positive lengths, as in %s=1x3x128x128",
                     name, text, CHM_MAX_RANK, name);
        shape.dims[shape.rank++] = length;
        if (!*end)
            return shape;
        at = end + 1;
    }
}

/* Such as "batch x 3 x height x ?", or with `example` a shape that --shape accepts. */
static const char *declared_text(chm_job *job, const chm_declared_input *input, bool example)
{
    const char *text = "";
    for (int axis = 0; axis < input->shape.rank; axis++) {
        const char *dim = input->dim_names[axis] ? input->dim_names[axis] : "?";
        if (input->shape.dims[axis] >= 0)
            dim = chm_text(job, "%" PRId64, input->shape.dims[axis]);
        else if (example)
            dim = axis == 0 ? "1" : "N";
        text = chm_text(job, "%s%s%s", text, axis == 0 ? "" : example ? "x" : " x ", dim);
    }
    return input->shape.rank ? text : "a scalar";
}

static bool agrees(const chm_shape *declared, const chm_shape *given)
{
    bool same = declared->rank == given->rank;
    for (int axis = 0; same && axis < given->rank; axis++)
        same = declared->dims[axis] < 0 || declared->dims[axis] == given->dims[axis];
    return same || declared->rank < 0;
}

static bool is_batch(const chm_declared_input *input, int axis)
{
    const char *name = input->dim_names[axis];
    return axis == 0 || (name && (strstr(name, "batch") || strstr(name, "Batch")));
}

/* The output of a front end that would feed an input: by name, or else the first to the first. */
static const chm_tensor *offered_to(const chm_graph *graph, const chm_declared_input *input,
                                    const chm_graph *feeder)
{
    for (size_t i = 0; feeder && i < feeder->output_count; i++)
        if (strcmp(feeder->outputs[i].name, input->name) == 0)
            return feeder->outputs[i].tensor;
    return feeder && feeder->output_count && graph->input_count == 0 ? feeder->outputs[0].tensor
                                                                     : NULL;
}

/* Gives an input the features' shape, or else its one open axis the length that holds them. */
static bool fit_features(const chm_declared_input *input, const chm_tensor *features,
                         chm_shape *shape)
{
    *shape = features->shape;
    if (agrees(&input->shape, shape))
        return true;
    *shape = input->shape;
    int64_t rest = (int64_t)chm_count(features), *open = NULL;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t *dim = &shape->dims[axis];
        if (*dim < 0 && !is_batch(input, axis)) {
            if (open)
                return false;
            open = dim;
        }
        *dim = *dim < 0 ? 1 : *dim;
        if (*dim == 0 || rest % *dim)
            return false;
        rest /= *dim;
    }
    if (open)
        *open = rest;
    return open != NULL;
}

static chm_shape fixed_shape(chm_job *job, const chm_declared_input *input, const char *given)
{
    if (given) {
        chm_shape shape = parse_shape(job, input->name, given);
        if (!agrees(&input->shape, &shape))
            chm_fail(job, "--shape %s=%s: the model declares %s", input->name, given,
                     declared_text(job, input, false));
        return shape;
    }
    if (input->shape.rank < 0)
        chm_fail(job, "input %s has no shape; give it with --shape %s=1x3x128x128 or the like",
                 input->name, input->name);
    chm_shape shape = input->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] < 0 && !is_batch(input, axis))
            chm_fail(job, "input %s has open dimensions: %s; fix them with --shape %s=%s",
                     input->name, declared_text(job, input, false), input->name,
                     declared_text(job, input, true));
        shape.dims[axis] = shape.dims[axis] < 0 ? 1 : shape.dims[axis];
    }
    return shape;
}

static const char *parse_number(const char *text, double *value)
{
    bool truth = strncmp(text, "true", 4) == 0;
    if (truth || strncmp(text, "false", 5) == 0) {
        *value = truth;
        return text + (truth ? 4 : 5);
    }
    char *end;
    *value = strtod(text, &end);
    return end;
}

/* One number fills the tensor; otherwise there is one for each element. */
static void set_values(chm_job *job, chm_tensor *tensor, const char *text)
{
    size_t count = chm_count(tensor), given = 0;
    double *values = chm_alloc(job, count + 1, sizeof *values);
    const char *end = NULL;
    for (const char *at = text; given <= count && (!end || *end); at = end + 1) {
        double *value = &values[given++];
        end = parse_number(at, value);
        if (end == at || (*end && *end != ',') || !isfinite(*value) ||
            (tensor->integer && *value != rint(*value)))
            chm_fail(job, "--set %s=%s: give %s, or several with commas between them", tensor->name,
                     text, tensor->integer ? "a whole number" : "a number");
    }
    if (given != 1 && given != count)
        chm_fail(job, "--set %s=%s: give one value or %zu", tensor->name, text, count);
    for (size_t i = given; i < count; i++)
        values[i] = values[0];
    if (tensor->quantisation)
        chm_fake_quantise(tensor->quantisation, values, count);
    tensor->data = values;
}

chm_tensor *chm_declare_input(chm_graph *graph, const chm_declared_input *input,
                              const chm_source_options *options)
{
    const char *given = find_value(&options->shapes, input);
    const char *value = find_value(&options->sets, input);
    const chm_tensor *features = given || value ? NULL : offered_to(graph, input, options->feeder);
    chm_shape shape;
    if (!features || !fit_features(input, features, &shape))
        shape = fixed_shape(graph->job, input, given);
    chm_tensor *tensor = chm_tensor_new(graph, shape);
    tensor->name = input->name;
    tensor->integer = input->integer;
    tensor->quantisation = input->quantisation;
    if (value) {
        set_values(graph->job, tensor, value);
        return tensor;
    }
    chm_port *port = chm_add_input(graph, input->name, tensor);
    port->alias = input->alias;
    port->quantised = input->quantisation != NULL;
    if (input->source_type)
        port->source_type = input->source_type;
    return tensor;
}

/* Those that name none of the inputs. */
static chm_texts unclaimed_of(chm_job *job, const chm_declared_input *inputs, size_t count,
                              const chm_texts *options)
{
    chm_texts rest = {0};
    for (size_t k = 0; k < options->count; k++) {
        size_t i = 0;
        while (i < count && !value_for_input(options->items[k], &inputs[i]))
            i++;
        if (i == count)
            chm_append_text(job, &rest, options->items[k]);
    }
    return rest;
}

void chm_check_input_options(chm_job *job, const chm_declared_input *inputs, size_t count,
                             const chm_source_options *options)
{
    const chm_texts shapes = unclaimed_of(job, inputs, count, &options->shapes);
    const chm_texts sets = unclaimed_of(job, inputs, count, &options->sets);
    if (options->unclaimed) {
        options->unclaimed->shapes = shapes;
        options->unclaimed->sets = sets;
    } else if (shapes.count || sets.count) {
        chm_texts names = {0};
        for (size_t i = 0; options->feeder && i < options->feeder->input_count; i++)
            chm_append_text(job, &names, options->feeder->inputs[i].name);
        for (size_t i = 0; i < count; i++)
            chm_append_text(job, &names, inputs[i].name);
        chm_fail(job, "%s %s: write NAME=VALUE with one of the model's inputs: %s",
                 shapes.count ? "--shape" : "--set", shapes.count ? shapes.items[0] : sets.items[0],
                 chm_joined(job, names));
    }
}
