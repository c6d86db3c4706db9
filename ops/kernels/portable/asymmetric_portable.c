#include "ops/conv/asymmetric_kernels.h"

static void asymmetric_total_portable(uint32_t *totals, size_t count, const uint8_t *runs,
                                      size_t bytes, size_t pitch, uint8_t flip)
{
    for (size_t i = 0; i < count; i++, runs += pitch) {
        uint32_t total = totals[i];
        for (size_t k = 0; k < bytes; k++)
            total += runs[k] ^ flip;
        totals[i] = total;
    }
}

static void asymmetric_subtract_portable(const chm_block *block, const uint32_t *totals)
{
    for (size_t c = 0, pixels = block->pixels, pitch = block->pitch; c < block->channels; c++) {
        uint32_t zero = (uint32_t)(int8_t)block->drops[c], *sums = (uint32_t *)block->sums + c;
        for (size_t pixel = 0; zero && pixel < pixels; pixel++)
            sums[pixel * pitch] -= zero * totals[pixel];
    }
}

const chm_asymmetric_kernels chm_asymmetric_portable = {asymmetric_total_portable,
                                                        asymmetric_subtract_portable};
