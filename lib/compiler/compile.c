#include "lib/compiler/compile.h"

#include "lib/compiler/arrange.h"
#include "lib/compiler/known_answer.h"
#include "lib/compiler/program/write.h"
#include "lib/compiler/quantise/check.h"
#include "lib/compiler/quantise/few_bits.h"
#include "lib/compiler/quantise/hidden_rows.h"
#include "lib/compiler/quantise/ports.h"
#include "lib/compiler/quantise/ranges.h"
#include "lib/compiler/quantise/refine.h"
#include "lib/compiler/quantise/shrink.h"
#include "lib/compiler/stream/chunk.h"
#include "lib/runtime/tools.h"

static void measure_ranges(chm_graph *graph, const chm_compile_options *options, chm_trials *trials)
{
    if (options->calibration.count) {
        chm_calibrate(graph, options, trials);
        if (options->precision == CHM_PRECISION_AUTO)
            chm_exercise_products(graph, &options->calibration);
        chm_exercise_masks(graph, &options->calibration);
        chm_widen_unexercised(graph);
    }
    /* A range that the user wrote down overrides a measured one. */
    chm_assign_ranges(graph, &options->ranges);
}

/* The source's tensors, so that the ranges serve any options, and then those that passes made. */
static chm_ranges ranges_to_save(const chm_graph *source, const chm_graph *optimised,
                                 const chm_compile_options *options)
{
    chm_graph *graph = chm_graph_copy(source->job, source);
    measure_ranges(graph, options, NULL);
    chm_ranges ranges = {0};
    chm_collect_ranges(graph, &ranges);
    chm_collect_ranges(optimised, &ranges);
    return ranges;
}

/* Packs weights as asked, and widens what auto should. False if it had no reason to try. */
static bool choose_bits(chm_shrinker *shrinker, chm_widening *widening)
{
    const chm_compile_options *options = shrinker->options;
    const chm_node_list layers = shrinker->widenable;
    if (!chm_blob_fits(shrinker))
        chm_fit_blob(shrinker);
    if (shrinker->trials)
        chm_correct_drift(shrinker, shrinker->trials->choosing);
    if (!shrinker->trials || options->precision != CHM_PRECISION_AUTO || !layers.count ||
        chm_widening_is_wasted(shrinker))
        return false;
    *widening = chm_widen_to_aim(shrinker->trials, layers, options);
    if (chm_blob_fits(shrinker))
        return true;
    widening->ending = CHM_NO_BETTER;
    if (chm_fit_blob(shrinker))
        return true;
    for (size_t i = 0; i < layers.count; i++)
        layers.nodes[i]->bits = 8;
    chm_fit_blob(shrinker);
    return false;
}

/* At any precision. `widening` may be NULL. */
static void check_on_samples(const chm_shrinker *shrinker, const chm_graph *source,
                             chm_source_check *check, const chm_widening *widening,
                             chm_compiled *result)
{
    chm_trials *trials = shrinker->trials;
    result->accuracy = chm_measure_accuracy(shrinker, check);
    if (widening)
        chm_report_widening(trials->graph, shrinker->widenable, widening, &result->accuracy,
                            &result->notes);
    const char *diagnosis = chm_diagnosis(trials, check, &result->accuracy, shrinker->options);
    if (diagnosis)
        chm_append_text(trials->graph->job, &result->warnings, diagnosis);
    else
        chm_try_hidden_rows(trials, source, result);
}

/* A file of ranges cannot hold refinements, and with --precision int8 it gives the blob again. */
static bool refines(const chm_compile_options *options)
{
    return options->calibration.count &&
           (options->precision == CHM_PRECISION_AUTO ||
            (options->precision == CHM_PRECISION_INT8 && !options->save_ranges));
}

static void quantise(chm_graph *graph, const chm_graph *source, const chm_compile_options *options,
                     chm_compiled *result)
{
    chm_job *work = chm_job_child(graph->job);
    size_t samples = options->calibration.count;
    chm_trials *trials = samples ? chm_trials_new(work, graph, samples) : NULL;
    chm_source_check *check =
        trials ? chm_source_check_new(trials, source, &options->calibration) : NULL;
    if (refines(options))
        chm_prepare_refining(graph, trials);
    chm_shrinker shrinker = chm_prepare_shrinking(graph, trials, options);
    measure_ranges(graph, options, trials);
    if (options->save_ranges)
        result->ranges = ranges_to_save(source, graph, options);
    if (options->shapes_only)
        chm_invent_ranges(graph);
    chm_infer_ranges(graph);
    chm_settle_ports(graph, options, &result->warnings);
    chm_node_list layers = chm_choose_widths(graph, options->precision);
    chm_narrow_embeddings(graph, options);
    chm_keep_source_bits(graph, options);
    if (refines(options))
        chm_refine(graph, trials, options);
    chm_start_shrinking(&shrinker, layers);
    chm_widening widening;
    const bool searched = choose_bits(&shrinker, &widening);
    chm_round_again(&shrinker);
    chm_report_shrinking(&shrinker, &result->notes);
    if (trials)
        check_on_samples(&shrinker, source, check, searched ? &widening : NULL, result);
    chm_job_free(work);
    chm_assign_formats(graph);
}

chm_compiled chm_compile(const chm_graph *source, const chm_compile_options *options)
{
    chm_job *job = source->job;
    chm_compiled result = {0};
    chm_graph *graph = chm_optimised(source, options);
    if (options->source.chunk)
        chm_check_chunk(graph, options);
    quantise(graph, source, options, &result);

    const chm_program *program = chm_arrange(graph, options, &result.notes);
    const chm_header *blob = chm_write_within_limit(program, options, &result.notes);
    chimera_error error = {0};
    if (chm_verify_records(blob, &error) != CHIMERA_OK)
        chm_fail(job, "%s is beyond what a blob can describe",
                 error.name ? error.name : "the graph");
    chm_record_answer(job, (chm_header *)blob, options, &result.notes);

    result.blob = blob;
    result.blob_size = blob->blob_bytes;
    result.arena_size = blob->arena_bytes;
    result.graph = graph;
    return result;
}
