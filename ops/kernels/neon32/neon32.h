/* The intrinsics of AArch64 that the kernels use and 32-bit NEON lacks. There a vector's halves are
 * registers of their own, so those named "high" cost no more. Only neon.h includes this. */
#ifndef CHM_NEON32_H
#define CHM_NEON32_H

#include "ops/core/op.h"

#include <arm_neon.h>

CHM_ARM128_BEGIN

/* ---- High halves ---- */

#define vmovl_high_s16(x) vmovl_s16(vget_high_s16(x))
#define vmovl_high_s32(x) vmovl_s32(vget_high_s32(x))
#define vaddw_high_s16(sums, x) vaddw_s16(sums, vget_high_s16(x))
#define vaddw_high_s32(sums, x) vaddw_s32(sums, vget_high_s32(x))
#define vmull_high_s16(a, b) vmull_s16(vget_high_s16(a), vget_high_s16(b))
#define vmull_high_s32(a, b) vmull_s32(vget_high_s32(a), vget_high_s32(b))
#define vmull_high_u32(a, b) vmull_u32(vget_high_u32(a), vget_high_u32(b))
#define vmlal_high_s16(sums, a, b) vmlal_s16(sums, vget_high_s16(a), vget_high_s16(b))
#define vmlal_high_s32(sums, a, b) vmlal_s32(sums, vget_high_s32(a), vget_high_s32(b))
#define vmlal_high_lane_s16(sums, a, b, lane) vmlal_lane_s16(sums, vget_high_s16(a), b, lane)
#define vqmovn_high_s32(low, x) vcombine_s16(low, vqmovn_s32(x))

/* ---- One result of a permutation ---- */

#define vtrn1q_u16(a, b) vtrnq_u16(a, b).val[0]
#define vuzp1q_s16(a, b) vuzpq_s16(a, b).val[0]
#define vuzp1q_s32(a, b) vuzpq_s32(a, b).val[0]
#define vuzp2q_s32(a, b) vuzpq_s32(a, b).val[1]
#define vuzp2q_u32(a, b) vuzpq_u32(a, b).val[1]
#define vzip1q_s32(a, b) vzipq_s32(a, b).val[0]
#define vzip2q_s32(a, b) vzipq_s32(a, b).val[1]

/* ---- Across a vector ---- */

CHM_INLINE int32x4_t vpaddq_s32(int32x4_t a, int32x4_t b)
{
    return vcombine_s32(vpadd_s32(vget_low_s32(a), vget_high_s32(a)),
                        vpadd_s32(vget_low_s32(b), vget_high_s32(b)));
}

CHM_INLINE uint32_t vaddvq_u32(uint32x4_t x)
{
    uint32x2_t two = vpadd_u32(vget_low_u32(x), vget_high_u32(x));
    return vget_lane_u32(vpadd_u32(two, two), 0);
}

CHM_INLINE int32_t vaddvq_s32(int32x4_t x)
{
    return (int32_t)vaddvq_u32((uint32x4_t)x);
}

CHM_INLINE uint64_t vaddvq_u64(uint64x2_t x)
{
    return vget_lane_u64(vadd_u64(vget_low_u64(x), vget_high_u64(x)), 0);
}

CHM_INLINE int32_t vaddlvq_s16(int16x8_t x)
{
    return vaddvq_s32(vpaddlq_s16(x));
}

CHM_INLINE uint64_t vaddlvq_u32(uint32x4_t x)
{
    return vaddvq_u64(vpaddlq_u32(x));
}

CHM_INLINE int32_t vmaxvq_s32(int32x4_t x)
{
    int32x2_t two = vmax_s32(vget_low_s32(x), vget_high_s32(x));
    return vget_lane_s32(vpmax_s32(two, two), 0);
}

CHM_INLINE int8_t vminvq_s8(int8x16_t x)
{
    int8x8_t least = vmin_s8(vget_low_s8(x), vget_high_s8(x));
    for (int i = 0; i < 3; i++)
        least = vpmin_s8(least, least);
    return vget_lane_s8(least, 0);
}

CHM_ARM128_END

#endif
