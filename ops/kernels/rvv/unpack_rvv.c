#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/rvv.h"
#include "ops/packed/unpack_kernels.h"

CHM_INLINE void rvv_unpack(int8_t *to, const uint8_t *from, size_t count, uint32_t zero,
                           uint32_t bits)
{
    const size_t vl = CHM_CHUNK_ROW;
    for (; count; count--, to += CHM_CHUNK_CODES, from += bits * vl) {
#pragma GCC unroll 8
        for (uint32_t j = 0; j < 8; j++) {
            vuint8m1_t codes = __riscv_vmv_v_x_u8m1((uint8_t)(0 - zero), vl);
#pragma GCC unroll 3
            for (uint32_t width = 4; width; width /= 2) {
                if (!(bits & width))
                    continue;
                chm_field f = chm_field_of(bits, width, j);
                vuint8m1_t row = __riscv_vle8_v_u8m1(from + f.row * vl, vl);
                if (f.shift != f.place)
                    row = f.shift > f.place ? __riscv_vsrl(row, f.shift - f.place, vl)
                                            : __riscv_vsll(row, f.place - f.shift, vl);
                codes = __riscv_vadd(codes, __riscv_vand(row, f.mask, vl), vl);
            }
            __riscv_vse8((uint8_t *)to + j * vl, codes, vl);
        }
    }
}

static void unpack_chunks_rvv(int8_t *restrict to, const uint8_t *restrict from, size_t count,
                              uint32_t bits, uint32_t zero)
{
    CHM_WITH_CONSTANT_BITS(bits, rvv_unpack, to, from, count, zero);
}

const chm_unpack_kernels chm_unpack_rvv = {unpack_chunks_rvv};
#endif
