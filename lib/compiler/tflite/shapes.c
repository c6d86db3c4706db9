/* Operators that rearrange a whole tensor, or make one from a shape. */
#include "lib/compiler/tflite/converters.h"

chm_shape chm_tfl_shape_input(const chm_tfl_op *op, size_t input)
{
    chm_shape shape = {0};
    shape.rank = (int)chm_tfl_integers(op, input, shape.dims, CHM_MAX_RANK);
    return shape;
}

static chm_tensor *shape_tensor(const chm_tfl_op *op, const chm_shape *shape)
{
    double *dims = chm_folded_values(op->graph, (size_t)shape->rank);
    for (int i = 0; i < shape->rank; i++)
        dims[i] = (double)shape->dims[i];
    return chm_constant(op->graph, CHM_SHAPE(shape->rank), dims);
}

chm_tensor *chm_tfl_shape(chm_tfl_op *op)
{
    op->part = 1; /* a complex tensor has its parts' shape */
    const chm_shape *shape = &chm_tfl_input(op, 0)->shape;
    return op->variant ? chm_scalar(op->graph, shape->rank) : shape_tensor(op, shape);
}

chm_tensor *chm_tfl_broadcast_args(chm_tfl_op *op)
{
    const chm_shape shapes[] = {chm_tfl_shape_input(op, 0), chm_tfl_shape_input(op, 1)};
    const chm_shape joint = chm_joint_shape(op->job, &shapes[0], &shapes[1]);
    return shape_tensor(op, &joint);
}

chm_tensor *chm_tfl_broadcast_to(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    return chm_broadcast(op->graph, x, chm_tfl_shape_input(op, 1));
}

chm_tensor *chm_tfl_fill(chm_tfl_op *op)
{
    chm_tensor *value = chm_tfl_input(op, 1);
    return chm_broadcast(op->graph, value, chm_tfl_shape_input(op, 0));
}

chm_tensor *chm_tfl_zeros_like(chm_tfl_op *op)
{
    const chm_tensor *x = chm_tfl_input(op, 0);
    return chm_constant(op->graph, x->shape, chm_folded_values(op->graph, chm_count(x)));
}

/* The second input if it is a vector, and otherwise the option. */
static chm_shape requested_shape(const chm_tfl_op *op)
{
    if (chm_tfl_has(op, 1) && chm_tfl_input(op, 1)->shape.rank == 1)
        return chm_tfl_shape_input(op, 1);
    const chm_flat_vector dims = chm_flat_array(op->options, 0, 4);
    /* Old converters wrote a scalar's shape as [0]. */
    if (dims.count == 1 && chm_flat_integer_at(dims, 0) == 0)
        return (chm_shape){0};
    return dims.count ? chm_tfl_read_shape(dims, "new_shape") : chm_tfl_target(op, 0)->shape;
}

chm_tensor *chm_tfl_reshape(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    chm_shape shape = requested_shape(op);
    for (int i = 0; i < shape.rank; i++) {
        if (shape.dims[i] == -1) {
            shape.dims[i] = 1;
            chm_need_valid_shape(op->job, &shape);
            const size_t others = chm_span(&shape, 0, shape.rank);
            shape.dims[i] = others ? (int64_t)(chm_count(x) / others) : 0;
        }
    }
    return chm_reshape(op->graph, x, shape);
}

chm_tensor *chm_tfl_squeeze(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    const chm_shape listed = chm_tfl_read_shape(chm_flat_array(op->options, 0, 4), "squeeze_dims");
    unsigned axes = 0;
    for (int i = 0; i < listed.rank; i++)
        axes |= 1U << chm_tfl_axis(op, listed.dims[i], x->shape.rank);
    return chm_squeezed(op->graph, x, axes);
}

chm_tensor *chm_tfl_with_axis(const chm_tfl_op *op, chm_tensor *x, int axis)
{
    chm_shape shape = {.rank = x->shape.rank + 1};
    for (int i = 0; i < shape.rank && i < CHM_MAX_RANK; i++)
        shape.dims[i] = i == axis ? 1 : x->shape.dims[i - (i > axis)];
    return chm_reshape(op->graph, x, shape);
}

chm_tensor *chm_tfl_expand_dims(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    return chm_tfl_with_axis(op, x, chm_tfl_axis(op, chm_tfl_integer(op, 1), x->shape.rank + 1));
}

chm_tensor *chm_tfl_transpose(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    int64_t listed[CHM_MAX_RANK];
    int order[CHM_MAX_RANK] = {0};
    chm_tfl_exactly(op, 1, listed, (size_t)x->shape.rank);
    for (int i = 0; i < x->shape.rank; i++)
        order[i] = chm_tfl_axis(op, listed[i], x->shape.rank);
    return chm_transpose(op->graph, x, order);
}

chm_tensor *chm_tfl_tile(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    int64_t repeats[CHM_MAX_RANK];
    chm_tfl_exactly(op, 1, repeats, (size_t)x->shape.rank);
    for (int i = 0; i < x->shape.rank; i++)
        if (repeats[i] != 1)
            x = chm_tiled(op->graph, x, i, repeats[i]);
    return x;
}

/* ---- Blocks ---- */

/* Sees x as the six axes of `split`, permutes them, and gives the result `shape`. */
static chm_tensor *shuffled(const chm_tfl_op *op, chm_tensor *x, chm_shape split, const int *order,
                            chm_shape shape)
{
    x = chm_transpose(op->graph, chm_reshape(op->graph, x, split), order);
    return chm_reshape(op->graph, x, shape);
}

static int64_t block_size(const chm_tfl_op *op, const chm_tensor *x)
{
    const int64_t size = chm_tfl_option(op, 0, 0);
    chm_need_rank(op->job, x, 4, "its input");
    chm_need_size(op->job, size, 1, "the block size");
    chm_need_size(op->job, size * size, 1, "the block's area");
    return size;
}

chm_tensor *chm_tfl_space_to_depth(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    const int64_t *d = x->shape.dims;
    const int64_t b = block_size(op, x);
    return shuffled(op, x, CHM_SHAPE(d[0], d[1] / b, b, d[2] / b, b, d[3]),
                    (int[]){0, 1, 3, 2, 4, 5}, CHM_SHAPE(d[0], d[1] / b, d[2] / b, b * b * d[3]));
}

chm_tensor *chm_tfl_depth_to_space(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    const int64_t *d = x->shape.dims;
    const int64_t b = block_size(op, x);
    return shuffled(op, x, CHM_SHAPE(d[0], d[1], d[2], b, b, d[3] / (b * b)),
                    (int[]){0, 1, 3, 2, 4, 5}, CHM_SHAPE(d[0], d[1] * b, d[2] * b, d[3] / (b * b)));
}

/* A tensor with one spatial axis is taken to have a second, of length 1. */
typedef struct batch_blocks {
    int64_t size[2];
    chm_pad margins;
} batch_blocks;

static batch_blocks blocks_of(const chm_tfl_op *op, const chm_tensor *x, int sign)
{
    if (x->shape.rank != 3)
        chm_need_rank(op->job, x, 4, "its input");
    const size_t axes = (size_t)x->shape.rank - 2;
    batch_blocks blocks = {.size = {1, 1}};
    int64_t margins[4];
    chm_tfl_exactly(op, 1, blocks.size, axes);
    chm_tfl_exactly(op, 2, margins, 2 * axes);
    for (size_t i = 0; i < axes; i++) {
        chm_need_size(op->job, blocks.size[i], 1, "the block size");
        blocks.margins.before[i + 1] = sign * margins[2 * i];
        blocks.margins.after[i + 1] = sign * margins[2 * i + 1];
    }
    chm_need_size(op->job, blocks.size[0] * blocks.size[1], 1, "the block's area");
    return blocks;
}

chm_tensor *chm_tfl_space_to_batch(chm_tfl_op *op)
{
    chm_tensor *x =
        chm_tfl_relabelled(op, chm_tfl_input(op, 0), chm_tfl_target(op, 0)->quantisation);
    const batch_blocks blocks = blocks_of(op, x, 1);
    const int64_t *b = blocks.size;
    x = chm_padded(op->graph, x, &blocks.margins, CHM_PAD_CONSTANT);
    chm_shape shape = x->shape;
    shape.dims[0] *= b[0] * b[1];
    shape.dims[1] /= b[0];
    shape.dims[2] /= b[1];
    const chm_shape split =
        CHM_SHAPE(x->shape.dims[0], shape.dims[1], b[0], shape.rank == 4 ? shape.dims[2] : 1, b[1],
                  shape.dims[shape.rank - 1]);
    return shuffled(op, x, split, (int[]){2, 4, 0, 1, 3, 5}, shape);
}

chm_tensor *chm_tfl_batch_to_space(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_input(op, 0);
    const batch_blocks blocks = blocks_of(op, x, -1);
    const int64_t *b = blocks.size;
    chm_shape shape = x->shape;
    shape.dims[0] /= b[0] * b[1];
    const chm_shape split =
        CHM_SHAPE(b[0], b[1], shape.dims[0], shape.dims[1], shape.rank == 4 ? shape.dims[2] : 1,
                  shape.dims[shape.rank - 1]);
    shape.dims[1] *= b[0];
    shape.dims[2] *= b[1];
    x = shuffled(op, x, split, (int[]){2, 3, 0, 4, 1, 5}, shape);
    return chm_padded(op->graph, x, &blocks.margins, CHM_PAD_CONSTANT);
}
