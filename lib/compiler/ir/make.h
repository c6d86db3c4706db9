/* What the builders of build.h share. */
#ifndef CHM_MAKE_H
#define CHM_MAKE_H

#include "lib/compiler/ir/build.h"

/* The result of a new node with one output, or a constant if it can be known now. */
chm_tensor *chm_make(chm_graph *graph, chm_kind kind, chm_tensor *const *inputs, size_t count,
                     chm_attributes as, chm_shape shape);

/* The same for a node that picks its result's elements from its first `sources` inputs. */
chm_tensor *chm_make_moved(chm_graph *graph, chm_kind kind, chm_tensor *const *inputs, size_t count,
                           size_t sources, chm_attributes as, chm_shape shape);

/* The same for a convolution or dense layer. Integer weights of up to 16 bits, on an input that is
 * quantised in steps of 1, give integers exactly. */
chm_tensor *chm_make_layer(chm_graph *graph, chm_kind kind, chm_tensor *const *inputs,
                           chm_attributes as, chm_shape shape);

static inline chm_tensor *chm_affine(chm_graph *graph, chm_tensor *x, double scale, double offset)
{
    return chm_apply(graph, x, (chm_unary){CHM_AFFINE, scale, offset});
}

/* Zeroed room for a folded constant. Fails once a graph has folded too much. */
double *chm_folded_values(chm_graph *graph, size_t count);

/* As chm_reshape, but x itself if it has the shape. */
chm_tensor *chm_in_shape(chm_graph *graph, chm_tensor *x, chm_shape shape);

/* The same for adding leading axes of length 1. */
chm_tensor *chm_in_rank(chm_graph *graph, chm_tensor *x, int rank);

/* The shape that two broadcast to, as in NumPy. */
chm_shape chm_joint_shape(chm_job *job, const chm_shape *a, const chm_shape *b);

/* Checks that fail with the reason. */
void chm_need_axis(chm_job *job, const chm_tensor *x, int axis);
void chm_need_rank(chm_job *job, const chm_tensor *x, int rank, const char *what);
void chm_need_constant(chm_job *job, const chm_tensor *x, const char *what);
/* `value` is from `least` to the largest size of a tensor. */
void chm_need_size(chm_job *job, int64_t value, int64_t least, const char *what);

#endif
