#include "lib/compiler/quantise/trial.h"

#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/samples.h"

#include <string.h>

enum {
    MOST_TRIALS = 256,
    MOST_TRIAL_BYTES = 64 << 20,
    MOST_MACHINE_BYTES = 128 << 20, /* of all threads together */
    FEWEST_TO_HOLD_OUT = 5,
    HELD_OUT_EVERY = 4
};

/* ---- Choosing the samples ---- */

static void add_judged(chm_trials *trials, const chm_tensor *tensor, const chm_node *softmax)
{
    trials->judged[trials->judged_count++] = (chm_judged){tensor, softmax, trials->each};
    trials->each += chm_count(tensor);
}

static void list_judged(chm_trials *trials)
{
    const chm_graph *graph = trials->graph;
    trials->judged = chm_alloc(trials->job, 2 * graph->output_count, sizeof *trials->judged);
    for (size_t k = 0; k < graph->output_count; k++)
        add_judged(trials, graph->outputs[k].tensor, NULL);
    for (size_t k = 0; k < graph->output_count; k++) {
        const chm_node *last = chm_producer_past_views(graph->outputs[k].tensor);
        if (last && last->kind == CHM_SOFTMAX && !last->as.softmax.log)
            add_judged(trials, last->inputs[0], last);
    }
}

chm_trials *chm_trials_new(chm_job *job, const chm_graph *graph, size_t sample_count)
{
    chm_trials *trials = chm_alloc(job, 1, sizeof *trials);
    *trials = (chm_trials){.job = job, .graph = graph, .sample_count = sample_count};
    list_judged(trials);
    double bytes = (double)(trials->each * sizeof(float));
    for (size_t k = 0; k < graph->input_count; k++)
        bytes += (double)(chm_count(graph->inputs[k].tensor) * sizeof(double));
    size_t count =
        (size_t)fmax(1, fmin(fmin(MOST_TRIAL_BYTES / bytes, MOST_TRIALS), (double)sample_count));
    trials->count = count;
    trials->choosing = count < FEWEST_TO_HOLD_OUT ? count : count - count / HELD_OUT_EVERY;
    trials->inputs = chm_alloc(job, count, sizeof *trials->inputs);
    trials->expected = chm_alloc(job, count * trials->each, sizeof(float));
    for (size_t i = 0; i < count; i++) {
        trials->inputs[i] = chm_input_arrays(job, graph);
        for (size_t k = 0; k < graph->output_count; k++)
            if (graph->outputs[k].tensor->data)
                chm_expect_tensor(trials, i, graph->outputs[k].tensor,
                                  graph->outputs[k].tensor->data);
    }
    return trials;
}

/* A stream must be unbroken. Other trials are spread over all the samples, and one of each four is
 * held out, from a place that varies in case the samples alternate between kinds. */
size_t chm_trial_of_sample(const chm_trials *trials, size_t sample)
{
    if (trials->graph->state_count)
        return sample < trials->count ? sample : CHM_NO_TRIAL;
    size_t kept = (sample * trials->count + trials->sample_count - 1) / trials->sample_count;
    if (kept == trials->count || kept * trials->sample_count / trials->count != sample)
        return CHM_NO_TRIAL;
    size_t group = kept / HELD_OUT_EVERY, groups = trials->count - trials->choosing;
    if (group >= groups)
        return kept - groups;
    size_t held = group * HELD_OUT_EVERY + (group + 1) % HELD_OUT_EVERY;
    return kept == held ? trials->choosing + group : kept - group - (kept > held);
}

void chm_expect_tensor(chm_trials *trials, size_t trial, const chm_tensor *tensor,
                       const double *values)
{
    for (const chm_judged *j = trials->judged; j < trials->judged + trials->judged_count; j++)
        for (size_t i = 0, count = j->tensor == tensor ? chm_count(tensor) : 0; i < count; i++)
            trials->expected[trial * trials->each + j->start + i] = (float)values[i];
}

/* ---- Lowering ---- */

void chm_forget_lowerings(chm_trials *trials)
{
    chm_job_free(trials->cache_job);
    trials->cache_job = NULL;
}

chm_program *chm_trial_program(chm_trials *trials)
{
    if (!trials->cache_job) {
        trials->cache_job = chm_job_child(trials->job);
        trials->cache = chm_lowering_cache_new(trials->cache_job, trials->graph);
    }
    chm_job *job = chm_job_child(trials->job);
    chm_graph *graph = chm_graph_copy(job, trials->graph);
    chm_assign_formats(graph);
    chm_program *program = chm_lower_cached(job, graph, trials->cache);
    chm_fuse_epilogues(program);
    chm_plan(program, false);
    return program;
}

/* ---- Running ---- */

typedef struct running {
    const chm_trials *trials;
    const chm_program *program;
    const chm_checkpoint *checkpoint; /* or NULL */
    size_t first;
    float *results;
} running;

/* The logits that the instruction at `position` is about to read, if it starts a judged softmax. */
static void read_logits(const chm_trials *trials, const chm_machine *machine, float *results)
{
    chm_instruction *const *next = machine->program->instructions + machine->position;
    const chm_node *node = (*next)->node;
    if (!node || node->kind != CHM_SOFTMAX || (machine->position > 0 && next[-1]->node == node))
        return;
    for (const chm_judged *j = trials->judged; j < trials->judged + trials->judged_count; j++)
        if (j->softmax && j->softmax->outputs[0]->id == node->outputs[0]->id)
            chm_machine_read(machine, machine->program->by_tensor[node->inputs[0]->id],
                             results + j->start);
}

static void finish_trial(const chm_trials *trials, chm_machine *machine, float *results)
{
    const chm_program *program = machine->program;
    while (machine->position < program->instruction_count) {
        read_logits(trials, machine, results);
        chm_machine_run_to(machine, machine->position + 1);
    }
    for (size_t k = 0; k < program->graph->output_count; k++)
        chm_machine_read(machine, program->ports[program->graph->input_count + k],
                         results + trials->judged[k].start);
}

static void run_some(chm_job *job, void *context, size_t first, size_t end)
{
    const running *r = context;
    chm_machine *machine = chm_machine_new(job, r->program);
    for (size_t i = r->first + first; i < r->first + end; i++) {
        if (!r->checkpoint || !chm_machine_resume(job, machine, r->checkpoint->machines[i]))
            chm_machine_start(machine, (const double *const *)r->trials->inputs[i]);
        finish_trial(r->trials, machine, r->results + i * r->trials->each);
    }
}

static float *run_all(running r, size_t end)
{
    size_t threads = MOST_MACHINE_BYTES / (chm_machine_bytes(r.program) + 1);
    if (r.trials->graph->state_count) {
        threads = 1;
        r.first = 0;
        r.checkpoint = NULL;
    }
    chm_parallel_up_to(r.trials->job, threads, end - r.first, chm_program_time(r.program), run_some,
                       &r);
    return r.results;
}

float *chm_run_trials(const chm_trials *trials, const chm_program *program, size_t first,
                      size_t end)
{
    float *results = chm_alloc(trials->job, end * trials->each, sizeof *results);
    return run_all((running){trials, program, NULL, first, results}, end);
}

float *chm_resume_trials(const chm_trials *trials, const chm_program *program,
                         const chm_checkpoint *checkpoint)
{
    /* Logits that lie before the checkpoint stay as they were. */
    float *results = chm_duplicate(trials->job, checkpoint->results,
                                   checkpoint->count * trials->each, sizeof *results);
    return run_all((running){trials, program, checkpoint, 0, results}, checkpoint->count);
}
