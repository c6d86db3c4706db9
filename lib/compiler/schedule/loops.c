#include "lib/compiler/schedule/loops.h"

chm_program *chm_program_like(chm_job *job, const chm_program *program)
{
    chm_program *copy = chm_duplicate(job, program, 1, sizeof *program);
    copy->job = job;
    copy->buffers = chm_duplicate(job, program->buffers, program->buffer_count, sizeof(void *));
    copy->instructions = NULL;
    copy->instruction_count = 0;
    return copy;
}

void chm_append_instruction(chm_program *program, chm_instruction *instruction)
{
    program->instructions = chm_grow(program->job, program->instructions,
                                     program->instruction_count, sizeof instruction);
    program->instructions[program->instruction_count++] = instruction;
}

chm_instruction *chm_add_for(chm_program *program, const chm_instruction *origin, uint32_t op,
                             const void *params, size_t params_bytes, chm_buffer *const *operands,
                             size_t operand_count)
{
    program->node = origin->node;
    chm_instruction *instruction =
        chm_add_instruction(program, op, params, params_bytes, operands, operand_count);
    instruction->name = origin->name;
    return instruction;
}

chm_instruction *chm_add_strip(chm_program *program, const chm_instruction *origin,
                               chm_strip_params params, chm_buffer *output, chm_buffer *input)
{
    chm_buffer *operands[] = {output, input};
    return chm_add_for(program, origin, CHM_OP_STRIP, &params, sizeof params, operands, 2);
}

chm_buffer *chm_bytes_of(chm_program *program, chm_buffer *whole, chm_format format, int64_t first,
                         int64_t bytes)
{
    if (bytes == (int64_t)chm_buffer_bytes(whole) && chm_same_format(format, whole->format))
        return whole;
    chm_buffer *part = chm_part(program, whole, 0, 0);
    part->format = format;
    part->count = (size_t)bytes / chm_type_size(format.type);
    part->offset += (size_t)first;
    return part;
}

size_t chm_open_loop(chm_program *program, const chm_instruction *origin, uint32_t trips)
{
    chm_loop_params params = {.trips = trips};
    chm_add_for(program, origin, CHM_OP_LOOP, &params, sizeof params, NULL, 0);
    return program->instruction_count - 1;
}

void chm_close_loop(chm_program *program, size_t loop)
{
    chm_instruction *instruction = program->instructions[loop];
    chm_loop_params *params = chm_duplicate(program->job, instruction->params, 1, sizeof *params);
    params->nodes = (uint32_t)(program->instruction_count - 1 - loop);
    instruction->params = params;
}
