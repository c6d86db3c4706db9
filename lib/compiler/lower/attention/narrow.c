/* Attention with 8-bit weights and values. */
#include "lib/compiler/lower/attention/operands.h"

enum {
    /* With a mask, scores keep to 29 bits and to this shift, so that the lowest mask always takes
     * a key's weight to 0, and never overflows. */
    MASKED_SHIFT = 11
};

/* The real value of a quantum of x, for a gain of 1. */
static double coarsest_quantum(chm_format format, const chm_tensor *rope)
{
    return format.scale * (format.type == CHIMERA_INT8 ? 256 : 32768) * (rope ? 32768. / 32767 : 1);
}

/* Shares the bits of a score, whose quantum is to be `quantum`, evenly between query and key. */
static void set_gains(const chm_node *node, chm_format q, chm_format k, double quantum,
                      chm_attention_params *params)
{
    double q_quantum = coarsest_quantum(q, node->inputs[CHM_QUERY_ROPE]);
    double k_quantum = coarsest_quantum(k, node->inputs[CHM_KEY_ROPE]);
    double product = q_quantum * k_quantum * node->as.attention.scale / quantum;
    double q_gain = fmax(1, round(sqrt(product * (chm_format_reach(k) / k_quantum) /
                                       (chm_format_reach(q) / q_quantum))));
    params->q = (chm_attention_input){q.zero, (int32_t)q_gain};
    params->k = (chm_attention_input){k.zero, (int32_t)round(product / q_gain)};
}

/* False if the scores' range leaves them too few fraction bits. */
static bool set_scores(const chm_node *node, chm_format q, chm_format k,
                       chm_attention_params *params)
{
    const chm_attention *a = &node->as.attention;
    bool masked = node->inputs[CHM_SCORE_MASK];
    /* Rope keeps lengths, and a gain of 32767 takes int8 to 16383. */
    double largest = (double)a->size * chm_format_reach(q) * chm_format_reach(k) * a->scale;
    double limit = 0.98 * fmin(masked ? 0x1p29 : 0x1p31, (double)a->size * 0x1p28);
    double kept = a->score_quantisation
                      ? chm_format_reach(chm_quantised_format(a->score_quantisation))
                      : largest;
    double shift = floor(log2(limit * log(2) / kept)) - CHM_ATTENTION_OCTAVE_BITS;
    if (shift < 1)
        return false;
    params->score_shift = (uint32_t)fmin(shift, masked ? MASKED_SHIFT : 16);
    double quantum = ldexp(log(2), -CHM_ATTENTION_OCTAVE_BITS - (int)params->score_shift);
    if (a->score_quantisation) {
        chm_format quantisation = chm_quantised_format(a->score_quantisation);
        shift = fmin(floor(log2(limit * quantisation.scale / (largest + quantisation.scale))), 24);
        if (shift < 0)
            return false;
        params->score_rounding = (chm_score_rounding){(uint32_t)shift, INT8_MIN - quantisation.zero,
                                                      INT8_MAX - quantisation.zero,
                                                      (int32_t)ceil(quantisation.scale / quantum)};
        quantum = ldexp(quantisation.scale, -(int)shift);
    }
    set_gains(node, q, k, quantum, params);
    return true;
}

/* Sets all that follows the weights, and returns v. */
static chm_buffer *set_values(chm_program *program, const chm_node *node, chm_format y,
                              chm_attention_params *params)
{
    const chm_attention *a = &node->as.attention;
    const chm_tensor *values = node->inputs[CHM_VALUES];
    chm_format v = chm_narrowed_format(values, CHIMERA_INT8);
    chm_format w = a->value_quantisation ? chm_quantised_format(a->value_quantisation) : v;
    if (values->format.type != CHIMERA_INT8 || v.scale > 64 * w.scale)
        v = w;
    params->value_gain = (int32_t)round(ldexp(v.scale / w.scale, 16));
    params->value_offset = w.zero * 65536 + 32768 - v.zero * params->value_gain;
    params->value_zero = w.zero;

    double factor = w.scale / y.scale;
    params->top_level = UINT8_MAX;
    if (chm_weight_levels(a) > 0) {
        params->levels = (uint32_t)ceil(ldexp(chm_weight_levels(a), CHM_ATTENTION_LEVEL_BITS));
        params->top_level =
            (uint32_t)(INT8_MAX - chm_quantised_format(a->weight_quantisation).zero);
        factor /= chm_weight_levels(a);
    }
    int shift = (int)fmax(1, fmin(32, floor(30.999 - log2(factor))));
    params->output = (chm_factor){(int32_t)fmin(round(ldexp(factor, shift)), INT32_MAX), shift};
    params->output_zero = y.zero;
    return chm_buffer_as(program, values, v);
}

chm_instruction *chm_lower_narrow_attention(chm_program *program, const chm_node *node)
{
    const chm_tensor *queries = node->inputs[CHM_QUERIES], *keys = node->inputs[CHM_KEYS];
    bool full_tiles = program->target->full_attention_tiles;
    chm_attention_params params = {.heads = chm_heads_of(&node->as.attention, full_tiles)};
    chm_format q = chm_narrowed_format(queries, CHIMERA_INT16),
               k = chm_narrowed_format(keys, CHIMERA_INT16);
    if (params.heads.keys > CHM_ATTENTION_MAX_KEYS || !set_scores(node, q, k, &params))
        return NULL;

    chm_format y = chm_narrowed_format(node->outputs[0], CHIMERA_INT16);
    chm_buffer *operands[CHM_HEADS_OPERANDS] = {chm_result_as(program, node->outputs[0], y)};
    operands[CHM_HEADS_Q] = chm_buffer_as(program, queries, q);
    operands[CHM_HEADS_K] =
        keys == queries ? operands[CHM_HEADS_Q] : chm_buffer_as(program, keys, k);
    operands[CHM_HEADS_V] = set_values(program, node, y, &params);
    chm_set_rope(program, node, CHIMERA_INT16, INT16_MAX, operands);
    operands[CHM_HEADS_MASK] =
        chm_mask_in_octaves(program, node->inputs[CHM_SCORE_MASK],
                            CHM_ATTENTION_OCTAVE_BITS + (int)params.score_shift, CHM_LOWEST_MASK);
    chm_instruction *instruction = chm_add_instruction(program, CHM_OP_ATTENTION, &params,
                                                       sizeof params, operands, CHM_HEADS_OPERANDS);
    chm_deliver(program, node->outputs[0], operands[CHM_HEADS_Y]);
    return instruction;
}
