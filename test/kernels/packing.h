/* For the subjects of the packed ops. */
#ifndef CHM_TEST_PACKING_H
#define CHM_TEST_PACKING_H

#include "ops/packed/packing.h"
#include "test/kernels/harness.h"

/* Draws an operand of `count` tiles of any codes. They have `typical_bits`, unless that is 0. */
static inline chm_packing draw_packed_tiles(trial *t, uint32_t operand, size_t count,
                                            chm_tile_shape tile, uint32_t typical_bits)
{
    chm_packing packing = {typical_bits, 0, 0};
    if (!typical_bits) {
        packing.bits = (uint32_t)draw_between(t, CHM_FEWEST_WEIGHT_BITS, 7);
        packing.block =
            draw_one_in(t, 3) ? CHM_BLOCK_MULTIPLE * (uint32_t)draw_between(t, 1, 4) : 0;
    }
    packing.zero = (uint32_t)draw_between(t, 0, (1 << packing.bits) - 1);
    draw_operand(t, operand, CHIMERA_UINT8, count * chm_packed_tile_bytes(&packing, tile));
    return packing;
}

#endif
