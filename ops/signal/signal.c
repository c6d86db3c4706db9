#include "ops/signal/signal.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/signal/signal_driver.h"

bool chm_signal_operands(const chm_signal_params *p, chm_signal_operand *operands)
{
    /* The sizes of the elements of y, y2, x, x2 and the table. */
    static const uint8_t sizes[CHM_SIGNAL_STAGES][CHM_SIGNAL_OPERANDS] = {
        [CHM_SIGNAL_WINDOW] = {2, 0, 2, 0, 2},       [CHM_SIGNAL_AUTO_SCALE] = {2, 4, 2, 0, 0},
        [CHM_SIGNAL_ENERGY] = {4, 0, 2, 0, 0},       [CHM_SIGNAL_FILTER_BANK] = {4, 0, 4, 2, 2},
        [CHM_SIGNAL_SQUARE_ROOT] = {4, 0, 4, 4, 0},  [CHM_SIGNAL_SUBTRACTION] = {4, 4, 4, 4, 0},
        [CHM_SIGNAL_GAIN_CONTROL] = {4, 0, 4, 4, 2}, [CHM_SIGNAL_LOG] = {2, 0, 4, 0, 2}};
    if (p->stage >= CHM_SIGNAL_STAGES)
        return false;
    for (uint32_t i = 0; i < CHM_SIGNAL_OPERANDS; i++) {
        const uint8_t size = sizes[p->stage][i];
        operands[i] = (chm_signal_operand){size ? p->length : 0, size, i == CHM_SIGNAL_TABLE};
    }
    if (p->stage == CHM_SIGNAL_ENERGY || p->stage == CHM_SIGNAL_SQUARE_ROOT)
        operands[CHM_SIGNAL_X].count = chm_times(p->length, 2);
    switch (p->stage) {
    case CHM_SIGNAL_AUTO_SCALE:
        operands[CHM_SIGNAL_Y2].count = 1;
        break;
    case CHM_SIGNAL_FILTER_BANK:
        operands[CHM_SIGNAL_Y].count = chm_times(p->as.bank.channels, 2);
        operands[CHM_SIGNAL_X2] = (chm_signal_operand){p->as.bank.weights, 2, true};
        operands[CHM_SIGNAL_TABLE].count = chm_times(p->as.bank.channels, 4);
        break;
    case CHM_SIGNAL_SQUARE_ROOT:
        operands[CHM_SIGNAL_X2].count = 1;
        break;
    case CHM_SIGNAL_GAIN_CONTROL:
        operands[CHM_SIGNAL_TABLE].count = CHM_SIGNAL_GAINS;
        break;
    case CHM_SIGNAL_LOG:
        operands[CHM_SIGNAL_TABLE].count = CHM_SIGNAL_LOGS;
        break;
    default:
        break;
    }
    return true;
}

CHM_SELDOM static bool check_signal(const chm_call *call, chm_work *work)
{
    const chm_signal_params *p = call->params;
    chm_signal_operand operands[CHM_SIGNAL_OPERANDS];
    if (!chm_signal_operands(p, operands) || !chm_cut_lanes(work, p->rows, 1))
        return false;
    for (uint32_t i = 0; i < CHM_SIGNAL_OPERANDS; i++) {
        const chm_signal_operand *o = &operands[i];
        const uint32_t count = chm_times(o->count, o->shared ? 1 : p->rows);
        if (o->size && !(count && chm_holds_sized(call, i, count, o->size)))
            return false;
    }
    return true;
}

static void run_signal(const chm_call *call, uint32_t first, uint32_t end)
{
    static chm_signal_rule *const rules[CHM_SIGNAL_STAGES] = {
        [CHM_SIGNAL_WINDOW] = chm_signal_window,
        [CHM_SIGNAL_AUTO_SCALE] = chm_signal_auto_scale,
        [CHM_SIGNAL_ENERGY] = chm_signal_energy,
        [CHM_SIGNAL_FILTER_BANK] = chm_signal_filter_bank,
        [CHM_SIGNAL_SQUARE_ROOT] = chm_signal_square_root,
        [CHM_SIGNAL_SUBTRACTION] = chm_signal_subtraction,
        [CHM_SIGNAL_GAIN_CONTROL] = chm_signal_gain_control,
        [CHM_SIGNAL_LOG] = chm_signal_log};
    const chm_signal_params *p = call->params;
    chm_signal_operand operands[CHM_SIGNAL_OPERANDS];
    if (!chm_signal_operands(p, operands))
        return;
    for (size_t index = first; index < end; index++) {
        void *row[CHM_SIGNAL_OPERANDS];
        for (uint32_t i = 0; i < CHM_SIGNAL_OPERANDS; i++) {
            const chm_signal_operand *o = &operands[i];
            row[i] = o->size && !o->shared ? (uint8_t *)call->data[i] + index * o->count * o->size
                                           : call->data[i];
        }
        rules[p->stage](p, row);
    }
}

const chimera_op chimera_op_signal = {
    .code = CHM_OP_SIGNAL,
    .outputs = 2,
    .operands = CHM_SIGNAL_OPERANDS,
    .params_bytes = sizeof(chm_signal_params),
    .check = check_signal,
    .run = run_signal,
};
