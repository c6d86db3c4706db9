/* 3x3 int8 windows, whose columns stay in registers. */
#include "ops/conv/depthwise_rows.h"
#include "ops/kernels/avx512/conv_avx512.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

/* One column of 16 channels, with each channel's rows in a quad. */
typedef struct columns {
    __m512i padding;
    chm_four_rows rows;
    size_t channel;
    size_t pixel_bytes;
    uint32_t width;
    __mmask16 mask;
} columns;

CHM_AVX512_CODE CHM_INLINE columns columns_of(const chm_block *block, uint32_t channel)
{
    const chm_conv_params *p = block->params;
    return (columns){
        .channel = channel,
        .width = p->in[1],
        .pixel_bytes = p->channels,
        .mask = (__mmask16)(0xFFFF >> (16 - chm_min(block->channels - channel, 16))),
        .padding = _mm512_set1_epi32((int)chm_padding_quad(p)),
    };
}

CHM_AVX512_CODE CHM_INLINE __m512i column_at(const columns *c, uint32_t x, bool whole)
{
    if (x >= c->width)
        return c->padding;
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const __m512i bytes = _mm512_set4_epi32(0x0F0B0703, 0x0E0A0602, 0x0D090501, 0x0C080400);
    __m512i v = _mm512_setzero_si512();
    for (int i = 0; i < 3; i++) {
        const void *at = c->rows.row[i] + (x * c->pixel_bytes + c->channel);
        __m128i row = whole ? _mm_loadu_si128(at) : _mm_maskz_loadu_epi8(c->mask, at);
        v = i ? _mm512_mask_broadcast_i32x4(v, (__mmask16)(15 << 4 * i), row)
              : _mm512_inserti32x4(v, row, 0);
    }
    v = _mm512_shuffle_epi8(_mm512_permutexvar_epi32(order, v), bytes);
    return _mm512_ternarylogic_epi32(v, _mm512_set1_epi32((int)c->rows.keep),
                                     _mm512_set1_epi32((int)c->rows.flip), 0x6A); /* a & b ^ c */
}

/* One row of windows. Each column is built once, and stays in a register for those that share it.
 */
CHM_AVX512_CODE CHM_INLINE void slide_row(const chm_block *block, const columns *c, int32_t *out,
                                          uint32_t stride, bool whole)
{
    const int8_t *weights = (const int8_t *)block->weights + c->channel * 12;
    __m512i bias = _mm512_loadu_si512(block->bias + c->channel), w[3];
    for (size_t i = 0; i < 3; i++)
        w[i] = _mm512_loadu_si512(weights + 64 * i);
    uint32_t x = (uint32_t)block->left, end = x + block->columns * stride;
    __m512i first = column_at(c, x, whole);
    __m512i second = stride == 1 ? column_at(c, x + 1, whole) : first;
    do {
        if (stride == 2)
            second = column_at(c, x + 1, whole);
        __m512i third = column_at(c, x + 2, whole);
        __m512i sum = _mm512_dpbusd_epi32(bias, first, w[0]);
        sum = _mm512_dpbusd_epi32(sum, second, w[1]);
        _mm512_store_si512(out + c->channel, _mm512_dpbusd_epi32(sum, third, w[2]));
        first = stride == 1 ? second : third;
        second = third;
        out += block->pitch;
    } while ((x += stride) != end);
}

CHM_AVX512_CODE CHM_INLINE void slide_3x3(const chm_block *given, uint32_t stride)
{
    const chm_block block = *given;
    const chm_conv_params *p = block.params;
    columns c = columns_of(&block, block.channels & ~15U);
    for (uint32_t row = 0; row < block.rows; row++) {
        int32_t *out = block.sums + row * block.columns * block.pitch;
        c.rows = chm_rows_from(p, block.input, (uint32_t)block.top + row * p->stride[0], 3);
        for (c.channel = 0; c.channel + 16 <= block.channels; c.channel += 16)
            slide_row(&block, &c, out, stride, true);
        if (c.channel < block.channels)
            slide_row(&block, &c, out, stride, false);
    }
}

CHM_AVX512_CODE void chm_slide_3x3_avx512(const chm_block *block)
{
    if (block->params->stride[1] == 1)
        slide_3x3(block, 1);
    else
        slide_3x3(block, 2);
}
#endif
