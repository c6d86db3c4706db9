#include "ops/elementwise/variants.h"

#if CHM_X86
#include "ops/kernels/avx512/words_avx512.h"

typedef struct add_stage {
    __m512i upper[2]; /* each multiplier over 256, in two parts if it is `large` */
    __m512i lowest;   /* their other 8 bits, in the high bytes */
    __m512i bias;
    __m512i shift;
    __m512i low;
    __m512i high;
    bool large;
    bool clamps;
} add_stage;

/* Each word of `pairs` holds a and b as the high bytes of its halves. */
CHM_AVX512_CODE CHM_INLINE __m512i add_weigh_avx512(__m512i pairs, const add_stage *s)
{
    __m512i sums = _mm512_dpwssd_epi32(s->bias, pairs, s->upper[0]);
    if (s->large)
        sums = _mm512_dpwssd_epi32(sums, pairs, s->upper[1]);
    return _mm512_srav_epi32(_mm512_dpbusd_epi32(sums, s->lowest, pairs), s->shift);
}

/* Up to 64 elements. */
CHM_AVX512_CODE CHM_INLINE void add_vector_avx512(int8_t *out, const int8_t *a, const int8_t *b,
                                                  __mmask64 live, const add_stage *s)
{
    const __m512i zero = _mm512_setzero_si512();
    __m512i x = _mm512_maskz_loadu_epi8(live, a), y = _mm512_maskz_loadu_epi8(live, b);
    __m512i pairs[2] = {_mm512_unpacklo_epi8(x, y), _mm512_unpackhi_epi8(x, y)};
    for (int k = 0; k < 2; k++)
        pairs[k] = _mm512_packs_epi32(add_weigh_avx512(_mm512_unpacklo_epi8(zero, pairs[k]), s),
                                      add_weigh_avx512(_mm512_unpackhi_epi8(zero, pairs[k]), s));
    __m512i sums = _mm512_packs_epi16(pairs[0], pairs[1]);
    if (s->clamps)
        sums = _mm512_min_epi8(_mm512_max_epi8(sums, s->low), s->high);
    _mm512_mask_storeu_epi8(out, live, sums);
}

CHM_AVX512_CODE CHM_INLINE __m512i add_halves_avx512(int32_t first, int32_t second)
{
    return _mm512_set1_epi32((int)(((uint32_t)first & 0xFFFF) | (uint32_t)second << 16));
}

CHM_AVX512_CODE static void add_avx512(int8_t *out, const int8_t *a, const int8_t *b, size_t count,
                                       const chm_add_rule *rule)
{
    int32_t upper[2], rest[2];
    for (int i = 0; i < 2; i++) {
        upper[i] = chm_clamp(rule->multipliers[i] >> 8, INT16_MIN, INT16_MAX);
        rest[i] = (rule->multipliers[i] >> 8) - upper[i];
    }
    /* Such multipliers make sums wrap, so the compiler has no use for them. */
    if (rest[0] != (int16_t)rest[0] || rest[1] != (int16_t)rest[1]) {
        chm_add_avx2.add(out, a, b, count, rule);
        return;
    }
    const add_stage s = {
        .upper = {add_halves_avx512(upper[0], upper[1]), add_halves_avx512(rest[0], rest[1])},
        .lowest = add_halves_avx512((rule->multipliers[0] & 0xFF) << 8,
                                    (rule->multipliers[1] & 0xFF) << 8),
        .bias = _mm512_set1_epi32(rule->bias),
        .shift = _mm512_set1_epi32((int)(rule->shift & 31)),
        .low = _mm512_set1_epi8((char)rule->low),
        .high = _mm512_set1_epi8((char)rule->high),
        .large = rest[0] || rest[1],
        .clamps = (int8_t)rule->low > INT8_MIN || (int8_t)rule->high < INT8_MAX,
    };
    size_t i = 0;
    for (; i + 64 <= count; i += 64)
        add_vector_avx512(out + i, a + i, b + i, UINT64_MAX, &s);
    if (i < count)
        add_vector_avx512(out + i, a + i, b + i, chm_avx512_first(count - i), &s);
}

const chm_add_kernels chm_add_avx512 = {add_avx512};
#endif
