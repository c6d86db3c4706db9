#include "ops/attention/precise_tile.h"

/* Asks the cache for the second 16 of `rows`, whose sizes are in bytes. A head's rows lie too far
 * apart for it to guess. */
static void fetch_ahead(const void *x, size_t pitch, size_t length, size_t rows)
{
#if CHM_HOST
    for (size_t j = CHM_PANEL; j < 2 * CHM_PANEL && j < rows; j++)
        for (size_t d = 0; d < length; d += 64)
            __builtin_prefetch((const char *)x + j * pitch + d, 0, 2);
#else
    (void)x, (void)pitch, (void)length, (void)rows;
#endif
}

chm_panel_source chm_turned_rows(const chm_precise_tile *t, uint32_t operand, uint32_t first,
                                 uint32_t count)
{
    const chm_heads *h = &t->params->heads;
    const chm_heads_layout *layout = operand == CHM_HEADS_Q ? &h->q : &h->k;
    uint32_t rope = operand == CHM_HEADS_Q ? CHM_HEADS_Q_ROPE : CHM_HEADS_K_ROPE;
    const int16_t *x = t->call->data[operand];
    x += chm_heads_row(h, layout, t->lane, first);
    fetch_ahead(x, 2 * (size_t)layout->row, 2 * (size_t)h->size,
                (operand == CHM_HEADS_Q ? h->queries : h->keys) - first);
    if (!t->call->bytes[rope])
        return (chm_panel_source){x, layout->row, count, h->size};
    chm_head_rows rows = {
        .x = x,
        .rope = (const int16_t *)t->call->data[rope] + 2 * first * h->size,
        .stride = layout->row,
        .count = count,
        .size = h->size,
        .span = h->span,
        .input = {0, CHM_ROPE_GAIN},
        .is_int16 = true,
    };
    t->kernels->rotate(&rows, t->rotated);
    return (chm_panel_source){t->rotated, h->size, count, h->size};
}

static const int32_t *mask_row(const chm_precise_tile *t, uint32_t i)
{
    const chm_heads *h = &t->params->heads;
    if (!t->call->bytes[CHM_HEADS_MASK])
        return NULL;
    uint32_t row =
        t->params->flags & CHM_MASK_REVERSED ? h->queries - 1 - t->query - i : t->query + i;
    return (const int32_t *)t->call->data[CHM_HEADS_MASK] +
           chm_heads_row(h, &h->mask, t->lane, row);
}

static bool panel_is_hidden(const int32_t *mask, uint32_t first, uint32_t keys)
{
    const int32_t *panel = mask + first;
    int32_t shown = 0;
    if (keys - first >= CHM_PANEL) /* a constant count, which compilers vectorise */
        for (size_t j = 0; j < CHM_PANEL; j++)
            shown |= panel[j] > -CHM_MASK_LIMIT;
    else
        for (size_t j = 0; j < keys - first; j++)
            shown |= panel[j] > -CHM_MASK_LIMIT;
    return !shown;
}

void chm_choose_keys(chm_precise_tile *t)
{
    const chm_heads *h = &t->params->heads;
    t->first_key = t->padded_keys;
    t->end_key = 0;
    for (uint32_t i = 0; i < (h->mask.row ? t->count : 1); i++) {
        const int32_t *mask = mask_row(t, i);
        uint32_t first = 0, end = t->padded_keys;
        while (mask && first < end && panel_is_hidden(mask, first, h->keys))
            first += CHM_PANEL;
        if (first == end)
            first = 0;
        else
            while (mask && end > t->end_key && end > first + CHM_PANEL &&
                   panel_is_hidden(mask, end - CHM_PANEL, h->keys))
                end -= CHM_PANEL;
        t->first_key = chm_min(t->first_key, first);
        t->end_key = chm_max(t->end_key, end);
    }
}

int32_t chm_score_keys(const chm_precise_tile *t, uint32_t i, uint32_t first, uint32_t end,
                       uint32_t shift)
{
    int32_t *scores = t->scores + i * t->padded_keys;
    const int32_t *mask = mask_row(t, i);
    uint32_t last = chm_min(end, t->params->heads.keys);
    int32_t top =
        t->kernels->score(scores + first, mask ? mask + first : NULL, last - first, shift);
    for (uint32_t j = last; j < end; j++)
        scores[j] = CHM_PADDING_SCORE;
    return top;
}

chm_panel_source chm_value_rows(const chm_precise_tile *t, uint32_t first, uint32_t count)
{
    const chm_heads *h = &t->params->heads;
    const int16_t *v = t->call->data[CHM_HEADS_V];
    v += chm_heads_row(h, &h->v, t->lane, first);
    fetch_ahead(v, 2 * (size_t)h->v.row, 2 * (size_t)h->value_size, h->keys - first);
    return (chm_panel_source){v, h->v.row, count, h->value_size};
}

void chm_fetch_results_ahead(const chm_precise_tile *t)
{
    const chm_heads *h = &t->params->heads;
    size_t size = chm_type_size(t->call->types[CHM_HEADS_Y]), length = size * h->value_size;
    const char *y = t->call->data[CHM_HEADS_Y];
    fetch_ahead(y + size * chm_heads_output(h, t->lane, t->query), length * h->heads, length,
                h->queries - t->query);
}
