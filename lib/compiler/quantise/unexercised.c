/* A tensor that had one value throughout calibration, such as the mask of sequences that were all
 * full, has not shown its range. It gets what interval analysis allows, and so do the sums that it
 * joins. */
#include "lib/compiler/quantise/ranges.h"
#include "lib/compiler/quantise/statistics.h"

#include <float.h>

/* How many times its calibrated magnitude a tensor may gain. Past that, what was seen would be
 * lost for the sake of what was not. */
static const double most_growth = 16, most_wide_growth = 0x1p16;

static bool is_idle(chm_range range)
{
    return range.low == range.high;
}

static void widen_input(chm_tensor *input)
{
    chm_range seen = input->range;
    /* The range of a mask that is clipped must say so, even in a file. Its format ignores that. */
    const chm_node *reader = chm_sole_reader(input);
    if (input->mask_depth > 0 && reader && chm_is_unary(reader, CHM_CLIP))
        chm_widen_range(input, (chm_range){seen.low < -input->mask_depth ? seen.low : -FLT_MAX,
                                           fmax(seen.high, 0)});
    else if (is_idle(seen) && seen.low == 0 && !input->integer)
        chm_widen_range(input, (chm_range){-1, 1});
    else if (is_idle(seen) && (seen.low == 0 || seen.low == 1))
        chm_widen_range(input, (chm_range){0, 1});
}

/* Whether the node's interval grows by no more than its inputs' do, times a constant. */
static bool is_linear(const chm_node *node)
{
    if (node->kind == CHM_BINARY)
        return node->as.binary == CHM_MUL   ? node->inputs[0]->data || node->inputs[1]->data
               : node->as.binary == CHM_DIV ? node->inputs[1]->data != NULL
                                            : node->as.binary != CHM_POW;
    return chm_traits_of(node)->rearranges || (node->kind == CHM_SOFTMAX && node->as.softmax.log) ||
           (node->kind == CHM_UNARY && node->as.unary.function <= CHM_CLIP);
}

static bool has_grown(const chm_tensor *tensor, const chm_graph *seen)
{
    const chm_tensor *twin = tensor ? seen->tensors[tensor->id] : NULL;
    return twin && (tensor->range.low != twin->range.low || tensor->range.high != twin->range.high);
}

/* The least value of x that is not a mask, which is anything under `floor`. */
static double least_score(const chm_tensor *x, double floor, int depth)
{
    if (x->range.low >= floor || !x->producer || depth == 0 ||
        !(is_linear(x->producer) || chm_moves_data(x->producer)))
        return x->range.low >= floor ? x->range.low : 0;
    double least = 0;
    for (size_t i = 0; i < chm_data_inputs(x->producer); i++)
        if (!x->producer->inputs[i]->data)
            least = fmin(least, least_score(x->producer->inputs[i], floor, depth - 1));
    return least;
}

/* The fewer scores a mask leaves, the lower their largest may be. */
static void widen_masked_maximum(const chm_node *node)
{
    chm_tensor *y = node->outputs[0];
    double floor = -4 * chm_magnitude(y->range);
    if (y->statistics && !y->quantisation && node->inputs[0]->range.low < floor)
        chm_widen_range(y, (chm_range){fmin(y->range.low, least_score(node->inputs[0], floor, 10)),
                                       y->range.high});
}

/* An output that only picks among masked scores must hold the mask, for rows that are all hidden.
 */
static void widen_to_fill(const chm_port *output)
{
    const chm_tensor *scores = output->tensor;
    if (output->fill == 0 || output->bound.type || scores->reader_count)
        return;
    while (scores->producer && chm_moves_data(scores->producer) && scores->reader_count <= 1)
        scores = scores->producer->inputs[0];
    for (chm_tensor *x = output->tensor; x != scores; x = x->producer->inputs[0])
        if (x->statistics && !x->quantisation && scores->statistics)
            chm_widen_range(x, chm_hull(x->range, scores->range));
}

/* Whether the node shares out weights among scores, so that a mask may give one of them all. */
static bool is_newly_masked(const chm_node *node, const chm_graph *seen)
{
    if (node->kind == CHM_ATTENTION)
        return has_grown(node->inputs[CHM_SCORE_MASK], seen);
    return node->kind == CHM_SOFTMAX && !node->as.softmax.log;
}

/* `unwidened` is a copy of the graph with the ranges that were seen. */
static bool grown_range(const chm_node *node, const chm_graph *unwidened, chm_range *range)
{
    chm_range seen = node->outputs[0]->range, now, before;
    if (!chm_interval_of(node, 0, &now))
        return false;
    *range = chm_hull(seen, now);
    if (is_idle(seen))
        return seen.low == 0 || !chm_node_macs(node);
    if (is_newly_masked(node, unwidened))
        return true;
    const chm_node *former = unwidened->tensors[node->outputs[0]->id]->producer;
    if (!is_linear(node) || !chm_interval_of(former, 0, &before))
        return false;
    *range = (chm_range){seen.low + fmin(now.low - before.low, 0),
                         seen.high + fmax(now.high - before.high, 0)};
    return true;
}

static void keep_wide(chm_node *node)
{
    node->bits = node->bits || chm_node_macs(node) || node->tflite ? node->bits : 32;
}

static void widen_node(chm_node *node, chm_graph *seen)
{
    chm_tensor *y = node->outputs[0], *twin = seen->tensors[y->id];
    bool grown = false;
    for (size_t i = 0; i < node->input_count; i++)
        grown |= has_grown(node->inputs[i], seen);
    chm_range range;
    if (!y->statistics || y->quantisation || !(grown || is_idle(y->range)) ||
        !grown_range(node, seen, &range))
        return;
    double magnitude = chm_magnitude(y->range);
    double limit =
        magnitude * (node->bits == 32 || is_idle(y->range) ? most_wide_growth : most_growth);
    if (magnitude > 0 && !y->integer)
        range = (chm_range){fmax(range.low, -limit), fmin(range.high, limit)};
    if (magnitude > 0 && chm_magnitude(range) > most_growth * magnitude) {
        keep_wide(node);
        for (size_t r = 0; r < y->reader_count; r++)
            keep_wide(y->readers[r]);
    }
    chm_widen_range(y, range);
    /* A bound on a sum of products is far too wide to hand on. */
    if (chm_node_macs(node))
        twin->range = range;
}

void chm_widen_unexercised(chm_graph *graph)
{
    chm_job *job = chm_job_child(graph->job);
    chm_graph *seen = chm_graph_copy(job, graph);
    for (size_t i = 0; i < graph->input_count; i++)
        if (graph->inputs[i].tensor->statistics && !graph->inputs[i].tensor->quantisation)
            widen_input(graph->inputs[i].tensor);
    for (chm_node *node = graph->first; node; node = node->next) {
        widen_node(node, seen);
        if (chm_is_masked_extreme(node))
            widen_masked_maximum(node);
    }
    for (size_t k = 0; k < graph->output_count; k++)
        widen_to_fill(&graph->outputs[k]);
    chm_job_free(job);
}
