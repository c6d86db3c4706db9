#include "ops/loop/loop.h"

#include "ops/core/codes.h"

/* Where the body ends is the blob's business: see lib/runtime/loops.c. */
CHM_SELDOM static bool check_loop(const chm_call *call, chm_work *work)
{
    (void)work;
    return !call->bytes[0] || call->types[0] == CHIMERA_INT32;
}

static void run_loop(const chm_call *call, uint32_t first, uint32_t end)
{
    (void)call;
    (void)first;
    (void)end;
}

const chimera_op chimera_op_loop = {
    .code = CHM_OP_LOOP,
    .operands = 1,
    .params_bytes = sizeof(chm_loop_params),
    .check = check_loop,
    .run = run_loop,
};
