#include "lib/compiler/passes/attention/score_mask.h"

#include "lib/compiler/passes/attention/sums.h"
#include "lib/compiler/passes/index_map.h"

#include <string.h>

/* Whether each lane's mask depends only on the distance from query to key. */
static bool is_banded(const chm_attention *a, const double *mask, int64_t lanes)
{
    for (int64_t row = 0; row < lanes * a->queries; row++)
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
static void pack(chm_graph *graph, const double *mask, int64_t lanes, chm_attention *a,
                 chm_head_trace *trace)
{
    int64_t area = a->queries * a->keys;
    int64_t kept = repeats(mask, lanes * area, area, lanes) ? 1 : lanes;
    trace->stride = !repeats(mask, kept * area, a->keys, a->queries);
    a->mask_step = !trace->stride ? 1 : is_banded(a, mask, kept) ? -1 : a->queries;
    int64_t first = a->mask_step < 0 ? a->keys - 1 : 0;
    int64_t length = (a->keys - 1) * (a->mask_step < 0 ? 1 : a->mask_step) +
                     (a->queries - 1) * trace->stride + 1;
    double *data = chm_alloc(graph->job, (size_t)(kept * length), sizeof *data);
    for (int64_t lane = 0; lane < kept; lane++)
        for (int64_t i = 0; i < a->queries; i++)
            for (int64_t j = 0; j < a->keys; j++)
                data[lane * length + first + i * trace->stride + j * a->mask_step] = *mask++;
    for (int64_t lane = 0; lane < lanes; lane++)
        trace->starts[lane] = lane % kept * length + first;
    trace->source = chm_constant(graph, CHM_SHAPE(kept, length), data);
}

/* `indices` says where each score's mask is. */
static bool fit(const int32_t *indices, int64_t lanes, chm_attention *a, chm_head_trace *trace)
{
    trace->stride = a->queries > 1 ? indices[a->keys] - indices[0] : 0;
    a->mask_step = a->keys > 1 ? indices[1] - indices[0] : 0;
    for (int64_t lane = 0; lane < lanes; lane++) {
        trace->starts[lane] = *indices;
        for (int64_t i = 0; i < a->queries; i++)
            for (int64_t j = 0; j < a->keys; j++)
                if (*indices++ != trace->starts[lane] + i * trace->stride + j * a->mask_step)
                    return false;
    }
    return trace->stride >= 0;
}

bool chm_trace_mask(chm_graph *graph, chm_job *job, const chm_score_path *path, chm_attention *a,
                    chm_head_trace *trace)
{
    int64_t lanes = path->first->outputs[0]->shape.dims[0];
    *trace = (chm_head_trace){.starts = chm_alloc(job, (size_t)lanes, sizeof *trace->starts)};
    if (path->mask)
        pack(graph, path->mask, lanes, a, trace);
    if (!path->masking)
        return true;

    /* Read through a view, which is often a broadcast over heads and queries. */
    chm_tensor *mask = path->masking->inputs[path->mask_input];
    int32_t *indices = chm_broadcast_indices(job, path->masking, path->mask_input);
    const chm_node *view = mask->producer;
    if (view && view->kind == CHM_VIEW && chm_same_grid(mask->grid, view->inputs[0]->grid)) {
        const int32_t *sources = chm_view_indices(job, &view->as.view);
        for (size_t i = 0, count = chm_count(path->masking->outputs[0]); i < count; i++)
            indices[i] = sources[indices[i]];
        mask = view->inputs[0];
    }
    trace->source = mask;
    return fit(indices, lanes, a, trace);
}
