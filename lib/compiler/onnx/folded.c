/* Operators that no runtime op could run, since the shapes of most depend on the data. They are
 * computed at import. */
#include "lib/compiler/onnx/call.h"

#include <math.h>
#include <stdlib.h>

static chm_tensor *constant_input(const chm_onnx_call *c, size_t index)
{
    chm_tensor *x = chm_onnx_input(c, index);
    if (!x->data)
        chm_fail(c->job,
                 "it is supported only on constants; cut the model before it with --output");
    return x;
}

static chm_tensor *list_of(const chm_onnx_call *c, const double *values, size_t count)
{
    return chm_integer_constant(c->graph, CHM_SHAPE((int64_t)count), values);
}

/* In order, and counted through all of x. */
static chm_tensor *places_of_nonzeros(const chm_onnx_call *c, const chm_tensor *x)
{
    double *places = chm_folded_values(c->graph, chm_count(x));
    size_t found = 0;
    for (size_t i = 0, count = chm_count(x); i < count; i++)
        if (x->data[i] != 0)
            places[found++] = (double)i;
    return list_of(c, places, found);
}

static chm_tensor *import_nonzero(chm_onnx_call *c)
{
    const chm_tensor *x = constant_input(c, 0), *places = places_of_nonzeros(c, x);
    const size_t count = chm_count(places);
    double *indices = chm_folded_values(c->graph, (size_t)x->shape.rank * count);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const size_t inner = chm_span(&x->shape, axis + 1, x->shape.rank);
        for (size_t i = 0; i < count; i++) {
            const size_t index = (size_t)places->data[i] / inner % (size_t)x->shape.dims[axis];
            indices[(size_t)axis * count + i] = (double)index;
        }
    }
    c->results[0].type = CHM_ONNX_INT64;
    return chm_integer_constant(c->graph, CHM_SHAPE(x->shape.rank, (int64_t)count), indices);
}

/* The attribute `axis`; without one, x is flattened. */
static int axis_or_flatten(const chm_onnx_call *c, chm_tensor **x)
{
    if (!chm_onnx_find(c->attributes, "axis"))
        *x = chm_reshape(c->graph, *x, CHM_SHAPE((int64_t)chm_count(*x)));
    return chm_onnx_axis(c, chm_onnx_float(c, "axis", 0), (*x)->shape.rank);
}

static chm_tensor *import_compress(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const int axis = axis_or_flatten(c, &x);
    return chm_gather(c->graph, x, places_of_nonzeros(c, constant_input(c, 1)), axis);
}

/* ---- Unique ---- */

typedef struct slice {
    const double *values;
    size_t size;
    size_t index;
    size_t first; /* the index of the first slice that is equal */
} slice;

static int compare_values(const slice *a, const slice *b)
{
    for (size_t i = 0; i < a->size; i++) {
        const double x = isnan(a->values[i]) ? INFINITY : a->values[i];
        const double y = isnan(b->values[i]) ? INFINITY : b->values[i];
        if (x != y)
            return x < y ? -1 : 1;
    }
    return 0;
}

static int by_values(const void *left, const void *right)
{
    const slice *a = left, *b = right;
    const int order = compare_values(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static int by_first(const void *left, const void *right)
{
    const slice *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static chm_tensor *import_unique(chm_onnx_call *c)
{
    chm_tensor *x = constant_input(c, 0);
    const int axis = axis_or_flatten(c, &x);
    const chm_tensor *rows = chm_move_axis(c->graph, x, axis, 0);
    const size_t count = (size_t)x->shape.dims[axis], size = count ? chm_count(x) / count : 0;
    double *firsts = chm_folded_values(c->graph, 3 * count);
    double *groups = firsts + count, *sizes = groups + count;
    slice *all = chm_alloc(c->job, count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = (slice){rows->data + i * size, size, i, i};
    qsort(all, count, sizeof *all, by_values);
    for (size_t i = 1; i < count; i++)
        all[i].first = compare_values(&all[i - 1], &all[i]) ? all[i].index : all[i - 1].first;
    if (!chm_onnx_int(c, "sorted", 1))
        qsort(all, count, sizeof *all, by_first);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        found += i == 0 || all[i].first != all[i - 1].first;
        firsts[found - 1] = (double)all[i].first;
        groups[all[i].index] = (double)(found - 1);
        sizes[found - 1]++;
    }
    chm_release(all);
    chm_tensor *lists[] = {list_of(c, firsts, found), list_of(c, groups, count),
                           list_of(c, sizes, found)};
    for (size_t i = 1; i < c->result_count && i < 4; i++)
        c->results[i] = (chm_onnx_value){.tensor = lists[i - 1], .type = CHM_ONNX_INT64};
    return chm_gather(c->graph, x, lists[0], axis);
}

/* ---- Det ---- */

/* By elimination, which destroys the matrix. */
static double determinant(double *m, size_t n)
{
    double product = 1;
    for (size_t k = 0; k < n && product != 0; k++) {
        size_t pivot = k;
        for (size_t row = k; row < n; row++)
            pivot = fabs(m[row * n + k]) > fabs(m[pivot * n + k]) ? row : pivot;
        for (size_t i = 0; pivot != k && i < n; i++) {
            const double held = m[k * n + i];
            m[k * n + i] = m[pivot * n + i];
            m[pivot * n + i] = -held;
        }
        product *= m[k * n + k];
        for (size_t row = k + 1; row < n; row++)
            for (size_t i = k + 1; i < n; i++)
                m[row * n + i] -= m[row * n + k] / m[k * n + k] * m[k * n + i];
    }
    return product;
}

static chm_tensor *import_det(chm_onnx_call *c)
{
    enum {
        LARGEST = 64
    };
    const chm_tensor *x = constant_input(c, 0);
    chm_need_axis(c->job, x, 1);
    chm_shape shape = x->shape;
    shape.rank -= 2;
    const size_t n = (size_t)chm_last_dim(x), count = chm_span(&shape, 0, shape.rank);
    if (shape.dims[shape.rank] != chm_last_dim(x) || n > LARGEST)
        chm_fail(c->job, "its matrices must be square, with at most %d rows", LARGEST);
    double *copy = chm_duplicate(c->job, x->data, chm_count(x), sizeof *copy);
    double *values = chm_folded_values(c->graph, count);
    for (size_t i = 0; i < count; i++)
        values[i] = determinant(copy + i * n * n, n);
    chm_release(copy);
    return chm_constant(c->graph, shape, values);
}

const chm_onnx_operator chm_onnx_folded[] = {
    {"Compress", import_compress, 2, "axis", "A constant condition.", .keeps_codes = true},
    {"Det", import_det, 1, .note = "A constant input."},
    {"NonZero", import_nonzero, 1, .note = "A constant input."},
    {"Unique", import_unique, 1, "axis sorted", .note = "A constant input."},
    {0},
};
