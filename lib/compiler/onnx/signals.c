/* Fourier transforms, with their windows and filters. */
#include "lib/base/numbers.h"
#include "lib/compiler/onnx/call.h"

#include <math.h>

static chm_tensor *import_dft(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    chm_need_axis(c->job, x, 1);
    const int last = x->shape.rank - 2;
    const int axis =
        chm_onnx_axis(c, chm_onnx_number(c, "axis", 2, c->opset < 20 ? 1 : -2), x->shape.rank);
    if (axis > last)
        chm_fail(c->job, "its last axis holds the parts of a number, and cannot be transformed");
    chm_dft dft = {.inverse = chm_onnx_int(c, "inverse", 0),
                   .one_sided = chm_onnx_int(c, "onesided", 0)};
    const double given = (double)x->shape.dims[axis];
    dft.length = chm_onnx_whole(chm_onnx_number(
        c, "dft_length", 1, dft.inverse && dft.one_sided ? 2 * (given - 1) : given));
    x = chm_fourier(c->graph, chm_move_axis(c->graph, x, axis, last), dft);
    return chm_move_axis(c->graph, x, last, axis);
}

/* x[clips, samples, parts] as [clips, frames, length, parts]. */
static chm_tensor *framed(const chm_onnx_call *c, chm_tensor *x, int64_t length, int64_t hop)
{
    chm_need_rank(c->job, x, 3, "the signal");
    const int64_t *dims = x->shape.dims;
    chm_need_size(c->job, hop, 1, "the hop");
    chm_need_size(c->job, dims[1], length, "the signal's length");
    const chm_view view = {CHM_SHAPE(dims[0], (dims[1] - length) / hop + 1, length, dims[2]),
                           {dims[1] * dims[2], hop * dims[2], dims[2], 1},
                           0};
    return chm_strided(c->graph, x, &view, view.shape);
}

static chm_tensor *import_stft(chm_onnx_call *c)
{
    chm_graph *graph = c->graph;
    chm_tensor *x = chm_onnx_input(c, 0), *window = chm_onnx_optional(c, 2);
    chm_need_axis(c->job, x, 1);
    const int64_t *dims = x->shape.dims, parts = (int64_t)chm_span(&x->shape, 2, x->shape.rank);
    const double usual = (double)(window ? (int64_t)chm_count(window) : dims[1]);
    const int64_t length = chm_onnx_whole(chm_onnx_number(c, "frame_length", 3, usual));
    const int64_t hop = chm_onnx_whole(chm_onnx_number(c, "frame_step", 1, 0));
    window = window ? chm_in_shape(graph, window, CHM_SHAPE(length))
                    : chm_broadcast(graph, chm_scalar(graph, 1), CHM_SHAPE(length));
    const chm_dft dft = {length, false, chm_onnx_int(c, "onesided", 1)};
    if (parts == 1 && dft.one_sided && window->data)
        return chm_short_time_fourier(graph, chm_in_shape(graph, x, CHM_SHAPE(dims[0], dims[1])),
                                      window, hop);
    x = framed(c, chm_in_shape(graph, x, CHM_SHAPE(dims[0], dims[1], parts)), length, hop);
    return chm_fourier(graph, chm_combine(graph, CHM_MUL, x, chm_onnx_along(c, window, 0, 2)), dft);
}

typedef enum window_kind {
    BLACKMAN,
    HAMMING,
    HANN
} window_kind;

static chm_tensor *import_window(chm_onnx_call *c)
{
    const double hamming = c->opset < 29 ? 25.0 / 46 : 0.54;
    const double terms[][3] = {
        [BLACKMAN] = {0.42, 0.5, 0.08},
        [HAMMING] = {chm_onnx_float(c, "alpha", hamming), chm_onnx_float(c, "beta", 1 - hamming)},
        [HANN] = {0.5, 0.5}};
    const double *a = terms[c->op->variant];
    const int64_t size = chm_onnx_whole(chm_onnx_number(c, "size", 0, 0));
    chm_need_size(c->job, size, 0, "the window's length");
    const double period = (double)size - !chm_onnx_int(c, "periodic", 1);
    double *values = chm_folded_values(c->graph, (size_t)size);
    for (int64_t i = 0; i < size; i++) {
        const double angle = 2 * CHM_PI * (double)i / period;
        values[i] = a[0] - a[1] * cos(angle) + a[2] * cos(2 * angle);
    }
    c->results[0].type = chm_onnx_int(c, "output_datatype", CHM_ONNX_FLOAT);
    return chm_constant(c->graph, CHM_SHAPE(size), values);
}

static double triangle(double bin, const double *corners)
{
    if (bin < corners[1])
        return bin > corners[0] ? (bin - corners[0]) / (corners[1] - corners[0]) : 0;
    return bin == corners[1] ? 1 : fmax(corners[2] - bin, 0) / fmax(corners[2] - corners[1], 1);
}

/* Corners lie on whole bins, and stop two steps short of the upper edge, as ONNX defines them. */
static chm_tensor *import_mel_matrix(chm_onnx_call *c)
{
    const int64_t bands = chm_onnx_whole(chm_onnx_number(c, "num_mel_bins", 0, 0));
    const int64_t length = chm_onnx_whole(chm_onnx_number(c, "dft_length", 1, 0));
    const double rate = chm_onnx_number(c, "sample_rate", 2, 1);
    const double low = log1p(chm_onnx_number(c, "lower_edge_hertz", 3, 0) / 700);
    const double high = log1p(chm_onnx_number(c, "upper_edge_hertz", 4, 0) / 700);
    const chm_shape shape = CHM_SHAPE(length / 2 + 1, bands);
    chm_need_size(c->job, length, 1, "dft_length");
    chm_need_valid_shape(c->job, &shape);
    double *corners = chm_folded_values(c->graph, (size_t)bands + 2);
    for (int64_t i = 0; i < bands + 2; i++) {
        const double hertz = 700 * expm1(low + (double)i * (high - low) / (double)(bands + 2));
        corners[i] = floor((double)(length + 1) * hertz / rate);
    }
    double *values = chm_folded_values(c->graph, chm_span(&shape, 0, 2));
    for (int64_t bin = 0; bin < shape.dims[0]; bin++)
        for (int64_t band = 0; band < bands; band++)
            values[bin * bands + band] = triangle((double)bin, corners + band);
    c->results[0].type = chm_onnx_int(c, "output_datatype", CHM_ONNX_FLOAT);
    return chm_constant(c->graph, shape, values);
}

const chm_onnx_operator chm_onnx_signals[] = {
    {"BlackmanWindow", import_window, 1, "output_datatype periodic", .variant = BLACKMAN},
    {"DFT", import_dft, 3, "axis inverse onesided",
     .note = "An FFT where only the power or magnitude of a real signal is used, and the length "
             "has no prime factor above 5; otherwise a product."},
    {"HammingWindow", import_window, 1, "alpha beta output_datatype periodic", .variant = HAMMING},
    {"HannWindow", import_window, 1, "output_datatype periodic", .variant = HANN},
    {"MelWeightMatrix", import_mel_matrix, 5, .attributes = "output_datatype"},
    {"STFT", import_stft, 4, "onesided", .note = "As DFT."},
    {0},
};
