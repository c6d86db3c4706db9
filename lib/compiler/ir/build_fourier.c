/* The builder of discrete Fourier transforms. */
#include "lib/base/numbers.h"
#include "lib/compiler/ir/make.h"

#include <math.h>

/* x with its last axis but one cut, or padded with zeros, to `length`. */
static chm_tensor *fitted(chm_graph *graph, chm_tensor *x, int64_t length)
{
    const int axis = x->shape.rank - 2;
    chm_pad pad = {0};
    pad.after[axis] = length - x->shape.dims[axis];
    return pad.after[axis] ? chm_padded(graph, x, &pad, CHM_PAD_CONSTANT) : x;
}

/* Each line is one frame of a short-time transform. */
static chm_tensor *half_spectrum(chm_graph *graph, chm_tensor *x, int64_t length)
{
    chm_tensor *ones = chm_broadcast(graph, chm_scalar(graph, 1), CHM_SHAPE(length));
    x = chm_reshape(graph, x, CHM_SHAPE(1, (int64_t)chm_count(x)));
    return chm_short_time_fourier(graph, x, ones, length);
}

/* The matrix from [points, parts] to [results, result parts], as the last axes of two shapes say.
 */
static chm_tensor *basis(chm_graph *graph, const int64_t *from, const int64_t *to, chm_dft dft)
{
    const chm_shape shape = CHM_SHAPE(to[0] * to[1], from[0] * from[1]);
    chm_need_valid_shape(graph->job, &shape);
    double *values = chm_folded_values(graph, chm_span(&shape, 0, 2)), *at = values;
    for (int64_t row = 0; row < shape.dims[0]; row++) {
        for (int64_t column = 0; column < shape.dims[1]; column++) {
            const int64_t k = row / to[1], n = column / from[1];
            const double angle = 2 * CHM_PI * (double)(k * n % dft.length) / (double)dft.length;
            const int64_t turn = row % to[1] - column % from[1];
            /* In half a spectrum, a bin also stands for its mirror image. */
            const double copies = dft.one_sided && n > 0 && 2 * n < dft.length ? 2 : 1;
            const double gain = dft.inverse ? copies / (double)dft.length : 1;
            *at++ = gain * (turn ? (double)(dft.inverse ? turn : -turn) * sin(angle) : cos(angle));
        }
    }
    return chm_constant(graph, shape, values);
}

chm_tensor *chm_fourier(chm_graph *graph, chm_tensor *x, chm_dft dft)
{
    chm_need_axis(graph->job, x, 1);
    chm_need_size(graph->job, dft.length, 1, "the length of a Fourier transform");
    const int axis = x->shape.rank - 2;
    const int64_t parts = chm_last_dim(x), half = dft.length / 2 + 1;
    if (parts != 1 && parts != 2)
        chm_fail(graph->job, "a Fourier transform's last axis must have length 1 or 2");
    if (dft.one_sided && parts != (dft.inverse ? 2 : 1))
        chm_fail(graph->job, "a one-sided Fourier transform goes between real and complex values");
    x = fitted(graph, x, dft.one_sided && dft.inverse ? half : dft.length);
    chm_shape shape = x->shape;
    shape.dims[axis] = dft.one_sided && !dft.inverse ? half : dft.length;
    shape.dims[axis + 1] = dft.one_sided && dft.inverse ? 1 : 2;
    if (dft.one_sided && !dft.inverse)
        return chm_reshape(graph, half_spectrum(graph, x, dft.length), shape);

    chm_tensor *weights = basis(graph, x->shape.dims + axis, shape.dims + axis, dft);
    const chm_shape lines = CHM_SHAPE((int64_t)chm_span(&shape, 0, axis), chm_last_dim(weights));
    chm_tensor *y = chm_dense(graph, chm_reshape(graph, x, lines), weights, NULL);
    if (y->producer)
        y->producer->bits = 32; /* bins differ in size by far more than 8 bits hold */
    return chm_reshape(graph, y, shape);
}
