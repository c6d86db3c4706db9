/* Copies and conversions between formats, which any lowering may need around its op. */
#include "ops/elementwise/convert.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/words.h"

static void add_copy(chm_program *program, chm_buffer *to, chm_buffer *from)
{
    if (to->count == 0)
        return;
    const int64_t dense[] = {1};
    chm_walk walk = chm_walk_over(&CHM_SHAPE((int64_t)to->count), (const int64_t *[]){dense, dense},
                                  (int64_t[]){0, 0});
    chm_add_instruction(program, CHM_OP_COPY, &walk, sizeof walk, (chm_buffer *[]){to, from}, 2);
}

void chm_lower_scaling(chm_program *program, chm_buffer *to, chm_buffer *from, double gain,
                       chm_range clamp)
{
    chm_convert_params params = {
        .count = (uint32_t)to->count,
        .widening = {.zero = from->format.zero},
        .narrowing = chm_narrowing_to(to->format, gain * from->format.scale, clamp),
    };
    chm_buffer *operands[] = {to, from};
    chm_allow_overlay(
        program, chm_add_instruction(program, CHM_OP_CONVERT, &params, sizeof params, operands, 2),
        CHM_CONVERT_LANE);
}

void chm_lower_conversion(chm_program *program, chm_buffer *to, chm_buffer *from)
{
    if (chm_same_format(to->format, from->format))
        add_copy(program, to, from);
    else
        chm_lower_scaling(program, to, from, 1, CHM_NO_CLAMP);
}

chm_buffer *chm_converted(chm_program *program, chm_buffer *buffer, chm_format format)
{
    if (chm_same_format(buffer->format, format))
        return buffer;
    chm_buffer *converted = chm_temporary(program, format, buffer->count);
    chm_lower_conversion(program, converted, buffer);
    return converted;
}

chm_buffer *chm_buffer_as(chm_program *program, const chm_tensor *tensor, chm_format format)
{
    if (!tensor)
        return NULL;
    return tensor->data ? chm_constant_as(program, tensor, format)
                        : chm_converted(program, chm_buffer_of(program, tensor), format);
}

chm_buffer *chm_buffer_as_fx32(chm_program *program, const chm_tensor *tensor)
{
    chm_buffer *buffer = chm_buffer_of(program, tensor);
    if (buffer->format.type == CHIMERA_FX32)
        return buffer;
    return chm_buffer_as(program, tensor, chm_fx32_for(chm_tensor_reach(tensor)));
}

chm_buffer *chm_result_as(chm_program *program, const chm_tensor *tensor, chm_format format)
{
    chm_buffer *result = chm_buffer_of(program, tensor);
    return chm_same_format(result->format, format) ? result
                                                   : chm_temporary(program, format, result->count);
}

void chm_deliver(chm_program *program, const chm_tensor *tensor, chm_buffer *result)
{
    if (result != chm_buffer_of(program, tensor))
        chm_lower_conversion(program, chm_buffer_of(program, tensor), result);
}
