/* Panels have groups of 1, so each of their rows is a vector. */
#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/attention/precise_kernels.h"
#include "ops/kernels/rvv/attention_rvv.h"

static void precise_pack_keys_rvv(const chm_panel_source *keys, int16_t *panel)
{
    const chm_panel_source k = *keys;
    for (size_t d = 0; d < k.length; d++)
        __riscv_vse16(panel + d * CHM_PANEL,
                      __riscv_vlse16_v_i16m2(k.x + d, (ptrdiff_t)(2 * k.pitch), k.rows), k.rows);
}

static void precise_pack_values_rvv(const chm_panel_source *values, int16_t *panel)
{
    const chm_panel_source v = *values;
    for (size_t j = 0; j < v.rows; j++)
        __riscv_vse16(panel + j * CHM_PANEL, rvv_halfwords_of(v.x, 2, j * v.pitch, v.length),
                      v.length);
}

CHM_INLINE void rvv_put_panel_row(const chm_panel_product *p, size_t row, size_t panel,
                                  vint32m4_t sums)
{
    if (row >= p->rows)
        return;
    int32_t *c = p->c + row * p->c_pitch + panel * CHM_PANEL;
    sums = __riscv_vsra(sums, p->shifts[row], CHM_PANEL);
    if (p->adds)
        sums = __riscv_vadd(sums, rvv_words(c, CHM_PANEL), CHM_PANEL);
    __riscv_vse32(c, sums, CHM_PANEL);
}

/* Four rows at a time. The last stands in for any that are missing. */
static void precise_multiply_rvv(const chm_panel_product *product)
{
    const chm_panel_product p = *product;
    for (size_t row = 0; row < p.rows; row += 4) {
        const int16_t *x[4];
        for (size_t i = 0; i < 4; i++)
            x[i] = p.a + (row + i < p.rows ? row + i : p.rows - 1) * p.a_pitch;
        for (size_t panel = 0; panel < p.panels; panel++) {
            vint32m4_t a = rvv_repeat(0, CHM_PANEL), b = a, c = a, d = a;
#pragma GCC unroll 4
            for (size_t k = 0; k < p.depth; k++) {
                vint16m2_t w =
                    rvv_halfwords_of(p.b, 2, panel * p.b_pitch + k * CHM_PANEL, CHM_PANEL);
                a = __riscv_vwmacc(a, x[0][k], w, CHM_PANEL);
                b = __riscv_vwmacc(b, x[1][k], w, CHM_PANEL);
                c = __riscv_vwmacc(c, x[2][k], w, CHM_PANEL);
                d = __riscv_vwmacc(d, x[3][k], w, CHM_PANEL);
            }
            rvv_put_panel_row(&p, row, panel, a);
            rvv_put_panel_row(&p, row + 1, panel, b);
            rvv_put_panel_row(&p, row + 2, panel, c);
            rvv_put_panel_row(&p, row + 3, panel, d);
        }
    }
}

static int32_t precise_score_rvv(int32_t *scores, const int32_t *mask, size_t count, uint32_t shift)
{
    vint32m1_t top = __riscv_vmv_s_x_i32m1(CHM_HIDDEN_SCORE, 1);
    for (size_t j = 0, vl; j < count; j += vl) {
        vl = rvv_next(count - j);
        vint32m4_t s = __riscv_vsra(rvv_words(scores + j, vl), shift, vl);
        if (mask) {
            vint32m4_t m = rvv_words(mask + j, vl);
            s = __riscv_vadd(s, __riscv_vmin(m, CHM_MASK_LIMIT, vl), vl);
            s = __riscv_vmerge(s, CHM_HIDDEN_SCORE, __riscv_vmsle(m, -CHM_MASK_LIMIT, vl), vl);
        }
        __riscv_vse32(scores + j, s, vl);
        top = __riscv_vredmax(s, top, vl);
    }
    return __riscv_vmv_x(top);
}

static uint32_t precise_exponentiate_rvv(const int32_t *scores, size_t count, int32_t top,
                                         int16_t *weights)
{
    vint32m1_t sum = __riscv_vmv_s_x_i32m1(0, 1);
    for (size_t j = 0, vl; j < count; j += vl) {
        vl = rvv_next(count - j);
        vint16m2_t e = rvv_exponentials(__riscv_vrsub(rvv_words(scores + j, vl), top, vl), 0, vl);
        __riscv_vse16(weights + j, e, vl);
        sum = __riscv_vwredsum(e, sum, vl);
    }
    return (uint32_t)__riscv_vmv_x(sum);
}

static uint32_t precise_scale_weights_rvv(int16_t *weights, size_t count, int32_t gain)
{
    vint32m1_t sum = __riscv_vmv_s_x_i32m1(0, 1);
    for (size_t j = 0, vl; j < count; j += vl) {
        vl = rvv_next(count - j);
        vint16m2_t w =
            __riscv_vsmul(rvv_halfwords_of(weights, 2, j, vl), (int16_t)gain, RVV_NEAREST, vl);
        __riscv_vse16(weights + j, w, vl);
        sum = __riscv_vwredsum(w, sum, vl);
    }
    return (uint32_t)__riscv_vmv_x(sum);
}

const chm_precise_kernels chm_precise_rvv = {
    .rotate = chm_rotate_rvv,
    .pack_keys = precise_pack_keys_rvv,
    .pack_values = precise_pack_values_rvv,
    .scale_query = chm_scale_query_portable,
    .multiply = precise_multiply_rvv,
    .score = precise_score_rvv,
    .exponentiate = precise_exponentiate_rvv,
    .scale_weights = precise_scale_weights_rvv,
};
#endif
