/* Eight frames at once. */
#include "ops/spectrum/spectrum_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

typedef __m256i fft_vector_avx2;
enum {
    FRAMES_AVX2 = 8
};

#define FFT(name) fft_##name##_avx2
#define FFT_WIDTH FRAMES_AVX2
#define FFT_CODE CHM_AVX2_CODE
#include "ops/spectrum/spectrum_loops.h"

CHM_AVX2_CODE CHM_INLINE fft_vector_avx2 fft_load_vector_avx2(const int32_t *from)
{
    return chm_avx2_load(from);
}

CHM_AVX2_CODE CHM_INLINE void fft_store_vector_avx2(int32_t *to, fft_vector_avx2 x)
{
    chm_avx2_store(to, x);
}

CHM_AVX2_CODE CHM_INLINE fft_vector_avx2 fft_repeated_avx2(int32_t x)
{
    return _mm256_set1_epi32(x);
}

CHM_AVX2_CODE CHM_INLINE fft_vector_avx2 fft_add_avx2(fft_vector_avx2 a, fft_vector_avx2 b)
{
    return _mm256_add_epi32(a, b);
}

CHM_AVX2_CODE CHM_INLINE fft_vector_avx2 fft_subtract_avx2(fft_vector_avx2 a, fft_vector_avx2 b)
{
    return _mm256_sub_epi32(a, b);
}

CHM_AVX2_CODE CHM_INLINE fft_vector_avx2 fft_half_avx2(fft_vector_avx2 x)
{
    return _mm256_srai_epi32(x, 1);
}

CHM_AVX2_CODE CHM_INLINE fft_vector_avx2 fft_odd_words_avx2(fft_vector_avx2 x)
{
    return _mm256_shuffle_epi32(x, 0xF5);
}

/* Adding the products as 32-bit elements keeps carries out of their high words. */
CHM_AVX2_CODE CHM_INLINE fft_complex_avx2 fft_even_products_avx2(fft_vector_avx2 re,
                                                                 fft_vector_avx2 im,
                                                                 fft_complex_avx2 w)
{
    return (fft_complex_avx2){
        _mm256_sub_epi32(_mm256_mul_epi32(re, w.re), _mm256_mul_epi32(im, w.im)),
        _mm256_add_epi32(_mm256_mul_epi32(re, w.im), _mm256_mul_epi32(im, w.re))};
}

CHM_AVX2_CODE CHM_INLINE fft_complex_avx2 fft_times_avx2(fft_complex_avx2 z,
                                                         fft_complex_avx2 twiddle)
{
    fft_complex_avx2 even = fft_even_products_avx2(z.re, z.im, twiddle);
    fft_complex_avx2 odd =
        fft_even_products_avx2(fft_odd_words_avx2(z.re), fft_odd_words_avx2(z.im), twiddle);
    return (fft_complex_avx2){chm_avx2_high_words(even.re, odd.re),
                              chm_avx2_high_words(even.im, odd.im)};
}

CHM_AVX2_CODE CHM_INLINE fft_vector_avx2 fft_load_samples_avx2(const void *x, uint32_t type,
                                                               size_t first)
{
    if (type != CHIMERA_INT16)
        return chm_avx2_load((const int32_t *)x + first);
    __m128i pcm = _mm_loadu_si128((const void *)((const int16_t *)x + first));
    return _mm256_slli_epi32(_mm256_cvtepi16_epi32(pcm), 16);
}

CHM_AVX2_CODE CHM_INLINE void fft_transpose_avx2(fft_vector_avx2 rows[FRAMES_AVX2])
{
    fft_vector_avx2 twos[8], fours[8];
    for (size_t i = 0; i < FRAMES_AVX2; i += 2) {
        twos[i] = _mm256_unpacklo_epi32(rows[i], rows[i + 1]);
        twos[i + 1] = _mm256_unpackhi_epi32(rows[i], rows[i + 1]);
    }
    for (size_t i = 0; i < FRAMES_AVX2; i += 2) {
        size_t from = (i & 4) + (i & 2) / 2;
        fours[i] = _mm256_unpacklo_epi64(twos[from], twos[from + 2]);
        fours[i + 1] = _mm256_unpackhi_epi64(twos[from], twos[from + 2]);
    }
    for (size_t i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x31);
    }
}

CHM_AVX2_CODE CHM_INLINE fft_vector_avx2 fft_even_powers_avx2(fft_vector_avx2 re,
                                                              fft_vector_avx2 im)
{
    return _mm256_add_epi64(_mm256_mul_epi32(re, re), _mm256_mul_epi32(im, im));
}

CHM_AVX2_CODE CHM_INLINE fft_complex_avx2 fft_power_of_avx2(fft_complex_avx2 z)
{
    fft_vector_avx2 even = fft_even_powers_avx2(z.re, z.im),
                    odd = fft_even_powers_avx2(fft_odd_words_avx2(z.re), fft_odd_words_avx2(z.im));
    return (fft_complex_avx2){_mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xAA),
                              chm_avx2_high_words(even, odd)};
}

CHM_AVX2_CODE CHM_INLINE fft_complex_avx2 fft_add_weighted_avx2(fft_complex_avx2 sums,
                                                                fft_vector_avx2 low,
                                                                fft_vector_avx2 high,
                                                                fft_vector_avx2 weight)
{
    return (fft_complex_avx2){_mm256_add_epi64(sums.re, _mm256_mul_epu32(low, weight)),
                              _mm256_add_epi64(sums.im, _mm256_mul_epu32(high, weight))};
}

CHM_AVX2_CODE static void fft_filter_avx2(uint64_t *energies, const int32_t *data,
                                          const chm_filter_term *terms, uint32_t count,
                                          uint32_t last_slot)
{
    const fft_vector_avx2 zero = _mm256_setzero_si256();
    fft_complex_avx2 even_sums = {zero, zero}, odd_sums = {zero, zero};
    for (uint32_t i = 0; i < count; i++) {
        if (terms[i].slot > last_slot)
            continue;
        fft_complex_avx2 power = fft_load_avx2(data + (size_t)2 * FRAMES_AVX2 * terms[i].slot);
        fft_vector_avx2 weight = _mm256_set1_epi32((int)terms[i].weight);
        even_sums = fft_add_weighted_avx2(even_sums, power.re, power.im, weight);
        odd_sums = fft_add_weighted_avx2(odd_sums, fft_odd_words_avx2(power.re),
                                         fft_odd_words_avx2(power.im), weight);
    }
    fft_vector_avx2 even = _mm256_add_epi64(even_sums.im, _mm256_srli_epi64(even_sums.re, 32));
    fft_vector_avx2 odd = _mm256_add_epi64(odd_sums.im, _mm256_srli_epi64(odd_sums.re, 32));
    fft_vector_avx2 first = _mm256_unpacklo_epi64(even, odd),
                    second = _mm256_unpackhi_epi64(even, odd);
    chm_avx2_store(energies, _mm256_permute2x128_si256(first, second, 0x20));
    chm_avx2_store(energies + 4, _mm256_permute2x128_si256(first, second, 0x31));
}

const chm_radix_kernels chm_radix_avx2 = {FRAMES_AVX2, fft_run_other_pass_avx2};

const chm_spectrum_kernels chm_spectrum_avx2 = {
    8, fft_apply_window_avx2, fft_run_pass_avx2, fft_find_powers_avx2, fft_filter_avx2, NULL};
#endif
