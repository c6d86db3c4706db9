/* Einsum, as sums, transpositions and at most one matrix product. */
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
    if (has(list, label))
        chm_fail(c->job, "a label may not repeat within a term");
    if (list->count == CHM_MAX_RANK)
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

/* With no arrow, the result has the ellipsis and then the labels used once, in order. */
static labels implied_result(const chm_onnx_call *c, const term *terms)
{
    labels result = {0};
    for (int label = '0'; label <= 'z'; label++) {
        const int uses = has(&terms[0].axes, (char)label) + has(&terms[1].axes, (char)label);
        if (uses == 1 || (uses == 2 && label <= '9'))
            add(c, &result, (char)label);
    }
    return result;
}

chm_tensor *chm_onnx_einsum(chm_onnx_call *c)
{
    const char *text = chm_onnx_text(c, "equation", "");
    term terms[2] = {0};
    int ellipsis = 0;
    for (size_t i = 0; i < (c->input_count > 1 ? 2U : 1U); i++) {
        text += i > 0 && *text == ',';
        const size_t length = strcspn(text, ",-");
        terms[i].tensor = chm_onnx_input(c, i);
        const int spare = terms[i].tensor->shape.rank - parse_term(c, text, length, 0).count;
        terms[i].axes = parse_term(c, text, length, spare);
        chm_need_rank(c->job, terms[i].tensor, terms[i].axes.count, "an operand");
        ellipsis = spare > ellipsis ? spare : ellipsis;
        text += length;
    }
    if (*text && strncmp(text, "->", 2) != 0)
        chm_fail(c->job, "its equation does not fit its operands");
    const labels result =
        *text ? parse_term(c, text + 2, strlen(text + 2), ellipsis) : implied_result(c, terms);
    const term whole = terms[1].tensor ? contracted(c, &terms[0], &terms[1], &result) : terms[0];
    return arranged(c, &whole, &result);
}
