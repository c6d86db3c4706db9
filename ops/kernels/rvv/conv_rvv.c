/* CONV, on AArch64's tiling. A segment load parts a tile's quads into four vectors of one weight
 * for each filter, and each is multiplied by a scalar from each of six pixels. */
#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/conv_rvv.h"

enum {
    RVV_PIXELS = 6, /* whose sums take 24 of the 32 registers */
    RVV_QUAD = 4,
    RVV_STRIDE = 4 * RVV_QUAD
};

void chm_copy_runs_rvv(const chm_runs *runs)
{
    const chm_runs r = *runs;
    for (size_t done = 0, vl; done < r.bytes; done += vl) {
        vl = __riscv_vsetvl_e8m4(r.bytes - done);
        for (size_t row = 0; row < r.rows; row++) {
            uint8_t *to = r.to + row * r.to_row + done;
            const uint8_t *from = r.from + row * r.from_row + done;
            for (size_t i = 0; i < r.pixels; i++)
                __riscv_vse8(to + i * r.to_pixel, __riscv_vle8_v_u8m4(from + i * r.from_pixel, vl),
                             vl);
        }
    }
}

/* Four weights of each of `vl` filters. Tiles are joined as rvv_weights does it. */
CHM_INLINE vint8m1x4_t rvv_quads(const int8_t *from, size_t depth, size_t vl)
{
    size_t before = vl - RVV_TILE;
    vint8m1x4_t quads = __riscv_vlseg4e8_v_i8m1x4(from + before * (depth - RVV_QUAD), vl);
#pragma GCC unroll 3
    for (; before; before -= RVV_TILE)
        quads = __riscv_vlseg4e8_tu(quads, from + (before - RVV_TILE) * (depth - RVV_QUAD), before);
    return quads;
}

/* Vectors cannot be put in arrays, but pointers to them can. The compiler sees through these. */
typedef struct rvv_pixels {
    vint32m4_t *sums[RVV_PIXELS];
    const int8_t *x[RVV_PIXELS];
    size_t count;
} rvv_pixels;

CHM_INLINE void rvv_add_products(const rvv_pixels *pixels, size_t k, vint8m1_t weights, size_t vl)
{
    vint16m2_t w = __riscv_vsext_vf2(weights, vl);
#pragma GCC unroll 6
    for (size_t i = 0; i < pixels->count; i++)
        *pixels->sums[i] = __riscv_vwmacc(*pixels->sums[i], (int16_t)pixels->x[i][k], w, vl);
}

CHM_INLINE void rvv_add_quads(const rvv_pixels *pixels, size_t k, vint8m1x4_t quads, size_t vl)
{
    rvv_add_products(pixels, k, __riscv_vget_i8m1(quads, 0), vl);
    rvv_add_products(pixels, k + 1, __riscv_vget_i8m1(quads, 1), vl);
    rvv_add_products(pixels, k + 2, __riscv_vget_i8m1(quads, 2), vl);
    rvv_add_products(pixels, k + 3, __riscv_vget_i8m1(quads, 3), vl);
}

/* `count` pixels by `vl` channels, which are both constants. */
CHM_INLINE void rvv_multiply_tile(const chm_block *block, size_t pixel, size_t count,
                                  size_t channel, size_t vl)
{
    vint32m4_t a = rvv_words(block->bias + channel, vl), b = a, c = a, d = a, e = a, f = a;
    rvv_pixels pixels = {{&a, &b, &c, &d, &e, &f}, {NULL}, count};
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++)
        pixels.x[i] = (const int8_t *)chm_window_of(block, pixel + i);
    size_t depth = block->depth;
    const int8_t *w = (const int8_t *)block->weights + channel * depth;
    chm_window_rows rows = chm_rows_of(block);
    for (size_t start = 0; rows.count; rows.count--, start += rows.pitch) {
        size_t k = start, end = start + rows.bytes;
        /* Four quads at a time, to advance the six pointers less often. */
        for (; count == RVV_PIXELS && k + RVV_STRIDE <= end; k += RVV_STRIDE)
#pragma GCC unroll 4
            for (size_t i = 0; i < RVV_STRIDE; i += RVV_QUAD, w += RVV_TILE * RVV_QUAD)
                rvv_add_quads(&pixels, k + i, rvv_quads(w, depth, vl), vl);
        for (; k < end; k += RVV_QUAD, w += RVV_TILE * RVV_QUAD)
            rvv_add_quads(&pixels, k, rvv_quads(w, depth, vl), vl);
    }
    size_t pitch = block->pitch;
    int32_t *sums = block->sums + pixel * pitch + channel;
    bool keep_larger = block->keep_larger;
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++)
        rvv_keep_sums(keep_larger, sums + i * pitch, *pixels.sums[i], vl);
}

CHM_INLINE void rvv_multiply_channels(const chm_block *block, size_t channel, size_t vl)
{
    size_t pixel = 0, pixels = block->pixels;
    for (; pixel + RVV_PIXELS <= pixels; pixel += RVV_PIXELS)
        rvv_multiply_tile(block, pixel, RVV_PIXELS, channel, vl);
    for (; pixel + 2 <= pixels; pixel += 2)
        rvv_multiply_tile(block, pixel, 2, channel, vl);
    if (pixel < pixels)
        rvv_multiply_tile(block, pixel, 1, channel, vl);
}

static void conv_multiply_rvv(const chm_block *block)
{
    size_t channel = 0, pitch = block->pitch;
    for (; rvv_next_tiles(pitch - channel) == 4 * RVV_TILE; channel += 4 * RVV_TILE)
        rvv_multiply_channels(block, channel, 4 * RVV_TILE);
    for (; rvv_next_tiles(pitch - channel) >= 2 * RVV_TILE; channel += 2 * RVV_TILE)
        rvv_multiply_channels(block, channel, 2 * RVV_TILE);
    for (; channel < pitch; channel += RVV_TILE)
        rvv_multiply_channels(block, channel, RVV_TILE);
}

static void conv_multiply_vector_rvv(const chm_block *block)
{
    conv_multiply_rvv(&(chm_block){.sums = block->sums,
                                   .pixels = 1,
                                   .pitch = block->pitch,
                                   .input = block->input,
                                   .weights = block->weights,
                                   .bias = block->bias,
                                   .depth = block->depth});
}

const chm_conv_kernels chm_conv_rvv = {
    .tiling = CHM_TILING_ARM64,
    .reads_bands = true,
    .copy = chm_copy_runs_rvv,
    .multiply = conv_multiply_rvv,
    .finish = chm_finish_rvv,
    .multiply_vector = conv_multiply_vector_rvv,
};
#endif
