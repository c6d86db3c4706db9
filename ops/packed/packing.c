#include "ops/packed/variants.h"

enum {
    MOST_TILE_WEIGHTS = 16 * 16
};

/* A block's zeros and gains are spread out to lie as its weights do, so that this vectorises. */
CHM_OWN_FRAME static void scale_blocks(uint8_t *restrict weights, const uint8_t *table,
                                       chm_packing p, chm_tile_shape tile)
{
    uint8_t zeros[MOST_TILE_WEIGHTS], gains[MOST_TILE_WEIGHTS];
    const uint32_t period = tile.channels * tile.run, run_bits = chm_bit_length(tile.run) - 1;
    const uint16_t half = (uint16_t)(1U << (p.bits - 2)), lift = (uint16_t)(1U << (9 - p.bits));
    for (uint32_t first = 0; first < tile.depth; first += p.block, table += 2 * tile.channels) {
        for (size_t i = 0; i < period; i++) {
            zeros[i] = table[i >> run_bits];
            gains[i] = table[tile.channels + (i >> run_bits)];
        }
        for (uint32_t k = first; k < chm_min(first + p.block, tile.depth); k += tile.run) {
            for (size_t i = 0; i < period; i++) {
                int16_t level = (int16_t)((int8_t)weights[i] - zeros[i]);
                int product = level * gains[i] + half - (level < 0);
                weights[i] = (uint8_t)((uint16_t)(product * lift) >> 8);
            }
            weights += period;
        }
    }
}

void chm_unpack_tiles(chm_backend backend, int8_t *to, const uint8_t *from, uint32_t count,
                      const chm_packing *packing, chm_tile_shape tile)
{
    const chm_packing p = *packing;
    const chm_unpack_kernels *kernels = chm_unpack_kernels_for(backend);
    const size_t tile_bytes = chm_packed_tile_bytes(&p, tile);
    size_t weights = (size_t)tile.channels * tile.depth;
    if (!p.block && weights % CHM_CHUNK_CODES == 0) {
        weights *= count;
        count = 1;
    }
    const size_t whole = weights - weights % CHM_CHUNK_CODES;
    const size_t last_row = chm_whole_tiles(weights % CHM_CHUNK_CODES, CHM_CODE_MULTIPLE) / 8;
    for (; count; count--, to += weights, from += tile_bytes) {
        kernels->chunks(to, from, whole / CHM_CHUNK_CODES, p.bits, p.zero);
        if (last_row)
            chm_unpack_chunk_portable(to + whole, from + whole / 8 * p.bits, last_row, p.bits,
                                      p.zero);
        if (p.block)
            scale_blocks((uint8_t *)to, from + chm_code_bytes(&p, tile), p, tile);
    }
}
