/* Requantising by factors below one half. Include it only where CHM_X86 is 1. */
#ifndef CHM_CONV_ROUNDING_AVX512_H
#define CHM_CONV_ROUNDING_AVX512_H

#include "ops/conv/conv_kernels.h"
#include "ops/kernels/avx512/avx512.h"

/* For shifts of 32 or more, where the result lies in the product's high half. */
typedef enum conv_rounding_avx512 {
    ROUND_PRODUCT,
    ROUND_TIES_AWAY,
    ROUND_LAST /* the native rule, for shifts past 32: keeps one more bit until it is in 16 */
} conv_rounding_avx512;

/* For 16 channels. */
typedef struct conv_factors_avx512 {
    __m512i multiplier[2];
    __m512i half[2]; /* added to the product */
    __m512i shift;
} conv_factors_avx512;

CHM_AVX512_CODE CHM_INLINE __m512i load_shifts_avx512(const chm_block *block, size_t channel)
{
    __m128i shifts = _mm_loadu_si128((const __m128i *)(block->shifts + channel));
    return _mm512_cvtepu8_epi32(shifts) & _mm512_set1_epi32(63);
}

CHM_AVX512_CODE CHM_INLINE __m512i parity_avx512(__m512i x, int odd)
{
    return odd ? _mm512_srli_epi64(x, 32) : _mm512_maskz_mov_epi32(0x5555, x);
}

CHM_AVX512_CODE CHM_INLINE conv_factors_avx512 small_factors_avx512(const chm_block *block,
                                                                    size_t channel,
                                                                    conv_rounding_avx512 rounding)
{
    __m512i multiplier = _mm512_loadu_si512(block->multipliers + channel);
    __m512i shift = _mm512_sub_epi32(load_shifts_avx512(block, channel),
                                     _mm512_set1_epi32(32 + (rounding == ROUND_LAST)));
    __m512i first_rounding = _mm512_set1_epi64(block->params->tflite ? 1 << 30 : 0);
    conv_factors_avx512 f = {.multiplier = {multiplier, parity_avx512(multiplier, 1)},
                             .shift = shift};
    for (int odd = 0; odd < 2; odd++)
        f.half[odd] = _mm512_sllv_epi64(_mm512_set1_epi64(1LL << 31), parity_avx512(shift, odd)) |
                      first_rounding;
    return f;
}

/* TFLite's second rounding takes ties away from zero, which is 2^31 less for a negative product. */
CHM_AVX512_CODE CHM_INLINE __m512i rescale_words_avx512(__m512i words, __m512i odd_words,
                                                        const conv_factors_avx512 *f,
                                                        conv_rounding_avx512 rounding)
{
    __m512i sums[2] = {words, odd_words};
    const __m512i highs =
        _mm512_setr_epi32(1, 17, 3, 19, 5, 21, 7, 23, 9, 25, 11, 27, 13, 29, 15, 31);
    __m512i rounded[2];
    for (int odd = 0; odd < 2; odd++) {
        __m512i product = _mm512_mul_epi32(sums[odd], f->multiplier[odd]);
        rounded[odd] = rounding == ROUND_LAST ? product : _mm512_add_epi64(product, f->half[odd]);
        if (rounding == ROUND_TIES_AWAY)
            rounded[odd] = _mm512_mask_sub_epi64(rounded[odd], _mm512_movepi64_mask(product),
                                                 rounded[odd], _mm512_set1_epi64(1LL << 31));
    }
    return _mm512_srav_epi32(_mm512_permutex2var_epi32(rounded[0], highs, rounded[1]), f->shift);
}

/* Whether the rules above serve a block. */
CHM_AVX512_CODE CHM_INLINE bool has_small_factors_avx512(const chm_block *block)
{
    __mmask64 used = ~0ULL >> (64 - block->channels);
    return _mm512_test_epi8_mask(_mm512_maskz_loadu_epi8(used, block->shifts),
                                 _mm512_set1_epi8(32)) == used;
}

/* The quickest that gives its int8 results. */
CHM_AVX512_CODE CHM_INLINE conv_rounding_avx512 byte_rounding_avx512(const chm_block *block)
{
    __mmask64 used = ~0ULL >> (64 - block->channels);
    if (block->params->tflite)
        return chm_ties_matter(block->params) ? ROUND_TIES_AWAY : ROUND_PRODUCT;
    __m512i shifts = _mm512_maskz_loadu_epi8(used, block->shifts);
    return _mm512_test_epi8_mask(shifts, _mm512_set1_epi8(31)) == used ? ROUND_LAST : ROUND_PRODUCT;
}

/* What is left to do to rescaled sums. */
typedef struct conv_bytes_avx512 {
    __m512i zero;
    __m512i low;
    __m512i high;
    bool clamps;
} conv_bytes_avx512;

CHM_AVX512_CODE CHM_INLINE conv_bytes_avx512 byte_rule_avx512(const chm_conv_params *p,
                                                              conv_rounding_avx512 rounding)
{
    return (conv_bytes_avx512){
        _mm512_set1_epi16(
            (short)(rounding == ROUND_LAST ? 2 * p->output_zero + 1 : p->output_zero)),
        _mm512_set1_epi8((char)p->low), _mm512_set1_epi8((char)p->high),
        p->low > INT8_MIN || p->high < INT8_MAX};
}

/* From four vectors of rescaled sums, their results in order. */
CHM_AVX512_CODE CHM_INLINE __m512i pack_bytes_avx512(const __m512i v[4],
                                                     const conv_bytes_avx512 *rule,
                                                     conv_rounding_avx512 rounding)
{
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    __m512i halves[2];
    for (size_t i = 0; i < 2; i++) {
        halves[i] = _mm512_adds_epi16(_mm512_packs_epi32(v[2 * i], v[2 * i + 1]), rule->zero);
        halves[i] = rounding == ROUND_LAST ? _mm512_srai_epi16(halves[i], 1) : halves[i];
    }
    __m512i bytes = _mm512_packs_epi16(halves[0], halves[1]);
    if (rule->clamps)
        bytes = _mm512_min_epi8(_mm512_max_epi8(bytes, rule->low), rule->high);
    return _mm512_permutexvar_epi32(order, bytes);
}

#endif
