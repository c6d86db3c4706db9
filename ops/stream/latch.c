#include "ops/stream/latch.h"

#include "ops/core/codes.h"

CHM_SELDOM static bool check_latch(const chm_call *call, chm_work *work)
{
    (void)work;
    const chm_latch_params *p = call->params;
    return p->rows && p->bytes && chm_times(p->rows, p->pitch) <= call->bytes[0] &&
           chm_plus(p->offset, p->bytes) <= p->pitch && p->rows * p->bytes <= call->bytes[1] &&
           chm_holds_sized(call, 2, 1, sizeof(uint32_t));
}

static void run_latch(const chm_call *call, uint32_t first, uint32_t end)
{
    (void)first;
    (void)end;
    const chm_latch_params *p = call->params;
    const uint32_t run = *(const uint32_t *)call->data[2] - 1;
    for (uint32_t row = 0; p->first <= run && run < p->end && row < p->rows; row++)
        chm_memmove((uint8_t *)call->data[0] + row * p->pitch + p->offset,
                    (const uint8_t *)call->data[1] + row * p->bytes, p->bytes);
}

const chimera_op chimera_op_latch = {
    .code = CHM_OP_LATCH,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_latch_params),
    .check = check_latch,
    .run = run_latch,
};
