#include "ops/reduce/wide_norm_kernels.h"

static void wide_norm_survey_portable(chm_norm_survey *survey, const int32_t *x, size_t count)
{
    chm_norm_survey s = *survey;
    for (size_t i = 0; i < count; i++) {
        s.sum += x[i];
        s.low = x[i] < s.low ? x[i] : s.low;
        s.high = x[i] > s.high ? x[i] : s.high;
    }
    *survey = s;
}

CHM_INLINE int32_t deviation_of(int32_t x, const chm_deviation *rule)
{
    uint64_t d = (uint64_t)((int64_t)x * rule->channels - rule->centre) << rule->left;
    return (int32_t)chm_round_shift((int64_t)d, rule->right);
}

static uint64_t wide_norm_squares_portable(const int32_t *x, size_t count,
                                           const chm_deviation *rule)
{
    uint64_t squares = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t d = deviation_of(x[i], rule);
        squares += (uint64_t)(d * d);
    }
    return squares;
}

static void wide_norm_apply_portable(int32_t *y, const int32_t *x, size_t count,
                                     const chm_deviation *given, const chm_norm_scaling *scaling)
{
    const chm_deviation rule = *given;
    const chm_norm_scaling s = *scaling;
    for (size_t i = 0; i < count; i++) {
        int64_t n = (int32_t)chm_rescale(deviation_of(x[i], &rule), s.root);
        int64_t sum = chm_wrap_add64(n * s.gains[i], s.biases[i] * (INT64_C(1) << s.bias_shift));
        y[i] = chm_saturate32(chm_round_shift(sum, s.shift));
    }
}

const chm_wide_norm_kernels chm_wide_norm_portable = {
    wide_norm_survey_portable, wide_norm_squares_portable, wide_norm_apply_portable};
