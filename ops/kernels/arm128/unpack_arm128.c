#include "ops/packed/unpack_kernels.h"

#if CHM_ARM128
#include "ops/kernels/arm128/arm128.h"

CHM_ARM128_BEGIN

CHM_INLINE uint8x16_t unpack_codes_arm128(const uint8x16_t *rows, uint32_t bits, uint32_t j)
{
    uint8x16_t codes = {0};
#pragma GCC unroll 3
    for (uint32_t width = 4; width; width /= 2) {
        chm_field f = chm_field_of(bits, width, j);
        if (bits & width)
            codes |= (f.shift >= f.place ? rows[f.row] >> (f.shift - f.place)
                                         : rows[f.row] << (f.place - f.shift)) &
                     f.mask;
    }
    return codes;
}

CHM_INLINE void unpack_rows_arm128(uint8_t *to, const uint8_t *from, size_t count, uint8x16_t zeros,
                                   uint32_t bits)
{
    for (; count; count--, to += CHM_CHUNK_CODES, from += bits * CHM_CHUNK_ROW) {
        uint8x16_t rows[8];
#pragma GCC unroll 8
        for (size_t row = 0; row < bits; row++)
            rows[row] = vld1q_u8(from + row * CHM_CHUNK_ROW);
#pragma GCC unroll 8
        for (uint32_t j = 0; j < 8; j++)
            vst1q_u8(to + j * CHM_CHUNK_ROW, unpack_codes_arm128(rows, bits, j) - zeros);
    }
}

static void unpack_chunks_arm128(int8_t *to, const uint8_t *from, size_t count, uint32_t bits,
                                 uint32_t zero)
{
    CHM_WITH_CONSTANT_BITS(bits, unpack_rows_arm128, (uint8_t *)to, from, count,
                           vdupq_n_u8((uint8_t)zero));
}

const chm_unpack_kernels chm_unpack_arm128 = {unpack_chunks_arm128};

CHM_ARM128_END
#endif
