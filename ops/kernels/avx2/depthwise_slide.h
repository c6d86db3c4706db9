/* The depthwise kernel on 256-bit vectors. The file that includes it first defines SLIDE_CODE, the
 * target attribute, and how to multiply a vector of input quads by one of weight quads:
 * the type `quads`, `input_quads`, `weight_quads` and `add_dot`. */
#ifndef CHM_DEPTHWISE_SLIDE_H
#define CHM_DEPTHWISE_SLIDE_H

#include "ops/kernels/depthwise_rows.h"

/* One column of `count` channels, at most 8, with each channel's rows in a quad. */
SLIDE_CODE CHM_INLINE quads column_at(const chm_conv_params *p, const chm_four_rows *rows,
                                      uint32_t x, int height, size_t count)
{
    if (x >= p->in[1])
        return input_quads(_mm256_set1_epi32((int)chm_padding_quad(p)));
    __m256i v[4];
    for (int i = 0; i < height; i++) {
        const int8_t *at = rows->row[i] + (size_t)x * p->channels;
        uint64_t bytes = 0;
        if (count == 8)
            chm_memcpy(&bytes, at, 8);
        for (size_t c = 0; c < count % 8; c++)
            bytes |= (uint64_t)(uint8_t)at[c] << 8 * c;
        v[i] = _mm256_set1_epi64x((long long)bytes);
    }
    /* Rows 0 and 1 go to each quad's low half, and the rest to its high half. */
    const __m256i pairs = _mm256_setr_epi16(0x800, 0x800, 0x901, 0x901, 0xA02, 0xA02, 0xB03, 0xB03,
                                            0xC04, 0xC04, 0xD05, 0xD05, 0xE06, 0xE06, 0xF07, 0xF07);
    __m256i low = _mm256_shuffle_epi8(_mm256_blend_epi32(v[0], v[1], 0xCC), pairs);
    __m256i high = height == 4 ? _mm256_blend_epi32(v[2], v[3], 0xCC) : v[2];
    __m256i all = _mm256_blend_epi16(low, _mm256_shuffle_epi8(high, pairs), 0xAA);
    return input_quads((all & _mm256_set1_epi32((int)rows->keep)) ^
                       _mm256_set1_epi32((int)rows->flip));
}

/* The weights of 8 channels for the tile's `index`th quad. */
SLIDE_CODE CHM_INLINE quads weights_at(const chm_block *block, size_t channel, size_t index)
{
    const int8_t *tile = (const int8_t *)block->weights + (channel & ~(size_t)15) * block->depth;
    return weight_quads(chm_avx2_load(tile + 64 * index + channel % 16 * 4));
}

/* Each column is built once, and adds to the sums of all the windows that share it. */
SLIDE_CODE CHM_INLINE void slide_3x3(const chm_block *block, uint32_t channel, uint32_t stride)
{
    const chm_conv_params p = *block->params;
    const int8_t *image = (const int8_t *)block->input + channel;
    __m256i bias = chm_avx2_load(block->bias + channel);
    quads w[3] = {weights_at(block, channel, 0), weights_at(block, channel, 1),
                  weights_at(block, channel, 2)};
    int32_t *out = block->sums + channel;
    size_t pitch = block->pitch;
    uint32_t left = (uint32_t)block->left, end = left + block->columns * stride;
    for (uint32_t row = 0, count = block->rows, y = (uint32_t)block->top; row < count; row++) {
        chm_four_rows rows = chm_rows_from(&p, image, y + row * p.stride[0], 3);
        __m256i sum = add_dot(bias, column_at(&p, &rows, left, 3, 8), w[0]), next = bias;
        if (stride == 1) {
            quads second = column_at(&p, &rows, left + 1, 3, 8);
            sum = add_dot(sum, second, w[1]);
            next = add_dot(bias, second, w[0]);
        }
        for (uint32_t x = left; x != end; x += stride, out += pitch) {
            if (stride == 2)
                sum = add_dot(sum, column_at(&p, &rows, x + 1, 3, 8), w[1]);
            quads third = column_at(&p, &rows, x + 2, 3, 8);
            _mm256_store_si256((__m256i *)out, add_dot(sum, third, w[2]));
            sum = add_dot(stride == 1 ? next : bias, third, w[stride == 1]);
            next = add_dot(bias, third, w[0]);
        }
    }
}

SLIDE_CODE CHM_INLINE void slide_any(const chm_block *block, uint32_t channel, size_t count)
{
    const chm_conv_params p = *block->params;
    const int8_t *image = (const int8_t *)block->input + channel;
    size_t pitch = block->pitch, tiles = (p.size[0] + 3) / 4;
    for (uint32_t row = 0; row < block->rows; row++) {
        for (uint32_t tile = 0; tile < tiles; tile++) {
            uint32_t y = (uint32_t)block->top + row * p.stride[0] + 4 * tile * p.dilation[0];
            chm_four_rows rows = chm_rows_from(&p, image, y, 4);
            int32_t *out = block->sums + row * block->columns * pitch + channel;
            for (uint32_t column = 0; column < block->columns; column++, out += pitch) {
                uint32_t x = (uint32_t)block->left + column * p.stride[1];
                __m256i sum = chm_avx2_load(tile ? out : block->bias + channel);
                for (size_t tap = 0; tap < p.size[1]; tap++, x += p.dilation[1])
                    sum = add_dot(sum, column_at(&p, &rows, x, 4, count),
                                  weights_at(block, channel, tap * tiles + tile));
                _mm256_store_si256((__m256i *)out, sum);
            }
        }
    }
}

SLIDE_CODE static void slide(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    for (uint32_t channel = 0; channel < block->channels; channel += 8) {
        if (channel + 8 > block->channels)
            slide_any(block, channel, block->channels % 8);
        else if (!chm_three_by_three(p))
            slide_any(block, channel, 8);
        else if (p->stride[1] == 1)
            slide_3x3(block, channel, 1);
        else
            slide_3x3(block, channel, 2);
    }
}

#endif
