#include "lib/compiler/quantise/trial.h"

#include "chimera/builder.h"
#include "lib/base/numbers.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/program/write.h"
#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/reference/reference.h"
#include "lib/compiler/runner.h"
#include "lib/compiler/samples.h"

#include <math.h>
#include <string.h>

static size_t affordable_samples(const chm_trials *trials, size_t available)
{
    const double most_samples = 256, most_macs = 2e10, most_values = 1 << 24;
    const chm_graph *graph = trials->graph;
    double values = (double)trials->starts[graph->output_count];
    for (size_t k = 0; k < graph->input_count; k++)
        values += (double)chm_count(graph->inputs[k].tensor);
    double count = fmin(most_macs / ((double)graph->source_macs + 1), most_values / values);
    return (size_t)fmax(1, fmin(fmin(count, most_samples), (double)available));
}

chm_trials chm_trials_new(chm_job *job, const chm_graph *graph, const chm_samples *samples)
{
    chm_trials trials = {graph, .starts = chm_alloc(job, graph->output_count + 1, sizeof(size_t))};
    for (size_t k = 0; k < graph->output_count; k++)
        trials.starts[k + 1] = trials.starts[k] + chm_count(graph->outputs[k].tensor);
    size_t each = trials.starts[graph->output_count];
    trials.count = affordable_samples(&trials, samples->count);
    trials.inputs = chm_alloc(job, trials.count, sizeof *trials.inputs);
    trials.expected = chm_alloc(job, trials.count * each, sizeof(double));

    chm_job *work = chm_job_child(job);
    chm_reference *reference = chm_reference_new(work, graph);
    for (size_t i = 0; i < trials.count; i++) {
        /* A stream must be unbroken; otherwise the samples are spread over all that there are. */
        size_t index = graph->state_count ? i : i * samples->count / trials.count;
        trials.inputs[i] = chm_input_arrays(job, graph);
        samples->read(samples->context, index, trials.inputs[i]);
        chm_reference_run(reference, (const double *const *)trials.inputs[i], NULL, NULL);
        for (size_t k = 0; k < graph->output_count; k++)
            memcpy(trials.expected + i * each + trials.starts[k],
                   chm_reference_output(reference, k),
                   (trials.starts[k + 1] - trials.starts[k]) * sizeof(double));
    }
    chm_job_free(work);
    return trials;
}

static const chimera_kernel **custom_kernels(chm_job *job, const chm_graph *graph)
{
    const chimera_kernel **kernels = chm_alloc(job, graph->node_count + 1, sizeof *kernels);
    size_t count = 0;
    for (const chm_node *node = graph->first; node; node = node->next)
        if (node->kind == CHM_CUSTOM)
            kernels[count++] = node->as.custom->kernel;
    return kernels;
}

double *chm_run_trial(chm_job *job, const chm_trials *trials, size_t count)
{
    size_t outputs = trials->graph->output_count, each = trials->starts[outputs];
    double *results = chm_alloc(job, count * each, sizeof *results);
    chm_job *work = chm_job_child(job);
    chm_graph *graph = chm_graph_copy(work, trials->graph);
    chm_assign_formats(graph);
    chm_program *program = chm_lower(work, graph, CHM_TUNE_HOST);
    chm_plan(program, false);
    const chm_header *blob = chm_write_blob(work, program, &(chm_metadata){0});
    chimera_options options = {sizeof options, .kernels = custom_kernels(work, graph)};
    chm_runner *runner = chm_runner_new(work, blob, blob->blob_bytes, &options);
    for (size_t i = 0; i < count; i++) {
        chm_runner_run(runner, (const double *const *)trials->inputs[i]);
        for (size_t k = 0; k < outputs; k++)
            chm_runner_output(runner, k, results + i * each + trials->starts[k]);
    }
    chm_job_free(work);
    return results;
}

double chm_trial_noise(const chm_trials *trials, const double *wanted, const double *got,
                       size_t count)
{
    size_t outputs = trials->graph->output_count, each = trials->starts[outputs];
    double worst = 0;
    for (size_t k = 0; k < outputs; k++) {
        double signal = 0, noise = 0;
        for (size_t i = 0; i < count; i++) {
            for (size_t at = i * each + trials->starts[k]; at < i * each + trials->starts[k + 1];
                 at++) {
                if (!isfinite(wanted[at]))
                    continue;
                signal += wanted[at] * wanted[at];
                noise += (wanted[at] - got[at]) * (wanted[at] - got[at]);
            }
        }
        if (signal > 0)
            worst = fmax(worst, noise / signal);
    }
    return worst;
}

size_t chm_trial_mistakes(const chm_trials *trials, const double *got)
{
    const double near_tie = 0.1;
    size_t each = trials->starts[trials->graph->output_count], mistakes = 0;
    for (size_t at = 0; at < trials->count * each; at += each) {
        const double *wanted = trials->expected + at;
        double best = wanted[chm_index_of_largest(wanted, each)];
        mistakes += best - wanted[chm_index_of_largest(got + at, each)] > near_tie;
    }
    return mistakes;
}
