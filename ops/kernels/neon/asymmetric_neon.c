#include "ops/conv/asymmetric_kernels.h"

#if CHM_ARM_NEON
#include "ops/kernels/neon/neon.h"

CHM_ARM128_BEGIN

static void asymmetric_total_neon(uint32_t *totals, size_t count, const uint8_t *runs, size_t bytes,
                                  size_t pitch, uint8_t flip)
{
    size_t whole = bytes & ~(size_t)15;
    for (size_t i = 0; i < count; i++) {
        uint32x4_t sums = vdupq_n_u32(0);
        for (size_t k = 0; k < whole; k += 16)
            sums = vpadalq_u16(sums, vpaddlq_u8(vld1q_u8(runs + i * pitch + k) ^ vdupq_n_u8(flip)));
        totals[i] += vaddvq_u32(sums);
    }
    if (whole < bytes)
        chm_asymmetric_portable.total(totals, count, runs + whole, bytes - whole, pitch, flip);
}

/* Most filters fit int8 as they are, and have no zero point. */
static void asymmetric_subtract_neon(const chm_block *block, const uint32_t *totals)
{
    size_t pixels = block->pixels, pitch = block->pitch;
    if (pitch % 8 != 0) {
        chm_asymmetric_portable.subtract(block, totals);
        return;
    }
    for (size_t c = 0; c < block->channels; c += 8) {
        uint8x8_t bytes = vld1_u8(block->drops + c);
        int16x8_t halves = vmovl_s8((int8x8_t)bytes);
        uint32x4_t zeros[2] = {(uint32x4_t)vmovl_s16(vget_low_s16(halves)),
                               (uint32x4_t)vmovl_high_s16(halves)};
        for (size_t pixel = vget_lane_u64((uint64x1_t)bytes, 0) ? 0 : pixels; pixel < pixels;
             pixel++) {
            uint32_t *sums = (uint32_t *)block->sums + pixel * pitch + c;
            for (size_t v = 0; v < 2; v++)
                vst1q_u32(sums + 4 * v,
                          vmlsq_n_u32(vld1q_u32(sums + 4 * v), zeros[v], totals[pixel]));
        }
    }
}

const chm_asymmetric_kernels chm_asymmetric_neon = {asymmetric_total_neon,
                                                    asymmetric_subtract_neon};

CHM_ARM128_END
#endif
