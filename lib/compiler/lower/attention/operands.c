#include "lib/compiler/lower/attention/operands.h"

enum {
    SLICE_MACS = 300000
};

static chm_heads_layout layout_of(chm_head_rows rows)
{
    return (chm_heads_layout){(uint32_t)rows.first, (uint32_t)rows.batch, (uint32_t)rows.head,
                              (uint32_t)rows.row};
}

chm_heads chm_heads_of(const chm_attention *a, bool full_tiles)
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

void chm_set_rope(chm_program *program, const chm_node *node, chimera_type type, double one,
                  chm_buffer **operands)
{
    chm_range range = {-one, one};
    operands[CHM_HEADS_Q_ROPE] =
        in_quanta(program, node->inputs[CHM_QUERY_ROPE], type, 1 / one, range);
    operands[CHM_HEADS_K_ROPE] =
        in_quanta(program, node->inputs[CHM_KEY_ROPE], type, 1 / one, range);
}

chm_buffer *chm_mask_in_octaves(chm_program *program, const chm_tensor *mask, int fraction_bits,
                                double lowest)
{
    return in_quanta(program, mask, CHIMERA_INT32, ldexp(log(2), -fraction_bits),
                     (chm_range){lowest, -CHM_LOWEST_MASK});
}

chm_format chm_narrowed_format(const chm_tensor *tensor, chimera_type widest)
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

double chm_weight_levels(const chm_attention *a)
{
    double levels = a->weight_quantisation ? 1 / a->weight_quantisation->scales[0] : 0;
    return ldexp(levels, CHM_ATTENTION_LEVEL_BITS) < INT32_MAX ? levels : 0;
}
