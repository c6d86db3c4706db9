/* Turns one of the builder's inputs into state. */
#include "lib/compiler/builder/builder.h"
#include "lib/compiler/ir/build.h"

#include <string.h>

static void remove_input(chm_graph *graph, const chm_tensor *tensor)
{
    chm_port *port = graph->inputs, *end = port + graph->input_count;
    while (port < end && port->tensor != tensor)
        port++;
    if (port == end)
        chm_fail(graph->job, "'%s' cannot be fed: it is not an input, or is fed already",
                 tensor->name);
    if (port->sample_rate)
        chm_fail(graph->job, "'%s' is state, so it cannot have a sample rate", tensor->name);
    memmove(port, port + 1, (size_t)(end - port - 1) * sizeof *port);
    graph->input_count--;
}

void chm_describe_state(chimera_builder *builder, const void *given)
{
    chm_job *job = builder->job;
    chm_graph *graph = builder->graph;
    chimera_state_spec spec;
    chm_read_spec(job, &spec, sizeof spec, given, "chimera_state_spec");
    chm_tensor *next = chm_named_tensor(builder, spec.output);
    chm_tensor *value = chm_named_tensor(builder, spec.input);
    const size_t count = chm_count(value);
    if (chm_count(next) != count)
        chm_fail(job, "'%s' is %s, so it cannot feed '%s', which is %s", spec.output,
                 chm_shape_text(job, &next->shape), spec.input, chm_shape_text(job, &value->shape));
    remove_input(graph, value);
    double *initial = spec.initial ? chm_alloc(job, count, sizeof *initial) : NULL;
    if (initial)
        chm_copy_floats(job, initial, spec.initial, count, spec.input);
    graph->scope = value->name;
    chm_add_state(graph, (chm_state){value, chm_reshape(graph, next, value->shape), initial});
    builder->fed_back =
        chm_grow(job, builder->fed_back, builder->fed_back_count, sizeof *builder->fed_back);
    builder->fed_back[builder->fed_back_count++] =
        (chm_state_link){chm_text(job, "%s", spec.output), value->name};
}
