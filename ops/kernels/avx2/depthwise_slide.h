/* The 3x3 depthwise kernel on 256-bit vectors. The file that includes it first defines SLIDE(name),
 * which makes a name its own; SLIDE_CODE, the target attribute; and how to multiply a vector of
 * input quads by one of weight quads: the type `quads`, `input_quads`, `weight_quads` and
 * `add_dot`. */
#include "ops/conv/depthwise_rows.h"

/* One column of 8 channels, with each channel's rows in a quad. */
SLIDE_CODE CHM_INLINE SLIDE(quads)
    SLIDE(column_at)(const chm_conv_params *p, const chm_four_rows *rows, size_t channel,
                     uint32_t x)
{
    if (x >= p->in[1])
        return SLIDE(input_quads)(_mm256_set1_epi32((int)chm_padding_quad(p)));
    __m256i v[3];
    for (int i = 0; i < 3; i++) {
        const int8_t *at = rows->row[i] + ((size_t)x * p->channels + channel);
        uint64_t bytes;
        chm_memcpy(&bytes, at, 8);
        v[i] = _mm256_set1_epi64x((long long)bytes);
    }
    /* Rows 0 and 1 go to each quad's low half, and row 2 to its high half. */
    const __m256i pairs = _mm256_setr_epi16(0x800, 0x800, 0x901, 0x901, 0xA02, 0xA02, 0xB03, 0xB03,
                                            0xC04, 0xC04, 0xD05, 0xD05, 0xE06, 0xE06, 0xF07, 0xF07);
    __m256i low = _mm256_shuffle_epi8(_mm256_blend_epi32(v[0], v[1], 0xCC), pairs);
    __m256i all = _mm256_blend_epi16(low, _mm256_shuffle_epi8(v[2], pairs), 0xAA);
    return SLIDE(input_quads)((all & _mm256_set1_epi32((int)rows->keep)) ^
                              _mm256_set1_epi32((int)rows->flip));
}

/* The weights of 8 channels for the tile's `index`th quad. */
SLIDE_CODE CHM_INLINE SLIDE(quads)
    SLIDE(weights_at)(const chm_block *block, size_t channel, size_t index)
{
    const int8_t *tile = (const int8_t *)block->weights + (channel & ~(size_t)15) * block->depth;
    return SLIDE(weight_quads)(chm_avx2_load(tile + 64 * index + channel % 16 * 4));
}

/* One row of windows. Each column is built once, and adds to the sums of all that share it. */
SLIDE_CODE CHM_INLINE void SLIDE(slide_row)(const chm_block *block, const chm_four_rows *rows,
                                            size_t channel, int32_t *out, uint32_t stride)
{
    __m256i bias = chm_avx2_load(block->bias + channel);
    SLIDE(quads)
    w[3] = {SLIDE(weights_at)(block, channel, 0), SLIDE(weights_at)(block, channel, 1),
            SLIDE(weights_at)(block, channel, 2)};
    uint32_t x = (uint32_t)block->left, end = x + block->columns * stride;
    const chm_conv_params *p = block->params;
    __m256i sum = SLIDE(add_dot)(bias, SLIDE(column_at)(p, rows, channel, x), w[0]), next = bias;
    if (stride == 1) {
        SLIDE(quads) second = SLIDE(column_at)(p, rows, channel, x + 1);
        sum = SLIDE(add_dot)(sum, second, w[1]);
        next = SLIDE(add_dot)(bias, second, w[0]);
    }
    do {
        if (stride == 2)
            sum = SLIDE(add_dot)(sum, SLIDE(column_at)(p, rows, channel, x + 1), w[1]);
        SLIDE(quads) third = SLIDE(column_at)(p, rows, channel, x + 2);
        chm_avx2_store(out + channel, SLIDE(add_dot)(sum, third, w[2]));
        sum = SLIDE(add_dot)(stride == 1 ? next : bias, third, w[stride == 1]);
        next = SLIDE(add_dot)(bias, third, w[0]);
        out += block->pitch;
    } while ((x += stride) != end);
}

SLIDE_CODE CHM_INLINE void SLIDE(slide_3x3)(const chm_block *given, uint32_t stride)
{
    const chm_conv_params p = *given->params;
    chm_block block = *given;
    block.params = &p; /* copies that no store can change */
    for (uint32_t row = 0; row < block.rows; row++) {
        uint32_t y = (uint32_t)block.top + row * p.stride[0];
        chm_four_rows rows = chm_rows_from(&p, block.input, y, 3);
        for (size_t channel = 0; channel + 8 <= block.channels; channel += 8)
            SLIDE(slide_row)
        (&block, &rows, channel, block.sums + row * block.columns * block.pitch, stride);
    }
}

/* False, having done nothing, unless the block suits it. */
SLIDE_CODE static bool SLIDE(try_3x3)(const chm_block *block)
{
    if (!chm_three_by_three(block->params) || block->channels % 8 != 0)
        return false;
    if (block->params->stride[1] == 1)
        SLIDE(slide_3x3)(block, 1);
    else
        SLIDE(slide_3x3)(block, 2);
    return true;
}

#undef SLIDE
#undef SLIDE_CODE
