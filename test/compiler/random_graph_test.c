/* Random graphs through every stage of the compiler, each stage against its own reference.
 * CHIMERA_SEEDS=FIRST,COUNT in the environment picks other graphs than the usual ones. */
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/reference/reference.h"
#include "lib/compiler/samples.h"
#include "test/compiler/random_graph.h"
#include "test/support/support.h"
#include "test/support/unplanned.h"

#include <math.h>

enum {
    USUAL_SEEDS = 200,
    SAMPLES = 2
};

typedef struct trial {
    uint32_t seed;
    chm_precision precision;
    random_graph source;
    chm_compile_options options;
    results expected;
} trial;

static void read_sample(void *context, size_t index, double *const *inputs)
{
    const trial *t = context;
    const chm_graph *graph = t->source.graph;
    uint64_t state = (uint64_t)t->seed * SAMPLES + index;
    for (size_t k = 0; k < graph->input_count; k++) {
        for (size_t i = 0, count = chm_count(graph->inputs[k].tensor); i < count; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            inputs[k][i] = ldexp((double)(state >> 40), -22) - 2;
        }
    }
}

static void require(const trial *t, bool holds, const char *claim, double figure)
{
    if (!holds)
        chm_fail(t->source.graph->job, "%s (%g)", claim, figure);
}

static void check_passes(const trial *t)
{
    chm_graph *optimised = chm_optimised(t->source.graph, &t->options);
    results actual = run_reference(optimised, t->options.calibration, true);
    double error = relative_error(t->expected.values, actual.values, actual.count);
    require(t, error < (t->source.has_quantisations ? 1e-2 : 1e-6), "the passes change the result",
            error);
}

/* Beyond a step of its output, a node has rounded weights and approximations to answer for. */
static double allowance(const trial *t, const chm_node *node)
{
    bool narrow = t->precision != CHM_PRECISION_FX32 || t->source.has_quantisations;
    if (chm_node_macs(node))
        return narrow ? 0.03 : 3e-4;
    return narrow ? 2e-3 : 2e-5;
}

/* A node's result, given the inputs that it really had, is within rounding of the reference's. */
static void check_node(const trial *t, const chm_program *program, const chm_node *node)
{
    chm_job *job = chm_job_child(program->job);
    const double **inputs = chm_alloc(job, node->input_count, sizeof *inputs);
    for (size_t i = 0; i < node->input_count; i++) {
        const chm_tensor *input = node->inputs[i];
        if (input)
            inputs[i] =
                input->data ? input->data : buffer_values(job, program->by_tensor[input->id]);
    }
    double *outputs[CHM_MAX_NODE_OUTPUTS];
    for (size_t i = 0; i < node->output_count; i++)
        outputs[i] = chm_alloc(job, chm_count(node->outputs[i]), sizeof(double));
    chm_evaluate(job, node, inputs, outputs);

    const chm_tensor *output = node->outputs[0];
    size_t count = chm_count(output);
    chm_range range = chm_format_range(output->format);
    for (size_t i = 0; i < count; i++)
        outputs[0][i] = fmin(fmax(outputs[0][i], range.low), range.high);
    double error =
        rms_difference(outputs[0], buffer_values(job, program->by_tensor[output->id]), count);
    double allowed = allowance(t, node) * fmax(1, rms_difference(outputs[0], NULL, count));
    require(t, error <= output->format.scale + allowed,
            chm_text(job, "%s node %s is inexact", chm_kind_name(node->kind), node->name), error);
    chm_job_free(job);
}

static void check_lowering_and_plan(const trial *t, const chm_compiled *compiled, results planned)
{
    const chm_graph *graph = compiled->graph;
    const chm_program *program = chm_lower(graph->job, graph, t->options.tune);
    double **inputs = chm_input_arrays(graph->job, graph);
    read_sample((void *)t, 0, inputs);
    run_unplanned(program, inputs);
    /* By now a state holds its next value, and not the one that nodes read. */
    for (const chm_node *node = graph->first; node && !graph->state_count; node = node->next)
        check_node(t, program, node);
    const double *expected = planned.values;
    for (size_t k = 0; k < graph->output_count; k++) {
        chm_buffer *port = program->ports[graph->input_count + k];
        double error = largest_error(expected, buffer_values(graph->job, port), port->count);
        require(t, error == 0, "the memory plan changes the result", error);
        expected += port->count;
    }
}

static void check_tuning(const trial *t, results usual)
{
    chm_compile_options options = t->options;
    options.tune = (chm_tune)(CHM_TUNE_X86_64 + t->seed / 2 % (CHM_TUNE_GENERIC - CHM_TUNE_HOST));
    chm_compiled compiled = chm_compile(t->source.graph, &options);
    results tuned = run_everywhere(&compiled, options.calibration, true);
    double error = largest_error(usual.values, tuned.values, usual.count);
    require(t, error == 0, "tuning changes the result", error);
}

static void check_graph(chm_job *job, void *argument)
{
    trial *t = argument;
    t->source = random_graph_from(job, t->seed);
    t->options = (chm_compile_options){.calibration = {SAMPLES, read_sample, t},
                                       .precision = t->precision,
                                       .no_fuse = t->seed % 4 == 0,
                                       .no_prune = t->seed % 7 == 0};
    t->expected = run_reference(t->source.graph, t->options.calibration, true);
    check_passes(t);
    chm_compiled compiled = chm_compile(t->source.graph, &t->options);
    results actual = run_everywhere(&compiled, t->options.calibration, true);
    check_lowering_and_plan(t, &compiled, actual);
    check_tuning(t, actual);
    double error = relative_error(t->expected.values, actual.values, actual.count);
    double allowed = t->precision != CHM_PRECISION_FX32 ? 0.15
                     : t->source.has_quantisations      ? 0.03
                                                        : 5e-4;
    require(t, error < allowed, "the blob is far from the reference", error);
}

static void check_graphs(chm_precision precision)
{
    seed_range seeds = chosen_seeds(1 + (uint32_t)precision * USUAL_SEEDS, USUAL_SEEDS);
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        chm_job *job = chm_job_new();
        cr_assert_not_null(job);
        trial t = {.seed = seed, .precision = precision};
        bool passed = chm_try(job, check_graph, &t);
        cr_expect(passed, "seed %u: %s", (unsigned)seed, chm_job_error(job));
        chm_job_free(job);
    }
}

Test(random_graph, fx32)
{
    check_graphs(CHM_PRECISION_FX32);
}

Test(random_graph, int8)
{
    check_graphs(CHM_PRECISION_INT8);
}

Test(random_graph, auto_precision)
{
    check_graphs(CHM_PRECISION_AUTO);
}
