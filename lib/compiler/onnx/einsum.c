/* Einsum, as sums, transpositions and a matrix product for each operand after the first. */
#include "lib/compiler/onnx/call.h"

#include <string.h>

/* A letter for each axis. The axes of an ellipsis get digits, aligned at their end. */
typedef struct labels {
    char of[CHM_MAX_RANK + 1];
    int count;
} labels;

typedef struct term {
    chm_tensor *tensor;
    labels axes;
} term;

static bool has(const labels *list, char label)
{
    return strchr(list->of, label) != NULL;
}

static void add(const chm_onnx_call *c, labels *list, char label)
{
    if ((unsigned)list->count >= CHM_MAX_RANK)
        chm_fail(c->job, "a term has more than %d axes", CHM_MAX_RANK);
    list->of[list->count++] = label;
}

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static labels parse_term(const chm_onnx_call *c, const char *text, size_t length, int ellipsis)
{
    labels list = {0};
    for (size_t i = 0; i < length; i++) {
        if (is_letter(text[i])) {
            add(c, &list, text[i]);
        } else if (strncmp(text + i, "...", 3) == 0) {
            for (int k = ellipsis; k > 0; k--)
                add(c, &list, (char)('9' - k));
            i += 2;
        } else if (text[i] != ' ') {
            chm_fail(c->job, "its equation is not valid");
        }
    }
    return list;
}

/* The labels of `list` that are, or are not, in `other`. */
static labels filtered(const labels *list, const labels *other, bool inside)
{
    labels kept = {0};
    for (int i = 0; i < list->count; i++)
        if (has(other, list->of[i]) == inside)
            kept.of[kept.count++] = list->of[i];
    return kept;
}

static labels joined(const chm_onnx_call *c, labels list, const labels *more)
{
    for (int i = 0; i < more->count; i++)
        add(c, &list, more->of[i]);
    return list;
}

static int axis_of(const chm_onnx_call *c, const term *t, char label)
{
    if (!has(&t->axes, label))
        chm_fail(c->job, "label '%c' of the result is in no operand", label);
    return (int)(strchr(t->axes.of, label) - t->axes.of);
}

/* Puts the axes in this order, and sums over the others. */
static chm_tensor *arranged(const chm_onnx_call *c, const term *t, const labels *order)
{
    const labels summed = filtered(&t->axes, order, false), all = joined(c, *order, &summed);
    int axes[CHM_MAX_RANK] = {0};
    for (int i = 0; i < all.count; i++)
        axes[i] = axis_of(c, t, all.of[i]);
    chm_tensor *x = chm_transpose(c->graph, t->tensor, axes);
    chm_shape shape = x->shape;
    shape.rank = order->count;
    x = chm_reduced(c->graph, x, CHM_SUM, (1U << all.count) - (1U << order->count), false);
    return chm_in_shape(c->graph, x, shape);
}

static chm_tensor *as_matrices(const chm_onnx_call *c, chm_tensor *x, int batch, int rows)
{
    chm_shape shape = {.rank = batch + 2};
    chm_need_valid_shape(c->job, &shape);
    memcpy(shape.dims, x->shape.dims, (size_t)batch * sizeof *shape.dims);
    shape.dims[batch] = (int64_t)chm_span(&x->shape, batch, batch + rows);
    shape.dims[batch + 1] = (int64_t)chm_span(&x->shape, batch + rows, x->shape.rank);
    return chm_in_shape(c->graph, x, shape);
}

static term contracted(const chm_onnx_call *c, const term *a, const term *b, const labels *result)
{
    const labels shared = filtered(&a->axes, &b->axes, true),
                 depth = filtered(&shared, result, false);
    const labels batch = filtered(&shared, result, true), own = filtered(result, &shared, false);
    const labels rows = filtered(&own, &a->axes, true), columns = filtered(&own, &b->axes, true);
    const labels left_order = joined(c, joined(c, batch, &rows), &depth);
    const labels right_order = joined(c, joined(c, batch, &depth), &columns);
    chm_tensor *left = arranged(c, a, &left_order), *right = arranged(c, b, &right_order);
    chm_tensor *matrices = as_matrices(c, left, batch.count, rows.count);
    chm_tensor *y = chm_matmul(c->graph, matrices, as_matrices(c, right, batch.count, depth.count));

    chm_shape shape = y->shape;
    shape.rank = batch.count;
    for (int i = 0; i < rows.count; i++)
        shape.dims[shape.rank++] = left->shape.dims[batch.count + i];
    for (int i = 0; i < columns.count; i++)
        shape.dims[shape.rank++] = right->shape.dims[batch.count + depth.count + i];
    return (term){chm_in_shape(c->graph, y, shape), joined(c, joined(c, batch, &rows), &columns)};
}

/* A label that is repeated takes the diagonal. */
static term diagonal(const chm_onnx_call *c, chm_tensor *x, const labels *axes)
{
    chm_need_rank(c->job, x, axes->count, "an operand");
    int64_t strides[CHM_MAX_RANK];
    chm_dense_strides(&x->shape, strides);
    chm_view view = {0};
    term t = {0};
    for (int i = 0; i < axes->count; i++) {
        if (!has(&t.axes, axes->of[i])) {
            add(c, &t.axes, axes->of[i]);
            view.shape.dims[view.shape.rank++] = x->shape.dims[i];
        }
        const int axis = axis_of(c, &t, axes->of[i]);
        if (view.shape.dims[axis] != x->shape.dims[i])
            chm_fail(c->job, "label '%c' names axes of different lengths", axes->of[i]);
        view.strides[axis] += strides[i];
    }
    t.tensor = t.axes.count == axes->count ? x : chm_strided(c->graph, x, &view, view.shape);
    return t;
}

/* With no arrow, the result has the ellipsis and then the labels used once, in order. */
static labels implied_result(const chm_onnx_call *c, const int *uses)
{
    labels result = {0};
    for (int label = '0'; label <= 'z'; label++)
        if (uses[label] == 1 || (uses[label] > 1 && label <= '9'))
            add(c, &result, (char)label);
    return result;
}

/* The labels of two terms that the result or one of `count` later terms has. */
static labels still_needed(const chm_onnx_call *c, const term *a, const term *b,
                           const labels *result, size_t count)
{
    labels needed = {0};
    for (int code = '0'; code <= 'z'; code++) {
        const char label = (char)code;
        bool wanted = has(result, label);
        for (size_t i = 1; i <= count; i++)
            wanted |= has(&b[i].axes, label);
        if (wanted && (has(&a->axes, label) || has(&b->axes, label)))
            add(c, &needed, label);
    }
    return needed;
}

chm_tensor *chm_onnx_einsum(chm_onnx_call *c)
{
    const char *text = chm_onnx_text(c, "equation", "");
    term terms[CHM_ONNX_EINSUM_TERMS] = {0};
    int ellipsis = 0, uses['z' + 1] = {0};
    for (size_t i = 0; i == 0 || i < c->input_count; i++) {
        text += i > 0 && *text == ',';
        const size_t length = strcspn(text, ",-");
        chm_tensor *x = chm_onnx_input(c, i);
        const int spare = x->shape.rank - parse_term(c, text, length, 0).count;
        const labels axes = parse_term(c, text, length, spare);
        terms[i] = diagonal(c, x, &axes);
        for (int k = 0; k < axes.count; k++)
            uses[(unsigned char)axes.of[k]]++;
        ellipsis = spare > ellipsis ? spare : ellipsis;
        text += length;
    }
    if (*text && strncmp(text, "->", 2) != 0)
        chm_fail(c->job, "its equation does not fit its operands");
    const labels result =
        *text ? parse_term(c, text + 2, strlen(text + 2), ellipsis) : implied_result(c, uses);
    for (int i = 0; i < result.count; i++)
        if (strrchr(result.of, result.of[i]) != &result.of[i])
            chm_fail(c->job, "a label may not repeat in the result");
    term whole = terms[0];
    for (size_t i = 1; i < c->input_count; i++) {
        const size_t later = c->input_count - 1 - i;
        const labels kept = later ? still_needed(c, &whole, &terms[i], &result, later) : result;
        whole = contracted(c, &whole, &terms[i], &kept);
    }
    return arranged(c, &whole, &result);
}
