/* Probes of TFLite Micro's audio front end. */
#include "bench/firmware/draw.h"

#include "lib/compiler/ir/signal.h"

static chm_tensor *whole_input(const probe *p, chm_shape shape, bool wide)
{
    chm_tensor *x = chm_tensor_new(p->graph, shape);
    x->integer = wide;
    x->quantisation = wide ? NULL : chm_unit_steps(p->graph->job, CHIMERA_INT16);
    chm_add_input(p->graph, x->name, x)->quantised = !wide;
    return x;
}

/* Each channel has two runs of the same length. */
static chm_tensor *filter_runs(const probe *p, const chm_signal_params *s)
{
    const size_t count = 2 * (size_t)s->as.bank.channels;
    double *runs = chm_alloc(p->graph->job, 2 * count, sizeof *runs);
    for (size_t i = 0; i < count; i++)
        runs[2 * i + 1] = s->as.bank.weights / (double)count;
    return chm_integer_constant(p->graph, CHM_SHAPE((int64_t)count, 2), runs);
}

chm_tensor *probe_signal_stage(probe *p)
{
    chm_signal_params s = {.stage = (uint32_t)below(p, CHM_SIGNAL_STAGES),
                           .rows = (uint32_t)between(p, 1, 4),
                           .length = (uint32_t)between(p, 32, 600),
                           .shift = 12};
    if (s.stage == CHM_SIGNAL_FILTER_BANK) {
        s.as.bank.channels = (uint32_t)between(p, 8, 80);
        s.as.bank.weights = 2 * s.as.bank.channels * (uint32_t)between(p, 1, 16);
    } else {
        s.as.energy.end = s.length;
    }
    chm_signal_operand operands[CHM_SIGNAL_OPERANDS];
    chm_signal_operands(&s, operands);
    chm_tensor *inputs[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        const chm_signal_operand *o = &operands[CHM_SIGNAL_X + i];
        if (o->size && o->shared)
            inputs[i] = i == 2 && s.stage == CHM_SIGNAL_FILTER_BANK
                            ? filter_runs(p, &s)
                            : constant(p, CHM_SHAPE(o->count), 4096);
        else if (o->size)
            inputs[i] = whole_input(p, CHM_SHAPE(s.rows, o->count), o->size == 4);
    }
    return chm_add_signal_stage(p->graph, s, inputs)->outputs[0];
}

chm_tensor *probe_signal_fft(probe *p)
{
    const int64_t length = ONE_OF(p, 64, 128, 256, 512, 512, 1024, 240, 400, 480);
    const bool inverse = below(p, 3) == 0, wide = below(p, 2);
    chm_tensor *x =
        whole_input(p, CHM_SHAPE(between(p, 1, 3), inverse ? length + 2 : length), wide);
    return chm_integer_fourier(p->graph, x, length, inverse, wide);
}
