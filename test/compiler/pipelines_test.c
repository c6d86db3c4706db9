/* Every run of a random graph's instructions that can be a pipeline gives, as one, the bits that it
 * gives whole. CHIMERA_SEEDS=FIRST,COUNT in the environment picks other graphs. */
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/program/write.h"
#include "lib/compiler/schedule/loops.h"
#include "lib/compiler/schedule/price.h"
#include "ops/all.h"
#include "test/compiler/random_graph.h"
#include "test/support/support.h"

enum {
    USUAL_SEEDS = 150,
    LONGEST_RUN = 6
};

typedef struct trial {
    uint32_t seed;
    chm_compile_options options;
    chm_compiled plain;
    results expected;
    chm_program *program;
    uint64_t piped_ops; /* a bit for each */
} trial;

static chm_compiled with_pipeline(chm_job *job, const trial *t, const chm_pipeline *p)
{
    chm_program *program = chm_program_like(job, t->program);
    for (size_t s = 0; s < t->program->instruction_count; s++) {
        if (s == p->first)
            chm_emit_pipeline(program, p);
        if (s < p->first || s > p->last)
            chm_append_instruction(program, t->program->instructions[s]);
    }
    chm_plan(program, false);
    chm_metadata metadata = chm_metadata_of(program, &t->options);
    const chm_header *blob = chm_write_blob(job, program, &metadata);
    return (chm_compiled){blob, blob->blob_bytes, blob->arena_bytes, .graph = t->plain.graph};
}

static void check_pipeline(trial *t, chm_pipeline *p, int64_t scale)
{
    chm_price price;
    chm_time_pipeline(p, scale, scale % 2);
    if (!chm_price_pipeline(p, t->program->target, 1, &price))
        return;
    chm_job *job = chm_job_child(test_job());
    chm_compiled piped = with_pipeline(job, t, p);
    results actual = run_blob(&piped, t->options.calibration, true);
    cr_assert_eq(largest_error(t->expected.values, actual.values, actual.count), 0,
                 "seed %u: instructions %zu to %zu, at a scale of %d", (unsigned)t->seed, p->first,
                 p->last, (int)scale);
    for (size_t s = p->first; s <= p->last; s++)
        t->piped_ops |= UINT64_C(1) << t->program->instructions[s]->op;
    chm_job_free(job);
}

static void check_runs_from(trial *t, const chm_use *uses, size_t first)
{
    static chm_pipeline p;
    chm_stage stages[LONGEST_RUN * CHM_MOST_RUNS];
    size_t count = 0, end = t->program->instruction_count;
    for (size_t last = first; last < end && last < first + LONGEST_RUN; last++) {
        size_t more = chm_stages_of(t->program->instructions[last], stages + count);
        if (!more)
            return;
        count += more;
        if (chm_connect(&p, uses, first, last, stages, count))
            check_pipeline(t, &p, 1 + (int64_t)(t->seed + first + last) % 3);
    }
}

Test(pipelines, give_the_bits_of_whole_instructions)
{
    seed_range seeds = chosen_seeds(1000, USUAL_SEEDS);
    trial t = {0};
    for (t.seed = seeds.first; t.seed < seeds.first + seeds.count; t.seed++) {
        chm_job *job = chm_job_child(test_job());
        chm_graph *graph = random_graph_from(job, t.seed).graph;
        t.options =
            (chm_compile_options){.calibration = random_samples(graph, 2, -2, 2),
                                  .precision = t.seed % 3 ? CHM_PRECISION_INT8 : CHM_PRECISION_FX32,
                                  .tune = (chm_tune)(t.seed % CHM_TUNES)};
        t.plain = chm_compile(graph, &t.options);
        t.expected = run_blob(&t.plain, t.options.calibration, true);
        t.program = chm_lower(job, t.plain.graph, t.options.tune);
        chm_fuse_epilogues(t.program);
        const chm_use *uses = chm_find_uses(job, t.program);
        for (size_t first = 0; first < t.program->instruction_count; first++)
            check_runs_from(&t, uses, first);
        chm_job_free(job);
    }
    const uint32_t wanted[] = {CHM_OP_ADD,       CHM_OP_BINARY,   CHM_OP_CONV,  CHM_OP_COPY,
                               CHM_OP_DEPTHWISE, CHM_OP_FUNCTION, CHM_OP_NORM,  CHM_OP_POOL,
                               CHM_OP_REDUCE,    CHM_OP_SOFTMAX,  CHM_OP_TABLE, CHM_OP_WIDE_CONV};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        cr_expect(t.piped_ops >> wanted[i] & 1, "no pipeline had a %s op", chm_op_name(wanted[i]));
}
