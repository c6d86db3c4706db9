/* Requantisation to int8 in 32-bit arithmetic. A sum of up to SUM_BITS is multiplied with the low
 * DROPPED_BITS of the product left out. Both rules round by adding multiples of those, so that
 * changes nothing. */
#include "ops/kernels/scalar/scalar.h"

#if CHM_ANY_SCALAR
enum {
    SUM_BITS = CHM_RV32 ? 28 : 20,
    DROPPED_BITS = CHM_RV32 ? 30 : 22
};

/* sum * multiplier >> DROPPED_BITS. Thumb-1 has no high multiply, so it takes 11 bits at a time. */
CHM_INLINE int32_t shortened_product(int32_t sum, int32_t multiplier)
{
    if (CHM_RV32)
        return chm_high_product(sum * 4, multiplier);
    int32_t low = sum * (multiplier & 0x7FF) >> 11;
    int32_t middle = (sum * (multiplier >> 11 & 0x7FF) + low) >> 11;
    return sum * (multiplier >> 22) + middle;
}

/* What a block's channels share, where no store of a byte can be taken to change it. */
typedef struct scalar_rounding {
    size_t pitch;
    size_t output_pitch;
    size_t count; /* of sums */
    int32_t zero;
    int32_t low; /* these two without the zero point */
    int32_t high;
    int32_t first_half; /* of TFLite's first rounding, or 0 */
    uint32_t limit;
} scalar_rounding;

/* `rectifies` if the lower limit is the zero point. False if a sum is too large. */
CHM_INLINE bool scale_channel_scalar(scalar_rounding r, const int32_t *sums, int8_t *output,
                                     chm_factor factor, bool rectifies)
{
    /* Products have 30 bits, so any longer shift also leaves 0. */
    const uint32_t shift = chm_min(factor.shift - DROPPED_BITS, 31);
    const int32_t half = (1 << (shift - 1)) + r.first_half;
    const int32_t *end = sums + r.count;
    do {
        const int32_t sum = *sums;
        if (rectifies ? (uint32_t)sum < r.limit : (uint32_t)sum + r.limit < 2 * r.limit) {
            int32_t value = shortened_product(sum, factor.multiplier);
            if (!rectifies && value < 0)
                value -= 2 * r.first_half;
            value = (value + half) >> shift;
            if (__builtin_expect(value > r.high, 0))
                value = (int32_t)chm_settled((uint32_t)r.high);
            if (__builtin_expect(!rectifies && value < r.low, 0))
                value = (int32_t)chm_settled((uint32_t)r.low);
            *output = (int8_t)(value + r.zero);
        } else if (rectifies && sum < 0) {
            *output = (int8_t)r.zero;
        } else {
            return false;
        }
        output += r.output_pitch;
        sums += r.pitch;
    } while (sums != end);
    return true;
}

CHM_INLINE void scale_channels_scalar(const chm_block *block, bool rectifies)
{
    const chm_conv_params *p = block->params;
    const scalar_rounding r = {
        .pitch = block->pitch,
        .output_pitch = block->output_pitch,
        .count = block->pixels * block->pitch,
        .zero = p->output_zero,
        .low = p->low - p->output_zero,
        .high = p->high - p->output_zero,
        .first_half = (int32_t)p->tflite << (30 - DROPPED_BITS),
        .limit = chm_settled(1U << SUM_BITS),
    };
    const int32_t *sums = block->sums, *multipliers = block->multipliers;
    const uint8_t *shifts = block->shifts;
    int8_t *output = block->output;
    for (size_t c = 0, channels = block->channels; c != channels; c++) {
        chm_factor factor = {multipliers[c], shifts[c]};
        if (factor.shift / 32 != 1 ||
            !scale_channel_scalar(r, sums + c, output + c, factor, rectifies))
            chm_finish_channel(block, c);
    }
}

void chm_finish_scalar(const chm_block *block)
{
    if (block->output_size != 1)
        chm_finish_portable(block);
    else if (block->params->low == block->params->output_zero)
        scale_channels_scalar(block, true);
    else
        scale_channels_scalar(block, false);
}
#endif
