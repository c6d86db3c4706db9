#include "ops/elementwise/gate_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

CHM_INLINE void gate_some_arm128(const chm_gating *g, const chm_gate_rule *r, size_t i,
                                 size_t count)
{
    chm_run x = chm_v_load_some(g->x + i * g->x_size, g->x_size, count);
    chm_run gains = chm_v_load_some(g->gains + i, 2, count);
    for (int q = 0; q < CHM_QUADS; q++) {
        int32x4_t y =
            chm_v_multiply(chm_v_subtract(x.quad[q], vdupq_n_s32(r->input_zero)), gains.quad[q]);
        y = chm_v_add(vrshlq_s32(y, chm_v_rightward(r->shift)), vdupq_n_s32(r->output_zero));
        x.quad[q] = chm_v_bound(y, vdupq_n_s32(r->low), vdupq_n_s32(r->high));
    }
    chm_v_store_some(g->y + i * g->y_size, g->y_size, x, count);
}

static void gate_multiply_arm128(const chm_gating *run, const chm_gate_rule *rule)
{
    const chm_gating g = *run;
    const chm_gate_rule r = *rule;
    size_t i = 0;
    for (; i + CHM_RUN <= g.count; i += CHM_RUN)
        gate_some_arm128(&g, &r, i, CHM_RUN);
    if (i < g.count)
        gate_some_arm128(&g, &r, i, g.count - i);
}

const chm_gating_kernels chm_gating_arm128 = {gate_multiply_arm128};

CHM_ARM128_END
#endif
