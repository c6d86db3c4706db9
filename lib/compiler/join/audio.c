/* An input under --audio. */
#include "lib/compiler/join/features.h"
#include "lib/compiler/join/join.h"

#include <string.h>

enum {
    USUAL_RATE = 16000
};

static bool takes_counts(const chm_port *port)
{
    return chm_is_unscaled(port) && strcmp(port->source_type, "i2") == 0;
}

uint32_t chm_frontend_rate(chm_graph *front, const chm_source_options *options)
{
    if (options->audio_rate || options->input_types.count || front->input_count == 0 ||
        !takes_counts(&front->inputs[0]))
        return options->audio_rate;
    chm_append_text(front->job, &front->notes,
                    "The front end's int16 input is taken to be audio at 16000 Hz; for another "
                    "rate, give --audio RATE.");
    return USUAL_RATE;
}

/* The port's tensor becomes a function of the samples, whose full scale is 1. */
static void put_samples_before(chm_graph *graph, chm_port *port, chm_unary function)
{
    graph->cursor = graph->first;
    graph->scope = port->tensor->name;
    chm_tensor *samples = chm_tensor_new(graph, port->tensor->shape);
    samples->name = port->tensor->name;
    chm_node *node = chm_node_new(graph, CHM_UNARY, &samples, 1);
    node->as.unary = function;
    chm_take_over(graph, node, port->tensor);
    graph->cursor = NULL;
    port->tensor = samples;
    port->quantised = false;
}

void chm_make_audio(chm_graph *graph, uint32_t rate, bool frontend)
{
    if (graph->input_count == 0)
        chm_fail(graph->job, "--audio: the model has no input left to take the samples");
    chm_port *port = &graph->inputs[0];
    if (port->sample_rate && port->sample_rate != rate)
        chm_fail(graph->job, "--audio %u: the front end works at %u Hz", (unsigned)rate,
                 (unsigned)port->sample_rate);
    if (takes_counts(port))
        put_samples_before(graph, port, (chm_unary){CHM_AFFINE, 0x1p15, 0});
    else if (port->quantised && frontend && !chm_is_unscaled(port))
        put_samples_before(graph, port, (chm_unary){.function = CHM_IDENTITY});
    else if (port->quantised || port->tensor->integer)
        chm_fail(graph->job,
                 "--audio: the first input, %s, is not a float waveform, nor int16 samples; if it "
                 "takes features, add --frontend FILE",
                 port->name);
    port->sample_rate = rate;
}
