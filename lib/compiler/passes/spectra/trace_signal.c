/* Finds the padding, gain and pre-emphasis in front of a Fourier transform. */
#include "lib/compiler/passes/spectra/spectral.h"

#include <math.h>

enum {
    MAX_SOURCES = 12, /* tensors tried, going back from the transform */
    MAX_VISITS = 32   /* nodes crossed for one element */
};

/* One element, as a weighted sum of at most two elements of the source. */
typedef struct mixture {
    const chm_tensor *source;
    int visits;
    int count;
    int64_t indices[2];
    double weights[2];
} mixture;

static bool mix(mixture *m, const chm_tensor *x, int64_t index, double weight);

static bool add_element(mixture *m, int64_t index, double weight)
{
    int at = 0;
    while (at < m->count && m->indices[at] != index)
        at++;
    if (at == 2)
        return false;
    m->count += at == m->count;
    m->indices[at] = index;
    m->weights[at] += weight;
    return true;
}

static bool mix_view(mixture *m, const chm_node *node, int64_t index, double weight)
{
    const chm_view *view = &node->as.view;
    int64_t from = view->offset;
    for (int axis = view->shape.rank - 1; axis >= 0; index /= view->shape.dims[axis--])
        from += index % view->shape.dims[axis] * view->strides[axis];
    return mix(m, node->inputs[0], from, weight);
}

static bool mix_pad(mixture *m, const chm_node *node, int64_t index, double weight)
{
    const chm_shape *inner = &node->inputs[0]->shape, *outer = &node->outputs[0]->shape;
    int64_t from = 0, stride = 1;
    for (int axis = outer->rank - 1; axis >= 0; index /= outer->dims[axis--]) {
        int64_t at = index % outer->dims[axis] - node->as.pad.before[axis];
        if (at < 0 || at >= inner->dims[axis])
            return node->as.pad.value == 0;
        from += at * stride;
        stride *= inner->dims[axis];
    }
    return mix(m, node->inputs[0], from, weight);
}

static bool mix_concat(mixture *m, const chm_node *node, int64_t index, double weight)
{
    const chm_shape *whole = &node->outputs[0]->shape;
    int64_t span = (int64_t)chm_span(whole, node->as.axis, whole->rank), at = index % span;
    for (size_t i = 0; i < node->input_count && i < MAX_VISITS; i++) {
        int64_t part = (int64_t)chm_span(&node->inputs[i]->shape, node->as.axis, whole->rank);
        if (at < part)
            return mix(m, node->inputs[i], index / span * part + at, weight);
        at -= part;
    }
    return false;
}

/* A filter along the rows of a single channel. */
static bool mix_conv(mixture *m, const chm_node *node, int64_t index, double weight)
{
    const chm_window *window = &node->as.conv.window;
    const chm_tensor *x = node->inputs[0], *taps = node->inputs[1], *bias = node->inputs[2];
    int64_t width = x->shape.dims[2], results = node->outputs[0]->shape.dims[2];
    if ((int64_t)chm_count(taps) != window->size[1] || x->shape.dims[1] != 1 || window->before[0] ||
        window->after[0] || (bias && bias->data[0] != 0))
        return false;
    for (int64_t tap = 0; tap < window->size[1]; tap++) {
        int64_t at =
            index % results * window->stride[1] + tap * window->dilation[1] - window->before[1];
        if (tap == MAX_VISITS ||
            (at >= 0 && at < width &&
             !mix(m, x, index / results * width + at, weight * taps->data[tap])))
            return false;
    }
    return true;
}

static bool mix_arithmetic(mixture *m, const chm_node *node, int64_t index, double weight)
{
    chm_tensor *x;
    chm_unary f;
    if (chm_as_function(node, &x, &f))
        return f.function == CHM_AFFINE && f.beta == 0 && mix(m, x, index, weight * f.alpha);
    return node->kind == CHM_BINARY && (node->as.binary == CHM_ADD || node->as.binary == CHM_SUB) &&
           chm_same_shape(&node->inputs[0]->shape, &node->inputs[1]->shape) &&
           mix(m, node->inputs[0], index, weight) &&
           mix(m, node->inputs[1], index, node->as.binary == CHM_ADD ? weight : -weight);
}

/* Adds `weight` times an element of x; false if that is no such sum. */
static bool mix(mixture *m, const chm_tensor *x, int64_t index, double weight)
{
    if (x == m->source)
        return add_element(m, index, weight);
    if (x->data)
        return x->data[index] == 0;
    const chm_node *node = x->producer;
    if (!node || !chm_is_unrounded(x) || chm_clamps(node) || ++m->visits > MAX_VISITS)
        return false;
    switch (node->kind) {
    case CHM_VIEW:
        return mix_view(m, node, index, weight);
    case CHM_PAD:
        return mix_pad(m, node, index, weight);
    case CHM_CONCAT:
        return mix_concat(m, node, index, weight);
    case CHM_CONV:
        return mix_conv(m, node, index, weight);
    default:
        return mix_arithmetic(m, node, index, weight);
    }
}

/* Removes an element from the sum, and returns its weight. */
static double remove_element(mixture *m, int64_t index)
{
    double weight = 0;
    for (int i = 0; i < m->count; i++) {
        if (m->indices[i] == index) {
            weight = m->weights[i];
            m->weights[i] = 0;
        }
    }
    return weight;
}

/* The first two samples of the first clip set the pattern, and all others must follow it. */
static bool comes_from(const chm_tensor *x, chm_signal *signal)
{
    int64_t clips = x->shape.dims[0], length = x->shape.dims[1];
    int64_t samples = (int64_t)chm_count(signal->source) / clips;
    for (int64_t i = 0; i < clips * length; i++) {
        mixture m = {.source = signal->source};
        if (!mix(&m, x, i, 1))
            return false;
        signal->before += i < length && i == signal->before && m.count == 0;
        int64_t n = i % length - signal->before, at = i / length * samples + n;
        if (n >= 0 && n < samples) {
            double now = remove_element(&m, at), previous = n ? remove_element(&m, at - 1) : 0;
            signal->gain = at == 0 ? now : signal->gain;
            signal->emphasis = at == 1 && n && now != 0 ? -previous / now : signal->emphasis;
            if (now == 0 || now != signal->gain || (n && -previous / now != signal->emphasis))
                return false;
        }
        if (m.weights[0] != 0 || m.weights[1] != 0)
            return false;
    }
    return samples * clips == (int64_t)chm_count(signal->source) && signal->gain != 0 &&
           isfinite(signal->gain) && fabs(signal->emphasis) <= 1;
}

static chm_tensor *first_variable(const chm_node *node)
{
    for (size_t i = 0; node && i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->data)
            return node->inputs[i];
    return NULL;
}

chm_signal chm_trace_signal(chm_tensor *x)
{
    chm_tensor *sources[MAX_SOURCES];
    int count = 0;
    for (chm_tensor *source = first_variable(x->producer); source && count < MAX_SOURCES;
         source = first_variable(source->producer))
        sources[count++] = source;
    while (count > 0) {
        chm_signal signal = {.source = sources[--count]};
        if (comes_from(x, &signal))
            return signal;
    }
    return (chm_signal){.source = x, .gain = 1};
}
