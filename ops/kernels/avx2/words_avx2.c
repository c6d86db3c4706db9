#include "ops/core/words_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/words_avx2.h"

CHM_AVX2_CODE static void words_widen_avx2(int32_t *words, const void *in, uint32_t type,
                                           size_t count, chm_widening rule)
{
    const uint8_t *from = in;
    uint32_t size = chm_type_size(type);
    __m256i bits = _mm256_set1_epi32(type == CHIMERA_UINT8 ? UINT8_MAX : -1);
    __m256i zero = _mm256_set1_epi32(rule.zero), lift = _mm256_set1_epi32((int)(rule.lift & 31));
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256i x = _mm256_and_si256(chm_avx2_load_words(from + i * size, size), bits);
        chm_avx2_store(words + i, _mm256_sllv_epi32(_mm256_sub_epi32(x, zero), lift));
    }
    if (i < count)
        chm_words_portable.widen(words + i, from + i * size, type, count - i, rule);
}

CHM_AVX2_CODE CHM_INLINE size_t narrow_to_size_avx2(uint8_t *to, uint32_t size,
                                                    const int32_t *words, size_t count,
                                                    chm_narrowing rule)
{
    __m256i times = _mm256_set1_epi32(rule.factor.multiplier), zero = _mm256_set1_epi32(rule.zero);
    __m256i low = _mm256_set1_epi32(rule.low), high = _mm256_set1_epi32(rule.high);
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256i x = chm_avx2_round_saturate(chm_avx2_products(chm_avx2_load(words + i), times),
                                            rule.factor.shift);
        x = _mm256_min_epi32(_mm256_max_epi32(x, low), high);
        chm_avx2_store_words(to + i * size, size, _mm256_add_epi32(x, zero));
    }
    return i;
}

CHM_AVX2_CODE static void words_narrow_avx2(void *out, uint32_t size, const int32_t *words,
                                            size_t count, const chm_narrowing *rule)
{
    size_t i = size == 1   ? narrow_to_size_avx2(out, 1, words, count, *rule)
               : size == 2 ? narrow_to_size_avx2(out, 2, words, count, *rule)
                           : narrow_to_size_avx2(out, 4, words, count, *rule);
    if (i < count)
        chm_words_portable.narrow((uint8_t *)out + i * size, size, words + i, count - i, rule);
}

CHM_AVX2_CODE static void words_fill_avx2(int32_t *words, int32_t value, size_t count)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        chm_avx2_store(words + i, _mm256_set1_epi32(value));
    for (; i < count; i++)
        words[i] = value;
}

const chm_words_kernels chm_words_avx2 = {words_widen_avx2, words_narrow_avx2, words_fill_avx2};
#endif
