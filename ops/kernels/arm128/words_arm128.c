#include "ops/core/words_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

/* `mask` makes bytes unsigned. */
CHM_INLINE void words_widen_run_arm128(int32_t *words, const int8_t *in, size_t size, size_t count,
                                       chm_widening rule, int32_t mask)
{
    chm_run x = chm_v_load_some(in, size, count);
    for (int q = 0; q < CHM_QUADS; q++)
        x.quad[q] = vshlq_s32(chm_v_subtract(x.quad[q] & mask, vdupq_n_s32(rule.zero)),
                              vdupq_n_s32((int32_t)(rule.lift & 31)));
    chm_v_store_some(words, 4, x, count);
}

CHM_INLINE void widen_runs(int32_t *words, const int8_t *in, size_t size, size_t runs,
                           chm_widening rule, int32_t mask)
{
    for (; runs; runs--, words += CHM_RUN, in += CHM_RUN * size)
        words_widen_run_arm128(words, in, size, CHM_RUN, rule, mask);
}

static void words_widen_arm128(int32_t *words, const void *in, uint32_t type, size_t count,
                               chm_widening rule)
{
    size_t size = chm_type_size(type), runs = count / CHM_RUN, done = runs * CHM_RUN;
    int32_t mask = type == CHIMERA_UINT8 ? UINT8_MAX : -1;
    if (size == 1)
        widen_runs(words, in, 1, runs, rule, mask);
    else if (size == 2)
        widen_runs(words, in, 2, runs, rule, -1);
    else
        widen_runs(words, in, 4, runs, rule, -1);
    if (done < count)
        words_widen_run_arm128(words + done, (const int8_t *)in + done * size, size, count - done,
                               rule, mask);
}

/* `high` says that the shift is above 32, so that only the product's high word matters. */
CHM_INLINE void narrow_run(int8_t *out, size_t size, const int32_t *words, size_t count,
                           const chm_narrowing *rule, bool high)
{
    int32x4_t multiplier = vdupq_n_s32(rule->factor.multiplier);
    int32_t shift = (int32_t)(rule->factor.shift & 63);
    chm_run x = chm_v_load_some(words, 4, count);
    for (int q = 0; q < CHM_QUADS; q++) {
        int32x4_t y =
            high ? vrshlq_s32(chm_v_high(x.quad[q], multiplier), vdupq_n_s32(32 - shift))
                 : chm_v_round_saturate(chm_v_product(x.quad[q], multiplier), vdupq_n_s32(shift));
        y = chm_v_bound(y, vdupq_n_s32(rule->low), vdupq_n_s32(rule->high));
        x.quad[q] = chm_v_add(y, vdupq_n_s32(rule->zero));
    }
    chm_v_store_some(out, size, x, count);
}

CHM_INLINE void narrow_runs(int8_t *out, size_t size, const int32_t *words, size_t runs,
                            const chm_narrowing *rule)
{
    uint32_t shift = rule->factor.shift & 63;
    if (shift > 32 && shift < 63) /* at 63, the rounding can wrap */
        for (; runs; runs--, words += CHM_RUN, out += CHM_RUN * size)
            narrow_run(out, size, words, CHM_RUN, rule, true);
    else
        for (; runs; runs--, words += CHM_RUN, out += CHM_RUN * size)
            narrow_run(out, size, words, CHM_RUN, rule, false);
}

static void words_narrow_arm128(void *out, uint32_t size, const int32_t *words, size_t count,
                                const chm_narrowing *given)
{
    const chm_narrowing rule = *given;
    size_t runs = count / CHM_RUN, done = runs * CHM_RUN;
    if (size == 1)
        narrow_runs(out, 1, words, runs, &rule);
    else if (size == 2)
        narrow_runs(out, 2, words, runs, &rule);
    else
        narrow_runs(out, 4, words, runs, &rule);
    if (done < count)
        narrow_run((int8_t *)out + done * size, size, words + done, count - done, &rule, false);
}

static void words_fill_arm128(int32_t *words, int32_t value, size_t count)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        vst1q_s32(words + i, vdupq_n_s32(value));
    for (; i < count; i++)
        words[i] = value;
}

const chm_words_kernels chm_words_arm128 = {words_widen_arm128, words_narrow_arm128,
                                            words_fill_arm128};

CHM_ARM128_END
#endif
