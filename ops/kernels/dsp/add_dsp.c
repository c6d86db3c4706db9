#include "ops/elementwise/add_kernels.h"
#include "ops/kernels/dsp/dsp.h"

#if CHM_ARM_DSP
CHM_INLINE int8_t sum_of(int32_t a, int32_t b, const chm_add_rule *rule)
{
    __asm__("mla %0, %0, %2, %4\n"
            "mla %0, %1, %3, %0\n"
            "asr %0, %0, %5\n"
            "ssat %0, #8, %0"
            : "+&r"(a)
            : "r"(b), "r"(rule->multipliers[0]), "r"(rule->multipliers[1]), "r"(rule->bias),
              "r"(rule->shift));
    return (int8_t)a;
}

static void add_dsp(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                    const chm_add_rule *given)
{
    chm_add_rule rule = *given;
    rule.shift &= 31;
    int8_t *to = out;
    if (count % 2)
        *to++ = sum_of(*a++, *b++, &rule);
    for (const int8_t *end = out + count; to != end;) {
        *to++ = sum_of(*a++, *b++, &rule);
        *to++ = sum_of(*a++, *b++, &rule);
    }
    if ((int8_t)given->high - (int8_t)given->low != UINT8_MAX)
        chm_dsp_clamp(out, count, (int8_t)given->low, (int8_t)given->high);
}

const chm_add_kernels chm_add_dsp = {add_dsp};
#endif
