#include "ops/product/dense.h"
#include "test/kernels/draws.h"

static chm_tiling draw_dense_tiling(trial *t, bool typical)
{
    static const chm_tiling tilings[] = {CHM_TILING_ARM64, CHM_TILING_CORTEX_M55,
                                         CHM_TILING_CORTEX_M4, CHM_TILING_GENERIC};
    if (typical || !draw_one_in(t, 3))
        return tilings[CHM_HOST ? 0 : CHM_ARM_MVE ? 1 : CHM_ARM_DSP ? 2 : 3];
    if (draw_one_in(t, 4))
        return (chm_tiling){1U << draw_size(t, 0, 4), 1U << draw_size(t, 0, 4), 0,
                            draw_size(t, 1, 2)};
    return tilings[draw_size(t, 0, 3)];
}

static void draw_dense_shape(trial *t, chm_dense_params *p)
{
    bool deep = draw_one_in(t, 10);
    p->rows = draw_one_in(t, 5) ? 1 : draw_size(t, 1, deep ? 5 : 60);
    p->depth = draw_one_in(t, 3) ? 16U << draw_size(t, 0, 4) : draw_size(t, 1, deep ? 2200 : 200);
    p->filters = draw_one_in(t, 4) ? 64 : draw_size(t, 1, deep ? 30 : 150);
    p->rotation = draw_one_in(t, 5) ? 1 : 16U << draw_size(t, 0, 3);
    p->input_planes = draw_size(t, 1, 2);
    p->weight_planes = draw_size(t, 1, 2);
    p->lane_rows = draw_size(t, 1, 50);
    p->step_filters = p->tiling.channels * draw_size(t, 1, 9);
    p->lane_filters = p->step_filters * draw_size(t, 1, 3);
}

/* Mostly scalings that keep results in range, so that a wrong sum shows; but also any at all. */
static uint32_t draw_dense_output(trial *t, chm_dense_params *p, bool typical)
{
    chimera_type type = typical ? CHIMERA_INT16 : draw_signed_type(t);
    bool wild = !typical && draw_one_in(t, 4);
    int32_t bits = 8 * (int32_t)chm_type_size(type);
    p->most = INT32_MAX >> (32 - bits);
    p->least = !typical && draw_one_in(t, 4) ? 0 : -p->most - 1;
    p->drop = draw_size(t, 0, wild ? 31 : 1);
    p->guard = draw_size(t, 0, wild ? 31 : 2);
    p->shift = wild ? draw_between(t, -64, 64) : 33 - bits + draw_between(t, -4, 4);
    draw_operand(t, CHM_DENSE_Y, type, (size_t)p->rows * p->filters);
    draw_operand(t, CHM_DENSE_MULTIPLIERS, CHIMERA_INT32, p->filters);
    int32_t *biases = draw_operand(t, CHM_DENSE_BIASES, CHIMERA_INT32, p->filters);
    for (uint32_t i = 0; !wild && i < p->filters; i++)
        biases[i] >>= 33 - bits;
    return chm_type_size(type);
}

static void draw_dense_weights(trial *t, const chm_dense_params *p, bool with_totals)
{
    size_t depth = chm_dense_depth(p), across = p->tiling.channels;
    size_t filters = (size_t)p->weight_planes * chm_whole_tiles(p->filters, across);
    const int8_t *weights = draw_operand(t, CHM_DENSE_WEIGHTS, CHIMERA_INT8, filters * depth);
    if (!with_totals)
        return;
    int32_t *totals = draw_operand(t, CHM_DENSE_TOTALS, CHIMERA_INT32, filters);
    chm_memset(totals, 0, filters * sizeof *totals);
    for (size_t i = 0; i < filters * depth; i++)
        totals[i / (across * depth) * across + i / p->tiling.depth % across] -= 128 * weights[i];
}

static void draw_dense(trial *t, bool typical)
{
    chm_dense_params *p = draw_params(t, sizeof *p);
    *p = (chm_dense_params){.rows = 161,
                            .depth = 256,
                            .filters = 256,
                            .rotation = 128,
                            .input_planes = 1,
                            .weight_planes = 1,
                            .weight_bits = 8,
                            .lane_rows = 2 * (CHM_HOST ? 24 : 12),
                            .lane_filters = 256,
                            .step_filters = 256,
                            .tiling = draw_dense_tiling(t, typical)};
    if (!typical)
        draw_dense_shape(t, p);
    int16_t *x = draw_operand(t, CHM_DENSE_X, CHIMERA_INT16, (size_t)p->rows * p->depth);
    draw_operand(t, CHM_DENSE_GAINS, CHIMERA_INT16, chm_dense_depth(p));
    int32_t *centres = draw_operand(t, CHM_DENSE_CENTRES, CHIMERA_INT32, chm_dense_depth(p));
    /* Rows of very different sizes, and some of zeros. */
    if (!typical && draw_one_in(t, 2)) {
        chm_memset(centres, 0, chm_dense_depth(p) * sizeof *centres);
        for (size_t i = 0; i < (size_t)p->rows * p->depth; i++)
            x[i] = (int16_t)(x[i] / (1 << i / p->depth * 5 % 17));
    }
    draw_dense_weights(t, p, typical || !draw_one_in(t, 6));
    uint32_t row_bytes = p->filters * draw_dense_output(t, p, typical), lag = 0;
    for (uint32_t row = 0; row < p->rows; row += p->lane_rows) {
        uint32_t read = row * p->depth * sizeof *x;
        lag = chm_max(lag + read, chm_min(row + p->lane_rows, p->rows) * row_bytes) - read;
    }
    draw_trailing(t, CHM_DENSE_X, lag);
    draw_work(t, p->rows * p->depth * p->filters);
}

const subject dense_subject = {"dense", &chimera_op_dense, draw_dense};
