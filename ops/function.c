#include "ops/function.h"

#include "ops/chunks.h"
#include "ops/codes.h"
#include "ops/kernels/function_kernels.h"

static bool check(const chm_call *call, chm_work *work)
{
    const chm_function_params *p = call->params;
    return p->degree <= CHM_MAX_DEGREE && p->pieces >= 8 && p->pieces <= CHM_MAX_PIECES &&
           (p->pieces & (p->pieces - 1)) == 0 && chm_holds(call, 0, p->count) &&
           chm_holds(call, 1, p->count) &&
           chm_holds_sized(call, 2, p->pieces * (p->degree + 3), 4) &&
           chm_cut(work, p->count, CHM_CHUNK);
}

static void run(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_function_params *p = call->params;
    const chm_function_kernels *kernels = chm_function_kernels_for(call->backend);
    int32_t stage[CHM_STAGE];
    uint32_t stop = chm_chunk_start(end, p->count, CHM_CHUNK);
    for (uint32_t at = first * CHM_CHUNK; at < stop; at += CHM_STAGE) {
        uint32_t count = chm_min(CHM_STAGE, stop - at);
        const int32_t *x = chm_load_words(call, 1, at, count, (chm_widening){0, 0}, stage);
        int32_t *y = chm_result_words(call, at, &p->narrowing, stage);
        kernels->evaluate(y, x, count, call->data[2], p->pieces, p->degree);
        chm_store_words(call, at, count, &p->narrowing, y);
    }
}

const chimera_op chimera_op_function = {CHM_OP_FUNCTION, 1, sizeof(chm_function_params), check,
                                        run};
