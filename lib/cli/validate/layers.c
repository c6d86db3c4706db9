#include "lib/cli/validate/layers.h"

#include <math.h>
#include <string.h>

#include "lib/base/names.h"
#include "lib/cli/graph/plan.h"
#include "lib/compiler/reference/reference.h"
#include "lib/runtime/tools.h"
#include "ops/all.h"

static const double lost_below_db = 20;
static const double lost_from_share = 0.01;

/* What is known of each tensor of the reference's graph. */
typedef struct probe {
    const chm_quantisation *quantisation; /* that `compare_tensor` must round by, or NULL */
    chm_layer *layer;                     /* NULL if the blob does not hold the tensor */
    const chm_tensor_record *record;
    void *stored;       /* a copy from the blob's latest run */
    struct probe *next; /* among those complete at the same time */
} probe;

struct chm_layers {
    const chm_model *model;
    chm_reference *reference;
    probe *probes;    /* by tensor id */
    probe **complete; /* by the number of nodes that have run */
    chm_layer *results;
    size_t count;
};

/* For each tensor of the blob, how many nodes have run when it, or any part, was last written. */
static uint32_t *count_until_written(chm_job *job, const chm_header *blob)
{
    uint32_t *written = chm_alloc(job, blob->tensors.count, sizeof *written);
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        const chm_node_record *node = &chm_nodes(blob)[i];
        const uint32_t *operands = chm_at(blob, node->operands.offset);
        uint32_t outputs =
            chm_min(chm_find_op(chm_all_ops, node->op)->outputs, node->operands.count);
        for (uint32_t k = 0; k < outputs; k++)
            written[operands[k]] = written[chm_whole_index(blob, operands[k])] = i + 1;
    }
    /* A view is worth a row only if what it views has no name to be compared under. */
    for (uint32_t i = 0; i < blob->tensors.count; i++) {
        uint32_t whole = chm_whole_index(blob, i);
        if (written[i] == 0 && !*chm_text_at(blob, chm_tensors(blob)[whole].name))
            written[i] = written[whole];
    }
    return written;
}

static void add_layer(chm_job *job, chm_layers *layers, const chm_tensor *tensor,
                      const chm_tensor_record *record, uint32_t nodes_run)
{
    const chm_header *blob = layers->model->blob;
    probe *own = &layers->probes[tensor->id];
    if (own->layer || record->bytes != chm_count(tensor) * chm_type_size(record->type))
        return;
    own->layer = &layers->results[layers->count++];
    own->layer->name = tensor->name;
    own->layer->op = nodes_run ? chm_node_op_name(blob, &chm_nodes(blob)[nodes_run - 1]) : "input";
    own->layer->type = (chimera_type)record->type;
    own->record = record;
    own->stored = chm_alloc(job, record->bytes, 1);
    own->next = layers->complete[nodes_run];
    layers->complete[nodes_run] = own;
}

static void match_tensors(chm_job *job, chm_layers *layers, const chm_graph *graph)
{
    const chm_header *blob = layers->model->blob;
    const chm_tensor_record *records = chm_tensors(blob);
    for (size_t i = 0; i < graph->input_count; i++)
        add_layer(job, layers, graph->inputs[i].tensor, &records[chm_ports(blob)[i].tensor], 0);
    uint32_t *written = count_until_written(job, blob);
    chm_names by_name = {0};
    for (uint32_t i = 0; i < blob->tensors.count; i++)
        if (written[i])
            chm_names_put(job, &by_name, chm_text_at(blob, records[i].name), &written[i]);
    for (const chm_node *node = graph->first; node; node = node->next) {
        for (size_t i = 0; i < node->output_count; i++) {
            const uint32_t *found = chm_names_get(&by_name, node->outputs[i]->name);
            if (found)
                add_layer(job, layers, node->outputs[i], &records[found - written], *found);
        }
    }
}

/* Has the tensor written without its quantisation, so that `compare_tensor` sees the values before
 * they are clipped and rounds them itself. Readers keep the quantisation. */
static void defer_quantisation(chm_job *job, chm_layers *layers, chm_tensor **written)
{
    probe *own = &layers->probes[(*written)->id];
    if (!own->layer || !(*written)->quantisation)
        return;
    own->quantisation = (*written)->quantisation;
    *written = chm_duplicate(job, *written, 1, sizeof **written);
    (*written)->quantisation = NULL;
}

chm_layers *chm_layers_new(chm_job *job, const chm_model *model, chm_graph *optimised)
{
    chm_layers *layers = chm_alloc(job, 1, sizeof *layers);
    layers->model = model;
    layers->probes = chm_alloc(job, optimised->tensor_count, sizeof *layers->probes);
    layers->results = chm_alloc(job, optimised->tensor_count, sizeof *layers->results);
    layers->complete =
        chm_alloc(job, (size_t)model->blob->nodes.count + 1, sizeof *layers->complete);
    if (!model->signature.chunking.keeps_time)
        match_tensors(job, layers, optimised);
    for (size_t i = 0; i < optimised->input_count; i++)
        defer_quantisation(job, layers, &optimised->inputs[i].tensor);
    for (chm_node *node = optimised->first; node; node = node->next)
        for (size_t i = 0; !chm_traits_of(node)->counts_quanta && i < node->output_count; i++)
            defer_quantisation(job, layers, &node->outputs[i]);
    layers->reference = chm_reference_new(job, optimised);
    return layers;
}

static uint64_t count_clipped(chm_format format, const double *values, size_t count)
{
    chm_range range = chm_format_range(format);
    /* A range that starts at zero is how quantised models spell ReLU. */
    double low = range.low == 0 ? -INFINITY : range.low - format.scale;
    double high = range.high + format.scale;
    uint64_t clipped = 0;
    for (size_t i = 0; i < count; i++)
        clipped += isfinite(values[i]) && (values[i] < low || values[i] > high);
    return clipped;
}

static void compare(const probe *own, const double *values, size_t count)
{
    chm_format format = chm_format_of_record(own->record);
    chm_deviation deviation = own->layer->deviation;
    for (size_t i = 0; i < count; i++) {
        double real = chm_decode(format, chm_get(own->stored, format.type, i));
        /* No format holds the infinities of a mask. */
        chm_deviation_add(&deviation, isfinite(values[i]) ? values[i] : 0,
                          isfinite(values[i]) ? real : 0);
    }
    own->layer->deviation = deviation;
}

static void compare_tensor(void *context, const chm_tensor *tensor, double *values)
{
    const probe *own = &((chm_layers *)context)->probes[tensor->id];
    if (!own->layer)
        return;
    size_t count = chm_count(tensor);
    chm_format limit = own->quantisation ? chm_quantised_format(own->quantisation)
                                         : chm_format_of_record(own->record);
    own->layer->clipped += count_clipped(limit, values, count);
    /* A blob's input is not yet rounded; what it computes is. */
    if (!tensor->producer)
        compare(own, values, count);
    if (own->quantisation)
        chm_fake_quantise(own->quantisation, values, count);
    if (tensor->producer)
        compare(own, values, count);
}

static void take_probes(const chimera *model, const probe *first)
{
    for (const probe *own = first; own; own = own->next)
        memcpy(own->stored, chm_tensor_data(model, own->record), own->record->bytes);
}

void chm_layers_reset(chm_layers *layers)
{
    chimera_reset(layers->model->runner->model);
    chm_reference_reset(layers->reference);
}

void chm_layers_run(chm_layers *layers, const double *const *inputs, const double *const *windows)
{
    chm_runner *runner = layers->model->runner;
    chm_runner_set_inputs(runner, inputs);
    const chm_header *blob = layers->model->blob;
    take_probes(runner->model, layers->complete[0]);
    for (chm_cursor at = {0}; at.node < blob->nodes.count; chm_advance(blob, &at)) {
        chm_run_node(runner->model, &at);
        take_probes(runner->model, layers->complete[at.node + 1]);
    }
    chm_reference_run(layers->reference, windows, compare_tensor, layers);
}

const chm_layer *chm_layers_results(const chm_layers *layers, size_t *count)
{
    *count = layers->count;
    return layers->results;
}

double chm_clipped_share(const chm_layer *layer)
{
    return layer->clipped ? (double)layer->clipped / (double)layer->deviation.count : 0;
}

bool chm_clips_much(const chm_layer *layer)
{
    return chm_clipped_share(layer) >= lost_from_share;
}

static bool is_noisy(const chm_layer *layer)
{
    return chm_deviation_snr(&layer->deviation) < lost_below_db;
}

/* A tensor that is all but zero has a poor SNR and does no harm, so noise must carry on. */
const chm_layer *chm_first_loss(const chm_layers *layers)
{
    const chm_layer *end = layers->results + layers->count;
    for (const chm_layer *layer = layers->results; layer < end; layer++)
        if (chm_clips_much(layer) || (is_noisy(layer) && (layer + 1 == end || is_noisy(layer + 1))))
            return layer;
    return NULL;
}
