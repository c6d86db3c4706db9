#include "ops/reduce/softmax.h"
#include "test/kernels/harness.h"

static chimera_type draw_type(trial *t)
{
    static const chimera_type types[] = {CHIMERA_INT8, CHIMERA_UINT8, CHIMERA_INT16, CHIMERA_FX32};
    return types[draw_between(t, 0, 3)];
}

static chm_factor draw_factor(trial *t)
{
    return (chm_factor){draw_between(t, INT32_MIN, INT32_MAX), (uint32_t)draw_between(t, 0, 63)};
}

static void draw(trial *t, bool typical)
{
    chm_softmax_params *p = draw_params(t, sizeof *p);
    *p = (chm_softmax_params){161, 161, {1 << 30, 31}, {1 << 30, 30}, 0, 0, {0, 0}, 0};
    if (!typical) {
        p->rows = (uint32_t)draw_between(t, 1, 12);
        p->length = (uint32_t)draw_between(t, 1, draw_one_in(t, 4) ? 700 : 40);
        if (CHM_HOST && draw_one_in(t, 16)) { /* more than the stack holds */
            p->rows = 2;
            p->length = (uint32_t)draw_between(t, 8100, 17000);
        }
        p->octaves = draw_factor(t);
        p->output = draw_one_in(t, 2) ? p->output : draw_factor(t);
        p->zero = draw_between(t, -128, 127);
        p->log = draw_one_in(t, 4);
        p->linear = draw_factor(t);
        p->extra = (uint32_t)draw_between(t, 0, 31);
    }
    draw_operand(t, 0, typical ? CHIMERA_FX32 : draw_type(t), p->rows * p->length);
    draw_operand(t, 1, typical ? CHIMERA_FX32 : draw_type(t), p->rows * p->length);
    draw_in_place(t, 1);
    draw_work(t, p->rows * p->length);
}

const subject softmax_subject = {"softmax", &chimera_op_softmax, draw};
