#include "ops/reduce/norm_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

#if CHM_ARM_NEON
CHM_INLINE chm_norm_moments measure_eights(const int8_t *x, size_t size, size_t eights)
{
    int32x4_t sums = vdupq_n_s32(0);
    uint64x2_t squares = vdupq_n_u64(0);
    for (; eights; eights--, x += 8 * size) {
        int16x8_t v = chm_v_load_halfwords(x, size);
        int32x4_t low = vmull_s16(vget_low_s16(v), vget_low_s16(v));
        squares = vpadalq_u32(squares, (uint32x4_t)vmlal_high_s16(low, v, v));
        sums = vpadalq_s16(sums, v);
    }
    return (chm_norm_moments){vaddvq_u64(squares), vaddvq_s32(sums)};
}
#else
CHM_INLINE chm_norm_moments measure_eights(const int8_t *x, size_t size, size_t eights)
{
    int32_t sum = 0;
    int64_t squares = 0;
    for (; eights; eights--, x += 8 * size) {
        int16x8_t v = chm_v_load_halfwords(x, size);
        squares = vmlaldavaq_s16(squares, v, v);
        sum = vaddvaq_s16(sum, v);
    }
    return (chm_norm_moments){(uint64_t)squares, sum};
}
#endif

CHM_INLINE chm_norm_moments measure_row_arm128(const int8_t *x, size_t size, size_t channels)
{
    chm_norm_moments moments = measure_eights(x, size, channels / 8);
    for (size_t i = channels - channels % 8; i < channels; i++) {
        int32_t value = chm_get(x, size == 2 ? CHIMERA_INT16 : CHIMERA_INT8, i);
        moments.sum += value;
        moments.squares += (uint32_t)(value * value);
    }
    return moments;
}

static void norm_measure_arm128(const chm_norm_batch *batch, chm_norm_moments *moments)
{
    const int8_t *x = batch->x;
    size_t channels = batch->channels;
    for (size_t row = 0; row < batch->rows; row++)
        moments[row] = batch->x_is_int16 ? measure_row_arm128(x + 2 * row * channels, 2, channels)
                                         : measure_row_arm128(x + row * channels, 1, channels);
}

CHM_INLINE void apply_row(const chm_norm_batch *batch, size_t row, chm_norm_line line,
                          size_t x_size, size_t y_size)
{
    const int8_t *x = (const int8_t *)batch->x + row * batch->channels * x_size;
    int8_t *y = (int8_t *)batch->y + row * batch->channels * y_size;
    for (size_t i = 0, end = batch->channels - batch->channels % CHM_RUN; i < end; i += CHM_RUN) {
        chm_run v = chm_v_load(x + i * x_size, x_size);
        chm_run gains = chm_v_load(batch->gains + i, 2), biases = chm_v_load(batch->biases + i, 4);
        for (int q = 0; q < CHM_QUADS; q++) {
            int32x4_t n = chm_v_add(v.quad[q] * line.slope, vdupq_n_s32(line.offset));
            n = vshlq_n_s32(vshlq_s32(n, chm_v_rightward(line.shift)), 16) >> 16;
            n = chm_v_add(n * gains.quad[q], biases.quad[q]);
            v.quad[q] = chm_v_saturate(vshlq_s32(n, chm_v_rightward(batch->shift)), y_size);
        }
        chm_v_store(y + i * y_size, y_size, v);
    }
}

static void norm_apply_arm128(const chm_norm_batch *given, const chm_norm_line *lines)
{
    const chm_norm_batch batch = *given;
    for (size_t row = 0; row < batch.rows; row++) {
        if (batch.x_is_int16 && batch.y_is_int16)
            apply_row(&batch, row, lines[row], 2, 2);
        else if (batch.x_is_int16)
            apply_row(&batch, row, lines[row], 2, 1);
        else if (batch.y_is_int16)
            apply_row(&batch, row, lines[row], 1, 2);
        else
            apply_row(&batch, row, lines[row], 1, 1);
    }
    uint32_t left = batch.channels % CHM_RUN;
    if (left)
        chm_norm_columns(batch, lines, batch.channels - left, batch.x_is_int16, batch.y_is_int16);
}

const chm_norm_kernels chm_norm_arm128 = {norm_measure_arm128, norm_apply_arm128};

CHM_ARM128_END
#endif
