/* Three pixels by eight channels. With their pointers and factors, that takes every register. */
#include "ops/core/assembly.h"
#include "ops/kernels/scalar/scalar.h"
#include "ops/kernels/scalar/triple_scalar.h"

#if CHM_RV32
/* Assembler macros. The pair in a5 and a6 by two weights, so that no instruction waits for the one
 * before it. With `opens`, the products start their sums. */
#define DEFINE_TWO_CHANNELS                                                                        \
    ".macro two_channels opens, at, tile, first0, second0, first1, second1\n"                      \
    "    lb t0, \\at(\\tile)\n"                                                                    \
    "    lb t1, \\at+1(\\tile)\n"                                                                  \
    ".if \\opens\n"                                                                                \
    "    mul \\first0, a5, t0\n   mul \\second0, a6, t0\n"                                         \
    "    mul \\first1, a5, t1\n   mul \\second1, a6, t1\n"                                         \
    ".else\n"                                                                                      \
    "    mul t2, a5, t0\n   mul t0, a6, t0\n"                                                      \
    "    add \\first0, \\first0, t2\n   add \\second0, \\second0, t0\n"                            \
    "    mul t2, a5, t1\n   mul t1, a6, t1\n"                                                      \
    "    add \\first1, \\first1, t2\n   add \\second1, \\second1, t1\n"                            \
    ".endif\n"                                                                                     \
    ".endm\n"

/* Element k of the patches at a0, a1 and a2, by the tiles at a3 and a4: */
#define DEFINE_ADD_TRIPLE                                                                          \
    ".macro add_triple opens, k\n"                                                                 \
    "    lb t0, \\k(a1)\n   lb a6, \\k(a2)\n   lb a5, \\k(a0)\n"                                   \
    "    slli t1, t0, 11\n   slli a6, a6, 11\n"                                                    \
    "    add a5, a5, t1\n   sub a6, t0, a6\n"                                                      \
    "    two_channels \\opens, 4*\\k, a3, s0, s8, s1, s9\n"                                        \
    "    two_channels \\opens, 4*\\k+2, a3, s2, s10, s3, s11\n"                                    \
    "    two_channels \\opens, 4*\\k, a4, s4, t3, s5, t4\n"                                        \
    "    two_channels \\opens, 4*\\k+2, a4, s6, t5, s7, t6\n"                                      \
    ".endm\n"                                                                                      \
    ".macro advance count\n"                                                                       \
    "    addi a0, a0, \\count\n   addi a1, a1, \\count\n   addi a2, a2, \\count\n"                 \
    "    addi a3, a3, 4*\\count\n   addi a4, a4, 4*\\count\n"                                      \
    ".endm\n"

/* A channel's three sums, added to the rows at a5, a6 and a7: */
#define DEFINE_SEPARATE_RV32                                                                       \
    ".macro separate at, first, second\n"                                                          \
    "    lw t1, \\at(a5)\n   lw t2, \\at(a6)\n   lw ra, \\at(a7)\n"                                \
    "    slli t0, \\second, 11\n   sub t0, \\first, t0\n   slli t0, t0, 10\n   srai t0, t0, 10\n"  \
    "    add t1, t1, t0\n"                                                                         \
    "    sub t0, t0, \\first\n   srai t0, t0, 11\n   sub t2, t2, t0\n"                             \
    "    add t0, t0, \\second\n   srai t0, t0, 11\n   sub ra, ra, t0\n"                            \
    "    sw t1, \\at(a5)\n   sw t2, \\at(a6)\n   sw ra, \\at(a7)\n"                                \
    ".endm\n"

#define DEFINE_SAVED                                                                               \
    ".macro saved access\n"                                                                        \
    "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n"                                           \
    "    \\access s\\n, 32+4*\\n(sp)\n"                                                            \
    "    .endr\n"                                                                                  \
    "    \\access ra, 28(sp)\n"                                                                    \
    ".endm\n"

/* The channels of `sums` up to `end`, a multiple of eight. A run of 64 elements is one that opens
 * the sums and nine times seven, and ends at ra. The stack has:
 *
 *     0 patches   4 depth   8 sums   12 end   16 row_bytes   20 the end of the first patch */
CHM_ASSEMBLY static void
multiply_triples(CHM_IN_REGISTER const int8_t *patches, CHM_IN_REGISTER size_t depth,
                 CHM_IN_REGISTER int32_t *sums, CHM_IN_REGISTER const int8_t *weights,
                 CHM_IN_REGISTER const int32_t *end, CHM_IN_REGISTER size_t row_bytes)
{
    __asm__(DEFINE_TWO_CHANNELS DEFINE_ADD_TRIPLE DEFINE_SEPARATE_RV32 DEFINE_SAVED
            "    addi sp, sp, -80\n"
            "    saved sw\n"
            "    sw a0, 0(sp)\n   sw a1, 4(sp)\n   sw a2, 8(sp)\n   sw a4, 12(sp)\n"
            "    sw a5, 16(sp)\n"
            "    add a1, a1, a0\n   sw a1, 20(sp)\n"

            "1:  lw t0, 4(sp)\n   lw a0, 0(sp)\n"
            "    slli a4, t0, 2\n   add a4, a4, a3\n"
            "    add a1, a0, t0\n   add a2, a1, t0\n"
            "2:  lw ra, 20(sp)\n"
            "    addi t0, a0, 64\n"
            "    bleu ra, t0, 3f\n"
            "    mv ra, t0\n"
            "3:  addi a7, ra, -6\n"
            "    add_triple 1, 0\n"
            "    advance 1\n"
            "    bgeu a0, a7, 5f\n"
            "4:  .irp k, 0, 1, 2, 3, 4, 5, 6\n"
            "    add_triple 0, \\k\n"
            "    .endr\n"
            "    advance 7\n"
            "    bltu a0, a7, 4b\n"
            "5:  beq a0, ra, 7f\n"
            "6:  add_triple 0, 0\n"
            "    advance 1\n"
            "    bne a0, ra, 6b\n"

            "7:  lw a5, 8(sp)\n   lw a7, 16(sp)\n"
            "    add a6, a5, a7\n   add a7, a7, a6\n"
            "    separate 0, s0, s8\n   separate 4, s1, s9\n"
            "    separate 8, s2, s10\n   separate 12, s3, s11\n"
            "    separate 16, s4, t3\n   separate 20, s5, t4\n"
            "    separate 24, s6, t5\n   separate 28, s7, t6\n"
            "    lw t0, 20(sp)\n"
            "    bne a0, t0, 2b\n"
            "    lw t0, 12(sp)\n"
            "    mv a3, a4\n"
            "    addi a5, a5, 32\n   sw a5, 8(sp)\n"
            "    bne a5, t0, 1b\n"

            "    saved lw\n"
            "    addi sp, sp, 80\n"
            "    ret\n"
            ".purgem two_channels\n.purgem add_triple\n.purgem advance\n"
            ".purgem separate\n.purgem saved\n");
}

CHM_INLINE void add_four_channels_rv32(const int8_t *x, const int8_t *w, size_t depth,
                                       int32_t *sums)
{
    uint32_t s[4] = {(uint32_t)sums[0], (uint32_t)sums[1], (uint32_t)sums[2], (uint32_t)sums[3]};
    const int8_t *end = x + depth;
    for (const int8_t *eights = end - depth % 8; x != eights; x += 8, w += 32) {
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++) {
#pragma GCC unroll 4
            for (size_t c = 0; c < 4; c++)
                s[c] += (uint32_t)(x[k] * w[4 * k + c]);
            __asm__ volatile("" : "+r"(s[0]), "+r"(s[1]), "+r"(s[2]), "+r"(s[3]));
        }
    }
    for (; x != end; x++, w += 4) {
#pragma GCC unroll 4
        for (size_t c = 0; c < 4; c++)
            s[c] += (uint32_t)(*x * w[c]);
    }
#pragma GCC unroll 4
    for (size_t c = 0; c < 4; c++)
        sums[c] = (int32_t)s[c];
}

CHM_OWN_FRAME static void add_channels_rv32(const chm_block *block, const int8_t *patch,
                                            int32_t *sums, size_t first)
{
    const size_t depth = block->depth, pitch = block->pitch;
    for (size_t c = first; c < pitch; c += 4)
        add_four_channels_rv32(patch, (const int8_t *)block->weights + c * depth, depth, sums + c);
}

void chm_add_one_pixel(const chm_block *block, const int8_t *patch, int32_t *sums)
{
    add_channels_rv32(block, patch, sums, 0);
}

void chm_add_three_pixels(const chm_block *block, const int8_t *patches, int32_t *sums)
{
    const size_t depth = block->depth, pitch = block->pitch, eights = pitch / 8 * 8;
    if (eights)
        multiply_triples(patches, depth, sums, block->weights, sums + eights, pitch * sizeof *sums);
    for (size_t pixel = 0; eights != pitch && pixel < 3; pixel++)
        add_channels_rv32(block, patches + pixel * depth, sums + pixel * pitch, eights);
}
#endif
