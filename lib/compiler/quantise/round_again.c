/* Packed weights do badly on a kind of input that their rounding never saw, and a sample that is
 * held out may be the only one of its kind. So once all is chosen, they are rounded again on every
 * trial. The first rounding is kept, since only it can be judged on those samples. */
#include "lib/compiler/quantise/check.h"
#include "lib/compiler/quantise/few_bits.h"
#include "lib/compiler/quantise/gram.h"
#include "lib/compiler/quantise/shrink.h"
#include "lib/compiler/reference/reference.h"

static void add_to_grams(void *context, const chm_tensor *tensor, double *values)
{
    const bool *held_out = context;
    if (*held_out)
        chm_add_to_grams(tensor, values);
}

/* A stream must be run from its start. */
static void gather_held_out(const chm_trials *trials)
{
    chm_job *job = chm_job_child(trials->job);
    chm_reference *reference = chm_reference_new(job, trials->graph);
    for (size_t i = trials->graph->state_count ? 0 : trials->choosing; i < trials->count; i++) {
        bool held_out = i >= trials->choosing;
        chm_reference_run(reference, (const double *const *)trials->inputs[i], add_to_grams,
                          &held_out);
    }
    chm_job_free(job);
}

static void keep_rounding(chm_shrinker *s)
{
    s->other_data = chm_alloc(s->trials->job, s->graph->tensor_count, sizeof *s->other_data);
    for (size_t id = 0; id < s->graph->tensor_count; id++)
        s->other_data[id] = s->graph->tensors[id]->data;
    for (chm_packable *layer = s->layers; layer < s->layers + s->count; layer++)
        layer->other_filters = layer->node->int8_filters;
}

/* Any change can lose by luck what the search only just reached. */
static bool keeps_min_snr(const chm_shrinker *s)
{
    if (s->options->min_snr == 0)
        return true;
    const double second = chm_snr_on_trials(s->trials);
    chm_swap_roundings(s);
    const double first = chm_snr_on_trials(s->trials);
    chm_swap_roundings(s);
    return second >= fmin(first, s->options->min_snr);
}

void chm_round_again(chm_shrinker *s)
{
    chm_trials *trials = s->trials;
    if (!trials || trials->choosing == trials->count || !chm_took_bits(s))
        return;
    keep_rounding(s);
    gather_held_out(trials);
    for (size_t i = 0; i < s->count; i++) {
        const chm_packable *layer = &s->layers[i];
        if (layer->bits < layer->source_bits && layer->node->gram)
            layer->node->int8_filters =
                chm_few_bit_filters(s->graph->job, layer->node, layer->bits);
        chm_tell_progress(s->options, "packing weights", i + 1, s->count);
    }
    chm_forget_lowerings(trials);
    chm_correct_drift(s, trials->count);
    if (!keeps_min_snr(s) || !chm_blob_fits(s)) {
        chm_swap_roundings(s);
        s->other_data = NULL;
    }
}
