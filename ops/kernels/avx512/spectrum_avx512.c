/* Sixteen frames at once. */
#include "ops/kernels/spectrum_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

#define KERNEL CHM_AVX512_CODE
typedef __m512i vector;
enum {
    WIDTH = 16
};
#include "ops/kernels/spectrum_loops.h"

HELPER vector load_vector(const int32_t *from)
{
    return _mm512_loadu_si512(from);
}

HELPER void store_vector(int32_t *to, vector x)
{
    _mm512_storeu_si512(to, x);
}

HELPER vector repeated(int32_t x)
{
    return _mm512_set1_epi32(x);
}

HELPER vector add(vector a, vector b)
{
    return _mm512_add_epi32(a, b);
}

HELPER vector subtract(vector a, vector b)
{
    return _mm512_sub_epi32(a, b);
}

HELPER vector half(vector x)
{
    return _mm512_srai_epi32(x, 1);
}

HELPER vector odd_lanes(vector x)
{
    return _mm512_shuffle_epi32(x, _MM_PERM_DDBB);
}

/* Adding the products as 32-bit lanes keeps carries out of their high words. */
HELPER lanes even_products(vector re, vector im, lanes w)
{
    return (lanes){_mm512_sub_epi32(_mm512_mul_epi32(re, w.re), _mm512_mul_epi32(im, w.im)),
                   _mm512_add_epi32(_mm512_mul_epi32(re, w.im), _mm512_mul_epi32(im, w.re))};
}

HELPER lanes times(lanes z, lanes twiddle)
{
    lanes even = even_products(z.re, z.im, twiddle);
    lanes odd = even_products(odd_lanes(z.re), odd_lanes(z.im), twiddle);
    return (lanes){chm_avx512_high_words(even.re, odd.re), chm_avx512_high_words(even.im, odd.im)};
}

HELPER vector load_samples(const void *x, uint32_t type, size_t first)
{
    if (type != CHIMERA_INT16)
        return _mm512_loadu_si512((const int32_t *)x + first);
    __m256i pcm = _mm256_loadu_si256((const void *)((const int16_t *)x + first));
    return _mm512_slli_epi32(_mm512_cvtepi16_epi32(pcm), 16);
}

/* Four perfect shuffles of the rows make a transposition. */
HELPER void transpose(vector rows[WIDTH])
{
    const vector low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const vector high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        vector mixed[16];
        for (size_t i = 0; i < 8; i++) {
            mixed[2 * i] = _mm512_permutex2var_epi32(rows[i], low, rows[i + 8]);
            mixed[2 * i + 1] = _mm512_permutex2var_epi32(rows[i], high, rows[i + 8]);
        }
        for (size_t i = 0; i < WIDTH; i++)
            rows[i] = mixed[i];
    }
}

HELPER vector even_powers(vector re, vector im)
{
    return _mm512_add_epi64(_mm512_mul_epi32(re, re), _mm512_mul_epi32(im, im));
}

HELPER lanes power_of(lanes z)
{
    vector even = even_powers(z.re, z.im), odd = even_powers(odd_lanes(z.re), odd_lanes(z.im));
    return (lanes){_mm512_mask_shuffle_epi32(even, 0xAAAA, odd, _MM_PERM_CCAA),
                   chm_avx512_high_words(even, odd)};
}

HELPER lanes add_weighted(lanes sums, vector low, vector high, vector weight)
{
    return (lanes){_mm512_add_epi64(sums.re, _mm512_mul_epu32(low, weight)),
                   _mm512_add_epi64(sums.im, _mm512_mul_epu32(high, weight))};
}

KERNEL static void filter(uint64_t *energies, const int32_t *data, const chm_filter_term *terms,
                          uint32_t count, uint32_t last_slot)
{
    const vector zero = _mm512_setzero_si512();
    lanes even_sums = {zero, zero}, odd_sums = {zero, zero};
    for (uint32_t i = 0; i < count; i++) {
        if (terms[i].slot > last_slot)
            continue;
        lanes power = load(data + SLOT * terms[i].slot);
        vector weight = _mm512_set1_epi32((int)terms[i].weight);
        even_sums = add_weighted(even_sums, power.re, power.im, weight);
        odd_sums = add_weighted(odd_sums, odd_lanes(power.re), odd_lanes(power.im), weight);
    }
    vector even = _mm512_add_epi64(even_sums.im, _mm512_srli_epi64(even_sums.re, 32));
    vector odd = _mm512_add_epi64(odd_sums.im, _mm512_srli_epi64(odd_sums.re, 32));
    _mm512_storeu_si512(energies, _mm512_permutex2var_epi64(
                                      even, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), odd));
    _mm512_storeu_si512(
        energies + 8,
        _mm512_permutex2var_epi64(even, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), odd));
}

HELPER vector of_piece(const int32_t *table, vector piece)
{
    return _mm512_permutex2var_epi32(_mm512_loadu_si512(table), piece,
                                     _mm512_loadu_si512(table + 16));
}

/* Works in the low word of each 64-bit lane. */
HELPER vector log_of(vector x, const chm_parabolas *set)
{
    vector top = _mm512_set1_epi64(63 << CHM_CURVE_LOG_BITS);
#pragma GCC unroll 6
    for (int step = 32; step; step /= 2) {
        __mmask8 room =
            _mm512_testn_epi64_mask(x, _mm512_set1_epi64((int64_t)(UINT64_MAX << (64 - step))));
        x = _mm512_mask_sllv_epi64(x, room, x, _mm512_set1_epi64(step));
        top = _mm512_mask_sub_epi64(top, room, top, _mm512_set1_epi64(step << CHM_CURVE_LOG_BITS));
    }
    vector piece = _mm512_srli_epi64(x, 63 - CHM_CURVE_PIECE_BITS);
    vector t =
        _mm512_srli_epi32(_mm512_slli_epi32(_mm512_srli_epi64(x, 31), CHM_CURVE_PIECE_BITS), 1);
    vector y = of_piece(set->bend, piece);
    y = _mm512_add_epi32(of_piece(set->slope, piece), odd_lanes(_mm512_mul_epi32(y, t)));
    y = _mm512_add_epi32(of_piece(set->level, piece), odd_lanes(_mm512_mul_epi32(y, t)));
    return _mm512_add_epi32(top, y);
}

KERNEL static void finish_logs(int32_t *results, const uint64_t *energies, const chm_parabolas *set,
                               const chm_spectrum_params *p)
{
    for (size_t i = 0; i < WIDTH; i += 8) {
        vector x = _mm512_add_epi64(_mm512_loadu_si512(energies + i),
                                    _mm512_set1_epi64((int64_t)chm_joined_words(p->bias)));
        x = log_of(_mm512_max_epu64(x, _mm512_set1_epi64((int64_t)chm_joined_words(p->floor))),
                   set);
        x = _mm512_add_epi64(_mm512_mul_epi32(x, _mm512_set1_epi32(p->multiplier)),
                             _mm512_set1_epi64((int64_t)chm_joined_words(p->offset)));
        x = _mm512_srav_epi64(x, _mm512_set1_epi64(p->shift & 63));
        _mm256_storeu_si256((void *)(results + i), _mm512_cvtsepi64_epi32(x));
    }
}

const chm_spectrum_kernels chm_spectrum_avx512 = {16,          apply_window, run_pass,
                                                  find_powers, filter,       finish_logs};
#endif
