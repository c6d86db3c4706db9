/* The matrix product, on which calibration spends most of its time, and the nodes that are one. */
#include "lib/compiler/reference/evaluators.h"

#include <string.h>

enum {
    TILE_ROWS = 4,
    TILE_COLUMNS = 8
};

typedef double quad __attribute__((vector_size(32)));

static size_t at_most(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* `panel` holds TILE_COLUMNS columns of b, interleaved. Rows past the end repeat the last. */
static inline __attribute__((always_inline)) void sum_tile(const chm_product *p, size_t row,
                                                           const quad *panel, double *tile)
{
    const size_t last = p->rows - 1, depth = p->depth;
    const double *a0 = p->a + row * depth, *a1 = p->a + at_most(row + 1, last) * depth;
    const double *a2 = p->a + at_most(row + 2, last) * depth;
    const double *a3 = p->a + at_most(row + 3, last) * depth;
    quad l0 = {0}, l1 = {0}, l2 = {0}, l3 = {0}, r0 = {0}, r1 = {0}, r2 = {0}, r3 = {0};
    for (size_t k = 0; k < depth; k++) {
        const quad left = panel[2 * k], right = panel[2 * k + 1];
        l0 += left * a0[k];
        r0 += right * a0[k];
        l1 += left * a1[k];
        r1 += right * a1[k];
        l2 += left * a2[k];
        r2 += right * a2[k];
        l3 += left * a3[k];
        r3 += right * a3[k];
    }
    const quad sums[] = {l0, r0, l1, r1, l2, r2, l3, r3};
    memcpy(tile, sums, sizeof sums);
}

typedef void tile_kernel(const chm_product *p, size_t row, const quad *panel, double *tile);

static void sum_tile_plain(const chm_product *p, size_t row, const quad *panel, double *tile)
{
    sum_tile(p, row, panel, tile);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void sum_tile_avx2(const chm_product *p, size_t row,
                                                          const quad *panel, double *tile)
{
    sum_tile(p, row, panel, tile);
}
#endif

static tile_kernel *fastest_kernel(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return sum_tile_avx2;
#endif
    return sum_tile_plain;
}

static void store(const chm_product *p, size_t row, size_t column, const double *sums, size_t count)
{
    double *c = p->c + row * p->c_stride + column;
    for (size_t j = 0; j < count; j++)
        c[j] = p->bias ? sums[j] + p->bias[column + j] : sums[j];
}

/* One row does not repay interleaving b. Four sums at a time hide the latency of addition. */
static void multiply_row(const chm_product *p)
{
    for (size_t column = 0; column < p->columns; column += 4) {
        const double *b[4];
        double sums[4] = {0};
        for (size_t j = 0; j < 4; j++)
            b[j] = p->b + at_most(column + j, p->columns - 1) * p->depth;
        for (size_t k = 0; k < p->depth; k++)
            for (size_t j = 0; j < 4; j++)
                sums[j] += p->a[k] * b[j][k];
        store(p, 0, column, sums, at_most(4, p->columns - column));
    }
}

void chm_compute_product(chm_job *job, const chm_product *p)
{
    if (p->rows == 1) {
        multiply_row(p);
        return;
    }
    tile_kernel *const kernel = fastest_kernel();
    double *panel = chm_alloc(job, p->depth, TILE_COLUMNS * sizeof *panel);
    for (size_t column = 0; column < p->columns; column += TILE_COLUMNS) {
        const size_t width = at_most(TILE_COLUMNS, p->columns - column);
        for (size_t j = 0; j < width; j++)
            for (size_t k = 0; k < p->depth; k++)
                panel[k * TILE_COLUMNS + j] = p->b[(column + j) * p->depth + k];
        for (size_t row = 0; row < p->rows; row += TILE_ROWS) {
            double tile[TILE_ROWS * TILE_COLUMNS];
            kernel(p, row, (const quad *)panel, tile);
            for (size_t i = 0; i < at_most(TILE_ROWS, p->rows - row); i++)
                store(p, row + i, column, tile + i * TILE_COLUMNS, width);
        }
    }
    chm_release(panel);
}

void chm_evaluate_dense(chm_job *job, const chm_node *node, const double *const *in,
                        double *const *out)
{
    const int64_t *weights = node->inputs[1]->shape.dims;
    const size_t columns = (size_t)weights[0], rows = chm_count(node->outputs[0]) / columns;
    chm_compute_product(job, &(chm_product){in[0], in[1], in[2], out[0], rows, columns,
                                            (size_t)weights[1], columns});
}

void chm_evaluate_matmul(chm_job *job, const chm_node *node, const double *const *in,
                         double *const *out)
{
    const int64_t *a = node->inputs[0]->shape.dims, *b = node->inputs[1]->shape.dims;
    const size_t rows = (size_t)a[1], columns = (size_t)b[1], depth = (size_t)a[2];
    const size_t a_stride = a[0] > 1 ? rows * depth : 0, b_stride = b[0] > 1 ? columns * depth : 0;
    const size_t batches = chm_count(node->outputs[0]) / (rows * columns);
    for (size_t i = 0; i < batches; i++)
        chm_compute_product(job, &(chm_product){in[0] + i * a_stride, in[1] + i * b_stride, NULL,
                                                out[0] + i * rows * columns, rows, columns, depth,
                                                columns});
}
