/* Random graphs of signals, chunked, against the plain graph's bits. CHIMERA_SEEDS=FIRST,COUNT in
 * the environment picks other graphs than the usual ones. */
#include "lib/compiler/stream/motion.h"
#include "lib/runtime/tools.h"
#include "test/compiler/random_graph.h"
#include "test/support/signals.h"
#include "test/support/support.h"

#include <stdlib.h>
#include <string.h>

enum {
    USUAL_SEEDS = 400,
    MOST_OUTPUTS = 8
};

typedef struct trial {
    uint32_t seed;
    const chm_graph *graph;
    test_signal signal;
    chm_compile_options options;
    chm_compiled plain;
    chm_compiled chunked;
    bool keeps_time;
    bool saves_work;
} trial;

static void read_sample(void *context, size_t index, double *const *inputs)
{
    const trial *t = context;
    for (size_t k = 0; k < t->graph->input_count; k++) {
        const chimera_tensor flat = {.count = chm_count(t->graph->inputs[k].tensor)};
        take_signal(&t->signal, &flat, k, -(int64_t)index - 1, inputs[k]);
    }
}

static void compile_chunked(chm_job *job, void *argument)
{
    (void)job;
    trial *t = argument;
    t->chunked = chm_compile(t->graph, &t->options);
}

/* Takes the advice of an error, which must then be good. */
static void compile_or_retry(chm_job *job, trial *t, const char *advice, size_t *option)
{
    if (chm_try(job, compile_chunked, t))
        return;
    const char *message = chm_text(job, "%s", chm_job_error(job)), *found = strstr(message, advice);
    if (!found)
        chm_fail(job, "%s", message);
    *option = strtoul(found + strcspn(found, "0123456789"), NULL, 10);
    compile_chunked(job, t);
}

/* The plain graph's signal ends, which affects its last steps. */
static void compare_unaffected_steps(chm_job *job, const trial *t)
{
    const chm_graph *graph = t->plain.graph;
    const chm_motions m =
        chm_follow_time(job, graph, (chm_signal_axis){0, (int)t->signal.axis}, true);
    size_t rows[MOST_OUTPUTS], kept[MOST_OUTPUTS];
    for (size_t i = 0; i < graph->output_count; i++) {
        rows[i] = (size_t)chm_track_of(&m, graph->outputs[i].tensor)->rows;
        kept[i] = (size_t)chm_track_of(&m, graph->outputs[i].tensor)->steady.end;
    }
    compare_steps(job, &t->plain, &t->chunked, &t->signal, rows, kept);
}

static void check_chunks(chm_job *job, void *argument)
{
    static const size_t chunks[] = {1, 2, 3, 4, 4, 6, 8, 12, 16, 30, 100};
    trial *t = argument;
    int axis;
    t->graph = random_signal_graph_from(job, t->seed, &axis).graph;
    t->signal = (test_signal){t->seed, 1, (size_t)axis};
    t->options = (chm_compile_options){.calibration = {2, read_sample, t},
                                       .precision = (chm_precision)(t->seed % 3),
                                       .min_snr = t->seed % 3 ? 0 : 45,
                                       .no_prune = t->seed % 7 == 0};
    t->plain = chm_compile(t->graph, &t->options);
    t->options.source.chunk = chunks[t->seed % (sizeof chunks / sizeof *chunks)];
    t->options.has_time_axis = true;
    t->options.time_axis = (size_t)axis;
    t->options.tune = (chm_tune)(t->seed / 3 % CHM_TUNES);
    compile_or_retry(job, t, "the nearest", &t->options.source.chunk);
    t->saves_work = 2 * executed_macs(&t->chunked) < executed_macs(&t->plain);
    if (t->seed % 5 == 0) {
        t->options.max_arena = t->chunked.arena_size * 2 / 3;
        compile_or_retry(job, t, "the arena needs", &t->options.max_arena);
    }
    t->keeps_time = chm_blob_chunking(t->chunked.blob).keeps_time;
    if (t->keeps_time)
        compare_unaffected_steps(job, t);
    else
        compare_windows(job, &t->plain, &t->chunked, &t->signal, 12, 1, false);
}

Test(random_graph, chunked)
{
    const seed_range seeds = chosen_seeds(1, USUAL_SEEDS);
    uint32_t saving[2] = {0};
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        chm_job *job = chm_job_new();
        cr_assert_not_null(job);
        trial t = {.seed = seed};
        bool passed = chm_try(job, check_chunks, &t);
        cr_expect(passed, "seed %u: %s", (unsigned)seed, chm_job_error(job));
        saving[t.keeps_time] += t.saves_work;
        chm_job_free(job);
    }
    /* Computing everything again would also give the right bits. */
    cr_expect_geq(saving[0], seeds.count / 10, "%u windows save work", (unsigned)saving[0]);
    cr_expect_geq(saving[1], seeds.count / 10, "%u signals save work", (unsigned)saving[1]);
}
