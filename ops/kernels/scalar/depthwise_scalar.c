/* A window's taps are listed as distances from its corner, and serve all of the block's channels.
 * Windows that lie inside the image share one list. In the others, padding is a tap like any
 * other. */
#include "ops/core/assembly.h"
#include "ops/kernels/scalar/scalar.h"

#if CHM_ANY_SCALAR
enum {
    MOST_SCALAR_TAPS = 49
};

/* The assembly knows these fields by their order. */
typedef struct scalar_window {
    uintptr_t corner; /* which may be outside the image */
    const int8_t *weights;
    const uintptr_t *taps;
    const uintptr_t *taps_end;
    const int32_t *bias;
    int32_t *sums;
    const int32_t *bias_end;
} scalar_window;

#if CHM_THUMB1
/* Four channels at a time, with their sums in r8 to r11. From `taps` on, the fields that are not in
 * registers are on the stack:   0 taps   4 bias   8 sums   12 bias_end */
CHM_ASSEMBLY static void sum_window_scalar(CHM_IN_REGISTER const scalar_window *window)
{
    __asm__(".syntax unified\n"
            "    push {r4-r7, lr}\n"
            "    mov r4, r8\n   mov r5, r9\n   mov r6, r10\n   mov r7, r11\n"
            "    push {r4-r7}\n"
            "    movs r4, r0\n"
            "    ldm r4!, {r0-r3}\n"
            "    ldm r4, {r4-r6}\n"
            "    push {r2, r4-r6}\n"

            "1:  ldm r4!, {r2, r5-r7}\n"
            "    str r4, [sp, #4]\n"
            "    mov r8, r2\n   mov r9, r5\n   mov r10, r6\n   mov r11, r7\n"
            "    ldr r2, [sp, #0]\n"
            "2:  ldm r2!, {r4}\n"
            "    ldr r4, [r0, r4]\n"
            "    ldm r1!, {r5}\n"
            "    sxtb r6, r4\n   sxtb r7, r5\n   muls r6, r7\n   add r8, r6\n"
            "    asrs r6, r4, #24\n   asrs r7, r5, #24\n   muls r6, r7\n   add r11, r6\n"
            "    rev16 r4, r4\n   rev16 r5, r5\n"
            "    sxtb r6, r4\n   sxtb r7, r5\n   muls r6, r7\n   add r9, r6\n"
            "    asrs r6, r4, #24\n   asrs r7, r5, #24\n   muls r6, r7\n   add r10, r6\n"
            "    cmp r2, r3\n"
            "    bne 2b\n"
            "    ldr r4, [sp, #8]\n"
            "    mov r2, r8\n   mov r5, r9\n   mov r6, r10\n   mov r7, r11\n"
            "    stm r4!, {r2, r5-r7}\n"
            "    str r4, [sp, #8]\n"
            "    adds r0, #4\n"
            "    ldr r4, [sp, #4]\n"
            "    ldr r5, [sp, #12]\n"
            "    cmp r4, r5\n"
            "    bne 1b\n"

            "    add sp, #16\n"
            "    pop {r4-r7}\n"
            "    mov r8, r4\n   mov r9, r5\n   mov r10, r6\n   mov r11, r7\n"
            "    pop {r4-r7, pc}\n");
}
#else
CHM_INLINE void sum_window_scalar(const scalar_window *window)
{
    scalar_window w = *window;
    for (; w.bias != w.bias_end; w.bias += 4, w.sums += 4, w.corner += 4) {
        uint32_t sums[4];
#pragma GCC unroll 4
        for (size_t c = 0; c < 4; c++)
            sums[c] = (uint32_t)w.bias[c];
        for (const uintptr_t *tap = w.taps; tap != w.taps_end; tap++, w.weights += 4) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            const int8_t *x = (const int8_t *)(w.corner + *tap);
#pragma GCC unroll 4
            for (size_t c = 0; c < 4; c++)
                sums[c] += (uint32_t)(x[c] * w.weights[c]);
        }
#pragma GCC unroll 4
        for (size_t c = 0; c < 4; c++)
            w.sums[c] = (int32_t)sums[c];
    }
}
#endif

/* In the order of the weights: down each column. Returns whether all are inside the image. */
static bool list_taps_scalar(uintptr_t *taps, const chm_conv_params *p, uint32_t top, uint32_t left,
                             uintptr_t padding)
{
    const uint32_t down = p->dilation[0], height = p->in[0], bottom = top + p->size[0] * down;
    const uintptr_t row_bytes = (uintptr_t)down * p->in[1] * p->channels;
    bool whole = true;
    for (uint32_t x = left, n = p->size[1]; n; n--, x += p->dilation[1]) {
        const uint32_t inside = x < p->in[1] ? height : 0;
        uintptr_t tap = (uintptr_t)(x - left) * p->channels;
        for (uint32_t y = top; y != bottom; y += down, tap += row_bytes) {
            if (y < inside) {
                *taps++ = tap;
            } else {
                *taps++ = padding;
                whole = false;
            }
        }
    }
    return whole;
}

CHM_INLINE bool window_is_inside(const chm_conv_params *p, int axis, uint32_t start)
{
    return start < p->in[axis] && start + (p->size[axis] - 1) * p->dilation[axis] < p->in[axis];
}

CHM_OWN_FRAME static void slide_any_window(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    uintptr_t taps[MOST_SCALAR_TAPS];
    uint32_t padding[CHM_BLOCK_CHANNELS / 4];
    for (size_t i = 0; i < CHM_BLOCK_CHANNELS / 4; i++)
        padding[i] = (uint8_t)p->input_zero * 0x01010101U;
    scalar_window w = {0,
                       block->weights,
                       taps,
                       taps + block->depth,
                       block->bias,
                       block->sums,
                       block->bias + block->pitch};
    bool listed = false; /* for windows inside the image */
    for (uint32_t row = 0; row < block->rows; row++) {
        const uint32_t top = (uint32_t)block->top + row * p->stride[0];
        const bool rows_inside = window_is_inside(p, 0, top);
        uint32_t left = (uint32_t)block->left;
        w.corner = (uintptr_t)block->input + (top * p->in[1] + left) * p->channels;
        for (uint32_t n = block->columns; n; n--, left += p->stride[1]) {
            if (!listed || !rows_inside || !window_is_inside(p, 1, left))
                listed = list_taps_scalar(taps, p, top, left, (uintptr_t)padding - w.corner);
            sum_window_scalar(&w);
            w.corner += p->stride[1] * p->channels;
            w.sums += block->pitch;
        }
    }
}

static void depthwise_slide_scalar(const chm_block *block)
{
    bool unaligned = CHM_THUMB1 && ((uintptr_t)block->input | block->params->channels) % 4 != 0;
#if CHM_RV32
    if (chm_slide_3x3_rv32(block))
        return;
#endif
    if (block->depth > MOST_SCALAR_TAPS || block->channels % 4 != 0 || unaligned)
        chm_depthwise_portable.slide(block);
    else
        slide_any_window(block);
}

const chm_conv_kernels chm_depthwise_scalar = {
    .tiling = CHM_TILING_GENERIC,
    .needs_aligned_weights = CHM_THUMB1,
    .slide = depthwise_slide_scalar,
    .finish = chm_finish_scalar,
};
#endif
