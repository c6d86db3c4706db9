#include "lib/compiler/tflite/cells.h"

#include "lib/compiler/ir/make.h"

enum {
    MAX_TERMS = 64 /* in the sums of all gates */
};

/* ---- Values: `units` adjacent columns of a tensor with a row for each sequence ---- */

typedef chm_tfl_place value; /* with no tensor, it matches nothing */

typedef struct matcher {
    chm_graph *graph;
    chm_tfl_cell *cell;
    chm_tensor *h;
    value reset; /* a GRU's, before its sigmoid */
    int terms;
} matcher;

/* Where rows of `width` come from, if they are evenly spaced there. */
static bool rows_of(const matcher *m, value v, size_t width, value *origin, size_t *pitch)
{
    const size_t batch = m->cell->batch, own_pitch = v.tensor ? chm_count(v.tensor) / batch : 0;
    if (!v.tensor || own_pitch * batch != chm_count(v.tensor) || v.first + width > own_pitch)
        return false;
    *origin = chm_tfl_origin(v, width);
    *pitch = chm_count(origin->tensor);
    for (size_t b = 1; b < batch; b++) {
        const value row = chm_tfl_origin((value){v.tensor, v.first + b * own_pitch}, width);
        *pitch = b == 1 && row.first >= origin->first ? row.first - origin->first : *pitch;
        if (row.tensor != origin->tensor || row.first != origin->first + b * *pitch)
            return false;
    }
    return true;
}

static value resolved(const matcher *m, value v)
{
    size_t pitch;
    const bool whole = rows_of(m, v, m->cell->units, &v, &pitch) &&
                       pitch * m->cell->batch == chm_count(v.tensor) &&
                       v.first + m->cell->units <= pitch;
    return whole ? v : (value){0};
}

static bool same(value a, value b)
{
    return a.tensor && a.tensor == b.tensor && a.first == b.first;
}

static bool is_whole(value v, const chm_tensor *tensor)
{
    return v.tensor == tensor && v.first == 0;
}

static const chm_node *producer_of(value v)
{
    const chm_node *node = v.tensor ? v.tensor->producer : NULL;
    return node && chm_is_unrounded(v.tensor) && !chm_clamps(node) ? node : NULL;
}

/* Of an elementwise node that makes `v`. */
static value operand(const matcher *m, value v, chm_tensor *input)
{
    return chm_count(input) == chm_count(v.tensor) ? resolved(m, (value){input, v.first})
                                                   : (value){0};
}

/* x, if `v` is that function of it. */
static value argument_of(const matcher *m, value v, chm_unary function)
{
    chm_tensor *x;
    chm_unary found;
    const bool is = producer_of(v) && chm_as_function(v.tensor->producer, &x, &found) &&
                    found.function == function.function && found.alpha == function.alpha &&
                    found.beta == function.beta;
    return is ? operand(m, v, x) : (value){0};
}

static value under_sigmoid(const matcher *m, value v)
{
    return argument_of(m, v, (chm_unary){.function = CHM_SIGMOID});
}

static value under_tanh(const matcher *m, value v)
{
    return argument_of(m, v, (chm_unary){.function = CHM_TANH});
}

static value side_of(const matcher *m, value v, chm_operator binary, int side)
{
    const chm_node *node = producer_of(v);
    return node && chm_is_binary(node, binary) ? operand(m, v, node->inputs[side]) : (value){0};
}

/* For sigmoid(gate) * x, in either order, gives x. */
static value gated(const matcher *m, value v, value *gate)
{
    for (int side = 0; side < 2; side++) {
        *gate = under_sigmoid(m, side_of(m, v, CHM_MUL, side));
        if (gate->tensor)
            return side_of(m, v, CHM_MUL, !side);
    }
    return (value){0};
}

/* ---- The sums under the gates ---- */

static void add_rows(double *sums, const chm_tensor *rows, size_t first, size_t count, size_t width)
{
    for (size_t i = 0; rows && i < count * width; i++)
        sums[i] += rows->data[first * width + i];
}

static bool add_input_product(matcher *m, const chm_node *dense, size_t first, size_t gate)
{
    chm_tfl_cell *cell = m->cell;
    const size_t depth = (size_t)chm_last_dim(dense->inputs[0]);
    value x;
    size_t pitch;
    if (!rows_of(m, (value){dense->inputs[0], 0}, depth, &x, &pitch) || x.tensor->producer)
        return false;
    if (!cell->weights) {
        cell->x = x;
        cell->pitch = pitch;
        cell->depth = depth;
        cell->weights = chm_folded_values(m->graph, cell->gates * cell->units * depth);
    }
    if (!same(x, cell->x) || pitch != cell->pitch || depth != cell->depth)
        return false;
    add_rows(cell->weights + gate * cell->units * depth, dense->inputs[1], first, cell->units,
             depth);
    return true;
}

/* What the state meets on its way into a GRU's third gate. */
typedef enum resetting {
    UNRESET,
    TO_BE_RESET, /* the reset gate is still to come */
    UNDER_RESET  /* this sum is multiplied by it */
} resetting;

static bool use_reset(matcher *m, value gate, bool after_product)
{
    if (m->reset.tensor)
        return false;
    m->reset = gate;
    m->cell->kind.linear_before_reset = after_product;
    return true;
}

static bool add_product(matcher *m, const chm_node *dense, size_t first, size_t gate,
                        resetting reset)
{
    chm_tfl_cell *cell = m->cell;
    const size_t units = cell->units;
    if (chm_count(dense->inputs[0]) != cell->batch * (size_t)chm_last_dim(dense->inputs[0]))
        return false;
    add_rows(reset == UNDER_RESET ? cell->reset_bias : cell->bias + gate * units, dense->inputs[2],
             first, units, 1);
    value source = (size_t)chm_last_dim(dense->inputs[0]) == units
                       ? resolved(m, (value){dense->inputs[0], 0})
                       : (value){0},
          r;
    if (reset == TO_BE_RESET ? !(is_whole(gated(m, source, &r), m->h) && use_reset(m, r, false))
                             : !is_whole(source, m->h))
        return reset != UNDER_RESET && add_input_product(m, dense, first, gate);
    add_rows(cell->recurrent + gate * units * units, dense->inputs[1], first, units, units);
    return true;
}

/* A constant that is the same for every sequence. */
static bool add_constant(const matcher *m, value v, const chm_tensor *constant, double *bias)
{
    const size_t width = chm_count(v.tensor) / m->cell->batch, count = chm_count(constant);
    if (count != 1 && (count != width || (size_t)chm_last_dim(constant) != width))
        return false;
    for (size_t i = 0; i < m->cell->units; i++)
        bias[i] += constant->data[count == 1 ? 0 : v.first + i];
    return true;
}

/* Adds the terms of `v` to a gate's weights and bias. */
static bool add_sum(matcher *m, value v, size_t gate, resetting reset)
{
    const chm_node *node = producer_of(v);
    if (!node || ++m->terms > MAX_TERMS)
        return false;
    if (node->kind == CHM_DENSE)
        return add_product(m, node, v.first, gate, reset);
    if (!chm_is_binary(node, CHM_ADD)) {
        value r, inner = gated(m, v, &r);
        return reset == TO_BE_RESET && inner.tensor && use_reset(m, r, true) &&
               add_sum(m, inner, gate, UNDER_RESET);
    }
    double *bias =
        reset == UNDER_RESET ? m->cell->reset_bias : m->cell->bias + gate * m->cell->units;
    for (int side = 0; side < 2; side++) {
        chm_tensor *term = node->inputs[side];
        if (!(term->data ? add_constant(m, v, term, bias)
                         : add_sum(m, operand(m, v, term), gate, reset)))
            return false;
    }
    return true;
}

static void start_cell(matcher *m, chm_cell kind, size_t gates)
{
    chm_tfl_cell *cell = m->cell;
    cell->kind.cell = kind;
    cell->gates = gates;
    cell->recurrent = chm_folded_values(m->graph, gates * cell->units * cell->units);
    cell->bias = chm_folded_values(m->graph, gates * cell->units);
    cell->reset_bias = chm_folded_values(m->graph, cell->units);
}

/* ---- The cells ---- */

/* c = sigmoid(f) * c + sigmoid(i) * tanh(g), and h = sigmoid(o) * tanh(c). */
static bool match_lstm(matcher *m, value next)
{
    value gates[4];
    const value c = under_tanh(m, gated(m, next, &gates[1]));
    for (int side = 0; side < 2; side++) {
        const value old = gated(m, side_of(m, c, CHM_ADD, side), &gates[2]);
        gates[3] = under_tanh(m, gated(m, side_of(m, c, CHM_ADD, !side), &gates[0]));
        if (!old.tensor || old.tensor->producer || !gates[3].tensor)
            continue;
        m->cell->c = old.tensor;
        m->cell->next_c = c;
        start_cell(m, CHM_LSTM, 4);
        bool sums =
            chm_count(old.tensor) == chm_count(m->h) && chm_count(c.tensor) == chm_count(m->h);
        for (size_t i = 0; sums && i < 4; i++)
            sums = add_sum(m, gates[i], i, UNRESET);
        return sums;
    }
    return false;
}

/* h = sigmoid(z) * h + (1 - sigmoid(z)) * tanh(n). */
static bool match_gru(matcher *m, value next)
{
    for (int order = 0; order < 4; order++) {
        value z;
        const value kept = gated(m, side_of(m, next, CHM_ADD, order / 2), &z);
        const value fresh = side_of(m, next, CHM_ADD, !(order / 2));
        const value rest =
            argument_of(m, side_of(m, fresh, CHM_MUL, order % 2), (chm_unary){CHM_AFFINE, -1, 1});
        const value n = under_tanh(m, side_of(m, fresh, CHM_MUL, !(order % 2)));
        if (is_whole(kept, m->h) && same(under_sigmoid(m, rest), z) && n.tensor) {
            start_cell(m, CHM_GRU, 3);
            return add_sum(m, n, 2, TO_BE_RESET) && add_sum(m, m->reset, 1, UNRESET) &&
                   add_sum(m, z, 0, UNRESET);
        }
    }
    return false;
}

static bool match_rnn(matcher *m, value next)
{
    start_cell(m, CHM_RNN, 1);
    return add_sum(m, under_tanh(m, next), 0, UNRESET);
}

bool chm_tfl_match_cell(chm_graph *graph, chm_tensor *h, chm_tensor *next, chm_tfl_cell *cell)
{
    if (h->shape.rank != 2 || chm_count(h) == 0 || !chm_same_shape(&h->shape, &next->shape))
        return false;
    *cell = (chm_tfl_cell){.batch = (size_t)h->shape.dims[0], .units = (size_t)h->shape.dims[1]};
    matcher m = {graph, cell, h, {0}, 0};
    const value v = resolved(&m, (value){next, 0});
    const chm_node *last = producer_of(v);
    if (!last)
        return false;
    const bool matched = chm_is_unary(last, CHM_TANH)   ? match_rnn(&m, v)
                         : chm_is_binary(last, CHM_ADD) ? match_gru(&m, v)
                                                        : match_lstm(&m, v);
    return matched && cell->weights;
}
