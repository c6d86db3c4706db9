#include "lib/compiler/quantise/refine.h"

#include "lib/compiler/quantise/gram.h"
#include "lib/compiler/quantise/noise.h"
#include "lib/compiler/quantise/rotation.h"
#include "lib/compiler/quantise/statistics.h"
#include "lib/compiler/quantise/weights.h"

void chm_prepare_refining(chm_graph *graph, chm_trials *trials)
{
    for (chm_node *node = graph->first; node; node = node->next)
        if (chm_traits_of(node)->layer && node->bits != 32)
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
        if (node->gram)
            chm_job_free(node->gram->job);
        node->gram = NULL;
        chm_tell_progress(options, "rounding weights", ++done, graph->node_count);
    }
}

static double snr_with_clipping(chm_graph *graph, chm_trials *trials, double cost)
{
    const double macs = 2e10;
    size_t count =
        (size_t)fmin((double)trials->choosing, fmax(1, macs / ((double)graph->source_macs + 1)));
    chm_choose_clipping(graph, cost);
    chm_program *program = chm_trial_program(trials);
    float *got = chm_run_trials(trials, program, 0, count);
    double snr =
        chm_decibels(chm_steadiest_noise(chm_trial_noise(trials, trials->expected, got, 0, count)));
    chm_release(got);
    chm_job_free(program->job);
    return snr;
}

/* Whether rare large values matter more than their size says differs from model to model, so that
 * is tried. Samples flatter clipping, so more of it must win clearly; and results that are mostly
 * noise tell nothing. */
static void choose_clipping(chm_graph *graph, chm_trials *trials)
{
    static const double costs[] = {1000, 4, 1};
    const double margin = 0.5, meaningful = 10;
    double best = costs[0], best_snr = fmax(snr_with_clipping(graph, trials, best), meaningful);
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
    fit_layers(graph, options);
    /* Ranges that the user wrote down stay as they are. */
    if (!options->ranges.count)
        choose_clipping(graph, trials);
}
