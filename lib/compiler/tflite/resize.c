/* Resizing images. */
#include "lib/compiler/tflite/converters.h"
#include "lib/compiler/tflite/exact.h"

#include <math.h>

typedef struct resizing {
    chm_tensor *x;
    int64_t lengths[2];
    bool align_corners;
    bool half_pixel;
} resizing;

static resizing resizing_of(const chm_tfl_op *op, int first_option)
{
    resizing r = {.x = chm_tfl_data(op, 0),
                  .align_corners = chm_tfl_byte_option(op, first_option),
                  .half_pixel = chm_tfl_byte_option(op, first_option + 1)};
    chm_need_rank(op->job, r.x, 4, "its input");
    chm_need_size(op->job, (int64_t)chm_count(r.x), 1, "the size of its input");
    chm_tfl_exactly(op, 1, r.lengths, 2);
    for (int i = 0; i < 2; i++)
        chm_need_size(op->job, r.lengths[i], 1, "a resized length");
    return r;
}

/* The input's length and the output's, whose ratio is the stride between outputs. */
static void spans_of(const resizing *r, int axis, int64_t *from, int64_t *to)
{
    const bool corners = r->align_corners && r->lengths[axis] > 1;
    *from = r->x->shape.dims[axis + 1] - corners;
    *to = r->lengths[axis] - corners;
}

static chm_tensor *resampled(chm_graph *graph, resizing r, bool nearest)
{
    for (int axis = 0; axis < 2; axis++) {
        int64_t from = 0;
        int64_t to = 0;
        spans_of(&r, axis, &from, &to);
        const float stride = (float)from / (float)to;
        const float offset = r.half_pixel ? 0.5F : 0;
        double *positions = chm_folded_values(graph, (size_t)r.lengths[axis]);
        for (int64_t i = 0; i < r.lengths[axis]; i++) {
            const float centre = ((float)i + offset) * stride;
            positions[i] = !nearest          ? centre - offset
                           : r.align_corners ? roundf(centre)
                                             : floorf(centre);
        }
        r.x = chm_resample(graph, r.x, axis + 1, positions, (size_t)r.lengths[axis]);
    }
    return r.x;
}

chm_tensor *chm_tfl_resize_nearest(chm_tfl_op *op)
{
    return resampled(op->graph, resizing_of(op, 0), true);
}

/* ---- The int8 kernel, which keeps positions to 10 fraction bits and rounds once ---- */

enum {
    POSITION_BITS = 10,
    PIXEL = 1 << POSITION_BITS
};

/* The lower or upper neighbours of each output along an axis, times their integer shares. */
static chm_tensor *weighted_neighbours(chm_graph *graph, const resizing *r, int axis, bool upper)
{
    int64_t from = 0;
    int64_t to = 0;
    spans_of(r, axis, &from, &to);
    const int64_t stride = (from * PIXEL + to / 2) / to;
    const int64_t count = r->lengths[axis];
    double *neighbours = chm_folded_values(graph, (size_t)count);
    double *shares = chm_folded_values(graph, (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        int64_t position = i * stride + (r->half_pixel ? stride / 2 - PIXEL / 2 : 0);
        position = position > 0 ? position : 0;
        const int64_t neighbour = (position + (upper ? PIXEL - 1 : 0)) / PIXEL;
        neighbours[i] = (double)neighbour;
        shares[i] = (double)(upper ? position % PIXEL : PIXEL - position % PIXEL);
    }
    chm_tensor *weights =
        chm_integer_constant(graph, axis ? CHM_SHAPE(count, 1) : CHM_SHAPE(count, 1, 1), shares);
    chm_tensor *picked = chm_resample(graph, r->x, axis + 1, neighbours, (size_t)count);
    return chm_tfl_unscaled(graph, CHM_TFLITE_MUL, picked, weights);
}

static chm_tensor *exact_bilinear(chm_tfl_op *op, resizing r)
{
    chm_graph *graph = op->graph;
    /* Ties go away from a stored 0, whatever the zero point. */
    const chm_quantisation *stored = chm_quantisation_new(op->job, r.x->quantisation->type, 1, 0);
    r.x = chm_tfl_relabelled(op, r.x, stored);
    chm_tensor *lower = weighted_neighbours(graph, &r, 0, false);
    r.x = chm_tfl_unscaled(graph, CHM_TFLITE_ADD, lower, weighted_neighbours(graph, &r, 0, true));
    lower = weighted_neighbours(graph, &r, 1, false);
    chm_tensor *upper = weighted_neighbours(graph, &r, 1, true);
    /* Doubling first leaves the first of the rule's two roundings nothing to round. */
    const chm_factor two = chm_factor_of(2);
    const chm_tflite_rule rule = {
        CHM_TFLITE_ADD, 0, {two, two}, chm_factor_of(0.5 / PIXEL / PIXEL)};
    return chm_tfl_ruled(graph, &rule, lower, upper, stored, CHM_NO_CLAMP);
}

chm_tensor *chm_tfl_resize_bilinear(chm_tfl_op *op)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    resizing r = resizing_of(op, 2);
    if (r.align_corners && r.half_pixel)
        chm_fail(op->job, "align_corners and half_pixel_centers exclude each other");
    if (op->exact && quantisation->type == CHIMERA_INT8)
        return chm_tfl_relabelled(op, exact_bilinear(op, r), quantisation);
    r.x = chm_tfl_relabelled(op, r.x, quantisation);
    return resampled(op->graph, r, false);
}
