/* Checks the arguments and the blob, and adds up the nodes. */
#include "lib/cost/estimate.h"

#include "lib/cost/hardware.h"
#include "lib/cost/placement.h"
#include "lib/runtime/instance.h"
#include "lib/runtime/loops.h"
#include "ops/all.h"
#include "ops/core/codes.h"
#include "ops/custom/custom.h"

/* bench/fit_cost.sh prints this. */
const chm_calibration chm_fitted = {476, 1884, 484, 351, 229};

typedef struct estimator {
    const chm_header *blob;
    const chimera_hardware *hardware;
    const chm_calibration *calibration;
    chimera_cost_options options;
    chm_placement placement;
} estimator;

/* A struct from a later release is longer, and must ask for nothing in the fields that we lack. */
static bool is_understood(const void *given, size_t given_size, size_t size)
{
    for (size_t i = size; i < given_size; i++)
        if (((const uint8_t *)given)[i])
            return false;
    return given_size >= size;
}

static chimera_status check_arguments(estimator *e, const chimera_cost_options *options,
                                      const chimera_cost *cost)
{
    if (options && !is_understood(options, options->size, sizeof *options))
        return CHIMERA_BAD_ARGUMENT;
    if (options)
        e->options = *options;
    const char *bad = "hardware";
    if (e->hardware && is_understood(e->hardware, e->hardware->size, sizeof *e->hardware))
        bad = chm_bad_figure(e->hardware);
    if (!cost || cost->size < sizeof *cost)
        bad = "cost";
    return bad ? chm_report(e->options.error, CHIMERA_BAD_ARGUMENT, bad, 0) : CHIMERA_OK;
}

static chimera_status measure_workspace(const void *blob, size_t blob_size, chimera_error *error,
                                        size_t *size)
{
    chimera_status status = chm_verify_header(blob, blob_size, error);
    if (status == CHIMERA_OK)
        status = chm_verify_records(blob, error);
    if (status == CHIMERA_OK)
        *size = (size_t)chm_placement_bytes(blob); /* at most twice the size of the blob */
    return status;
}

chimera_status chimera_estimate_size(const void *blob, size_t blob_size, size_t *size)
{
    return size ? measure_workspace(blob, blob_size, NULL, size) : CHIMERA_BAD_ARGUMENT;
}

static const char *name_of(const estimator *e, uint32_t node)
{
    return chm_text_at(e->blob, chm_nodes(e->blob)[node].name);
}

static chimera_status refuse_node(const estimator *e, chimera_status status, uint32_t node,
                                  uint64_t needed)
{
    if (e->options.error)
        *e->options.error =
            (chimera_error){name_of(e, node), (size_t)chm_lesser(needed, SIZE_MAX), (int32_t)node};
    return status;
}

static chimera_status verify_node(const estimator *e, uint32_t index)
{
    const chm_node_record *node = &chm_nodes(e->blob)[index];
    chimera_options options = {.error = e->options.error};
    if (node->op != CHM_OP_CUSTOM)
        return chm_verify_node(e->blob, index, chm_all_ops, &options);
    /* Its check needs the kernel, and its description only the params. */
    return node->params.count < sizeof(chm_custom_params)
               ? refuse_node(e, CHIMERA_MALFORMED, index, 0)
               : CHIMERA_OK;
}

static bool describe_node(const estimator *e, uint32_t index, chm_demand *demand)
{
    const chm_node_record *node = &chm_nodes(e->blob)[index];
    chm_call call;
    chm_describe_call(e->blob, node, &call);
    return chm_demand_of(node->op, &call, demand);
}

/* If nodes do not fit, it names the most demanding, so that one change of hardware serves all. */
static chimera_status place_nodes(estimator *e)
{
    uint64_t most_lrm = 0;
    uint32_t neediest = 0;
    for (uint32_t node = 0; node < e->blob->nodes.count; node++) {
        chimera_status status = verify_node(e, node);
        if (status != CHIMERA_OK)
            return status;
        chm_demand demand;
        if (!describe_node(e, node, &demand))
            return refuse_node(e, CHIMERA_MISSING_OP, node, 0);
        chm_stack_node(&e->placement, node, &demand);
        if (chm_least_lrm(&demand) > most_lrm) {
            most_lrm = chm_least_lrm(&demand);
            neediest = node;
        }
    }
    return most_lrm > e->hardware->lrm_bytes
               ? refuse_node(e, CHIMERA_DOES_NOT_FIT, neediest, most_lrm)
               : CHIMERA_OK;
}

static void add_rates(const chimera_hardware *h, chimera_cost *cost)
{
    const uint64_t million = 1000000;
    uint64_t cycles = chm_greater(cost->total, 1);
    uint64_t peak = chm_count_product(chm_pe_count(h), h->macs_per_pe);
    cost->mac_utilisation_ppm =
        chm_lesser(chm_count_scaled(cost->macs, million, cycles) / peak, million);
    cost->runs_per_1000_seconds = 1000 * h->clock_hz / cycles;
    cost->extrapolated = !chm_is_calibrated(h);
    cost->size = sizeof *cost;
}

static uint64_t count_of(chm_count64 count)
{
    return chm_lesser(chm_value64(count), CHM_COUNTLESS);
}

/* Each trip of a loop costs the same: nothing keeps a node's weights from one to the next. */
static void repeat_cost(chimera_cost *cost, uint32_t runs)
{
    uint64_t *counts[] = {&cost->compute,     &cost->data_array,    &cost->mac,
                          &cost->data_ocm,    &cost->data_external, &cost->loaded_bytes,
                          &cost->stored_bytes};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        *counts[i] = chm_count_product(*counts[i], runs);
    chm_add_up(cost);
}

static chimera_cost cost_of_node(estimator *e, uint32_t index)
{
    const chm_node_record *node = &chm_nodes(e->blob)[index];
    chm_demand demand;
    describe_node(e, index, &demand);
    chm_visit visit =
        chm_visit_node(&e->placement, index, &demand, chm_find_op(chm_all_ops, node->op)->outputs);
    chimera_cost cost = chm_time_op(&demand, &visit.traffic, e->hardware, e->calibration);
    repeat_cost(&cost, chm_node_runs(e->blob, index));
    cost.spilled_bytes = visit.spilled;
    cost.ocm_bytes = visit.resident;
    cost.ocm_needed_bytes = visit.wanted;
    cost.macs = count_of(node->macs);
    cost.source_macs = count_of(node->source_macs);
    add_rates(e->hardware, &cost);
    return cost;
}

static void accumulate(chimera_cost *run, const chimera_cost *node)
{
    run->compute = chm_count_sum(run->compute, node->compute);
    run->data_array = chm_count_sum(run->data_array, node->data_array);
    run->mac = chm_count_sum(run->mac, node->mac);
    run->data_ocm = chm_count_sum(run->data_ocm, node->data_ocm);
    run->data_external = chm_count_sum(run->data_external, node->data_external);
    run->loaded_bytes = chm_count_sum(run->loaded_bytes, node->loaded_bytes);
    run->stored_bytes = chm_count_sum(run->stored_bytes, node->stored_bytes);
    run->spilled_bytes = chm_count_sum(run->spilled_bytes, node->spilled_bytes);
    run->macs = chm_count_sum(run->macs, node->macs);
    run->ocm_bytes = chm_greater(run->ocm_bytes, node->ocm_bytes);
    run->ocm_needed_bytes = chm_greater(run->ocm_needed_bytes, node->ocm_needed_bytes);
    run->lrm_bytes = chm_greater(run->lrm_bytes, node->lrm_bytes);
    chm_add_up(run);
}

static chimera_status time_nodes(estimator *e, chimera_cost *cost)
{
    chimera_cost run = {.source_macs = count_of(e->blob->source_macs)};
    for (uint32_t node = 0; node < e->blob->nodes.count; node++) {
        chimera_cost part = cost_of_node(e, node);
        accumulate(&run, &part);
        if (run.total == CHM_COUNTLESS || run.loaded_bytes == CHM_COUNTLESS)
            return refuse_node(e, CHIMERA_DOES_NOT_FIT, node, 0);
        if (e->options.hook)
            e->options.hook(e->options.hook_context, node, name_of(e, node), &part);
    }
    add_rates(e->hardware, &run);
    run.size = cost->size;
    chm_memset(cost, 0, run.size);
    *cost = run;
    return CHIMERA_OK;
}

chimera_status chm_estimate(const void *blob, size_t blob_size, void *workspace,
                            size_t workspace_size, const chimera_hardware *hardware,
                            const chimera_cost_options *options, const chm_calibration *calibration,
                            chimera_cost *cost)
{
    estimator e = {.blob = blob, .hardware = hardware, .calibration = calibration};
    size_t needed = 0;
    chimera_status status = check_arguments(&e, options, cost);
    if (status == CHIMERA_OK)
        status = measure_workspace(blob, blob_size, e.options.error, &needed);
    if (status != CHIMERA_OK)
        return status;
    if (!workspace || workspace_size < needed)
        return chm_report(e.options.error, CHIMERA_SMALL_ARENA, "workspace", needed);
    if ((uintptr_t)workspace % CHIMERA_ALIGNMENT)
        return chm_report(e.options.error, CHIMERA_MISALIGNED, "workspace", CHIMERA_ALIGNMENT);
    chm_start_placement(&e.placement, e.blob, workspace, hardware->ocm_bytes);
    status = place_nodes(&e);
    return status == CHIMERA_OK ? time_nodes(&e, cost) : status;
}

chimera_status chimera_estimate(const void *blob, size_t blob_size, void *workspace,
                                size_t workspace_size, const chimera_hardware *hardware,
                                const chimera_cost_options *options, chimera_cost *cost)
{
    return chm_estimate(blob, blob_size, workspace, workspace_size, hardware, options, &chm_fitted,
                        cost);
}
