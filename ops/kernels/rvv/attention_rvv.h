/* What the two kinds of attention share. */
#ifndef CHM_ATTENTION_RVV_H
#define CHM_ATTENTION_RVV_H

#include "ops/attention/attention_kernels.h"
#include "ops/kernels/rvv/rvv.h"

void chm_rotate_rvv(const chm_head_rows *rows, int16_t *rotated);

/* chm_attention_exponential of distances >> shift. The polynomial is under 2^14 at the greatest u,
 * so e is 0 there with no test. */
CHM_INLINE vint16m2_t rvv_exponentials(vint32m4_t distances, uint32_t shift, size_t vl)
{
    vuint16m2_t u = __riscv_vnclipu(__riscv_vreinterpret_u32m4(distances), shift, RVV_DOWN, vl);
    u = __riscv_vminu(u, INT16_MAX, vl);
    vint16m2_t f = __riscv_vreinterpret_i16m2(__riscv_vand(__riscv_vsll(u, 4, vl), INT16_MAX, vl));
    vint16m2_t y = __riscv_vadd(__riscv_vsmul(f, CHM_EXP_3, RVV_NEAREST, vl), CHM_EXP_2, vl);
    y = __riscv_vadd(rvv_q15(f, y, vl), CHM_EXP_1, vl);
    y = __riscv_vadd(rvv_q15(f, y, vl), CHM_EXP_0, vl);
    return __riscv_vssra(y, __riscv_vsrl(u, CHM_ATTENTION_OCTAVE_BITS, vl), RVV_NEAREST, vl);
}

#endif
