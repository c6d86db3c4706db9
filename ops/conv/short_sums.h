/* WIDE_CONV's products of 24 bits, or by light filters, whose sums seldom need more than 32. Where
 * nothing is dropped and no sum overflows, its rounding changes nothing. */
#ifndef CHM_SHORT_SUMS_H
#define CHM_SHORT_SUMS_H

#include "ops/conv/conv_kernels.h"
#include "ops/conv/wide_conv.h"

enum {
    CHM_SHORT_RUN = 510,   /* products whose sum fits 32 bits */
    CHM_SHORT_WINDOW = 256 /* or 31 */
};

CHM_INLINE bool chm_drops_nothing(const chm_block *block)
{
    uint64_t any = 0;
    for (size_t c = 0; c < block->pitch; c += sizeof any) {
        uint64_t drops;
        chm_memcpy(&drops, block->drops + c, sizeof drops);
        any |= drops;
    }
    return !any;
}

/* For `filters` filters of int16 weights, which are whole tiles. */
CHM_INLINE bool chm_filters_are_light(const int16_t *weights, size_t filters, size_t depth,
                                      const chm_tiling *tiling)
{
    size_t tile = (size_t)tiling->channels * tiling->depth;
    if (depth > 1 << 16) /* or the totals could wrap */
        return false;
    for (size_t first = 0; first < filters; first += tiling->channels) {
        uint32_t sizes[CHM_LARGEST_TILE * CHM_LARGEST_TILE];
        chm_memset(sizes, 0, tile * sizeof *sizes);
        for (size_t k = 0; k < depth; k += tiling->depth, weights += tile)
            for (size_t i = 0; i < tile; i++)
                sizes[i] += (uint32_t)(weights[i] < 0 ? -weights[i] : weights[i]);
        uint32_t bits = 0;
        for (size_t filter = 0; filter < tiling->channels; filter++) {
            uint32_t total = 0;
            for (size_t k = 0; k < tiling->depth; k++)
                total += sizes[filter * tiling->depth + k];
            bits |= total;
        }
        if (bits > CHM_LIGHT_FILTER)
            return false;
    }
    return true;
}

/* Whether a depthwise block's sums are sure to be short. */
CHM_INLINE bool chm_window_is_short(const chm_block *block)
{
    uint32_t bits = 0;
    for (size_t c = 0; c < block->pitch; c++)
        bits |= (uint32_t)block->bias[c] + (1U << 30);
    if (block->input_size == 4 || bits >> 31 != 0 || !chm_drops_nothing(block))
        return false;
    if (block->input_size + block->weight_size == 4)
        return chm_filters_are_light(block->weights, block->pitch, block->depth,
                                     &(chm_tiling)CHM_TILING_SIXTEEN_CHANNELS);
    return block->input_size + block->weight_size == 3 && block->depth <= CHM_SHORT_WINDOW;
}

/* sums = start + the products from `first` to `end` - 1, of int16 patches. */
typedef struct chm_short_run {
    size_t first;
    size_t end;
    const int32_t *start;
    size_t start_pitch;
    int32_t *sums;
} chm_short_run;

/* A `multiply`, by a kernel that says whether its sums fitted. False, with nothing kept spoilt, if
 * the block needs 64 bits. */
CHM_INLINE bool chm_multiply_short(const chm_block *block,
                                   bool (*add)(const chm_block *, const chm_short_run *))
{
    if (block->input_size != 2 || !chm_drops_nothing(block))
        return false;
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t rivals[CHM_BLOCK_SUMS];
    chm_short_run run = {.start = block->bias, .sums = block->keep_larger ? rivals : block->sums};
    for (; run.first < block->depth; run.first = run.end) {
        run.end = chm_min(block->depth, (uint32_t)run.first + CHM_SHORT_RUN);
        if (!add(block, &run))
            return false;
        run.start = run.sums;
        run.start_pitch = block->pitch;
    }
    int32_t *kept = block->sums;
    for (size_t i = 0, count = (size_t)block->pixels * block->pitch; run.sums != kept && i < count;
         i++)
        kept[i] = rivals[i] > kept[i] ? rivals[i] : kept[i]; // NOLINT(clang-analyzer-core.*)
    return true;
}

#endif
