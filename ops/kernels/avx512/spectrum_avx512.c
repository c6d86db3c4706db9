/* Sixteen frames at once. */
#include "ops/kernels/spectrum_kernels.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

#define HELPER CHM_AVX512_CODE CHM_INLINE

static const size_t WIDTH = 16, SLOT = 32;

typedef struct lanes {
    __m512i re;
    __m512i im;
} lanes;

HELPER lanes load(const int32_t *slot)
{
    return (lanes){_mm512_loadu_si512(slot), _mm512_loadu_si512(slot + WIDTH)};
}

HELPER void store(int32_t *slot, lanes z)
{
    _mm512_storeu_si512(slot, z.re);
    _mm512_storeu_si512(slot + WIDTH, z.im);
}

HELPER lanes spread(chm_complex w)
{
    return (lanes){_mm512_set1_epi32(w.re), _mm512_set1_epi32(w.im)};
}

HELPER lanes plus(lanes a, lanes b)
{
    return (lanes){_mm512_add_epi32(a.re, b.re), _mm512_add_epi32(a.im, b.im)};
}

HELPER lanes minus(lanes a, lanes b)
{
    return (lanes){_mm512_sub_epi32(a.re, b.re), _mm512_sub_epi32(a.im, b.im)};
}

HELPER lanes halved(lanes z)
{
    return (lanes){_mm512_srai_epi32(z.re, 1), _mm512_srai_epi32(z.im, 1)};
}

HELPER __m512i odd_lanes(__m512i x)
{
    return _mm512_shuffle_epi32(x, _MM_PERM_DDBB);
}

/* Adding the products as 32-bit lanes keeps carries out of their high words. */
HELPER lanes even_products(__m512i re, __m512i im, lanes w)
{
    return (lanes){_mm512_sub_epi32(_mm512_mul_epi32(re, w.re), _mm512_mul_epi32(im, w.im)),
                   _mm512_add_epi32(_mm512_mul_epi32(re, w.im), _mm512_mul_epi32(im, w.re))};
}

HELPER lanes times(lanes z, lanes w)
{
    lanes even = even_products(z.re, z.im, w);
    lanes odd = even_products(odd_lanes(z.re), odd_lanes(z.im), w);
    return (lanes){chm_avx512_high_words(even.re, odd.re), chm_avx512_high_words(even.im, odd.im)};
}

HELPER __m512i sixteen_samples(const void *x, uint32_t type, size_t at)
{
    if (type != CHIMERA_INT16)
        return _mm512_loadu_si512((const int32_t *)x + at);
    __m256i pcm = _mm256_loadu_si256((const void *)((const int16_t *)x + at));
    return _mm512_slli_epi32(_mm512_cvtepi16_epi32(pcm), 16);
}

/* Four perfect shuffles of the rows make a transposition. */
HELPER void transpose(__m512i *rows)
{
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        __m512i mixed[16];
        for (size_t i = 0; i < 8; i++) {
            mixed[2 * i] = _mm512_permutex2var_epi32(rows[i], low, rows[i + 8]);
            mixed[2 * i + 1] = _mm512_permutex2var_epi32(rows[i], high, rows[i + 8]);
        }
        for (size_t i = 0; i < WIDTH; i++)
            rows[i] = mixed[i];
    }
}

CHM_AVX512_CODE static void apply_window(int32_t *data, const void *x, uint32_t type,
                                         const uint32_t *starts, const chm_tap *window,
                                         uint32_t taps)
{
    for (size_t f = 0; f < WIDTH; f++)
        data[f] = chm_spectrum_sample(x, type, starts[f] - 1);
    __m512i before = _mm512_loadu_si512(data);
    for (size_t first = 0; first < taps; first += WIDTH) {
        __m512i rows[16];
        for (size_t f = 0; f < WIDTH; f++)
            rows[f] = sixteen_samples(x, type, starts[f] + first);
        transpose(rows);
        for (size_t i = 0; i < WIDTH; i++) {
            lanes tap = spread((chm_complex){window[first + i].now, window[first + i].before});
            _mm512_storeu_si512(data + (first + i) * WIDTH,
                                times((lanes){rows[i], before}, tap).re);
            before = rows[i];
        }
    }
}

HELPER void run_blocks(chm_fft_pass pass, uint32_t parts)
{
    const lanes zero = {_mm512_setzero_si512(), _mm512_setzero_si512()};
    size_t quarter = SLOT * pass.quarter;
    const int32_t *from = pass.from;
    int32_t *to = pass.to;
    for (size_t block = 0; block < pass.blocks; block++, from += 3 * quarter, to += 3 * quarter) {
        const chm_complex *w = pass.twiddles + 3 * block;
        lanes w1 = spread(w[0]), w2 = spread(w[1]), w3 = spread(w[2]);
        for (const int32_t *end = from + quarter; from < end; from += SLOT, to += SLOT) {
            lanes a = halved(load(from)), b = times(load(from + quarter), w1);
            lanes c = parts > 2 ? times(load(from + 2 * quarter), w2) : zero;
            lanes d = parts > 3 ? times(load(from + 3 * quarter), w3) : zero;
            lanes turned = {_mm512_sub_epi32(b.im, d.im), _mm512_sub_epi32(d.re, b.re)};
            store(to, plus(plus(a, c), plus(b, d)));
            store(to + quarter, plus(minus(a, c), turned));
            store(to + 2 * quarter, minus(plus(a, c), plus(b, d)));
            store(to + 3 * quarter, minus(minus(a, c), turned));
        }
    }
}

CHM_AVX512_CODE static void run_pass(const chm_fft_pass *pass)
{
    if (pass->parts == 4)
        run_blocks(*pass, 4);
    else
        run_blocks(*pass, pass->parts);
}

HELPER __m512i even_powers(__m512i re, __m512i im)
{
    return _mm512_add_epi64(_mm512_mul_epi32(re, re), _mm512_mul_epi32(im, im));
}

HELPER lanes power_of(lanes z)
{
    __m512i even = even_powers(z.re, z.im), odd = even_powers(odd_lanes(z.re), odd_lanes(z.im));
    return (lanes){_mm512_mask_shuffle_epi32(even, 0xAAAA, odd, _MM_PERM_CCAA),
                   chm_avx512_high_words(even, odd)};
}

CHM_AVX512_CODE static void find_powers(int32_t *data, const chm_bin_pair *pairs,
                                        const chm_spectrum_params *p)
{
    uint32_t last = p->points, mirrored = p->mirrored;
    for (const chm_bin_pair *end = pairs + p->pairs; pairs < end; pairs++) {
        if (pairs->slot > last || pairs->mirror > last)
            continue;
        int32_t *slot = data + SLOT * pairs->slot, *mirror = data + SLOT * pairs->mirror;
        lanes a = load(slot), b = load(mirror), sum = plus(a, b);
        lanes even = halved((lanes){sum.re, _mm512_sub_epi32(a.im, b.im)});
        lanes odd = times((lanes){sum.im, _mm512_sub_epi32(b.re, a.re)}, spread(pairs->twiddle));
        if (mirrored)
            store(mirror, power_of(minus(even, odd)));
        store(slot, power_of(plus(even, odd)));
    }
}

HELPER lanes add_weighted(lanes sums, __m512i low, __m512i high, __m512i weight)
{
    return (lanes){_mm512_add_epi64(sums.re, _mm512_mul_epu32(low, weight)),
                   _mm512_add_epi64(sums.im, _mm512_mul_epu32(high, weight))};
}

CHM_AVX512_CODE static void filter(uint64_t *energies, const int32_t *data,
                                   const chm_filter_term *terms, uint32_t count, uint32_t last_slot)
{
    const __m512i zero = _mm512_setzero_si512();
    lanes even_sums = {zero, zero}, odd_sums = {zero, zero};
    for (uint32_t i = 0; i < count; i++) {
        if (terms[i].slot > last_slot)
            continue;
        lanes power = load(data + SLOT * terms[i].slot);
        __m512i weight = _mm512_set1_epi32((int)terms[i].weight);
        even_sums = add_weighted(even_sums, power.re, power.im, weight);
        odd_sums = add_weighted(odd_sums, odd_lanes(power.re), odd_lanes(power.im), weight);
    }
    __m512i even = _mm512_add_epi64(even_sums.im, _mm512_srli_epi64(even_sums.re, 32));
    __m512i odd = _mm512_add_epi64(odd_sums.im, _mm512_srli_epi64(odd_sums.re, 32));
    _mm512_storeu_si512(energies, _mm512_permutex2var_epi64(
                                      even, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), odd));
    _mm512_storeu_si512(
        energies + 8,
        _mm512_permutex2var_epi64(even, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), odd));
}

HELPER __m512i of_piece(const int32_t *table, __m512i piece)
{
    return _mm512_permutex2var_epi32(_mm512_loadu_si512(table), piece,
                                     _mm512_loadu_si512(table + 16));
}

/* Works in the low word of each 64-bit lane. */
HELPER __m512i log_of(__m512i x, const chm_parabolas *set)
{
    __m512i top = _mm512_set1_epi64(63 << CHM_CURVE_LOG_BITS);
#pragma GCC unroll 6
    for (int step = 32; step; step /= 2) {
        __mmask8 room =
            _mm512_testn_epi64_mask(x, _mm512_set1_epi64((int64_t)(UINT64_MAX << (64 - step))));
        x = _mm512_mask_sllv_epi64(x, room, x, _mm512_set1_epi64(step));
        top = _mm512_mask_sub_epi64(top, room, top, _mm512_set1_epi64(step << CHM_CURVE_LOG_BITS));
    }
    __m512i piece = _mm512_srli_epi64(x, 63 - CHM_CURVE_PIECE_BITS);
    __m512i t =
        _mm512_srli_epi32(_mm512_slli_epi32(_mm512_srli_epi64(x, 31), CHM_CURVE_PIECE_BITS), 1);
    __m512i y = of_piece(set->bend, piece);
    y = _mm512_add_epi32(of_piece(set->slope, piece), odd_lanes(_mm512_mul_epi32(y, t)));
    y = _mm512_add_epi32(of_piece(set->level, piece), odd_lanes(_mm512_mul_epi32(y, t)));
    return _mm512_add_epi32(top, y);
}

CHM_AVX512_CODE static void finish_logs(int32_t *results, const uint64_t *energies,
                                        const chm_parabolas *set, const chm_spectrum_params *p)
{
    for (size_t i = 0; i < WIDTH; i += 8) {
        __m512i x = _mm512_add_epi64(_mm512_loadu_si512(energies + i),
                                     _mm512_set1_epi64((int64_t)chm_joined(p->bias)));
        x = log_of(_mm512_max_epu64(x, _mm512_set1_epi64((int64_t)chm_joined(p->floor))), set);
        x = _mm512_add_epi64(_mm512_mul_epi32(x, _mm512_set1_epi32(p->multiplier)),
                             _mm512_set1_epi64((int64_t)chm_joined(p->offset)));
        x = _mm512_srav_epi64(x, _mm512_set1_epi64(p->shift & 63));
        _mm256_storeu_si256((void *)(results + i), _mm512_cvtsepi64_epi32(x));
    }
}

const chm_spectrum_kernels chm_spectrum_avx512 = {16,          apply_window, run_pass,
                                                  find_powers, filter,       finish_logs};
#endif
