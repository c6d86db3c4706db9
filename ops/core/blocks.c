#include "ops/core/blocks.h"

#include "ops/core/variants.h"

/* One row of an input, whose elements are `stride` apart. */
static void blocks_load_row(const chm_call *call, uint32_t side, uint32_t first, int32_t stride,
                            uint32_t count, chm_widening widening, int32_t *words)
{
    const uint8_t *data = call->data[1 + side];
    uint32_t type = call->types[1 + side], size = chm_type_size(type);
    if (size == 4)
        widening = (chm_widening){0, 0};
    const chm_words_kernels *kernels = chm_words_kernels_for(call->backend);
    if (stride == 0)
        kernels->fill(words, chm_widened(chm_get(data, type, first), widening), count);
    else if (stride == 1)
        kernels->widen(words, data + first * size, type, count, widening);
    else
        for (uint32_t i = 0; i < count; i++)
            words[i] = chm_widened(chm_get(data, type, first + i * (uint32_t)stride), widening);
}

const int32_t *chm_load_block(const chm_call *call, const chm_walk *walk, uint32_t side,
                              const chm_rectangle *block, chm_widening widening, int32_t *stage)
{
    int32_t stride = walk->axes[0].strides[side];
    uint32_t row_stride = (uint32_t)walk->axes[1].strides[side];
    uint32_t first = block->corners[side], count = block->columns * block->rows;
    if (stride == 1 && (block->rows == 1 || row_stride == block->columns))
        return chm_load_words(call, 1 + side, first, count, widening, stage);
    if (row_stride != 0) {
        for (uint32_t row = 0; row < block->rows; row++)
            blocks_load_row(call, side, first + row * row_stride, stride, block->columns, widening,
                            stage + row * block->columns);
        return stage;
    }
    blocks_load_row(call, side, first, stride, block->columns, widening, stage);
    for (uint32_t done = block->columns; done < count; done *= 2)
        chm_memcpy(stage + done, stage, chm_min(done, count - done) * sizeof *stage);
    return stage;
}
