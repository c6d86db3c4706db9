#include "lib/compiler/quantise/refine.h"

#include "lib/compiler/quantise/gram.h"
#include "lib/compiler/quantise/noise.h"
#include "lib/compiler/quantise/rotation.h"
#include "lib/compiler/quantise/shrink.h"
#include "lib/compiler/quantise/statistics.h"
#include "lib/compiler/quantise/weights.h"

void chm_prepare_refining(chm_graph *graph, chm_trials *trials)
{
    for (chm_node *node = graph->first; node; node = node->next)
        if (chm_traits_of(node)->layer && node->bits != 32 && !node->inputs[1]->quantisation)
            node->gram = chm_gram_new(trials->job, node, trials->choosing);
}

static void fit_layers(chm_graph *graph, const chm_compile_options *options)
{
    size_t done = 0;
    for (chm_node *node = graph->first; node; node = node->next) {
        if (chm_traits_of(node)->layer && node->bits != 32)
            chm_fit_filters(graph->job, node);
        if (node->int8_filters && node->gram && chm_suits_dense(node) &&
            options->precision == CHM_PRECISION_AUTO)
            chm_fit_rotated_filters(graph->job, node);
        if (node->gram && !chm_shrinks_weights(options)) {
            chm_job_free(node->gram->job);
            node->gram = NULL;
        }
        chm_tell_progress(options, "rounding weights", ++done, graph->node_count);
    }
}

static size_t trials_to_run(const chm_trials *trials)
{
    const double macs = 2e10;
    return (size_t)fmin((double)trials->choosing,
                        fmax(1, macs / ((double)trials->graph->source_macs + 1)));
}

/* In dB: twice the deviation of the difference between two SNRs measured on so many values. */
static double luck_of(const chm_trials *trials)
{
    return 17 / sqrt((double)(trials_to_run(trials) * trials->each));
}

static double snr_now(chm_trials *trials)
{
    const size_t count = trials_to_run(trials);
    chm_program *program = chm_trial_program(trials);
    float *got = chm_run_trials(trials, program, 0, count);
    chm_noise noise = chm_trial_noise(trials, trials->expected, got, 0, count);
    chm_release(got);
    chm_job_free(program->job);
    return chm_decibels(chm_steadiest_noise(noise));
}

static double snr_with_clipping(chm_graph *graph, chm_trials *trials, double cost)
{
    chm_choose_clipping(graph, cost);
    return snr_now(trials);
}

/* Whether rare large values matter more than their size says differs from model to model, so that
 * is tried. Samples flatter clipping, so more of it must win clearly; and results that are mostly
 * noise tell nothing. */
static void choose_clipping(chm_graph *graph, chm_trials *trials)
{
    static const double costs[] = {1000, 4, 1};
    const double margin = fmax(0.5, luck_of(trials)), meaningful = 10;
    if (!chm_choose_clipping(graph, costs[0]))
        return;
    double best = costs[0], best_snr = fmax(snr_now(trials), meaningful);
    for (size_t i = 1; i < sizeof costs / sizeof *costs; i++) {
        double snr = snr_with_clipping(graph, trials, costs[i]);
        if (snr > best_snr + margin) {
            best = costs[i];
            best_snr = snr;
        }
    }
    chm_choose_clipping(graph, best);
}

void chm_refine(chm_graph *graph, chm_trials *trials, const chm_compile_options *options)
{
    /* What is good already is left alone, if it has too few results to tell a gain from luck. */
    if (!chm_shrinks_weights(options) && luck_of(trials) > 1 &&
        snr_now(trials) >= fmax(36, options->min_snr + 2)) {
        for (chm_node *node = graph->first; node; node = node->next)
            node->gram = NULL;
        return;
    }
    chm_forget_lowerings(trials);
    fit_layers(graph, options);
    /* Ranges that the user wrote down stay as they are. */
    if (!options->ranges.count)
        choose_clipping(graph, trials);
}
