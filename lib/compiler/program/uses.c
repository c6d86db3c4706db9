/* When each buffer is alive. */
#include "lib/compiler/program/program.h"
#include "ops/loop/loop.h"

size_t chm_last_of_loop(const chm_program *program, size_t loop)
{
    return loop + ((const chm_loop_params *)program->instructions[loop]->params)->nodes;
}

static const chm_buffer *storage_at(const chm_program *program, size_t s, size_t operand)
{
    size_t offset;
    chm_buffer *buffer = program->instructions[s]->operands[operand];
    return buffer ? chm_whole(buffer, &offset) : NULL;
}

static void widen(size_t *first, size_t *last, size_t s)
{
    *first = s < *first ? s : *first;
    *last = s > *last ? s : *last;
}

/* What outlives one trip must last through them all. */
static void stretch_over_loop(const chm_program *program, chm_use *uses, size_t loop)
{
    size_t last = chm_last_of_loop(program, loop);
    for (size_t s = loop; s <= last; s++) {
        for (size_t i = 0; i < CHM_MAX_OPERANDS; i++) {
            const chm_buffer *storage = storage_at(program, s, i);
            chm_use *use = storage ? &uses[storage->index] : NULL;
            if (use && (storage->carried || use->first < loop || use->last > last)) {
                widen(&use->first, &use->last, loop);
                widen(&use->first, &use->last, last);
            }
        }
    }
}

chm_use *chm_find_uses(chm_job *job, const chm_program *program)
{
    chm_use *uses = chm_alloc(job, program->buffer_count, sizeof *uses);
    for (size_t i = 0; i < program->buffer_count; i++)
        uses[i].first = uses[i].first_write = SIZE_MAX;
    for (size_t s = 0; s < program->instruction_count; s++) {
        for (size_t i = 0; i < CHM_MAX_OPERANDS; i++) {
            const chm_buffer *storage = storage_at(program, s, i);
            chm_use *use = storage ? &uses[storage->index] : NULL;
            if (use)
                widen(&use->first, &use->last, s);
            if (use && i < program->instructions[s]->outputs)
                widen(&use->first_write, &use->last_write, s);
        }
    }
    for (size_t s = program->instruction_count; s-- > 0;)
        if (program->instructions[s]->op == CHM_OP_LOOP)
            stretch_over_loop(program, uses, s);
    return uses;
}
