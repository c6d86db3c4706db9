/* Estimates choose schedules, and the planner has the last word on each. */
#include "lib/compiler/schedule/reschedule.h"

#include "lib/compiler/schedule/heads.h"
#include "lib/compiler/schedule/inputs_first.h"
#include "lib/compiler/schedule/strips.h"
#include "ops/all.h"
#include "ops/loop/loop.h"

enum {
    MOST_TRIES = 24,
    MOST_HEAD_TRIPS = 64
};

typedef struct search {
    chm_job *job;
    chm_program *plain;
    int64_t limit;
    int64_t fixed; /* bytes of the arena that no schedule changes */
    chm_schedule fitting;
    int64_t least;
    const char *peak; /* of the least */
} search;

static int64_t arena_of(const chm_program *program)
{
    size_t ports = program->graph->input_count + program->graph->output_count;
    return chm_instance_bytes((uint32_t)ports) + (int64_t)program->data_bytes;
}

static const char *peak_of(chm_job *job, const chm_program *program)
{
    const chm_instruction *peak = program->peak;
    return peak ? chm_text(job, "the %s op of node %s", chm_op_name(peak->op), peak->name)
                : "the start";
}

/* Returns whether it fits. */
static bool try_schedule(search *s, chm_schedule schedule)
{
    chm_job *work = chm_job_child(s->job);
    chm_program *program = chm_apply_strips(work, &schedule);
    chm_plan(program, true);
    int64_t arena = arena_of(program);
    if (arena < s->least) {
        s->least = arena;
        s->peak = peak_of(s->job, program);
    }
    chm_job_free(work);
    if (arena <= s->limit && (!s->fitting.ending || schedule.work < s->fitting.work))
        s->fitting = schedule;
    return arena <= s->limit;
}

/* From the limit down, since a plan has gaps that estimates do not. */
static void try_below_limit(search *s, const chm_menu *menu)
{
    for (int wary = 0; wary < 2; wary++) {
        int64_t budget = s->limit - s->fixed;
        for (int i = 0; i < MOST_TRIES; i++) {
            chm_schedule schedule = chm_choose_strips(s->job, menu, budget, wary);
            if (!schedule.ending || (s->fitting.ending && schedule.work >= s->fitting.work) ||
                try_schedule(s, schedule))
                break;
            budget = schedule.bytes - 1 - schedule.bytes * i / 512;
        }
    }
}

/* From the least estimate up. The limit plays no part, so the least that this finds is a limit that
 * it meets. */
static void try_smallest(search *s, const chm_menu *menu)
{
    for (int wary = 0; wary < 2; wary++) {
        int64_t low = 0, high = CHM_TOO_LARGE, tried = -1;
        while (low < high) {
            int64_t middle = (low + high) / 2;
            if (chm_choose_strips(s->job, menu, middle, wary).ending)
                high = middle;
            else
                low = middle + 1;
        }
        for (int i = 0; i < MOST_TRIES / 2; i++, low += low / 48 + 1) {
            chm_schedule schedule = chm_choose_strips(s->job, menu, low, wary);
            if (schedule.ending && schedule.bytes != tried)
                try_schedule(s, schedule);
            tried = schedule.bytes;
        }
    }
}

static void try_split(search *s, chm_head_split split, void (*try)(search *, const chm_menu *))
{
    chm_plan(s->plain, false);
    chm_program *program = s->fitting.ending ? NULL : chm_split_heads(s->job, s->plain, split);
    if (program)
        try(s, chm_menu_of(s->job, program));
}

/* Cheaper means come first, and the first that serves ends the search. */
static void find_schedule(search *s)
{
    const chm_menu *menu = chm_menu_of(s->job, s->plain);
    try_below_limit(s, menu);
    for (int repeats = 0; repeats < 2; repeats++)
        for (uint32_t trips = 2; trips <= MOST_HEAD_TRIPS; trips *= 2)
            try_split(s, (chm_head_split){trips, repeats, s->limit - s->fixed}, try_below_limit);
    if (!s->fitting.ending)
        try_smallest(s, menu);
    for (int repeats = 0; repeats < 2; repeats++)
        try_split(s, (chm_head_split){UINT32_MAX, repeats, 0}, try_smallest);
}

static double macs_of(const chm_program *program)
{
    double macs = 0;
    for (size_t s = 0; s < program->instruction_count; s++)
        macs += (double)program->instructions[s]->macs;
    return macs;
}

static const char *account_of(const chm_program *program, const chm_program *plain, int64_t before)
{
    size_t loops = 0, looped = 0;
    for (size_t s = 0; s < program->instruction_count; s++) {
        if (program->instructions[s]->op == CHM_OP_LOOP) {
            loops++;
            looped += chm_last_of_loop(program, s) - s + 1;
            s = chm_last_of_loop(program, s);
        }
    }
    double macs = macs_of(plain);
    return chm_text(
        program->job,
        "to fit --max-arena, %zu of %zu nodes run in strips or by heads, in %zu loop%s: "
        "%lld bytes of arena in place of %lld, for %zu more nodes and %.1f%% more MACs, "
        "with the same results",
        plain->instruction_count - (program->instruction_count - looped), plain->instruction_count,
        loops, loops == 1 ? "" : "s", (long long)arena_of(program), (long long)before,
        program->instruction_count - plain->instruction_count,
        macs ? 100 * (macs_of(program) / macs - 1) : 0);
}

chm_program *chm_reschedule(chm_program *program, size_t max_arena, chm_least_arena *least)
{
    chm_job *job = program->job;
    int64_t before = arena_of(program);
    if ((size_t)before <= max_arena)
        return program;
    search s = {.job = chm_job_child(job),
                .plain = program,
                .limit = (int64_t)max_arena,
                .fixed = before - (int64_t)(program->data_bytes - program->state_bytes),
                .least = before,
                .peak = peak_of(job, program)};
    find_schedule(&s);
    s.plain = s.fitting.ending ? NULL : chm_copy_inputs_first(s.job, program);
    if (s.plain)
        find_schedule(&s);
    if (!s.fitting.ending) {
        if (s.least < least->bytes)
            *least = (chm_least_arena){s.least, chm_text(job, "%s", s.peak)};
        chm_job_free(s.job);
        return NULL;
    }
    chm_program *result = chm_apply_strips(job, &s.fitting);
    chm_plan(result, true);
    chm_append_text(job, &result->notes, account_of(result, program, before));
    return result;
}
