/* Portable C's method, on aligned words. These cores move any others byte by byte. */
#include "ops/kernels/scalar/scalar.h"
#include "ops/packed/unpack_kernels.h"

#if CHM_ANY_SCALAR
enum {
    CHUNK_ROW_WORDS = CHM_CHUNK_ROW / 4
};

CHM_INLINE void unpack_words_scalar(chm_scalar_word *to, const chm_scalar_word *from, uint32_t zero,
                                    uint32_t bits)
{
    const uint32_t lifts = (128 - zero) * 0x01010101U;
    for (const chm_scalar_word *end = from + CHUNK_ROW_WORDS; from != end; from++, to++) {
        uint32_t rows[8];
#pragma GCC unroll 8
        for (size_t row = 0; row < bits; row++)
            rows[row] = from[row * CHUNK_ROW_WORDS];
#pragma GCC unroll 8
        for (uint32_t j = 0; j < 8; j++)
            to[(size_t)j * CHUNK_ROW_WORDS] =
                (chm_codes_in_word(rows, bits, j) + lifts) ^ 0x80808080U;
    }
}

static void unpack_chunks_scalar(int8_t *to, const uint8_t *from, size_t count, uint32_t bits,
                                 uint32_t zero)
{
    if (((uintptr_t)to | (uintptr_t)from) % 4 != 0) {
        chm_unpack_portable.chunks(to, from, count, bits, zero);
        return;
    }
    for (; count; count--, to += CHM_CHUNK_CODES, from += (size_t)bits * CHM_CHUNK_ROW)
        CHM_WITH_CONSTANT_BITS(bits, unpack_words_scalar, (chm_scalar_word *)to,
                               (const chm_scalar_word *)from, zero);
}

const chm_unpack_kernels chm_unpack_scalar = {unpack_chunks_scalar};
#endif
