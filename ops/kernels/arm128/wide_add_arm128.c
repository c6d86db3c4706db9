#include "ops/elementwise/wide_add_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

static void wide_add_arm128(const chm_addends *addends, size_t first, size_t end,
                            const chm_wide_add_params *p)
{
    const chm_addends x = *addends;
    const int32_t times_a = p->multipliers[0] * (x.sizes[1] == 1 ? 256 : 1);
    const int32_t times_b = p->multipliers[1] * (x.sizes[2] == 1 ? 256 : 1);
    const int32x4_t bias = vdupq_n_s32(p->bias), shift = chm_v_rightward(p->shift);
    const int32x4_t least = vdupq_n_s32(p->low), most = vdupq_n_s32(p->high);
    for (; first + CHM_RUN <= end; first += CHM_RUN) {
        chm_run a = chm_v_load((const int8_t *)x.data[1] + first * x.sizes[1], x.sizes[1]);
        chm_run b = chm_v_load((const int8_t *)x.data[2] + first * x.sizes[2], x.sizes[2]);
        for (size_t i = 0; i < CHM_QUADS; i++) {
            int32x4_t sum = chm_v_add(chm_v_add(bias, a.quad[i] * times_a), b.quad[i] * times_b);
            a.quad[i] = chm_v_bound(vshlq_s32(sum, shift), least, most);
        }
        chm_v_store((int8_t *)x.data[0] + first * x.sizes[0], x.sizes[0], a);
    }
    chm_wide_add_portable.add(addends, first, end, p);
}

const chm_wide_add_kernels chm_wide_add_arm128 = {wide_add_arm128};

CHM_ARM128_END
#endif
