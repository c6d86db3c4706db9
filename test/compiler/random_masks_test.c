/* Random graphs with masks, on inputs that calibration missed. Each blob must be close to the
 * reference, or be warned of. CHIMERA_SEEDS=FIRST,COUNT picks other graphs than the usual ones. */
#include "test/compiler/random_graph.h"
#include "test/support/support.h"

#include <string.h>

enum {
    USUAL_SEEDS = 150
};

enum {
    PADDED,
    ONE_SHOWN,
    ZERO_ROWS,
    SILENCE,
    KINDS,
    LEFT_PADDED = KINDS /* never in calibration; under a causal mask, it hides rows whole */
};

typedef struct trial {
    uint32_t seed;
    chm_precision precision;
    random_graph source;
    bool hides;  /* whether masks hide anything */
    bool quiets; /* whether there are zero rows and silence */
    bool warned;
} trial;

static void read_sample(void *context, size_t kind, double *const *inputs)
{
    const trial *t = context;
    const chm_tensor *x = t->source.graph->inputs[0].tensor;
    uint64_t state = (uint64_t)t->seed * KINDS + kind;
    for (size_t i = 0; i < chm_count(x); i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        bool zero = kind == SILENCE || (kind == ZERO_ROWS && i / (size_t)chm_last_dim(x) % 3 == 1);
        inputs[0][i] = zero && t->quiets ? 0 : ldexp((double)(state >> 40), -22) - 2;
    }
    size_t keys = chm_count(t->source.graph->inputs[1].tensor);
    size_t shown = !t->hides ? keys : kind == ONE_SHOWN ? 1 : 1 + (state >> 33) % keys;
    for (size_t j = 0; j < keys; j++)
        inputs[1][kind == LEFT_PADDED ? keys - 1 - j : j] =
            j < shown ? t->source.mask.shown : t->source.mask.hidden;
}

/* Most calibrations see no masked position. Those for FixedPoint32, which has headroom, see no
 * silence either. */
static void check_graph(chm_job *job, void *argument)
{
    trial *t = argument;
    t->source = random_masked_graph_from(job, t->seed);
    t->hides = t->seed % 3 == 0;
    t->quiets = t->precision != CHM_PRECISION_FX32;
    chm_samples samples = {KINDS, read_sample, t};
    chm_compile_options options = {
        .calibration = samples, .precision = t->precision, .no_fuse = t->seed % 5 == 0};
    chm_compiled compiled = chm_compile(t->source.graph, &options);
    const bool of_hidden_rows =
        compiled.warnings.count == 1 && strstr(compiled.warnings.items[0], "of a sample masked");
    t->warned = compiled.warnings.count > 0 && !of_hidden_rows;

    t->hides = t->quiets = true;
    samples.count += !of_hidden_rows;
    results expected = run_reference(t->source.graph, samples, false);
    results actual = run_blob(&compiled, samples, false);
    bool exact = t->precision == CHM_PRECISION_FX32 && !t->source.has_quantisations;
    for (size_t kind = 0; kind < samples.count && !t->warned; kind++) {
        size_t at = kind * expected.per_sample;
        for (size_t i = at; i < at + expected.per_sample; i++)
            if (isnan(expected.values[i]) ||
                chm_both_masked(compiled.graph->outputs, expected.values[i], actual.values[i]))
                expected.values[i] = actual.values[i] = 0;
        double error =
            relative_error(expected.values + at, actual.values + at, expected.per_sample);
        /* No range has seen what the last keys give alone, so int8 may clip a little. */
        const double most = kind == LEFT_PADDED ? (exact ? 0.05 : 0.25) : exact ? 2e-3 : 0.15;
        if (!(error < most))
            chm_fail(job, "sample %zu is off by %g, with no warning", kind, error);
    }
}

static void check_graphs(chm_precision precision)
{
    seed_range seeds = chosen_seeds(1 + (uint32_t)precision * USUAL_SEEDS, USUAL_SEEDS);
    uint32_t warned = 0;
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        chm_job *job = chm_job_new();
        cr_assert_not_null(job);
        trial t = {.seed = seed, .precision = precision};
        bool passed = chm_try(job, check_graph, &t);
        cr_expect(passed, "seed %u: %s", (unsigned)seed, chm_job_error(job));
        warned += t.warned;
        chm_job_free(job);
    }
    cr_expect_leq(warned, 1 + seeds.count / 10, "warnings must stay the exception");
}

Test(random_masks, fx32)
{
    check_graphs(CHM_PRECISION_FX32);
}

Test(random_masks, int8)
{
    check_graphs(CHM_PRECISION_INT8);
}

Test(random_masks, auto_precision)
{
    check_graphs(CHM_PRECISION_AUTO);
}
