/* The product of tile.h, with each tile rounded while it is in registers. */
#include "ops/kernels/dsp/dsp.h"
#include "ops/kernels/helium/conv_helium.h"

#if CHM_ARM_MVE
#include "ops/kernels/helium/tile.h"

/* The assembly knows these fields by their order. */
typedef struct fused_product_helium {
    const int32_t *bias;
    const int32_t *multipliers;
    const uint8_t *shifts;
    uint32_t rounding;
    int32_t zero;
    const int32_t *bias_end;
    const int8_t *weights;
    const int8_t *rows;
    const int8_t *rows_end;
    uint32_t depth;
    int8_t *output;
    uint32_t output_pitch;
    int32_t low;
    int32_t high;
} fused_product_helium;

/* A step multiplies three rows by two columns, once the pointers have moved by `across` and
 * `down`. It takes the rows in the order of its arguments, each with the registers of its sums.
 * The second pass starts with the row that the first left in q2. */
#define DEFINE_STEP                                                                                \
    ".macro step op, across, down, load, a, a0, a1, b, b0, b1, c, c0, c1\n"                        \
    "    vldrb.8 q0, [r12, #\\across]!\n"                                                          \
    "    .if \\load\n"                                                                             \
    "    vldrb.8 q2, [\\a, #\\down]!\n"                                                            \
    "    .endif\n"                                                                                 \
    "    \\op \\a0, q0, q2\n"                                                                      \
    "    vldrb.8 q1, [r12, #32]\n"                                                                 \
    "    \\op \\a1, q1, q2\n"                                                                      \
    "    vldrb.8 q2, [\\b, #\\down]!\n"                                                            \
    "    \\op \\b0, q0, q2\n"                                                                      \
    "    \\op \\b1, q1, q2\n"                                                                      \
    "    vldrb.8 q2, [\\c, #\\down]!\n"                                                            \
    "    \\op \\c0, q0, q2\n"                                                                      \
    "    \\op \\c1, q1, q2\n"                                                                      \
    ".endm\n"

/* Two passes. The first step of each starts its sums afresh. */
#define MULTIPLY_TILE                                                                              \
    "    step vmladav.s8, 48, 0, 1, r1, r0, r2, r3, r4, r6, r5, r8, r10\n"                         \
    "    wls lr, r11, 4f\n"                                                                        \
    "3:  step vmladava.s8, 64, 16, 1, r1, r0, r2, r3, r4, r6, r5, r8, r10\n"                       \
    "    le lr, 3b\n"                                                                              \
    "4:  vmov q3[2], q3[0], r0, r2\n"                                                              \
    "    vmov q4[2], q4[0], r4, r6\n"                                                              \
    "    vmov q5[2], q5[0], r8, r10\n"                                                             \
    "    step vmladav.s8, 16, 0, 0, r5, r8, r10, r3, r4, r6, r1, r0, r2\n"                         \
    "    wls lr, r11, 6f\n"                                                                        \
    "5:  step vmladava.s8, -64, -16, 1, r1, r0, r2, r3, r4, r6, r5, r8, r10\n"                     \
    "    le lr, 5b\n"                                                                              \
    "6:  vmov q3[3], q3[1], r0, r2\n"                                                              \
    "    vmov q4[3], q4[1], r4, r6\n"                                                              \
    "    vmov q5[3], q5[1], r8, r10\n"

/* Rows at r1, r3 and r5, weights at r12, and results at r7, which are r9 apart. r11 counts the
 * steps after the first. The tile is in q3 to q5 and the limits in q6 and q7. On the stack are the
 * product's first three fields, which move on from tile to tile, and then:
 *
 *     12 rounding   16 zero   20 bias_end   24 the product */
CHM_ASSEMBLY static void
multiply_and_round_helium(CHM_IN_REGISTER const fused_product_helium *product)
{
    __asm__(".syntax unified\n" DEFINE_STEP "    vpush {d8-d15}\n"
            "    push {r0, r4-r11, lr}\n"
            "    ldrd r1, r2, [r0, #48]\n"
            "    vdup.32 q6, r1\n"
            "    vdup.32 q7, r2\n"
            "    ldrd r7, r9, [r0, #40]\n"
            "    ldr r1, [r0, #28]\n"
            "    ldr r8, [r0, #36]\n"
            "    lsr r11, r8, #4\n"
            "    sub r11, #1\n"

            "1:  ldm r0, {r0, r2-r6, r12}\n" /* three rows */
            "    push {r0, r2-r6}\n"
            "    sub r12, #48\n"
            "    add r3, r1, r8\n"
            "    add r5, r3, r8\n"

            "2:" MULTIPLY_TILE

            "    ldm sp, {r0, r2, r4, r6, r8, r10}\n"
            "    vldrw.32 q0, [r0], #16\n"
            "    .irp row, q3, q4, q5\n"
            "    vadd.i32 \\row, \\row, q0\n"
            "    .endr\n"
            "    vldrw.32 q0, [r2], #16\n"
            "    vmov.i32 q2, #31\n"
            "    vldrb.u32 q1, [r4], #4\n"
            "    vsub.i32 q1, q2, q1\n"
            "    stm sp, {r0, r2, r4}\n"
            "    cbnz r6, 8f\n"
            "    .irp row, q3, q4, q5\n"
            "    vqrdmulh.s32 \\row, \\row, q0\n"
            "    .endr\n"
            "7:  .irp row, q3, q4, q5\n"
            "    vrshl.s32 \\row, \\row, q1\n"
            "    vadd.i32 \\row, \\row, r8\n"
            "    vmax.s32 \\row, \\row, q6\n"
            "    vmin.s32 \\row, \\row, q7\n"
            "    .endr\n"
            "    add r2, r7, r9\n"
            "    vstrb.32 q3, [r7], #4\n"
            "    vstrb.32 q4, [r2]\n"
            "    add r2, r9\n"
            "    vstrb.32 q5, [r2]\n"
            "    add r12, r12, r11, lsl #6\n"
            "    cmp r0, r10\n"
            "    bne 2b\n"
            "    b 10f\n"

            "8:  cmp r6, #1\n" /* CHM_HELIUM_NATIVE */
            "    bne 9f\n"
            "    .irp row, q3, q4, q5\n"
            "    vqdmulh.s32 \\row, \\row, q0\n"
            "    .endr\n"
            "    b 7b\n"
            "9:  .irp row, q3, q4, q5\n"
            "    vqrdmulh.s32 \\row, \\row, q0\n"
            "    vshr.s32 q2, \\row, #31\n"
            "    vadd.i32 \\row, \\row, q2\n"
            "    .endr\n"
            "    b 7b\n"

            "10: add sp, #24\n"
            "    ldr r0, [sp]\n"
            "    ldr r3, [r0]\n" /* back over the channels, and down a row from the last */
            "    sub r3, r10, r3\n"
            "    add r7, r2, r9\n"
            "    sub r7, r7, r3, lsr #2\n"
            "    adds r7, #4\n"
            "    ldrd r2, r8, [r0, #32]\n"
            "    add r1, r5, r8\n"
            "    cmp r1, r2\n"
            "    bne 1b\n"
            "    pop {r0, r4-r11, lr}\n"
            "    vpop {d8-d15}\n"
            "    bx lr\n"
            ".purgem step\n");
}

static void fuse_whole_tiles(const chm_block *block, size_t pixels)
{
    const chm_conv_params *p = block->params;
    multiply_and_round_helium(&(fused_product_helium){
        .bias = block->bias,
        .multipliers = block->multipliers,
        .shifts = block->shifts,
        .rounding = chm_helium_rounding_of(p),
        .zero = p->output_zero,
        .bias_end = block->bias + block->channels,
        .weights = block->weights,
        .rows = block->input,
        .rows_end = (const int8_t *)block->input + pixels * block->depth,
        .depth = block->depth,
        .output = block->output,
        .output_pitch = block->output_pitch,
        .low = p->low,
        .high = p->high,
    });
}

CHM_INLINE void fuse_lone_pixel(const chm_block *block, size_t pixel, bool tflite)
{
    const chm_conv_params *p = block->params;
    const int32x4_t low = vdupq_n_s32(p->low), high = vdupq_n_s32(p->high);
    const int32_t zero = p->output_zero, *bias = block->bias, *multipliers = block->multipliers;
    const size_t depth = block->depth;
    const int8_t *x = (const int8_t *)block->input + pixel * depth, *w = block->weights;
    const uint8_t *shifts = block->shifts;
    int8_t *output = (int8_t *)block->output + pixel * block->output_pitch;
    for (const int32_t *end = bias + block->channels; bias != end; bias += 4) {
        int32x4_t sums = chm_helium_lone_product(vld1q_s32(bias), x, w, depth / CHM_HELIUM_BYTES);
        if (tflite) {
            sums = vqrdmulhq_s32(sums, vld1q_s32(multipliers));
            sums = chm_v_add(sums, sums >> 31);
        } else {
            sums = vqdmulhq_s32(sums, vld1q_s32(multipliers));
        }
        sums = vrshlq_s32(sums, 31 - (int32x4_t)vldrbq_u32(shifts));
        vstrbq_s32(output, chm_v_bound(sums + zero, low, high));
        w += 4 * depth;
        multipliers += 4;
        shifts += 4;
        output += 4;
    }
}

void chm_conv_fused_helium(const chm_block *block)
{
    size_t pixel = block->pixels - block->pixels % CHM_HELIUM_ROWS;
    if (pixel)
        fuse_whole_tiles(block, pixel);
    for (; pixel < block->pixels; pixel++) {
        if (block->params->tflite)
            fuse_lone_pixel(block, pixel, true);
        else
            fuse_lone_pixel(block, pixel, false);
    }
}
#endif
