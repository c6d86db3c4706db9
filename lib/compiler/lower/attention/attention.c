/* Which op runs an attention node. */
#include "lib/compiler/lower/attention/operands.h"
#include "lib/compiler/quantise/quantise.h"

/* The 8-bit op adds a mask but cannot hide a whole row with it, as a computed one may. On long rows
 * it is neither as fast nor as accurate as the precise op in bytes. */
static bool suits_8_bits(const chm_node *node)
{
    const chm_tensor *mask = node->inputs[CHM_SCORE_MASK];
    return node->bits <= 8 && !chm_suits_byte_attention(node) &&
           (!mask || mask->data || node->as.attention.score_quantisation);
}

void chm_lower_attention(chm_program *program, const chm_node *node)
{
    chm_instruction *instruction = NULL;
    if (suits_8_bits(node) || chm_weight_levels(&node->as.attention) > 0)
        instruction = chm_lower_narrow_attention(program, node);
    if (!instruction && node->bits < 32)
        instruction = chm_lower_precise_attention(program, node);
    if (!instruction)
        instruction = chm_lower_wide_attention(program, node);
    instruction->macs = chm_node_macs(node);
}
