/* UNIDIRECTIONAL_SEQUENCE_LSTM, whose hidden and cell states last from run to run. */
#include "lib/compiler/tflite/converters.h"
#include "lib/compiler/tflite/exact.h"

#include <math.h>

/* Inputs. Each group of four is for the input, forget, cell and output gates. */
enum {
    INPUT_WEIGHTS = 1,
    RECURRENT_WEIGHTS = 5,
    PEEPHOLES = 9,
    BIASES = 12,
    PROJECTION = 16,
    HIDDEN_STATE = 18,
    CELL_STATE = 19,
    LAYER_NORMS = 20,
    INPUTS = 24
};

/* Options, and other numbers of the schema. */
enum {
    ACTIVATION = 0,
    CELL_CLIP = 1,
    TIME_MAJOR = 3,
    DIAGONAL = 5,
    TANH = 4,
    HIDDEN_INTERMEDIATE = 4
};

/* TFLite's gate for each of ours. */
static const size_t source_gates[] = {0, 3, 1, 2};

static void refuse_variants(const chm_tfl_op *op)
{
    for (size_t i = PEEPHOLES; i < INPUTS; i++) {
        const char *variant = i < BIASES                            ? "peepholes are"
                              : i >= PROJECTION && i < HIDDEN_STATE ? "a projection is"
                              : i >= LAYER_NORMS                    ? "layer normalisation is"
                                                                    : NULL;
        if (variant && chm_tfl_has(op, i))
            chm_fail(op->job, "%s not supported", variant);
    }
    if (!chm_tfl_has(op, INPUT_WEIGHTS))
        chm_fail(op->job, "coupled input and forget gates are not supported");
    if (chm_tfl_byte_option(op, ACTIVATION) != TANH || chm_tfl_byte_option(op, DIAGONAL))
        chm_fail(op->job, "only a tanh activation with full recurrent weights is supported");
}

/* Each gate's constant, one after another, with a scale for each gate if they are quantised. */
static chm_tensor *stacked(const chm_tfl_op *op, size_t first, chm_shape shape)
{
    chm_tensor *parts[4];
    double *scales = chm_alloc(op->job, 4, sizeof *scales);
    bool symmetric = true;
    for (size_t i = 0; i < 4; i++) {
        parts[i] = chm_tfl_input(op, first + source_gates[i]);
        if (!parts[i]->data || !chm_same_shape(&parts[i]->shape, &shape))
            chm_fail(op->job, "'%s' must be a constant of shape %s", parts[i]->name,
                     chm_shape_text(op->job, &shape));
        const chm_quantisation *quantisation = parts[i]->quantisation;
        symmetric &= quantisation && quantisation->channels == 1 && quantisation->zeros[0] == 0 &&
                     quantisation->type == (first == BIASES ? CHIMERA_INT32 : CHIMERA_INT8);
        scales[i] = symmetric ? quantisation->scales[0] : 0;
    }
    if (op->exact && !symmetric)
        chm_fail(op->job,
                 "int8 weights and int32 biases must each have one scale, and no zero point");
    chm_tensor *all = chm_concat(op->graph, parts, 4, 0);
    if (symmetric) {
        const chm_quantisation quantisation = {parts[0]->quantisation->type, 4, chm_count(parts[0]),
                                               scales, chm_alloc(op->job, 4, sizeof(int32_t))};
        all->quantisation = chm_duplicate(op->job, &quantisation, 1, sizeof quantisation);
    }
    return all;
}

typedef struct layer {
    chm_tensor *x;
    chm_tensor *weights;
    chm_tensor *recurrent;
    chm_tensor *bias;
    chm_tensor *hidden;
    chm_tensor *cell;
    double cell_clip;
} layer;

/* Takes and gives [T,B,...]. */
static chm_tensor *real_layer(const chm_tfl_op *op, const layer *l)
{
    if (chm_tfl_target(op, 0)->quantisation)
        chm_fail(op->job, "16-bit activations are not supported; use int8 or float");
    chm_tensor *gates = chm_dense(op->graph, l->x, l->weights, l->bias);
    chm_tensor *inputs[] = {gates, l->recurrent, NULL, l->hidden, l->cell};
    const chm_recurrent kind = {CHM_LSTM, .cell_clip = l->cell_clip};
    const chm_node *node = chm_recur(op->graph, inputs, kind);
    chm_add_state(op->graph, (chm_state){l->hidden, node->outputs[1], NULL});
    chm_add_state(op->graph, (chm_state){l->cell, node->outputs[2], NULL});
    return node->outputs[0];
}

static void check_quantisations(const chm_tfl_op *op, const layer *l,
                                const chm_quantisation *product)
{
    const chm_quantisation *cell = l->cell->quantisation;
    if (l->x->quantisation->type != CHIMERA_INT8 || !l->hidden->quantisation ||
        l->hidden->quantisation->type != CHIMERA_INT8 || !product || !cell ||
        cell->type != CHIMERA_INT16)
        chm_fail(op->job, "it needs int8 activations, an int16 cell, and a quantised fifth "
                          "intermediate");
    const double bits = -log2(cell->scales[0]);
    if (cell->zeros[0] != 0 || !(fabs(bits - round(bits)) < 1e-3 && bits > 8.5 && bits < 15.5))
        chm_fail(op->job, "the cell's scale must be a power of two from 2^-15 to 2^-9");
}

/* Takes and gives [T,B,...]. */
static chm_tensor *exact_layer(const chm_tfl_op *op, const layer *l)
{
    const chm_quantisation *product = NULL;
    if (op->intermediates.count == HIDDEN_INTERMEDIATE + 1)
        product = chm_tfl_tensor_at(op->subgraph,
                                    chm_flat_integer_at(op->intermediates, HIDDEN_INTERMEDIATE))
                      ->quantisation;
    check_quantisations(op, l, product);
    chm_tensor *inputs[] = {l->x, l->weights, l->recurrent, l->bias, l->hidden, l->cell};
    chm_node *node = chm_node_new(op->graph, CHM_TFLITE_LSTM, inputs, 6);
    node->as.tflite_lstm = (chm_tflite_lstm){l->cell_clip, product->scales[0], product->zeros[0]};
    node->tflite = true;
    const int64_t times = l->x->shape.dims[0];
    const int64_t *state = l->hidden->shape.dims;
    chm_tensor *y = chm_node_output(op->graph, node, CHM_SHAPE(times, state[0], state[1]));
    chm_tensor *cell = chm_node_output(op->graph, node, l->cell->shape);
    y->quantisation = l->hidden->quantisation;
    cell->quantisation = l->cell->quantisation;
    chm_tensor *last = chm_gather(op->graph, y, chm_scalar(op->graph, (double)times - 1), 0);
    chm_add_state(op->graph, (chm_state){l->hidden, last, NULL});
    chm_add_state(op->graph, (chm_state){l->cell, cell, NULL});
    return chm_tfl_relabelled(op, y, chm_tfl_target(op, 0)->quantisation);
}

chm_tensor *chm_tfl_lstm(chm_tfl_op *op)
{
    refuse_variants(op);
    const bool time_major = chm_tfl_byte_option(op, TIME_MAJOR);
    layer l = {chm_tfl_data(op, 0), .cell_clip = chm_flat_float(op->options, CELL_CLIP)};
    const chm_tensor *sample = chm_tfl_input(op, RECURRENT_WEIGHTS);
    chm_need_rank(op->job, l.x, 3, "its input");
    chm_need_rank(op->job, sample, 2, "its recurrent weights");
    if (chm_count(l.x) == 0 || chm_count(sample) == 0 || !(l.cell_clip >= 0))
        chm_fail(op->job, "it is empty, or its cell_clip is negative");
    if (!time_major)
        l.x = chm_move_axis(op->graph, l.x, 0, 1);
    const int64_t units = sample->shape.dims[0];
    l.weights = stacked(op, INPUT_WEIGHTS, CHM_SHAPE(units, l.x->shape.dims[2]));
    l.recurrent = stacked(op, RECURRENT_WEIGHTS, CHM_SHAPE(units, units));
    l.bias = stacked(op, BIASES, CHM_SHAPE(units));
    l.hidden = chm_tfl_state(op, HIDDEN_STATE, CHM_SHAPE(l.x->shape.dims[1], units));
    l.cell = chm_tfl_state(op, CELL_STATE, l.hidden->shape);
    chm_tensor *y = op->exact ? exact_layer(op, &l) : real_layer(op, &l);
    return time_major ? y : chm_move_axis(op->graph, y, 0, 1);
}
