/* Moves an ADD or an int8 TABLE into the convolution before it. This works on instructions, after
 * lowering, so the fused op runs the very same rule or table. */
#include "lib/compiler/program/program.h"
#include "ops/conv/conv.h"

static chm_buffer *storage_of(chm_buffer *buffer)
{
    size_t offset;
    return chm_whole(buffer, &offset);
}

/* By buffer index: how many operands use each one's storage. */
static size_t *count_uses(chm_program *program)
{
    size_t *uses = chm_alloc(program->job, program->buffer_count, sizeof *uses);
    for (size_t s = 0; s < program->instruction_count; s++)
        for (size_t i = 0; i < CHM_MAX_OPERANDS; i++)
            if (program->instructions[s]->operands[i])
                uses[storage_of(program->instructions[s]->operands[i])->index]++;
    return uses;
}

/* The operand of `next` that is the whole result of `layer`, if nothing else needs that; or 0. */
static size_t handed_over(const chm_instruction *layer, const chm_instruction *next,
                          const size_t *uses)
{
    const chm_buffer *result = storage_of(layer->operands[CHM_CONV_OUTPUT]);
    if (result->space != CHM_IN_ARENA || result->state || uses[result->index] != 2 ||
        result->format.type != CHIMERA_INT8 ||
        layer->operands[CHM_CONV_OUTPUT]->count != result->count ||
        next->operands[0]->format.type != CHIMERA_INT8 || next->operands[0]->count != result->count)
        return 0;
    size_t found = 0;
    for (size_t i = 1; i <= 2; i++) {
        if (storage_of(next->operands[i]) == storage_of(next->operands[0]))
            return 0;
        found = storage_of(next->operands[i]) == result ? i : found;
    }
    return storage_of(layer->operands[CHM_CONV_INPUT]) == storage_of(next->operands[0]) ? 0 : found;
}

static void take_addition(chm_job *job, chm_instruction *layer, const chm_instruction *add,
                          size_t operand)
{
    chm_conv_params *params = chm_duplicate(job, layer->params, layer->params_bytes, 1);
    const chm_add_rule *rule = &((const chm_add_params *)add->params)->rule;
    params->add = *rule;
    params->add.multipliers[0] = rule->multipliers[operand - 1];
    params->add.multipliers[1] = rule->multipliers[2 - operand];
    layer->params = params;
    layer->operands[CHM_CONV_ADDEND] = add->operands[3 - operand];
}

static bool take_epilogue(chm_job *job, chm_instruction *layer, const chm_instruction *next,
                          const size_t *uses)
{
    if ((layer->op != CHM_OP_CONV && layer->op != CHM_OP_DEPTHWISE &&
         layer->op != CHM_OP_WIDE_CONV && layer->op != CHM_OP_ASYMMETRIC_CONV &&
         layer->op != CHM_OP_PACKED_CONV && layer->op != CHM_OP_PACKED_WIDE_CONV) ||
        layer->operands[CHM_CONV_ENTRIES])
        return false;
    bool adds = next->op == CHM_OP_ADD && !layer->operands[CHM_CONV_ADDEND];
    size_t operand = adds || next->op == CHM_OP_TABLE ? handed_over(layer, next, uses) : 0;
    if (!operand)
        return false;
    if (adds)
        take_addition(job, layer, next, operand);
    else
        layer->operands[CHM_CONV_ENTRIES] = next->operands[2];
    layer->operands[CHM_CONV_OUTPUT] = next->operands[0];
    layer->source_macs += next->source_macs;
    return true;
}

void chm_fuse_epilogues(chm_program *program)
{
    size_t *uses = count_uses(program), kept = 0;
    for (size_t s = 0; s < program->instruction_count; s++)
        if (!kept || !take_epilogue(program->job, program->instructions[kept - 1],
                                    program->instructions[s], uses))
            program->instructions[kept++] = program->instructions[s];
    program->instruction_count = kept;
    chm_release(uses);
}
