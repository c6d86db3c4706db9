/* Patches are widened to int16. Each four pixels are interleaved as product_dsp.h describes, and
 * the few that are left over stay apart, with two words for each quad. */
#include "ops/kernels/dsp/conv_dsp.h"
#include "ops/kernels/dsp/dsp.h"

#if CHM_ARM_DSP
#define COPY_WORD "ldr %[word], [%[from]], #4\n str %[word], [%[to]], #4\n"

/* Any alignment will do, and runs are too short for a call of memcpy to pay. */
void chm_copy_runs_dsp(const chm_runs *runs)
{
    const size_t bytes = runs->bytes;
    for (size_t row = 0; row < runs->rows; row++) {
        uint8_t *to = runs->to + row * runs->to_row;
        const uint8_t *from = runs->from + row * runs->from_row;
        const size_t to_gap = runs->to_pixel - bytes, from_gap = runs->from_pixel - bytes;
        for (size_t left = runs->pixels; left; left--, to += to_gap, from += from_gap) {
            uint32_t word, count;
            __asm__ volatile(
                ".syntax unified\n"
                "   lsrs %[count], %[bytes], #4\n"
                "   beq 2f\n"
                "1:" COPY_WORD COPY_WORD COPY_WORD COPY_WORD "   subs %[count], #1\n"
                "   bne 1b\n"
                "2: ands %[count], %[bytes], #12\n"
                "   beq 4f\n"
                "3:" COPY_WORD "   subs %[count], #4\n"
                "   bne 3b\n"
                "4: ands %[count], %[bytes], #3\n"
                "   beq 6f\n"
                "5: ldrb %[word], [%[from]], #1\n"
                "   strb %[word], [%[to]], #1\n"
                "   subs %[count], #1\n"
                "   bne 5b\n"
                "6:"
                : [to] "+&r"(to), [from] "+&r"(from), [word] "=&r"(word), [count] "=&r"(count)
                : [bytes] "r"(bytes)
                : "cc", "memory");
        }
    }
}

/* Four patches of `quads`, at `from`, become twice as many words at `to`. Patches that are at `to`
 * already would overwrite themselves, so they are first interleaved in their second half. */
CHM_ASSEMBLY static void widen_four(CHM_IN_REGISTER int32_t *to,
                                    CHM_IN_REGISTER const int32_t *from,
                                    CHM_IN_REGISTER size_t quads)
{
    __asm__(".syntax unified\n"
            ".macro load_four\n"
            "    ldr r5, [r1, r3]\n"
            "    ldr r6, [r1, r3, lsl #1]\n"
            "    ldr r7, [r1, r12]\n"
            "    ldr r4, [r1], #4\n"
            ".endm\n"
            ".macro store_widened\n"
            "    sxtb16 r8, r4, ror #8\n"
            "    sxtb16 r9, r5, ror #8\n"
            "    sxtb16 r10, r6, ror #8\n"
            "    sxtb16 r11, r7, ror #8\n"
            "    .irp word, r4, r5, r6, r7\n"
            "    sxtb16 \\word, \\word\n"
            "    .endr\n"
            "    stm r0!, {r4-r11}\n"
            "    subs r2, #1\n"
            ".endm\n"
            "    push {r4-r11, lr}\n"
            "    lsls r3, r2, #2\n"
            "    add r12, r3, r3, lsl #1\n"
            "    cmp r0, r1\n"
            "    beq 2f\n"
            "1:  load_four\n"
            "    store_widened\n"
            "    bne 1b\n"
            "    pop {r4-r11, pc}\n"

            "2:  add lr, r0, r3, lsl #2\n"
            "    mov r8, lr\n"
            "    add r9, r1, r3\n"
            "3:  load_four\n"
            "    stm r8!, {r4-r7}\n"
            "    cmp r1, r9\n"
            "    bne 3b\n"
            "4:  ldm lr!, {r4-r7}\n"
            "    store_widened\n"
            "    bne 4b\n"
            "    pop {r4-r11, pc}\n"
            ".purgem load_four\n"
            ".purgem store_widened\n");
}

/* From the last pixel back, so that nothing is overwritten before it is read. */
void chm_arrange_dsp(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth)
{
    int32_t *words = patches;
    size_t quads = depth / 4, at = positions * pixels * quads;
    for (uint32_t left = 0; at; left -= left % 4 ? left % 4 : 4) {
        if (!left)
            left = pixels;
        if (left % 4 == 0) {
            at -= 4 * quads;
            widen_four(words + 2 * at, words + at, quads);
        }
        for (size_t end = at - left % 4 * quads; at != end;) {
            int32_t quad = words[--at];
            words[2 * at] = chm_dsp_even(quad);
            words[2 * at + 1] = chm_dsp_odd(quad);
        }
    }
}
#endif
