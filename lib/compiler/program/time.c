/* Prices instructions by the table of speeds. */
#include "lib/compiler/program/program.h"
#include "ops/attention/precise_attention.h"
#include "ops/product/dense.h"

static bool is_depthwise(const chm_node *node)
{
    return node && node->kind == CHM_CONV && node->as.conv.groups > 1 &&
           node->inputs[1]->shape.dims[3] == 1;
}

static uint32_t element_size(const chm_buffer *buffer)
{
    return buffer ? chm_type_size(buffer->format.type) : 0;
}

/* DENSE multiplies once more for each second plane, and PRECISE_ATTENTION is quicker in bytes. */
static double products_of(const chm_instruction *instruction)
{
    const chm_precise_attention_params *attention =
        instruction->op == CHM_OP_PRECISE_ATTENTION ? instruction->params : NULL;
    if (attention && attention->flags & CHM_IN_BYTES)
        return 0.6 * (double)instruction->macs;
    const chm_dense_params *dense = instruction->op == CHM_OP_DENSE ? instruction->params : NULL;
    return (double)instruction->macs * (dense ? dense->input_planes + dense->weight_planes - 1 : 1);
}

double chm_instruction_time(const chm_instruction *instruction)
{
    const double dispatch = 80, weight_byte = 8; /* ns, and ps */
    const chm_buffer *output = instruction->operands[0], *input = instruction->operands[1];
    const chm_speed *speed =
        chm_speed_of(instruction->op, element_size(input), is_depthwise(instruction->node));
    bool shrinks = instruction->op == CHM_OP_POOL || instruction->op == CHM_OP_REDUCE;
    double elements = (double)(shrinks ? input->count : output->count);
    double picoseconds = speed->mac * products_of(instruction) + speed->element * elements;
    for (size_t i = 2; instruction->macs && i < CHM_MAX_OPERANDS; i++)
        if (instruction->operands[i] && instruction->operands[i]->space == CHM_IN_BLOB)
            picoseconds += weight_byte * (double)chm_buffer_bytes(instruction->operands[i]);
    return dispatch + picoseconds / 1000;
}

double chm_program_time(const chm_program *program)
{
    double time = 0;
    for (size_t i = 0; i < program->instruction_count; i++)
        time += chm_instruction_time(program->instructions[i]);
    return time;
}
