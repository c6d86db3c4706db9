/* NEON's side of ops/kernels/arm128/arm128.h, which describes these. */
#ifndef CHM_NEON_H
#define CHM_NEON_H

#include "ops/core/op.h"

#if CHM_ARM64
#include <arm_neon.h>
#else
#include "ops/kernels/neon32/neon32.h"
#endif

CHM_ARM128_BEGIN

enum {
    CHM_NEON_REGISTERS = CHM_ARM64 ? 32 : 16,
    CHM_QUADS = 2,
    CHM_RUN = 4 * CHM_QUADS
};

typedef struct chm_run {
    int32x4_t quad[CHM_QUADS];
} chm_run;

CHM_INLINE int16x8_t chm_v_widen(const int8_t *from)
{
    return vmovl_s8(vld1_s8(from));
}

CHM_INLINE chm_run chm_v_load(const void *from, size_t size)
{
    if (size == 4)
        return (chm_run){{vld1q_s32(from), vld1q_s32((const int32_t *)from + 4)}};
    int16x8_t x = size == 2 ? vld1q_s16(from) : chm_v_widen(from);
    return (chm_run){{vmovl_s16(vget_low_s16(x)), vmovl_high_s16(x)}};
}

CHM_INLINE void chm_v_store(void *to, size_t size, chm_run x)
{
    int16x8_t halves = vuzp1q_s16((int16x8_t)x.quad[0], (int16x8_t)x.quad[1]);
    if (size == 1) {
        vst1_s8(to, vmovn_s16(halves));
    } else if (size == 2) {
        vst1q_s16(to, halves);
    } else {
        vst1q_s32(to, x.quad[0]);
        vst1q_s32((int32_t *)to + 4, x.quad[1]);
    }
}

/* Under 32 bytes, without a call. */
CHM_INLINE void chm_neon_copy_few(void *to, const void *from, size_t bytes)
{
    size_t at = 0;
#pragma GCC unroll 5
    for (size_t part = 16; part; part /= 2) {
        if (bytes & part) {
            chm_memcpy((uint8_t *)to + at, (const uint8_t *)from + at, part);
            at += part;
        }
    }
}

CHM_INLINE chm_run chm_v_load_some(const void *from, size_t size, size_t count)
{
    if (count == CHM_RUN)
        return chm_v_load(from, size);
    int32_t whole[CHM_RUN] = {0};
    chm_neon_copy_few(whole, from, count * size);
    return chm_v_load(whole, size);
}

CHM_INLINE void chm_v_store_some(void *to, size_t size, chm_run x, size_t count)
{
    int32_t whole[CHM_RUN];
    if (count == CHM_RUN) {
        chm_v_store(to, size, x);
    } else {
        chm_v_store(whole, size, x);
        chm_neon_copy_few(to, whole, count * size);
    }
}

CHM_INLINE int32x4_t chm_v_gather(const void *from, size_t size, uint32x4_t index)
{
    uint32_t type = size == 1 ? CHIMERA_INT8 : size == 2 ? CHIMERA_INT16 : CHIMERA_INT32;
    return (int32x4_t){chm_get(from, type, index[0]), chm_get(from, type, index[1]),
                       chm_get(from, type, index[2]), chm_get(from, type, index[3])};
}

CHM_INLINE void chm_v_scatter(int8_t *to, size_t stride, int32x4_t x)
{
    vst1q_lane_s8(to, (int8x16_t)x, 0);
    vst1q_lane_s8(to + stride, (int8x16_t)x, 4);
    vst1q_lane_s8(to + 2 * stride, (int8x16_t)x, 8);
    vst1q_lane_s8(to + 3 * stride, (int8x16_t)x, 12);
}

/* Each index is below 64. */
CHM_INLINE uint8x16_t chm_neon_look_up_bytes(const void *table, uint8x16_t index)
{
#if CHM_ARM64
    return vqtbl4q_u8(vld1q_u8_x4(table), index);
#else
    uint8x16_t y;
    __asm__("vld1.8 {d0-d3}, [%[low]]\n"
            "vld1.8 {d4-d7}, [%[high]]\n"
            "vtbl.8 %e[y], {d0-d3}, %e[index]\n"
            "vtbl.8 %f[y], {d0-d3}, %f[index]\n"
            "vtbx.8 %e[y], {d4-d7}, %e[beyond]\n"
            "vtbx.8 %f[y], {d4-d7}, %f[beyond]"
            : [y] "=&w"(y)
            : [index] "w"(index), [beyond] "w"(index ^ 32), [low] "r"(table),
              [high] "r"((const uint8_t *)table + 32), "m"(*(const uint8_t(*)[64])table)
            : "q0", "q1", "q2", "q3");
    return y;
#endif
}

CHM_INLINE int32x4_t chm_v_look_up(const int32_t *table, uint32x4_t index)
{
    uint32x4_t bytes = vmlaq_n_u32(vdupq_n_u32(0x03020100), index, 0x04040404);
    return (int32x4_t)chm_neon_look_up_bytes(table, (uint8x16_t)bytes);
}

CHM_INLINE int16x8_t chm_v_look_up_halfwords(const int16_t *table, uint16x8_t index)
{
    uint16x8_t bytes = vmlaq_n_u16(vdupq_n_u16(0x0100), index, 0x0202);
    return (int16x8_t)chm_neon_look_up_bytes(table, (uint8x16_t)bytes);
}

CHM_INLINE void chm_v_store_high_bytes(int8_t *to, int16x8_t x)
{
    vst1_s8(to, vshrn_n_s16(x, 8));
}

CHM_INLINE int32x4_t chm_v_high(int32x4_t a, int32x4_t b)
{
    return vuzp2q_s32((int32x4_t)vmull_s32(vget_low_s32(a), vget_low_s32(b)),
                      (int32x4_t)vmull_high_s32(a, b));
}

CHM_INLINE uint32x4_t chm_v_high_unsigned(uint32x4_t a, uint32x4_t b)
{
    return vuzp2q_u32((uint32x4_t)vmull_u32(vget_low_u32(a), vget_low_u32(b)),
                      (uint32x4_t)vmull_high_u32(a, b));
}

typedef struct chm_longs {
    int64x2_t first;
    int64x2_t second;
} chm_longs;

CHM_INLINE chm_longs chm_v_product(int32x4_t a, int32x4_t b)
{
    return (chm_longs){vmull_s32(vget_low_s32(a), vget_low_s32(b)), vmull_high_s32(a, b)};
}

CHM_INLINE chm_longs chm_v_add_product(chm_longs sums, int32x4_t a, int32x4_t b)
{
    return (chm_longs){vmlal_s32(sums.first, vget_low_s32(a), vget_low_s32(b)),
                       vmlal_high_s32(sums.second, a, b)};
}

CHM_INLINE void chm_v_store_longs(int64_t *to, chm_longs x)
{
    vst1q_s64(to, x.first);
    vst1q_s64(to + 2, x.second);
}

CHM_INLINE int32x2_t chm_neon_round_two(int64x2_t x, int64x2_t shift)
{
    uint64x2_t half = vshlq_u64(vdupq_n_u64(1), shift) >> 1;
    return vqmovn_s64(vshlq_s64((int64x2_t)((uint64x2_t)x + half), -shift));
}

CHM_INLINE int32x4_t chm_v_round_saturate(chm_longs x, int32x4_t shift)
{
    return vcombine_s32(chm_neon_round_two(x.first, vmovl_s32(vget_low_s32(shift))),
                        chm_neon_round_two(x.second, vmovl_high_s32(shift)));
}

CHM_INLINE uint32x4_t chm_v_add_pairs(uint32x4_t sums, int16x8_t a, int16x8_t b)
{
    return sums + (uint32x4_t)vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)),
                                         vmull_high_s16(a, b));
}

CHM_INLINE int32_t chm_v_largest(int32x4_t x)
{
    return vmaxvq_s32(x);
}

CHM_INLINE int32_t chm_v_sum_halfwords(int16x8_t x)
{
    return vaddlvq_s16(x);
}

CHM_INLINE int16x8_t chm_v_load_distances(const int32_t *from, int32_t top)
{
    return vqmovn_high_s32(vqmovn_s32(top - vld1q_s32(from)), top - vld1q_s32(from + 4));
}

CHM_ARM128_END

#endif
