/* Probes of products, attention, recurrent layers and spectra. */
#include "bench/firmware/draw.h"

#include "lib/compiler/ir/spectrum.h"

chm_tensor *probe_product(probe *p)
{
    const int64_t depth = channels(p, 128);
    return chm_matmul(p->graph, input(p, CHM_SHAPE(2, between(p, 1, 30), depth)),
                      input(p, CHM_SHAPE(2, depth, between(p, 1, 40))));
}

static chm_tensor *mask(const probe *p, int64_t queries, int64_t keys)
{
    if (p->bits == 32 && p->growth > 2)
        return input(p, CHM_SHAPE(queries, keys));
    chm_tensor *bias = constant(p, CHM_SHAPE(queries, keys), 1);
    const bool causal = p->bits > 8 && below(p, 2);
    for (int64_t i = 0; causal && i < queries * keys; i++)
        ((double *)bias->data)[i] = i % keys > i / keys + keys - queries ? -1e9 : 0;
    return bias;
}

chm_tensor *probe_attention(probe *p)
{
    p->bits = (int)ONE_OF(p, 8, 8, 12, 16, 32);
    const int64_t size = 8 * between(p, p->growth, 8), value_size = 8 * between(p, p->growth, 8);
    const int64_t keys = between(p, 8 * p->growth * p->growth, 200 * pow(p->growth, 1.5)),
                  heads = between(p, 1, 2);
    const double most = 4e5 * pow(p->growth, 3) / (double)(keys * size);
    const int64_t queries = between(p, 4 * p->growth, fmin((double)keys, most));
    const chm_head_rows layout = {.head = size, .row = heads * size};
    const bool rope = below(p, 2), rounds = p->bits == 8 && below(p, 2);
    chm_tensor *inputs[CHM_ATTENTION_OPERANDS] = {
        input(p, CHM_SHAPE(queries, heads * size)),
        input(p, CHM_SHAPE(keys, heads * size)),
        input(p, CHM_SHAPE(keys, heads * value_size)),
        rope ? constant(p, CHM_SHAPE(queries, 2, size), 0.7) : NULL,
        rope ? constant(p, CHM_SHAPE(keys, 2, size), 0.7) : NULL,
        below(p, 3) ? NULL : mask(p, queries, keys)};
    chm_node *node = chm_node_new(p->graph, CHM_ATTENTION, inputs, CHM_ATTENTION_OPERANDS);
    node->as.attention = (chm_attention){
        1,
        heads,
        queries,
        keys,
        size,
        value_size,
        size / 2,
        layout,
        layout,
        {.head = value_size, .row = heads * value_size},
        {.row = keys},
        1,
        .scale = 0.25 / sqrt((double)size),
        .score_quantisation = rounds && below(p, 2) ? steps(p, CHIMERA_INT8, 0.1, 0) : NULL,
        .weight_quantisation = rounds ? steps(p, CHIMERA_INT8, 1.0 / 255, -128) : NULL};
    return chm_node_output(p->graph, node, CHM_SHAPE(1, queries, heads, value_size));
}

static chm_tensor *gate_weights(const probe *p, int64_t units, int64_t depth)
{
    static const double scales[] = {0x1p-10, 0x1p-10, 0x1p-10, 0x1p-10};
    static const int32_t zeros[4];
    chm_tensor *w = constant(p, CHM_SHAPE(4 * units, depth), 0.12);
    const chm_quantisation each = {CHIMERA_INT8, 4, (size_t)(units * depth), scales, zeros};
    w->quantisation = chm_duplicate(p->graph->job, &each, 1, sizeof each);
    return w;
}

chm_tensor *probe_tflite_lstm(probe *p)
{
    const int64_t units = channels(p, 128), depth = channels(p, 260), times = between(p, 1, 4);
    const chm_shape state = CHM_SHAPE(1, units);
    chm_tensor *inputs[] = {input(p, CHM_SHAPE(times, 1, depth)),
                            gate_weights(p, units, depth),
                            gate_weights(p, units, units),
                            gate_weights(p, units, 1),
                            input(p, state),
                            input(p, state)};
    chm_node *node = chm_node_new(p->graph, CHM_TFLITE_LSTM, inputs, 6);
    node->as.tflite_lstm.hidden_scale = 0x1p-7;
    node->tflite = true;
    chm_tensor *y = chm_node_output(p->graph, node, CHM_SHAPE(times, 1, units));
    y->quantisation = inputs[0]->quantisation = inputs[4]->quantisation =
        steps(p, CHIMERA_INT8, 0x1p-7, 0);
    chm_node_output(p->graph, node, state)->quantisation = inputs[5]->quantisation =
        steps(p, CHIMERA_INT16, 0x1p-12, 0);
    return y;
}

chm_tensor *probe_recurrence(probe *p)
{
    const chm_cell cell = (chm_cell)below(p, 3);
    const int64_t units = channels(p, 128), sums = units * (cell == CHM_LSTM  ? 4
                                                            : cell == CHM_GRU ? 3
                                                                              : 1);
    chm_tensor *inputs[5] = {input(p, CHM_SHAPE(between(p, 1, 10), between(p, 1, 2), sums)),
                             constant(p, CHM_SHAPE(sums, units), 0.1)};
    return chm_recur(p->graph, inputs, (chm_recurrent){cell, .linear_before_reset = below(p, 2)})
        ->outputs[0];
}

chm_tensor *probe_spectrum(probe *p)
{
    const int64_t length = ONE_OF(p, 64, 256, 512, 512, 1024, 240, 400, 480),
                  frames = between(p, 4, 16);
    const int64_t bins = length / ONE_OF(p, 2, 2, 4), spread = between(p, 1, 16),
                  taps = length * ONE_OF(p, 5, 8) / 8;
    chm_spectrum s = {.hop = length / 2,
                      .floor = 1e-6,
                      .scale = 1,
                      .curve = (chm_function)ONE_OF(p, CHM_IDENTITY, CHM_LOG, CHM_LOG, CHM_POWER)};
    s.magnitudes = below(p, 4) == 0;
    for (int64_t first = 0; first + spread <= bins; first += (spread + 1) / 2) {
        chm_add_filter(p->graph->job, &s.bank);
        for (int64_t bin = first; bin < first + spread; bin++)
            chm_add_term(p->graph->job, &s.bank, (size_t)bin, 1e-3);
    }
    double *weights = chm_alloc(p->graph->job, (size_t)length, sizeof *weights);
    for (int64_t i = 0; i < taps; i++)
        weights[i] = 0.5;
    p->bits = (int)ONE_OF(p, 16, 32);
    return chm_spectrum_of(p->graph, input(p, CHM_SHAPE(1, (frames + 1) * s.hop)),
                           chm_constant(p->graph, CHM_SHAPE(length), weights), &s, frames);
}
