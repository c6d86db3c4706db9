#include "ops/movement/copy_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

CHM_AVX2_CODE CHM_INLINE __m128i interleave(__m128i a, __m128i b, ptrdiff_t size, bool high)
{
    if (size == 1)
        return high ? _mm_unpackhi_epi8(a, b) : _mm_unpacklo_epi8(a, b);
    if (size == 2)
        return high ? _mm_unpackhi_epi16(a, b) : _mm_unpacklo_epi16(a, b);
    return high ? _mm_unpackhi_epi32(a, b) : _mm_unpacklo_epi32(a, b);
}

/* A square of 2^k elements a side is transposed by k perfect shuffles. */
CHM_AVX2_CODE CHM_INLINE void transpose_tile(uint8_t *to, ptrdiff_t to_bytes, const uint8_t *from,
                                             ptrdiff_t from_bytes, ptrdiff_t size)
{
    const ptrdiff_t side = CHM_TRANSPOSE_BYTES / size;
    __m128i lines[CHM_TRANSPOSE_BYTES], shuffled[CHM_TRANSPOSE_BYTES];
    for (ptrdiff_t i = 0; i < side; i++)
        lines[i] = _mm_loadu_si128((const void *)(from + i * from_bytes));
    for (ptrdiff_t done = 1; done < side; done *= 2) {
        for (ptrdiff_t i = 0; i < side; i++)
            shuffled[i] = interleave(lines[i / 2], lines[(side + i) / 2], size, i % 2);
        for (ptrdiff_t i = 0; i < side; i++)
            lines[i] = shuffled[i];
    }
    for (ptrdiff_t i = 0; i < side; i++)
        _mm_storeu_si128((void *)(to + i * to_bytes), lines[i]);
}

/* The last tile each way overlaps the one before. */
CHM_AVX2_CODE static void copy_transpose_avx2(uint8_t *to, ptrdiff_t to_stride, const uint8_t *from,
                                              ptrdiff_t from_stride, uint32_t rows,
                                              uint32_t columns, uint32_t size)
{
    uint32_t side = CHM_TRANSPOSE_BYTES / size;
    for (uint32_t i = 0; i < rows; i += side) {
        for (uint32_t j = 0; j < columns; j += side) {
            ptrdiff_t row = chm_min(i, rows - side), column = chm_min(j, columns - side);
            uint8_t *out = to + (row * to_stride + column) * size;
            const uint8_t *in = from + (column * from_stride + row) * size;
            if (size == 1)
                transpose_tile(out, to_stride, in, from_stride, 1);
            else if (size == 2)
                transpose_tile(out, 2 * to_stride, in, 2 * from_stride, 2);
            else
                transpose_tile(out, 4 * to_stride, in, 4 * from_stride, 4);
        }
    }
}

/* picks[out][in] takes from vector `in` the bytes that belong in vector `out`. */
static void plan_weave(uint8_t picks[][CHM_MOST_STRANDS][CHM_TRANSPOSE_BYTES], uint32_t strands,
                       uint32_t size, bool apart)
{
    chm_memset(picks, 0x80, strands * sizeof *picks);
    uint32_t vector = 0, byte = 0;
    for (uint32_t element = 0; element < CHM_TRANSPOSE_BYTES; element += size) {
        for (uint32_t strand = 0; strand < strands; strand++) {
            for (uint32_t at = element; at < element + size; at++, byte++) {
                if (apart)
                    picks[strand][vector][at] = (uint8_t)byte;
                else
                    picks[vector][strand][byte] = (uint8_t)at;
            }
            vector += byte / CHM_TRANSPOSE_BYTES;
            byte %= CHM_TRANSPOSE_BYTES;
        }
    }
}

CHM_AVX2_CODE CHM_INLINE void weave_strands(uint8_t *to, const uint8_t *from, ptrdiff_t strands,
                                            ptrdiff_t stride, uint32_t length, uint32_t size,
                                            bool apart)
{
    uint8_t picks[CHM_MOST_STRANDS][CHM_MOST_STRANDS][CHM_TRANSPOSE_BYTES];
    plan_weave(picks, (uint32_t)strands, size, apart);
    ptrdiff_t to_pitch = apart ? stride * size : CHM_TRANSPOSE_BYTES;
    ptrdiff_t from_pitch = apart ? CHM_TRANSPOSE_BYTES : stride * size;
    for (uint32_t i = 0; i < length * size; i += CHM_TRANSPOSE_BYTES) {
        ptrdiff_t at = chm_min(i, length * size - CHM_TRANSPOSE_BYTES);
        uint8_t *out = to + (apart ? at : at * strands);
        const uint8_t *in = from + (apart ? at * strands : at);
        __m128i lines[CHM_MOST_STRANDS];
        for (ptrdiff_t k = 0; k < strands; k++)
            lines[k] = _mm_loadu_si128((const void *)(in + k * from_pitch));
        for (ptrdiff_t j = 0; j < strands; j++) {
            __m128i line = _mm_setzero_si128();
            for (ptrdiff_t k = 0; k < strands; k++)
                line = _mm_or_si128(
                    line, _mm_shuffle_epi8(lines[k], _mm_loadu_si128((const void *)picks[j][k])));
            _mm_storeu_si128((void *)(out + j * to_pitch), line);
        }
    }
}

CHM_AVX2_CODE static void weave(uint8_t *to, const uint8_t *from, uint32_t strands,
                                ptrdiff_t stride, uint32_t length, uint32_t size, bool apart)
{
    if (strands == 2)
        weave_strands(to, from, 2, stride, length, size, apart);
    else if (strands == 3)
        weave_strands(to, from, 3, stride, length, size, apart);
    else
        weave_strands(to, from, 4, stride, length, size, apart);
}

const chm_copy_kernels chm_copy_avx2 = {copy_transpose_avx2, weave};
#endif
