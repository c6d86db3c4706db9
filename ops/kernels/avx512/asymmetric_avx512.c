#include "ops/conv/variants.h"

#if CHM_X86
#include "ops/kernels/avx512/avx512.h"

CHM_AVX512_CODE static void asymmetric_total_avx512(uint32_t *totals, size_t count,
                                                    const uint8_t *runs, size_t bytes, size_t pitch,
                                                    uint8_t flip)
{
    if (bytes < 16) {
        __mmask16 live = (__mmask16)chm_avx512_first(bytes);
        for (size_t i = 0; i < count; i++, runs += pitch) {
            __m128i x = _mm_maskz_mov_epi8(live, _mm_maskz_loadu_epi8(live, runs) ^
                                                     _mm_set1_epi8((char)flip));
            x = _mm_sad_epu8(x, _mm_setzero_si128());
            totals[i] += (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(x, _mm_unpackhi_epi64(x, x)));
        }
        return;
    }
    if (bytes < 64) {
        chm_asymmetric_avx2.total(totals, count, runs, bytes, pitch, flip);
        return;
    }
    size_t whole = bytes & ~(size_t)63;
    __mmask64 rest = chm_avx512_first(bytes - whole);
    __m512i flips = _mm512_set1_epi8((char)flip), zero = _mm512_setzero_si512();
    for (size_t i = 0; i < count; i++, runs += pitch) {
        __m512i sums = _mm512_sad_epu8(
            _mm512_maskz_mov_epi8(rest, _mm512_maskz_loadu_epi8(rest, runs + whole) ^ flips), zero);
        for (size_t k = 0; k < whole; k += 64)
            sums =
                _mm512_add_epi64(sums, _mm512_sad_epu8(_mm512_loadu_si512(runs + k) ^ flips, zero));
        totals[i] += (uint32_t)_mm512_reduce_add_epi64(sums);
    }
}

/* Most filters fit int8 as they are, and have no zero point. */
CHM_AVX512_CODE static void asymmetric_subtract_avx512(const chm_block *block,
                                                       const uint32_t *totals)
{
    size_t pixels = block->pixels, pitch = block->pitch;
    if (pitch % 16 != 0) {
        chm_asymmetric_avx2.subtract(block, totals);
        return;
    }
    for (size_t c = 0; c < block->channels; c += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)(block->drops + c));
        __m512i zeros = _mm512_cvtepi8_epi32(bytes);
        int32_t *sums = block->sums + c;
        for (size_t pixel = _mm_testz_si128(bytes, bytes) ? pixels : 0; pixel < pixels; pixel++) {
            __m512i excess = _mm512_mullo_epi32(zeros, _mm512_set1_epi32((int)totals[pixel]));
            _mm512_store_si512(sums + pixel * pitch,
                               _mm512_sub_epi32(_mm512_load_si512(sums + pixel * pitch), excess));
        }
    }
}

const chm_asymmetric_kernels chm_asymmetric_avx512 = {asymmetric_total_avx512,
                                                      asymmetric_subtract_avx512};
#endif
