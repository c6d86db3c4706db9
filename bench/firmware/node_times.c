#include "bench/firmware/node_times.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/compiler/program/program.h"
#include "lib/compiler/runner.h"
#include "lib/runtime/tools.h"
#include "lib/system/system.h"
#include "ops/all.h"

enum {
    FEWEST_PASSES = 4
};

/* Wide vectors run slowly at first, while the core powers them up. */
static const double fewest_seconds = 2e-3;

/* Indices stay 0. */
static void fill_inputs(const chm_runner *runner)
{
    uint32_t noise = 1;
    for (size_t k = 0; k < runner->input_count; k++) {
        for (size_t i = 0; runner->ports[k].type != CHIMERA_INT32 && i < runner->ports[k].size;
             i++) {
            noise = noise * 1664525 + 1013904223;
            ((uint8_t *)runner->buffers[k])[i] = (uint8_t)(noise >> 24);
        }
    }
}

/* Adds each node's seconds to `times`. */
static void time_pass(chimera *model, const chm_header *blob, bool warm, double *times)
{
    for (chm_cursor at = {0}; at.node < blob->nodes.count; chm_advance(blob, &at)) {
        if (warm)
            chm_run_node(model, &at);
        const double before = chm_os_seconds();
        chm_run_node(model, &at);
        times[at.node] += chm_os_seconds() - before;
    }
}

static void print_node(const chm_header *blob, uint32_t index, double seconds)
{
    const chm_node_record *node = &chm_nodes(blob)[index];
    const double runs = chm_node_runs(blob, index);
    chm_call call = {0};
    chm_describe_call(blob, node, &call);
    for (uint32_t i = 0; i < node->operands.count; i++)
        if (chm_operand(blob, node, i)->space == CHM_IN_BLOB)
            call.data[i] = (void *)chm_at(blob, chm_operand(blob, node, i)->offset);
    const chm_workload w = chm_workload_of(node->op, &call, (double)chm_value64(node->macs) / runs);
    printf("%s %u %u %g %g %g %g %g %g\n", chm_op_name(w.op), (unsigned)w.input_size,
           (unsigned)w.variant, runs, 1e12 * seconds / runs, w.macs, w.elements, w.steps,
           w.weight_bytes);
}

void print_node_times(chm_job *job, const chm_header *blob, size_t size, bool warm)
{
    const chm_runner *runner = chm_runner_new(job, blob, size, NULL);
    fill_inputs(runner);
    const uint32_t count = blob->nodes.count;
    double *times = chm_alloc(job, count, sizeof *times);
    double *least = chm_alloc(job, count, sizeof *least);
    const double end = chm_os_seconds() + fewest_seconds;
    for (size_t pass = 0; pass < FEWEST_PASSES || chm_os_seconds() < end; pass++) {
        memset(times, 0, count * sizeof *times);
        time_pass(runner->model, blob, warm, times);
        for (uint32_t i = 0; i < count; i++)
            least[i] = pass ? fmin(least[i], times[i]) : times[i];
    }
    for (uint32_t i = 0; i < count; i++)
        print_node(blob, i, least[i]);
}
