/* Layers of every kind of node, in odd shapes. */
#include "test/compiler/random_maker.h"

static chm_tensor *weights(maker *m, chm_shape shape)
{
    double bound = sqrt(3.0 / (double)chm_span(&shape, 1, shape.rank));
    chm_tensor *w = constant(m, shape, -bound, bound);
    if (!m->quantising)
        return w;
    chimera_type type = one_in(m, 4) ? CHIMERA_UINT8 : CHIMERA_INT8;
    int32_t zero = type == CHIMERA_UINT8 ? 131 : 0;
    return chm_quantised(m->graph, w, chm_quantisation_new(m->graph->job, type, bound / 127, zero));
}

static chm_tensor *maybe_bias(maker *m, int64_t count)
{
    return one_in(m, 3) ? NULL : constant(m, CHM_SHAPE(count), -0.5, 0.5);
}

/* ---- Layers that move data ---- */

static chm_tensor *transpose(maker *m, chm_tensor *x)
{
    int from = between(m, 0, 3);
    return chm_move_axis(m->graph, x, from, between(m, 1, 3));
}

static chm_tensor *reshape(maker *m, chm_tensor *x)
{
    chm_shape shape = x->shape;
    int axis = between(m, 0, 2);
    int64_t joined = shape.dims[axis] * shape.dims[axis + 1], factor = between(m, 1, 6);
    shape.dims[axis] = joined % factor ? 1 : factor;
    shape.dims[axis + 1] = joined / shape.dims[axis];
    return chm_reshape(m->graph, x, shape);
}

static chm_tensor *slice(maker *m, chm_tensor *x)
{
    int axis = between(m, 0, 3), step = one_in(m, 3) ? 2 : 1;
    int64_t length = x->shape.dims[axis], start = between(m, 0, length / 2);
    int64_t count = between(m, 1, (length - start + step - 1) / step);
    if (one_in(m, 5))
        return chm_slice(m->graph, x, axis, length - 1 - start, count, -step);
    return chm_slice(m->graph, x, axis, start, count, step);
}

/* The earliest tensor of x's shape, which may be x. */
static chm_tensor *partner(maker *m, chm_tensor *x)
{
    for (int i = 0; i < m->made_count; i++)
        if (chm_same_shape(&m->made[i]->shape, &x->shape))
            return m->made[i];
    return x;
}

static chm_tensor *concat(maker *m, chm_tensor *x)
{
    int axis = between(m, 0, 3);
    chm_shape thin = x->shape;
    thin.dims[axis] = 1;
    chm_tensor *parts[] = {x, partner(m, x), constant(m, thin, -1, 1)};
    return chm_concat(m->graph, parts, (size_t)between(m, 2, 3), axis);
}

static chm_tensor *pad(maker *m, chm_tensor *x)
{
    chm_pad amounts = {.value = one_in(m, 2) ? 0 : 0.75};
    for (int axis = 1; axis < (one_in(m, 2) ? 3 : 4); axis++) {
        amounts.before[axis] = between(m, 0, x->shape.dims[axis] > 2 ? 2 : 0);
        amounts.after[axis] = between(m, 0, x->shape.dims[axis] > 2 ? 2 : 0);
    }
    chm_pad_mode mode = one_in(m, 2) ? CHM_PAD_CONSTANT : (chm_pad_mode)between(m, 0, CHM_PAD_WRAP);
    return chm_padded(m->graph, x, &amounts, mode);
}

/* A gather, or a linear interpolation. */
static chm_tensor *resample(maker *m, chm_tensor *x)
{
    int axis = between(m, 1, 3), count = between(m, 1, 12);
    bool whole = one_in(m, 2);
    double positions[12];
    for (int i = 0; i < count; i++) {
        positions[i] = uniform(m, 0, (double)x->shape.dims[axis]);
        positions[i] = whole ? floor(positions[i]) : positions[i];
    }
    return chm_resample(m->graph, x, axis, positions, (size_t)count);
}

/* ---- Elementwise layers ---- */

static chm_tensor *unary(maker *m, chm_tensor *x)
{
    static const chm_unary choices[] = {
        {CHM_CLIP, 0, INFINITY}, {CHM_CLIP, -0.5, 6},  {CHM_AFFINE, -0.7, 0.3}, {CHM_LEAKY, 0.2, 0},
        {CHM_ELU, 1, 0},         {CHM_ABS, 0, 0},      {CHM_SIN, 0, 0},         {CHM_ERF, 0, 0},
        {CHM_TANH, 0, 0},        {CHM_SIGMOID, 0, 0},  {CHM_SOFTPLUS, 0, 0},    {CHM_GELU, 0, 0},
        {CHM_HARD_SWISH, 0, 0},  {CHM_AFFINE, 1.5, 0}, {CHM_IDENTITY, 0, 0},
    };
    return chm_apply(m->graph, x, choices[between(m, 0, sizeof choices / sizeof *choices - 1)]);
}

/* From 0.5 to 2.5. */
static chm_tensor *positive(maker *m, chm_tensor *x)
{
    return apply(m, apply(m, x, CHM_TANH, 0, 0), CHM_AFFINE, 1, 1.5);
}

static chm_tensor *singular(maker *m, chm_tensor *x)
{
    chm_function function = one_in(m, 2) ? CHM_POWER : one_in(m, 2) ? CHM_LOG : CHM_EXP;
    return apply(m, positive(m, x), function, between(m, -2, 4) / 2.0, 0);
}

static chm_tensor *binary(maker *m, chm_tensor *x)
{
    chm_operator binary = one_in(m, 3) ? CHM_ADD : (chm_operator)between(m, CHM_ADD, CHM_PRELU);
    chm_tensor *other = partner(m, x);
    if (one_in(m, 2)) {
        chm_shape shape = x->shape;
        for (int axis = 0; axis < 4; axis++)
            shape.dims[axis] = one_in(m, 4) == (axis == 3) ? 1 : shape.dims[axis];
        other = constant(m, shape, -1, 1);
    } else if (one_in(m, 3)) {
        other = chm_reduced(m->graph, other, CHM_MEAN, (unsigned)between(m, 1, 15), false);
    }
    if (binary != CHM_DIV && binary != CHM_POW && one_in(m, 3))
        return chm_combine(m->graph, binary, other, x);
    if (binary == CHM_DIV || binary == CHM_POW)
        other = positive(m, other);
    return chm_combine(m->graph, binary, binary == CHM_POW ? positive(m, x) : x, other);
}

/* x where it is under a limit, otherwise the limit: a selection with no jump in it. */
static chm_tensor *selection(maker *m, chm_tensor *x)
{
    chm_tensor *limit = constant(m, CHM_SHAPE(1, 1, 1, x->shape.dims[3]), 0, 1);
    chm_tensor *excess = chm_combine(m->graph, CHM_SUB, x, limit);
    chm_tensor *over = chm_combine(m->graph, CHM_LESS, limit, x);
    return chm_combine(m->graph, CHM_SUB, x, chm_combine(m->graph, CHM_MASK, excess, over));
}

chm_tensor *quantise(maker *m, chm_tensor *x)
{
    bool is_signed = one_in(m, 2);
    int32_t zero = between(m, -20, 20) + (is_signed ? 0 : 128);
    const chm_quantisation *quantisation =
        chm_quantisation_new(m->graph->job, is_signed ? CHIMERA_INT8 : CHIMERA_UINT8,
                             (float)uniform(m, 0.01, 0.03), zero);
    m->has_quantisations = true;
    x = chm_quantised(m->graph, x, quantisation);
    if (!one_in(m, 3))
        return x;
    double *table = chm_alloc(m->graph->job, 256, sizeof *table);
    for (int i = 0; i < 256; i++)
        table[i] = sin(i / 40.0);
    return chm_look_up(m->graph, x, table);
}

/* ---- Layers that mix values ---- */

static chm_tensor *reduce(maker *m, chm_tensor *x)
{
    int axis = between(m, 0, 3);
    unsigned axes = 1U << axis | 1U << between(m, axis, 3);
    chm_reduction reduction = (chm_reduction)between(m, CHM_SUM, CHM_SMALLEST);
    chm_tensor *y = chm_reduced(m->graph, x, reduction, axes, false);
    double share = (double)chm_count(y) / (double)chm_count(x);
    return reduction == CHM_SUM ? apply(m, y, CHM_AFFINE, share, 0) : y;
}

/* x less its largest value, which is found by index. */
static chm_tensor *below_peak(maker *m, chm_tensor *x)
{
    chm_tensor *all = chm_reshape(m->graph, x, CHM_SHAPE((int64_t)chm_count(x)));
    chm_tensor *index = chm_reduced(m->graph, all, CHM_ARGMAX, 1, one_in(m, 2));
    return chm_combine(m->graph, CHM_SUB, x, chm_gather(m->graph, all, index, 0));
}

static chm_window window_over(maker *m, const chm_tensor *x)
{
    chm_window window;
    for (int i = 0; i < 2; i++) {
        int64_t length = x->shape.dims[1 + i];
        window.size[i] = between(m, 1, length < 4 ? length : 4);
        window.stride[i] = one_in(m, 2) ? 1 : between(m, 1, 3);
        window.dilation[i] = 2 * window.size[i] <= length && one_in(m, 5) ? 2 : 1;
        bool padded = one_in(m, 2);
        window.before[i] = padded ? (window.size[i] - 1) / 2 : 0;
        window.after[i] = padded ? window.size[i] / 2 : 0;
    }
    return window;
}

static chm_tensor *pool(maker *m, chm_tensor *x)
{
    chm_pool shape = {.window = window_over(m, x)};
    shape.average = one_in(m, 2);
    shape.count_padding = shape.average && one_in(m, 2);
    return chm_pooled(m->graph, x, &shape);
}

static chm_tensor *conv(maker *m, chm_tensor *x)
{
    int64_t channels = x->shape.dims[3];
    chm_conv shape = {.window = window_over(m, x)};
    shape.groups = one_in(m, 3) ? channels : channels % 2 == 0 && one_in(m, 3) ? 2 : 1;
    int64_t filters = shape.groups * between(m, 1, shape.groups > 2 ? 2 : 20);
    const int64_t *size = shape.window.size;
    chm_tensor *w = weights(m, CHM_SHAPE(filters, size[0], size[1], channels / shape.groups));
    chm_tensor *bias = maybe_bias(m, filters);
    if (chm_count(x) < 2000 && one_in(m, 6))
        return chm_convolve_transposed(m->graph, x, w, bias, &shape);
    return chm_convolve(m->graph, x, w, bias, &shape);
}

chm_tensor *dense_to(maker *m, chm_tensor *x, int64_t outputs)
{
    chm_tensor *w = weights(m, CHM_SHAPE(outputs, chm_last_dim(x)));
    return chm_dense(m->graph, x, w, maybe_bias(m, outputs));
}

static chm_tensor *dense(maker *m, chm_tensor *x)
{
    return dense_to(m, x, between(m, 1, 40));
}

static chm_tensor *residual(maker *m, chm_tensor *x)
{
    return chm_combine(m->graph, CHM_ADD, dense_to(m, unary(m, dense(m, x)), x->shape.dims[3]), x);
}

/* As a channels-first model has it: a convolution, a scale for each channel, and an activation. */
static chm_tensor *channels_first(maker *m, chm_tensor *x)
{
    x = chm_move_axis(m->graph, conv(m, chm_move_axis(m->graph, x, 1, 3)), 3, 1);
    for (chm_operator binary = CHM_MUL; one_in(m, 2); binary = CHM_ADD)
        x = chm_combine(m->graph, binary, x,
                        constant(m, CHM_SHAPE(1, x->shape.dims[1], 1, 1), -1, 1));
    x = unary(m, x);
    if (one_in(m, 2))
        return x;
    return chm_move_axis(m->graph, pool(m, chm_move_axis(m->graph, x, 1, 3)), 3, 1);
}

static chm_tensor *halves(maker *m, chm_tensor *x)
{
    int64_t half = between(m, 1, 18);
    x = dense_to(m, x, 2 * half);
    chm_tensor *first = chm_slice(m->graph, x, 3, 0, half, 1);
    return chm_combine(m->graph, CHM_MAX, first, chm_slice(m->graph, x, 3, half, half, 1));
}

static chm_tensor *softmax(maker *m, chm_tensor *x)
{
    int axis = between(m, 1, 3);
    return chm_softmax_along(m->graph, x, axis, (chm_softmax){1, one_in(m, 3)});
}

static chm_tensor *norm(maker *m, chm_tensor *x)
{
    chm_shape row = CHM_SHAPE(x->shape.dims[3]);
    chm_tensor *gain = one_in(m, 3) ? NULL : constant(m, row, 0.5, 1.5);
    chm_tensor *bias = maybe_bias(m, row.dims[0]);
    return chm_normalise(m->graph, x, gain, bias, (chm_norm){0.05, one_in(m, 3)});
}

static chm_tensor *spelt_out_norm(maker *m, chm_tensor *x)
{
    unsigned axes = one_in(m, 3) ? 12 : 8;
    if (one_in(m, 2))
        x = chm_combine(m->graph, CHM_SUB, x, chm_reduced(m->graph, x, CHM_MEAN, axes, false));
    chm_tensor *power = chm_reduced(m->graph, apply(m, x, CHM_POWER, 2, 0), CHM_MEAN, axes, false);
    chm_tensor *spread = apply(m, apply(m, power, CHM_AFFINE, 1, 0.2), CHM_POWER, 0.5, 0);
    return chm_combine(m->graph, CHM_DIV, x, spread);
}

/* Scores alone, or all of attention. */
static chm_tensor *attention(maker *m, chm_tensor *x)
{
    if (x->shape.dims[2] > 64)
        return dense(m, x);
    int64_t depth = between(m, 1, 20);
    chm_tensor *q = dense_to(m, x, depth);
    chm_tensor *k = chm_move_axis(m->graph, dense_to(m, x, depth), 3, 2);
    chm_tensor *scores =
        apply(m, chm_matmul(m->graph, q, k), CHM_AFFINE, 0.5 / sqrt((double)depth), 0);
    if (one_in(m, 3))
        return scores;
    chm_tensor *shares = chm_softmax_along(m->graph, scores, 3, (chm_softmax){1, false});
    return chm_matmul(m->graph, shares, dense_to(m, x, depth));
}

static chm_tensor *recurrent(maker *m, chm_tensor *x)
{
    chm_recurrent kind = {.cell = (chm_cell)between(m, CHM_LSTM, CHM_RNN)};
    kind.reverse = one_in(m, 3);
    kind.linear_before_reset = kind.cell == CHM_GRU && one_in(m, 2);
    const int64_t *dims = x->shape.dims;
    int64_t units = between(m, 1, 18);
    int64_t gates = units * (kind.cell == CHM_LSTM ? 4 : kind.cell == CHM_GRU ? 3 : 1);
    x = chm_reshape(m->graph, x, CHM_SHAPE(dims[0] * dims[1], dims[2], dims[3]));
    chm_tensor *inputs[5] = {dense_to(m, x, gates)};
    inputs[1] =
        constant(m, CHM_SHAPE(gates, units), -0.5 / sqrt((double)units), 0.5 / sqrt((double)units));
    chm_tensor *y = chm_recur(m->graph, inputs, kind)->outputs[0];
    return chm_reshape(m->graph, y, CHM_SHAPE(dims[0], dims[1], dims[2], units));
}

static chm_tensor *fourier(maker *m, chm_tensor *x)
{
    int64_t samples = (int64_t)chm_span(&x->shape, 1, 4);
    int64_t length = one_in(m, 2) ? 16 : between(m, 4, 24);
    if (samples < length)
        return dense(m, x);
    x = chm_reshape(m->graph, x, CHM_SHAPE(x->shape.dims[0], samples));
    chm_tensor *window = constant(m, CHM_SHAPE(length), 0.1, 0.4);
    return chm_short_time_fourier(m->graph, x, window, between(m, length / 2, length));
}

/* ---- Layers that models of signals have, along either of the middle axes ---- */

static chm_tensor *causal_conv(maker *m, chm_tensor *x)
{
    const int axis = between(m, 0, 1);
    chm_conv shape = {{{1, 1}, {1, 1}, {1, 1}, {0}, {0}}, .groups = 1};
    chm_window *w = &shape.window;
    w->size[axis] = between(m, 2, 3);
    w->dilation[axis] = between(m, 1, 4);
    const int64_t reach = chm_window_extent(w, axis) - 1, length = x->shape.dims[1 + axis];
    if (reach < length && one_in(m, 2)) {
        chm_pad amounts = {0};
        amounts.before[1 + axis] = reach;
        x = chm_padded(m->graph, x, &amounts, (chm_pad_mode)between(m, 0, CHM_PAD_SYMMETRIC));
    } else {
        w->before[axis] = reach;
        w->after[axis] = one_in(m, 2) ? reach : 0;
    }
    const int64_t filters = one_in(m, 2) ? x->shape.dims[3] : between(m, 1, 12);
    x = chm_convolve(m->graph, x,
                     weights(m, CHM_SHAPE(filters, w->size[0], w->size[1], x->shape.dims[3])),
                     maybe_bias(m, filters), &shape);
    return chm_slice(m->graph, x, 1 + axis, 0, length, 1);
}

/* The first step, and then each less a share of the one before. */
static chm_tensor *emphasis(maker *m, chm_tensor *x)
{
    const int axis = between(m, 1, 2);
    const int64_t rest = x->shape.dims[axis] - 1;
    if (rest < 1)
        return x;
    chm_tensor *before = apply(m, chm_slice(m->graph, x, axis, 0, rest, 1), CHM_AFFINE, 0.9, 0);
    chm_tensor *parts[] = {
        chm_slice(m->graph, x, axis, 0, 1, 1),
        chm_combine(m->graph, CHM_SUB, chm_slice(m->graph, x, axis, 1, rest, 1), before)};
    return chm_concat(m->graph, parts, 2, axis);
}

static chm_tensor *upsample(maker *m, chm_tensor *x)
{
    const int axis = between(m, 1, 2), factor = between(m, 2, 3);
    const size_t count = (size_t)(x->shape.dims[axis] * factor);
    const bool nearest = one_in(m, 2);
    double *positions = chm_alloc(m->graph->job, count, sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i] = nearest ? floor((double)i / factor) : ((double)i + 0.5) / factor - 0.5;
    return chm_resample(m->graph, x, axis, positions, count);
}

static chm_tensor *swap_middle_axes(maker *m, chm_tensor *x)
{
    return chm_move_axis(m->graph, x, 1, 2);
}

static chm_tensor *self_gate(maker *m, chm_tensor *x)
{
    chm_tensor *level = chm_reduced(m->graph, x, CHM_MEAN, one_in(m, 2) ? 4 : 2, false);
    return chm_combine(m->graph, CHM_MUL, x, apply(m, level, CHM_SIGMOID, 0, 0));
}

chm_tensor *random_signal_layer(maker *m, chm_tensor *x)
{
    static chm_tensor *(*const local[])(maker *, chm_tensor *) = {
        causal_conv, causal_conv, conv,      conv,      conv,
        pool,        pool,        pad,       emphasis,  upsample,
        unary,       residual,    recurrent, self_gate, halves,
        norm,        concat,      binary,    dense,     swap_middle_axes,
    };
    if (one_in(m, 6))
        return random_layer(m, x);
    return local[between(m, 0, sizeof local / sizeof *local - 1)](m, x);
}

static chm_tensor *(*const layers[])(maker *, chm_tensor *) = {
    transpose,      reshape,        slice,      concat,  pad,       resample,  unary,
    unary,          singular,       binary,     binary,  binary,    selection, quantise,
    reduce,         pool,           conv,       conv,    conv,      dense,     halves,
    residual,       softmax,        norm,       fourier, attention, recurrent, channels_first,
    channels_first, spelt_out_norm, below_peak,
};

chm_tensor *random_layer(maker *m, chm_tensor *x)
{
    return layers[between(m, 0, sizeof layers / sizeof *layers - 1)](m, x);
}
