/* Fits the cost model's constants to the two published profiles, and prints the tables of
 * docs/cost-model.md. fit_cost.sh builds the graphs that it takes. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/cost/estimate.h"

enum {
    PROFILES = 2,
    CONSTANTS = 5,
    FIGURES = CONSTANTS + 1, /* a category for each constant, then the total */
    TOTAL_WEIGHT = 100       /* an error of 5% in a total counts like 63% in a category */
};

typedef struct profile {
    const char *name;
    uint64_t macs_per_pe;
    uint64_t clock_hz;
    double published[FIGURES];
    chm_bytes blob;
    void *workspace;
    size_t workspace_size;
} profile;

typedef struct constants {
    uint32_t values[CONSTANTS];
} constants;

static const char *const figure_names[FIGURES] = {"compute",  "data_array",    "mac",
                                                  "data_ocm", "data_external", "total"};

/* The model's figures over the published ones. */
static void compare(chm_job *job, const profile *p, constants k, double *ratios)
{
    chm_calibration calibration = {k.values[0], k.values[1], k.values[2], k.values[3], k.values[4]};
    chimera_hardware hardware = {.size = sizeof hardware};
    chimera_cost cost = {.size = sizeof cost};
    chimera_target("QC-N", &hardware);
    hardware.macs_per_pe = p->macs_per_pe;
    hardware.clock_hz = p->clock_hz;
    chimera_status status = chm_estimate(p->blob.data, p->blob.size, p->workspace,
                                         p->workspace_size, &hardware, NULL, &calibration, &cost);
    if (status != CHIMERA_OK)
        chm_fail(job, "%s: %s", p->name, chimera_status_text(status));
    uint64_t figures[FIGURES] = {cost.compute,  cost.data_array,    cost.mac,
                                 cost.data_ocm, cost.data_external, cost.total};
    for (size_t i = 0; i < FIGURES; i++)
        ratios[i] = (double)figures[i] / p->published[i];
}

static double misfit(chm_job *job, const profile *profiles, size_t count, constants k)
{
    double sum = 0, ratios[FIGURES];
    for (const profile *p = profiles; p < profiles + count; p++) {
        compare(job, p, k, ratios);
        for (size_t i = 0; i < FIGURES; i++)
            sum += pow(log(ratios[i]), 2) * (i < CONSTANTS ? 1 : TOTAL_WEIGHT);
    }
    return sum;
}

/* Moves one constant at a time, in ever smaller steps, for as long as that helps. */
static constants fit(chm_job *job, const profile *profiles, size_t count)
{
    /* Only the cost of a dot product may fall below a cycle: the rest would beat the hardware. */
    const constants least = {{100, 100, 0, 100, 100}};
    constants best = least;
    double best_misfit = misfit(job, profiles, count, best);
    for (int64_t step = 128; step > 0;) {
        constants before = best;
        for (size_t move = 0; move < 2 * CONSTANTS; move++) {
            constants tried = best;
            int64_t value = tried.values[move / 2] + (move % 2 ? -step : step);
            if (value < least.values[move / 2])
                continue;
            tried.values[move / 2] = (uint32_t)value;
            double tried_misfit = misfit(job, profiles, count, tried);
            if (tried_misfit < best_misfit) {
                best = tried;
                best_misfit = tried_misfit;
            }
        }
        if (memcmp(&before, &best, sizeof best) == 0)
            step /= 2;
    }
    return best;
}

static void print_tables(chm_job *job, const profile *profiles)
{
    constants both = fit(job, profiles, PROFILES);
    printf("const chm_calibration chm_fitted = {");
    for (size_t i = 0; i < CONSTANTS; i++)
        printf("%u%s", (unsigned)both.values[i], i + 1 < CONSTANTS ? ", " : "};\n");
    for (size_t which = 0; which < PROFILES; which++) {
        const profile *p = &profiles[which], *other = &profiles[1 - which];
        double fitted[FIGURES], predicted[FIGURES];
        compare(job, p, both, fitted);
        compare(job, p, fit(job, other, 1), predicted);
        printf("\n| %s | Published | Model | Error | Error if fitted on %s alone |\n", p->name,
               other->name);
        puts("|---|--:|--:|--:|--:|");
        for (size_t i = 0; i < FIGURES; i++)
            printf("| `%s` | %.0f | %.0f | %+.1f%% | %+.1f%% |\n", figure_names[i], p->published[i],
                   fitted[i] * p->published[i], 100 * (fitted[i] - 1), 100 * (predicted[i] - 1));
    }
}

static void fit_files(chm_job *job, void *argument)
{
    char *const *paths = argument;
    /* From the Quadric SDK's two notebooks. The first rounds three of its categories. */
    profile profiles[PROFILES] = {
        {"WaveFormer", 8, 500000000,
         .published = {4070e3, 795540, 1186e3, 2068e3, 523706, 8681144}},
        {"ASVspoof", 16, 1000000000,
         .published = {1335857, 323981, 890246, 607672, 52823, 3220692}},
    };
    for (size_t i = 0; i < PROFILES; i++) {
        profile *p = &profiles[i];
        p->blob = chm_read_file(job, paths[i], UINT32_MAX);
        chimera_estimate_size(p->blob.data, p->blob.size, &p->workspace_size);
        p->workspace = chm_alloc(job, p->workspace_size, 1);
    }
    print_tables(job, profiles);
}

int main(int argc, char **argv)
{
    if (argc != 1 + PROFILES) {
        fputs("usage: fit_cost WAVEFORMER.chm ASVSPOOF.chm\n", stderr);
        return 2;
    }
    chm_job *job = chm_job_new();
    if (!job)
        return 1;
    bool fitted = chm_try(job, fit_files, argv + 1);
    if (!fitted)
        fprintf(stderr, "fit_cost: %s\n", chm_job_error(job));
    chm_job_free(job);
    return !fitted;
}
