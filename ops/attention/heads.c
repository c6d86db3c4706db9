#include "ops/attention/heads.h"

/* The end of the last row. */
static uint32_t heads_extent(const chm_heads *heads, const chm_heads_layout *layout, uint32_t rows,
                             uint32_t length)
{
    uint32_t end = chm_plus(layout->first, length);
    end = chm_plus(end, chm_times(heads->batch - 1, layout->batch));
    end = chm_plus(end, chm_times(heads->heads - 1, layout->head));
    return chm_plus(end, chm_times(rows - 1, layout->row));
}

static bool rope_fits(const chm_call *call, const chm_heads *heads, uint32_t operand, uint32_t rows,
                      uint32_t rope_size)
{
    if (!call->bytes[operand])
        return true;
    return heads->span && heads->size % chm_times(2, heads->span) == 0 &&
           chm_holds_sized(call, operand, chm_times(rows, chm_times(2, heads->size)), rope_size);
}

static bool mask_fits(const chm_call *call, const chm_heads *heads)
{
    bool falls = heads->mask_stride < 0;
    uint32_t stride = (uint32_t)heads->mask_stride;
    uint32_t reach = chm_times(heads->keys - 1, falls ? 0 - stride : stride);
    uint32_t end = heads_extent(heads, &heads->mask, heads->queries, falls ? 1 : reach + 1);
    return (!falls || reach <= heads->mask.first) && chm_holds_sized(call, CHM_HEADS_MASK, end, 4);
}

CHM_SELDOM bool chm_heads_check(const chm_call *call, const chm_heads *heads, uint32_t rope_size,
                                chm_work *work)
{
    const chm_heads *h = heads;
    work->lanes = chm_times(h->batch, h->heads);
    uint32_t outputs = chm_times(work->lanes, chm_times(h->queries, h->value_size));
    if (!outputs || !h->keys || !h->size || !h->rows || h->rows > CHM_HEADS_MAX_ROWS)
        return false;
    work->steps = chm_heads_steps(h);
    return chm_holds(call, CHM_HEADS_Y, outputs) &&
           chm_holds(call, CHM_HEADS_Q, heads_extent(h, &h->q, h->queries, h->size)) &&
           chm_holds(call, CHM_HEADS_K, heads_extent(h, &h->k, h->keys, h->size)) &&
           chm_holds(call, CHM_HEADS_V, heads_extent(h, &h->v, h->keys, h->value_size)) &&
           rope_fits(call, h, CHM_HEADS_Q_ROPE, h->queries, rope_size) &&
           rope_fits(call, h, CHM_HEADS_K_ROPE, h->keys, rope_size) &&
           (!call->bytes[CHM_HEADS_MASK] || mask_fits(call, h));
}
