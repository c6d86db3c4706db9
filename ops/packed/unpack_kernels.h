/* The hot loop of the packed ops. */
#ifndef CHM_UNPACK_KERNELS_H
#define CHM_UNPACK_KERNELS_H

#include "ops/packed/packing.h"

typedef struct chm_unpack_kernels {
    /* Writes code - zero for `count` whole chunks. Both pointers may have any alignment. */
    void (*chunks)(int8_t *to, const uint8_t *from, size_t count, uint32_t bits, uint32_t zero);
} chm_unpack_kernels;

/* A field's mask in every byte of a word. A core with a barrel shifter can shift and mask in one
 * instruction, but only by a register, so this hides from the compiler that it is a constant. */
CHM_INLINE uint32_t chm_field_mask(uint32_t bits, uint32_t width)
{
    uint32_t mask = chm_field_of(bits, width, 0).mask * 0x01010101U;
#ifdef __GNUC__
    __asm__("" : "+r"(mask));
#endif
    return mask;
}

/* Four codes, from a word of each of a chunk's rows. */
CHM_INLINE uint32_t chm_codes_in_word(const uint32_t *rows, uint32_t bits, uint32_t j)
{
    uint32_t codes = 0;
#pragma GCC unroll 3
    for (uint32_t width = 4; width; width /= 2) {
        chm_field f = chm_field_of(bits, width, j);
        if (bits & width)
            codes |= (f.shift >= f.place ? rows[f.row] >> (f.shift - f.place)
                                         : rows[f.row] << (f.place - f.shift)) &
                     chm_field_mask(bits, width);
    }
    return codes;
}

/* Calls function(..., bits) with `bits` as a constant, so that its shifts and masks are too. */
#define CHM_WITH_CONSTANT_BITS(bits, function, ...)                                                \
    ((bits) == 2   ? function(__VA_ARGS__, 2)                                                      \
     : (bits) == 3 ? function(__VA_ARGS__, 3)                                                      \
     : (bits) == 4 ? function(__VA_ARGS__, 4)                                                      \
     : (bits) == 5 ? function(__VA_ARGS__, 5)                                                      \
     : (bits) == 6 ? function(__VA_ARGS__, 6)                                                      \
                   : function(__VA_ARGS__, 7))

/* One chunk whose rows have `row_bytes`, a multiple of 4. */
void chm_unpack_chunk_portable(int8_t *to, const uint8_t *from, size_t row_bytes, uint32_t bits,
                               uint32_t zero);

extern const chm_unpack_kernels chm_unpack_portable;

#endif
