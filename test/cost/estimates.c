#include "test/cost/estimates.h"

#include <stdlib.h>
#include <string.h>

static void keep_node(void *nodes, uint32_t node, const char *name, const chimera_cost *cost)
{
    (void)name;
    ((chimera_cost *)nodes)[node] = *cost;
}

estimate estimate_with(const chm_header *blob, chimera_hardware hardware,
                       const chm_calibration *calibration)
{
    estimate e = {.run = {.size = sizeof e.run}};
    size_t size;
    e.status = chimera_estimate_size(blob, blob->blob_bytes, &size);
    if (e.status != CHIMERA_OK)
        return e;
    e.nodes = chm_alloc(test_job(), blob->nodes.count, sizeof *e.nodes);
    chimera_cost_options options = {sizeof options, &e.error, keep_node, e.nodes};
    void *workspace = aligned_alloc(CHIMERA_ALIGNMENT, size);
    memset(workspace, 0xA5, size);
    e.status = chm_estimate(blob, blob->blob_bytes, workspace, size, &hardware, &options,
                            calibration, &e.run);
    free(workspace);
    return e;
}

estimate estimate_of(const chm_header *blob, chimera_hardware hardware)
{
    estimate e = estimate_with(blob, hardware, &chm_fitted);
    if (e.status != CHIMERA_OK)
        cr_assert_fail("%s at %s", chimera_status_text(e.status), e.error.name);
    return e;
}

chimera_hardware default_hardware(void)
{
    chimera_hardware hardware = {.size = sizeof hardware};
    chimera_target("QC-N", &hardware);
    return hardware;
}

const chm_header *sketch_of(const chm_graph *graph, chm_precision precision, chm_tune tune)
{
    chm_compile_options options = {.shapes_only = true, .precision = precision, .tune = tune};
    return chm_compile(graph, &options).blob;
}

chm_tensor *as_int8(chm_tensor *tensor)
{
    tensor->quantisation = chm_quantisation_new(test_job(), CHIMERA_INT8, 1.0 / 64, 0);
    return tensor;
}

chm_tensor *int8_input(chm_graph *graph, chm_shape shape)
{
    chm_tensor *x = as_int8(chm_tensor_new(graph, shape));
    chm_add_input(graph, "x", x)->quantised = true;
    return x;
}

const chm_header *int8_blob(chm_graph *graph, chm_tensor *output)
{
    chm_add_output(graph, "y", as_int8(output))->quantised = true;
    chm_finish_graph(graph);
    return sketch_of(graph, CHM_PRECISION_INT8, CHM_TUNE_HOST);
}

const chm_header *dense_blob(int64_t rows, int64_t depth, int64_t filters)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = int8_input(graph, CHM_SHAPE(rows, depth));
    chm_tensor *weights = random_constant(graph, CHM_SHAPE(filters, depth), 1);
    return int8_blob(graph, chm_dense(graph, x, weights, NULL));
}
