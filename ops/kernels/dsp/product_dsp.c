#include "ops/kernels/dsp/product_dsp.h"

#if CHM_ARM_DSP
/* Assembler macros. Half of a quad's products, which takes 52 bytes; the first adds to biases. */
#define DEFINE_HALF_QUAD                                                                           \
    ".macro half_quad turn, a=r4, b=r5, c=r6, d=r7, e=r8, f=r9\n"                                  \
    "    ldrd r2, r3, [lr], #\\turn\n"                                                             \
    "    sxtb16 r2, r2, ror #\\turn\n"                                                             \
    "    sxtb16 r3, r3, ror #\\turn\n"                                                             \
    "    ldrd r0, r1, [r12], #8\n"                                                                 \
    "    smlad r4, r0, r2, \\a\n"                                                                  \
    "    smlad r5, r0, r3, \\b\n"                                                                  \
    "    smlad r6, r1, r2, \\c\n"                                                                  \
    "    smlad r7, r1, r3, \\d\n"                                                                  \
    "    ldrd r0, r1, [r12], #8\n"                                                                 \
    "    smlad r8, r0, r2, \\e\n"                                                                  \
    "    smlad r9, r0, r3, \\f\n"                                                                  \
    "    smlad r10, r1, r2, r10\n"                                                                 \
    "    smlad r11, r1, r3, r11\n"                                                                 \
    ".endm\n"

/* One row's quad, in \even and \odd, by those of two columns. */
#define DEFINE_LONE_QUAD                                                                           \
    ".macro lone_quad even, odd, first, second\n"                                                  \
    "    sxtb16 r8, \\first\n"                                                                     \
    "    smlad r10, \\even, r8, r10\n"                                                             \
    "    sxtb16 r8, \\first, ror #8\n"                                                             \
    "    smlad r10, \\odd, r8, r10\n"                                                              \
    "    sxtb16 r8, \\second\n"                                                                    \
    "    smlad r11, \\even, r8, r11\n"                                                             \
    "    sxtb16 r8, \\second, ror #8\n"                                                            \
    "    smlad r11, \\odd, r8, r11\n"                                                              \
    ".endm\n"

/* Steps for a row's pair of sums. Results go to r2, and the rows of them are r3 apart. */
#define DEFINE_ROW_STEPS                                                                           \
    ".macro ties_away a, b\n"                                                                      \
    "    add \\a, \\a, \\a, asr #31\n"                                                             \
    "    add \\b, \\b, \\b, asr #31\n"                                                             \
    ".endm\n"                                                                                      \
    ".macro store_sums a, b\n"                                                                     \
    "    strd \\a, \\b, [r2]\n"                                                                    \
    "    add r2, r3\n"                                                                             \
    ".endm\n"                                                                                      \
    ".macro keep_larger a, b\n"                                                                    \
    "    ldrd r0, r1, [r2]\n"                                                                      \
    "    cmp \\a, r0\n"                                                                            \
    "    it gt\n"                                                                                  \
    "    strgt \\a, [r2]\n"                                                                        \
    "    cmp \\b, r1\n"                                                                            \
    "    it gt\n"                                                                                  \
    "    strgt \\b, [r2, #4]\n"                                                                    \
    "    add r2, r3\n"                                                                             \
    ".endm\n"                                                                                      \
    ".macro native_product a, b\n"                                                                 \
    "    smmul \\a, \\a, r2\n"                                                                     \
    "    smmul \\b, \\b, r3\n"                                                                     \
    ".endm\n"                                                                                      \
    ".macro tflite_product a, b\n"                                                                 \
    "    smmlar \\a, \\a, r2, \\a\n"                                                               \
    "    smmlar \\b, \\b, r3, \\b\n"                                                               \
    ".endm\n"                                                                                      \
    ".macro store_bytes a, b\n"                                                                    \
    "    asr \\a, r0\n"                                                                            \
    "    asr \\b, r1\n"                                                                            \
    "    add \\a, r12\n"                                                                           \
    "    add \\b, r12\n"                                                                           \
    "    ssat \\a, #8, \\a, asr #1\n"                                                              \
    "    ssat \\b, #8, \\b, asr #1\n"                                                              \
    "    strb \\a, [r2]\n"                                                                         \
    "    strb \\b, [r2, #1]\n"                                                                     \
    "    add r2, r3\n"                                                                             \
    ".endm\n"

/* Ends a pair of columns, with the ending in r3, and goes back to 1 with the next pair's biases at
 * r0, or returns. The macro `each_row` takes a step for each row's sums. On the stack are:
 *
 *     0 bias   4 results   8 end of the biases   12 multipliers   16 shifts   20 pitch   24 offset
 *     28 rows   32 their end   36 ending   40 a word of the function's own */
#define END_PAIR                                                                                   \
    "    cmp r3, #2\n" /* CHM_DSP_NATIVE */                                                        \
    "    blo 17f\n"                                                                                \
    "    cmp r3, #3\n" /* CHM_DSP_TIES_UP; the flags last until 13 */                              \
    "    ldrd r0, r1, [sp, #12]\n"                                                                 \
    "    ldrd r2, r3, [r0], #8\n"                                                                  \
    "    ldrb r12, [r1], #2\n"                                                                     \
    "    strd r0, r1, [sp, #12]\n"                                                                 \
    "    ldrb r1, [r1, #-1]\n"                                                                     \
    "    blo 16f\n"                                                                                \
    "    add r2, r2\n"                                                                             \
    "    add r3, r3\n"                                                                             \
    "    and r0, r12, r2, asr #31\n" /* chm_dsp_tflite_shift */                                    \
    "    and r1, r1, r3, asr #31\n"                                                                \
    "    sub r0, #32\n"                                                                            \
    "    sub r1, #32\n"                                                                            \
    "    each_row tflite_product\n"                                                                \
    "    beq 13f\n"                                                                                \
    "    each_row ties_away\n"                                                                     \
    "13: ldr r2, [sp, #4]\n"                                                                       \
    "    ldr r3, [sp, #20]\n"                                                                      \
    "    ldr r12, [sp, #24]\n"                                                                     \
    "    each_row store_bytes\n"                                                                   \
    "    ldm sp, {r0-r2}\n"                                                                        \
    "    adds r1, #2\n"                                                                            \
    "14: adds r0, #8\n"                                                                            \
    "    strd r0, r1, [sp]\n"                                                                      \
    "    cmp r0, r2\n"                                                                             \
    "    bne 1b\n"                                                                                 \
    "    add sp, #44\n"                                                                            \
    "    pop {r4-r11, pc}\n"                                                                       \
    "16: sub r0, r12, #33\n"                                                                       \
    "    subs r1, #33\n"                                                                           \
    "    each_row native_product\n"                                                                \
    "    b 13b\n"                                                                                  \
    "17: cmp r3, #0\n" /* CHM_DSP_STORE */                                                         \
    "    ldr r2, [sp, #4]\n"                                                                       \
    "    ldr r3, [sp, #20]\n"                                                                      \
    "    beq 18f\n"                                                                                \
    "    each_row keep_larger\n"                                                                   \
    "    b 19f\n"                                                                                  \
    "18: each_row store_sums\n"                                                                    \
    "19: ldm sp, {r0-r2}\n"                                                                        \
    "    adds r1, #8\n"                                                                            \
    "    b 14b\n"                                                                                  \
    ".irp name, each_row, ties_away, store_sums, keep_larger, native_product\n"                    \
    ".purgem \\name\n"                                                                             \
    ".endr\n"                                                                                      \
    ".purgem tflite_product\n"                                                                     \
    ".purgem store_bytes\n"

/* Eight sums in r4 to r11, the rows at r12, the columns at lr, and two words of each in r0 to r3.
 * That is every register. The word at 40 is how far into the loop its first round starts. */
CHM_ASSEMBLY void chm_dsp_multiply(CHM_IN_REGISTER const chm_dsp_product *product)
{
    __asm__(".syntax unified\n" DEFINE_HALF_QUAD DEFINE_ROW_STEPS ".macro each_row step\n"
            "    \\step r4, r5\n"
            "    \\step r6, r7\n"
            "    \\step r8, r9\n"
            "    \\step r10, r11\n"
            ".endm\n"
            "    push {r4-r11, lr}\n"
            "    ldm r0, {r0-r9, lr}\n"
            "    add r2, r0, r2, lsl #2\n"
            "    rsb r10, r8, #0\n"
            "    and r10, #3\n"
            "    mov r11, #52\n"
            "    add r10, r10\n"
            "    mla r10, r10, r11, r11\n"
            "    add r8, r7, r8, lsl #5\n"
            "    push {r0-r10}\n"

            "1:  ldrd r10, r11, [r0]\n" /* a pair of columns */
            "    ldr r12, [sp, #28]\n"
            "    half_quad 0, r10, r11, r10, r11, r10, r11\n"
            "    ldr r0, [sp, #40]\n"
            "    add pc, r0\n" /* pc reads as the address after the nop, in Arm code too */
            "    nop\n"
            "2:  .rept 4\n"
            "    half_quad 0\n"
            "    half_quad 8\n"
            "    .endr\n"
            "    ldrd r2, r3, [sp, #32]\n"
            "    cmp r12, r2\n"
            "    bne 2b\n" END_PAIR ".purgem half_quad\n");
}

/* Two sums in r10 and r11, the row at r12, the end of its whole rounds in r9, and the columns at
 * lr. */
CHM_ASSEMBLY void chm_dsp_multiply_one(CHM_IN_REGISTER const chm_dsp_product *product)
{
    __asm__(".syntax unified\n" DEFINE_LONE_QUAD DEFINE_ROW_STEPS ".macro each_row step\n"
            "    \\step r10, r11\n"
            ".endm\n"
            "    push {r4-r11, lr}\n"
            "    ldm r0, {r0-r9, lr}\n"
            "    add r2, r0, r2, lsl #2\n"
            "    bic r10, r8, #3\n"
            "    add r8, r7, r8, lsl #3\n"
            "    push {r0-r10}\n"
            "    add r9, r7, r10, lsl #3\n"

            "1:  ldrd r10, r11, [r0]\n" /* a pair of columns */
            "    ldr r12, [sp, #28]\n"
            "    cmp r12, r9\n"
            "    beq 3f\n"
            "2:  .rept 2\n"
            "    ldm r12!, {r0-r3}\n"
            "    ldm lr!, {r4-r7}\n"
            "    lone_quad r0, r1, r4, r5\n"
            "    lone_quad r2, r3, r6, r7\n"
            "    .endr\n"
            "    cmp r12, r9\n"
            "    bne 2b\n"
            "3:  ldrd r2, r3, [sp, #32]\n"
            "    cmp r12, r2\n"
            "    bne 4f\n" END_PAIR "4:  ldrd r0, r1, [r12], #8\n"
            "    ldrd r4, r5, [lr], #8\n"
            "    lone_quad r0, r1, r4, r5\n"
            "    b 3b\n"
            ".purgem lone_quad\n");
}
#endif
