#include "ops/conv/asymmetric_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

/* The last 16 bytes overlap those before, which are masked. */
CHM_AVX2_CODE static void asymmetric_total_avx2(uint32_t *totals, size_t count, const uint8_t *runs,
                                                size_t bytes, size_t pitch, uint8_t flip)
{
    if (bytes < 16) {
        chm_asymmetric_portable.total(totals, count, runs, bytes, pitch, flip);
        return;
    }
    size_t whole = (bytes - 1) & ~(size_t)15;
    __m128i flips = _mm_set1_epi8((char)flip), zero = _mm_setzero_si128();
    __m128i fresh =
        _mm_cmpgt_epi8(_mm_set1_epi8((char)(bytes - whole)),
                       _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    for (size_t i = 0; i < count; i++, runs += pitch) {
        __m128i sums = _mm_sad_epu8(
            (_mm_loadu_si128((const void *)(runs + bytes - 16)) ^ flips) & fresh, zero);
        for (size_t k = 0; k < whole; k += 16)
            sums = _mm_add_epi32(
                sums, _mm_sad_epu8(_mm_loadu_si128((const void *)(runs + k)) ^ flips, zero));
        totals[i] +=
            (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_unpackhi_epi64(sums, sums)));
    }
}

/* Most filters fit int8 as they are, and have no zero point. */
CHM_AVX2_CODE static void asymmetric_subtract_avx2(const chm_block *block, const uint32_t *totals)
{
    size_t pixels = block->pixels, pitch = block->pitch;
    if (pitch % 8 != 0) {
        chm_asymmetric_portable.subtract(block, totals);
        return;
    }
    for (size_t c = 0; c < block->channels; c += 8) {
        __m256i zeros = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)(block->drops + c)));
        int32_t *sums = block->sums + c;
        for (size_t pixel = _mm256_testz_si256(zeros, zeros) ? pixels : 0; pixel < pixels;
             pixel++) {
            __m256i excess = _mm256_mullo_epi32(zeros, _mm256_set1_epi32((int)totals[pixel]));
            chm_avx2_store(sums + pixel * pitch,
                           _mm256_sub_epi32(chm_avx2_load(sums + pixel * pitch), excess));
        }
    }
}

const chm_asymmetric_kernels chm_asymmetric_avx2 = {asymmetric_total_avx2,
                                                    asymmetric_subtract_avx2};
#endif
