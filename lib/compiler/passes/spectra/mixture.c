#include "lib/compiler/passes/spectra/mixture.h"

enum {
    MAX_VISITS = 32 /* nodes crossed for one element */
};

static bool mix(chm_mixture *m, const chm_tensor *x, int64_t index, double weight);

static bool add_element(chm_mixture *m, int64_t index, double weight)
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

static bool mix_view(chm_mixture *m, const chm_node *node, int64_t index, double weight)
{
    const chm_view *view = &node->as.view;
    int64_t from = view->offset;
    for (int axis = view->shape.rank - 1; axis >= 0; index /= view->shape.dims[axis--])
        from += index % view->shape.dims[axis] * view->strides[axis];
    return mix(m, node->inputs[0], from, weight);
}

static bool mix_pad(chm_mixture *m, const chm_node *node, int64_t index, double weight)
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

static bool mix_concat(chm_mixture *m, const chm_node *node, int64_t index, double weight)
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
static bool mix_conv(chm_mixture *m, const chm_node *node, int64_t index, double weight)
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

static bool mix_gather(chm_mixture *m, const chm_node *node, int64_t index, double weight)
{
    const chm_tensor *x = node->inputs[0], *picks = node->inputs[1];
    const int64_t inner = (int64_t)chm_span(&x->shape, node->as.axis + 1, x->shape.rank);
    const int64_t length = x->shape.dims[node->as.axis], count = (int64_t)chm_count(picks);
    if (!picks->data)
        return false;
    const int64_t at =
        (int64_t)chm_gathered_position(picks->data[index / inner % count], (size_t)length);
    return mix(m, x, (index / inner / count * length + at) * inner + index % inner, weight);
}

/* A product with a constant, such as a window. */
static bool mix_product(chm_mixture *m, const chm_node *node, int64_t index, double weight)
{
    const bool swapped = node->inputs[0]->data;
    const chm_tensor *x = node->inputs[swapped], *factors = node->inputs[!swapped];
    const chm_shape *shape = &node->outputs[0]->shape;
    if (!factors->data || !chm_same_shape(&x->shape, shape))
        return false;
    int64_t strides[CHM_MAX_RANK], at = 0, rest = index;
    chm_broadcast_strides(&factors->shape, strides);
    for (int axis = shape->rank - 1; axis >= 0; rest /= shape->dims[axis--])
        at += rest % shape->dims[axis] * strides[axis];
    return mix(m, x, index, weight * factors->data[at]);
}

static bool mix_arithmetic(chm_mixture *m, const chm_node *node, int64_t index, double weight)
{
    chm_tensor *x;
    chm_unary f;
    if (chm_as_function(node, &x, &f))
        return f.function == CHM_AFFINE && f.beta == 0 && mix(m, x, index, weight * f.alpha);
    if (chm_is_binary(node, CHM_MUL))
        return mix_product(m, node, index, weight);
    return node->kind == CHM_BINARY && (node->as.binary == CHM_ADD || node->as.binary == CHM_SUB) &&
           chm_same_shape(&node->inputs[0]->shape, &node->inputs[1]->shape) &&
           mix(m, node->inputs[0], index, weight) &&
           mix(m, node->inputs[1], index, node->as.binary == CHM_ADD ? weight : -weight);
}

/* Adds `weight` times an element of x; false if that is no such sum. */
static bool mix(chm_mixture *m, const chm_tensor *x, int64_t index, double weight)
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
    case CHM_GATHER:
        return mix_gather(m, node, index, weight);
    case CHM_CONV:
        return mix_conv(m, node, index, weight);
    default:
        return mix_arithmetic(m, node, index, weight);
    }
}

bool chm_mix(chm_mixture *m, const chm_tensor *source, const chm_tensor *x, int64_t index)
{
    *m = (chm_mixture){.source = source};
    return mix(m, x, index, 1);
}

static chm_tensor *first_variable(const chm_node *node)
{
    for (size_t i = 0; node && i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->data)
            return node->inputs[i];
    return NULL;
}

int chm_list_sources(const chm_tensor *x, chm_tensor *sources[CHM_MAX_SOURCES])
{
    int count = 0;
    for (chm_tensor *source = first_variable(x->producer); source && count < CHM_MAX_SOURCES;
         source = first_variable(source->producer))
        sources[count++] = source;
    return count;
}
