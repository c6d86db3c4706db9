/* --max-blob. Neither --tune nor --max-arena may change results, so the choice is made for the
 * processor whose blob is largest, and leaves room for the nodes that rescheduling adds. */
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/program/write.h"
#include "lib/compiler/quantise/shrink.h"
#include "lib/compiler/stream/chunk.h"
#include "ops/packed/packing.h"

static const double share_for_rescheduling = 0.02;

static double largest_blob(const chm_shrinker *s)
{
    size_t largest = 0;
    for (chm_tune tune = CHM_TUNE_HOST + 1; tune < CHM_TUNES; tune++) {
        chm_job *job = chm_job_child(s->graph->job);
        chm_graph *graph = chm_graph_copy(job, s->graph);
        chm_assign_formats(graph);
        if (s->options->source.chunk)
            graph = chm_chunked(graph, s->options, 0);
        chm_program *program = chm_lower(job, graph, tune);
        if (!s->options->no_fuse)
            chm_fuse_epilogues(program);
        chm_plan(program, false);
        chm_metadata metadata = chm_metadata_of(program, s->options);
        metadata.trimmed = true;
        const size_t bytes = chm_write_blob(job, program, &metadata)->blob_bytes;
        largest = bytes > largest ? bytes : largest;
        chm_job_free(job);
    }
    return (double)largest;
}

bool chm_blob_fits(const chm_shrinker *s)
{
    return !s->options->max_blob || largest_blob(s) <= (double)s->options->max_blob;
}

static double bytes_per_bit(const chm_packable *layer)
{
    return (double)layer->weights / 8;
}

/* Harm for each byte, between `bits` and one more. */
static double worth_of_bit(const chm_packable *layer, uint32_t bits)
{
    return (layer->harm[bits] - layer->harm[bits + 1]) / bytes_per_bit(layer);
}

/* From the fewest bits, adds those that are worth most while they fit. Returns the bytes taken. */
static double share_out(const chm_shrinker *s, double bytes)
{
    double taken = 0;
    for (chm_packable *layer = s->layers; layer < s->layers + s->count; layer++) {
        layer->bits = CHM_FEWEST_WEIGHT_BITS;
        taken += layer->bits * bytes_per_bit(layer);
    }
    for (;;) {
        chm_packable *best = NULL;
        for (chm_packable *layer = s->layers; layer < s->layers + s->count; layer++)
            if (layer->bits < layer->most_bits && taken + bytes_per_bit(layer) <= bytes &&
                (!best || worth_of_bit(layer, layer->bits) > worth_of_bit(best, best->bits)))
                best = layer;
        if (!best)
            break;
        best->bits++;
        taken += bytes_per_bit(best);
    }
    for (chm_packable *layer = s->layers; layer < s->layers + s->count; layer++)
        chm_set_weight_bits(s, layer, layer->bits);
    return taken;
}

bool chm_fit_blob(chm_shrinker *s)
{
    const double limit = (double)s->options->max_blob * (1 - share_for_rescheduling);
    double taken = 0, bit_bytes = 0;
    for (chm_packable *layer = s->layers; layer < s->layers + s->count; layer++) {
        chm_set_weight_bits(s, layer, layer->bits);
        taken += layer->bits * bytes_per_bit(layer);
        bit_bytes += bytes_per_bit(layer);
    }
    if (s->trials)
        chm_forget_lowerings(s->trials);
    double size = largest_blob(s);
    if (!s->count || (!s->probed && size <= (double)s->options->max_blob))
        return size <= (double)s->options->max_blob;
    if (!s->probed)
        chm_measure_harm(s, (uint32_t)fmin(fmax((taken + limit - size) / bit_bytes, 2), 5));
    s->probed = true;
    /* Padding and shared weights make a bit cost more or less than its share, so this homes in. */
    for (int round = 0; round < 2 || (size > limit && taken > 2 * bit_bytes); round++) {
        const double before = taken;
        taken = share_out(s, taken + limit - size);
        size = taken == before ? size : largest_blob(s);
    }
    return size <= (double)s->options->max_blob;
}

static const char *advice_on_size(const chm_program *program, const chm_compile_options *options)
{
    for (const chm_node *node = program->graph->first; node; node = node->next)
        if (node->weight_bits > CHM_FEWEST_WEIGHT_BITS)
            return options->max_arena ? "rescheduling for --max-arena took more room than was left "
                                        "for it, so lower --max-blob or raise --max-arena"
                                      : "lower --max-blob a little";
    return "that is the least found, with 2 bits in every layer that can be packed and no names";
}

const chm_header *chm_write_within_limit(const chm_program *program,
                                         const chm_compile_options *options, chm_texts *notes)
{
    chm_job *job = program->job;
    chm_metadata metadata = chm_metadata_of(program, options);
    const chm_header *blob = chm_write_blob(job, program, &metadata);
    if (!options->max_blob || blob->blob_bytes <= options->max_blob)
        return blob;
    metadata.trimmed = true;
    blob = chm_write_blob(job, program, &metadata);
    if (blob->blob_bytes > options->max_blob)
        chm_fail(job, "the blob needs %u bytes, more than --max-blob %zu; %s",
                 (unsigned)blob->blob_bytes, options->max_blob, advice_on_size(program, options));
    chm_append_text(job, notes, "The names of nodes and inner tensors are left out, to fit");
    return blob;
}
