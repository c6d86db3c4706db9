/* What the convolutions share. Channels are in the elements of a vector, so a long one spans
 * several tiles of weights. */
#ifndef CHM_CONV_RVV_H
#define CHM_CONV_RVV_H

#include "ops/conv/conv_kernels.h"
#include "ops/kernels/rvv/rvv.h"

void chm_copy_runs_rvv(const chm_runs *runs);
void chm_finish_rvv(const chm_block *block);

/* One weight of each of `vl` filters in CHM_TILING_SIXTEEN_CHANNELS, which have `depth` weights of
 * `size` bytes. The last tile is loaded first, from so far before it that it lands in its place.
 * Each earlier one is a shorter load, which leaves the rest of the vector alone. */
CHM_INLINE vint16m2_t rvv_weights(const void *weights, uint32_t size, size_t first, size_t depth,
                                  size_t vl)
{
    size_t before = (vl - 1) / RVV_TILE * RVV_TILE;
    if (size == 1) {
        const int8_t *from = (const int8_t *)weights + first;
        vint8m1_t w = __riscv_vle8_v_i8m1(from + before * (depth - 1), vl);
        for (; before; before -= RVV_TILE)
            w = __riscv_vle8_tu(w, from + (before - RVV_TILE) * (depth - 1), before);
        return __riscv_vsext_vf2(w, vl);
    }
    const int16_t *from = (const int16_t *)weights + first;
    vint16m2_t w = __riscv_vle16_v_i16m2(from + before * (depth - 1), vl);
    for (; before; before -= RVV_TILE)
        w = __riscv_vle16_tu(w, from + (before - RVV_TILE) * (depth - 1), before);
    return w;
}

/* As chm_keep_sum. */
CHM_INLINE void rvv_keep_sums(bool keep_larger, int32_t *kept, vint32m4_t sums, size_t vl)
{
    if (keep_larger)
        sums = __riscv_vmax(sums, rvv_words(kept, vl), vl);
    __riscv_vse32(kept, sums, vl);
}

/* As chm_narrow_sum. */
CHM_INLINE vint32m4_t rvv_narrow_sums(const chm_block *block, vint64m8_t sums, size_t channel,
                                      size_t vl)
{
    vuint64m8_t drops = __riscv_vzext_vf8(__riscv_vle8_v_u8m1(block->drops + channel, vl), vl);
    sums = __riscv_vssra(sums, drops, RVV_NEAREST, vl);
    sums = __riscv_vwadd_wv(sums, rvv_words(block->bias + channel, vl), vl);
    return __riscv_vnclip(sums, 0, RVV_NEAREST, vl);
}

#endif
