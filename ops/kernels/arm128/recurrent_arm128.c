#include "ops/recurrent/recurrent_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

enum {
    VECTORS = CHM_RECURRENT_TILE / 4
};

static void recurrent_product_arm128(int32_t *sums, const int8_t *weights, const int32_t *scales,
                                     const int16_t *v, uint32_t rows, uint32_t pairs)
{
    for (size_t row = 0; row < rows; row += CHM_RECURRENT_TILE) {
        uint32x4_t dots[VECTORS] = {0};
        for (size_t pair = 0; pair < pairs; pair++, weights += 2 * CHM_RECURRENT_TILE) {
            int32_t both;
            chm_memcpy(&both, v + 2 * pair, sizeof both);
#pragma GCC unroll 4
            for (size_t i = 0; i < VECTORS; i++)
                dots[i] = chm_v_add_pairs(dots[i], chm_v_widen(weights + 8 * i),
                                          (int16x8_t)vdupq_n_s32(both));
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < VECTORS; i++) {
            size_t at = row + 4 * i;
            int32x4_t scaled = chm_v_high((int32x4_t)dots[i], vld1q_s32(scales + at));
            vst1q_s32(sums + at, chm_v_add(vld1q_s32(sums + at), scaled));
        }
    }
}

CHM_INLINE int32x4_t tanh_of_arm128(int32x4_t x, uint32_t bits)
{
    int32x4_t sign = x >> 31;
    uint32x4_t size = (uint32x4_t)chm_v_subtract(x ^ sign, sign);
    size =
        vshlq_u32(vminq_u32(size, vdupq_n_u32((8U << bits) - 1)), vdupq_n_s32(28 - (int32_t)bits));
    uint32x4_t segment = size >> CHM_TANH_SEGMENT_SHIFT;
    /* Half the offset, for a multiply that doubles. */
    int32x4_t offset = (int32x4_t)(size << 5 >> 2);
    int32x4_t y = chm_v_look_up(chm_tanh_segments[CHM_TANH_TERMS - 1], segment);
#pragma GCC unroll 4
    for (int term = CHM_TANH_TERMS - 2; term >= 0; term--)
        y = chm_v_look_up(chm_tanh_segments[term], segment) + vqdmulhq_s32(y, offset);
    return (y ^ sign) - sign;
}

static void recurrent_apply_tanh_arm128(int32_t *y, const int32_t *x, uint32_t bits, uint32_t rows)
{
    for (size_t i = 0; i < rows; i += 4)
        vst1q_s32(y + i, tanh_of_arm128(vld1q_s32(x + i), bits));
}

static void recurrent_gate_arm128(int32_t *values, const int32_t *x, uint32_t bits, uint32_t rows)
{
    for (size_t i = 0; i < rows; i += 4) {
        int32x4_t sigmoid = tanh_of_arm128(vld1q_s32(x + i), bits + 1) + 0x40000000;
        vst1q_s32(values + i, vshlq_n_s32(chm_v_high(vld1q_s32(values + i), sigmoid), 1));
    }
}

const chm_recurrent_kernels chm_recurrent_arm128 = {
    recurrent_product_arm128, recurrent_apply_tanh_arm128, recurrent_gate_arm128};

CHM_ARM128_END
#endif
