/* The products of precise attention. A vector is one group from each of 16 columns. */
#include "ops/attention/precise_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/attention_avx512.h"

CHM_AVX512_CODE CHM_INLINE chm_avx512_sums precise_add_avx512(chm_avx512_sums sums, __m512i a,
                                                              __m512i b,
                                                              chm_panel_elements elements)
{
    if (elements == CHM_HALFWORDS)
        return (chm_avx512_sums)_mm512_dpwssd_epi32((__m512i)sums, a, b);
    return (chm_avx512_sums)(elements == CHM_UNSIGNED_BY_SIGNED_BYTES
                                 ? _mm512_dpbusd_epi32((__m512i)sums, a, b)
                                 : _mm512_dpbusd_epi32((__m512i)sums, b, a));
}

/* `rows` by `panels` vectors of the product, which are at most 24. */
CHM_AVX512_CODE CHM_INLINE void precise_block_avx512(const chm_panel_product *p, size_t row,
                                                     size_t panel, size_t rows, size_t panels,
                                                     chm_panel_elements elements)
{
    const int16_t *a = p->a + row * p->a_pitch, *b = p->b + panel * p->b_pitch;
    chm_avx512_sums sums[24];
#pragma GCC unroll 24
    for (size_t i = 0; i < rows * panels; i++)
        sums[i] = (chm_avx512_sums){0};
#pragma GCC unroll 1
    for (const int16_t *end = a + p->depth; a < end; a += 2, b += 2 * CHM_PANEL) {
        __m512i columns[4];
#pragma GCC unroll 4
        for (size_t j = 0; j < panels; j++)
            columns[j] = _mm512_loadu_si512(b + j * p->b_pitch);
#pragma GCC unroll 8
        for (size_t i = 0; i < rows; i++) {
            __m512i pair = broadcast_word_avx512(a + i * p->a_pitch);
#pragma GCC unroll 4
            for (size_t j = 0; j < panels; j++)
                sums[i * panels + j] =
                    precise_add_avx512(sums[i * panels + j], pair, columns[j], elements);
        }
    }
    __m512i shifts[8];
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++)
        shifts[i] = _mm512_set1_epi32(p->shifts[row + i]);
    int32_t *c = p->c + row * p->c_pitch + panel * CHM_PANEL;
#pragma GCC unroll 24
    for (size_t i = 0; i < rows * panels; i++) {
        int32_t *to = c + i / panels * p->c_pitch + i % panels * CHM_PANEL;
        __m512i sum = (__m512i)(elements == CHM_HALFWORDS ? sums[i] : sums[i] << 8);
        sum = _mm512_srav_epi32(sum, shifts[i / panels]);
        _mm512_storeu_si512(to, p->adds ? _mm512_add_epi32(sum, _mm512_loadu_si512(to)) : sum);
    }
}

CHM_AVX512_CODE CHM_INLINE void precise_columns_avx512(const chm_panel_product *p, size_t panel,
                                                       size_t rows, size_t panels,
                                                       chm_panel_elements elements)
{
    size_t row = 0;
    for (; row + rows <= p->rows; row += rows)
        precise_block_avx512(p, row, panel, rows, panels, elements);
    for (; row < p->rows; row++)
        precise_block_avx512(p, row, panel, 1, panels, elements);
}

CHM_AVX512_CODE CHM_INLINE void precise_product_avx512(const chm_panel_product *product,
                                                       chm_panel_elements elements)
{
    const chm_panel_product p = *product;
    size_t panel = 0;
    for (; panel + 4 <= p.panels; panel += 4)
        precise_columns_avx512(&p, panel, 4, 4, elements);
    for (; panel + 2 <= p.panels; panel += 2)
        precise_columns_avx512(&p, panel, 8, 2, elements);
    if (panel < p.panels)
        precise_columns_avx512(&p, panel, 8, 1, elements);
}

CHM_AVX512_CODE void chm_multiply_panels_avx512(const chm_panel_product *product)
{
    precise_product_avx512(product, CHM_HALFWORDS);
}

CHM_AVX512_CODE void chm_multiply_byte_panels_avx512(const chm_panel_product *product,
                                                     bool a_is_signed)
{
    if (a_is_signed)
        precise_product_avx512(product, CHM_SIGNED_BY_UNSIGNED_BYTES);
    else
        precise_product_avx512(product, CHM_UNSIGNED_BY_SIGNED_BYTES);
}
#endif
