#include "lib/compiler/tflite/signatures.h"

#include "lib/compiler/tflite/subgraph.h"

#include <string.h>

/* Fields of the schema's SignatureDef and TensorMap. */
enum {
    INPUTS = 0,
    OUTPUTS = 1,
    KEY = 2,
    SUBGRAPH = 4,

    NAME = 0,
    TENSOR = 1
};

size_t chm_tfl_signature_subgraph(chm_flat_table signature)
{
    return (uint32_t)chm_flat_integer(signature, SUBGRAPH, 4, 0);
}

chm_flat_table chm_tfl_find_signature(chm_graph *graph, chm_flat_vector signatures,
                                      const char *name)
{
    chm_job *job = graph->job;
    chm_flat_table found = {signatures.file, 0};
    if (name && strcmp(name, CHM_NO_SIGNATURE) == 0)
        return found;
    chm_texts keys = {0};
    for (size_t i = 0; i < signatures.count && i < CHM_MAX_PORTS; i++) {
        const chm_flat_table signature = chm_flat_child_at(signatures, i);
        chm_append_text(job, &keys, chm_flat_text(signature, KEY));
        if (!found.at &&
            (name ? strcmp(keys.items[i], name) == 0 : chm_tfl_signature_subgraph(signature) == 0))
            found = signature;
    }
    if (name && !found.at)
        chm_fail(job, "--signature %s: the model's signatures are: %s", name,
                 chm_joined(job, keys));
    if (!name && keys.count > (found.at != 0))
        chm_append_text(
            job, &graph->warnings,
            chm_text(job, "of its signatures (%s), %s is taken; choose with --signature NAME",
                     chm_joined(job, keys), found.at ? chm_flat_text(found, KEY) : "none"));
    return found;
}

/* The length of a name without the digits that end it. */
static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    while (length > 0 && name[length - 1] >= '0' && name[length - 1] <= '9')
        length--;
    return length;
}

/* Whether two names differ only in their numbers, and the first has the longer one. */
static bool counts_after(const char *a, const char *b)
{
    const size_t stem = stem_length(a);
    return stem == stem_length(b) && strncmp(a, b, stem) == 0 && b[stem] && strlen(a) > strlen(b);
}

/* Converters sort names as text, which puts output_10 before output_2. */
static void add_in_order(chm_tfl_ports *ports, chm_tfl_port port)
{
    size_t at = ports->count++;
    for (; at > 0 && counts_after(ports->items[at - 1].name, port.name); at--)
        ports->items[at] = ports->items[at - 1];
    ports->items[at] = port;
}

/* The signature's entries for the `stored` tensors, then any of those that it leaves out. One input
 * takes one name, but an output may have several. */
static chm_tfl_ports ports_of(const chm_tfl_subgraph *subgraph, chm_flat_vector stored,
                              chm_flat_vector entries, bool repeats)
{
    chm_job *job = subgraph->graph->job;
    if (entries.count > CHM_MAX_PORTS)
        chm_fail(job, "its signature has more than the limit of %d inputs and outputs",
                 CHM_MAX_PORTS);
    chm_tfl_ports ports = {chm_alloc(job, stored.count + entries.count, sizeof *ports.items), 0};
    bool *named = chm_alloc(job, stored.count, sizeof *named);
    for (size_t k = 0; k < entries.count; k++) {
        const chm_flat_table entry = chm_flat_child_at(entries, k);
        const int64_t tensor = chm_flat_integer(entry, TENSOR, 4, 0);
        const char *name = chm_flat_text(entry, NAME);
        bool fresh = false, found = false;
        for (size_t i = 0; *name && i < stored.count; i++) {
            if (chm_flat_integer_at(stored, i) == tensor) {
                fresh |= !named[i];
                found = named[i] = true;
            }
        }
        if (fresh || (found && repeats))
            add_in_order(&ports, (chm_tfl_port){(size_t)tensor, name,
                                                chm_tfl_name_of_tensor(subgraph, (size_t)tensor)});
    }
    for (size_t i = 0; i < stored.count; i++) {
        const size_t tensor = (size_t)chm_flat_integer_at(stored, i);
        if (!named[i])
            ports.items[ports.count++] =
                (chm_tfl_port){tensor, chm_tfl_name_of_tensor(subgraph, tensor), NULL};
    }
    return ports;
}

static void swap_names(chm_tfl_port *port)
{
    if (port->alias)
        *port = (chm_tfl_port){port->tensor, port->alias, port->name};
}

static bool has_name(chm_tfl_ports ports, const char *name)
{
    for (size_t i = 0; i < ports.count; i++)
        if (strcmp(ports.items[i].name, name) == 0)
            return true;
    return false;
}

static void note_order(chm_graph *graph, const char *side, chm_tfl_ports ports,
                       chm_flat_vector stored)
{
    chm_texts names = {0};
    bool same = ports.count == stored.count;
    for (size_t i = 0; i < ports.count; i++) {
        chm_append_text(graph->job, &names, ports.items[i].name);
        same = same && ports.items[i].tensor == (size_t)chm_flat_integer_at(stored, i);
    }
    if (!same)
        chm_append_text(
            graph->job, &graph->notes,
            chm_text(graph->job,
                     "The %s take the order of the model's signature (%s), not that of its "
                     "tensors; --signature " CHM_NO_SIGNATURE " keeps to the tensors.",
                     side, chm_joined(graph->job, names)));
}

chm_tfl_interface chm_tfl_interface_of(const chm_tfl_subgraph *subgraph, chm_flat_table signature,
                                       const chm_source_options *options)
{
    const chm_tfl_ports inputs =
        ports_of(subgraph, subgraph->inputs, chm_flat_array(signature, INPUTS, 4), false);
    const chm_tfl_ports outputs =
        ports_of(subgraph, subgraph->outputs, chm_flat_array(signature, OUTPUTS, 4), true);
    /* A lone input and output cannot be mixed up, and scripts know them by their tensors' names. */
    if (!options->signature && inputs.count == 1 && outputs.count == 1) {
        swap_names(inputs.items);
        swap_names(outputs.items);
    }
    /* Inputs and outputs are bound by name alone, and a state may have one name on both sides. */
    for (size_t i = 0; i < outputs.count; i++)
        if (outputs.items[i].alias && has_name(inputs, outputs.items[i].name))
            swap_names(&outputs.items[i]);
    if (!options->signature)
        note_order(subgraph->graph, "inputs", inputs, subgraph->inputs);
    if (!options->signature && !options->outputs.count)
        note_order(subgraph->graph, "outputs", outputs, subgraph->outputs);
    return (chm_tfl_interface){inputs, outputs};
}
