#include "lib/compiler/quantise/ranges.h"
#include "lib/compiler/reference/reference.h"
#include "lib/compiler/samples.h"

typedef struct seen {
    bool any;
    chm_range range;
} seen;

static void widen_range(void *context, const chm_tensor *tensor, double *values)
{
    seen *so_far = (seen *)context + tensor->id;
    chm_range range = chm_range_of(values, chm_count(tensor));
    so_far->range = so_far->any ? chm_hull(so_far->range, range) : range;
    so_far->any = true;
}

void chm_calibrate(chm_graph *graph, const chm_compile_options *options)
{
    const chm_samples *samples = &options->calibration;
    chm_job *job = chm_job_child(graph->job);
    chm_reference *reference = chm_reference_new(job, graph);
    seen *tensors = chm_alloc(job, graph->tensor_count, sizeof *tensors);
    double **inputs = chm_input_arrays(job, graph);
    /* A graph with state may be used either way, so it runs as a stream and sample by sample. */
    size_t runs = samples->count * (graph->state_count ? 2 : 1);
    for (size_t run = 0; run < runs; run++) {
        if (run >= samples->count)
            chm_reference_reset(reference);
        samples->read(samples->context, run < samples->count ? run : run - samples->count, inputs);
        chm_reference_run(reference, (const double *const *)inputs, widen_range, tensors);
        if (options->progress)
            options->progress(options->progress_context, "calibrating", run + 1, runs);
    }
    for (size_t i = 0; i < graph->tensor_count; i++) {
        if (tensors[i].any) {
            graph->tensors[i]->has_range = true;
            graph->tensors[i]->range = tensors[i].range;
        }
    }
    chm_job_free(job);
}
