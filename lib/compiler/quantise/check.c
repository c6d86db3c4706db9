#include "lib/compiler/quantise/check.h"

#include "lib/compiler/quantise/noise.h"
#include "lib/compiler/quantise/statistics.h"
#include "lib/compiler/reference/reference.h"

static void add_run(const chm_trials *trials, const chm_program *program, size_t first, size_t end,
                    chm_powers *powers)
{
    float *got = chm_run_trials(trials, program, first, end);
    chm_add_trials(trials, trials->expected, got, first, end, powers);
    chm_release(got);
}

typedef struct batch {
    chm_trials *trials;
    size_t trial;
} batch;

static void expect_in_batch(void *context, const chm_tensor *tensor, double *values)
{
    const batch *b = context;
    chm_expect_tensor(b->trials, b->trial, tensor, values);
}

/* Goes through the samples that are no trials, in batches. A stream starts afresh with each. */
static void add_other_samples(const chm_trials *trials, const chm_program *program,
                              const chm_compile_options *options, chm_source_check *source,
                              chm_powers *powers)
{
    const chm_samples *samples = &options->calibration;
    chm_job *job = chm_job_child(trials->job);
    chm_reference *reference = chm_reference_new(job, trials->graph);
    batch b = {chm_trials_new(job, trials->graph, samples->count - trials->count), 0};
    for (size_t index = 0; index < samples->count; index++) {
        if (chm_trial_of_sample(trials, index) == CHM_NO_TRIAL) {
            double **inputs = b.trials->inputs[b.trial];
            samples->read(samples->context, index, inputs);
            chm_reference_run(reference, (const double *const *)inputs, expect_in_batch, &b);
            chm_expect_source(source, b.trials, b.trial++);
        }
        if (b.trial == b.trials->count || index + 1 == samples->count) {
            add_run(b.trials, program, 0, b.trial, powers);
            chm_reference_reset(reference);
            b.trial = 0;
        }
        chm_tell_progress(options, "checking", index + 1, samples->count);
    }
    chm_job_free(job);
}

/* The blob as it would be, had calibration never seen the samples that are held out or, for each
 * end of each range, the sample that set it. */
static chm_program *program_seeing_less(chm_trials *trials, bool without_extremes)
{
    const chm_graph *graph = trials->graph;
    chm_range *saved = chm_alloc(trials->job, graph->tensor_count, sizeof *saved);
    for (size_t id = 0; id < graph->tensor_count; id++) {
        chm_tensor *tensor = graph->tensors[id];
        saved[id] = tensor->range;
        if (tensor->statistics && chm_is_unrounded(tensor)) {
            chm_range seen = without_extremes ? tensor->statistics->second_range
                                              : tensor->statistics->range_when_choosing;
            tensor->range.low = fmin(fmax(saved[id].low, seen.low), saved[id].high);
            tensor->range.high = fmax(fmin(saved[id].high, seen.high), tensor->range.low);
        }
    }
    chm_program *program = chm_trial_program(trials);
    for (size_t id = 0; id < graph->tensor_count; id++)
        graph->tensors[id]->range = saved[id];
    chm_release(saved);
    return program;
}

/* On the trials from `first` on. Frees the program. */
static double snr_from(const chm_trials *trials, chm_program *program, size_t first)
{
    chm_powers *powers = chm_alloc(trials->job, trials->judged_count, sizeof *powers);
    add_run(trials, program, first, trials->count, powers);
    chm_job_free(program->job);
    return chm_decibels(chm_worst_noise(trials, powers).outputs);
}

static double held_out_snr(const chm_shrinker *shrinker)
{
    chm_trials *trials = shrinker->trials;
    chm_swap_roundings(shrinker);
    chm_program *program = shrinker->options->ranges.count ? chm_trial_program(trials)
                                                           : program_seeing_less(trials, false);
    const double snr = snr_from(trials, program, trials->choosing);
    chm_swap_roundings(shrinker);
    return snr;
}

double chm_snr_on_trials(chm_trials *trials)
{
    return snr_from(trials, chm_trial_program(trials), 0);
}

double chm_snr_as_if_new(chm_trials *trials)
{
    return snr_from(trials, program_seeing_less(trials, true), 0);
}

chm_accuracy chm_measure_accuracy(const chm_shrinker *shrinker, chm_source_check *source)
{
    chm_trials *trials = shrinker->trials;
    for (size_t trial = 0; trial < trials->count; trial++)
        chm_expect_source(source, trials, trial);
    chm_powers *powers = chm_alloc(trials->job, trials->judged_count, sizeof *powers);
    chm_program *program = chm_trial_program(trials);
    add_run(trials, program, 0, trials->count, powers);
    if (trials->count < trials->sample_count)
        add_other_samples(trials, program, shrinker->options, source, powers);
    chm_job_free(program->job);
    chm_noise noise = chm_worst_noise(trials, powers);
    chm_accuracy a = {.samples = trials->sample_count,
                      .snr = chm_decibels(noise.outputs),
                      .held_out = trials->count - trials->choosing,
                      .softmax = trials->judged_count > trials->graph->output_count,
                      .logit_snr = chm_decibels(noise.logits)};
    a.held_out_snr = a.held_out ? held_out_snr(shrinker) : a.snr;
    a.least = fmin(fmin(a.snr, a.logit_snr), a.held_out_snr);
    return a;
}
