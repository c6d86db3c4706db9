/* Two products of bytes overflow 16 bits only if all four factors are -128. */
#include "ops/conv/conv_kernels.h"

#if CHM_ARM_NEON
#include "ops/kernels/neon/conv_tile.h"

CHM_ARM128_BEGIN

enum {
    FEWEST_TO_PAIR = 4 /* pixels */
};

bool chm_neon_lacks_least_byte(const int8_t *bytes, size_t count)
{
    int8x16_t least = vld1q_s8(bytes + count - 16), other = least;
#pragma GCC unroll 4
    for (size_t left = count / 32; left; left--, bytes += 32) {
#if CHM_ARM32
        int8x16x2_t x = vld2q_s8(bytes); /* the one intrinsic that loads as much */
#else
        int8x16x2_t x = {{vld1q_s8(bytes), vld1q_s8(bytes + 16)}};
#endif
        least = vminq_s8(least, x.val[0]);
        other = vminq_s8(other, x.val[1]);
    }
    if (count & 16)
        least = vminq_s8(least, vld1q_s8(bytes));
    return vminvq_s8(vminq_s8(least, other)) > INT8_MIN;
}

/* Whether no weight of -128 has another a quad further on. */
static bool least_weights_are_apart(const int8_t *w, size_t depth)
{
    int8x16_t least = vdupq_n_s8(0);
    for (size_t k = 4; k < depth; k += 4) {
#pragma GCC unroll 4
        for (size_t v = 0; v < CHM_NEON_VECTORS; v++, w += 16)
            least = vminq_s8(least, vmaxq_s8(vld1q_s8(w), vld1q_s8(w + CHM_NEON_TILE_BYTES)));
    }
    return vminvq_s8(least) > INT8_MIN;
}

/* Most layers' weights stop at -127. Attention's are full of -128, but its values seldom are. */
bool chm_neon_can_pair(const chm_block *block, const int8_t *weights)
{
    size_t depth = block->depth;
    if (block->pixels < FEWEST_TO_PAIR)
        return false;
    return chm_neon_lacks_least_byte(weights, CHM_NEON_CHANNELS * depth) ||
           (!block->starts && !block->row_pitch &&
            chm_neon_lacks_least_byte(block->input, block->pixels * depth)) ||
           least_weights_are_apart(weights, depth);
}

CHM_ARM128_END
#endif
