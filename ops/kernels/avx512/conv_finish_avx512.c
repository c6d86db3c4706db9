/* Requantises a block of sums. Products are 64-bit, so even and odd channels go separately. */
#include "ops/kernels/avx512/conv_avx512.h"

#if CHM_X86
#include "ops/kernels/avx512/conv_rounding_avx512.h"

CHM_AVX512_CODE CHM_INLINE __m512i rescale_small_avx512(const __m512i *at,
                                                        const conv_factors_avx512 *f,
                                                        conv_rounding_avx512 rounding)
{
    return rescale_words_avx512(*at, chm_avx512_load_odd_words(at), f, rounding);
}

/* Each of `count` rows is `vectors` vectors of sums, and gives the int8 results under `mask`. */
CHM_AVX512_CODE CHM_INLINE void finish_rows(const chm_block *block, const conv_factors_avx512 *f,
                                            size_t vectors, conv_rounding_avx512 rounding,
                                            const __m512i *sums, size_t count, int8_t *out,
                                            size_t pitch, __mmask64 mask)
{
    const conv_bytes_avx512 rule = byte_rule_avx512(block->params, rounding);
    for (size_t row = 0; row < count; row++, sums += vectors) {
        __m512i v[4];
        for (size_t i = 0; i < 4; i++)
            v[i] = i < vectors ? rescale_small_avx512(sums + i, &f[i], rounding) : v[i - vectors];
        _mm512_mask_storeu_epi8(out + row * pitch, mask, pack_bytes_avx512(v, &rule, rounding));
    }
}

CHM_AVX512_CODE CHM_INLINE void finish_bytes_avx512(const chm_block *block, size_t vectors,
                                                    conv_rounding_avx512 rounding)
{
    conv_factors_avx512 f[4];
    for (size_t i = 0; i < 4; i++)
        f[i] = i < vectors ? small_factors_avx512(block, 16 * i, rounding) : f[i - vectors];
    const __m512i *sums = (const __m512i *)block->sums;
    int8_t *out = block->output;
    size_t done = 0;
    if (vectors < 3 && block->output_pitch == 16 * vectors && block->channels == 16 * vectors) {
        /* Narrow pixels that touch fill a register together. */
        size_t rows = block->pixels * vectors / 4;
        finish_rows(block, f, 4, rounding, sums, rows, out, 64, ~0ULL);
        done = rows * 4 / vectors;
    }
    if (done < block->pixels)
        finish_rows(block, f, vectors, rounding, sums + done * vectors, block->pixels - done,
                    out + done * block->output_pitch, block->output_pitch,
                    ~0ULL >> (64 - block->channels));
}

CHM_AVX512_CODE CHM_INLINE void finish_bytes_rounding_avx512(const chm_block *block,
                                                             conv_rounding_avx512 rounding)
{
    if (block->pitch == 64)
        finish_bytes_avx512(block, 4, rounding);
    else if (block->pitch == 48)
        finish_bytes_avx512(block, 3, rounding);
    else if (block->pitch == 32)
        finish_bytes_avx512(block, 2, rounding);
    else
        finish_bytes_avx512(block, 1, rounding);
}

/* int16 results of the native rule, for `vectors` x 16 channels. */
CHM_AVX512_CODE CHM_INLINE void finish_halves_avx512(const chm_block *given, size_t channel,
                                                     size_t vectors)
{
    const chm_block block = *given;
    const __m512i order = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7);
    __m512i low = _mm512_set1_epi16((short)block.params->low);
    __m512i high = _mm512_set1_epi16((short)block.params->high);
    conv_factors_avx512 f[2] = {
        small_factors_avx512(&block, channel, ROUND_PRODUCT),
        small_factors_avx512(&block, channel + 16 * (vectors - 1), ROUND_PRODUCT)};
    __mmask32 mask = (__mmask32)chm_avx512_first(block.channels - channel);
    for (size_t pixel = 0; pixel < block.pixels; pixel++) {
        const __m512i *sums = (const __m512i *)(block.sums + pixel * block.pitch + channel);
        __m512i first = rescale_small_avx512(sums, &f[0], ROUND_PRODUCT);
        __m512i halves = _mm512_packs_epi32(
            first, vectors == 2 ? rescale_small_avx512(sums + 1, &f[1], ROUND_PRODUCT) : first);
        halves = _mm512_min_epi16(_mm512_max_epi16(halves, low), high);
        _mm512_mask_storeu_epi16((int16_t *)block.output + pixel * block.output_pitch + channel,
                                 mask, _mm512_permutexvar_epi64(order, halves));
    }
}

CHM_AVX512_CODE CHM_INLINE void conv_store_avx512(const chm_block *block, size_t at, __mmask16 mask,
                                                  __m512i v)
{
    if (block->output_size == 1)
        _mm_mask_storeu_epi8((int8_t *)block->output + at, mask, _mm512_cvtepi32_epi8(v));
    else if (block->output_size == 2)
        _mm256_mask_storeu_epi16((int16_t *)block->output + at, mask, _mm512_cvtepi32_epi16(v));
    else
        _mm512_mask_storeu_epi32((int32_t *)block->output + at, mask, v);
}

/* 16 channels with any factors and type. */
CHM_AVX512_CODE CHM_INLINE void finish_any_avx512(const chm_block *given, size_t channel,
                                                  bool tflite)
{
    const chm_block block = *given;
    const chm_conv_params *p = block.params;
    __m512i multiplier = _mm512_loadu_si512(block.multipliers + channel);
    __m512i written = load_shifts_avx512(&block, channel);
    __m512i shift = _mm512_max_epi32(written, _mm512_set1_epi32(tflite ? 31 : 0));
    __m512i left = _mm512_sub_epi32(shift, written), half[2], less[2];
    for (int odd = 0; odd < 2; odd++) {
        __m512i twice = _mm512_set1_epi64(tflite ? 32 : 0) & parity_avx512(shift, odd);
        less[odd] = _mm512_slli_epi64(twice, 31 - 5);
        half[odd] = _mm512_srli_epi64(
            _mm512_sllv_epi64(_mm512_set1_epi64(1), parity_avx512(shift, odd)) | less[odd], 1);
    }
    __m512i low = _mm512_set1_epi64((int64_t)p->low - p->output_zero);
    __m512i high = _mm512_set1_epi64((int64_t)p->high - p->output_zero);
    __m512i zero = _mm512_set1_epi32(p->output_zero);
    __mmask16 mask = (__mmask16)(0xFFFF >> (16 - chm_min(block.channels - channel, 16)));
    for (size_t pixel = 0; pixel < block.pixels; pixel++) {
        __m512i sums = _mm512_load_si512(block.sums + pixel * block.pitch + channel), v[2];
        sums = tflite ? _mm512_sllv_epi32(sums, left) : sums;
        for (int odd = 0; odd < 2; odd++) {
            v[odd] = _mm512_mul_epi32(odd ? parity_avx512(sums, 1) : sums,
                                      parity_avx512(multiplier, odd));
            if (tflite)
                v[odd] = _mm512_sub_epi64(v[odd], _mm512_srli_epi64(v[odd], 32) & less[odd]);
            v[odd] = _mm512_add_epi64(v[odd], half[odd]);
            v[odd] = _mm512_srav_epi64(v[odd], parity_avx512(shift, odd));
            v[odd] = _mm512_min_epi64(_mm512_max_epi64(v[odd], low), high);
        }
        __m512i merged = _mm512_mask_shuffle_epi32(v[0], 0xAAAA, v[1], _MM_PERM_CCAA);
        conv_store_avx512(&block, pixel * block.output_pitch + channel, mask,
                          _mm512_add_epi32(merged, zero));
    }
}

CHM_AVX512_CODE void chm_finish_avx512(const chm_block *block)
{
    bool small = has_small_factors_avx512(block);
    if (small && block->output_size == 2 && !block->params->tflite) {
        size_t channel = 0;
        for (; channel + 16 < block->channels; channel += 32)
            finish_halves_avx512(block, channel, 2);
        if (channel < block->channels)
            finish_halves_avx512(block, channel, 1);
    } else if (!small || block->output_size > 1) {
        for (size_t channel = 0; channel < block->channels; channel += 16) {
            if (block->params->tflite)
                finish_any_avx512(block, channel, true);
            else
                finish_any_avx512(block, channel, false);
        }
    } else if (byte_rounding_avx512(block) == ROUND_TIES_AWAY) {
        finish_bytes_rounding_avx512(block, ROUND_TIES_AWAY);
    } else if (byte_rounding_avx512(block) == ROUND_LAST) {
        finish_bytes_rounding_avx512(block, ROUND_LAST);
    } else {
        finish_bytes_rounding_avx512(block, ROUND_PRODUCT);
    }
}
#endif
