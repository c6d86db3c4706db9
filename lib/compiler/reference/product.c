/* The matrix product, on which calibration spends most of its time, and the nodes that are one. */
#include "lib/compiler/reference/evaluators.h"
#include "ops/core/mingw.h"

#include <string.h>

enum {
    MOST_TILE_ROWS = 8,
    MOST_TILE_COLUMNS = 16,
    /* What a thread takes at a time. */
    BLOCK_ROWS = 256,
    BLOCK_COLUMNS = 64
};

/* `sum` multiplies `rows` rows of a by a panel of `columns` columns of b, interleaved. */
typedef struct tiling {
    size_t rows;
    size_t columns;
    void (*sum)(const double *const *a, const double *panel, size_t depth, double *tile);
} tiling;

static size_t at_most(size_t a, size_t b)
{
    return a < b ? a : b;
}

#ifdef __GNUC__
typedef double quad __attribute__((vector_size(32)));

static inline __attribute__((always_inline)) void
sum_quads(const double *const *a, const double *panel, size_t depth, double *tile)
{
    quad sums[4][2] = {{{0}}};
    for (size_t k = 0; k < depth; k++)
        for (size_t i = 0; i < 4; i++)
            for (size_t j = 0; j < 2; j++)
                sums[i][j] += ((const quad *)panel)[2 * k + j] * a[i][k];
    memcpy(tile, sums, sizeof sums);
}

static void sum_plain(const double *const *a, const double *panel, size_t depth, double *tile)
{
    sum_quads(a, panel, depth, tile);
}
#else
static void sum_plain(const double *const *a, const double *panel, size_t depth, double *tile)
{
    double sums[4][8] = {{0}};
    for (size_t k = 0; k < depth; k++)
        for (size_t i = 0; i < 4; i++)
            for (size_t j = 0; j < 8; j++)
                sums[i][j] += panel[8 * k + j] * a[i][k];
    memcpy(tile, sums, sizeof sums);
}
#endif

#if defined(__x86_64__) && defined(__GNUC__)
__attribute__((target("avx2"))) static void sum_avx2(const double *const *a, const double *panel,
                                                     size_t depth, double *tile)
{
    sum_quads(a, panel, depth, tile);
}

__attribute__((target("avx512f"))) static void
sum_avx512(const double *const *a, const double *panel, size_t depth, double *tile)
{
    typedef double octet __attribute__((vector_size(64)));
    octet sums[8][2] = {{{0}}};
    for (size_t k = 0; k < depth; k++)
        for (size_t i = 0; i < 8; i++)
            for (size_t j = 0; j < 2; j++)
                sums[i][j] += ((const octet *)panel)[2 * k + j] * a[i][k];
    memcpy(tile, sums, sizeof sums);
}
#endif

static tiling fastest_tiling(void)
{
#if defined(__x86_64__) && defined(__GNUC__)
    if (__builtin_cpu_supports("avx512f"))
        return (tiling){8, 16, sum_avx512};
    if (__builtin_cpu_supports("avx2"))
        return (tiling){4, 8, sum_avx2};
#endif
    return (tiling){4, 8, sum_plain};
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

/* Rows `first` to `end` - 1 by one panel, from `column`. Rows past the end repeat the last. */
static void multiply_panel(const chm_product *p, const tiling *t, size_t first, size_t end,
                           size_t column, double *panel)
{
    const size_t width = at_most(t->columns, p->columns - column);
    const double *b = p->b + column * p->depth;
    for (size_t k = 0; k < p->depth; k++)
        for (size_t j = 0; j < width; j++)
            panel[k * t->columns + j] = b[j * p->depth + k];
    for (size_t row = first; row < end; row += t->rows) {
        const double *a[MOST_TILE_ROWS];
        double tile[MOST_TILE_ROWS * MOST_TILE_COLUMNS];
        for (size_t i = 0; i < t->rows; i++)
            a[i] = p->a + at_most(row + i, end - 1) * p->depth;
        t->sum(a, panel, p->depth, tile);
        for (size_t i = 0; i < at_most(t->rows, end - row); i++)
            store(p, row + i, column, tile + i * t->columns, width);
    }
}

static size_t blocks_across(const chm_product *p)
{
    return (p->columns + BLOCK_COLUMNS - 1) / BLOCK_COLUMNS;
}

static void multiply_blocks(chm_job *job, void *product, size_t first, size_t end)
{
    const chm_product *p = product;
    const tiling t = fastest_tiling();
    double *panel = chm_alloc(job, p->depth, t.columns * sizeof *panel);
    for (size_t block = first; block < end; block++) {
        const size_t row = block / blocks_across(p) * BLOCK_ROWS;
        const size_t left = block % blocks_across(p) * BLOCK_COLUMNS;
        const size_t right = at_most(left + BLOCK_COLUMNS, p->columns);
        for (size_t column = left; column < right; column += t.columns)
            multiply_panel(p, &t, row, at_most(row + BLOCK_ROWS, p->rows), column, panel);
    }
}

void chm_compute_product(chm_job *job, const chm_product *p)
{
    if (p->rows == 1) {
        multiply_row(p);
        return;
    }
    const size_t blocks = (p->rows + BLOCK_ROWS - 1) / BLOCK_ROWS * blocks_across(p);
    const double macs = (double)at_most(p->rows, BLOCK_ROWS) *
                        (double)at_most(p->columns, BLOCK_COLUMNS) * (double)p->depth;
    chm_parallel(job, blocks, macs * CHM_MAC_NANOSECONDS, multiply_blocks, (void *)p);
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
