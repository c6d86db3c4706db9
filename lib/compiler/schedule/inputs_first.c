#include "lib/compiler/schedule/inputs_first.h"

#include "lib/compiler/schedule/loops.h"
#include "ops/core/walk.h"

static bool is_unary(uint32_t op)
{
    return op == CHM_OP_CONVERT || op == CHM_OP_TABLE || op == CHM_OP_FUNCTION ||
           op == CHM_OP_SPLINE;
}

/* Whether `copy` is the only reader of what `unary` makes of a port, and only reorders it. */
static bool commute(const chm_use *uses, const chm_instruction *unary, const chm_instruction *copy,
                    size_t copy_at)
{
    if (!is_unary(unary->op) || copy->op != CHM_OP_COPY)
        return false;
    size_t offset, count = unary->operands[0]->count;
    const chm_buffer *between = chm_whole(unary->operands[0], &offset);
    const chm_buffer *result = chm_whole(copy->operands[0], &offset);
    return chm_whole(unary->operands[1], &offset)->space == CHM_IN_PORT &&
           chm_whole(copy->operands[1], &offset) == between && chm_is_planned(between) &&
           uses[between->index].last == copy_at && between->count == count &&
           copy->operands[1]->count == count && result->count == count &&
           copy->operands[0]->count == count && chm_walk_count(copy->params) == count &&
           uses[result->index].first_write == uses[result->index].last_write;
}

static void add_swapped(chm_program *program, const chm_instruction *unary,
                        const chm_instruction *copy)
{
    chm_buffer *input = unary->operands[1];
    chm_buffer *between = chm_temporary(program, input->format, unary->operands[0]->count);
    chm_add_for(program, copy, copy->op, copy->params, copy->params_bytes,
                (chm_buffer *[]){between, input}, 2);
    chm_instruction *moved = chm_duplicate(program->job, unary, 1, sizeof *unary);
    moved->operands[0] = copy->operands[0];
    moved->operands[1] = between;
    chm_append_instruction(program, moved);
}

chm_program *chm_copy_inputs_first(chm_job *job, const chm_program *program)
{
    const chm_use *uses = chm_find_uses(job, program);
    chm_program *result = chm_program_like(job, program);
    bool changed = false;
    for (size_t s = 0; s < program->instruction_count; s++) {
        chm_instruction *const *next = program->instructions + s;
        if (s + 1 < program->instruction_count && commute(uses, next[0], next[1], s + 1)) {
            add_swapped(result, next[0], next[1]);
            changed = true;
            s++;
        } else {
            chm_append_instruction(result, next[0]);
        }
    }
    return changed ? result : NULL;
}
