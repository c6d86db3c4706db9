#include "ops/custom/custom.h"

#include "chimera/builder.h"
#include "lib/compiler/lower/lower.h"

#include <string.h>

void chm_lower_custom(chm_program *program, const chm_node *node)
{
    const chimera_custom_spec *custom = node->as.custom;
    chm_custom_params p = {.inputs = (uint32_t)node->input_count,
                           .parameter_bytes = (uint32_t)custom->parameter_size,
                           .scratch_bytes = (uint32_t)custom->scratch_size,
                           .macs = custom->macs,
                           .operations = custom->operations};
    chm_buffer *operands[1 + CHIMERA_MAX_CUSTOM_INPUTS] = {
        chm_result_as(program, node->outputs[0], chm_fx32(custom->fraction_bits))};
    for (size_t i = 0; i < node->input_count; i++)
        operands[i + 1] = chm_buffer_as_fx32(program, node->inputs[i]);
    for (size_t i = 0; i <= node->input_count; i++)
        p.fraction_bits[i] = chm_fraction_bits(operands[i]->format);

    size_t bytes = sizeof p + (custom->parameter_size + 3) / 4 * 4;
    uint8_t *params = chm_alloc(program->job, bytes, 1);
    memcpy(params, &p, sizeof p);
    memcpy(params + sizeof p, custom->parameters, custom->parameter_size);
    chm_instruction *instruction =
        chm_add_instruction(program, CHM_OP_CUSTOM, params, bytes, operands, node->input_count + 1);
    instruction->custom = custom->kernel->name;
    instruction->macs = custom->macs;
    chm_deliver(program, node->outputs[0], operands[0]);
}
