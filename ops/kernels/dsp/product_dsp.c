#include "ops/kernels/dsp/product_dsp.h"

#if CHM_ARM_DSP
/* Assembler macros: half of a quad's products, and a row's pair of sums if they are larger. */
#define DEFINE_HALF_QUAD                                                                           \
    ".macro half_quad rotation, advance\n"                                                         \
    "    ldrd r2, r3, [lr], #\\advance\n"                                                          \
    "    sxtb16 r2, r2, ror #\\rotation\n"                                                         \
    "    sxtb16 r3, r3, ror #\\rotation\n"                                                         \
    "    ldrd r0, r1, [r12], #8\n"                                                                 \
    "    smlad r4, r0, r2, r4\n"                                                                   \
    "    smlad r5, r0, r3, r5\n"                                                                   \
    "    smlad r6, r1, r2, r6\n"                                                                   \
    "    smlad r7, r1, r3, r7\n"                                                                   \
    "    ldrd r0, r1, [r12], #8\n"                                                                 \
    "    smlad r8, r0, r2, r8\n"                                                                   \
    "    smlad r9, r0, r3, r9\n"                                                                   \
    "    smlad r10, r1, r2, r10\n"                                                                 \
    "    smlad r11, r1, r3, r11\n"                                                                 \
    ".endm\n"

#define DEFINE_KEEP_LARGER                                                                         \
    ".macro keep_larger first, second\n"                                                           \
    "    ldrd r2, r3, [r1]\n"                                                                      \
    "    cmp \\first, r2\n"                                                                        \
    "    it gt\n"                                                                                  \
    "    strgt \\first, [r1]\n"                                                                    \
    "    cmp \\second, r3\n"                                                                       \
    "    it gt\n"                                                                                  \
    "    strgt \\second, [r1, #4]\n"                                                               \
    "    add r1, r12\n"                                                                            \
    ".endm\n"

/* Eight sums in r4 to r11, the rows at r12, the columns at lr, and two words of each in r0 to r3.
 * That is every register, so the loops' limits are on the stack:
 *
 *     0 bias   4 sums   8 end of the first row of sums   12 pitch, in bytes
 *     16 rows   20 end of their whole groups of four quads   24 their end   28 keep_larger */
CHM_ASSEMBLY void chm_dsp_multiply(__attribute__((unused)) const chm_dsp_product *product)
{
    __asm__(".syntax unified\n" DEFINE_HALF_QUAD DEFINE_KEEP_LARGER "    push {r3-r11, lr}\n"
            "    ldm r0!, {r8, lr}\n"     /* rows, columns */
            "    ldm r0!, {r4, r5}\n"     /* bias, sums */
            "    ldm r0, {r2, r3, r11}\n" /* quads, pitch, keep_larger */
            "    lsl r7, r3, #2\n"
            "    add r6, r5, r7\n"
            "    add r10, r8, r2, lsl #5\n"
            "    bic r2, r2, #3\n"
            "    add r9, r8, r2, lsl #5\n"
            "    push {r4-r11}\n"
            "    mov r0, r4\n"

            "1:  ldrd r4, r5, [r0]\n" /* a pair of columns starts from its biases */
            "    mov r6, r4\n"
            "    mov r7, r5\n"
            "    mov r8, r4\n"
            "    mov r9, r5\n"
            "    mov r10, r4\n"
            "    mov r11, r5\n"
            "    ldr r12, [sp, #16]\n"
            "    b 3f\n"
            "2:  .rept 4\n"
            "    half_quad 0, 0\n"
            "    half_quad 8, 8\n"
            "    .endr\n"
            "3:  ldr r0, [sp, #20]\n"
            "    cmp r12, r0\n"
            "    bne 2b\n"
            "    b 5f\n"
            "4:  half_quad 0, 0\n"
            "    half_quad 8, 8\n"
            "5:  ldrd r2, r3, [sp, #24]\n"
            "    cmp r12, r2\n"
            "    bne 4b\n"

            "    ldr r1, [sp, #4]\n"
            "    ldr r12, [sp, #12]\n"
            "    cmp r3, #0\n"
            "    bne 7f\n"
            "    strd r4, r5, [r1]\n"
            "    add r1, r12\n"
            "    strd r6, r7, [r1]\n"
            "    add r1, r12\n"
            "    strd r8, r9, [r1]\n"
            "    add r1, r12\n"
            "    strd r10, r11, [r1]\n"
            "6:  ldm sp, {r0-r2}\n"
            "    add r0, #8\n"
            "    add r1, #8\n"
            "    strd r0, r1, [sp]\n"
            "    cmp r1, r2\n"
            "    bne 1b\n"
            "    add sp, #32\n"
            "    pop {r3-r11, pc}\n"

            "7:  keep_larger r4, r5\n"
            "    keep_larger r6, r7\n"
            "    keep_larger r8, r9\n"
            "    keep_larger r10, r11\n"
            "    b 6b\n"
            ".purgem half_quad\n"
            ".purgem keep_larger\n");
}
#endif
