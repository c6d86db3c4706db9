#include "lib/compiler/lower/words.h"

#include "ops/core/lanes.h"

double chm_word_scale(chm_format format)
{
    uint32_t size = chm_type_size(format.type);
    return ldexp(format.scale, size == 1 ? -20 : size == 2 ? -13 : 0);
}

chm_narrowing chm_narrowing_to(chm_format format, double word_scale, chm_range clamp)
{
    return (chm_narrowing){.factor = chm_factor_of(word_scale / format.scale),
                           .low = chm_encode(format, clamp.low) - format.zero,
                           .high = chm_encode(format, clamp.high) - format.zero,
                           .zero = format.zero};
}

uint32_t chm_shift_up_to(double scale, double wanted)
{
    uint32_t shift = 0;
    while (shift < 62 && ldexp(scale, (int)shift) < wanted)
        shift++;
    return shift;
}

double chm_format_reach(chm_format format)
{
    return chm_magnitude(chm_format_range(format));
}

double chm_tensor_reach(const chm_tensor *tensor)
{
    if (tensor->data) {
        double largest = 0;
        for (size_t i = 0, count = chm_count(tensor); i < count; i++)
            largest = fmax(largest, fabs(tensor->data[i]));
        return largest;
    }
    double reach = chm_format_reach(tensor->format);
    if (tensor->format.type == CHIMERA_INT32 && tensor->has_range)
        return fmin(reach, fmax(4 * chm_magnitude(tensor->range), 256));
    return reach;
}

chm_walk chm_walk_over(const chm_shape *shape, const int64_t *const strides[2],
                       const int64_t starts[2])
{
    chm_walk walk = {.starts = {(uint32_t)starts[0], (uint32_t)starts[1]}};
    for (int i = shape->rank - 1; i >= 0; i--) {
        if (shape->dims[i] == 1)
            continue;
        chm_axis *last = walk.rank ? &walk.axes[walk.rank - 1] : NULL;
        if (last && strides[0][i] == (int64_t)last->strides[0] * last->length &&
            strides[1][i] == (int64_t)last->strides[1] * last->length)
            last->length *= (uint32_t)shape->dims[i];
        else
            walk.axes[walk.rank++] = (chm_axis){(uint32_t)shape->dims[i],
                                                {(int32_t)strides[0][i], (int32_t)strides[1][i]}};
    }
    while (walk.rank < 2)
        walk.axes[walk.rank++] = (chm_axis){1, {1, 1}};
    return walk;
}

chm_buffer *chm_stored_value(chm_program *program, chm_format format, double value)
{
    return chm_stored(program, format.type, chm_encoded(program->job, format, &value, 1), 1);
}

void chm_allow_overlay(chm_program *program, chm_instruction *instruction, uint32_t lane_elements)
{
    size_t out = chm_type_size(instruction->operands[0]->format.type);
    size_t in = chm_type_size(instruction->operands[1]->format.type);
    if (out == in) {
        instruction->in_place = 1U << 1;
        return;
    }
    chm_trail *trail = chm_alloc(program->job, instruction->work.lanes, sizeof *trail);
    uint32_t count = (uint32_t)instruction->operands[0]->count;
    for (uint32_t lane = 0; lane < instruction->work.lanes; lane++)
        trail[lane] = (chm_trail){in * chm_lane_start(lane, count, lane_elements),
                                  out * chm_lane_start(lane + 1, count, lane_elements)};
    instruction->trail = trail;
}
