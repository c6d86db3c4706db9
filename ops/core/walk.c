#include "ops/core/walk.h"

static bool side_fits(const chm_walk *walk, uint32_t side, const chm_call *call, uint32_t operand)
{
    uint32_t below = 0, end = chm_plus(walk->starts[side], 1);
    for (uint32_t i = 0; i < walk->rank; i++) {
        int32_t stride = walk->axes[i].strides[side];
        uint32_t distance = stride < 0 ? 0U - (uint32_t)stride : (uint32_t)stride;
        uint32_t reach = chm_times(walk->axes[i].length - 1, distance);
        if (distance > call->bytes[operand])
            return false;
        if (stride < 0)
            below = chm_plus(below, reach);
        else
            end = chm_plus(end, reach);
    }
    return below <= walk->starts[side] && chm_holds(call, operand, end);
}

CHM_SELDOM bool chm_walk_fits(const chm_walk *walk, const chm_call *call, uint32_t operand)
{
    return walk->rank >= 2 && walk->rank <= CHM_WALK_AXES && chm_walk_count(walk) > 0 &&
           side_fits(walk, 0, call, operand) && side_fits(walk, 1, call, operand + 1);
}

uint32_t chm_walk_count(const chm_walk *walk)
{
    uint32_t count = 1;
    for (uint32_t i = 0; i < walk->rank; i++)
        count = chm_times(count, walk->axes[i].length);
    return count;
}

chm_rectangle chm_walk_block(const chm_walk *walk, uint32_t position, uint32_t end)
{
    uint32_t width = walk->axes[0].length, left = end - position;
    chm_rectangle block = {width, 1, {walk->starts[0], walk->starts[1]}};
    for (uint32_t i = 0; i < walk->rank; i++) {
        const chm_axis *axis = &walk->axes[i];
        uint32_t index = position % axis->length;
        position /= axis->length;
        block.corners[0] += index * (uint32_t)axis->strides[0];
        block.corners[1] += index * (uint32_t)axis->strides[1];
        if (i == 0)
            block.columns = chm_min(width - index, left);
        if (i == 1 && block.columns == width)
            block.rows = chm_min(axis->length - index, left / width);
    }
    return block;
}
