#include "ops/add.h"

#include "ops/chunks.h"
#include "ops/codes.h"
#include "ops/kernels/add_kernels.h"

static bool check(const chm_call *call, chm_work *work)
{
    const chm_add_params *p = call->params;
    for (uint32_t i = 0; i < 3; i++)
        if (!chm_holds_sized(call, i, p->count, 1))
            return false;
    return chm_cut(work, p->count, CHM_CHUNK);
}

static void run(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_add_params *p = call->params;
    uint32_t at = first * CHM_CHUNK, count = chm_chunk_start(end, p->count, CHM_CHUNK) - at;
    int8_t *out = call->data[0];
    const int8_t *a = call->data[1], *b = call->data[2];
    chm_add_kernels_for(call->backend)->add(out + at, a + at, b + at, count, &p->rule);
}

const chimera_op chimera_op_add = {CHM_OP_ADD, 1, sizeof(chm_add_params), check, run};
