#include "lib/compiler/passes/attention/score_mask.h"

#include "lib/compiler/passes/attention/sums.h"
#include "lib/compiler/passes/index_map.h"

#include <string.h>

/* Whether each matrix's mask depends only on the distance from query to key. */
static bool is_toeplitz(const chm_attention *a, const double *mask, int64_t matrices)
{
    for (int64_t row = 0; row < matrices * a->queries; row++)
        if (row % a->queries)
            for (int64_t at = row * a->keys + 1; at < (row + 1) * a->keys; at++)
                if (mask[at] != mask[at - a->keys - 1])
                    return false;
    return true;
}

/* Whether each run of `length` values equals the first in its group of `runs`. */
static bool repeats(const double *values, int64_t count, int64_t length, int64_t runs)
{
    for (int64_t at = 0; at < count; at += length * runs)
        if (memcmp(values + at, values + at + length,
                   (size_t)((runs - 1) * length) * sizeof *values) != 0)
            return false;
    return true;
}

/* Stores no more than tells the mask apart, with neighbouring queries side by side. */
static void pack_mask(chm_graph *graph, const double *mask, int64_t matrices, chm_attention *a,
                      chm_head_trace *trace)
{
    int64_t area = a->queries * a->keys;
    int64_t kept = repeats(mask, matrices * area, area, matrices) ? 1 : matrices;
    trace->stride = !repeats(mask, kept * area, a->keys, a->queries);
    a->mask_stride = !trace->stride ? 1 : is_toeplitz(a, mask, kept) ? -1 : a->queries;
    int64_t first = a->mask_stride < 0 ? a->keys - 1 : 0;
    int64_t length = (a->keys - 1) * (a->mask_stride < 0 ? 1 : a->mask_stride) +
                     (a->queries - 1) * trace->stride + 1;
    double *data = chm_alloc(graph->job, (size_t)(kept * length), sizeof *data);
    for (int64_t matrix = 0; matrix < kept; matrix++)
        for (int64_t i = 0; i < a->queries; i++)
            for (int64_t j = 0; j < a->keys; j++)
                data[matrix * length + first + i * trace->stride + j * a->mask_stride] = *mask++;
    for (int64_t matrix = 0; matrix < matrices; matrix++)
        trace->starts[matrix] = matrix % kept * length + first;
    trace->source = chm_constant(graph, CHM_SHAPE(kept, length), data);
}

/* `indices` says where each score's mask is. */
static bool fit_mask(const int32_t *indices, int64_t matrices, chm_attention *a,
                     chm_head_trace *trace)
{
    trace->stride = a->queries > 1 ? indices[a->keys] - indices[0] : 0;
    a->mask_stride = a->keys > 1 ? indices[1] - indices[0] : 1;
    for (int64_t matrix = 0; matrix < matrices; matrix++) {
        trace->starts[matrix] = *indices;
        for (int64_t i = 0; i < a->queries; i++)
            for (int64_t j = 0; j < a->keys; j++)
                if (*indices++ != trace->starts[matrix] + i * trace->stride + j * a->mask_stride)
                    return false;
    }
    return trace->stride >= 0 && a->mask_stride == 1;
}

bool chm_trace_mask(chm_graph *graph, chm_job *job, const chm_score_path *path, chm_attention *a,
                    chm_head_trace *trace)
{
    int64_t matrices = path->first->outputs[0]->shape.dims[0];
    *trace = (chm_head_trace){.starts = chm_alloc(job, (size_t)matrices, sizeof *trace->starts)};
    if (path->mask)
        pack_mask(graph, path->mask, matrices, a, trace);
    if (!path->masking)
        return true;

    /* Read through a view, often a broadcast over heads and queries, if keys stay side by side. */
    trace->source = path->masking->inputs[path->mask_input];
    int32_t *indices = chm_broadcast_indices(job, path->masking, path->mask_input);
    const chm_node *view = trace->source->producer;
    if (view && view->kind == CHM_VIEW &&
        chm_same_quantisation(trace->source->quantisation, view->inputs[0]->quantisation)) {
        size_t count = chm_count(path->masking->outputs[0]);
        int32_t *through = chm_alloc(job, count, sizeof *through);
        const int32_t *sources = chm_view_indices(job, &view->as.view);
        for (size_t i = 0; i < count; i++)
            through[i] = sources[indices[i]];
        if (fit_mask(through, matrices, a, trace)) {
            trace->source = view->inputs[0];
            return true;
        }
    }
    return fit_mask(indices, matrices, a, trace);
}
