#include "ops/stream/history.h"

#include "ops/core/codes.h"

CHM_SELDOM static bool check_history(const chm_call *call, chm_work *work)
{
    (void)work;
    const chm_history_params *p = call->params;
    const uint32_t apart = call->bytes[CHM_HISTORY_KEPT];
    return p->rows && p->kept && p->advance - 1 < p->fresh &&
           chm_times(p->rows, chm_plus(p->kept, p->fresh)) <= call->bytes[CHM_HISTORY_WINDOW] &&
           (!apart || p->rows * p->kept <= apart) &&
           p->rows * p->fresh <= call->bytes[CHM_HISTORY_INPUT];
}

static void run_history(const chm_call *call, uint32_t first, uint32_t end)
{
    (void)first;
    (void)end;
    const chm_history_params *p = call->params;
    for (uint32_t row = 0; row < p->rows; row++) {
        uint8_t *window = (uint8_t *)call->data[CHM_HISTORY_WINDOW] + row * (p->kept + p->fresh);
        uint8_t *history = call->bytes[CHM_HISTORY_KEPT]
                               ? (uint8_t *)call->data[CHM_HISTORY_KEPT] + row * p->kept
                               : NULL;
        const uint8_t *input = (const uint8_t *)call->data[CHM_HISTORY_INPUT] + row * p->fresh;
        chm_memmove(window, history ? history : window + p->advance, p->kept);
        if (input != window + p->kept)
            chm_memmove(window + p->kept, input, p->fresh);
        if (history)
            chm_memmove(history, window + p->advance, p->kept);
    }
}

const chimera_op chimera_op_history = {
    .code = CHM_OP_HISTORY,
    .outputs = 2,
    .operands = CHM_HISTORY_OPERANDS,
    .params_bytes = sizeof(chm_history_params),
    .check = check_history,
    .run = run_history,
};
