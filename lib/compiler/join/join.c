#include "lib/compiler/join/join.h"

#include "lib/compiler/join/features.h"
#include "lib/compiler/join/frames.h"

#include <string.h>

static const char *prefixed(chm_job *job, const char *name)
{
    return chm_text(job, "frontend/%s", name);
}

static bool has_tensor(const chm_graph *graph, const char *name)
{
    for (size_t i = 0; i < graph->tensor_count; i++)
        if (strcmp(graph->tensors[i]->name, name) == 0)
            return true;
    return false;
}

/* The model's tensors keep their names, so that a file of its ranges still applies. */
static void set_names_apart(const chm_graph *front, const chm_graph *model)
{
    for (size_t i = 0; i < front->tensor_count; i++) {
        chm_tensor *tensor = front->tensors[i];
        bool is_input = false;
        for (size_t k = 0; k < front->input_count; k++)
            is_input |= front->inputs[k].tensor == tensor;
        if (!is_input || has_tensor(model, tensor->name))
            tensor->name = prefixed(front->job, tensor->name);
    }
    for (chm_node *node = front->first; node; node = node->next)
        node->name = prefixed(front->job, node->name);
}

/* The model was trained on features that nothing had rounded. */
static void keep_layers_wide(const chm_graph *front)
{
    for (chm_node *node = front->first; node; node = node->next)
        if (chm_traits_of(node)->layer && !node->inputs[1]->quantisation && !node->bits)
            node->bits = 32;
}

static bool share_a_name(const chm_port *a, const chm_port *b)
{
    const char *names[] = {a->name, a->alias};
    for (size_t i = 0; i < 2; i++)
        if (names[i] &&
            (strcmp(names[i], b->name) == 0 || (b->alias && strcmp(names[i], b->alias) == 0)))
            return true;
    return false;
}

/* For each input of the model, the output that feeds it, or NULL: by name, or else the first. */
static const chm_port **find_feeders(const chm_graph *front, chm_graph *model, size_t *count)
{
    const chm_port **feeders = chm_alloc(model->job, model->input_count, sizeof *feeders);
    *count = 0;
    for (size_t i = 0; i < model->input_count; i++) {
        for (size_t k = 0; k < front->output_count && !feeders[i]; k++)
            feeders[i] =
                share_a_name(&front->outputs[k], &model->inputs[i]) ? &front->outputs[k] : NULL;
        *count += feeders[i] != NULL;
    }
    if (*count == 0) {
        feeders[(*count)++] = &front->outputs[0];
        if (front->output_count > 1 || model->input_count > 1)
            chm_append_text(model->job, &model->notes,
                            chm_text(model->job,
                                     "The front end's first output, %s, feeds the model's first "
                                     "input, %s; give them one name to pair others.",
                                     front->outputs[0].name, model->inputs[0].name));
    }
    return feeders;
}

static void add_port_like(chm_graph *graph, const chm_port *port, bool input)
{
    *(input ? chm_add_input : chm_add_output)(graph, port->name, port->tensor) = *port;
}

static void add_states(chm_graph *graph, const chm_graph *from)
{
    for (size_t i = 0; i < from->state_count; i++)
        chm_add_state(graph, from->states[i]);
}

static void add_once(chm_graph *graph, const chm_graph *front, const chm_source_options *options)
{
    if (options->frame_step && options->frame_step != options->chunk)
        chm_fail(graph->job, "--frame-step: one run of the front end gives all that the model "
                             "takes; leave it out, and step with --chunk or --hop");
    chm_adopt_tensors(graph, front);
    chm_adopt_nodes(graph, front);
    add_states(graph, front);
    for (size_t i = 0; i < front->input_count; i++)
        add_port_like(graph, &front->inputs[i], true);
}

/* Returns the features for each input of the model, or NULL for one that the caller binds. */
static chm_tensor **add_features(chm_graph *graph, const chm_graph *front, chm_graph *model,
                                 const chm_source_options *options)
{
    size_t links;
    const chm_port **feeders = find_feeders(front, model, &links);
    chm_tensor **features = chm_alloc(graph->job, model->input_count, sizeof *features);
    for (size_t i = 0; i < model->input_count; i++) {
        const chm_port *input = &model->inputs[i];
        if (!feeders[i])
            continue;
        const chm_framing framing = {
            front, (size_t)(feeders[i] - front->outputs), input,
            chm_frames_for(graph->job, feeders[i], input, front->state_count > 0),
            model->state_count > 0};
        chm_check_feature_types(graph, feeders[i], input);
        if (framing.frames > 1 && (links > 1 || front->input_count != 1))
            chm_fail(graph->job,
                     "the front end would run once for each frame of '%s', so it must have one "
                     "input and feed one; export it for all the frames at once",
                     input->name);
        if (framing.frames == 1 && graph->tensor_count == 0)
            add_once(graph, front, options);
        features[i] = framing.frames > 1 ? chm_repeat_frontend(graph, &framing, options)
                                         : chm_as_features(graph, feeders[i], input);
    }
    return features;
}

static void pass_on_remarks(chm_graph *graph, const chm_graph *from)
{
    for (size_t i = 0; i < from->warnings.count; i++)
        chm_append_text(graph->job, &graph->warnings, from->warnings.items[i]);
    for (size_t i = 0; i < from->notes.count; i++)
        chm_append_text(graph->job, &graph->notes, from->notes.items[i]);
    graph->has_few_bit_weights |= from->has_few_bit_weights;
}

chm_graph *chm_join(chm_graph *front, chm_graph *model, const chm_source_options *options)
{
    chm_graph *graph = chm_graph_new(model->job);
    if (model->input_count == 0 || front->output_count == 0)
        chm_fail(graph->job, "--frontend: %s",
                 model->input_count ? "the front end has no output left to feed the model"
                                    : "the model has no input left to take the features");
    chm_relink(front);
    chm_relink(model);
    set_names_apart(front, model);
    keep_layers_wide(front);
    chm_tensor **features = add_features(graph, front, model, options);
    chm_adopt_tensors(graph, model);
    for (size_t i = 0; i < model->input_count; i++) {
        if (features[i])
            chm_feed_tensor(graph, features[i], model->inputs[i].tensor);
        else
            add_port_like(graph, &model->inputs[i], true);
    }
    chm_adopt_nodes(graph, model);
    add_states(graph, model);
    for (size_t i = 0; i < model->output_count; i++)
        add_port_like(graph, &model->outputs[i], false);
    pass_on_remarks(graph, front);
    pass_on_remarks(graph, model);
    return graph;
}
