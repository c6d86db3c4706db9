/* Eight frames at once. */
#include "ops/kernels/spectrum_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

#define KERNEL CHM_AVX2_CODE
typedef __m256i vector;
enum {
    WIDTH = 8
};
#include "ops/kernels/spectrum_loops.h"

HELPER vector load_vector(const int32_t *from)
{
    return chm_avx2_load(from);
}

HELPER void store_vector(int32_t *to, vector x)
{
    chm_avx2_store(to, x);
}

HELPER vector repeated(int32_t x)
{
    return _mm256_set1_epi32(x);
}

HELPER vector add(vector a, vector b)
{
    return _mm256_add_epi32(a, b);
}

HELPER vector subtract(vector a, vector b)
{
    return _mm256_sub_epi32(a, b);
}

HELPER vector half(vector x)
{
    return _mm256_srai_epi32(x, 1);
}

HELPER vector odd_lanes(vector x)
{
    return _mm256_shuffle_epi32(x, 0xF5);
}

/* Adding the products as 32-bit lanes keeps carries out of their high words. */
HELPER lanes even_products(vector re, vector im, lanes w)
{
    return (lanes){_mm256_sub_epi32(_mm256_mul_epi32(re, w.re), _mm256_mul_epi32(im, w.im)),
                   _mm256_add_epi32(_mm256_mul_epi32(re, w.im), _mm256_mul_epi32(im, w.re))};
}

HELPER lanes times(lanes z, lanes twiddle)
{
    lanes even = even_products(z.re, z.im, twiddle);
    lanes odd = even_products(odd_lanes(z.re), odd_lanes(z.im), twiddle);
    return (lanes){chm_avx2_high_words(even.re, odd.re), chm_avx2_high_words(even.im, odd.im)};
}

HELPER vector load_samples(const void *x, uint32_t type, size_t first)
{
    if (type != CHIMERA_INT16)
        return chm_avx2_load((const int32_t *)x + first);
    __m128i pcm = _mm_loadu_si128((const void *)((const int16_t *)x + first));
    return _mm256_slli_epi32(_mm256_cvtepi16_epi32(pcm), 16);
}

HELPER void transpose(vector rows[WIDTH])
{
    vector twos[8], fours[8];
    for (size_t i = 0; i < WIDTH; i += 2) {
        twos[i] = _mm256_unpacklo_epi32(rows[i], rows[i + 1]);
        twos[i + 1] = _mm256_unpackhi_epi32(rows[i], rows[i + 1]);
    }
    for (size_t i = 0; i < WIDTH; i += 2) {
        size_t from = (i & 4) + (i & 2) / 2;
        fours[i] = _mm256_unpacklo_epi64(twos[from], twos[from + 2]);
        fours[i + 1] = _mm256_unpackhi_epi64(twos[from], twos[from + 2]);
    }
    for (size_t i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x31);
    }
}

HELPER vector even_powers(vector re, vector im)
{
    return _mm256_add_epi64(_mm256_mul_epi32(re, re), _mm256_mul_epi32(im, im));
}

HELPER lanes power_of(lanes z)
{
    vector even = even_powers(z.re, z.im), odd = even_powers(odd_lanes(z.re), odd_lanes(z.im));
    return (lanes){_mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xAA),
                   chm_avx2_high_words(even, odd)};
}

HELPER lanes add_weighted(lanes sums, vector low, vector high, vector weight)
{
    return (lanes){_mm256_add_epi64(sums.re, _mm256_mul_epu32(low, weight)),
                   _mm256_add_epi64(sums.im, _mm256_mul_epu32(high, weight))};
}

KERNEL static void filter(uint64_t *energies, const int32_t *data, const chm_filter_term *terms,
                          uint32_t count, uint32_t last_slot)
{
    const vector zero = _mm256_setzero_si256();
    lanes even_sums = {zero, zero}, odd_sums = {zero, zero};
    for (uint32_t i = 0; i < count; i++) {
        if (terms[i].slot > last_slot)
            continue;
        lanes power = load(data + SLOT * terms[i].slot);
        vector weight = _mm256_set1_epi32((int)terms[i].weight);
        even_sums = add_weighted(even_sums, power.re, power.im, weight);
        odd_sums = add_weighted(odd_sums, odd_lanes(power.re), odd_lanes(power.im), weight);
    }
    vector even = _mm256_add_epi64(even_sums.im, _mm256_srli_epi64(even_sums.re, 32));
    vector odd = _mm256_add_epi64(odd_sums.im, _mm256_srli_epi64(odd_sums.re, 32));
    vector first = _mm256_unpacklo_epi64(even, odd), second = _mm256_unpackhi_epi64(even, odd);
    chm_avx2_store(energies, _mm256_permute2x128_si256(first, second, 0x20));
    chm_avx2_store(energies + 4, _mm256_permute2x128_si256(first, second, 0x31));
}

const chm_spectrum_kernels chm_spectrum_avx2 = {8,           apply_window, run_pass,
                                                find_powers, filter,       NULL};
#endif
