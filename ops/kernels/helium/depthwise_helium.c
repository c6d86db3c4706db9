/* Depthwise windows, rounded as they are summed, for the two halves of a tile of 16 channels. */
#include "ops/kernels/dsp/dsp.h"
#include "ops/kernels/dsp/tap_lists.h"
#include "ops/kernels/helium/conv_helium.h"

#if CHM_ARM_MVE
enum {
    LISTED_TAPS = 126
};

/* The assembly knows the fields of these by their order. */
typedef struct depthwise_half_helium {
    const int32_t *bias;
    const int32_t *multipliers;
    const uint8_t *shifts;
    uint32_t odd_taps;
    uint32_t rounds; /* of four taps */
    const int8_t *weights;
} depthwise_half_helium;

typedef struct depthwise_job_helium {
    chm_windows_job windows;
    int32_t zero;
    uint32_t rounding;
    int32_t low;
    int32_t high;
    depthwise_half_helium halves[2]; /* one that is absent has no bias */
} depthwise_job_helium;

#define DEFINE_ADD_TAP                                                                             \
    ".macro add_tap tap, offset\n"                                                                 \
    "    vldrb.s16 q2, [\\tap, #\\offset]\n"                                                       \
    "    vldrb.s16 q3, [r4], #16\n"                                                                \
    "    vmullb.s16 q4, q2, q3\n"                                                                  \
    "    vadd.i32 q0, q0, q4\n"                                                                    \
    "    vmullt.s16 q4, q2, q3\n"                                                                  \
    "    vadd.i32 q1, q1, q4\n"                                                                    \
    ".endm\n"

/* All the windows, for the half at r12, which is `offset` channels into the tile. */
#define DEFINE_HALF                                                                                \
    ".macro half offset\n"                                                                         \
    "    ldm r12!, {r9, r10}\n"                                                                    \
    "    cmp r9, #0\n"                                                                             \
    "    beq 9f\n"                                                                                 \
    "    ldr r0, [r12], #4\n"                                                                      \
    "    vldrb.u16 q0, [r0]\n"                                                                     \
    "    vmov.i16 q5, #31\n"                                                                       \
    "    vsub.i16 q5, q5, q0\n"                                                                    \
    "    ldm r6, {r8, r11, lr}\n"                                                                  \
    "    add r5, lr, #\\offset\n"                                                                  \
    "1:  ldm r12, {r0, r1, r4}\n"                                                                  \
    "    mov r7, r8\n"                                                                             \
    "    vld20.32 {q0, q1}, [r9]\n"                                                                \
    "    vld21.32 {q0, q1}, [r9]\n"                                                                \
    "    wls lr, r0, 3f\n"                                                                         \
    "2:  ldr r0, [r7], #4\n"                                                                       \
    "    add_tap r0, \\offset\n"                                                                   \
    "    le lr, 2b\n"                                                                              \
    "3:  wls lr, r1, 5f\n"                                                                         \
    "4:  ldm r7!, {r0-r3}\n"                                                                       \
    "    .irp tap, r0, r1, r2, r3\n"                                                               \
    "    add_tap \\tap, \\offset\n"                                                                \
    "    .endr\n"                                                                                  \
    "    le lr, 4b\n"                                                                              \
    "5:  vld20.32 {q2, q3}, [r10]\n"                                                               \
    "    vld21.32 {q2, q3}, [r10]\n"                                                               \
    "    ldm sp, {r0-r3}\n"                                                                        \
    "    cbnz r3, 7f\n"                                                                            \
    "    vqrdmulh.s32 q0, q0, q2\n"                                                                \
    "    vqrdmulh.s32 q1, q1, q3\n"                                                                \
    "6:  vrev32.16 q2, q5\n"                                                                       \
    "    vrshl.s32 q0, q0, q5\n"                                                                   \
    "    vrshl.s32 q1, q1, q2\n"                                                                   \
    "    vqmovnb.s32 q0, q0\n"                                                                     \
    "    vqmovnt.s32 q0, q1\n"                                                                     \
    "    vqadd.s16 q0, q0, r2\n"                                                                   \
    "    vmax.s16 q0, q0, q6\n"                                                                    \
    "    vmin.s16 q0, q0, q7\n"                                                                    \
    "    vstrb.16 q0, [r5]\n"                                                                      \
    "    add r8, r0\n"                                                                             \
    "    add r5, r1\n"                                                                             \
    "    subs r11, #1\n"                                                                           \
    "    bne 1b\n"                                                                                 \
    "    b 10f\n"                                                                                  \
    "7:  cmp r3, #1\n" /* CHM_HELIUM_NATIVE */                                                     \
    "    bne 8f\n"                                                                                 \
    "    vqdmulh.s32 q0, q0, q2\n"                                                                 \
    "    vqdmulh.s32 q1, q1, q3\n"                                                                 \
    "    b 6b\n"                                                                                   \
    "8:  vqrdmulh.s32 q0, q0, q2\n"                                                                \
    "    vqrdmulh.s32 q1, q1, q3\n"                                                                \
    "    vshr.s32 q2, q0, #31\n"                                                                   \
    "    vadd.i32 q0, q0, q2\n"                                                                    \
    "    vshr.s32 q2, q1, #31\n"                                                                   \
    "    vadd.i32 q1, q1, q2\n"                                                                    \
    "    b 6b\n"                                                                                   \
    "10:\n"                                                                                        \
    ".endm\n"

/* The sums of even and odd channels are in q0 and q1, the shifts in q5 and the limits in q6 and q7.
 * Weights are at r4, results at r5, the list at r7 and the window's start in it at r8, biases at r9
 * and multipliers at r10. r11 counts windows. On the stack:
 *
 *     0 tap_step   4 result_step   8 zero   12 rounding   16, at r6, the last three arguments */
CHM_ASSEMBLY static void depthwise_windows_helium(CHM_IN_REGISTER const chm_windows_job *job,
                                                  CHM_IN_REGISTER const int8_t *const *taps,
                                                  CHM_IN_REGISTER uint32_t windows,
                                                  CHM_IN_REGISTER void *results)
{
    __asm__(".syntax unified\n" DEFINE_ADD_TAP DEFINE_HALF "    vpush {d8-d15}\n"
            "    push {r1-r11, lr}\n"
            "    mov r6, sp\n"
            "    ldrd r1, r2, [r0], #24\n"
            "    ldm r0!, {r3-r5, r7}\n"
            "    push {r1-r4}\n"
            "    vdup.16 q6, r5\n"
            "    vdup.16 q7, r7\n"
            "    mov r12, r0\n"
            "    half 0\n"
            "    add r12, #12\n"
            "    half 8\n"
            "9:  add sp, #28\n"
            "    pop {r4-r11, lr}\n"
            "    vpop {d8-d15}\n"
            "    bx lr\n"
            ".purgem add_tap\n"
            ".purgem half\n");
}

void chm_depthwise_fused_helium(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    const int8_t *taps[LISTED_TAPS + CHM_SPARE_TAPS];
    depthwise_job_helium job;
    job.windows.kernel = depthwise_windows_helium;
    job.windows.pitch = block->output_pitch;
    job.zero = p->output_zero;
    job.rounding = chm_helium_rounding_of(p);
    job.low = p->low;
    job.high = p->high;
    job.halves[0].odd_taps = job.halves[1].odd_taps = block->depth % 4;
    job.halves[0].rounds = job.halves[1].rounds = block->depth / 4;
    for (size_t first = 0; first < block->channels; first += 16) {
        job.windows.input = (const int8_t *)block->input + first;
        job.windows.results = (int8_t *)block->output + first;
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            depthwise_half_helium *half = &job.halves[i];
            size_t channel = first + 8 * i;
            half->bias = channel < block->channels ? block->bias + channel : NULL;
            half->multipliers = block->multipliers + channel;
            half->shifts = block->shifts + channel;
            half->weights = (const int8_t *)block->weights + first * block->depth + 8 * i;
        }
        chm_list_windows(block, &job.windows, taps, LISTED_TAPS);
    }
}
#endif
