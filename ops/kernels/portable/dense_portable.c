#include "ops/product/dense_kernels.h"

/* Two passes at once, for pairs h and 2h apart. */
static void hadamard_fours(int32_t *words, size_t count, size_t h)
{
    for (uint32_t *v = (uint32_t *)words, *end = v + count; v < end; v += 3 * h) {
        for (const uint32_t *stop = v + h; v < stop; v++) {
            uint32_t a = v[0] + v[h], b = v[0] - v[h];
            uint32_t c = v[2 * h] + v[3 * h], d = v[2 * h] - v[3 * h];
            v[0] = a + c;
            v[h] = b + d;
            v[2 * h] = a - c;
            v[3 * h] = b - d;
        }
    }
}

static void hadamard_twos(int32_t *words, size_t count, size_t h)
{
    for (uint32_t *v = (uint32_t *)words, *end = v + count; v < end; v += h) {
        for (const uint32_t *stop = v + h; v < stop; v++) {
            uint32_t a = v[0], b = v[h];
            v[0] = a + b;
            v[h] = a - b;
        }
    }
}

static uint32_t dense_rotate_portable(int32_t *v, const chm_dense_row *given)
{
    const chm_dense_row row = *given;
    for (size_t k = 0; k < row.depth; k++)
        v[k] = chm_wrap_add(row.x[k] * row.gains[k], row.centres[k]) >> CHM_DENSE_GAIN_BITS;
    for (size_t k = row.depth; k < row.padded; k++)
        v[k] = row.centres[k] >> CHM_DENSE_GAIN_BITS;
    size_t h = 1;
    for (; 4 * h <= row.rotation; h *= 4)
        hadamard_fours(v, row.padded, h);
    if (h < row.rotation)
        hadamard_twos(v, row.padded, h);
    uint32_t largest = 0;
    for (size_t k = 0; k < row.padded; k++)
        largest = chm_max(largest, v[k] < 0 ? 0U - (uint32_t)v[k] : (uint32_t)v[k]);
    return largest;
}

static void dense_split_portable(int8_t *high, int8_t *low, const int32_t *v, size_t count,
                                 uint32_t s, int32_t r, uint8_t flip)
{
    for (size_t k = 0; k < count; k++) {
        int32_t u = ((v[k] >> s) * r + (1 << 14)) >> 15, top = (u + 64) >> CHM_DENSE_PLANE_BITS;
        high[k] = (int8_t)(top ^ flip);
        if (low)
            low[k] = (int8_t)((u - top * (1 << CHM_DENSE_PLANE_BITS)) ^ flip);
    }
}

CHM_INLINE void finish_dense_rows(chm_dense_block block, uint32_t y_size)
{
    const chm_dense_params *p = block.params;
    const uint32_t drop = p->drop, guard = p->guard;
    const int32_t least = p->least, most = p->most;
    for (size_t row = 0; row < block.rows; row++) {
        const chm_row_scale scale = block.scales[row];
        const int32_t *sums = block.sums + row * block.pitch, limit = (1 << 30) >> scale.left;
        for (size_t c = 0, at = row * p->filters; c < block.filters; c++, at++) {
            int32_t finer = 0;
            for (size_t term = 1; term < block.terms; term++)
                finer = chm_wrap_add(finer, sums[term * block.term_pitch + c]);
            int32_t sum = chm_wrap_add(sums[c], finer >> CHM_DENSE_PLANE_BITS) >> drop;
            int32_t word =
                chm_high_product((int32_t)((uint32_t)sum * scale.divisor), block.multipliers[c]);
            word = chm_clamp(word >> scale.right, -limit, limit) * (1 << scale.left);
            word = chm_clamp(chm_wrap_add(word, block.biases[c]) >> guard, least, most);
            if (y_size == 1)
                ((int8_t *)block.y)[at] = (int8_t)word;
            else if (y_size == 2)
                ((int16_t *)block.y)[at] = (int16_t)word;
            else
                ((int32_t *)block.y)[at] = word;
        }
    }
}

static void dense_finish_portable(const chm_dense_block *block)
{
    if (block->y_size == 2)
        finish_dense_rows(*block, 2);
    else
        finish_dense_rows(*block, block->y_size);
}

const chm_dense_kernels chm_dense_portable = {dense_rotate_portable, dense_split_portable,
                                              dense_finish_portable};
