/* Attention in 32 bits. */
#include "lib/compiler/lower/attention/operands.h"
#include "ops/attention/wide_attention.h"

/* Scales an operand so that a quantum of the result is `quantum`. */
static chm_wide_attention_input wide_input(const chm_buffer *buffer, double quantum)
{
    return (chm_wide_attention_input){buffer->format.zero,
                                      chm_factor_of(buffer->format.scale / quantum)};
}

chm_instruction *chm_lower_wide_attention(chm_program *program, const chm_node *node)
{
    const chm_attention *a = &node->as.attention;
    chm_buffer *y = chm_buffer_of(program, node->outputs[0]);
    chm_buffer *q = chm_buffer_of(program, node->inputs[CHM_QUERIES]);
    chm_buffer *k = chm_buffer_of(program, node->inputs[CHM_KEYS]);
    chm_buffer *v = chm_buffer_of(program, node->inputs[CHM_VALUES]);

    /* The largest score that the formats allow takes up to 60 bits. */
    double octaves = (double)a->size * chm_format_reach(q->format) * chm_format_reach(k->format) *
                     a->scale / log(2);
    int shift = (int)fmax(2, fmin(63, floor(60 - CHM_WIDE_SCORE_BITS - log2(octaves))));
    double full = sqrt(ldexp(octaves, CHM_WIDE_SCORE_BITS + shift) / (double)a->size);
    if (full > 0x1p30)
        chm_fail(program->job, "scores can reach %g; give its inputs narrower ranges",
                 octaves * log(2));
    double value_quantum = ldexp(chm_format_reach(v->format), -30);
    chm_wide_attention_params params = {
        .heads = chm_heads_of(a, false),
        .q = wide_input(q, chm_format_reach(q->format) / full),
        .k = wide_input(k, chm_format_reach(k->format) / full),
        .v = wide_input(v, value_quantum),
        .score_shift = (uint32_t)shift,
        .output = chm_factor_of(value_quantum / y->format.scale),
        .output_zero = y->format.zero,
    };
    params.heads.rows = chm_divide_up(params.heads.rows, 2);
    chm_buffer *operands[CHM_HEADS_OPERANDS] = {y, q, k, v};
    chm_set_rope(program, node, CHIMERA_INT32, 0x1p30, operands);
    /* Only a mask that is computed can hide a whole row. */
    const chm_tensor *mask = node->inputs[CHM_SCORE_MASK];
    bool hides = mask && !mask->data;
    operands[CHM_HEADS_MASK] = chm_mask_in_octaves(program, mask, CHM_WIDE_SCORE_BITS,
                                                   hides ? INT32_MIN : CHM_LOWEST_MASK);
    return chm_add_instruction(program,
                               hides ? CHM_OP_WIDE_MASKED_ATTENTION : CHM_OP_WIDE_ATTENTION,
                               &params, sizeof params, operands, CHM_HEADS_OPERANDS);
}
