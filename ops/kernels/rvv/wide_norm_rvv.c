#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/rvv.h"
#include "ops/reduce/wide_norm_kernels.h"

static void wide_norm_survey_rvv(chm_norm_survey *survey, const int32_t *x, size_t count)
{
    vint64m1_t sum = __riscv_vmv_s_x_i64m1(survey->sum, 1);
    vint32m1_t low = __riscv_vmv_s_x_i32m1(survey->low, 1);
    vint32m1_t high = __riscv_vmv_s_x_i32m1(survey->high, 1);
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        vint32m4_t words = rvv_words(x + i, vl);
        sum = __riscv_vwredsum(words, sum, vl);
        low = __riscv_vredmin(words, low, vl);
        high = __riscv_vredmax(words, high, vl);
    }
    *survey = (chm_norm_survey){__riscv_vmv_x(sum), __riscv_vmv_x(low), __riscv_vmv_x(high)};
}

/* The low words of x / 2^shift, rounded. */
CHM_INLINE vint32m4_t rvv_round_low(vint64m8_t x, uint32_t shift, size_t vl)
{
    return __riscv_vncvt_x(__riscv_vssra(x, shift, RVV_NEAREST, vl), vl);
}

CHM_INLINE vint32m4_t rvv_deviations(const int32_t *x, const chm_deviation *rule, size_t vl)
{
    vint64m8_t d = __riscv_vwmul(rvv_words(x, vl), rule->channels, vl);
    d = __riscv_vsll(__riscv_vsub(d, rule->centre, vl), rule->left, vl);
    return rvv_round_low(d, rule->right, vl);
}

static uint64_t wide_norm_squares_rvv(const int32_t *x, size_t count, const chm_deviation *rule)
{
    int64_t squares = 0;
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        vint32m4_t d = rvv_deviations(x + i, rule, vl);
        squares = rvv_wide_total(squares, __riscv_vwmul(d, d, vl), vl);
    }
    return (uint64_t)squares;
}

static void wide_norm_apply_rvv(int32_t *y, const int32_t *x, size_t count,
                                const chm_deviation *given, const chm_norm_scaling *scaling)
{
    const chm_deviation rule = *given;
    const chm_norm_scaling s = *scaling;
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        vint32m4_t n = rvv_deviations(x + i, &rule, vl);
        n = rvv_round_low(__riscv_vwmul(n, s.root.multiplier, vl), s.root.shift, vl);
        vint64m8_t sum = __riscv_vwcvt_x(rvv_words(s.biases + i, vl), vl);
        sum =
            __riscv_vwmacc(__riscv_vsll(sum, s.bias_shift, vl), n, rvv_words(s.gains + i, vl), vl);
        __riscv_vse32(y + i, __riscv_vnclip(sum, s.shift, RVV_NEAREST, vl), vl);
    }
}

const chm_wide_norm_kernels chm_wide_norm_rvv = {wide_norm_survey_rvv, wide_norm_squares_rvv,
                                                 wide_norm_apply_rvv};
#endif
