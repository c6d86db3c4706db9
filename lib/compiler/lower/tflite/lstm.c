/* TFLite's int8 LSTM. */
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/tflite/exact.h"
#include "ops/tflite/tflite_lstm.h"

/* The stored value of an element of a constant with a scale for each gate. */
static int32_t stored_value(const chm_tensor *x, size_t index)
{
    return chm_saturate32(
        llround(x->data[index] / x->quantisation->scales[index / x->quantisation->inner]));
}

/* Packs one side's weights, and sets its factors and its part of the bias. */
static chm_buffer *pack_side(chm_program *program, const chm_tensor *weights, chm_format input,
                             chm_factor *factors, int32_t *bias)
{
    const size_t count = chm_count(weights);
    int8_t *packed = chm_alloc(program->job, count, 1);
    for (size_t i = 0; i < count; i++) {
        int32_t *sum = &bias[i / (size_t)weights->shape.dims[1]];
        packed[i] = (int8_t)stored_value(weights, i);
        *sum = chm_wrap_subtract(*sum, input.zero * packed[i]);
    }
    for (int gate = 0; gate < CHM_TFLITE_GATES; gate++) {
        const float product = (float)weights->quantisation->scales[gate] * (float)input.scale;
        factors[gate] = chm_factor_of(ldexp(product, CHM_TFLITE_GATE_BITS));
    }
    return chm_stored(program, CHIMERA_INT8, packed, count);
}

static chm_tflite_lstm_params cell_params(const chm_node *node)
{
    const chm_tflite_lstm *kind = &node->as.tflite_lstm;
    const int64_t *dims = node->inputs[0]->shape.dims;
    const double cell_scale = node->outputs[1]->quantisation->scales[0];
    const int32_t limit = (int32_t)fminf((float)kind->cell_clip / (float)cell_scale, INT16_MAX);
    return (chm_tflite_lstm_params){.time = (uint32_t)dims[0],
                                    .batch = (uint32_t)dims[1],
                                    .depth = (uint32_t)dims[2],
                                    .units = (uint32_t)node->inputs[2]->shape.dims[1],
                                    .cell_bits = (uint32_t)lround(-log2(cell_scale)),
                                    .cell_low = limit > 0 ? -limit : INT16_MIN,
                                    .cell_high = limit > 0 ? limit : INT16_MAX,
                                    .hidden = chm_factor_of(0x1p-30F / (float)kind->hidden_scale),
                                    .hidden_zero = kind->hidden_zero};
}

static chm_buffer *starting_state(chm_program *program, const chm_node *node, const chm_tensor *x)
{
    return node->carried ? chm_carried_state(program, x, chm_exact_format(x), chm_count(x))
                         : chm_exact_input(program, x);
}

static void carry_on(chm_program *program, const chm_node *node, chm_buffer *const *operands)
{
    chm_buffer *hidden = operands[CHM_TFLITE_LSTM_HIDDEN], *y = operands[CHM_TFLITE_LSTM_OUTPUT];
    chm_buffer *last = chm_part(program, y, y->count - hidden->count, hidden->count);
    last->format = hidden->format; /* the op itself passes stored values from step to step */
    chm_lower_update(program, hidden, last, node->first_run);
    chm_lower_update(program, operands[CHM_TFLITE_LSTM_CELL], operands[CHM_TFLITE_LSTM_LAST_CELL],
                     node->first_run);
}

void chm_lower_tflite_lstm(chm_program *program, const chm_node *node)
{
    chm_tflite_lstm_params params = cell_params(node);
    const size_t rows = chm_count(node->inputs[3]);
    int32_t *bias = chm_alloc(program->job, 2 * rows, sizeof *bias);
    for (size_t i = 0; i < rows; i++)
        bias[i] = stored_value(node->inputs[3], i);
    chm_buffer *input = chm_exact_input(program, node->inputs[0]);
    chm_buffer *hidden = starting_state(program, node, node->inputs[4]);
    chm_buffer *operands[CHM_TFLITE_LSTM_OPERANDS] = {NULL};
    operands[CHM_TFLITE_LSTM_OUTPUT] = chm_exact_output(program, node->outputs[0]);
    operands[CHM_TFLITE_LSTM_LAST_CELL] = chm_exact_output(program, node->outputs[1]);
    operands[CHM_TFLITE_LSTM_INPUT] = input;
    operands[CHM_TFLITE_LSTM_WEIGHTS] =
        pack_side(program, node->inputs[1], input->format, params.gates[0], bias);
    operands[CHM_TFLITE_LSTM_RECURRENT] =
        pack_side(program, node->inputs[2], hidden->format, params.gates[1], bias + rows);
    operands[CHM_TFLITE_LSTM_BIAS] = chm_stored(program, CHIMERA_INT32, bias, 2 * rows);
    operands[CHM_TFLITE_LSTM_HIDDEN] = hidden;
    operands[CHM_TFLITE_LSTM_CELL] = starting_state(program, node, node->inputs[5]);
    chm_add_instruction(program, CHM_OP_TFLITE_LSTM, &params, sizeof params, operands,
                        CHM_TFLITE_LSTM_OPERANDS)
        ->macs = chm_node_macs(node);
    if (node->carried)
        carry_on(program, node, operands);
    for (size_t i = 0; i < 2; i++)
        chm_deliver(program, node->outputs[i], operands[i]);
}
