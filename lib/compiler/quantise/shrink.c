#include "lib/compiler/quantise/shrink.h"

#include "lib/compiler/quantise/few_bits.h"
#include "lib/compiler/quantise/gram.h"

#include <string.h>

enum {
    FEWEST_PACKED_WEIGHTS = 256,
    TINY_WEIGHTS = 1024,
    TINY_SHARE = 20, /* of the mean layer's */
    NAMES_WIDTH = 64 /* characters of a line of the report */
};

/* A layer that is made in 32 bits is a transform, such as a DFT, and needs them. */
static bool worth_packing(const chm_node *node)
{
    return chm_can_pack(node) && node->bits != 32 &&
           chm_count(node->inputs[1]) >= FEWEST_PACKED_WEIGHTS;
}

chm_shrinker chm_prepare_shrinking(chm_graph *graph, chm_trials *trials,
                                   const chm_compile_options *options)
{
    chm_shrinker s = {graph, trials, .options = options,
                      .layers = chm_alloc(graph->job, graph->node_count, sizeof(chm_packable))};
    for (chm_node *node = graph->first; node; node = node->next) {
        if (!worth_packing(node))
            continue;
        s.layers[s.count++] = (chm_packable){node, .weights = chm_count(node->inputs[1])};
        if (trials && chm_shrinks_weights(options) && !node->gram)
            node->gram = chm_gram_new(trials->job, node, trials->choosing);
    }
    return s;
}

/* Tiny layers, which are often the first and the last, would save little and lose much. */
static void apply_weight_bits(chm_shrinker *s, uint32_t bits)
{
    size_t weights = 0;
    for (size_t i = 0; i < s->count; i++)
        weights += s->layers[i].weights;
    for (size_t i = 0; i < s->count; i++) {
        chm_packable *layer = &s->layers[i];
        if (layer->weights >= TINY_WEIGHTS && layer->weights >= weights / s->count / TINY_SHARE) {
            layer->most_bits = chm_min(layer->most_bits, bits);
            chm_set_weight_bits(s, layer, layer->most_bits);
        }
        chm_tell_progress(s->options, "packing weights", i + 1, s->count);
    }
}

void chm_start_shrinking(chm_shrinker *s, chm_node_list widenable)
{
    s->widenable = widenable;
    for (chm_packable *layer = s->layers; layer < s->layers + s->count; layer++) {
        const uint32_t bits = layer->node->weight_bits ? layer->node->weight_bits : 8;
        layer->source_bits = layer->most_bits = layer->bits = bits;
        layer->filters[bits] = layer->node->int8_filters;
    }
    if (s->trials && chm_shrinks_weights(s->options))
        s->unpacked_snr = chm_snr_with_activations(s, 8);
    if (s->options->weight_bits)
        apply_weight_bits(s, s->options->weight_bits);
}

/* ---- The report ---- */

static void report_width(const chm_shrinker *s, uint32_t bits, double all_weights, chm_texts *notes)
{
    chm_job *job = s->graph->job;
    const char *names = "";
    size_t count = 0, named = 0, weights = 0;
    for (const chm_packable *layer = s->layers; layer < s->layers + s->count; layer++) {
        if (layer->bits != bits)
            continue;
        weights += layer->weights;
        if (count++ == 0 ||
            (named == count - 1 && strlen(names) + strlen(layer->node->name) < NAMES_WIDTH))
            names = chm_text(job, "%s%s%.*s", names, named++ ? ", " : "", NAMES_WIDTH,
                             layer->node->name);
    }
    if (count > named)
        names = chm_text(job, "%s and %zu more", names, count - named);
    if (count)
        chm_append_text(job, notes,
                        chm_text(job, "  %u bits  %5.1f%% of weights  %s", (unsigned)bits,
                                 100 * (double)weights / all_weights, names));
}

static double packed_snr(const chm_shrinker *s)
{
    if (!chm_judges_on_held_out(s->trials))
        return chm_snr_with_activations(s, 8);
    chm_swap_roundings(s);
    const double snr = chm_snr_with_activations(s, 8);
    chm_swap_roundings(s);
    return snr;
}

static const char *loss_text(const chm_shrinker *s)
{
    if (!chm_took_bits(s))
        return ", as in the model's file";
    if (!s->trials)
        return "; add --calib to round them better and to see what that loses";
    return chm_text(s->graph->job, ", which takes the SNR from %.1f to %.1f dB on %s",
                    s->unpacked_snr, packed_snr(s),
                    chm_judges_on_held_out(s->trials)
                        ? "the samples held out"
                        : "the calibration samples; others lose more");
}

void chm_report_shrinking(const chm_shrinker *s, chm_texts *notes)
{
    chm_job *job = s->graph->job;
    double weights = 0, saved = 0;
    for (const chm_node *node = s->graph->first; node; node = node->next)
        weights += chm_traits_of(node)->weighted ? (double)chm_count(node->inputs[1]) : 0;
    for (const chm_packable *layer = s->layers; layer < s->layers + s->count; layer++)
        saved += (double)layer->weights * (8 - layer->bits);
    if (saved == 0) {
        if (s->options->weight_bits && s->options->weight_bits < 8)
            chm_append_text(job, notes, "No layer is large enough to pack; weights keep 8 bits");
        return;
    }
    chm_append_text(
        job, notes,
        chm_text(job, "Weights have %.2f bits on average%s", 8 - saved / weights, loss_text(s)));
    for (uint32_t bits = 2; bits <= 8; bits++)
        report_width(s, bits, weights, notes);
}
