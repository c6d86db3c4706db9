#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/rvv.h"
#include "ops/reduce/pool_kernels.h"

/* Bytes have a loop of their own, as they need no widening. */
static void rvv_largest_bytes(int8_t *out, chm_patch patch, int8_t low, int8_t high)
{
    for (size_t pixel = 0; pixel < patch.pixels; pixel++, out += patch.channels) {
        for (size_t c = 0, vl; c < patch.channels; c += vl) {
            vl = __riscv_vsetvl_e8m2(patch.channels - c);
            vint8m2_t best = __riscv_vmv_v_x_i8m2(low, vl);
            for (size_t row = 0; row < patch.rows; row++) {
                for (size_t column = 0; column < patch.columns; column++) {
                    const int8_t *tap = (const int8_t *)chm_pool_tap(&patch, pixel, row, column);
                    best = __riscv_vmax(best, __riscv_vle8_v_i8m2(tap + c, vl), vl);
                }
            }
            __riscv_vse8(out + c, __riscv_vmin(best, high, vl), vl);
        }
    }
}

/* The largest of `start` and a window's taps >> drop, or else their sum. */
CHM_INLINE vint32m4_t rvv_pool_window(const chm_patch *patch, size_t pixel, size_t channel,
                                      bool largest, int32_t start, uint32_t drop, size_t vl)
{
    vint32m4_t y = rvv_repeat(start, vl);
    for (size_t row = 0; row < patch->rows; row++) {
        for (size_t column = 0; column < patch->columns; column++) {
            vint32m4_t x =
                rvv_words_of(chm_pool_tap(patch, pixel, row, column), patch->size, channel, vl);
            y = largest ? __riscv_vmax(y, x, vl) : __riscv_vadd(y, __riscv_vsra(x, drop, vl), vl);
        }
    }
    return y;
}

static void pool_largest_rvv(void *out, const chm_patch *given, int32_t low, int32_t high)
{
    const chm_patch patch = *given;
    if (patch.size == 1) {
        rvv_largest_bytes(out, patch, (int8_t)low, (int8_t)high);
        return;
    }
    low = patch.size == 2 ? (int16_t)low : low;
    high = patch.size == 2 ? (int16_t)high : high;
    for (size_t pixel = 0; pixel < patch.pixels; pixel++) {
        for (size_t c = 0, vl; c < patch.channels; c += vl) {
            vl = rvv_next(patch.channels - c);
            vint32m4_t best = rvv_pool_window(&patch, pixel, c, true, low, 0, vl);
            rvv_put_words(out, patch.size, pixel * patch.channels + c, __riscv_vmin(best, high, vl),
                          vl);
        }
    }
}

static void pool_sum_rvv(int32_t *out, const chm_patch *given, int32_t start, uint32_t drop)
{
    const chm_patch patch = *given;
    for (size_t pixel = 0; pixel < patch.pixels; pixel++, out += patch.channels) {
        for (size_t c = 0, vl; c < patch.channels; c += vl) {
            vl = rvv_next(patch.channels - c);
            __riscv_vse32(out + c, rvv_pool_window(&patch, pixel, c, false, start, drop, vl), vl);
        }
    }
}

const chm_pool_kernels chm_pool_rvv = {pool_largest_rvv, pool_sum_rvv};
#endif
