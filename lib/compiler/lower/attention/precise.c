/* Attention that takes int16 and finds its own scales. */
#include "lib/compiler/lower/attention/operands.h"
#include "lib/compiler/quantise/quantise.h"
#include "ops/attention/precise_attention.h"

static chm_format int16_format_of(const chm_tensor *tensor)
{
    chm_format format = chm_narrowed_format(tensor, CHIMERA_INT16);
    /* A power of two keeps every 8-bit value exact. */
    return format.type == CHIMERA_INT8 ? (chm_format){CHIMERA_INT16, format.scale / 128, 0}
                                       : format;
}

static double turned_quantum(chm_format format, const chm_tensor *rope)
{
    return format.scale * (rope ? 0x1p30 / ((double)CHM_ROPE_GAIN * INT16_MAX) : 1);
}

/* False if large queries could leave scores too few fraction bits: those whose elements average an
 * eighth of what their format holds. */
static bool set_scores(const chm_node *node, chm_format q, chm_format k,
                       chm_precise_attention_params *params)
{
    const chm_attention *a = &node->as.attention;
    double quantum = turned_quantum(q, node->inputs[CHM_QUERY_ROPE]) *
                     turned_quantum(k, node->inputs[CHM_KEY_ROPE]) * a->scale;
    double factor = ldexp(quantum / log(2), CHM_ATTENTION_OCTAVE_BITS);
    double shift = fmin(floor(log2(INT16_MAX / 32768. / factor)), 31);
    if (shift < CHM_LEAST_SCORE_SHIFT + fmax(0, ceil(log2((double)a->size / 16))))
        return false;
    params->score_shift = (uint32_t)shift;
    params->query_gain = (int32_t)round(ldexp(factor, 15 + (int)shift));
    return true;
}

/* A constant mask with neighbouring keys side by side, and no more rows than tell it apart. */
static chm_tensor mask_by_rows(chm_job *job, const chm_node *node,
                               chm_precise_attention_params *params)
{
    const chm_attention *a = &node->as.attention;
    const double *from = node->inputs[CHM_SCORE_MASK]->data + a->mask.first;
    bool toeplitz = a->mask_stride == -a->mask.row;
    int64_t pitch = !a->mask.row ? 0 : toeplitz ? 1 : a->keys;
    int64_t length = (a->queries - 1) * pitch + a->keys;
    int64_t heads = a->mask.head ? a->heads : 1, batches = a->mask.batch ? a->batch : 1;
    double *data = chm_alloc(job, (size_t)(batches * heads * length), sizeof *data);
    for (int64_t m = 0; m < batches * heads; m++) {
        const double *matrix = from + m / heads * a->mask.batch + m % heads * a->mask.head;
        for (int64_t i = 0; i < a->queries; i++)
            for (int64_t j = 0; j < a->keys; j++)
                data[m * length + (a->queries - 1 - i) * pitch + j] =
                    matrix[i * a->mask.row + j * a->mask_stride];
    }
    params->flags |= CHM_MASK_REVERSED;
    params->heads.mask = (chm_heads_layout){0, (uint32_t)(batches > 1 ? heads * length : 0),
                                            (uint32_t)(heads > 1 ? length : 0), (uint32_t)pitch};
    return (chm_tensor){.shape = CHM_SHAPE(batches * heads * length), .data = data};
}

static chm_buffer *mask_of(chm_program *program, const chm_node *node,
                           chm_precise_attention_params *params)
{
    const chm_tensor *mask = node->inputs[CHM_SCORE_MASK];
    chm_tensor rearranged;
    if (mask && mask->data) {
        rearranged = mask_by_rows(program->job, node, params);
        mask = &rearranged;
    }
    params->heads.mask_stride = 1;
    return chm_mask_in_octaves(program, mask, CHM_ATTENTION_OCTAVE_BITS, -CHM_MASK_LIMIT);
}

static bool fits_op(const chm_node *node)
{
    const chm_attention *a = &node->as.attention;
    return a->keys <= CHM_ATTENTION_MAX_KEYS && a->size <= CHM_PRECISE_MAX_SIZE;
}

chm_instruction *chm_lower_precise_attention(chm_program *program, const chm_node *node)
{
    chm_tensor *const *in = node->inputs;
    const chm_format formats[] = {int16_format_of(in[CHM_QUERIES]), int16_format_of(in[CHM_KEYS]),
                                  int16_format_of(in[CHM_VALUES])};
    chm_buffer *operands[CHM_HEADS_OPERANDS] = {chm_buffer_of(program, node->outputs[0])};
    chm_precise_attention_params params = {
        .heads = chm_heads_of(&node->as.attention, program->target->full_attention_tiles),
        .flags = node->bits < 16 && chm_suits_byte_attention(node) ? CHM_IN_BYTES : 0,
        .output = chm_narrowing_to(operands[CHM_HEADS_Y]->format, formats[CHM_VALUES].scale,
                                   CHM_NO_CLAMP),
    };
    if (!fits_op(node) || !set_scores(node, formats[CHM_QUERIES], formats[CHM_KEYS], &params) ||
        params.output.factor.shift > CHM_PRECISE_MAX_SHIFT)
        return NULL;
    for (int i = CHM_QUERIES; i <= CHM_VALUES; i++)
        operands[CHM_HEADS_Q + i] = i && in[i] == in[i - 1]
                                        ? operands[CHM_HEADS_Q + i - 1]
                                        : chm_buffer_as(program, in[i], formats[i]);
    chm_set_rope(program, node, CHIMERA_INT16, INT16_MAX, operands);
    operands[CHM_HEADS_MASK] = mask_of(program, node, &params);
    return chm_add_instruction(program, CHM_OP_PRECISE_ATTENTION, &params, sizeof params, operands,
                               CHM_HEADS_OPERANDS);
}
