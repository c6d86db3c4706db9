#include "ops/attention/attention.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/words.h"
#include "ops/attention/wide_attention.h"

#include <math.h>

enum {
    SLICE_MACS = 300000,
    /* With a mask, scores keep to 29 bits and to this shift, so that the lowest mask always takes
     * a key's weight to 0, and never overflows. */
    MASKED_SHIFT = 11,
    LOWEST_MASK = -(3 << 29)
};

/* ---- For both ops ---- */

static chm_heads_layout layout_of(chm_head_rows rows)
{
    return (chm_heads_layout){(uint32_t)rows.first, (uint32_t)rows.batch, (uint32_t)rows.head,
                              (uint32_t)rows.row};
}

static chm_heads heads_of(const chm_attention *a, bool full_tiles)
{
    int64_t rows = SLICE_MACS / (a->keys * (a->size + a->value_size));
    return (chm_heads){
        .batch = (uint32_t)a->batch,
        .heads = (uint32_t)a->heads,
        .queries = (uint32_t)a->queries,
        .keys = (uint32_t)a->keys,
        .size = (uint32_t)a->size,
        .value_size = (uint32_t)a->value_size,
        .span = (uint32_t)a->span,
        .rows =
            full_tiles ? CHM_HEADS_MAX_ROWS : (uint32_t)chm_clamp64(rows, 1, CHM_HEADS_MAX_ROWS),
        .q = layout_of(a->q),
        .k = layout_of(a->k),
        .v = layout_of(a->v),
        .mask = layout_of(a->mask),
        .mask_stride = (int32_t)a->mask_stride,
    };
}

/* Whole numbers of `quantum` within `range`. NULL gives NULL. */
static chm_buffer *in_quanta(chm_program *program, const chm_tensor *tensor, chimera_type type,
                             double quantum, chm_range range)
{
    if (!tensor)
        return NULL;
    size_t count = chm_count(tensor);
    if (!tensor->data) {
        chm_buffer *buffer = chm_temporary(program, CHM_WHOLE_NUMBERS, count);
        chm_lower_scaling(program, buffer, chm_buffer_of(program, tensor), 1 / quantum, range);
        return buffer;
    }
    double *values = chm_alloc(program->job, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = fmin(fmax(tensor->data[i] / quantum, range.low), range.high);
    void *data = chm_encoded(program->job, (chm_format){type, 1, 0}, values, count);
    chm_release(values);
    return chm_stored(program, type, data, count);
}

/* Rope tables with 1 as `one`, and the mask in octaves with `score_bits` fraction bits. */
static void set_tables(chm_program *program, const chm_node *node, chimera_type type, double one,
                       int score_bits, chm_buffer **operands)
{
    chm_range rope = {-one, one}, mask = {LOWEST_MASK, -LOWEST_MASK};
    operands[CHM_HEADS_Q_ROPE] =
        in_quanta(program, node->inputs[CHM_QUERY_ROPE], type, 1 / one, rope);
    operands[CHM_HEADS_K_ROPE] =
        in_quanta(program, node->inputs[CHM_KEY_ROPE], type, 1 / one, rope);
    operands[CHM_HEADS_MASK] = in_quanta(program, node->inputs[CHM_SCORE_MASK], CHIMERA_INT32,
                                         ldexp(log(2), -score_bits), mask);
}

/* ---- In 32 bits ---- */

/* Scales an operand so that a quantum of the result is `quantum`. */
static chm_wide_attention_input wide_input(const chm_buffer *buffer, double quantum)
{
    return (chm_wide_attention_input){buffer->format.zero,
                                      chm_factor_of(buffer->format.scale / quantum)};
}

static chm_instruction *lower_wide(chm_program *program, const chm_node *node)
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
        .heads = heads_of(a, false),
        .q = wide_input(q, chm_format_reach(q->format) / full),
        .k = wide_input(k, chm_format_reach(k->format) / full),
        .v = wide_input(v, value_quantum),
        .score_shift = (uint32_t)shift,
        .output = chm_factor_of(value_quantum / y->format.scale),
        .output_zero = y->format.zero,
    };
    params.heads.rows = chm_divide_up(params.heads.rows, 2);
    chm_buffer *operands[CHM_HEADS_OPERANDS] = {y, q, k, v};
    set_tables(program, node, CHIMERA_INT32, 0x1p30, CHM_WIDE_SCORE_BITS, operands);
    return chm_add_instruction(program, CHM_OP_WIDE_ATTENTION, &params, sizeof params, operands,
                               CHM_HEADS_OPERANDS);
}

/* ---- In 8 and 16 bits ---- */

/* A tensor's own format if that is int8 or `widest`; otherwise one of that type. */
static chm_format narrowed(const chm_tensor *tensor, chimera_type widest)
{
    if (tensor->format.type == CHIMERA_INT8 || tensor->format.type == widest)
        return tensor->format;
    if (tensor->quantisation && chm_type_size(tensor->quantisation->type) == 1)
        return chm_quantised_format(tensor->quantisation);
    double magnitude = chm_format_reach(tensor->format);
    if (tensor->has_range && chm_magnitude(tensor->range) > 0)
        magnitude =
            fmin(magnitude, chm_magnitude(tensor->range) * (widest == CHIMERA_INT8 ? 1 : 2));
    return (chm_format){widest, magnitude / chm_type_range(widest).high, 0};
}

/* The quanta in a probability of 1, if the op can round as the source does; otherwise 0. */
static double levels_of(const chm_attention *a)
{
    double levels = a->weight_quantisation ? 1 / a->weight_quantisation->scales[0] : 0;
    return ldexp(levels, CHM_ATTENTION_LEVEL_BITS) < INT32_MAX ? levels : 0;
}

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
    chm_format v = narrowed(values, CHIMERA_INT8);
    chm_format w = a->value_quantisation ? chm_quantised_format(a->value_quantisation) : v;
    if (values->format.type != CHIMERA_INT8 || v.scale > 64 * w.scale)
        v = w;
    params->value_gain = (int32_t)round(ldexp(v.scale / w.scale, 16));
    params->value_offset = w.zero * 65536 + 32768 - v.zero * params->value_gain;
    params->value_zero = w.zero;

    double factor = w.scale / y.scale;
    params->top_level = UINT8_MAX;
    if (levels_of(a) > 0) {
        params->levels = (uint32_t)ceil(ldexp(levels_of(a), CHM_ATTENTION_LEVEL_BITS));
        params->top_level =
            (uint32_t)(INT8_MAX - chm_quantised_format(a->weight_quantisation).zero);
        factor /= levels_of(a);
    }
    int shift = (int)fmax(1, fmin(32, floor(30.999 - log2(factor))));
    params->output = (chm_factor){(int32_t)fmin(round(ldexp(factor, shift)), INT32_MAX), shift};
    params->output_zero = y.zero;
    return chm_buffer_as(program, values, v);
}

/* NULL, having added nothing, if the op cannot serve. */
static chm_instruction *lower_narrow(chm_program *program, const chm_node *node)
{
    const chm_tensor *queries = node->inputs[CHM_QUERIES], *keys = node->inputs[CHM_KEYS];
    bool full_tiles = program->target->full_attention_tiles;
    chm_attention_params params = {.heads = heads_of(&node->as.attention, full_tiles)};
    chm_format q = narrowed(queries, CHIMERA_INT16), k = narrowed(keys, CHIMERA_INT16);
    if (params.heads.keys > CHM_ATTENTION_MAX_KEYS || !set_scores(node, q, k, &params))
        return NULL;

    chm_buffer *result = chm_buffer_of(program, node->outputs[0]);
    chm_format y = narrowed(node->outputs[0], CHIMERA_INT16);
    chm_buffer *operands[CHM_HEADS_OPERANDS] = {
        chm_same_format(y, result->format) ? result : chm_temporary(program, y, result->count)};
    operands[CHM_HEADS_Q] = chm_buffer_as(program, queries, q);
    operands[CHM_HEADS_K] =
        keys == queries ? operands[CHM_HEADS_Q] : chm_buffer_as(program, keys, k);
    operands[CHM_HEADS_V] = set_values(program, node, y, &params);
    set_tables(program, node, CHIMERA_INT16, INT16_MAX,
               CHM_ATTENTION_OCTAVE_BITS + (int)params.score_shift, operands);
    chm_instruction *instruction = chm_add_instruction(program, CHM_OP_ATTENTION, &params,
                                                       sizeof params, operands, CHM_HEADS_OPERANDS);
    if (operands[CHM_HEADS_Y] != result)
        chm_lower_conversion(program, result, operands[CHM_HEADS_Y]);
    return instruction;
}

void chm_lower_attention(chm_program *program, const chm_node *node)
{
    bool narrow = node->bits <= 8 || levels_of(&node->as.attention) > 0;
    chm_instruction *instruction = narrow ? lower_narrow(program, node) : NULL;
    (instruction ? instruction : lower_wide(program, node))->macs = chm_node_macs(node);
}
