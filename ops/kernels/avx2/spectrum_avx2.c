/* Eight frames at once. */
#include "ops/kernels/spectrum_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

#define HELPER CHM_AVX2_CODE CHM_INLINE

static const size_t WIDTH = 8, SLOT = 16;

typedef struct lanes {
    __m256i re;
    __m256i im;
} lanes;

HELPER lanes load(const int32_t *slot)
{
    return (lanes){chm_avx2_load(slot), chm_avx2_load(slot + WIDTH)};
}

HELPER void store(int32_t *slot, lanes z)
{
    chm_avx2_store(slot, z.re);
    chm_avx2_store(slot + WIDTH, z.im);
}

HELPER lanes spread(chm_complex w)
{
    return (lanes){_mm256_set1_epi32(w.re), _mm256_set1_epi32(w.im)};
}

HELPER lanes plus(lanes a, lanes b)
{
    return (lanes){_mm256_add_epi32(a.re, b.re), _mm256_add_epi32(a.im, b.im)};
}

HELPER lanes minus(lanes a, lanes b)
{
    return (lanes){_mm256_sub_epi32(a.re, b.re), _mm256_sub_epi32(a.im, b.im)};
}

HELPER lanes halved(lanes z)
{
    return (lanes){_mm256_srai_epi32(z.re, 1), _mm256_srai_epi32(z.im, 1)};
}

HELPER __m256i odd_lanes(__m256i x)
{
    return _mm256_shuffle_epi32(x, 0xF5);
}

/* Adding the products as 32-bit lanes keeps carries out of their high words. */
HELPER lanes even_products(__m256i re, __m256i im, lanes w)
{
    return (lanes){_mm256_sub_epi32(_mm256_mul_epi32(re, w.re), _mm256_mul_epi32(im, w.im)),
                   _mm256_add_epi32(_mm256_mul_epi32(re, w.im), _mm256_mul_epi32(im, w.re))};
}

HELPER lanes times(lanes z, lanes w)
{
    lanes even = even_products(z.re, z.im, w);
    lanes odd = even_products(odd_lanes(z.re), odd_lanes(z.im), w);
    return (lanes){chm_avx2_high_words(even.re, odd.re), chm_avx2_high_words(even.im, odd.im)};
}

HELPER __m256i eight_samples(const void *x, uint32_t type, size_t at)
{
    if (type != CHIMERA_INT16)
        return chm_avx2_load((const int32_t *)x + at);
    __m128i pcm = _mm_loadu_si128((const void *)((const int16_t *)x + at));
    return _mm256_slli_epi32(_mm256_cvtepi16_epi32(pcm), 16);
}

HELPER void transpose(__m256i *rows)
{
    __m256i twos[8], fours[8];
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

CHM_AVX2_CODE static void apply_window(int32_t *data, const void *x, uint32_t type,
                                       const uint32_t *starts, const chm_tap *window, uint32_t taps)
{
    for (size_t f = 0; f < WIDTH; f++)
        data[f] = chm_spectrum_sample(x, type, starts[f] - 1);
    __m256i before = chm_avx2_load(data);
    for (size_t first = 0; first < taps; first += WIDTH) {
        __m256i rows[8];
        for (size_t f = 0; f < WIDTH; f++)
            rows[f] = eight_samples(x, type, starts[f] + first);
        transpose(rows);
        for (size_t i = 0; i < WIDTH; i++) {
            lanes tap = spread((chm_complex){window[first + i].now, window[first + i].before});
            chm_avx2_store(data + (first + i) * WIDTH, times((lanes){rows[i], before}, tap).re);
            before = rows[i];
        }
    }
}

HELPER void run_blocks(chm_fft_pass pass, uint32_t parts)
{
    const lanes zero = {_mm256_setzero_si256(), _mm256_setzero_si256()};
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
            lanes turned = {_mm256_sub_epi32(b.im, d.im), _mm256_sub_epi32(d.re, b.re)};
            store(to, plus(plus(a, c), plus(b, d)));
            store(to + quarter, plus(minus(a, c), turned));
            store(to + 2 * quarter, minus(plus(a, c), plus(b, d)));
            store(to + 3 * quarter, minus(minus(a, c), turned));
        }
    }
}

CHM_AVX2_CODE static void run_pass(const chm_fft_pass *pass)
{
    if (pass->parts == 4)
        run_blocks(*pass, 4);
    else
        run_blocks(*pass, pass->parts);
}

HELPER __m256i even_powers(__m256i re, __m256i im)
{
    return _mm256_add_epi64(_mm256_mul_epi32(re, re), _mm256_mul_epi32(im, im));
}

HELPER lanes power_of(lanes z)
{
    __m256i even = even_powers(z.re, z.im), odd = even_powers(odd_lanes(z.re), odd_lanes(z.im));
    return (lanes){_mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xAA),
                   chm_avx2_high_words(even, odd)};
}

CHM_AVX2_CODE static void find_powers(int32_t *data, const chm_bin_pair *pairs,
                                      const chm_spectrum_params *p)
{
    uint32_t last = p->points, mirrored = p->mirrored;
    for (const chm_bin_pair *end = pairs + p->pairs; pairs < end; pairs++) {
        if (pairs->slot > last || pairs->mirror > last)
            continue;
        int32_t *slot = data + SLOT * pairs->slot, *mirror = data + SLOT * pairs->mirror;
        lanes a = load(slot), b = load(mirror), sum = plus(a, b);
        lanes even = halved((lanes){sum.re, _mm256_sub_epi32(a.im, b.im)});
        lanes odd = times((lanes){sum.im, _mm256_sub_epi32(b.re, a.re)}, spread(pairs->twiddle));
        if (mirrored)
            store(mirror, power_of(minus(even, odd)));
        store(slot, power_of(plus(even, odd)));
    }
}

HELPER lanes add_weighted(lanes sums, __m256i low, __m256i high, __m256i weight)
{
    return (lanes){_mm256_add_epi64(sums.re, _mm256_mul_epu32(low, weight)),
                   _mm256_add_epi64(sums.im, _mm256_mul_epu32(high, weight))};
}

CHM_AVX2_CODE static void filter(uint64_t *energies, const int32_t *data,
                                 const chm_filter_term *terms, uint32_t count, uint32_t last_slot)
{
    const __m256i zero = _mm256_setzero_si256();
    lanes even_sums = {zero, zero}, odd_sums = {zero, zero};
    for (uint32_t i = 0; i < count; i++) {
        if (terms[i].slot > last_slot)
            continue;
        lanes power = load(data + SLOT * terms[i].slot);
        __m256i weight = _mm256_set1_epi32((int)terms[i].weight);
        even_sums = add_weighted(even_sums, power.re, power.im, weight);
        odd_sums = add_weighted(odd_sums, odd_lanes(power.re), odd_lanes(power.im), weight);
    }
    __m256i even = _mm256_add_epi64(even_sums.im, _mm256_srli_epi64(even_sums.re, 32));
    __m256i odd = _mm256_add_epi64(odd_sums.im, _mm256_srli_epi64(odd_sums.re, 32));
    __m256i first = _mm256_unpacklo_epi64(even, odd), second = _mm256_unpackhi_epi64(even, odd);
    chm_avx2_store(energies, _mm256_permute2x128_si256(first, second, 0x20));
    chm_avx2_store(energies + 4, _mm256_permute2x128_si256(first, second, 0x31));
}

const chm_spectrum_kernels chm_spectrum_avx2 = {8,           apply_window, run_pass,
                                                find_powers, filter,       NULL};
#endif
