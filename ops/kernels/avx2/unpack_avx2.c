#include "ops/packed/unpack_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

/* Codes j and j + 1 have each field in the same row, so a vector has that row twice. */
CHM_AVX2_CODE CHM_INLINE __m256i unpack_codes_avx2(const __m256i *rows, uint32_t bits, uint32_t j)
{
    __m256i codes = _mm256_setzero_si256();
#pragma GCC unroll 3
    for (uint32_t width = 4; width; width /= 2) {
        chm_field f = chm_field_of(bits, width, j);
        if (!(bits & width))
            continue;
        long long first = f.shift, second = f.shift + width;
        __m256i field =
            _mm256_srlv_epi64(rows[f.row], _mm256_set_epi64x(second, second, first, first));
        codes |= _mm256_slli_epi64(field, (int)f.place) & _mm256_set1_epi8((char)f.mask);
    }
    return codes;
}

CHM_AVX2_CODE CHM_INLINE void unpack_rows_avx2(int8_t *to, const uint8_t *from, size_t count,
                                               __m256i zeros, uint32_t bits)
{
    for (; count; count--, to += CHM_CHUNK_CODES, from += (size_t)bits * CHM_CHUNK_ROW) {
        __m256i rows[8];
#pragma GCC unroll 8
        for (size_t row = 0; row < bits; row++)
            rows[row] = _mm256_broadcastsi128_si256(
                _mm_loadu_si128((const void *)(from + row * CHM_CHUNK_ROW)));
#pragma GCC unroll 4
        for (uint32_t j = 0; j < 8; j += 2)
            chm_avx2_store(to + (size_t)j * CHM_CHUNK_ROW,
                           _mm256_sub_epi8(unpack_codes_avx2(rows, bits, j), zeros));
    }
}

CHM_AVX2_CODE static void unpack_chunks_avx2(int8_t *to, const uint8_t *from, size_t count,
                                             uint32_t bits, uint32_t zero)
{
    CHM_WITH_CONSTANT_BITS(bits, unpack_rows_avx2, to, from, count, _mm256_set1_epi8((char)zero));
}

const chm_unpack_kernels chm_unpack_avx2 = {unpack_chunks_avx2};
#endif
