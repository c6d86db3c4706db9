#include "ops/elementwise/add_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

CHM_INLINE void add_run_arm128(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                               const chm_add_rule *rule)
{
    chm_run x = chm_v_load_some(a, 1, count), y = chm_v_load_some(b, 1, count);
    for (int q = 0; q < CHM_QUADS; q++) {
        int32x4_t sum = chm_v_add(chm_v_multiply(x.quad[q], vdupq_n_s32(rule->multipliers[0])),
                                  vdupq_n_s32(rule->bias));
        sum = chm_v_add(sum, chm_v_multiply(y.quad[q], vdupq_n_s32(rule->multipliers[1])));
        x.quad[q] = chm_v_bound(vshlq_s32(sum, chm_v_rightward(rule->shift & 31)),
                                vdupq_n_s32((int8_t)rule->low), vdupq_n_s32((int8_t)rule->high));
    }
    chm_v_store_some(out, 1, x, count);
}

static void add_arm128(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                       const chm_add_rule *given)
{
    const chm_add_rule rule = *given;
    for (size_t runs = count / CHM_RUN; runs; runs--, out += CHM_RUN, a += CHM_RUN, b += CHM_RUN)
        add_run_arm128(out, a, b, CHM_RUN, &rule);
    if (count % CHM_RUN)
        add_run_arm128(out, a, b, count % CHM_RUN, &rule);
}

const chm_add_kernels chm_add_arm128 = {add_arm128};

CHM_ARM128_END
#endif
