/* What the kernels for RISC-V's vector extension share.
 *
 * They all work on as many elements as four registers hold words: 16 with the shortest vectors, and
 * a multiple of that with any others. Bytes then take one register, and halfwords two. */
#ifndef CHM_RVV_H
#define CHM_RVV_H

#include <riscv_vector.h>

#include "ops/core/bytes.h"
#include "ops/core/fixed.h"

enum {
    RVV_TILE = 16, /* elements that always fit */
    RVV_MOST_TILES = 4,
    RVV_NEAREST = __RISCV_VXRM_RNU, /* with ties upward, as chm_round_shift */
    RVV_DOWN = __RISCV_VXRM_RDN
};

/* How many of the elements that are left to take next. */
CHM_INLINE size_t rvv_next(size_t left)
{
    return __riscv_vsetvl_e32m4(left);
}

/* The same, but whole tiles until the last time, which the processor's own choice need not be. */
CHM_INLINE size_t rvv_next_tiles(size_t left)
{
    size_t most = __riscv_vsetvlmax_e32m4();
    most = most < RVV_MOST_TILES * RVV_TILE ? most : RVV_MOST_TILES * RVV_TILE;
    return left < most ? left : most;
}

CHM_INLINE vint32m4_t rvv_repeat(int32_t x, size_t vl)
{
    return __riscv_vmv_v_x_i32m4(x, vl);
}

CHM_INLINE vint32m4_t rvv_words(const int32_t *from, size_t vl)
{
    return __riscv_vle32_v_i32m4(from, vl);
}

/* Signed elements of 1 or 2 bytes, from element `first`. */
CHM_INLINE vint16m2_t rvv_halfwords_of(const void *data, uint32_t size, size_t first, size_t vl)
{
    if (size == 1)
        return __riscv_vsext_vf2(__riscv_vle8_v_i8m1((const int8_t *)data + first, vl), vl);
    return __riscv_vle16_v_i16m2((const int16_t *)data + first, vl);
}

/* Signed elements of 1, 2 or 4 bytes. */
CHM_INLINE vint32m4_t rvv_words_of(const void *data, uint32_t size, size_t first, size_t vl)
{
    if (size == 1)
        return __riscv_vsext_vf4(__riscv_vle8_v_i8m1((const int8_t *)data + first, vl), vl);
    if (size == 2)
        return __riscv_vsext_vf2(__riscv_vle16_v_i16m2((const int16_t *)data + first, vl), vl);
    return rvv_words((const int32_t *)data + first, vl);
}

/* Stores the low `size` bytes of each. */
CHM_INLINE void rvv_put_halfwords(void *data, uint32_t size, size_t first, vint16m2_t x, size_t vl)
{
    if (size == 1)
        __riscv_vse8((int8_t *)data + first, __riscv_vncvt_x(x, vl), vl);
    else
        __riscv_vse16((int16_t *)data + first, x, vl);
}

CHM_INLINE void rvv_put_words(void *data, uint32_t size, size_t first, vint32m4_t x, size_t vl)
{
    if (size == 4)
        __riscv_vse32((int32_t *)data + first, x, vl);
    else
        rvv_put_halfwords(data, size, first, __riscv_vncvt_x(x, vl), vl);
}

/* As chm_bound. */
CHM_INLINE vint32m4_t rvv_bound(vint32m4_t x, int32_t low, int32_t high, size_t vl)
{
    return __riscv_vmin(__riscv_vmax(x, low, vl), high, vl);
}

/* a (x) b, unless both are -32768. */
CHM_INLINE vint16m2_t rvv_q15(vint16m2_t a, vint16m2_t b, size_t vl)
{
    return __riscv_vsmul(a, b, RVV_NEAREST, vl);
}

/* As chm_rescale_tflite, for shifts under 64. */
CHM_INLINE vint32m4_t rvv_rescale_tflite(vint32m4_t x, vint32m4_t multipliers, vuint32m4_t shifts,
                                         size_t vl)
{
    vuint32m4_t left = __riscv_vrsub(__riscv_vminu(shifts, 31, vl), 31, vl);
    x = __riscv_vsmul(__riscv_vsll(x, left, vl), multipliers, RVV_NEAREST, vl);
    x = __riscv_vadd_mu(__riscv_vmsgtu(shifts, 31, vl), x, x, __riscv_vsra(x, 31, vl), vl);
    return __riscv_vnclip(__riscv_vwcvt_x(x, vl), __riscv_vssubu(shifts, 31, vl), RVV_NEAREST, vl);
}

/* |x|, which is right for INT32_MIN too. */
CHM_INLINE vuint32m4_t rvv_magnitude(vint32m4_t x, size_t vl)
{
    return __riscv_vreinterpret_u32m4(__riscv_vmax(x, __riscv_vneg(x, vl), vl));
}

/* These wrap. */
CHM_INLINE int32_t rvv_total(int32_t start, vint32m4_t x, size_t vl)
{
    return __riscv_vmv_x(__riscv_vredsum(x, __riscv_vmv_s_x_i32m1(start, 1), vl));
}

CHM_INLINE int64_t rvv_wide_total(int64_t start, vint64m8_t x, size_t vl)
{
    return __riscv_vmv_x(__riscv_vredsum(x, __riscv_vmv_s_x_i64m1(start, 1), vl));
}

#endif
