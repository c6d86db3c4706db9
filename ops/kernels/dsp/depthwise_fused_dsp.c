/* Four channels at a time, and two taps to a multiplication. The weights are widened and paired
 * beforehand, in a table that has for each four channels:
 *
 *     2 words     the first tap's weights, for channels 0 and 2 and for 1 and 3
 *     4           biases
 *     4 a pair    each channel's weights for two more taps, with zeros up to whole rounds of four
 *     4, and 4    multipliers and shifts, as ending_dsp.h has them */
#include "ops/kernels/dsp/conv_dsp.h"
#include "ops/kernels/dsp/dsp.h"
#include "ops/kernels/dsp/ending_dsp.h"
#include "ops/kernels/dsp/tap_lists.h"

#if CHM_ARM_DSP
enum {
    FIXED_WORDS = 14,
    /* The table and the list share their room. This holds 16 channels of 3x3, and eight columns. */
    ROOM_WORDS = 4 * (FIXED_WORDS + 2 * 8) + 3 * 8 + CHM_SPARE_TAPS
};

/* The assembly knows these fields by their order. */
typedef struct depthwise_job_dsp {
    chm_windows_job windows;
    const int32_t *table;
    uint32_t ending;
    int32_t offset;
    uint32_t window_bytes; /* of the list */
    uint32_t channels;
} depthwise_job_dsp;

#define DEFINE_TAP_PAIR                                                                            \
    ".macro tap_pair\n"                                                                            \
    "    ldrd r0, r1, [r9], #8\n"                                                                  \
    "    ldr r0, [r0, r10]\n"                                                                      \
    "    ldr r1, [r1, r10]\n"                                                                      \
    "    pkhbt r12, r0, r1, lsl #16\n"                                                             \
    "    pkhtb r1, r1, r0, asr #16\n"                                                              \
    "    ldrd r2, r3, [r8], #8\n"                                                                  \
    "    sxtb16 r0, r12\n"                                                                         \
    "    smlad r4, r0, r2, r4\n"                                                                   \
    "    sxtb16 r0, r12, ror #8\n"                                                                 \
    "    smlad r5, r0, r3, r5\n"                                                                   \
    "    ldrd r2, r3, [r8], #8\n"                                                                  \
    "    sxtb16 r0, r1\n"                                                                          \
    "    smlad r6, r0, r2, r6\n"                                                                   \
    "    sxtb16 r0, r1, ror #8\n"                                                                  \
    "    smlad r7, r0, r3, r7\n"                                                                   \
    ".endm\n"

#define DEFINE_STORE_BYTE                                                                          \
    ".macro store_byte sum, shift\n"                                                               \
    "    asr \\sum, \\shift\n"                                                                     \
    "    add \\sum, r12\n"                                                                         \
    "    ssat \\sum, #8, \\sum, asr #1\n"                                                          \
    "    strb \\sum, [lr], #1\n"                                                                   \
    ".endm\n"

/* Sums in r4 to r7, the table at r8, the list at r9, the channel in r10, the end of the window's
 * list at r11 and results at lr. On the stack:
 *
 *     0 ending   4 offset   8 window_bytes   12 channels   16 job   20 windows   24 results */
CHM_ASSEMBLY static void depthwise_windows_dsp(CHM_IN_REGISTER const chm_windows_job *job,
                                               CHM_IN_REGISTER const int8_t *const *taps,
                                               CHM_IN_REGISTER uint32_t windows,
                                               CHM_IN_REGISTER void *results)
{
    __asm__(".syntax unified\n" DEFINE_TAP_PAIR DEFINE_STORE_BYTE "    push {r0, r2-r11, lr}\n"
            "    add r4, r0, #28\n"
            "    ldm r4, {r4-r7}\n"
            "    push {r4-r7}\n"
            "    add r11, r1, r6\n"

            "1:  mov lr, r3\n" /* a window */
            "    ldr r8, [r0, #24]\n"
            "    mov r10, #0\n"
            "    ldr r0, [sp, #8]\n"
            "2:  sub r9, r11, r0\n" /* four channels */
            "    ldm r8!, {r2-r7}\n"
            "    ldr r0, [r9], #4\n"
            "    ldr r0, [r0, r10]\n"
            "    sxtb16 r1, r0\n"
            "    smlabb r4, r1, r2, r4\n"
            "    smlatt r6, r1, r2, r6\n"
            "    sxtb16 r1, r0, ror #8\n"
            "    smlabb r5, r1, r3, r5\n"
            "    smlatt r7, r1, r3, r7\n"
            "3:  tap_pair\n"
            "    tap_pair\n"
            "    cmp r9, r11\n"
            "    bne 3b\n"

            "    ldm r8!, {r0-r3}\n"
            "    ldm sp, {r9, r12}\n"
            "    cmp r9, #3\n" /* CHM_DSP_TIES_UP */
            "    blo 6f\n"
            "    smmlar r4, r4, r0, r4\n"
            "    smmlar r5, r5, r1, r5\n"
            "    smmlar r6, r6, r2, r6\n"
            "    smmlar r7, r7, r3, r7\n"
            "    beq 4f\n"
            "    .irp sum, r4, r5, r6, r7\n"
            "    add \\sum, \\sum, \\sum, asr #31\n"
            "    .endr\n"
            "4:  ldm r8!, {r0-r3}\n"
            "    store_byte r4, r0\n"
            "    store_byte r5, r1\n"
            "    store_byte r6, r2\n"
            "    store_byte r7, r3\n"
            "    ldrd r0, r1, [sp, #8]\n"
            "    add r10, #4\n"
            "    cmp r10, r1\n"
            "    bne 2b\n"

            "    ldr r0, [sp, #16]\n"
            "    ldrd r2, r3, [sp, #20]\n"
            "    ldrd r4, r5, [r0]\n"
            "    add r11, r4\n"
            "    add r3, r5\n"
            "    subs r2, #1\n"
            "    strd r2, r3, [sp, #20]\n"
            "    bne 1b\n"
            "    add sp, #28\n"
            "    pop {r4-r11, pc}\n"

            "6:  smmul r4, r4, r0\n"
            "    smmul r5, r5, r1\n"
            "    smmul r6, r6, r2\n"
            "    smmul r7, r7, r3\n"
            "    b 4b\n"
            ".purgem tap_pair\n"
            ".purgem store_byte\n");
}

/* The taps after the first, in at least one whole round. */
CHM_INLINE uint32_t paired_taps(const chm_block *block)
{
    return chm_max((block->depth + 2) & ~3U, 4);
}

/* The assembly knows these fields by their order. */
typedef struct tabulation {
    int32_t *table;
    const int8_t *weights;
    const int32_t *bias;
    const int32_t *multipliers;
    const uint8_t *shifts;
    uint32_t channels;
    uint32_t paired_taps;
    uint32_t taps;
    uint32_t tflite;
} tabulation;

/* The fields are in r0 to r5 and r10 to r12, and the last tap's weights at r11. */
CHM_ASSEMBLY static void tabulate_dsp(CHM_IN_REGISTER const tabulation *t)
{
    __asm__(".syntax unified\n"
            "    push {r4-r11, lr}\n"
            "    ldm r0, {r0-r5, r10-r12}\n"
            "    lsl r11, #2\n"
            "    push {r11}\n"
            "    sub r6, r1, #4\n"
            "    add r11, r6\n"

            "1:  ldr r6, [r1], #4\n" /* four channels */
            "    sxtb16 r7, r6, ror #8\n"
            "    sxtb16 r6, r6\n"
            "    strd r6, r7, [r0], #8\n"
            "    ldm r2!, {r6-r9}\n"
            "    stm r0!, {r6-r9}\n"
            "    add lr, r0, r10, lsl #3\n"
            "2:  cmp r1, r11\n" /* a pair of taps */
            "    bhs 5f\n"
            "    ldr r6, [r1], #4\n"
            "    ldr r7, [r1], #4\n"
            "3:  pkhtb r8, r7, r6, asr #16\n"
            "    pkhbt r6, r6, r7, lsl #16\n"
            "    sxtb16 r7, r6, ror #8\n"
            "    sxtb16 r6, r6\n"
            "    sxtb16 r9, r8, ror #8\n"
            "    sxtb16 r8, r8\n"
            "    stm r0!, {r6-r9}\n"
            "    cmp r0, lr\n"
            "    bne 2b\n"

            "    ldm r3!, {r6-r9}\n"
            "    .irp factor, r6, r7, r8, r9\n"
            "    lsl \\factor, r12\n"
            "    .endr\n"
            "    stm r0!, {r6-r9}\n"
            "    cmp r12, #0\n"
            "    beq 6f\n"
            "    .irp factor, r6, r7, r8, r9\n" /* chm_dsp_tflite_shift */
            "    ldrb lr, [r4], #1\n"
            "    and \\factor, lr, \\factor, asr #31\n"
            "    sub \\factor, #32\n"
            "    .endr\n"
            "    stm r0!, {r6-r9}\n"
            "4:  ldr r6, [sp]\n"
            "    add r11, r6\n"
            "    subs r5, #4\n"
            "    bne 1b\n"
            "    pop {r3-r11, pc}\n"

            "5:  mov r6, #0\n" /* past the last whole pair */
            "    mov r7, #0\n"
            "    bne 3b\n"
            "    ldr r6, [r1], #4\n"
            "    b 3b\n"

            "6:  add lr, r4, #4\n" /* the native rule's shifts */
            "7:  ldrb r6, [r4], #1\n"
            "    subs r6, #33\n"
            "    str r6, [r0], #4\n"
            "    cmp r4, lr\n"
            "    bne 7b\n"
            "    b 4b\n");
}

CHM_OWN_FRAME static void tabulate_channels(int32_t *table, const chm_block *block, size_t first,
                                            size_t count)
{
    tabulate_dsp(&(tabulation){table, (const int8_t *)block->weights + first * block->depth,
                               block->bias + first, block->multipliers + first,
                               block->shifts + first, count, paired_taps(block), block->depth,
                               block->params->tflite});
}

/* Takes as many channels at a time as leave room to list a window. */
void chm_depthwise_fused_dsp(const chm_block *block)
{
    _Static_assert(FIXED_WORDS + 3 * CHM_MOST_FUSED_TAPS + CHM_SPARE_TAPS <= ROOM_WORDS,
                   "the largest window fits");
    union {
        int32_t table[ROOM_WORDS];
        const int8_t *taps[ROOM_WORDS];
    } room;
    const size_t end = ROOM_WORDS - CHM_SPARE_TAPS, each = FIXED_WORDS + 2 * paired_taps(block);
    depthwise_job_dsp job;
    job.windows.kernel = depthwise_windows_dsp;
    job.windows.pitch = block->output_pitch;
    job.table = room.table;
    job.ending = chm_dsp_rounding(block->params);
    job.offset = chm_dsp_offset(block->params);
    job.window_bytes = (1 + paired_taps(block)) * sizeof *room.taps;
    const size_t quads = chm_min((end - block->depth) / each, CHM_BLOCK_CHANNELS / 4);
    for (size_t first = 0; first < block->channels; first += job.channels) {
        job.windows.input = (const int8_t *)block->input + first;
        job.windows.results = (int8_t *)block->output + first;
        job.channels = chm_min(block->channels - first, 4 * quads);
        tabulate_channels(room.table, block, first, job.channels);
        const size_t used = job.channels / 4 * each;
        chm_list_windows(block, &job.windows, room.taps + used, end - used);
    }
    chm_clamp_block_dsp(block);
}
#endif
