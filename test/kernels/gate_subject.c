#include "ops/elementwise/gate.h"
#include "test/kernels/harness.h"

static void draw(trial *t, bool typical)
{
    chm_gate_params *p = draw_params(t, sizeof *p);
    *p = (chm_gate_params){1, 196, 120, {-128, -128, 14, INT8_MIN, INT8_MAX}};
    bool wide[2] = {!typical && draw_one_in(t, 2), !typical && draw_one_in(t, 2)};
    if (!typical) {
        int32_t most = wide[0] ? INT16_MAX : INT8_MAX;
        p->batches = (uint32_t)draw_between(t, 1, 3);
        p->channels = (uint32_t)draw_between(t, 1, draw_one_in(t, 4) ? 1100 : 70);
        p->pixels = (uint32_t)draw_between(t, 1, 6000 / (int32_t)p->channels);
        p->rule.output_zero = wide[0] ? 0 : draw_between(t, -128, 127);
        p->rule.input_zero = wide[1] ? 0 : draw_between(t, -128, 127);
        p->rule.shift =
            (uint32_t)(draw_one_in(t, 4) ? draw_between(t, 1, 30) : 15 + 8 * (wide[1] - wide[0]));
        p->rule.low = draw_one_in(t, 2) ? -most - 1 : draw_between(t, -most - 1, 0);
        p->rule.high = draw_one_in(t, 2) ? most : draw_between(t, p->rule.low, most);
    }
    uint32_t count = p->batches * p->pixels * p->channels;
    for (uint32_t i = 0; i < 2; i++)
        draw_operand(t, i, wide[i] ? CHIMERA_INT16 : CHIMERA_INT8, count);
    draw_operand(t, 2, CHIMERA_INT16, p->batches * p->channels);
    draw_in_place(t, 1);
    draw_work(t, count);
}

const subject gate_subject = {"gate", &chimera_op_gate, draw};
