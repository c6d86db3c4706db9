#include "ops/elementwise/table_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

enum {
    BATCH = 128
};

/* A shuffle looks up 16 entries, and gives 0 for a negative index. With the index lowered by 16
 * each time, an element takes part in all rows of its half up to its own, so rows that hold the
 * difference from the row before add up to its entry. */
CHM_AVX2_CODE static void table_bytes_avx2(int8_t *out, const int8_t *in, size_t count,
                                           const int8_t *entries)
{
    __m256i rows[16], previous = _mm256_setzero_si256();
    for (int k = 0; k < 16; k++) {
        __m256i row =
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(entries + 16 * k)));
        rows[k] = k % 8 ? _mm256_xor_si256(row, previous) : row;
        previous = row;
    }
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256i x = chm_avx2_load(in + i), index = _mm256_and_si256(x, _mm256_set1_epi8(INT8_MAX));
        __m256i lower = _mm256_setzero_si256(), upper = lower;
        for (int k = 0; k < 8; k++) {
            lower = _mm256_xor_si256(lower, _mm256_shuffle_epi8(rows[k], index));
            upper = _mm256_xor_si256(upper, _mm256_shuffle_epi8(rows[8 + k], index));
            index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
        }
        chm_avx2_store(out + i, _mm256_blendv_epi8(lower, upper, x));
    }
    chm_table_portable.bytes(out + i, in + i, count - i, entries);
}

/* Only the indices are vectorised: on most processors, plain loads beat a gather. */
CHM_AVX2_CODE static void table_halfwords_avx2(int8_t *out, const int16_t *in, size_t count,
                                               const int8_t *entries, chm_table_index index)
{
    __m256i origin = _mm256_set1_epi16((short)index.origin);
    __m256i last = _mm256_set1_epi16((short)chm_min(index.last, UINT16_MAX));
    __m128i shift = _mm_cvtsi32_si128((int)index.shift);
    uint16_t indices[BATCH];
    size_t i = 0;
    for (; i + BATCH <= count; i += BATCH) {
        for (size_t k = 0; k < BATCH; k += 16) {
            __m256i x =
                _mm256_sub_epi16(_mm256_max_epi16(chm_avx2_load(in + i + k), origin), origin);
            chm_avx2_store(indices + k, _mm256_min_epu16(_mm256_srl_epi16(x, shift), last));
        }
        /* Loads set the pace, so each brings two indices. */
#pragma GCC unroll 8
        for (size_t k = 0; k < BATCH; k += 2) {
            uint32_t two;
            chm_memcpy(&two, indices + k, sizeof two);
            out[i + k] = entries[two & 0xFFFF];
            out[i + k + 1] = entries[two >> 16];
        }
    }
    chm_table_portable.halfwords(out + i, in + i, count - i, entries, index);
}

const chm_table_kernels chm_table_avx2 = {table_bytes_avx2, table_halfwords_avx2};
#endif
