#include "test/support/unplanned.h"

#include "lib/runtime/instance.h"
#include "ops/all.h"

#include <string.h>

/* A buffer gets its memory, not zeroed, when it is first used. */
static void *address_of(chm_job *job, chm_buffer *buffer)
{
    size_t offset;
    chm_buffer *whole = chm_whole(buffer, &offset);
    size_t bytes = chm_buffer_bytes(whole);
    if (!whole->data)
        whole->data = memset(chm_alloc(job, bytes, 1), 0x5A, bytes);
    return (uint8_t *)whole->data + offset;
}

static void run_step(chm_job *job, const chm_instruction *instruction)
{
    chm_call call = {.params = instruction->params,
                     .params_bytes = (uint32_t)instruction->params_bytes,
                     .backend = (chm_backend)(chm_bit_length(chm_available_backends()) - 1),
                     .scratch = chm_alloc(job, instruction->work.scratch_bytes, 1)};
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++) {
        if (instruction->operands[i]) {
            call.data[i] = address_of(job, instruction->operands[i]);
            call.bytes[i] = (uint32_t)chm_buffer_bytes(instruction->operands[i]);
            call.types[i] = (uint8_t)instruction->operands[i]->format.type;
        }
    }
    chm_find_op(chm_all_ops, instruction->op)
        ->run(&call, 0, instruction->work.lanes * instruction->work.steps);
}

void run_unplanned(const chm_program *program, double *const *inputs)
{
    for (size_t i = 0; i < program->graph->input_count; i++) {
        chm_buffer *port = program->ports[i];
        port->data = chm_encoded(program->job, port->format, inputs[i], port->count);
    }
    for (size_t i = 0; i < program->instruction_count; i++)
        run_step(program->job, program->instructions[i]);
}

double *buffer_values(chm_job *job, chm_buffer *buffer)
{
    const void *data = address_of(job, buffer);
    chm_format format = buffer->format;
    double *values = chm_alloc(job, buffer->count, sizeof *values);
    for (size_t i = 0; i < buffer->count; i++)
        values[i] = chm_decode(format, chm_get(data, format.type, i));
    return values;
}
