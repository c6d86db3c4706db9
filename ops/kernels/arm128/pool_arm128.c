/* Each run of channels goes through all its taps in registers. */
#include "ops/reduce/pool_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

enum {
    VECTOR_BYTES = 16
};

CHM_INLINE int8x16_t largest_bytes(const chm_patch *patch, size_t pixel, size_t channel, int8_t low)
{
    int8x16_t best = vdupq_n_s8(low);
    for (size_t row = 0; row < patch->rows; row++)
        for (size_t column = 0; column < patch->columns; column++)
            best = vmaxq_s8(
                best, vld1q_s8((const int8_t *)chm_pool_tap(patch, pixel, row, column) + channel));
    return best;
}

/* The largest tap or else the sum of tap >> drop, with `start`, for `count` channels. */
CHM_INLINE chm_run fold_taps(const chm_patch *patch, size_t pixel, size_t channel, size_t count,
                             size_t size, int32_t start, bool largest, uint32_t drop)
{
    chm_run result;
    for (int q = 0; q < CHM_QUADS; q++)
        result.quad[q] = vdupq_n_s32(start);
    for (size_t row = 0; row < patch->rows; row++) {
        for (size_t column = 0; column < patch->columns; column++) {
            chm_run x = chm_v_load_some(chm_pool_tap(patch, pixel, row, column) + channel * size,
                                        size, count);
            for (int q = 0; q < CHM_QUADS; q++)
                result.quad[q] = largest ? vmaxq_s32(result.quad[q], x.quad[q])
                                         : chm_v_add(result.quad[q],
                                                     vshlq_s32(x.quad[q], chm_v_rightward(drop)));
        }
    }
    return result;
}

CHM_INLINE void largest_of_size_arm128(int8_t *out, const chm_patch *patch, int32_t low,
                                       int32_t high, size_t size)
{
    size_t channels = patch->channels;
    for (size_t pixel = 0; pixel < patch->pixels; pixel++, out += channels * size) {
        size_t c = 0;
        for (; size == 1 && c + VECTOR_BYTES <= channels; c += VECTOR_BYTES)
            vst1q_s8(out + c, vminq_s8(largest_bytes(patch, pixel, c, (int8_t)low),
                                       vdupq_n_s8((int8_t)high)));
        for (; c < channels; c += CHM_RUN) {
            size_t count = chm_min(channels - c, CHM_RUN);
            chm_run best = fold_taps(patch, pixel, c, count, size, low, true, 0);
            for (int q = 0; q < CHM_QUADS; q++)
                best.quad[q] = vminq_s32(best.quad[q], vdupq_n_s32(high));
            chm_v_store_some(out + c * size, size, best, count);
        }
    }
}

static void pool_largest_arm128(void *out, const chm_patch *restrict patch, int32_t low,
                                int32_t high)
{
    if (patch->size == 1)
        largest_of_size_arm128(out, patch, (int8_t)low, (int8_t)high, 1);
    else if (patch->size == 2)
        largest_of_size_arm128(out, patch, (int16_t)low, (int16_t)high, 2);
    else
        largest_of_size_arm128(out, patch, low, high, 4);
}

static void pool_sum_arm128(int32_t *out, const chm_patch *restrict patch, int32_t start,
                            uint32_t drop)
{
    size_t channels = patch->channels;
    for (size_t pixel = 0; pixel < patch->pixels; pixel++, out += channels) {
        for (size_t c = 0; c < channels; c += CHM_RUN) {
            size_t count = chm_min(channels - c, CHM_RUN);
            chm_run sums = patch->size == 1 && count == CHM_RUN
                               ? fold_taps(patch, pixel, c, CHM_RUN, 1, start, false, drop)
                               : fold_taps(patch, pixel, c, count, patch->size, start, false, drop);
            chm_v_store_some(out + c, 4, sums, count);
        }
    }
}

const chm_pool_kernels chm_pool_arm128 = {pool_largest_arm128, pool_sum_arm128};

CHM_ARM128_END
#endif
