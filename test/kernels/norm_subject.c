#include "ops/reduce/norm.h"
#include "test/kernels/harness.h"

static void draw_node(trial *t, bool typical, chimera_type y, chimera_type x, chimera_type gains)
{
    chm_norm_params *p = draw_params(t, sizeof *p);
    *p = (chm_norm_params){.rows = 161, .channels = 256, .shift = 22, .unit = 522000};
    if (!typical) {
        p->rows = (uint32_t)draw_between(t, 1, 36);
        p->channels = (uint32_t)draw_between(t, 1, draw_one_in(t, 4) ? 300 : 70);
        p->rms = draw_one_in(t, 3);
        p->zero = draw_between(t, -128, 127);
        p->epsilon_low = (uint32_t)draw_between(t, 0, 1000);
        p->epsilon_high = draw_one_in(t, 8) ? (uint32_t)draw_between(t, 0, (1 << 30) - 1) : 0;
        p->shift = (uint32_t)draw_between(t, 10, 31) + (gains == CHIMERA_INT32 ? 32 : 0);
        p->unit = (uint32_t)draw_between(t, 1, draw_one_in(t, 4) ? INT32_MAX : 500000);
        p->bias_shift = (uint32_t)draw_between(t, 0, 31);
    }
    draw_operand(t, 0, y, p->rows * p->channels);
    draw_operand(t, 1, x, p->rows * p->channels);
    draw_operand(t, 2, gains, p->channels);
    draw_operand(t, 3, CHIMERA_INT32, p->channels);
    draw_in_place(t, 1);
    draw_work(t, p->rows * p->channels);
}

static chimera_type draw_narrow_type(trial *t, bool typical)
{
    return typical || draw_one_in(t, 2) ? CHIMERA_INT8 : CHIMERA_INT16;
}

static void draw_narrow(trial *t, bool typical)
{
    chimera_type y = draw_narrow_type(t, typical);
    draw_node(t, typical, y, draw_narrow_type(t, typical), CHIMERA_INT16);
}

static void draw_wide(trial *t, bool typical)
{
    chimera_type x = typical || draw_one_in(t, 2) ? CHIMERA_FX32 : draw_narrow_type(t, false);
    draw_node(t, typical, CHIMERA_FX32, x, CHIMERA_INT32);
}

const subject norm_subject = {"norm", &chimera_op_norm, draw_narrow};
const subject wide_norm_subject = {"wide_norm", &chimera_op_norm, draw_wide};
