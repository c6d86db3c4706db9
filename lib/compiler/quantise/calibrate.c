/* One pass of the float reference gives each tensor's statistics, and what the trials expect. */
#include "lib/compiler/quantise/gram.h"
#include "lib/compiler/quantise/ranges.h"
#include "lib/compiler/quantise/statistics.h"
#include "lib/compiler/quantise/trial.h"
#include "lib/compiler/reference/reference.h"
#include "lib/compiler/samples.h"

typedef struct calibration {
    chm_graph *graph;
    double **importances; /* NULL to keep only ranges */
    chm_trials *trials;   /* or NULL */
    size_t trial;         /* that the sample in hand is, or CHM_NO_TRIAL */
    bool held_out;
} calibration;

static void observe_tensor(void *context, const chm_tensor *seen, double *values)
{
    const calibration *c = context;
    chm_tensor *tensor = c->graph->tensors[seen->id];
    if (!tensor->statistics)
        tensor->statistics = chm_statistics_new(c->graph->job, tensor,
                                                c->importances ? c->importances[tensor->id] : NULL);
    chm_add_to_statistics(tensor->statistics, values, chm_count(tensor), c->held_out);
    if (c->trial != CHM_NO_TRIAL && !c->held_out)
        chm_add_to_grams(tensor, values);
    if (c->trial != CHM_NO_TRIAL)
        chm_expect_tensor(c->trials, c->trial, tensor, values);
}

void chm_calibrate(chm_graph *graph, const chm_compile_options *options, chm_trials *trials)
{
    const chm_samples *samples = &options->calibration;
    chm_job *job = chm_job_child(graph->job);
    chm_reference *reference = chm_reference_new(job, graph);
    double **spare = chm_input_arrays(job, graph);
    calibration c = {graph, trials ? chm_importances(graph->job, graph) : NULL, .trials = trials};
    for (size_t i = 0; i < graph->tensor_count; i++)
        graph->tensors[i]->statistics = NULL;
    /* A graph with state may be used either way, so it runs as a stream and sample by sample. */
    size_t runs = samples->count * (graph->state_count ? 2 : 1);
    for (size_t run = 0; run < runs; run++) {
        size_t index = run < samples->count ? run : run - samples->count;
        size_t trial = trials ? chm_trial_of_sample(trials, index) : CHM_NO_TRIAL;
        c.held_out = trial != CHM_NO_TRIAL && trial >= trials->choosing;
        c.trial = run < samples->count ? trial : CHM_NO_TRIAL;
        double **inputs = c.trial == CHM_NO_TRIAL ? spare : trials->inputs[trial];
        if (run >= samples->count)
            chm_reference_reset(reference);
        samples->read(samples->context, index, inputs);
        chm_reference_run(reference, (const double *const *)inputs, observe_tensor, &c);
        chm_tell_progress(options, "calibrating", run + 1, runs);
    }
    for (size_t i = 0; i < graph->tensor_count; i++) {
        chm_tensor *tensor = graph->tensors[i];
        if (tensor->statistics) {
            chm_finish_statistics(tensor->statistics);
            tensor->has_range = true;
            tensor->range = tensor->statistics->range;
        }
    }
    chm_job_free(job);
}
