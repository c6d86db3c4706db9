#include "ops/elementwise/add_kernels.h"
#include "ops/kernels/dsp/dsp.h"

#if CHM_ARM_DSP
CHM_INLINE uint32_t sum_of(int8_t a, int8_t b, const chm_add_rule *rule)
{
    uint32_t sum = (uint32_t)a * (uint32_t)rule->multipliers[0] + (uint32_t)rule->bias;
    sum += (uint32_t)b * (uint32_t)rule->multipliers[1];
    return (uint8_t)__ssat((int32_t)sum >> rule->shift, 8);
}

static void add_dsp(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                    const chm_add_rule *given)
{
    chm_add_rule rule = *given;
    rule.shift &= 31;
    const int32_t low = chm_dsp_repeat_byte(rule.low), high = chm_dsp_repeat_byte(rule.high);
    for (const int8_t *end = a + count / 4 * 4; a != end; out += 4, a += 4, b += 4) {
        uint32_t quad = sum_of(a[0], b[0], &rule) | sum_of(a[1], b[1], &rule) << 8 |
                        sum_of(a[2], b[2], &rule) << 16 | sum_of(a[3], b[3], &rule) << 24;
        chm_dsp_store(out, chm_dsp_clamp_bytes((int32_t)quad, low, high));
    }
    chm_add_portable.add(out, a, b, count % 4, given);
}

const chm_add_kernels chm_add_dsp = {add_dsp};
#endif
