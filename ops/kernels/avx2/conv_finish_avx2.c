/* Requantises a block of sums. Products are 64-bit, so even and odd channels go separately. */
#include "ops/kernels/avx2/conv_avx2.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

/* For 8 channels. */
typedef struct conv_factors_avx2 {
    __m256i multiplier[2];
    __m256i half[2]; /* added to the product */
    __m256i shift;
} conv_factors_avx2;

CHM_AVX2_CODE CHM_INLINE __m256i load_shifts_avx2(const chm_block *block, size_t channel)
{
    __m128i shifts = _mm_loadl_epi64((const __m128i *)(block->shifts + channel));
    return _mm256_cvtepu8_epi32(shifts) & _mm256_set1_epi32(63);
}

CHM_AVX2_CODE CHM_INLINE __m256i parity_avx2(__m256i x, int odd)
{
    return odd ? _mm256_srli_epi64(x, 32) : _mm256_and_si256(x, _mm256_set1_epi64x(UINT32_MAX));
}

/* For shifts of 32 or more, where the result lies in the product's high half. */
CHM_AVX2_CODE CHM_INLINE conv_factors_avx2 small_factors_avx2(const chm_block *block,
                                                              size_t channel)
{
    __m256i multiplier = chm_avx2_load(block->multipliers + channel);
    __m256i shift = _mm256_sub_epi32(load_shifts_avx2(block, channel), _mm256_set1_epi32(32));
    __m256i first_rounding = _mm256_set1_epi64x(block->params->tflite ? 1 << 30 : 0);
    conv_factors_avx2 f = {.multiplier = {multiplier, parity_avx2(multiplier, 1)}, .shift = shift};
    for (int odd = 0; odd < 2; odd++)
        f.half[odd] = _mm256_sllv_epi64(_mm256_set1_epi64x(1LL << 31), parity_avx2(shift, odd)) |
                      first_rounding;
    return f;
}

/* TFLite's second rounding takes ties away from zero, which is 2^31 less for a negative product. */
CHM_AVX2_CODE CHM_INLINE __m256i rescale_small_avx2(const int32_t *at, const conv_factors_avx2 *f,
                                                    bool ties_away)
{
    __m256i sums = _mm256_load_si256((const __m256i *)at);
    __m256i rounded[2];
    for (int odd = 0; odd < 2; odd++) {
        __m256i product =
            _mm256_mul_epi32(odd ? chm_avx2_load_odd_words(at) : sums, f->multiplier[odd]);
        if (ties_away)
            product =
                _mm256_sub_epi64(product, parity_avx2(product, 1) & _mm256_set1_epi64x(1LL << 31));
        rounded[odd] = _mm256_add_epi64(product, f->half[odd]);
    }
    return _mm256_srav_epi32(chm_avx2_high_words(rounded[0], rounded[1]), f->shift);
}

CHM_AVX2_CODE CHM_INLINE __m256i rescale_words(const int32_t *at, const conv_factors_avx2 f[2],
                                               size_t vectors, bool ties_away)
{
    __m256i first = rescale_small_avx2(at, &f[0], ties_away);
    return _mm256_packs_epi32(first,
                              vectors == 2 ? rescale_small_avx2(at + 8, &f[1], ties_away) : first);
}

CHM_AVX2_CODE CHM_INLINE void store_bytes(void *to, __m128i bytes, size_t count)
{
    uint8_t *out = to;
    if (count == 16) {
        _mm_storeu_si128(to, bytes);
        return;
    }
    uint64_t word = (uint64_t)_mm_cvtsi128_si64(bytes);
    if (count & 8) {
        chm_memcpy(out, &word, 8);
        out += 8;
        word = (uint64_t)_mm_extract_epi64(bytes, 1);
    }
    for (size_t i = 0; i < count % 8; i++, word >>= 8)
        out[i] = (uint8_t)word;
}

/* int8 results for `count` channels, which take `vectors` vectors, two pixels at a time. */
CHM_AVX2_CODE CHM_INLINE void finish_bytes_avx2(const chm_block *block, size_t channel,
                                                size_t count, size_t vectors, bool ties_away)
{
    const chm_conv_params *p = block->params;
    const __m256i quads = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    __m256i zero = _mm256_set1_epi16((short)p->output_zero);
    __m256i low = _mm256_set1_epi8((char)p->low), high = _mm256_set1_epi8((char)p->high);
    conv_factors_avx2 f[2] = {small_factors_avx2(block, channel),
                              small_factors_avx2(block, channel + 8)};
    size_t pixels = block->pixels, pitch = block->pitch, output_pitch = block->output_pitch;
    const int32_t *sums = block->sums + channel;
    int8_t *out = (int8_t *)block->output + channel;
    for (size_t pixel = 0; pixel < pixels; pixel += 2) {
        bool both = pixel + 1 < pixels;
        __m256i words = rescale_words(sums + pixel * pitch, f, vectors, ties_away);
        __m256i next =
            both ? rescale_words(sums + (pixel + 1) * pitch, f, vectors, ties_away) : words;
        __m256i bytes =
            _mm256_packs_epi16(_mm256_adds_epi16(words, zero), _mm256_adds_epi16(next, zero));
        bytes = _mm256_min_epi8(_mm256_max_epi8(bytes, low), high);
        bytes = _mm256_permutevar8x32_epi32(bytes, quads);
        store_bytes(out + pixel * output_pitch, _mm256_castsi256_si128(bytes), count);
        if (both)
            store_bytes(out + (pixel + 1) * output_pitch, _mm256_extracti128_si256(bytes, 1),
                        count);
    }
}

CHM_AVX2_CODE CHM_INLINE void finish_bytes_rounding_avx2(const chm_block *block, size_t channel,
                                                         size_t count, bool ties_away)
{
    if (count == 16)
        finish_bytes_avx2(block, channel, 16, 2, ties_away);
    else if (count > 8)
        finish_bytes_avx2(block, channel, count, 2, ties_away);
    else
        finish_bytes_avx2(block, channel, count, 1, ties_away);
}

/* int16 results of the native rule, for `count` channels. */
CHM_AVX2_CODE CHM_INLINE void finish_halves_avx2(const chm_block *given, size_t channel,
                                                 size_t count)
{
    const chm_block block = *given;
    __m256i low = _mm256_set1_epi16((short)block.params->low);
    __m256i high = _mm256_set1_epi16((short)block.params->high);
    conv_factors_avx2 f[2] = {small_factors_avx2(&block, channel),
                              small_factors_avx2(&block, channel + 8)};
    for (size_t pixel = 0; pixel < block.pixels; pixel++) {
        int16_t *out = (int16_t *)block.output + pixel * block.output_pitch + channel;
        __m256i halves = rescale_words(block.sums + pixel * block.pitch + channel, f, 2, false);
        halves =
            _mm256_permute4x64_epi64(_mm256_min_epi16(_mm256_max_epi16(halves, low), high), 0xD8);
        if (count == 16) {
            chm_avx2_store(out, halves);
            continue;
        }
        store_bytes(out, _mm256_castsi256_si128(halves), count < 8 ? 2 * count : 16);
        if (count > 8)
            store_bytes(out + 8, _mm256_extracti128_si256(halves, 1), 2 * count - 16);
    }
}

CHM_AVX2_CODE CHM_INLINE void conv_store_avx2(const chm_block *block, size_t at, size_t count,
                                              __m256i v)
{
    __m128i low = _mm256_castsi256_si128(v), high = _mm256_extracti128_si256(v, 1);
    __m128i words = _mm_packs_epi32(low, high);
    if (block->output_size == 1) {
        store_bytes((int8_t *)block->output + at, _mm_packs_epi16(words, words), count);
    } else if (block->output_size == 2) {
        store_bytes((int16_t *)block->output + at, words, 2 * count);
    } else {
        store_bytes((int32_t *)block->output + at, low, count < 4 ? 4 * count : 16);
        if (count > 4)
            store_bytes((int32_t *)block->output + at + 4, high, 4 * count - 16);
    }
}

/* Up to 8 channels with any factors and type. */
CHM_AVX2_CODE static void finish_any_avx2(const chm_block *given, size_t channel)
{
    const chm_block block = *given;
    const chm_conv_params *p = block.params;
    __m256i multiplier = chm_avx2_load((block.multipliers + channel));
    __m256i written = load_shifts_avx2(&block, channel);
    __m256i shift = _mm256_max_epi32(written, _mm256_set1_epi32(p->tflite ? 31 : 0));
    __m256i left = _mm256_sub_epi32(shift, written), half[2], less[2];
    for (int odd = 0; odd < 2; odd++) {
        __m256i twice = _mm256_set1_epi64x(p->tflite ? 32 : 0) & parity_avx2(shift, odd);
        less[odd] = _mm256_slli_epi64(twice, 31 - 5);
        half[odd] = _mm256_srli_epi64(
            _mm256_sllv_epi64(_mm256_set1_epi64x(1), parity_avx2(shift, odd)) | less[odd], 1);
    }
    __m256i low = _mm256_set1_epi32(p->low - p->output_zero);
    __m256i high = _mm256_set1_epi32(p->high - p->output_zero);
    __m256i zero = _mm256_set1_epi32(p->output_zero);
    size_t count = chm_min(block.channels - channel, 8);
    for (size_t pixel = 0; pixel < block.pixels; pixel++) {
        const void *at = block.sums + pixel * block.pitch + channel;
        __m256i sums = _mm256_sllv_epi32(_mm256_load_si256(at), left), v[2];
        for (int odd = 0; odd < 2; odd++) {
            v[odd] =
                _mm256_mul_epi32(odd ? parity_avx2(sums, 1) : sums, parity_avx2(multiplier, odd));
            v[odd] = _mm256_sub_epi64(_mm256_add_epi64(v[odd], half[odd]),
                                      parity_avx2(v[odd], 1) & less[odd]);
            v[odd] = chm_avx2_shift_right64(v[odd], parity_avx2(shift, odd));
        }
        __m256i merged = chm_avx2_saturated_words(v[0], v[1]);
        merged = _mm256_min_epi32(_mm256_max_epi32(merged, low), high);
        conv_store_avx2(&block, pixel * block.output_pitch + channel, count,
                        _mm256_add_epi32(merged, zero));
    }
}

CHM_AVX2_CODE void chm_finish_avx2(const chm_block *block)
{
    for (size_t channel = 0; channel < block->channels; channel += 16) {
        size_t count = chm_min(block->channels - channel, 16);
        __m128i shifts = _mm_loadu_si128((const __m128i *)(block->shifts + channel));
        bool small = _mm_testc_si128(shifts, _mm_set1_epi8(32));
        if (small && block->output_size == 2 && !block->params->tflite) {
            finish_halves_avx2(block, channel, count);
        } else if (!small || block->output_size > 1) {
            for (size_t part = 0; part < count; part += 8)
                finish_any_avx2(block, channel + part);
        } else if (chm_ties_matter(block->params)) {
            finish_bytes_rounding_avx2(block, channel, count, true);
        } else {
            finish_bytes_rounding_avx2(block, channel, count, false);
        }
    }
}
#endif
