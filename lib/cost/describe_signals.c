/* The ops of TFLite Micro's audio front end. A row is a frame, and the ALU does all of it. */
#include "lib/cost/describe.h"
#include "ops/signal/signal.h"
#include "ops/signal/signal_fft.h"

void chm_describe_signal(const chm_call *call, chm_demand *d)
{
    static const uint8_t each[CHM_SIGNAL_STAGES] = {
        [CHM_SIGNAL_WINDOW] = CHM_ALU_ROTATE,         [CHM_SIGNAL_AUTO_SCALE] = CHM_ALU_ROTATE,
        [CHM_SIGNAL_ENERGY] = CHM_ALU_ROTATE,         [CHM_SIGNAL_FILTER_BANK] = CHM_ALU_ROTATE,
        [CHM_SIGNAL_SQUARE_ROOT] = 4 * CHM_ALU_CURVE, [CHM_SIGNAL_SUBTRACTION] = CHM_ALU_NORM,
        [CHM_SIGNAL_GAIN_CONTROL] = CHM_ALU_CURVE,    [CHM_SIGNAL_LOG] = CHM_ALU_CURVE};
    const chm_signal_params *p = call->params;
    chm_signal_operand operands[CHM_SIGNAL_OPERANDS];
    if (!chm_signal_operands(p, operands))
        return;
    d->rows = p->rows;
    d->instructions = (uint64_t)each[p->stage] *
                      (p->stage == CHM_SIGNAL_FILTER_BANK ? p->as.bank.weights : p->length);
    for (uint32_t i = 0; i < CHM_SIGNAL_OPERANDS; i++) {
        const uint64_t bytes = (uint64_t)operands[i].count * operands[i].size;
        if (operands[i].shared)
            d->weight_bytes += bytes;
        else
            *(i < CHM_SIGNAL_X ? &d->cell_bytes : &d->row_bytes) += bytes;
    }
    d->held_bytes = 2 * sizeof(int32_t);
}

/* As the passes of two that the next power of two would take, and one more to make it real. */
void chm_describe_signal_fft(const chm_call *call, chm_demand *d)
{
    const chm_signal_fft_params *p = call->params;
    const uint64_t passes = chm_bit_length(p->points - 1) + 1;
    d->rows = p->rows;
    d->instructions = p->points / 2 * passes * CHM_ALU_BUTTERFLY;
    d->row_bytes = p->length * chm_element_bytes(call, CHM_SIGNAL_FFT_X);
    d->cell_bytes = chm_signal_fft_results(p) * chm_element_bytes(call, CHM_SIGNAL_FFT_Y);
    d->weight_bytes = d->touched[CHM_SIGNAL_FFT_TWIDDLES] + d->touched[CHM_SIGNAL_FFT_ORDER];
    d->grains = p->points;
    d->grain_bytes = 2 * sizeof(int32_t);
    d->carried_bytes = p->points * d->grain_bytes;
    d->carries = passes;
}
