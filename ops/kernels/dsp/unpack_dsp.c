#include "ops/kernels/dsp/dsp.h"
#include "ops/packed/unpack_kernels.h"

#if CHM_ARM_DSP
CHM_INLINE void unpack_words_dsp(int8_t *to, const uint8_t *from, size_t count, int32_t zeros,
                                 uint32_t bits)
{
    for (; count; count--, to += 7 * CHM_CHUNK_ROW, from += (bits - 1) * CHM_CHUNK_ROW) {
#pragma GCC unroll 1
        for (const int8_t *end = to + CHM_CHUNK_ROW; to != end; to += 4, from += 4) {
            uint32_t rows[8];
#pragma GCC unroll 8
            for (uint32_t row = 0; row < bits; row++)
                rows[row] = (uint32_t)chm_dsp_load(from + row * CHM_CHUNK_ROW);
#pragma GCC unroll 8
            for (uint32_t j = 0; j < 8; j++)
                chm_dsp_store(to + j * CHM_CHUNK_ROW,
                              __ssub8((int32_t)chm_codes_in_word(rows, bits, j), zeros));
        }
    }
}

static void unpack_chunks_dsp(int8_t *to, const uint8_t *from, size_t count, uint32_t bits,
                              uint32_t zero)
{
    CHM_WITH_CONSTANT_BITS(bits, unpack_words_dsp, to, from, count,
                           chm_dsp_repeat_byte((int32_t)zero));
}

const chm_unpack_kernels chm_unpack_dsp = {unpack_chunks_dsp};
#endif
