/* Builders: each checks its operands, fails with the reason if they do not fit, and adds nodes at
 * the graph's cursor. Operands that are all constant give a constant and no node. Axes count from
 * 0. Builders that only move data pass on their input's quantisation and `integer`. The result is
 * a new tensor, even if nothing changes. An empty result is a constant. */
#ifndef CHM_BUILD_H
#define CHM_BUILD_H

#include "lib/compiler/ir/ir.h"

/* ---- Moving data ---- */

chm_tensor *chm_strided(chm_graph *graph, chm_tensor *x, const chm_view *view, chm_shape shape);
chm_tensor *chm_reshape(chm_graph *graph, chm_tensor *x, chm_shape shape);

/* Drops axis i if bit i of `axes` is set; if none is, drops every axis of length 1. */
chm_tensor *chm_squeezed(chm_graph *graph, chm_tensor *x, unsigned axes);
/* Output axis i is input axis order[i]. */
chm_tensor *chm_transpose(chm_graph *graph, chm_tensor *x, const int *order);
chm_tensor *chm_move_axis(chm_graph *graph, chm_tensor *x, int from, int to);
/* `count` elements from `start`, `stride` apart; the stride may be negative. */
chm_tensor *chm_slice(chm_graph *graph, chm_tensor *x, int axis, int64_t start, int64_t count,
                      int64_t stride);
chm_tensor *chm_broadcast(chm_graph *graph, chm_tensor *x, chm_shape shape);

/* Repeats the whole of an axis. */
chm_tensor *chm_tiled(chm_graph *graph, chm_tensor *x, int axis, int64_t times);
/* Empty parts are left out. The result has a quantisation only if all parts have the same. */
chm_tensor *chm_concat(chm_graph *graph, chm_tensor *const *parts, size_t count, int axis);
/* Constant indices must be in range; if evenly spaced, they give a view. */
chm_tensor *chm_gather(chm_graph *graph, chm_tensor *x, chm_tensor *indices, int axis);

typedef enum chm_pad_mode {
    CHM_PAD_CONSTANT,
    CHM_PAD_EDGE,
    CHM_PAD_REFLECT,   /* without repeating the edge */
    CHM_PAD_SYMMETRIC, /* repeating it */
    CHM_PAD_WRAP
} chm_pad_mode;

/* Negative amounts crop. Modes other than constant become gathers. */
chm_tensor *chm_padded(chm_graph *graph, chm_tensor *x, const chm_pad *pad, chm_pad_mode mode);

/* ---- By position. Indices follow the rules of chm_gather, and need not be constant. ---- */

/* The integer constant 0 to count - 1, along one axis of a shape whose others have length 1. */
chm_tensor *chm_counting(chm_graph *graph, int64_t count, int axis, int rank);
/* The indices of the k largest or smallest elements along an axis. */
chm_tensor *chm_top_k(chm_graph *graph, chm_tensor *x, int axis, int64_t k, bool largest);
/* Each index takes the place of one coordinate of its own position. */
chm_tensor *chm_gather_elements(chm_graph *graph, chm_tensor *x, chm_tensor *indices, int axis);
/* The last axis of the indices holds coordinates along the axes of x that follow the batch's. */
chm_tensor *chm_gather_nd(chm_graph *graph, chm_tensor *x, chm_tensor *indices, int64_t batch_axes);

/* x with `updates` where chm_gather, chm_gather_elements or chm_gather_nd would pick. */
chm_tensor *chm_scattered(chm_graph *graph, chm_tensor *x, chm_tensor *indices, chm_tensor *updates,
                          chm_scatter scatter);
chm_tensor *chm_scatter_elements(chm_graph *graph, chm_tensor *x, chm_tensor *indices,
                                 chm_tensor *updates, chm_scatter scatter);
chm_tensor *chm_scatter_nd(chm_graph *graph, chm_tensor *x, chm_tensor *indices,
                           chm_tensor *updates, chm_merge merge);

/* ---- Arithmetic ---- */

/* x rounded by `quantisation`, as a new tensor, unless it has it already. */
chm_tensor *chm_quantised(chm_graph *graph, chm_tensor *x, const chm_quantisation *quantisation);
chm_tensor *chm_apply(chm_graph *graph, chm_tensor *x, chm_unary unary);
/* Broadcasts as NumPy does. */
chm_tensor *chm_combine(chm_graph *graph, chm_operator binary, chm_tensor *a, chm_tensor *b);
/* CHM_FLOOR, CHM_CEIL or CHM_TRUNCATE of what the source computes in single precision, so that a
 * value that is whole there counts as whole. The result may be `integer`. */
chm_tensor *chm_whole_part(chm_graph *graph, chm_tensor *x, chm_function function);
/* atan(a / b), however small b is; 0 for 0 / 0. */
chm_tensor *chm_arctangent(chm_graph *graph, chm_tensor *a, chm_tensor *b);
/* `table` holds the 256 real results. */
chm_tensor *chm_look_up(chm_graph *graph, chm_tensor *x, const double *table);
/* Bit i of `axes` selects axis i, adjacent or not. Reduced axes stay, with length 1. */
chm_tensor *chm_reduced(chm_graph *graph, chm_tensor *x, chm_reduction reduction, unsigned axes,
                        bool last_index);
chm_tensor *chm_softmax_along(chm_graph *graph, chm_tensor *x, int axis, chm_softmax softmax);
/* If a softmax gave `weights`: 1 where its mask hides the whole row. NULL if that cannot be told.
 */
chm_tensor *chm_empty_rows(chm_graph *graph, const chm_tensor *weights);
/* Over the last axis. A gain or bias that is not constant becomes a node of its own. */
chm_tensor *chm_normalise(chm_graph *graph, chm_tensor *x, chm_tensor *gain, chm_tensor *bias,
                          chm_norm norm);

/* ---- Layers ---- */

/* From a window's first tap to its last. */
int64_t chm_window_extent(const chm_window *window, int axis);

/* The padding, before and after together, that gives ceil(length / stride) positions. */
int64_t chm_same_padding(const chm_window *window, int axis, int64_t length);

chm_tensor *chm_pooled(chm_graph *graph, chm_tensor *x, const chm_pool *pool);
chm_tensor *chm_convolve(chm_graph *graph, chm_tensor *x, chm_tensor *weights, chm_tensor *bias,
                         const chm_conv *conv);
/* Weights are [O,KH,KW,C/groups], unflipped. The window's padding is cropped from the full result,
 * and may be negative. */
chm_tensor *chm_convolve_transposed(chm_graph *graph, chm_tensor *x, chm_tensor *weights,
                                    chm_tensor *bias, const chm_conv *conv);
chm_tensor *chm_dense(chm_graph *graph, chm_tensor *x, chm_tensor *weights, chm_tensor *bias);
/* NumPy's matmul. A constant matrix on either side gives a dense node. */
chm_tensor *chm_matmul(chm_graph *graph, chm_tensor *a, chm_tensor *b);
/* `inputs` are the five of chm_recurrent. Never folded. */
chm_node *chm_recur(chm_graph *graph, chm_tensor *const *inputs, chm_recurrent recurrent);
chm_tensor *chm_short_time_fourier(chm_graph *graph, chm_tensor *x, chm_tensor *window,
                                   int64_t hop);

typedef struct chm_dft {
    int64_t length; /* of the signal, which is cut or padded to fit */
    bool inverse;
    bool one_sided; /* between a real signal and length / 2 + 1 bins */
} chm_dft;

/* Along the last axis but one. The last holds a real number, or a real and an imaginary part. */
chm_tensor *chm_fourier(chm_graph *graph, chm_tensor *x, chm_dft dft);

/* Resamples one axis: output i lies at input coordinate positions[i], clamped to the ends. Whole
 * positions make a gather; others interpolate linearly. */
chm_tensor *chm_resample(chm_graph *graph, chm_tensor *x, int axis, const double *positions,
                         size_t count);

#endif
