#include "ops/movement/copy.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/movement/variants.h"

enum {
    LONG_STRAND = 32, /* elements that repay the planning of shuffles */
    SHORT_ROW = 8     /* elements that are not worth a call or a loop of their own */
};

CHM_SELDOM static bool check_copy(const chm_call *call, chm_work *work)
{
    const chm_walk *walk = call->params;
    return chm_type_size(call->types[0]) == chm_type_size(call->types[1]) &&
           chm_walk_fits(walk, call, 0) && chm_cut_lanes(work, chm_walk_count(walk), CHM_COPY_LANE);
}

CHM_INLINE void move_elements(uint8_t *to, const uint8_t *from, chm_axis inner, chm_axis outer,
                              ptrdiff_t size)
{
    for (ptrdiff_t row = 0; row < (ptrdiff_t)outer.length; row++) {
        uint8_t *out = to + row * outer.strides[0] * size;
        const uint8_t *in = from + row * outer.strides[1] * size;
        for (ptrdiff_t i = 0; i < (ptrdiff_t)inner.length; i++)
            chm_memmove(out + i * inner.strides[0] * size, in + i * inner.strides[1] * size,
                        (size_t)size);
    }
}

/* For rows that are dense in the output, and dense or one repeated byte in the input. */
static void move_rows(uint8_t *to, const uint8_t *from, chm_axis inner, chm_axis outer,
                      ptrdiff_t size)
{
    for (ptrdiff_t row = 0; row < (ptrdiff_t)outer.length; row++) {
        uint8_t *out = to + row * outer.strides[0] * size;
        const uint8_t *in = from + row * outer.strides[1] * size;
        if (inner.strides[1])
            chm_memmove(out, in, inner.length * (size_t)size);
        else
            chm_memset(out, *in, inner.length);
    }
}

/* Whether `few` counts strands that are interleaved along `many` in tensor `side`. */
static bool is_woven(chm_axis few, chm_axis many, uint32_t side)
{
    return few.length >= 2 && few.length <= CHM_MOST_STRANDS && many.length >= LONG_STRAND &&
           many.strides[side] == (int32_t)few.length;
}

/* False if no kernel suits the block's shape. */
static bool transpose(const chm_copy_kernels *kernels, uint8_t *to, const uint8_t *from,
                      chm_axis inner, chm_axis outer, uint32_t size)
{
    if (chm_min(inner.length, outer.length) * size >= CHM_TRANSPOSE_BYTES)
        kernels->transpose(to, outer.strides[0], from, inner.strides[1], outer.length, inner.length,
                           size);
    else if (is_woven(inner, outer, 0))
        kernels->weave(to, from, inner.length, inner.strides[1], outer.length, size, false);
    else if (is_woven(outer, inner, 1))
        kernels->weave(to, from, outer.length, outer.strides[0], inner.length, size, true);
    else
        return false;
    return true;
}

static void move_block(const chm_copy_kernels *kernels, uint8_t *to, const uint8_t *from,
                       chm_axis inner, chm_axis outer, uint32_t size)
{
    bool rows = inner.strides[0] == 1 && inner.length >= SHORT_ROW;
    if (rows && (inner.strides[1] == 1 || (inner.strides[1] == 0 && size == 1))) {
        move_rows(to, from, inner, outer, size);
        return;
    }
    if (kernels && inner.strides[0] == 1 && outer.strides[1] == 1 &&
        transpose(kernels, to, from, inner, outer, size))
        return;
    if (inner.length < SHORT_ROW && outer.length > inner.length) {
        chm_axis longer = outer;
        outer = inner;
        inner = longer;
    }
    if (size == 1)
        move_elements(to, from, inner, outer, 1);
    else if (size == 2)
        move_elements(to, from, inner, outer, 2);
    else
        move_elements(to, from, inner, outer, 4);
}

static void run_copy(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_walk *walk = call->params;
    uint32_t size = chm_type_size(call->types[0]);
    uint32_t stop = chm_lane_start(end, chm_walk_count(walk), CHM_COPY_LANE);
    for (uint32_t at = first * CHM_COPY_LANE; at < stop;) {
        chm_rectangle block = chm_walk_block(walk, at, stop);
        chm_axis inner = walk->axes[0], outer = walk->axes[1];
        inner.length = block.columns;
        outer.length = block.rows;
        move_block(chm_copy_kernels_for(call->backend),
                   (uint8_t *)call->data[0] + block.corners[0] * size,
                   (const uint8_t *)call->data[1] + block.corners[1] * size, inner, outer, size);
        at += block.columns * block.rows;
    }
}

const chimera_op chimera_op_copy = {
    .code = CHM_OP_COPY,
    .outputs = 1,
    .operands = 2,
    .params_bytes = sizeof(chm_walk),
    .check = check_copy,
    .run = run_copy,
};
