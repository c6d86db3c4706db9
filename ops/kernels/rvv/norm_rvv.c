#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/rvv.h"
#include "ops/reduce/norm_kernels.h"

CHM_INLINE chm_norm_moments rvv_moments(const void *x, uint32_t size, size_t first, size_t count)
{
    size_t most = rvv_next(count);
    vint32m4_t sums = rvv_repeat(0, most), squares = sums;
    vint64m1_t wide_squares = __riscv_vmv_s_x_i64m1(0, 1);
    for (size_t i = 0, vl; i < count; i += vl) {
        vl = count - i < most ? count - i : most;
        vint16m2_t v = rvv_halfwords_of(x, size, first + i, vl);
        sums = __riscv_vwadd_wv_tu(sums, sums, v, vl);
        if (size == 1)
            squares = __riscv_vwmacc_tu(squares, v, v, vl);
        else
            wide_squares = __riscv_vwredsum(__riscv_vwmul(v, v, vl), wide_squares, vl);
    }
    return (chm_norm_moments){size == 1 ? (uint32_t)rvv_total(0, squares, most)
                                        : (uint64_t)__riscv_vmv_x(wide_squares),
                              rvv_total(0, sums, most)};
}

static void norm_measure_rvv(const chm_norm_batch *batch, chm_norm_moments *moments)
{
    for (size_t row = 0, channels = batch->channels; row < batch->rows; row++)
        moments[row] = batch->x_is_int16 ? rvv_moments(batch->x, 2, row * channels, channels)
                                         : rvv_moments(batch->x, 1, row * channels, channels);
}

static void norm_apply_rvv(const chm_norm_batch *batch, const chm_norm_line *lines)
{
    const chm_norm_batch b = *batch;
    for (size_t row = 0; row < b.rows; row++) {
        const chm_norm_line line = lines[row];
        for (size_t i = 0, vl; i < b.channels; i += vl) {
            vl = rvv_next(b.channels - i);
            size_t at = row * b.channels + i;
            vint16m2_t x = rvv_halfwords_of(b.x, b.x_is_int16 ? 2 : 1, at, vl);
            vint32m4_t y = __riscv_vwmacc(rvv_repeat(line.offset, vl), (int16_t)line.slope, x, vl);
            x = __riscv_vnsra(y, line.shift, vl);
            y = __riscv_vwmacc(rvv_words(b.biases + i, vl), x, rvv_halfwords_of(b.gains, 2, i, vl),
                               vl);
            x = __riscv_vnclip(y, b.shift, RVV_DOWN, vl);
            if (b.y_is_int16)
                __riscv_vse16((int16_t *)b.y + at, x, vl);
            else
                __riscv_vse8((int8_t *)b.y + at, __riscv_vnclip(x, 0, RVV_DOWN, vl), vl);
        }
    }
}

const chm_norm_kernels chm_norm_rvv = {norm_measure_rvv, norm_apply_rvv};
#endif
