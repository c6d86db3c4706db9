#include "lib/cli/cost/study.h"

#include <string.h>

#include "lib/cli/columns.h"
#include "lib/cli/graph/model.h"
#include "lib/cost/counts.h"

const chm_category chm_categories[CHM_CATEGORIES] = {
    {"compute", "ALU instructions", offsetof(chimera_cost, compute)},
    {"data_array", "moves inside the array", offsetof(chimera_cost, data_array)},
    {"mac", "multiply-accumulates", offsetof(chimera_cost, mac)},
    {"data_ocm", "waits for on-chip memory", offsetof(chimera_cost, data_ocm)},
    {"data_external", "waits for external memory", offsetof(chimera_cost, data_external)},
};

uint64_t chm_cycles_in(const chimera_cost *cost, size_t category)
{
    uint64_t cycles;
    memcpy(&cycles, (const char *)cost + chm_categories[category].offset, sizeof cycles);
    return cycles;
}

static void keep_node(void *nodes, uint32_t node, const char *name, const chimera_cost *cost)
{
    (void)name;
    ((chimera_cost *)nodes)[node] = *cost;
}

static const char *misfit_text(chm_job *job, const chm_header *blob, const chimera_error *error)
{
    const char *op = chm_text(job, "the %s op '%s' (node %d)",
                              chm_node_op_name(blob, &chm_nodes(blob)[error->node]), error->name,
                              (int)error->node);
    if (!error->needed)
        return chm_text(
            job, "the run reaches 2^60 cycles or bytes at %s; check the hardware figures", op);
    return chm_text(job, "%s needs %zu bytes of LRM for its smallest tile; raise --lrm-size", op,
                    error->needed);
}

static void estimate(chm_job *job, const chm_study *study, void *workspace, size_t size,
                     chm_point *point, chimera_cost *nodes)
{
    chimera_error error = {0};
    chimera_cost_options options = {sizeof options, &error, nodes ? keep_node : NULL, nodes};
    point->cost.size = sizeof point->cost;
    chimera_status status = chimera_estimate(study->blob, study->blob->blob_bytes, workspace, size,
                                             &point->hardware, &options, &point->cost);
    if (status == CHIMERA_DOES_NOT_FIT)
        point->failure = misfit_text(job, study->blob, &error);
    else if (status != CHIMERA_OK)
        chm_fail(job, "%s: %s (at '%s'); copy or compile it again", study->path,
                 chimera_status_text(status), error.name ? error.name : "the start");
}

static void count_macs(chm_study *study)
{
    const chimera_cost *cost = &study->base.cost;
    study->removed_macs = chm_excess(cost->source_macs, cost->macs);
    study->added_macs = chm_excess(cost->macs, cost->source_macs);
    study->convolution_macs = chm_recorded_count(study->blob, "convolution_macs");
}

void chm_complete_study(chm_job *job, chm_study *study)
{
    size_t size = 0;
    chimera_estimate_size(study->blob, study->blob->blob_bytes, &size);
    void *workspace = chm_alloc(job, size, 1);
    study->nodes = chm_alloc(job, study->blob->nodes.count, sizeof *study->nodes);
    estimate(job, study, workspace, size, &study->base, study->nodes);
    if (study->base.failure)
        chm_fail(job, "%s: %s", study->path, study->base.failure);
    for (size_t i = 0; i < study->sweep.count; i++)
        estimate(job, study, workspace, size, &study->sweep.points[i], NULL);
    count_macs(study);
}

uint64_t chm_slowest_node(const chm_study *study)
{
    uint64_t cycles = 0;
    for (uint32_t i = 0; i < study->blob->nodes.count; i++)
        cycles = chm_greater(cycles, study->nodes[i].total);
    return cycles;
}

double chm_fraction(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

double chm_runs_per_second(const chm_point *point)
{
    return chm_fraction(point->hardware.clock_hz, chm_greater(point->cost.total, 1));
}

const char *chm_basis_text(const chimera_cost *cost)
{
    return cost->extrapolated
               ? "extrapolation: no published profile has this hardware"
               : "calibrated on a published profile of this hardware, and not validated";
}

const char *chm_macs_text(chm_job *job, const chm_study *study)
{
    const chimera_cost *cost = &study->base.cost;
    const char *text = chm_text(job, "%s in the source", chm_grouped(job, cost->source_macs));
    if (study->convolution_macs)
        text = chm_text(job, "%s (%s in convolutions)", text,
                        chm_grouped(job, study->convolution_macs));
    if (study->removed_macs)
        text = chm_text(job, "%s, %s removed", text, chm_grouped(job, study->removed_macs));
    if (study->added_macs)
        text = chm_text(job, "%s, %s added", text, chm_grouped(job, study->added_macs));
    return chm_text(job, "%s, %s executed", text, chm_grouped(job, cost->macs));
}

const char *chm_spill_text(chm_job *job, const chimera_cost *cost)
{
    return chm_text(job, "%s; the smallest OCM that avoids spills is %s bytes",
                    cost->spilled_bytes ? chm_text(job, "%s spilled",
                                                   chm_size_text(job, (double)cost->spilled_bytes))
                                        : "nothing spills",
                    chm_grouped(job, cost->ocm_needed_bytes));
}

const char *chm_rate_text(chm_job *job, const chm_point *point)
{
    double rate = chm_runs_per_second(point);
    return rate < 1000 ? chm_text(job, "%.4g", rate) : chm_grouped(job, (uint64_t)(rate + 0.5));
}

const char *chm_utilisation_text(chm_job *job, const chimera_cost *cost)
{
    return cost->macs ? chm_text(job, "%.1f%%", (double)cost->mac_utilisation_ppm / 1e4) : "-";
}
