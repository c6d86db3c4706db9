#include "ops/kernels/scalar/panel_scalar.h"

#include "ops/core/assembly.h"
#include "ops/kernels/scalar/scalar.h"

#if CHM_THUMB1
/* An assembler macro: the element in r2 by the next four of the panel, at r1. */
#define DEFINE_FOUR_COLUMNS                                                                        \
    ".macro four_columns a, b, c, d\n"                                                             \
    "    ldm r1!, {r3, r4}\n"                                                                      \
    "    sxth r5, r3\n   muls r5, r2\n   add \\a, r5\n"                                            \
    "    asrs r5, r3, #16\n   muls r5, r2\n   add \\b, r5\n"                                       \
    "    sxth r5, r4\n   muls r5, r2\n   add \\c, r5\n"                                            \
    "    asrs r5, r4, #16\n   muls r5, r2\n   add \\d, r5\n"                                       \
    ".endm\n"

/* The sums take r8 to r12, lr, r6 and r7, so `end` and `sums` are on the stack. */
CHM_ASSEMBLY static void multiply_row_thumb(CHM_IN_REGISTER const int16_t *row,
                                            CHM_IN_REGISTER const int16_t *panel,
                                            CHM_IN_REGISTER const int16_t *end,
                                            CHM_IN_REGISTER int32_t *sums)
{
    __asm__(".syntax unified\n" DEFINE_FOUR_COLUMNS "    push {r4-r7, lr}\n"
            "    mov r4, r8\n   mov r5, r9\n   mov r6, r10\n   mov r7, r11\n"
            "    push {r2-r7}\n"
            "    movs r6, #0\n   movs r7, #0\n   mov r8, r6\n   mov r9, r6\n"
            "    mov r10, r6\n   mov r11, r6\n   mov r12, r6\n   mov lr, r6\n"
            "1:  .irp at, 0, 2\n"
            "    ldrh r2, [r0, #\\at]\n   sxth r2, r2\n"
            "    four_columns r8, r9, r10, r11\n"
            "    four_columns r12, lr, r6, r7\n"
            "    adds r1, #16\n"
            "    .endr\n"
            "    adds r0, #4\n"
            "    ldr r2, [sp]\n"
            "    cmp r0, r2\n"
            "    bne 1b\n"
            "    pop {r0, r1}\n"
            "    mov r2, r8\n   mov r3, r9\n   mov r4, r10\n   mov r5, r11\n"
            "    stm r1!, {r2-r5}\n"
            "    mov r4, r12\n   mov r5, lr\n"
            "    stm r1!, {r4-r7}\n"
            "    pop {r4-r7}\n"
            "    mov r8, r4\n   mov r9, r5\n   mov r10, r6\n   mov r11, r7\n"
            "    pop {r4-r7, pc}\n"
            ".purgem four_columns\n");
}

void chm_multiply_half_panel(const int16_t *first, const int16_t *second, const int16_t *panel,
                             size_t depth, int32_t *sums)
{
    multiply_row_thumb(first, panel, first + depth, sums);
    multiply_row_thumb(second, panel, second + depth, sums + CHM_PANEL);
}
#elif CHM_RV32
void chm_multiply_half_panel(const int16_t *first, const int16_t *second, const int16_t *panel,
                             size_t depth, int32_t *sums)
{
    uint32_t upper[CHM_HALF_PANEL] = {0}, lower[CHM_HALF_PANEL] = {0};
    for (const int16_t *end = first + depth; first != end; first += 2, second += 2) {
#pragma GCC unroll 2
        for (size_t d = 0; d < 2; d++, panel += CHM_PANEL) {
            const int32_t a = first[d], b = second[d];
#pragma GCC unroll 8
            for (size_t j = 0; j < CHM_HALF_PANEL; j++) {
                upper[j] += (uint32_t)(a * panel[j]);
                lower[j] += (uint32_t)(b * panel[j]);
                __asm__ volatile("" : "+r"(upper[j]), "+r"(lower[j]));
            }
        }
    }
#pragma GCC unroll 8
    for (size_t j = 0; j < CHM_HALF_PANEL; j++) {
        sums[j] = (int32_t)upper[j];
        sums[CHM_PANEL + j] = (int32_t)lower[j];
    }
}
#endif
