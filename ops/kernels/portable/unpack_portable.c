#include "ops/packed/unpack_kernels.h"

/* A code is under 128, so 128 - zero can be added to four at once with no carry between them. */
CHM_INLINE void unpack_words_portable(int8_t *to, const uint8_t *from, size_t row_bytes,
                                      uint32_t zero, uint32_t bits)
{
    const uint32_t lifts = (128 - zero) * 0x01010101U;
    for (size_t i = 0; i < row_bytes; i += sizeof(uint32_t)) {
        uint32_t rows[8];
#pragma GCC unroll 8
        for (uint32_t row = 0; row < bits; row++)
            chm_memcpy(&rows[row], from + row * row_bytes + i, sizeof *rows);
#pragma GCC unroll 8
        for (uint32_t j = 0; j < 8; j++) {
            uint32_t weights = (chm_codes_in_word(rows, bits, j) + lifts) ^ 0x80808080U;
            chm_memcpy(to + j * row_bytes + i, &weights, sizeof weights);
        }
    }
}

CHM_OWN_FRAME void chm_unpack_chunk_portable(int8_t *to, const uint8_t *from, size_t row_bytes,
                                             uint32_t bits, uint32_t zero)
{
    CHM_WITH_CONSTANT_BITS(bits, unpack_words_portable, to, from, row_bytes, zero);
}

static void unpack_chunks_portable(int8_t *to, const uint8_t *from, size_t count, uint32_t bits,
                                   uint32_t zero)
{
    for (; count; count--, to += CHM_CHUNK_CODES, from += (size_t)bits * CHM_CHUNK_ROW)
        chm_unpack_chunk_portable(to, from, CHM_CHUNK_ROW, bits, zero);
}

const chm_unpack_kernels chm_unpack_portable = {unpack_chunks_portable};
