#include "lib/compiler/program/machine.h"

#include "chimera/builder.h"
#include "lib/runtime/tools.h"
#include "ops/all.h"

#include <string.h>

static size_t port_count(const chm_program *program)
{
    return program->graph->input_count + program->graph->output_count;
}

static uint8_t *address_of(const chm_machine *machine, chm_buffer *buffer)
{
    size_t offset;
    const chm_buffer *whole = chm_whole(buffer, &offset);
    if (whole->space == CHM_IN_ARENA)
        return machine->arena + whole->offset + offset;
    return (whole->space == CHM_IN_PORT ? machine->ports[whole->port] : (uint8_t *)whole->data) +
           offset;
}

size_t chm_machine_bytes(const chm_program *program)
{
    size_t bytes = program->data_bytes;
    for (size_t i = 0; i < port_count(program); i++)
        bytes += chm_buffer_bytes(program->ports[i]);
    return bytes;
}

chm_machine *chm_machine_new(chm_job *job, const chm_program *program)
{
    chm_machine *machine = chm_alloc(job, 1, sizeof *machine);
    machine->program = program;
    machine->backend = (chm_backend)(chm_bit_length(chm_available_backends()) - 1);
    machine->arena = chm_alloc(job, program->data_bytes, 1);
    machine->ports = chm_alloc(job, port_count(program), sizeof *machine->ports);
    for (size_t i = 0; i < port_count(program); i++)
        machine->ports[i] = chm_alloc(job, chm_buffer_bytes(program->ports[i]), 1);
    for (size_t i = 0; i < program->buffer_count; i++) {
        chm_buffer *buffer = program->buffers[i];
        if (buffer->state)
            memcpy(address_of(machine, buffer), buffer->data, chm_buffer_bytes(buffer));
    }
    return machine;
}

void chm_machine_start(chm_machine *machine, const double *const *inputs)
{
    for (size_t k = 0; k < machine->program->graph->input_count; k++) {
        const chm_buffer *port = machine->program->ports[k];
        for (size_t i = 0; i < port->count; i++)
            chm_put(machine->ports[k], port->format.type, i,
                    chm_encode(port->format, inputs[k][i]));
    }
    machine->position = 0;
}

static void execute(const chm_machine *machine, const chm_instruction *instruction)
{
    chm_call call = {.params = instruction->params,
                     .params_bytes = (uint32_t)instruction->params_bytes,
                     .backend = machine->backend,
                     .scratch = machine->arena + instruction->scratch_offset};
    if (instruction->op == CHM_OP_CUSTOM)
        call.custom = instruction->node->as.custom->kernel;
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++) {
        chm_buffer *operand = instruction->operands[i];
        if (operand) {
            call.data[i] = address_of(machine, operand);
            call.bytes[i] = (uint32_t)chm_buffer_bytes(operand);
            call.types[i] = (uint8_t)operand->format.type;
        }
    }
    chm_find_op(chm_all_ops, instruction->op)
        ->run(&call, 0, instruction->work.lanes * instruction->work.steps);
}

void chm_machine_run_to(chm_machine *machine, size_t position)
{
    for (; machine->position < position; machine->position++)
        execute(machine, machine->program->instructions[machine->position]);
}

void chm_machine_read(const chm_machine *machine, chm_buffer *buffer, float *values)
{
    const void *data = address_of(machine, buffer);
    const chm_format format = buffer->format;
    for (size_t i = 0; i < buffer->count; i++)
        values[i] = (float)chm_decode(format, chm_get(data, format.type, i));
}

/* ---- Resuming ---- */

/* `twins` has, by index, the other program's buffer for each that has storage in this one. */
static bool pair_buffers(chm_buffer *own, chm_buffer *other, chm_buffer **twins)
{
    if (!own || !other)
        return own == other;
    size_t offset, other_offset, bytes = chm_buffer_bytes(own);
    if (own->count != other->count || own->format.type != other->format.type)
        return false;
    own = chm_whole(own, &offset);
    other = chm_whole(other, &other_offset);
    if (offset != other_offset || own->space != other->space || own->port != other->port ||
        chm_buffer_bytes(own) != chm_buffer_bytes(other))
        return false;
    if (own->space == CHM_IN_BLOB)
        return own->data == other->data || memcmp(own->data, other->data, offset + bytes) == 0;
    if (!twins[own->index])
        twins[own->index] = other;
    return twins[own->index] == other;
}

static bool pair_instructions(const chm_instruction *own, const chm_instruction *other,
                              chm_buffer **twins)
{
    bool same = own->op == other->op && own->params_bytes == other->params_bytes &&
                memcmp(own->params, other->params, own->params_bytes) == 0;
    for (size_t i = 0; same && i < CHM_MAX_OPERANDS; i++)
        same = pair_buffers(own->operands[i], other->operands[i], twins);
    return same;
}

/* By index: whether a buffer is a port, or has storage that is used from `position` on. */
static bool *live_buffers(chm_job *job, const chm_program *program, size_t position)
{
    bool *live = chm_alloc(job, program->buffer_count, sizeof *live);
    for (size_t i = 0; i < port_count(program); i++)
        live[program->ports[i]->index] = true;
    for (size_t offset; position < program->instruction_count; position++)
        for (size_t i = 0; i < CHM_MAX_OPERANDS; i++)
            if (program->instructions[position]->operands[i])
                live[chm_whole(program->instructions[position]->operands[i], &offset)->index] =
                    true;
    return live;
}

bool chm_machine_resume(chm_job *job, chm_machine *machine, const chm_machine *other)
{
    const chm_program *program = machine->program;
    chm_job *work = chm_job_child(job);
    chm_buffer **twins = chm_alloc(work, program->buffer_count, sizeof *twins);
    bool same = other->position <= program->instruction_count;
    for (size_t i = 0; same && i < program->graph->input_count; i++)
        same = chm_same_format(program->ports[i]->format, other->program->ports[i]->format) &&
               pair_buffers(program->ports[i], other->program->ports[i], twins);
    for (size_t i = 0; same && i < other->position; i++)
        same = pair_instructions(program->instructions[i], other->program->instructions[i], twins);
    const bool *needed = live_buffers(work, program, other->position);
    const bool *kept = live_buffers(work, other->program, other->position);
    for (size_t i = 0; same && i < program->buffer_count; i++) {
        if (!needed[i] || !twins[i])
            continue;
        same = kept[twins[i]->index];
        memcpy(address_of(machine, program->buffers[i]), address_of(other, twins[i]),
               chm_buffer_bytes(twins[i]));
    }
    machine->position = other->position;
    chm_job_free(work);
    return same;
}
