/* Max-feature-map: the larger of the two halves of a convolution's channels. Models spell it as
 * two slices and a maximum, or as a reshape and a reduction, in any axis order, so this pass looks
 * only at which elements meet. */
#include "lib/compiler/ir/build.h"
#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/passes/passes.h"

/* The index in `source` of each element of `tensor`, or NULL unless it is made from that by views
 * that round nothing. */
static int32_t *trace(chm_job *job, const chm_tensor *tensor, const chm_tensor *source)
{
    size_t count = chm_count(tensor);
    int32_t *indices = chm_alloc(job, count, sizeof *indices);
    for (size_t i = 0; i < count; i++)
        indices[i] = (int32_t)i;
    for (; tensor != source; tensor = tensor->producer->inputs[0]) {
        if (!tensor->producer || tensor->producer->kind != CHM_VIEW ||
            !chm_same_quantisation(tensor->quantisation, source->quantisation))
            return NULL;
        int32_t *moved = chm_view_indices(job, &tensor->producer->as.view);
        for (size_t i = 0; i < count; i++)
            indices[i] = moved[indices[i]];
        chm_release(moved);
    }
    return indices;
}

/* The one node in which all uses of a tensor end, after views; otherwise NULL. */
static chm_node *only_use(const chm_tensor *tensor, int depth)
{
    chm_node *use = NULL;
    if (tensor->exported || tensor->reader_count > 2 || depth > 4)
        return NULL;
    for (size_t i = 0; i < tensor->reader_count; i++) {
        chm_node *reader = tensor->readers[i];
        if (reader->kind == CHM_VIEW)
            reader = only_use(reader->outputs[0], depth + 1);
        if (!reader || (use && use != reader))
            return NULL;
        use = reader;
    }
    return use;
}

/* Finds, for each result of `max`, the two elements of `source` that it compares. */
static bool find_pairs(chm_job *job, const chm_node *max, const chm_tensor *source,
                       int32_t *pairs[2])
{
    size_t count = chm_count(max->outputs[0]);
    if (2 * count != chm_count(source))
        return false;
    if (chm_is_binary(max, CHM_MAX)) {
        for (int i = 0; i < 2; i++)
            if (chm_count(max->inputs[i]) != count ||
                !(pairs[i] = trace(job, max->inputs[i], source)))
                return false;
        return true;
    }
    if (max->kind != CHM_REDUCE || max->as.reduce.reduction != CHM_LARGEST ||
        chm_count(max->inputs[0]) != 2 * count)
        return false;
    const chm_shape *shape = &max->inputs[0]->shape;
    size_t inner = chm_span(shape, max->as.reduce.end, shape->rank);
    int32_t *both = trace(job, max->inputs[0], source);
    for (size_t half = 0; both && half < 2; half++) {
        pairs[half] = chm_alloc(job, count, sizeof *both);
        for (size_t i = 0; i < count; i++)
            pairs[half][i] = both[(i / inner * 2 + half) * inner + i % inner];
    }
    return both != NULL;
}

/* The view that yields the results from a convolution with `half` channels, if there is one. */
static bool fit_results(int32_t *const pairs[2], size_t count, int32_t half, chm_view *view)
{
    for (size_t i = 0; i < count; i++) {
        int32_t a = pairs[0][i], b = pairs[1][i], first = a < b ? a : b;
        int32_t channel = first % (2 * half);
        if (a + b - first != first + half || channel >= half)
            return false;
        pairs[0][i] = (first - channel) / 2 + channel;
    }
    return chm_fit_view(pairs[0], count, view);
}

/* Integer sums compare as real ones only if both filters have the same scale. */
static bool halves_share_scales(const chm_tensor *weights)
{
    const chm_quantisation *quantisation = weights->quantisation;
    size_t filters = (size_t)weights->shape.dims[0];
    if (!quantisation || quantisation->channels == 1)
        return true;
    if (quantisation->channels != filters || quantisation->inner != chm_count(weights) / filters)
        return false;
    for (size_t i = 0; i < filters / 2; i++)
        if (quantisation->scales[i] != quantisation->scales[i + filters / 2])
            return false;
    return true;
}

static void fuse_maxout(chm_graph *graph, chm_node *conv, chm_node *max, const chm_view *view)
{
    chm_tensor *old = conv->outputs[0], *result = max->outputs[0];
    chm_shape shape = old->shape;
    shape.dims[3] /= 2;
    conv->as.conv.maxout = true;
    conv->output_count = 0;
    graph->scope = conv->name;
    chm_tensor *fused = chm_node_output(graph, conv, shape);
    fused->quantisation = old->quantisation;
    chm_copy_range(fused, result);

    chm_build_before(graph, max);
    fused = chm_strided(graph, fused, view, result->shape);
    if (result->quantisation)
        fused = chm_quantised(graph, fused, result->quantisation);
    chm_take_over(graph, fused->producer, result);
}

static void try_halves(chm_graph *graph, chm_node *conv)
{
    const chm_tensor *y = conv->outputs[0];
    if (conv->as.conv.maxout || conv->as.conv.groups != 1 || y->shape.dims[3] % 2 != 0)
        return;
    chm_node *max = only_use(y, 0);
    if (!max || chm_clamps(max) || !halves_share_scales(conv->inputs[1]) ||
        (max->tflite && !chm_same_quantisation(y->quantisation, max->outputs[0]->quantisation)))
        return;
    chm_job *job = chm_job_child(graph->job);
    int32_t *pairs[2];
    chm_view view;
    if (find_pairs(job, max, y, pairs) &&
        fit_results(pairs, chm_count(y) / 2, (int32_t)y->shape.dims[3] / 2, &view))
        fuse_maxout(graph, conv, max, &view);
    chm_job_free(job);
}

bool chm_fuse_maxout(chm_graph *graph)
{
    bool any = false;
    for (chm_node *node = graph->first; node; node = node->next) {
        if (node->kind == CHM_CONV) {
            try_halves(graph, node);
            any |= node->as.conv.maxout;
        }
    }
    chm_relink(graph);
    return any;
}
