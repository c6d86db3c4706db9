#include "ops/conv/conv_repack.h"

#include "ops/conv/conv_driver.h"

#if CHM_HOST
/* Where weight k of filter c lies among filters of `depth` weights. */
static size_t weight_place(const chm_tiling *tiling, size_t depth, size_t c, size_t k)
{
    size_t across = c & (tiling->channels - 1), down = k & (tiling->depth - 1);
    return (c - across) * depth + (k - down) * tiling->channels + across * tiling->depth + down;
}

/* ---- Products ---- */

/* Quads move whole. `to` has tiles of 16 channels by 4 bytes. */
static void move_quads(uint8_t *to, const chm_block *stored, size_t from, size_t count)
{
    const chm_tiling tiling = stored->params->tiling;
    const uint8_t *weights = stored->weights;
    size_t places[CHM_LARGEST_TILE];
    for (size_t c = 0; c < CHM_LARGEST_TILE; c++)
        places[c] = weight_place(&tiling, stored->depth, chm_min(c, stored->channels - 1), 0);
    for (size_t k = from; k < from + count; k += 4) {
        const uint8_t *quads = weights + weight_place(&tiling, 0, 0, k);
#pragma GCC unroll 16
        for (size_t c = 0; c < CHM_LARGEST_TILE; c++, to += 4)
            chm_memcpy(to, quads + places[c], 4);
    }
}

/* Transposes 4x4 bytes, by exchanging the corners of each 2x2 and then of the whole. */
static void transpose_quads(uint8_t *to, const uint8_t *from)
{
    uint64_t rows[2];
    chm_memcpy(rows, from, sizeof rows);
    for (size_t i = 0; i < 2; i++) {
        uint64_t moved = (rows[i] ^ rows[i] >> 24) & 0xFF00FF00U;
        rows[i] ^= moved | moved << 24;
    }
    uint64_t moved = (rows[0] >> 16 ^ rows[1]) & 0x0000FFFF0000FFFFU;
    rows[0] ^= moved << 16;
    rows[1] ^= moved;
    chm_memcpy(to, &rows[0], sizeof *rows);
    chm_memcpy(to + sizeof *rows, &rows[1], sizeof *rows);
}

/* Does what it can of a whole tile of bytes quickly, and returns how many weights of each filter.
 */
static size_t repack_quads(uint8_t *to, const chm_block *stored, size_t from, size_t count)
{
    const chm_tiling *tiling = &stored->params->tiling;
    count &= ~(size_t)3;
    if (tiling->depth >= 4) {
        move_quads(to, stored, from, count);
        return count;
    }
    if (tiling->depth != 1 || tiling->channels != 4)
        return 0;
    for (size_t c = 0; c < stored->channels; c += 4)
        for (size_t k = 0, depth = stored->depth; k < count; k += 4)
            transpose_quads(to + 16 * k + 4 * c,
                            (const uint8_t *)stored->weights + c * depth + 4 * (from + k));
    return count;
}

void chm_repack_tile(void *to, const chm_tiling *tiling, const chm_block *stored, uint32_t from,
                     uint32_t depth)
{
    const chm_tiling old = stored->params->tiling, own = *tiling;
    size_t size = stored->weight_size, count = chm_min(depth, stored->depth - from), done = 0;
    if (stored->channels < own.channels)
        chm_memset(to, 0, (size_t)own.channels * depth * size);
    if (size == 1 && own.channels == CHM_LARGEST_TILE && own.depth == 4)
        done = repack_quads(to, stored, from, count);
    for (size_t k = done; k < depth; k++) {
        for (size_t c = 0; c < stored->channels; c++) {
            size_t at = weight_place(&old, stored->depth, c, from + k);
            size_t place = weight_place(&own, depth, c, k);
            if (size == 1)
                ((int8_t *)to)[place] = k < count ? ((const int8_t *)stored->weights)[at] : 0;
            else
                ((int16_t *)to)[place] = k < count ? ((const int16_t *)stored->weights)[at] : 0;
        }
    }
}

/* ---- Depthwise layers ---- */

void chm_start_repacking(chm_repacked_channels *repacked, const chm_call *call,
                         const chm_conv_kernels *kernels)
{
    repacked->stored = call;
    repacked->params = *(const chm_conv_params *)call->params;
    repacked->params.tiling = kernels->tiling;
    repacked->first = repacked->end = 0;
}

/* Filter c of the stored block. Returns the sum of its weights. */
static uint32_t repack_window(chm_repacked_channels *r, const chm_block *stored, size_t c)
{
    const chm_conv_params *old = stored->params, *own = &r->params;
    size_t old_rows = chm_whole_tiles(old->size[0], old->tiling.depth);
    size_t rows = chm_whole_tiles(own->size[0], own->tiling.depth), depth = rows * own->size[1];
    uint32_t type = r->stored->types[CHM_CONV_WEIGHTS], sum = 0;
    for (size_t column = 0; column < own->size[1]; column++) {
        for (size_t row = 0; row < own->size[0]; row++) {
            size_t at = weight_place(&old->tiling, stored->depth, c, column * old_rows + row);
            int32_t weight = chm_get(stored->weights, type, at);
            chm_put(r->weights, type, weight_place(&own->tiling, depth, c, column * rows + row),
                    weight);
            sum += (uint32_t)weight;
        }
    }
    return sum;
}

static void repack_channels(chm_repacked_channels *r, uint32_t first)
{
    chm_block stored;
    chm_start_blocks(&stored, r->stored, NULL);
    uint32_t bytes = chm_filter_depth(&r->params) * stored.weight_size;
    uint32_t most = chm_min(CHM_REPACK_WINDOW_BYTES / bytes, CHM_REPACK_CHANNELS);
    r->first = first;
    r->end = chm_min(first + most - most % CHM_BLOCK_CHANNELS, r->params.channels);
    chm_aim_block(&stored, r->stored, 0, first, r->end);
    size_t padded = chm_whole_tiles(stored.channels, r->params.tiling.channels);
    uint32_t more_offset = stored.params->tiling.offset - r->params.tiling.offset;
    chm_memset(r->weights, 0, padded * bytes);
    for (size_t c = 0; c < padded; c++) {
        size_t real = chm_min(c, stored.channels - 1);
        uint32_t sum = c == real ? repack_window(r, &stored, c) : 0;
        r->bias[c] = (int32_t)((uint32_t)stored.bias[real] + more_offset * sum);
        r->multipliers[c] = stored.multipliers[real];
        r->shifts[c] = stored.shifts[real];
        r->drops[c] = stored.drops ? stored.drops[real] : 0;
    }
}

uint32_t chm_aim_repacked(chm_block *block, chm_repacked_channels *repacked, uint32_t first,
                          uint32_t end)
{
    if (first < repacked->first || end > repacked->end)
        repack_channels(repacked, first);
    size_t at = first - repacked->first;
    block->params = &repacked->params;
    block->depth = chm_filter_depth(block->params);
    block->channels = end - first;
    block->pitch = chm_whole_tiles(block->channels, block->params->tiling.channels);
    block->weights = repacked->weights + at * block->depth * block->weight_size;
    block->bias = repacked->bias + at;
    block->multipliers = repacked->multipliers + at;
    block->shifts = repacked->shifts + at;
    block->drops = repacked->drops + at;
    return CHM_BLOCK_PIXELS;
}
#endif
