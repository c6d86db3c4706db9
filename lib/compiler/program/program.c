#include "lib/compiler/program/program.h"

#include "chimera/builder.h"
#include "lib/runtime/tools.h"
#include "ops/all.h"

size_t chm_buffer_bytes(const chm_buffer *buffer)
{
    return buffer->count * chm_type_size(buffer->format.type);
}

chm_buffer *chm_whole(chm_buffer *buffer, size_t *offset)
{
    for (*offset = 0; buffer->whole; buffer = buffer->whole)
        *offset += buffer->offset;
    return buffer;
}

bool chm_is_planned(const chm_buffer *storage)
{
    return storage->space == CHM_IN_ARENA && !storage->state && storage->count;
}

int64_t chm_shared_bytes(const chm_overlap *overlap)
{
    int64_t lag = overlap->lag > 0 ? overlap->lag : 0;
    return chm_clamp64((int64_t)chm_buffer_bytes(overlap->output) - lag, 0,
                       (int32_t)chm_buffer_bytes(overlap->input));
}

chm_buffer *chm_temporary(chm_program *program, chm_format format, size_t count)
{
    chm_buffer *buffer = chm_alloc(program->job, 1, sizeof *buffer);
    *buffer = (chm_buffer){
        .format = format, .count = count, .space = CHM_IN_ARENA, .index = program->buffer_count};
    if (chm_buffer_bytes(buffer) >= CHM_TOO_LARGE)
        chm_fail(program->job, "a tensor needs %zu bytes; the limit is 1 GiB",
                 chm_buffer_bytes(buffer));
    program->buffers = chm_grow(program->job, program->buffers, buffer->index, sizeof buffer);
    return program->buffers[program->buffer_count++] = buffer;
}

chm_buffer *chm_stored(chm_program *program, chimera_type type, const void *data, size_t count)
{
    chm_buffer *buffer = chm_temporary(program, (chm_format){type, 1, 0}, count);
    buffer->space = CHM_IN_BLOB;
    buffer->data = data;
    return buffer;
}

size_t chm_plain_count(const chm_program *program, const chm_buffer *result)
{
    const chm_node *node = program->node;
    return node && node->origin && result->count == chm_count(node->outputs[0])
               ? chm_count(node->origin->outputs[0])
               : result->count;
}

void *chm_encoded(chm_job *job, chm_format format, const double *values, size_t count)
{
    void *data = chm_alloc(job, count, chm_type_size(format.type));
    for (size_t i = 0; i < count; i++)
        chm_put(data, format.type, i, chm_encode(format, values ? values[i] : 0));
    return data;
}

chm_buffer *chm_constant_as(chm_program *program, const chm_tensor *tensor, chm_format format)
{
    size_t count = chm_count(tensor);
    chm_buffer *buffer = chm_stored(program, format.type,
                                    chm_encoded(program->job, format, tensor->data, count), count);
    buffer->format = format;
    return buffer;
}

static chm_format constant_format(const chm_tensor *tensor)
{
    const chm_quantisation *quantisation = tensor->quantisation;
    if (quantisation && quantisation->channels == 1 && chm_type_size(quantisation->type) == 1)
        return chm_quantised_format(quantisation);
    double magnitude = chm_magnitude(chm_range_of(tensor->data, chm_count(tensor)));
    return tensor->integer ? CHM_WHOLE_NUMBERS : chm_fx32_for(magnitude);
}

chm_buffer *chm_buffer_of(chm_program *program, const chm_tensor *tensor)
{
    if (!tensor)
        return NULL;
    chm_buffer **buffer = &program->by_tensor[tensor->id];
    if (!*buffer && tensor->data) {
        *buffer = chm_constant_as(program, tensor, constant_format(tensor));
    } else if (!*buffer) {
        *buffer = chm_temporary(program, tensor->format, chm_count(tensor));
        (*buffer)->name = tensor->name;
    }
    return *buffer;
}

chm_buffer *chm_part(chm_program *program, chm_buffer *whole, size_t first, size_t count)
{
    chm_buffer *part = chm_temporary(program, whole->format, count);
    part->whole = chm_whole(whole, &part->offset);
    part->offset += first * chm_type_size(whole->format.type);
    return part;
}

void chm_alias(chm_program *program, const chm_tensor *tensor, chm_buffer *whole, size_t first)
{
    chm_buffer *part = chm_part(program, whole, first, chm_count(tensor));
    part->name = tensor->name;
    program->by_tensor[tensor->id] = part;
}

bool chm_embed(chm_program *program, const chm_tensor *tensor, chm_buffer *whole, size_t first)
{
    if (tensor->data)
        return false;
    size_t offset, whole_offset;
    chm_buffer *buffer = chm_buffer_of(program, tensor), *storage = chm_whole(buffer, &offset);
    chm_buffer *target = chm_whole(whole, &whole_offset);
    if (storage->space != CHM_IN_ARENA || storage->state || storage == target ||
        chm_buffer_bytes(storage) != chm_buffer_bytes(buffer) ||
        !chm_same_format(buffer->format, whole->format))
        return false;
    storage->whole = target;
    storage->offset = whole_offset + first * chm_type_size(whole->format.type);
    return true;
}

chm_call chm_call_of(const chm_instruction *instruction)
{
    chm_call call = {.params = instruction->params,
                     .params_bytes = (uint32_t)instruction->params_bytes};
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++) {
        if (instruction->operands[i]) {
            call.bytes[i] = (uint32_t)chm_buffer_bytes(instruction->operands[i]);
            call.types[i] = (uint8_t)instruction->operands[i]->format.type;
        }
    }
    return call;
}

static void check_instruction(chm_program *program, chm_instruction *instruction,
                              const chimera_op *op)
{
    chm_call call = chm_call_of(instruction);
    if (program->node && program->node->kind == CHM_CUSTOM && instruction->op == CHM_OP_CUSTOM)
        call.custom = program->node->as.custom->kernel;
    instruction->work = (chm_work){.lanes = 1, .steps = 1};
    if (!op || call.params_bytes < op->params_bytes || !op->check(&call, &instruction->work))
        chm_fail(program->job, "its sizes or formats are beyond what the %s op can do",
                 call.custom ? call.custom->name : chm_op_name(instruction->op));
    instruction->outputs = op->outputs;
}

chm_instruction *chm_add_instruction(chm_program *program, uint32_t op, const void *params,
                                     size_t params_bytes, chm_buffer *const *operands,
                                     size_t operand_count)
{
    chm_instruction *instruction = chm_alloc(program->job, 1, sizeof *instruction);
    instruction->op = op;
    instruction->node = program->node;
    instruction->name = program->node ? program->node->name : "output";
    instruction->params = chm_duplicate(program->job, params, params_bytes, 1);
    instruction->params_bytes = params_bytes;
    for (size_t i = 0; i < operand_count; i++)
        instruction->operands[i] = operands[i];
    check_instruction(program, instruction, chm_find_op(chm_all_ops, op));
    program->instructions = chm_grow(program->job, program->instructions,
                                     program->instruction_count, sizeof instruction);
    return program->instructions[program->instruction_count++] = instruction;
}
