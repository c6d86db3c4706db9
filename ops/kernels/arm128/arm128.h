/* For kernels written once for Arm's two 128-bit instruction sets. NEON and Helium give most
 * intrinsics the same name and meaning; neon.h and helium.h each define the rest:
 *
 *   chm_run, CHM_RUN   as many words as it pays to convert at once, in CHM_QUADS vectors
 *   chm_v_load         a run of signed elements of `size` bytes
 *   chm_v_load_some    the same for the first `count`, and zeros after them
 *   chm_v_store        the low `size` bytes of each word of a run
 *   chm_v_store_some   the same for the first `count`
 *   chm_v_widen        eight bytes as halfwords
 *   chm_v_gather       four signed elements by index
 *   chm_v_scatter      the low byte of four words, `stride` apart
 *   chm_v_look_up      four of a table's 16 words
 *   chm_v_look_up_halfwords  eight of a table's 32 halfwords
 *   chm_v_store_high_bytes   the high bytes of eight halfwords
 *   chm_v_high         chm_high_product, and chm_v_high_unsigned
 *   chm_longs          four wrapping 64-bit sums, which chm_v_product starts
 *   chm_v_add_product  those sums, plus the products of words
 *   chm_v_store_longs  writes them out
 *   chm_v_round_saturate       chm_round_saturate of them, for shifts of 0 to 63
 *   chm_v_add_pairs    a sum, plus the products of two neighbouring halfwords
 *   chm_v_largest      of four words
 *   chm_v_sum_halfwords        the sum of eight
 *   chm_v_load_distances       how far eight words lie below `top`, saturated to halfwords
 *
 * Include it only where CHM_ARM128 is 1, and use it between CHM_ARM128_BEGIN and _END. */
#ifndef CHM_ARM128_H
#define CHM_ARM128_H

#include "ops/core/op.h"

#if CHM_ARM_NEON
#include "ops/kernels/neon/neon.h"
#else
#include "ops/kernels/helium/helium.h"
#endif

CHM_ARM128_BEGIN

/* These wrap. A compiler may take the signed intrinsics never to overflow. */
CHM_INLINE int32x4_t chm_v_add(int32x4_t a, int32x4_t b)
{
    return (int32x4_t)((uint32x4_t)a + (uint32x4_t)b);
}

CHM_INLINE int32x4_t chm_v_subtract(int32x4_t a, int32x4_t b)
{
    return (int32x4_t)((uint32x4_t)a - (uint32x4_t)b);
}

CHM_INLINE int32x4_t chm_v_multiply(int32x4_t a, int32x4_t b)
{
    return (int32x4_t)((uint32x4_t)a * (uint32x4_t)b);
}

CHM_INLINE int32x4_t chm_v_bound(int32x4_t x, int32x4_t low, int32x4_t high)
{
    return vminq_s32(vmaxq_s32(x, low), high);
}

/* Saturates words to signed elements of `size` bytes, which is 1 or 2. */
CHM_INLINE int32x4_t chm_v_saturate(int32x4_t x, size_t size)
{
    int32_t most = size == 1 ? INT8_MAX : INT16_MAX;
    return chm_v_bound(x, vdupq_n_s32(-most - 1), vdupq_n_s32(most));
}

/* Counts for the shift instructions, which go right when negative. */
CHM_INLINE int32x4_t chm_v_rightward(uint32_t shift)
{
    return vdupq_n_s32(-(int32_t)shift);
}

/* Eight elements of one or two bytes. */
CHM_INLINE int16x8_t chm_v_load_halfwords(const int8_t *from, size_t size)
{
    return size == 2 ? vld1q_s16((const int16_t *)from) : chm_v_widen(from);
}

CHM_INLINE int32x4_t chm_v_load_trimmed(const int32_t *from, uint32_t trim)
{
    return trim ? vshlq_s32(vld1q_s32(from), chm_v_rightward(trim)) : vld1q_s32(from);
}

/* The wrapping sum of (a[i] >> trim) * (b[i] >> trim). */
CHM_INLINE int64_t chm_v_dot(const int32_t *a, const int32_t *b, size_t count, uint32_t trim)
{
#if CHM_ARM_NEON
    chm_longs sums = {0};
    for (size_t quads = count / 4; quads; quads--, a += 4, b += 4)
        sums = chm_v_add_product(sums, chm_v_load_trimmed(a, trim), chm_v_load_trimmed(b, trim));
    int64_t sum = (int64_t)vaddvq_u64((uint64x2_t)sums.first + (uint64x2_t)sums.second);
#else
    int64_t sum = 0;
    for (size_t quads = count / 4; quads; quads--, a += 4, b += 4)
        sum = vmlaldavaq_s32(sum, chm_v_load_trimmed(a, trim), chm_v_load_trimmed(b, trim));
#endif
    for (size_t i = 0; i < count % 4; i++)
        sum = chm_wrap_add64(sum, (int64_t)(a[i] >> trim) * (b[i] >> trim));
    return sum;
}

CHM_ARM128_END

#endif
