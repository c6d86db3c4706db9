#include "ops/elementwise/gate_kernels.h"

void chm_gate_rest(const chm_gating *run, const chm_gate_rule *rule, size_t first)
{
    const chm_gating g = *run;
    const chm_gate_rule r = *rule;
    for (size_t i = first; i < g.count; i++) {
        int32_t x = g.x_size == 1 ? g.x[i] : ((const int16_t *)g.x)[i];
        int32_t y = ((x - r.input_zero) * g.gains[i] + (1 << (r.shift - 1))) >> r.shift;
        y = chm_clamp(y + r.output_zero, r.low, r.high);
        if (g.y_size == 1)
            g.y[i] = (int8_t)y;
        else
            ((int16_t *)g.y)[i] = (int16_t)y;
    }
}

static void gate_multiply_portable(const chm_gating *run, const chm_gate_rule *rule)
{
    chm_gate_rest(run, rule, 0);
}

const chm_gating_kernels chm_gating_portable = {gate_multiply_portable};
