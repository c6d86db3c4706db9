/* SignalFilterBank. Its bins lie in bands, each of which is the rising side of one triangle and the
 * falling side of another. The file pads each band with zeros for SIMD, and those are dropped. */
#include "lib/compiler/tflite/signal.h"

enum {
    ENERGIES,
    WEIGHTS,
    UNWEIGHTS,
    FIRST_BINS,
    FIRST_WEIGHTS,
    WIDTHS,
    INPUTS
};

typedef struct bank {
    chm_job *job;
    const chm_tensor *inputs[INPUTS];
    double *weights;
    size_t count;
} bank;

/* Appends a band's part of one of the lists of weights, and gives its first bin and its length. */
static void add_run(bank *b, size_t band, const chm_tensor *list, double *run)
{
    int64_t bin = (int64_t)b->inputs[FIRST_BINS]->data[band];
    int64_t at = (int64_t)b->inputs[FIRST_WEIGHTS]->data[band];
    int64_t end = at + (int64_t)b->inputs[WIDTHS]->data[band];
    if (end <= at)
        return;
    if (at < 0 || end > (int64_t)chm_count(list) || b->count > CHM_MAX_TENSOR_ELEMENTS)
        chm_fail(b->job, "band %zu lies outside its weights; the file is damaged", band);
    for (; at < end && list->data[at] == 0; at++)
        bin++;
    while (at < end && list->data[end - 1] == 0)
        end--;
    if (at == end)
        return;
    if (bin < 0 || bin > INT16_MAX || bin + end - at > (int64_t)chm_count(b->inputs[ENERGIES]))
        chm_fail(b->job, "band %zu lies outside its input's %zu bins", band,
                 chm_count(b->inputs[ENERGIES]));
    run[0] = (double)bin;
    run[1] = (double)(end - at);
    for (; at < end; at++) {
        b->weights = chm_grow(b->job, b->weights, b->count, sizeof *b->weights);
        b->weights[b->count++] = list->data[at];
    }
}

chm_tensor *chm_tfl_signal_filter_bank(chm_tfl_op *op)
{
    chm_graph *graph = op->graph;
    const int64_t channels = chm_flex_integer(op->custom_options, "num_channels", 1, INT16_MAX);
    chm_tensor *x = chm_tfl_signal_input(op, ENERGIES, CHM_TFL_UINT32);
    bank b = {op->job, {x}, chm_grow(op->job, NULL, 0, sizeof(double)), 0};
    for (size_t i = WEIGHTS; i < INPUTS; i++) {
        b.inputs[i] = chm_tfl_signal_input(op, i, CHM_TFL_INT16);
        chm_need_constant(op->job, b.inputs[i], "a filter bank");
        if (i >= FIRST_BINS)
            chm_need_size(op->job, (int64_t)chm_count(b.inputs[i]), channels + 1,
                          "the number of its bands");
    }
    double *runs = chm_folded_values(graph, 4 * (size_t)channels);
    for (size_t c = 0; c < (size_t)channels; c++) {
        add_run(&b, c, b.inputs[UNWEIGHTS], runs + 4 * c);
        add_run(&b, c + 1, b.inputs[WEIGHTS], runs + 4 * c + 2);
    }
    chm_signal_params p = {
        .stage = CHM_SIGNAL_FILTER_BANK, .rows = 1, .length = (uint32_t)chm_count(x)};
    p.as.bank.channels = (uint32_t)channels;
    p.as.bank.weights = chm_max((uint32_t)b.count, 1);
    chm_tensor *inputs[] = {x, chm_integer_constant(graph, CHM_SHAPE(p.as.bank.weights), b.weights),
                            chm_integer_constant(graph, CHM_SHAPE(2 * channels, 2), runs)};
    chm_tfl_signal_output(op, 0, CHM_TFL_UINT64,
                          chm_add_signal_stage(graph, p, inputs)->outputs[0]);
    return NULL;
}
