/* What the products of all NEON back ends share. Tiles are 16 channels by 4 weights. */
#ifndef CHM_NEON_CONV_TILE_H
#define CHM_NEON_CONV_TILE_H

#include "ops/conv/conv_kernels.h"
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

enum {
    CHM_NEON_CHANNELS = 16,
    CHM_NEON_VECTORS = 4,    /* that hold them */
    CHM_NEON_TILE_BYTES = 64 /* of weights */
};

/* Four bytes from any address, in every element. */
CHM_INLINE int8x16_t chm_neon_spread_quad(const uint8_t *from)
{
    return (int8x16_t)vdupq_n_s32(chm_load_quad(from));
}

/* Keeps a sum in one register and its steps in order, where gcc would copy it to and fro. */
CHM_INLINE int32x4_t chm_neon_pinned(int32x4_t sum)
{
    __asm__ volatile("" : "+w"(sum));
    return sum;
}

CHM_INLINE void chm_neon_keep(int32_t *at, const int32x4_t *sums, bool keep_larger)
{
#pragma GCC unroll 4
    for (size_t v = 0; v < CHM_NEON_VECTORS; v++)
        vst1q_s32(at + 4 * v, keep_larger ? vmaxq_s32(sums[v], vld1q_s32(at + 4 * v)) : sums[v]);
}

/* Whether none of 16 bytes or more is -128, so that any two of their products fit 16 bits. */
bool chm_neon_lacks_least_byte(const int8_t *bytes, size_t count);

/* Whether the products of neighbouring quads of a tile's weights may be added in 16 bits, and the
 * block has enough pixels to repay finding that out. */
bool chm_neon_can_pair(const chm_block *block, const int8_t *weights);

CHM_ARM128_END

#endif
