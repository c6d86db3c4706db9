/* Subjects for REDUCE, POOL and MATMUL. */
#include "ops/product/matmul.h"
#include "ops/reduce/pool.h"
#include "ops/reduce/reduce.h"
#include "test/kernels/draws.h"

static void draw_reduce(trial *t, bool typical)
{
    chm_reduce_params *p = draw_params(t, sizeof *p);
    *p = (chm_reduce_params){
        .outer = 64, .length = 256, .inner = 1, .drop = 8, .narrowing = UNCHANGED};
    if (!typical) {
        bool long_lines = draw_one_in(t, 6);
        p->mode = draw_size(t, 0, CHM_REDUCE_MODES - 1);
        p->smallest = draw_size(t, 0, 1);
        p->inner = draw_one_in(t, 2) ? 1 : draw_size(t, 2, 40);
        p->outer = draw_size(t, 1, p->inner == 1 ? 40 : long_lines ? 1 : 6);
        p->length = draw_size(t, 1, long_lines ? 1200 : 70);
        p->zero = draw_word(t);
        p->drop = draw_size(t, 0, 12);
        p->narrowing = draw_narrowing(t);
    }
    uint32_t count = p->outer * p->length * p->inner;
    draw_operand(t, 0, typical ? CHIMERA_FX32 : draw_type(t), p->outer * p->inner);
    draw_operand(t, 1, typical ? CHIMERA_FX32 : draw_signed_type(t), count);
    draw_work(t, count);
}

static void draw_axis(trial *t, chm_pool_axis *axis)
{
    axis->length = draw_size(t, 1, 10);
    axis->outputs = draw_size(t, 1, 8);
    axis->taps = draw_size(t, 1, 4);
    axis->stride = draw_size(t, 1, 3);
    axis->dilation = draw_size(t, 1, 2);
    axis->before = draw_size(t, 0, 3);
    axis->counted_first = draw_size(t, 0, 3);
    axis->counted_end = draw_size(t, 0, 16);
}

static void draw_pool(trial *t, bool typical, chm_pool_mode mode)
{
    chm_pool_params *p = draw_params(t, sizeof *p);
    const chm_pool_axis halving = {32, 16, 2, 2, 1, 0, 0, 32};
    *p = (chm_pool_params){mode, 1, 64, halving, halving, 0, 0, TO_INT8};
    chimera_type type = typical ? CHIMERA_INT8 : draw_signed_type(t);
    if (!typical) {
        bool deep = draw_one_in(t, 16);
        p->batch = deep ? 1 : draw_size(t, 1, 2);
        p->channels = draw_size(t, 1, deep ? 600 : 70);
        draw_axis(t, &p->rows);
        draw_axis(t, &p->columns);
        p->drop = draw_size(t, 0, 4);
        p->zero = draw_word(t);
        p->narrowing = draw_narrowing(t);
    }
    if (mode == CHM_POOL_MAX && (typical || !draw_one_in(t, 4))) {
        p->narrowing.low = INT32_MIN >> (32 - 8 * chm_type_size(type));
        p->narrowing.high = ~p->narrowing.low;
    }
    uint32_t depth = p->batch * p->channels;
    draw_operand(t, 0, typical || mode == CHM_POOL_MAX ? type : draw_type(t),
                 depth * p->rows.outputs * p->columns.outputs);
    draw_operand(t, 1, type, depth * p->rows.length * p->columns.length);
    draw_work(t, depth * p->rows.length * p->columns.length);
}

static void draw_max_pool(trial *t, bool typical)
{
    draw_pool(t, typical, CHM_POOL_MAX);
}

static void draw_average_pool(trial *t, bool typical)
{
    draw_pool(t, typical,
              typical || draw_one_in(t, 2) ? CHM_POOL_AVERAGE : CHM_POOL_ROUNDED_AVERAGE);
}

static void draw_matmul(trial *t, bool typical, chimera_type type)
{
    chm_matmul_params *p = draw_params(t, sizeof *p);
    *p = (chm_matmul_params){{1, 1}, 64, 64, {.depth = 64, .trim = 3, .drop = 31}, 0, TO_INT8};
    uint32_t batch = typical ? 1 : draw_size(t, 1, 3);
    if (!typical) {
        for (int i = 0; i < 2; i++) {
            p->batches[i] = draw_one_in(t, 3) ? 1 : batch;
            p->dot.zeros[i] = draw_word(t);
        }
        p->rows = draw_size(t, 1, 20);
        p->columns = draw_size(t, 1, 40);
        p->dot.depth = draw_size(t, 1, 70);
        p->dot.trim = draw_size(t, 0, 8);
        p->dot.drop = draw_size(t, 20, 63);
        p->tflite = draw_one_in(t, 4);
        p->narrowing = draw_narrowing(t);
    }
    uint32_t outputs = chm_max(p->batches[0], p->batches[1]) * p->rows * p->columns;
    draw_operand(t, 0, typical ? type : draw_type(t), outputs);
    draw_operand(t, 1, type, p->batches[0] * p->rows * p->dot.depth);
    draw_operand(t, 2, type, p->batches[1] * p->columns * p->dot.depth);
    draw_work(t, outputs * p->dot.depth);
}

static void draw_matmul_int8(trial *t, bool typical)
{
    draw_matmul(t, typical, CHIMERA_INT8);
}

static void draw_matmul_fx32(trial *t, bool typical)
{
    draw_matmul(t, typical, CHIMERA_FX32);
}

const subject reduce_subject = {"reduce", &chimera_op_reduce, draw_reduce};
const subject pool_max_subject = {"pool_max", &chimera_op_pool, draw_max_pool};
const subject pool_average_subject = {"pool_average", &chimera_op_pool, draw_average_pool};
const subject matmul_int8_subject = {"matmul_int8", &chimera_op_matmul, draw_matmul_int8};
const subject matmul_fx32_subject = {"matmul_fx32", &chimera_op_matmul, draw_matmul_fx32};
