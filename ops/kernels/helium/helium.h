/* Helium's side of ops/kernels/arm128/arm128.h, which describes these. */
#ifndef CHM_HELIUM_H
#define CHM_HELIUM_H

#include "ops/core/op.h"

#include <arm_mve.h>

enum {
    CHM_QUADS = 1,
    CHM_RUN = 4 * CHM_QUADS
};

typedef struct chm_run {
    int32x4_t quad[CHM_QUADS];
} chm_run;

CHM_INLINE int16x8_t chm_v_widen(const int8_t *from)
{
    return vldrbq_s16(from);
}

CHM_INLINE chm_run chm_v_load(const void *from, size_t size)
{
    return (chm_run){{size == 1   ? vldrbq_s32(from)
                      : size == 2 ? vldrhq_s32(from)
                                  : vldrwq_s32(from)}};
}

CHM_INLINE chm_run chm_v_load_some(const void *from, size_t size, size_t count)
{
    if (count == CHM_RUN)
        return chm_v_load(from, size);
    mve_pred16_t some = vctp32q(count);
    return (chm_run){{size == 1   ? vldrbq_z_s32(from, some)
                      : size == 2 ? vldrhq_z_s32(from, some)
                                  : vldrwq_z_s32(from, some)}};
}

CHM_INLINE void chm_v_store(void *to, size_t size, chm_run x)
{
    if (size == 1)
        vstrbq_s32(to, x.quad[0]);
    else if (size == 2)
        vstrhq_s32(to, x.quad[0]);
    else
        vstrwq_s32(to, x.quad[0]);
}

CHM_INLINE void chm_v_store_some(void *to, size_t size, chm_run x, size_t count)
{
    if (count == CHM_RUN)
        chm_v_store(to, size, x);
    else if (size == 1)
        vstrbq_p_s32(to, x.quad[0], vctp32q(count));
    else if (size == 2)
        vstrhq_p_s32(to, x.quad[0], vctp32q(count));
    else
        vstrwq_p_s32(to, x.quad[0], vctp32q(count));
}

CHM_INLINE int32x4_t chm_v_gather(const void *from, size_t size, uint32x4_t index)
{
    return size == 1   ? vldrbq_gather_offset_s32(from, index)
           : size == 2 ? vldrhq_gather_shifted_offset_s32(from, index)
                       : vldrwq_gather_shifted_offset_s32(from, index);
}

CHM_INLINE void chm_v_scatter(int8_t *to, size_t stride, int32x4_t x)
{
    const uint32x4_t places = {0, 1, 2, 3};
    vstrbq_scatter_offset_s32(to, places * stride, x);
}

CHM_INLINE int32x4_t chm_v_look_up(const int32_t *table, uint32x4_t index)
{
    return chm_v_gather(table, 4, index);
}

CHM_INLINE int16x8_t chm_v_look_up_halfwords(const int16_t *table, uint16x8_t index)
{
    return vldrhq_gather_shifted_offset_s16(table, index);
}

CHM_INLINE void chm_v_store_high_bytes(int8_t *to, int16x8_t x)
{
    vstrbq_s16(to, x >> 8);
}

CHM_INLINE int32x4_t chm_v_high(int32x4_t a, int32x4_t b)
{
    return vmulhq_s32(a, b);
}

CHM_INLINE uint32x4_t chm_v_high_unsigned(uint32x4_t a, uint32x4_t b)
{
    return vmulhq_u32(a, b);
}

/* Helium cannot add 64-bit elements, so the low and the high words are apart. */
typedef struct chm_longs {
    uint32x4_t low;
    uint32x4_t high;
} chm_longs;

/* A halving sum's top bit is the carry. */
CHM_INLINE chm_longs chm_helium_add_longs(chm_longs a, chm_longs b)
{
    return (chm_longs){a.low + b.low, a.high + b.high + (vhaddq_u32(a.low, b.low) >> 31)};
}

CHM_INLINE chm_longs chm_v_product(int32x4_t a, int32x4_t b)
{
    return (chm_longs){(uint32x4_t)a * (uint32x4_t)b, (uint32x4_t)vmulhq_s32(a, b)};
}

CHM_INLINE chm_longs chm_v_add_product(chm_longs sums, int32x4_t a, int32x4_t b)
{
    return chm_helium_add_longs(sums, chm_v_product(a, b));
}

CHM_INLINE void chm_v_store_longs(int64_t *to, chm_longs x)
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        to[i] = (int64_t)((uint64_t)x.high[i] << 32 | x.low[i]);
}

/* A shift of 32 or more either way clears a word, so one formula serves every count. */
CHM_INLINE int32x4_t chm_v_round_saturate(chm_longs x, int32x4_t shift)
{
    uint32x4_t one = vdupq_n_u32(1);
    chm_longs half = {vshlq_u32(one, shift - 1), vshlq_u32(one, shift - 33)};
    x = chm_helium_add_longs(x, half);
    int32x4_t high = (int32x4_t)x.high;
    int32x4_t word = (int32x4_t)vshlq_u32(x.low, -shift) | vshlq_s32(high, 32 - shift);
    mve_pred16_t fits = vcmpeqq_s32(vshlq_s32(high, -shift), word >> 31);
    return vpselq_s32(word, (high >> 31) ^ INT32_MAX, fits);
}

CHM_INLINE uint32x4_t chm_v_add_pairs(uint32x4_t sums, int16x8_t a, int16x8_t b)
{
    return sums + (uint32x4_t)vmullbq_int_s16(a, b) + (uint32x4_t)vmulltq_int_s16(a, b);
}

CHM_INLINE int32_t chm_v_largest(int32x4_t x)
{
    return vmaxvq_s32(INT32_MIN, x);
}

CHM_INLINE int32_t chm_v_sum_halfwords(int16x8_t x)
{
    return vaddvq_s16(x);
}

CHM_INLINE int16x8_t chm_v_load_distances(const int32_t *from, int32_t top)
{
    int32x4x2_t x = vld2q_s32(from);
    int32x4_t even = top - x.val[0];
    return vqmovntq_s32(vqmovnbq_s32((int16x8_t)even, even), top - x.val[1]);
}

#endif
