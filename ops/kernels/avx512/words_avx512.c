#include "ops/core/words_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

CHM_AVX512_CODE static void words_widen_avx512(int32_t *words, const void *in, uint32_t type,
                                               size_t count, chm_widening rule)
{
    const uint8_t *from = in;
    uint32_t size = chm_type_size(type);
    __m512i bits = _mm512_set1_epi32(type == CHIMERA_UINT8 ? UINT8_MAX : -1);
    __m512i zero = _mm512_set1_epi32(rule.zero), lift = _mm512_set1_epi32((int)(rule.lift & 31));
    for (size_t i = 0; i < count; i += 16) {
        __mmask16 mask = (__mmask16)chm_avx512_first(count - i);
        __m512i x = _mm512_and_si512(chm_avx512_load_words(from + i * size, size, mask), bits);
        _mm512_mask_storeu_epi32(words + i, mask,
                                 _mm512_sllv_epi32(_mm512_sub_epi32(x, zero), lift));
    }
}

CHM_AVX512_CODE CHM_INLINE __m512i narrowed(__m512i x, const chm_narrowing *rule)
{
    __m512i times = _mm512_set1_epi32(rule->factor.multiplier);
    uint32_t shift = rule->factor.shift & 63;
    if (shift > 32) {
        x = _mm512_add_epi32(chm_avx512_high_product(x, times),
                             _mm512_set1_epi32(1 << (shift - 33)));
        x = _mm512_srav_epi32(x, _mm512_set1_epi32((int)shift - 32));
    } else {
        x = chm_avx512_round_saturate(chm_avx512_products(x, times), shift);
    }
    x = _mm512_min_epi32(_mm512_max_epi32(x, _mm512_set1_epi32(rule->low)),
                         _mm512_set1_epi32(rule->high));
    return _mm512_add_epi32(x, _mm512_set1_epi32(rule->zero));
}

CHM_AVX512_CODE CHM_INLINE void narrow_to_size_avx512(uint8_t *to, uint32_t size,
                                                      const int32_t *words, size_t count,
                                                      chm_narrowing rule)
{
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        /* A large input comes from far, and processors stop fetching at the end of each page. */
        chm_avx512_prefetch((uintptr_t)(words + i) + 4096);
        chm_avx512_store_words(to + i * size, size, UINT16_MAX,
                               narrowed(_mm512_loadu_si512(words + i), &rule));
    }
    __mmask16 mask = (__mmask16)chm_avx512_first(count - i);
    if (mask)
        chm_avx512_store_words(to + i * size, size, mask,
                               narrowed(_mm512_maskz_loadu_epi32(mask, words + i), &rule));
}

CHM_AVX512_CODE static void words_narrow_avx512(void *out, uint32_t size, const int32_t *words,
                                                size_t count, const chm_narrowing *rule)
{
    if (size == 1)
        narrow_to_size_avx512(out, 1, words, count, *rule);
    else if (size == 2)
        narrow_to_size_avx512(out, 2, words, count, *rule);
    else
        narrow_to_size_avx512(out, 4, words, count, *rule);
}

CHM_AVX512_CODE static void words_fill_avx512(int32_t *words, int32_t value, size_t count)
{
    for (size_t i = 0; i < count; i += 16)
        _mm512_mask_storeu_epi32(words + i, (__mmask16)chm_avx512_first(count - i),
                                 _mm512_set1_epi32(value));
}

const chm_words_kernels chm_words_avx512 = {words_widen_avx512, words_narrow_avx512,
                                            words_fill_avx512};
#endif
