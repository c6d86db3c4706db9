#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/elementwise/table_kernels.h"
#include "ops/kernels/rvv/rvv.h"

static void table_bytes_rvv(int8_t *out, const int8_t *in, size_t count, const int8_t *entries)
{
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = __riscv_vsetvl_e8m4(count - i);
        vuint8m4_t places = __riscv_vle8_v_u8m4((const uint8_t *)in + i, vl);
        __riscv_vse8(out + i, __riscv_vluxei8(entries, places, vl), vl);
    }
}

static void table_halfwords_rvv(int8_t *out, const int16_t *in, size_t count, const int8_t *entries,
                                chm_table_index index)
{
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = rvv_next(count - i);
        vint32m4_t x = __riscv_vsub(rvv_words_of(in, 2, i, vl), index.origin, vl);
        x = rvv_bound(__riscv_vsra(x, index.shift, vl), 0, (int32_t)index.last, vl);
        __riscv_vse8(out + i, __riscv_vluxei32(entries, __riscv_vreinterpret_u32m4(x), vl), vl);
    }
}

const chm_table_kernels chm_table_rvv = {table_bytes_rvv, table_halfwords_rvv};
#endif
