/* The product of precise attention on 256-bit vectors. The file that includes it first defines
 * PRECISE(name), which makes a name its own; PRECISE_CODE, the target attribute; and `add_pairs`.
 */

/* One panel of up to 6 rows. */
PRECISE_CODE CHM_INLINE void PRECISE(block)(const chm_panel_product *p, size_t row, size_t panel,
                                            size_t rows, chm_panel_elements elements)
{
    const int16_t *a = p->a + row * p->a_pitch, *b = p->b + panel * p->b_pitch;
    chm_avx2_sums sums[12];
#pragma GCC unroll 12
    for (size_t i = 0; i < 2 * rows; i++)
        sums[i] = (chm_avx2_sums){0};
#pragma GCC unroll 1
    for (const int16_t *end = a + p->depth; a < end; a += 2, b += 2 * CHM_PANEL) {
        __m256i left = chm_avx2_load(b), right = chm_avx2_load(b + CHM_PANEL);
#pragma GCC unroll 6
        for (size_t i = 0; i < rows; i++) {
            __m256i pair = broadcast_word_avx2(a + i * p->a_pitch);
            sums[2 * i] = PRECISE(add_pairs)(sums[2 * i], pair, left, elements);
            sums[2 * i + 1] = PRECISE(add_pairs)(sums[2 * i + 1], pair, right, elements);
        }
    }
    int32_t *c = p->c + row * p->c_pitch + panel * CHM_PANEL;
#pragma GCC unroll 12
    for (size_t i = 0; i < 2 * rows; i++) {
        int32_t *to = c + i / 2 * p->c_pitch + i % 2 * 8;
        __m256i sum = (__m256i)(elements == CHM_HALFWORDS ? sums[i] : sums[i] << 8);
        sum = _mm256_srav_epi32(sum, _mm256_set1_epi32(p->shifts[row + i / 2]));
        chm_avx2_store(to, p->adds ? _mm256_add_epi32(sum, chm_avx2_load(to)) : sum);
    }
}

/* A full tile is 6 + 5 + 5 rows. */
PRECISE_CODE CHM_INLINE void PRECISE(product)(const chm_panel_product *product,
                                              chm_panel_elements elements)
{
    const chm_panel_product p = *product;
    for (size_t panel = 0; panel < p.panels; panel++) {
        size_t row = 0;
        if (p.rows % 5 && p.rows >= 6) {
            PRECISE(block)(&p, 0, panel, 6, elements);
            row = 6;
        }
        for (; row + 5 <= p.rows; row += 5)
            PRECISE(block)(&p, row, panel, 5, elements);
        for (; row < p.rows; row++)
            PRECISE(block)(&p, row, panel, 1, elements);
    }
}

PRECISE_CODE static void PRECISE(multiply)(const chm_panel_product *product)
{
    PRECISE(product)(product, CHM_HALFWORDS);
}
