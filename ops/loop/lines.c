#include "ops/loop/lines.h"

#include "ops/core/codes.h"

CHM_SELDOM static bool check_lines(const chm_call *call, chm_work *work)
{
    (void)work;
    const chm_lines_params *p = call->params;
    const chm_moving_window *w = &p->window;
    return chm_moving_window_valid(w) && w->advance <= w->bytes && p->fill <= UINT8_MAX &&
           w->bytes <= call->bytes[0] && w->bytes - w->advance <= call->bytes[1];
}

static void run_lines(const chm_call *call, uint32_t first, uint32_t end)
{
    (void)first;
    (void)end;
    const chm_lines_params *p = call->params;
    uint8_t *window = call->data[0];
    uint32_t kept = p->window.bytes - p->window.advance;
    chm_inside inside = chm_inside_of(&p->window, call->trip);
    if (kept)
        chm_memmove(window, call->data[1], kept);
    chm_memset(window, (int)p->fill, inside.first);
    chm_memset(window + inside.end, (int)p->fill, p->window.bytes - inside.end);
    if (kept)
        chm_memmove(call->data[1], window + p->window.advance, kept);
}

const chimera_op chimera_op_lines = {
    .code = CHM_OP_LINES,
    .outputs = 2,
    .operands = 2,
    .params_bytes = sizeof(chm_lines_params),
    .check = check_lines,
    .run = run_lines,
};
