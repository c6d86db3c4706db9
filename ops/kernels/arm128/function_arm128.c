#include "ops/elementwise/function_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

CHM_INLINE uint32x4_t find_segments(int32x4_t x, const int32_t *starts, uint32_t segments)
{
    uint32x4_t segment = vdupq_n_u32(0);
    for (uint32_t half = segments / 2; half; half /= 2) {
        uint32x4_t before =
            (uint32x4_t)(vhsubq_s32(x, chm_v_gather(starts + half, 4, segment)) >> 31);
        segment += vbicq_u32(vdupq_n_u32(half), before);
    }
    return segment;
}

static void function_evaluate_arm128(int32_t *out, const int32_t *in, size_t count,
                                     const int32_t *rows, uint32_t segments, uint32_t degree)
{
    for (size_t quads = count / 4; quads; quads--, in += 4, out += 4) {
        int32x4_t x = vld1q_s32(in);
        uint32x4_t segment = find_segments(x, rows, segments);
        int32x4_t t = chm_v_subtract(x, chm_v_gather(rows, 4, segment));
        t = chm_v_multiply(t, chm_v_gather(rows + segments, 4, segment)) ^ INT32_MIN;
        const int32_t *row = rows + 2 * segments;
        int32x4_t y = chm_v_gather(row, 4, segment);
        for (uint32_t left = degree; left; left--) {
            row += segments;
            /* The doubling multiply would saturate where this must wrap. */
            uint32x4_t high = (uint32x4_t)chm_v_high(y, t), low = (uint32x4_t)chm_v_multiply(y, t);
            y = chm_v_add((int32x4_t)vsriq_n_u32(high << 1, low, 31),
                          chm_v_gather(row, 4, segment));
        }
        vst1q_s32(out, y);
    }
    chm_function_portable.evaluate(out, in, count % 4, rows, segments, degree);
}

const chm_function_kernels chm_function_arm128 = {function_evaluate_arm128};

CHM_ARM128_END
#endif
