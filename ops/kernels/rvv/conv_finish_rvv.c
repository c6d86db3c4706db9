/* Requantisation for all convolutions. A vector of channels goes down the block's pixels. */
#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/conv_rvv.h"

typedef enum rvv_rule {
    RVV_NATIVE,
    RVV_TFLITE,
    RVV_TFLITE_CLAMPED /* where the rounding of negative ties cannot show */
} rvv_rule;

/* int8 or int16 results of shifts from 33 to 62, where a high product and a narrowing shift do. */
CHM_INLINE void rvv_finish_short(const chm_block *block, size_t channel, vuint8m1_t shifts,
                                 rvv_rule rule, uint32_t size, size_t vl)
{
    const chm_conv_params *p = block->params;
    int16_t zero = (int16_t)p->output_zero;
    int16_t low = (int16_t)(p->low - zero), high = (int16_t)(p->high - zero);
    vint32m4_t multipliers = rvv_words(block->multipliers + channel, vl);
    vuint16m2_t right = __riscv_vwsubu_vx(shifts, rule == RVV_NATIVE ? 32 : 31, vl);
    size_t pitch = block->pitch, output_pitch = block->output_pitch, at = channel;
    void *output = block->output;
    const int32_t *sums = block->sums + channel;
    for (size_t left = block->pixels; left; left--, sums += pitch, at += output_pitch) {
        vint32m4_t x = rvv_words(sums, vl);
        x = rule == RVV_NATIVE ? __riscv_vmulh(x, multipliers, vl)
                               : __riscv_vsmul(x, multipliers, RVV_NEAREST, vl);
        if (rule == RVV_TFLITE)
            x = __riscv_vadd(x, __riscv_vsra(x, 31, vl), vl);
        vint16m2_t y = __riscv_vnclip(x, right, RVV_NEAREST, vl);
        y = __riscv_vadd(__riscv_vmin(__riscv_vmax(y, low, vl), high, vl), zero, vl);
        rvv_put_halfwords(output, size, at, y, vl);
    }
}

static void rvv_finish_any(const chm_block *block, size_t channel, size_t vl)
{
    const chm_block b = *block;
    int32_t zero = b.params->output_zero, low = b.params->low, high = b.params->high;
    bool tflite = b.params->tflite;
    vint32m4_t multipliers = rvv_words(b.multipliers + channel, vl);
    vuint32m4_t shifts =
        __riscv_vzext_vf4(__riscv_vand(__riscv_vle8_v_u8m1(b.shifts + channel, vl), 63, vl), vl);
    for (size_t pixel = 0; pixel < b.pixels; pixel++) {
        vint32m4_t x = rvv_words(b.sums + pixel * b.pitch + channel, vl);
        x = tflite ? rvv_rescale_tflite(x, multipliers, shifts, vl)
                   : __riscv_vnclip(__riscv_vwmul(x, multipliers, vl), shifts, RVV_NEAREST, vl);
        x = rvv_bound(__riscv_vsadd(x, zero, vl), low, high, vl);
        rvv_put_words(b.output, b.output_size, pixel * b.output_pitch + channel, x, vl);
    }
}

void chm_finish_rvv(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    for (size_t channel = 0, vl; channel < block->channels; channel += vl) {
        vl = rvv_next(block->channels - channel);
        vuint8m1_t shifts = __riscv_vle8_v_u8m1(block->shifts + channel, vl);
        vbool8_t unusual = __riscv_vmsgtu(__riscv_vsub(shifts, 33, vl), 62 - 33, vl);
        if (__riscv_vfirst(unusual, vl) >= 0 || block->output_size > (p->tflite ? 1 : 2))
            rvv_finish_any(block, channel, vl);
        else if (block->output_size == 2)
            rvv_finish_short(block, channel, shifts, RVV_NATIVE, 2, vl);
        else if (!p->tflite)
            rvv_finish_short(block, channel, shifts, RVV_NATIVE, 1, vl);
        else if (chm_ties_matter(p))
            rvv_finish_short(block, channel, shifts, RVV_TFLITE, 1, vl);
        else
            rvv_finish_short(block, channel, shifts, RVV_TFLITE_CLAMPED, 1, vl);
    }
}
#endif
