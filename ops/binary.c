#include "ops/binary.h"

#include "ops/chunks.h"
#include "ops/codes.h"
#include "ops/kernels/binary_kernels.h"
#include "ops/kernels/words_kernels.h"

static bool check(const chm_call *call, chm_work *work)
{
    const chm_binary_params *p = call->params;
    return p->rule.combination < CHM_COMBINATIONS && p->rule.shift < 63 &&
           chm_walk_fits(&p->walk, call, 1) && chm_holds(call, 0, chm_walk_count(&p->walk)) &&
           chm_cut(work, chm_walk_count(&p->walk), CHM_CHUNK);
}

/* One row of an input, whose elements are `stride` apart. */
static void load_row(const chm_call *call, uint32_t side, uint32_t first, int32_t stride,
                     uint32_t count, int32_t *words)
{
    const chm_binary_params *p = call->params;
    const uint8_t *data = call->data[1 + side];
    uint32_t type = call->types[1 + side], size = chm_type_size(type);
    chm_widening widening = size == 4 ? (chm_widening){0, 0} : p->widenings[side];
    const chm_words_kernels *kernels = chm_words_kernels_for(call->backend);
    if (stride == 0)
        kernels->fill(words, chm_widened(chm_get(data, type, first), widening), count);
    else if (stride == 1)
        kernels->widen(words, data + first * size, type, count, widening);
    else
        for (uint32_t i = 0; i < count; i++)
            words[i] = chm_widened(chm_get(data, type, first + i * (uint32_t)stride), widening);
}

static const int32_t *load_block(const chm_call *call, uint32_t side, const chm_block *block,
                                 int32_t *stage)
{
    const chm_binary_params *p = call->params;
    int32_t stride = p->walk.axes[0].strides[side];
    uint32_t row_stride = (uint32_t)p->walk.axes[1].strides[side];
    uint32_t first = block->corners[side], count = block->columns * block->rows;
    if (stride == 1 && (block->rows == 1 || row_stride == block->columns))
        return chm_load_words(call, 1 + side, first, count, p->widenings[side], stage);
    if (row_stride != 0) {
        for (uint32_t row = 0; row < block->rows; row++)
            load_row(call, side, first + row * row_stride, stride, block->columns,
                     stage + row * block->columns);
        return stage;
    }
    load_row(call, side, first, stride, block->columns, stage);
    for (uint32_t done = block->columns; done < count; done *= 2)
        chm_memcpy(stage + done, stage, chm_min(done, count - done) * sizeof *stage);
    return stage;
}

static void run(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_binary_params *p = call->params;
    int32_t stages[2][CHM_STAGE];
    uint32_t stop = chm_chunk_start(end, chm_walk_count(&p->walk), CHM_CHUNK);
    for (uint32_t at = first * CHM_CHUNK; at < stop;) {
        chm_block block = chm_walk_block(&p->walk, at, chm_min(stop, at + CHM_STAGE));
        uint32_t count = block.columns * block.rows;
        const int32_t *a = load_block(call, 0, &block, stages[0]);
        const int32_t *b = load_block(call, 1, &block, stages[1]);
        int32_t *result = chm_result_words(call, at, &p->narrowing, stages[0]);
        chm_binary_kernels_for(call->backend)->combine(result, a, b, count, p->rule);
        chm_store_words(call, at, count, &p->narrowing, result);
        at += count;
    }
}

const chimera_op chimera_op_binary = {CHM_OP_BINARY, 1, sizeof(chm_binary_params), check, run};
