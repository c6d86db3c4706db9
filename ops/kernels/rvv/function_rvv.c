#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/elementwise/function_kernels.h"
#include "ops/kernels/rvv/rvv.h"

static void function_evaluate_rvv(int32_t *out, const int32_t *in, size_t count,
                                  const int32_t *rows, uint32_t segments, uint32_t degree)
{
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        vint32m4_t x = rvv_words(in + i, vl);
        vuint32m4_t at = __riscv_vmv_v_x_u32m4(0, vl); /* each one's segment, in bytes */
        for (uint32_t half = segments / 2; half; half /= 2) {
            vbool8_t beyond = __riscv_vmsle(__riscv_vluxei32(rows + half, at, vl), x, vl);
            at = __riscv_vadd_mu(beyond, at, at, half * (uint32_t)sizeof *rows, vl);
        }
        vint32m4_t t = __riscv_vsub(x, __riscv_vluxei32(rows, at, vl), vl);
        t = __riscv_vmul(t, __riscv_vluxei32(rows + segments, at, vl), vl);
        t = __riscv_vxor(t, INT32_MIN, vl);
        vint32m4_t y = __riscv_vluxei32(rows + 2 * segments, at, vl);
        for (size_t row = 3; row < 3 + degree; row++)
            y = __riscv_vadd(__riscv_vnsra(__riscv_vwmul(y, t, vl), 31, vl),
                             __riscv_vluxei32(rows + row * segments, at, vl), vl);
        __riscv_vse32(out + i, y, vl);
    }
}

const chm_function_kernels chm_function_rvv = {function_evaluate_rvv};
#endif
