/* Follows the results of a Fourier transform through squares, sums, filters and curves. */
#include "lib/compiler/ir/spectrum.h"
#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/passes/spectra/spectral.h"

#include <math.h>
#include <string.h>

enum {
    MAX_WORK = 1 << 26 /* products formed to combine filters, for one node */
};

typedef struct chm_spectral_cell cell;

static size_t part_count(const chm_spectral *s)
{
    return 2 * (size_t)s->transform->outputs[0]->shape.dims[2];
}

static chm_spectral *start(chm_job *job, const chm_node *transform)
{
    chm_spectral *s = chm_alloc(job, 1, sizeof *s);
    *s = (chm_spectral){transform, .spectrum = {.curve = CHM_IDENTITY, .scale = 1}};
    size_t count = chm_count(transform->outputs[0]), parts = part_count(s);
    s->cells = chm_alloc(job, count, sizeof(cell));
    for (size_t i = 0; i < count; i++)
        s->cells[i] = (cell){(uint32_t)(i / parts), (uint32_t)(i % parts)};
    for (size_t part = 0; part < parts; part++) {
        chm_add_filter(job, &s->spectrum.bank);
        chm_add_term(job, &s->spectrum.bank, part, 1);
    }
    return s;
}

static bool weigh_alike(const chm_spectrum *x, const chm_spectrum *y)
{
    return x->magnitudes == y->magnitudes && x->bin_bias == y->bin_bias &&
           x->bin_floor == y->bin_floor;
}

bool chm_differ_only_in_filters(const chm_spectral *a, const chm_spectral *b)
{
    const chm_spectrum *x = &a->spectrum, *y = &b->spectrum;
    return a->transform == b->transform && x->curve == y->curve && x->bias == y->bias &&
           x->floor == y->floor && x->scale == y->scale && x->offset == y->offset &&
           weigh_alike(x, y);
}

/* ---- Moving elements ---- */

static chm_spectral *viewed(chm_job *job, const chm_spectral *in, const chm_node *node)
{
    size_t count = chm_count(node->outputs[0]);
    chm_spectral *s = chm_duplicate(job, in, 1, sizeof *in);
    int32_t *indices = chm_view_indices(job, &node->as.view);
    s->cells = chm_alloc(job, count, sizeof(cell));
    for (size_t i = 0; i < count; i++)
        s->cells[i] = in->cells[indices[i]];
    chm_release(indices);
    return s;
}

/* Parts that come from one bank, such as the real and the imaginary. */
static chm_spectral *joined(chm_job *job, const chm_node *node, const chm_spectral *const *known)
{
    const chm_spectral *first = known[node->inputs[0]->id];
    const chm_spectrum *a = &first->spectrum;
    for (size_t i = 1; i < node->input_count; i++) {
        const chm_spectral *other = known[node->inputs[i]->id];
        if (!other || !chm_is_unrounded(node->inputs[i]) || other->squared != first->squared ||
            other->spectrum.bank.terms != a->bank.terms ||
            !chm_differ_only_in_filters(first, other))
            return NULL;
    }
    const size_t count = chm_count(node->outputs[0]);
    const size_t outer = chm_span(&node->outputs[0]->shape, 0, node->as.axis);
    chm_spectral *s = chm_duplicate(job, first, 1, sizeof *first);
    cell *to = s->cells = chm_alloc(job, count, sizeof(cell));
    for (size_t line = 0; line < outer; line++) {
        for (size_t i = 0; i < node->input_count; i++) {
            const size_t run = chm_count(node->inputs[i]) / outer;
            memcpy(to, known[node->inputs[i]->id]->cells + line * run, run * sizeof *to);
            to += run;
        }
    }
    return s;
}

/* ---- Weighted sums ---- */

/* The input as [outer][length][inner], and the result as [outer][results][inner]. A sum of two
 * tensors takes its first term from one and its second from the other. */
typedef struct summation {
    const chm_spectral *from[2];
    size_t outer;
    size_t length;
    size_t inner;
    size_t results;
    const double *weights; /* [results][length], or NULL for ones */
} summation;

static bool is_linear(const chm_spectral *s)
{
    return s && s->squared && s->spectrum.curve == CHM_IDENTITY && s->spectrum.scale > 0 &&
           s->spectrum.bias == 0 && s->spectrum.floor == 0 && s->spectrum.offset == 0;
}

static const chm_spectral *term_source(const summation *sum, size_t term)
{
    return sum->from[sum->from[1] ? term : 0];
}

static cell term_cell(const summation *sum, size_t line, size_t term)
{
    size_t at = (line / sum->inner * sum->length + term) * sum->inner + line % sum->inner;
    return term_source(sum, term)->cells[sum->from[1] ? line : at];
}

/* Adds the filter of one result of a line. `totals` has a zero for each part, before and after. */
static bool add_sum(chm_job *job, const summation *sum, size_t line, size_t result, double *totals,
                    chm_filterbank *out, size_t *work)
{
    size_t low = SIZE_MAX, high = 0;
    for (size_t term = 0; term < sum->length; term++) {
        const chm_spectrum *in = &term_source(sum, term)->spectrum;
        double weight = in->scale * (sum->weights ? sum->weights[result * sum->length + term] : 1);
        if (!(weight >= 0) || isinf(weight) || *work > MAX_WORK)
            return false;
        uint32_t row = term_cell(sum, line, term).row;
        for (size_t i = row ? in->bank.ends[row - 1] : 0; weight > 0 && i < in->bank.ends[row];
             i++, ++*work) {
            size_t part = in->bank.terms[i].bin;
            totals[part] += weight * in->bank.terms[i].weight;
            low = part < low ? part : low;
            high = part > high ? part : high;
        }
    }
    chm_add_filter(job, out);
    for (size_t part = low; part <= high; part++, ++*work) {
        chm_add_term(job, out, part, totals[part]);
        totals[part] = 0;
    }
    return true;
}

static bool same_rows_in_one_frame(const summation *sum, size_t line, size_t model)
{
    uint32_t frame = term_cell(sum, line, 0).frame;
    for (size_t term = 0; term < sum->length; term++) {
        cell c = term_cell(sum, line, term);
        if (c.frame != frame || c.row != term_cell(sum, model, term).row)
            return false;
    }
    return true;
}

/* Lines that start with the same row must hold the same rows, and then share their filters. */
static chm_spectral *summed(chm_job *job, const summation *sum)
{
    if (!is_linear(sum->from[0]))
        return NULL;
    chm_spectral *s = chm_duplicate(job, sum->from[0], 1, sizeof *s);
    s->spectrum.bank = (chm_filterbank){0};
    s->spectrum.scale = 1;
    s->cells = chm_alloc(job, sum->outer * sum->results * sum->inner, sizeof(cell));
    chm_filterbank *bank = &s->spectrum.bank;
    struct {
        bool seen;
        size_t line;
        size_t filter;
    } *models = chm_alloc(job, sum->from[0]->spectrum.bank.filters, sizeof *models);
    double *totals = chm_alloc(job, part_count(s), sizeof *totals);
    for (size_t line = 0, work = 0; line < sum->outer * sum->inner; line++) {
        cell first = term_cell(sum, line, 0);
        if (!models[first.row].seen) {
            models[first.row].seen = true;
            models[first.row].line = line;
            models[first.row].filter = bank->filters;
            for (size_t result = 0; result < sum->results; result++)
                if (!add_sum(job, sum, line, result, totals, bank, &work))
                    return NULL;
        }
        if (!same_rows_in_one_frame(sum, line, models[first.row].line))
            return NULL;
        for (size_t result = 0; result < sum->results; result++)
            s->cells[(line / sum->inner * sum->results + result) * sum->inner + line % sum->inner] =
                (cell){first.frame, (uint32_t)(models[first.row].filter + result)};
    }
    return s;
}

static chm_spectral *reduced(chm_job *job, const chm_spectral *in, const chm_node *node)
{
    const chm_reduce *reduce = &node->as.reduce;
    const chm_shape *shape = &node->inputs[0]->shape;
    summation sum = {{chm_before_filters(job, in)},
                     chm_span(shape, 0, reduce->first),
                     chm_span(shape, reduce->first, reduce->end),
                     chm_span(shape, reduce->end, shape->rank),
                     1,
                     NULL};
    bool mean = reduce->reduction == CHM_MEAN;
    chm_spectral *s = mean || reduce->reduction == CHM_SUM ? summed(job, &sum) : NULL;
    if (s && mean)
        s->spectrum.scale /= (double)sum.length;
    return s;
}

static bool is_pointwise(const chm_node *conv)
{
    const chm_window *w = &conv->as.conv.window;
    bool pointwise = conv->as.conv.groups == 1;
    for (int axis = 0; axis < 2; axis++)
        pointwise &=
            w->size[axis] == 1 && w->stride[axis] == 1 && !w->before[axis] && !w->after[axis];
    return pointwise;
}

static chm_spectral *filtered(chm_job *job, const chm_spectral *in, const chm_node *node)
{
    const chm_tensor *weights = node->inputs[1], *bias = node->inputs[2];
    size_t results = (size_t)weights->shape.dims[0], length = (size_t)chm_last_dim(weights);
    chm_range biases = bias ? chm_range_of(bias->data, results) : (chm_range){0, 0};
    summation sum = {{chm_before_filters(job, in)},
                     chm_count(node->inputs[0]) / length,
                     length,
                     1,
                     results,
                     weights->data};
    chm_spectral *s = biases.low == biases.high ? summed(job, &sum) : NULL;
    if (s)
        s->spectrum.offset = biases.low;
    return s;
}

static chm_spectral *added(chm_job *job, const chm_spectral *a, const chm_spectral *b,
                           const chm_node *node)
{
    a = chm_before_filters(job, a);
    b = chm_before_filters(job, b);
    if (node->as.binary != CHM_ADD || !is_linear(b) || a->transform != b->transform ||
        !weigh_alike(&a->spectrum, &b->spectrum) ||
        !chm_same_shape(&node->inputs[0]->shape, &node->inputs[1]->shape))
        return NULL;
    return summed(job, &(summation){{a, b}, chm_count(node->outputs[0]), 2, 1, 1, NULL});
}

/* Dividing complex numbers by a real one is exported with such terms. */
static bool adds_nothing(const chm_node *node)
{
    const chm_tensor *term = node->inputs[1];
    chm_tensor *x;
    chm_unary f;
    return (node->as.binary == CHM_ADD || node->as.binary == CHM_SUB) &&
           chm_same_shape(&node->inputs[0]->shape, &node->outputs[0]->shape) && term->producer &&
           !chm_clamps(term->producer) && chm_as_function(term->producer, &x, &f) &&
           f.function == CHM_AFFINE && f.alpha == 0 && f.beta == 0;
}

static chm_spectral *before_clamp(chm_job *job, const chm_node *node,
                                  const chm_spectral *const *known)
{
    if (node->kind == CHM_STFT)
        return start(job, node);
    chm_tensor *x = node->inputs[0];
    chm_unary function;
    bool is_function = chm_as_function(node, &x, &function);
    const chm_spectral *in = known[x->id];
    if (!in || !chm_is_unrounded(x))
        return NULL;
    if (is_function)
        return chm_apply_to_spectrum(job, in, function);
    switch (node->kind) {
    case CHM_VIEW:
        return viewed(job, in, node);
    case CHM_REDUCE:
        return reduced(job, in, node);
    case CHM_CONCAT:
        return joined(job, node, known);
    case CHM_CONV:
        return is_pointwise(node) ? filtered(job, in, node) : NULL;
    case CHM_DENSE:
        return filtered(job, in, node);
    case CHM_BINARY: {
        const chm_tensor *other = node->inputs[1];
        if (adds_nothing(node))
            return chm_duplicate(job, in, 1, sizeof *in);
        return known[other->id] && chm_is_unrounded(other) ? added(job, in, known[other->id], node)
                                                           : NULL;
    }
    default:
        return NULL;
    }
}

const chm_spectral *chm_follow_spectrum(chm_job *job, const chm_node *node,
                                        const chm_spectral *const *known)
{
    chm_spectral *s = node->tflite ? NULL : before_clamp(job, node, known);
    if (s && chm_clamps(node))
        return chm_apply_to_spectrum(job, s,
                                     (chm_unary){CHM_CLIP, node->clamp.low, node->clamp.high});
    return s;
}
