#include "ops/loop/strip.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"

static uint32_t strip_row_bytes(const chm_strip_params *p, uint32_t operand)
{
    bool is_tensor = p->mode == (operand == 0 ? CHM_STRIP_STORE : CHM_STRIP_FETCH);
    return is_tensor ? p->window.length : p->window.bytes;
}

CHM_SELDOM static bool check_strip(const chm_call *call, chm_work *work)
{
    const chm_strip_params *p = call->params;
    if (!chm_moving_window_valid(&p->window) || !p->window.length || p->mode >= CHM_STRIP_MODES ||
        !p->rows || p->fill > UINT8_MAX)
        return false;
    for (uint32_t i = 0; i < 2; i++)
        if (chm_times(p->rows, strip_row_bytes(p, i)) > call->bytes[i])
            return false;
    work->steps = chm_divide_up(p->rows, chm_items_within(CHM_STRIP_STEP, p->window.bytes)) *
                  chm_divide_up(p->window.bytes, CHM_STRIP_STEP);
    return true;
}

/* Bytes `first` to `end` - 1 of the window. */
static void copy_strip_row(const chm_call *call, uint32_t row, uint32_t first, uint32_t end)
{
    const chm_strip_params *p = call->params;
    chm_inside inside = chm_inside_of(&p->window, call->trip);
    uint32_t from = chm_min(chm_max(first, inside.first), end);
    uint32_t to = chm_max(chm_min(end, inside.end), from);
    uint8_t *output = (uint8_t *)call->data[0] + row * strip_row_bytes(p, 0);
    const uint8_t *input = (const uint8_t *)call->data[1] + row * strip_row_bytes(p, 1);
    uint32_t place = inside.place + from - inside.first;
    if (from < to)
        chm_memmove(output + (p->mode == CHM_STRIP_STORE ? place : from),
                    input + (p->mode == CHM_STRIP_FETCH ? place : from), to - from);
    if (p->mode == CHM_STRIP_FETCH) {
        chm_memset(output + first, (int)p->fill, from - first);
        chm_memset(output + to, (int)p->fill, end - to);
    }
}

static void run_strip(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_strip_params *p = call->params;
    uint32_t bytes = p->window.bytes, parts = chm_max(chm_divide_up(bytes, CHM_STRIP_STEP), 1);
    uint32_t rows = chm_items_within(CHM_STRIP_STEP, bytes);
    for (uint32_t step = first; step < end; step++) {
        uint32_t top = step / parts * rows, left = step % parts * CHM_STRIP_STEP;
        for (uint32_t row = top; row < chm_min(top + rows, p->rows); row++)
            copy_strip_row(call, row, left, chm_min(left + CHM_STRIP_STEP, bytes));
    }
}

const chimera_op chimera_op_strip = {
    .code = CHM_OP_STRIP,
    .outputs = 1,
    .operands = 2,
    .params_bytes = sizeof(chm_strip_params),
    .check = check_strip,
    .run = run_strip,
};
