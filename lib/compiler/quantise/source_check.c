#include "lib/compiler/quantise/source_check.h"

#include "lib/compiler/quantise/noise.h"
#include "lib/compiler/quantise/parting.h"
#include "lib/compiler/reference/reference.h"
#include "lib/compiler/samples.h"

#include <string.h>

static const double most_work = 2e9;   /* in MACs, while the two agree */
static const double agreeing_snr = 30; /* in dB */

struct chm_source_check {
    const chm_trials *trials;
    const chm_graph *source;
    chm_job *running; /* holds the reference, or is NULL */
    chm_reference *reference;
    double work_left;
    float *outputs;     /* of the latest run, laid out as a trial's */
    size_t compared;    /* samples so far */
    chm_powers *powers; /* of the optimised graph against the source */
    double worst_noise; /* of one sample */
    double **worst_inputs;
};

static void run_source(chm_source_check *check, double *const *inputs, bool afresh)
{
    if (!check->running) {
        check->running = chm_job_child(check->trials->job);
        check->reference = chm_reference_new(check->running, check->source);
    }
    if (afresh)
        chm_reference_reset(check->reference);
    chm_reference_run(check->reference, (const double *const *)inputs, NULL, NULL);
    for (size_t k = 0; k < check->source->output_count; k++) {
        const chm_judged *output = &check->trials->judged[k];
        const double *values = chm_reference_output(check->reference, k);
        for (size_t i = 0, count = chm_count(output->tensor); i < count; i++)
            check->outputs[output->start + i] = (float)values[i];
    }
    check->work_left -= chm_reference_work(check->source);
    if (check->work_left <= 0 && !check->source->state_count) {
        chm_job_free(check->running);
        check->running = NULL;
    }
}

chm_source_check *chm_source_check_new(const chm_trials *trials, const chm_graph *source,
                                       const chm_samples *samples)
{
    chm_source_check *check = chm_alloc(trials->job, 1, sizeof *check);
    *check = (chm_source_check){
        .trials = trials,
        .source = source,
        .work_left = most_work,
        .outputs = chm_alloc(trials->job, trials->each, sizeof(float)),
        .powers = chm_alloc(trials->job, trials->judged_count, sizeof(chm_powers)),
        .worst_inputs = chm_input_arrays(trials->job, source)};
    samples->read(samples->context, 0, check->worst_inputs);
    run_source(check, check->worst_inputs, true);
    return check;
}

static void note_sample(chm_source_check *check, double noise, double *const *inputs)
{
    if (noise <= check->worst_noise)
        return;
    check->worst_noise = noise;
    for (size_t k = 0; k < check->source->input_count; k++)
        memcpy(check->worst_inputs[k], inputs[k],
               chm_count(check->source->inputs[k].tensor) * sizeof **inputs);
}

void chm_expect_source(chm_source_check *check, chm_trials *trials, size_t trial)
{
    if (check->compared > 0) {
        if (check->work_left <= 0 && chm_decibels(check->worst_noise) >= agreeing_snr)
            return;
        run_source(check, trials->inputs[trial], trial == 0);
    }
    check->compared++;
    float *expected = trials->expected + trial * trials->each;
    float *optimised = chm_duplicate(trials->job, expected, trials->each, sizeof *expected);
    for (const chm_judged *j = trials->judged; j < trials->judged + check->source->output_count;
         j++)
        memcpy(expected + j->start, check->outputs + j->start,
               chm_count(j->tensor) * sizeof *expected);
    chm_add_trials(trials, expected, optimised, 0, 1, check->powers);
    note_sample(check, chm_trial_noise(trials, expected, optimised, 0, 1).outputs,
                trials->inputs[trial]);
    chm_release(optimised);
}

static bool agrees_unfused(const chm_source_check *check, const chm_compile_options *options,
                           double snr)
{
    chm_job *job = chm_job_child(check->trials->job);
    chm_compile_options unfused = *options;
    unfused.no_fuse = true;
    const chm_graph *graph = chm_optimised(chm_graph_copy(job, check->source), &unfused);
    const double found =
        chm_find_parting(job, check->source, graph, check->worst_inputs, false).snr;
    chm_job_free(job);
    return found >= snr;
}

const char *chm_blame_passes(const chm_source_check *check, double snr,
                             const chm_compile_options *options)
{
    const double half_the_noise = 3; /* dB */
    const chm_trials *trials = check->trials;
    const double own = chm_decibels(chm_worst_noise(trials, check->powers).outputs);
    if (own > snr + half_the_noise)
        return NULL;
    chm_job *job = trials->graph->job;
    const chm_parting parting =
        chm_find_parting(trials->job, check->source, trials->graph, check->worst_inputs, false);
    if (parting.hidden_row)
        return chm_hidden_row_advice(job, parting.hidden_row);
    const bool fusing =
        !options->no_fuse &&
        agrees_unfused(check, options, fmax(agreeing_snr, fmax(own + 10, options->min_snr)));
    return chm_text(
        job,
        "the first tensor at fault is %s (%s), which the compiler rewrites in a way "
        "that does not hold for these samples; %s",
        parting.tensor->name,
        parting.tensor->producer ? chm_kind_name(parting.tensor->producer->kind) : "input",
        fusing ? "--no-fuse keeps it as it is" : "cut the model before it with --output");
}
