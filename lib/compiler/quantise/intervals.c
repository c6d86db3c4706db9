/* Interval analysis: ranges for the tensors that neither calibration nor a file covers. */
#include "chimera/builder.h"
#include "lib/compiler/ir/spectrum.h"
#include "lib/compiler/quantise/ranges.h"
#include "lib/compiler/reference/reference.h"

#include <math.h>

static chm_range around_zero(double magnitude)
{
    return (chm_range){-magnitude, magnitude};
}

static chm_range range_of(const chm_tensor *tensor)
{
    if (!tensor)
        return (chm_range){0, 0};
    return tensor->data ? chm_range_of(tensor->data, chm_count(tensor)) : tensor->range;
}

static double function_value(const chm_node *node, double x)
{
    return node->kind == CHM_CHAIN ? chm_chain_value(&node->as.chain, x)
                                   : chm_unary_value(node->as.unary, x);
}

/* Sampled; FixedPoint32's headroom covers what lies between the samples. */
static chm_range function_range(const chm_node *node)
{
    enum {
        POINTS = 512
    };
    chm_range x = range_of(node->inputs[0]);
    double values[POINTS + 2];
    for (int i = 0; i <= POINTS; i++)
        values[i] = function_value(node, x.low + (x.high - x.low) * i / POINTS);
    values[POINTS + 1] = function_value(node, fmin(fmax(0, x.low), x.high));
    return chm_range_of(values, POINTS + 2);
}

/* Every operator is monotonic on each side of zero, so its extremes lie at the ends or there. */
static bool binary_range(const chm_node *node, chm_range *range)
{
    chm_range a = range_of(node->inputs[0]), b = range_of(node->inputs[1]);
    if (node->as.binary == CHM_EQUAL || node->as.binary == CHM_LESS) {
        *range = (chm_range){0, 1};
        return true;
    }
    if (node->as.binary == CHM_DIV && node->inputs[1]->data) {
        double least = INFINITY;
        for (size_t i = 0; i < chm_count(node->inputs[1]); i++)
            least = fmin(least, fabs(node->inputs[1]->data[i]));
        *range = around_zero(chm_magnitude(a) / least);
        return isfinite(range->high);
    }
    double xs[] = {a.low, a.high, fmin(fmax(0, a.low), a.high)};
    double ys[] = {b.low, b.high, fmin(fmax(0, b.low), b.high)}, values[9];
    bool finite = true;
    for (int i = 0; i < 9; i++) {
        values[i] = chm_binary_value(node->as.binary, xs[i / 3], ys[i % 3]);
        finite &= isfinite(values[i]) != 0;
    }
    *range = chm_range_of(values, 9);
    return finite;
}

static chm_range weighted_range(const chm_node *node)
{
    const chm_tensor *weights = node->inputs[1];
    size_t rows = (size_t)weights->shape.dims[0], length = chm_count(weights) / rows;
    double largest = 0;
    for (size_t row = 0; row < rows; row++) {
        double sum = 0;
        for (size_t i = 0; i < length; i++)
            sum += fabs(weights->data[row * length + i]);
        largest = fmax(largest, sum);
    }
    return around_zero(largest * chm_magnitude(range_of(node->inputs[0])) +
                       chm_magnitude(range_of(node->inputs[2])));
}

static chm_range reduced_range(const chm_node *node)
{
    chm_range x = range_of(node->inputs[0]);
    double terms = (double)chm_count(node->inputs[0]) / (double)chm_count(node->outputs[0]);
    if (node->outputs[0]->integer && node->as.reduce.reduction >= CHM_ARGMAX)
        return (chm_range){0, terms};
    return node->as.reduce.reduction == CHM_SUM ? (chm_range){x.low * terms, x.high * terms} : x;
}

static chm_range softmax_range(const chm_node *node)
{
    chm_range x = range_of(node->inputs[0]);
    double spread = (x.high - x.low) * fabs(node->as.softmax.scale) +
                    log((double)chm_last_dim(node->inputs[0]));
    return node->as.softmax.log ? (chm_range){-spread, 0} : (chm_range){0, 1};
}

static chm_range norm_range(const chm_node *node)
{
    double gain = node->inputs[1] ? chm_magnitude(range_of(node->inputs[1])) : 1;
    return around_zero(sqrt((double)chm_last_dim(node->inputs[0])) * gain +
                       chm_magnitude(range_of(node->inputs[2])));
}

/* An LSTM's cell gains at most 1 a time step. */
static chm_range recurrent_range(const chm_node *node, size_t output)
{
    if (output == 2)
        return around_zero(chm_magnitude(range_of(node->inputs[4])) +
                           (double)node->inputs[0]->shape.dims[0]);
    return chm_hull(around_zero(1), range_of(node->inputs[3]));
}

static chm_range moved_range(const chm_node *node)
{
    chm_range range = range_of(node->inputs[0]);
    for (size_t i = 1; i < chm_data_inputs(node); i++)
        range = chm_hull(range, range_of(node->inputs[i]));
    if (node->kind == CHM_PAD && isfinite(node->as.pad.value))
        range = chm_hull(range, (chm_range){node->as.pad.value, node->as.pad.value});
    return node->kind == CHM_POOL ? chm_hull(range, (chm_range){0, 0}) : range;
}

static chm_range scattered_range(const chm_node *node)
{
    chm_range x = range_of(node->inputs[0]), update = range_of(node->inputs[1]);
    double picks = (double)chm_count(node->inputs[2]);
    if (node->as.scatter.merge != CHM_MERGE_ADD)
        return chm_hull(x, update);
    return (chm_range){x.low + picks * fmin(update.low, 0), x.high + picks * fmax(update.high, 0)};
}

static bool output_range(const chm_node *node, size_t output, chm_range *range)
{
    switch (node->kind) {
    case CHM_VIEW:
    case CHM_CONCAT:
    case CHM_PAD:
    case CHM_GATHER:
    case CHM_POOL:
        *range = moved_range(node);
        break;
    case CHM_UNARY:
    case CHM_CHAIN:
        *range = function_range(node);
        break;
    case CHM_BINARY:
        return binary_range(node, range);
    case CHM_SCATTER:
        *range = scattered_range(node);
        break;
    case CHM_TOP_K:
        *range = (chm_range){0, (double)node->inputs[0]->shape.dims[node->as.top_k.axis]};
        break;
    case CHM_TABLE:
        *range = range_of(node->inputs[1]);
        break;
    case CHM_REDUCE:
        *range = reduced_range(node);
        break;
    case CHM_CONV:
    case CHM_DENSE:
        *range = weighted_range(node);
        break;
    case CHM_MATMUL:
        *range = around_zero((double)chm_last_dim(node->inputs[0]) *
                             chm_magnitude(range_of(node->inputs[0])) *
                             chm_magnitude(range_of(node->inputs[1])));
        break;
    case CHM_SOFTMAX:
        *range = softmax_range(node);
        break;
    case CHM_NORM:
        *range = norm_range(node);
        break;
    case CHM_RECURRENT:
        *range = recurrent_range(node, output);
        break;
    case CHM_ATTENTION:
        *range = range_of(node->inputs[CHM_VALUES]);
        break;
    case CHM_SPECTRUM:
        *range = chm_spectrum_range(node, chm_magnitude(range_of(node->inputs[0])));
        break;
    case CHM_SIGNAL:
    case CHM_TFLITE_BINARY:
        *range = chm_type_range(CHIMERA_INT32);
        break;
    case CHM_CUSTOM:
        *range = chm_format_range(chm_fx32(node->as.custom->fraction_bits));
        break;
    default:
        return false;
    }
    return true;
}

bool chm_interval_of(const chm_node *node, size_t output, chm_range *range)
{
    if (!output_range(node, output, range) || !isfinite(range->high - range->low))
        return false;
    range->low = fmin(fmax(range->low, node->clamp.low), node->clamp.high);
    range->high = fmin(fmax(range->high, node->clamp.low), node->clamp.high);
    return true;
}

_Noreturn static void ask_for_ranges(chm_job *job, const chm_tensor *tensor)
{
    const chm_node *reader = chm_sole_reader(tensor);
    while (reader && chm_moves_data(reader))
        reader = chm_sole_reader(reader->outputs[0]);
    const char *hint = !tensor->producer && reader && reader->kind == CHM_SPECTRUM
                           ? "; for audio, --audio RATE is enough"
                           : "";
    chm_fail(job,
             "the range of the float tensor %s is unknown; bring typical inputs with --calib FILE, "
             "or measured ranges with --ranges FILE.tranges%s",
             tensor->name, hint);
}

static bool take_quantised_range(chm_tensor *tensor)
{
    if (tensor->quantisation) {
        tensor->range = chm_format_range(chm_quantised_format(tensor->quantisation));
        tensor->has_range = true;
    }
    return tensor->has_range;
}

static void infer_input(chm_job *job, chm_tensor *tensor, bool audio)
{
    if (take_quantised_range(tensor))
        return;
    if (audio || tensor->reader_count + tensor->exported == 0)
        tensor->range = around_zero(1);
    else if (tensor->integer)
        tensor->range = chm_type_range(CHIMERA_INT32);
    else if (!chm_quantised_range(tensor, &tensor->range))
        ask_for_ranges(job, tensor);
    tensor->has_range = true;
}

bool chm_quantised_range(const chm_tensor *tensor, chm_range *range)
{
    chm_range all = {0, 0};
    for (size_t r = 0; r < tensor->reader_count; r++) {
        const chm_node *reader = tensor->readers[r];
        const chm_quantisation *quantisation = reader->outputs[0]->quantisation;
        bool rounds = chm_is_unary(reader, CHM_IDENTITY);
        if (!quantisation || !(rounds || chm_moves_data(reader)))
            return false;
        all = chm_hull(all, chm_format_range(chm_quantised_format(quantisation)));
    }
    if (tensor->exported || tensor->reader_count == 0)
        return false;
    *range = all;
    return true;
}

/* A bound on a sum of products is far too wide. FixedPoint32 has the bits for one such, but the
 * next layer would make it useless. `loose` marks the tensors whose bound rests on one. */
static void infer_node(chm_job *job, const chm_node *node, bool *loose)
{
    bool weighted = chm_traits_of(node)->layer, from_loose = false;
    for (size_t i = 0; i < node->input_count; i++)
        from_loose |= (i == 0 || node->inputs[i]) && loose[node->inputs[i]->id];
    if (weighted && from_loose)
        ask_for_ranges(job, node->inputs[0]);
    bool bounded = chm_traits_of(node)->bounded;
    for (size_t i = 0; i < node->output_count; i++) {
        chm_tensor *tensor = node->outputs[i];
        if (take_quantised_range(tensor))
            continue;
        if (!chm_interval_of(node, i, &tensor->range))
            ask_for_ranges(job, tensor);
        tensor->has_range = true;
        loose[tensor->id] = weighted || node->kind == CHM_CUSTOM || (from_loose && !bounded);
    }
}

/* A front end's history is the start of the model's input, whose range a file may give. */
static void take_range_of_window(chm_tensor *history)
{
    const chm_node *node = chm_sole_reader(history);
    if (history->has_range || !node || node->kind != CHM_CONCAT)
        return;
    const chm_tensor *all = node->outputs[0], *window = all;
    for (size_t r = 0; r < all->reader_count && !window->has_range; r++)
        window = all->readers[r]->kind == CHM_VIEW ? all->readers[r]->outputs[0] : all;
    history->has_range = window->has_range;
    history->range = chm_hull(window->range, (chm_range){0, 0});
}

void chm_infer_ranges(chm_graph *graph)
{
    bool *loose = chm_alloc(graph->job, graph->tensor_count, sizeof *loose);
    for (size_t i = 0; i < graph->input_count; i++)
        infer_input(graph->job, graph->inputs[i].tensor, graph->inputs[i].sample_rate != 0);
    for (size_t i = 0; i < graph->state_count; i++) {
        if (graph->idle_runs)
            take_range_of_window(graph->states[i].value);
        infer_input(graph->job, graph->states[i].value, false);
    }
    for (const chm_node *node = graph->first; node; node = node->next)
        infer_node(graph->job, node, loose);
    chm_release(loose);
}
