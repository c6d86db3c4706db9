/* Sixteen frames at once. */
#include "ops/spectrum/spectrum_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

typedef __m512i fft_vector_avx512;
enum {
    FRAMES_AVX512 = 16
};

#define FFT(name) fft_##name##_avx512
#define FFT_WIDTH FRAMES_AVX512
#define FFT_CODE CHM_AVX512_CODE
#include "ops/spectrum/spectrum_loops.h"

CHM_AVX512_CODE CHM_INLINE fft_vector_avx512 fft_load_vector_avx512(const int32_t *from)
{
    return _mm512_loadu_si512(from);
}

CHM_AVX512_CODE CHM_INLINE void fft_store_vector_avx512(int32_t *to, fft_vector_avx512 x)
{
    _mm512_storeu_si512(to, x);
}

CHM_AVX512_CODE CHM_INLINE fft_vector_avx512 fft_repeated_avx512(int32_t x)
{
    return _mm512_set1_epi32(x);
}

CHM_AVX512_CODE CHM_INLINE fft_vector_avx512 fft_add_avx512(fft_vector_avx512 a,
                                                            fft_vector_avx512 b)
{
    return _mm512_add_epi32(a, b);
}

CHM_AVX512_CODE CHM_INLINE fft_vector_avx512 fft_subtract_avx512(fft_vector_avx512 a,
                                                                 fft_vector_avx512 b)
{
    return _mm512_sub_epi32(a, b);
}

CHM_AVX512_CODE CHM_INLINE fft_vector_avx512 fft_half_avx512(fft_vector_avx512 x)
{
    return _mm512_srai_epi32(x, 1);
}

CHM_AVX512_CODE CHM_INLINE fft_vector_avx512 fft_odd_words_avx512(fft_vector_avx512 x)
{
    return _mm512_shuffle_epi32(x, _MM_PERM_DDBB);
}

/* Adding the products as 32-bit elements keeps carries out of their high words. */
CHM_AVX512_CODE CHM_INLINE fft_complex_avx512 fft_even_products_avx512(fft_vector_avx512 re,
                                                                       fft_vector_avx512 im,
                                                                       fft_complex_avx512 w)
{
    return (fft_complex_avx512){
        _mm512_sub_epi32(_mm512_mul_epi32(re, w.re), _mm512_mul_epi32(im, w.im)),
        _mm512_add_epi32(_mm512_mul_epi32(re, w.im), _mm512_mul_epi32(im, w.re))};
}

CHM_AVX512_CODE CHM_INLINE fft_complex_avx512 fft_times_avx512(fft_complex_avx512 z,
                                                               fft_complex_avx512 twiddle)
{
    fft_complex_avx512 even = fft_even_products_avx512(z.re, z.im, twiddle);
    fft_complex_avx512 odd =
        fft_even_products_avx512(fft_odd_words_avx512(z.re), fft_odd_words_avx512(z.im), twiddle);
    return (fft_complex_avx512){chm_avx512_high_words(even.re, odd.re),
                                chm_avx512_high_words(even.im, odd.im)};
}

CHM_AVX512_CODE CHM_INLINE fft_vector_avx512 fft_load_samples_avx512(const void *x, uint32_t type,
                                                                     size_t first)
{
    if (type != CHIMERA_INT16)
        return _mm512_loadu_si512((const int32_t *)x + first);
    __m256i pcm = _mm256_loadu_si256((const void *)((const int16_t *)x + first));
    return _mm512_slli_epi32(_mm512_cvtepi16_epi32(pcm), 16);
}

/* Four perfect shuffles of the rows make a transposition. */
CHM_AVX512_CODE CHM_INLINE void fft_transpose_avx512(fft_vector_avx512 rows[FRAMES_AVX512])
{
    const fft_vector_avx512 low =
        _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const fft_vector_avx512 high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        fft_vector_avx512 mixed[16];
        for (size_t i = 0; i < 8; i++) {
            mixed[2 * i] = _mm512_permutex2var_epi32(rows[i], low, rows[i + 8]);
            mixed[2 * i + 1] = _mm512_permutex2var_epi32(rows[i], high, rows[i + 8]);
        }
        for (size_t i = 0; i < FRAMES_AVX512; i++)
            rows[i] = mixed[i];
    }
}

CHM_AVX512_CODE CHM_INLINE fft_vector_avx512 fft_even_powers_avx512(fft_vector_avx512 re,
                                                                    fft_vector_avx512 im)
{
    return _mm512_add_epi64(_mm512_mul_epi32(re, re), _mm512_mul_epi32(im, im));
}

CHM_AVX512_CODE CHM_INLINE fft_complex_avx512 fft_power_of_avx512(fft_complex_avx512 z)
{
    fft_vector_avx512 even = fft_even_powers_avx512(z.re, z.im),
                      odd = fft_even_powers_avx512(fft_odd_words_avx512(z.re),
                                                   fft_odd_words_avx512(z.im));
    return (fft_complex_avx512){_mm512_mask_shuffle_epi32(even, 0xAAAA, odd, _MM_PERM_CCAA),
                                chm_avx512_high_words(even, odd)};
}

CHM_AVX512_CODE CHM_INLINE fft_complex_avx512 fft_add_weighted_avx512(fft_complex_avx512 sums,
                                                                      fft_vector_avx512 low,
                                                                      fft_vector_avx512 high,
                                                                      fft_vector_avx512 weight)
{
    return (fft_complex_avx512){_mm512_add_epi64(sums.re, _mm512_mul_epu32(low, weight)),
                                _mm512_add_epi64(sums.im, _mm512_mul_epu32(high, weight))};
}

CHM_AVX512_CODE static void fft_filter_avx512(uint64_t *energies, const int32_t *data,
                                              const chm_filter_term *terms, uint32_t count,
                                              uint32_t last_slot)
{
    const fft_vector_avx512 zero = _mm512_setzero_si512();
    fft_complex_avx512 even_sums = {zero, zero}, odd_sums = {zero, zero};
    for (uint32_t i = 0; i < count; i++) {
        if (terms[i].slot > last_slot)
            continue;
        fft_complex_avx512 power =
            fft_load_avx512(data + (size_t)2 * FRAMES_AVX512 * terms[i].slot);
        fft_vector_avx512 weight = _mm512_set1_epi32((int)terms[i].weight);
        even_sums = fft_add_weighted_avx512(even_sums, power.re, power.im, weight);
        odd_sums = fft_add_weighted_avx512(odd_sums, fft_odd_words_avx512(power.re),
                                           fft_odd_words_avx512(power.im), weight);
    }
    fft_vector_avx512 even = _mm512_add_epi64(even_sums.im, _mm512_srli_epi64(even_sums.re, 32));
    fft_vector_avx512 odd = _mm512_add_epi64(odd_sums.im, _mm512_srli_epi64(odd_sums.re, 32));
    _mm512_storeu_si512(energies, _mm512_permutex2var_epi64(
                                      even, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), odd));
    _mm512_storeu_si512(
        energies + 8,
        _mm512_permutex2var_epi64(even, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), odd));
}

CHM_AVX512_CODE CHM_INLINE fft_vector_avx512 fft_of_segment_avx512(const int32_t *table,
                                                                   fft_vector_avx512 segment)
{
    return _mm512_permutex2var_epi32(_mm512_loadu_si512(table), segment,
                                     _mm512_loadu_si512(table + 16));
}

/* Works in the low word of each 64-bit element. */
CHM_AVX512_CODE CHM_INLINE fft_vector_avx512 fft_log_of_avx512(fft_vector_avx512 x,
                                                               const chm_parabolas *set)
{
    fft_vector_avx512 top = _mm512_set1_epi64(63 << CHM_CURVE_LOG_BITS);
#pragma GCC unroll 6
    for (int bits = 32; bits; bits /= 2) {
        __mmask8 room =
            _mm512_testn_epi64_mask(x, _mm512_set1_epi64((int64_t)(UINT64_MAX << (64 - bits))));
        x = _mm512_mask_sllv_epi64(x, room, x, _mm512_set1_epi64(bits));
        top = _mm512_mask_sub_epi64(top, room, top, _mm512_set1_epi64(bits << CHM_CURVE_LOG_BITS));
    }
    fft_vector_avx512 segment = _mm512_srli_epi64(x, 63 - CHM_CURVE_SEGMENT_BITS);
    fft_vector_avx512 t =
        _mm512_srli_epi32(_mm512_slli_epi32(_mm512_srli_epi64(x, 31), CHM_CURVE_SEGMENT_BITS), 1);
    fft_vector_avx512 y = fft_of_segment_avx512(set->bend, segment);
    y = _mm512_add_epi32(fft_of_segment_avx512(set->slope, segment),
                         fft_odd_words_avx512(_mm512_mul_epi32(y, t)));
    y = _mm512_add_epi32(fft_of_segment_avx512(set->level, segment),
                         fft_odd_words_avx512(_mm512_mul_epi32(y, t)));
    return _mm512_add_epi32(top, y);
}

CHM_AVX512_CODE static void fft_finish_logs_avx512(int32_t *results, const uint64_t *energies,
                                                   const chm_parabolas *set,
                                                   const chm_spectrum_params *p)
{
    for (size_t i = 0; i < FRAMES_AVX512; i += 8) {
        fft_vector_avx512 x =
            _mm512_add_epi64(_mm512_loadu_si512(energies + i),
                             _mm512_set1_epi64((int64_t)chm_joined_words(p->bias)));
        x = fft_log_of_avx512(
            _mm512_max_epu64(x, _mm512_set1_epi64((int64_t)chm_joined_words(p->floor))), set);
        x = _mm512_add_epi64(_mm512_mul_epi32(x, _mm512_set1_epi32(p->multiplier)),
                             _mm512_set1_epi64((int64_t)chm_joined_words(p->offset)));
        x = _mm512_srav_epi64(x, _mm512_set1_epi64(p->shift & 63));
        _mm256_storeu_si256((void *)(results + i), _mm512_cvtsepi64_epi32(x));
    }
}

const chm_radix_kernels chm_radix_avx512 = {FRAMES_AVX512, fft_run_other_pass_avx512};

const chm_spectrum_kernels chm_spectrum_avx512 = {16,
                                                  fft_apply_window_avx512,
                                                  fft_run_pass_avx512,
                                                  fft_find_powers_avx512,
                                                  fft_filter_avx512,
                                                  fft_finish_logs_avx512};
#endif
