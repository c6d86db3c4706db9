/* Thumb-1 multiplies only in eight registers, and overwrites one of the factors. It can add to six
 * more. So each factor is a fresh copy of a weight, which the instruction that takes it from a word
 * of four makes anyway, and most sums are in the high registers. */
#include "ops/core/assembly.h"
#include "ops/kernels/scalar/triple_scalar.h"

#if CHM_THUMB1
enum {
    MERGED_AT_ONCE = 32 /* half of what the sums allow, to keep within 2 KB of stack */
};

/* The assembly knows these fields by their order. */
typedef struct merged_product {
    const uint32_t *pairs;
    const uint32_t *fours_end; /* of the whole fours of pairs */
    const uint32_t *end;
    const int8_t *weights;
    size_t tile_bytes; /* from one tile of weights to the next */
    int32_t *sums;
    const int32_t *row_end;
    size_t row_bytes;
} merged_product;

/* Assembler macros. One pair, from r0, by four weights, from r1: */
#define DEFINE_ADD_PAIR                                                                            \
    ".macro add_pair\n"                                                                            \
    "    ldm r0!, {r2, r3}\n"                                                                      \
    "    ldm r1!, {r4}\n"                                                                          \
    "    sxtb r5, r4\n   muls r5, r2\n   adds r6, r5\n"                                            \
    "    sxtb r5, r4\n   muls r5, r3\n   adds r7, r5\n"                                            \
    "    asrs r5, r4, #24\n   muls r5, r2\n   add r12, r5\n"                                       \
    "    asrs r5, r4, #24\n   muls r5, r3\n   add lr, r5\n"                                        \
    "    rev16 r4, r4\n"                                                                           \
    "    sxtb r5, r4\n   muls r5, r2\n   add r8, r5\n"                                             \
    "    sxtb r5, r4\n   muls r5, r3\n   add r9, r5\n"                                             \
    "    asrs r4, r4, #24\n"                                                                       \
    "    muls r2, r4\n   add r10, r2\n"                                                            \
    "    muls r3, r4\n   add r11, r3\n"                                                            \
    ".endm\n"

/* A channel's three sums, from r6 and r7, added to the rows at r0, r1 and r2: */
#define DEFINE_SEPARATE                                                                            \
    ".macro separate at\n"                                                                         \
    "    lsls r3, r7, #11\n   subs r3, r6, r3\n   lsls r3, r3, #10\n   asrs r3, r3, #10\n"         \
    "    ldr r4, [r0, #\\at]\n   adds r4, r3\n   str r4, [r0, #\\at]\n"                            \
    "    subs r3, r6\n   asrs r3, r3, #11\n"                                                       \
    "    ldr r4, [r1, #\\at]\n   subs r4, r3\n   str r4, [r1, #\\at]\n"                            \
    "    adds r3, r7\n   asrs r3, r3, #11\n"                                                       \
    "    ldr r4, [r2, #\\at]\n   subs r4, r3\n   str r4, [r2, #\\at]\n"                            \
    ".endm\n"

/* Three pixels by four channels at a time. Every register is taken, so the fields are on the stack:
 *
 *     0 tile_bytes   4 sums   8 row_end   12 row_bytes   16 pairs   20 fours_end   24 end
 *     28 weights */
CHM_ASSEMBLY static void multiply_merged(CHM_IN_REGISTER const merged_product *product)
{
    __asm__(".syntax unified\n" DEFINE_ADD_PAIR DEFINE_SEPARATE "    push {r4-r7, lr}\n"
            "    mov r4, r8\n   mov r5, r9\n   mov r6, r10\n   mov r7, r11\n"
            "    push {r4-r7}\n"
            "    ldm r0!, {r4-r7}\n"
            "    ldm r0, {r0-r3}\n"
            "    push {r0-r7}\n"

            "1:  ldr r0, [sp, #16]\n"
            "    ldr r1, [sp, #28]\n"
            "    ldr r2, [sp, #0]\n"
            "    adds r2, r1\n"
            "    str r2, [sp, #28]\n"
            "    movs r6, #0\n   movs r7, #0\n   mov r8, r6\n   mov r9, r6\n"
            "    mov r10, r6\n   mov r11, r6\n   mov r12, r6\n   mov lr, r6\n"
            "    b 3f\n"
            "2:  .rept 4\n"
            "    add_pair\n"
            "    .endr\n"
            "3:  ldr r2, [sp, #20]\n"
            "    cmp r0, r2\n"
            "    bne 2b\n"
            "    b 5f\n"
            "4:  add_pair\n"
            "5:  ldr r2, [sp, #24]\n"
            "    cmp r0, r2\n"
            "    bne 4b\n"

            "    ldr r0, [sp, #4]\n"
            "    ldr r2, [sp, #12]\n"
            "    adds r1, r0, r2\n"
            "    adds r2, r1\n"
            "    separate 0\n"
            "    mov r6, r8\n   mov r7, r9\n   separate 4\n"
            "    mov r6, r10\n   mov r7, r11\n   separate 8\n"
            "    mov r6, r12\n   mov r7, lr\n   separate 12\n"
            "    adds r0, #16\n"
            "    str r0, [sp, #4]\n"
            "    ldr r2, [sp, #8]\n"
            "    cmp r0, r2\n"
            "    beq 6f\n"
            "    b 1b\n"

            "6:  add sp, #32\n"
            "    pop {r4-r7}\n"
            "    mov r8, r4\n   mov r9, r5\n   mov r10, r6\n   mov r11, r7\n"
            "    pop {r4-r7, pc}\n"
            ".purgem add_pair\n"
            ".purgem separate\n");
}

/* Merges `count` elements, at least one, from x and from the two patches after it. */
CHM_ASSEMBLY static void merge_triples(CHM_IN_REGISTER uint32_t *pairs,
                                       CHM_IN_REGISTER const int8_t *x,
                                       CHM_IN_REGISTER size_t depth, CHM_IN_REGISTER size_t count)
{
    __asm__(".syntax unified\n"
            "    push {r4-r7, lr}\n"
            "    adds r1, r3\n" /* each patch's end, with an index that counts up to 0 */
            "    adds r4, r1, r2\n"
            "    adds r2, r4\n"
            "    negs r3, r3\n"
            "1:  ldrsb r5, [r1, r3]\n"
            "    ldrsb r6, [r4, r3]\n"
            "    ldrsb r7, [r2, r3]\n"
            "    lsls r7, r7, #11\n   subs r7, r6, r7\n"
            "    lsls r6, r6, #11\n   adds r5, r6\n"
            "    stm r0!, {r5, r7}\n"
            "    adds r3, #1\n"
            "    bne 1b\n"
            "    pop {r4-r7, pc}\n");
}

void chm_add_three_pixels(const chm_block *block, const int8_t *patches, int32_t *sums)
{
    uint32_t pairs[2 * MERGED_AT_ONCE];
    const size_t depth = block->depth;
    merged_product product;
    product.pairs = pairs;
    product.weights = block->weights;
    product.tile_bytes = 4 * depth;
    product.sums = sums;
    product.row_end = sums + block->pitch;
    product.row_bytes = block->pitch * sizeof *sums;
    for (size_t left = depth, count; left; left -= count) {
        count = chm_min(left, MERGED_AT_ONCE);
        product.fours_end = pairs + count / 4 * 8;
        product.end = pairs + 2 * count;
        merge_triples(pairs, patches, depth, count);
        multiply_merged(&product);
        patches += count;
        product.weights += 4 * count;
    }
}

/* One element, from r0, by four weights, from r1. */
#define DEFINE_ADD_ELEMENT                                                                         \
    ".macro add_element at\n"                                                                      \
    "    ldrb r2, [r0, #\\at]\n   sxtb r2, r2\n"                                                   \
    "    ldm r1!, {r3}\n"                                                                          \
    "    sxtb r4, r3\n   muls r4, r2\n   adds r5, r4\n"                                            \
    "    asrs r4, r3, #24\n   muls r4, r2\n   add r12, r4\n"                                       \
    "    rev16 r3, r3\n"                                                                           \
    "    sxtb r4, r3\n   muls r4, r2\n   adds r6, r4\n"                                            \
    "    asrs r4, r3, #24\n   muls r4, r2\n   adds r7, r4\n"                                       \
    ".endm\n"

/* One pixel by one tile. The stack has `sums` and the patch's end, and lr the end of its fours. */
CHM_ASSEMBLY static void add_tile_thumb(CHM_IN_REGISTER const int8_t *patch,
                                        CHM_IN_REGISTER const int8_t *weights,
                                        CHM_IN_REGISTER int32_t *sums, CHM_IN_REGISTER size_t depth)
{
    __asm__(".syntax unified\n" DEFINE_ADD_ELEMENT "    push {r4-r7, lr}\n"
            "    lsrs r4, r3, #2\n   lsls r4, r4, #2\n   adds r4, r0\n   mov lr, r4\n"
            "    adds r3, r0\n"
            "    push {r2, r3}\n"
            "    ldm r2!, {r5-r7}\n   ldr r2, [r2]\n   mov r12, r2\n"
            "    b 2f\n"
            "1:  add_element 0\n   add_element 1\n   add_element 2\n   add_element 3\n"
            "    adds r0, #4\n"
            "2:  cmp r0, lr\n"
            "    bne 1b\n"
            "    b 4f\n"
            "3:  add_element 0\n"
            "    adds r0, #1\n"
            "4:  ldr r2, [sp, #4]\n"
            "    cmp r0, r2\n"
            "    bne 3b\n"
            "    pop {r2, r3}\n"
            "    stm r2!, {r5-r7}\n   mov r3, r12\n   str r3, [r2]\n"
            "    pop {r4-r7, pc}\n"
            ".purgem add_element\n");
}

void chm_add_one_pixel(const chm_block *block, const int8_t *patch, int32_t *sums)
{
    const size_t depth = block->depth;
    for (size_t c = 0; c < block->pitch; c += 4)
        add_tile_thumb(patch, (const int8_t *)block->weights + c * depth, sums + c, depth);
}
#endif
