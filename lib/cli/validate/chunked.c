#include "lib/cli/validate/chunked.h"

#include "lib/cli/input/steps.h"

typedef struct timed_input {
    chm_steps chunk;
    chm_steps window;
    chm_steps recent; /* the chunks that the latest window lies in */
} timed_input;

typedef struct timed_output {
    chm_steps whole;  /* the model's, without values */
    chm_steps result; /* of one run */
    chm_steps expected, actual;
} timed_output;

struct chm_chunked_check {
    const chm_model *model;
    chm_chunking chunking;
    timed_input *signals;  /* by input; zero for one that is no signal */
    const double **inputs; /* of the latest run */
    size_t chunks;         /* since the signal started */
    size_t results;        /* that one window gives, if the time axis is kept */
    timed_output *outputs;
    chm_output_pair *pairs;
};

/* The one on which a result is shorter than the model's output, or -1 if they differ otherwise. */
static int output_axis(const chm_shape *result, const chm_shape *whole)
{
    if (result->rank != whole->rank)
        return -1;
    int found = 0, differences = 0;
    for (int axis = 0; axis < result->rank; axis++) {
        differences += result->dims[axis] != whole->dims[axis];
        found = result->dims[axis] != whole->dims[axis] ? axis : found;
    }
    return result->rank && differences <= 1 ? found : -1;
}

static bool pair_outputs(chm_job *job, chm_chunked_check *check, const chm_signature *source)
{
    const chm_chunking *c = &check->chunking;
    if (c->span > c->window)
        chm_fail(job,
                 "it takes %u steps, but the graph's first result needs %u; validate the graph "
                 "compiled without --chunk",
                 (unsigned)c->window, (unsigned)c->span);
    check->results = (c->window - c->span) / c->chunk + 1;
    check->outputs = chm_alloc(job, source->output_count, sizeof *check->outputs);
    check->pairs = chm_alloc(job, source->output_count, sizeof *check->pairs);
    for (size_t i = 0; i < source->output_count; i++) {
        const chm_shape *result = &check->model->signature.outputs[i].shape;
        const int axis = output_axis(result, &source->outputs[i].shape);
        if (axis < 0)
            return false;
        timed_output *output = &check->outputs[i];
        output->whole = chm_steps_of(NULL, &source->outputs[i].shape, (size_t)axis);
        output->result = chm_new_steps(job, output->whole, (size_t)result->dims[axis]);
        size_t steps = check->results * output->result.length;
        steps = steps < output->whole.length ? steps : output->whole.length;
        output->expected = chm_new_steps(job, output->whole, steps);
        output->actual = chm_new_steps(job, output->whole, steps);
        check->pairs[i] = (chm_output_pair){output->expected.values, output->actual.values,
                                            steps * output->whole.outer * output->whole.inner};
    }
    return true;
}

chm_chunked_check *chm_chunked_check_new(chm_job *job, const chm_model *model,
                                         const chm_signature *source)
{
    const chm_signature *signature = &model->signature;
    const chm_chunking c = signature->chunking;
    chm_chunked_check *check = chm_alloc(job, 1, sizeof *check);
    *check = (chm_chunked_check){
        model, c, chm_alloc(job, signature->input_count, sizeof *check->signals),
        .inputs = chm_alloc(job, signature->input_count, sizeof *check->inputs)};
    for (size_t i = 0; i < signature->input_count; i++) {
        const chm_slot *slot = &signature->inputs[i];
        if (!slot->is_signal)
            continue;
        const chm_steps step = chm_steps_of(NULL, &slot->shape, slot->time_axis);
        check->signals[i] = (timed_input){
            chm_new_steps(job, step, c.chunk), chm_new_steps(job, step, c.window),
            chm_new_steps(job, step, (size_t)chm_divide_up(c.window, c.chunk) * c.chunk)};
    }
    return !c.keeps_time || pair_outputs(job, check, source) ? check : NULL;
}

static chm_steps holding(chm_steps form, const double *values)
{
    form.values = (double *)values;
    return form;
}

const double *const *chm_window_after(chm_chunked_check *check, const double *const *chunk,
                                      bool starts)
{
    const size_t steps = check->chunking.chunk;
    for (size_t i = 0; i < check->model->signature.input_count; i++) {
        const timed_input *signal = &check->signals[i];
        check->inputs[i] = signal->window.values ? signal->window.values : chunk[i];
        if (!signal->window.values)
            continue;
        chm_fill_steps(signal->recent, 0, signal->recent, steps);
        chm_fill_steps(signal->recent, signal->recent.length - steps,
                       holding(signal->chunk, chunk[i]), 0);
        chm_fill_steps(signal->window, 0, signal->recent, 0);
    }
    check->chunks = starts ? 1 : check->chunks + 1;
    return check->chunks * steps >= check->chunking.window ? check->inputs : NULL;
}

static void run_chunk_of(chm_chunked_check *check, const double *const *window, size_t first)
{
    for (size_t i = 0; i < check->model->signature.input_count; i++) {
        const timed_input *signal = &check->signals[i];
        check->inputs[i] = signal->chunk.values ? signal->chunk.values : window[i];
        if (signal->chunk.values)
            chm_fill_steps(signal->chunk, 0, holding(signal->window, window[i]), first);
    }
    chm_runner_run(check->model->runner, check->inputs);
}

static void keep_result(const chm_chunked_check *check, size_t index)
{
    for (size_t i = 0; i < check->model->signature.output_count; i++) {
        const timed_output *output = &check->outputs[i];
        const size_t at = index * output->result.length;
        chm_runner_output(check->model->runner, i, output->result.values);
        if (at < output->actual.length)
            chm_fill_steps(output->actual, at, output->result, 0);
    }
}

const chm_output_pair *chm_run_through_window(chm_chunked_check *check, const double *const *window,
                                              const double *const *expected)
{
    const chm_chunking *c = &check->chunking;
    chimera_reset(check->model->runner->model);
    for (size_t run = 0; run < c->warm_up + check->results; run++) {
        run_chunk_of(check, window, run * c->chunk);
        if (run >= c->warm_up)
            keep_result(check, run - c->warm_up);
    }
    for (size_t i = 0; i < check->model->signature.output_count; i++)
        chm_fill_steps(check->outputs[i].expected, 0, holding(check->outputs[i].whole, expected[i]),
                       0);
    return check->pairs;
}
