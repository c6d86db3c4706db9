#include "ops/elementwise/table_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

#if CHM_ARM64
/* The table takes 16 registers. Each look-up covers a quarter, and leaves other elements alone. */
CHM_INLINE void look_up_vectors(int8_t *out, const int8_t *in, size_t vectors,
                                const int8_t *entries)
{
    const int8x16x4_t first = vld1q_s8_x4(entries), second = vld1q_s8_x4(entries + 64);
    const int8x16x4_t third = vld1q_s8_x4(entries + 128), fourth = vld1q_s8_x4(entries + 192);
    for (; vectors; vectors--, in += 16, out += 16) {
        uint8x16_t index = (uint8x16_t)vld1q_s8(in);
        int8x16_t y = vqtbx4q_s8(vqtbl4q_s8(first, index), second, index ^ 64);
        vst1q_s8(out, vqtbx4q_s8(vqtbx4q_s8(y, third, index ^ 128), fourth, index ^ 192));
    }
}
#elif CHM_ARM32
/* A look-up covers 32 entries, and the table would take every register. So each part of it is
 * loaded in turn, for 32 elements at a time. */
CHM_INLINE void look_up_vectors(int8_t *out, const int8_t *in, size_t vectors,
                                const int8_t *entries)
{
    for (; vectors >= 2; vectors -= 2, in += 32, out += 32) {
        uint8x16_t first = (uint8x16_t)vld1q_s8(in), second = (uint8x16_t)vld1q_s8(in + 16);
        uint8x16_t y[2] = {first, second};
        const int8_t *part = entries;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++, first -= 32, second -= 32)
            __asm__("vld1.8 {d0-d3}, [%[part]]!\n"
                    "vtbx.8 %e0, {d0-d3}, %e[first]\n"
                    "vtbx.8 %f0, {d0-d3}, %f[first]\n"
                    "vtbx.8 %e1, {d0-d3}, %e[second]\n"
                    "vtbx.8 %f1, {d0-d3}, %f[second]"
                    : "+&w"(y[0]), "+&w"(y[1]), [part] "+r"(part)
                    : [first] "w"(first), [second] "w"(second)
                    : "memory", "q0", "q1");
        vst1q_s8(out, (int8x16_t)y[0]);
        vst1q_s8(out + 16, (int8x16_t)y[1]);
    }
    chm_table_portable.bytes(out, in, 16 * vectors, entries);
}
#else
CHM_INLINE void look_up_vectors(int8_t *out, const int8_t *in, size_t vectors,
                                const int8_t *entries)
{
    for (; vectors; vectors--, in += 16, out += 16)
        vst1q_s8(out, vldrbq_gather_offset_s8(entries, (uint8x16_t)vld1q_s8(in)));
}
#endif

static void table_bytes_arm128(int8_t *out, const int8_t *in, size_t count, const int8_t *entries)
{
    size_t done = count - count % 16;
    look_up_vectors(out, in, count / 16, entries);
    chm_table_portable.bytes(out + done, in + done, count - done, entries);
}

static void table_halfwords_arm128(int8_t *out, const int16_t *in, size_t count,
                                   const int8_t *entries, chm_table_index index)
{
    int32x4_t first = vdupq_n_s32(0), last = vdupq_n_s32((int32_t)index.last);
    for (size_t runs = count / CHM_RUN; runs; runs--, in += CHM_RUN, out += CHM_RUN) {
        chm_run x = chm_v_load(in, 2);
        for (int q = 0; q < CHM_QUADS; q++) {
            int32x4_t at = vshlq_s32(x.quad[q] - index.origin, chm_v_rightward(index.shift));
            x.quad[q] = chm_v_gather(entries, 1, (uint32x4_t)chm_v_bound(at, first, last));
        }
        chm_v_store(out, 1, x);
    }
    chm_table_portable.halfwords(out, in, count % CHM_RUN, entries, index);
}

const chm_table_kernels chm_table_arm128 = {table_bytes_arm128, table_halfwords_arm128};

CHM_ARM128_END
#endif
