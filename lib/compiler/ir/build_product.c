/* Builders of matrix products and of the layers that run along time. */
#include "lib/compiler/ir/make.h"

#include <inttypes.h>
#include <math.h>

static chm_tensor *transposed(chm_graph *graph, chm_tensor *x)
{
    return chm_move_axis(graph, x, x->shape.rank - 1, x->shape.rank - 2);
}

static chm_tensor *constant_product(chm_graph *graph, chm_tensor *x, chm_tensor *weights,
                                    chm_tensor *bias)
{
    chm_shape shape = x->shape;
    shape.dims[shape.rank - 1] = weights->shape.dims[0];
    chm_tensor *inputs[] = {x, weights, bias};
    return chm_make_layer(graph, CHM_DENSE, inputs, (chm_attributes){0}, shape);
}

chm_tensor *chm_dense(chm_graph *graph, chm_tensor *x, chm_tensor *weights, chm_tensor *bias)
{
    chm_job *job = graph->job;
    chm_need_axis(job, x, 0);
    chm_need_rank(job, weights, 2, "a dense layer's weights");
    const int64_t units = weights->shape.dims[0];
    if (weights->shape.dims[1] != chm_last_dim(x))
        chm_fail(job, "weights of shape %s do not fit an input of shape %s",
                 chm_shape_text(job, &weights->shape), chm_shape_text(job, &x->shape));
    if (bias && (int64_t)chm_count(bias) != units)
        chm_fail(job, "a bias of shape %s does not fit %" PRId64 " units",
                 chm_shape_text(job, &bias->shape), units);
    if (bias)
        bias = chm_in_shape(graph, bias, CHM_SHAPE(units));
    if (weights->data && (!bias || bias->data) && !(x->integer && weights->integer))
        return constant_product(graph, x, weights, bias);
    x = chm_matmul(graph, x, transposed(graph, weights));
    return bias ? chm_combine(graph, CHM_ADD, x, bias) : x;
}

static chm_shape batch_of(const chm_tensor *x)
{
    chm_shape batch = x->shape;
    batch.rank -= 2;
    return batch;
}

static bool is_one_matrix(const chm_tensor *x)
{
    return chm_span(&x->shape, 0, x->shape.rank - 2) == 1;
}

static chm_tensor *as_matrix(chm_graph *graph, chm_tensor *x)
{
    const int64_t *last = x->shape.dims + x->shape.rank - 2;
    return chm_in_shape(graph, x, CHM_SHAPE(last[0], last[1]));
}

/* One matrix, or one for each of `batch`, along a single leading axis. */
static chm_tensor *stacked(chm_graph *graph, chm_tensor *x, chm_shape batch)
{
    const int64_t *last = x->shape.dims + x->shape.rank - 2;
    const size_t count = is_one_matrix(x) ? 1 : chm_span(&batch, 0, batch.rank);
    if (count != chm_span(&x->shape, 0, x->shape.rank - 2)) {
        batch.dims[batch.rank++] = last[0];
        batch.dims[batch.rank++] = last[1];
        x = chm_broadcast(graph, x, batch);
    }
    return chm_in_shape(graph, x, CHM_SHAPE((int64_t)count, last[0], last[1]));
}

/* The product's elements in order, in whatever shape is handy. */
static chm_tensor *product(chm_graph *graph, chm_tensor *a, chm_tensor *b, chm_shape batch)
{
    b = transposed(graph, b);
    const bool whole = a->integer && b->integer; /* a dense node would round */
    if (b->data && is_one_matrix(b) && !whole)
        return constant_product(graph, a, as_matrix(graph, b), NULL);
    if (a->data && is_one_matrix(a) && !whole)
        return transposed(graph, constant_product(graph, b, as_matrix(graph, a), NULL));
    a = stacked(graph, a, batch);
    b = stacked(graph, b, batch);
    const chm_shape shape =
        CHM_SHAPE((int64_t)chm_span(&batch, 0, batch.rank), a->shape.dims[1], b->shape.dims[1]);
    chm_tensor *y =
        chm_make(graph, CHM_MATMUL, (chm_tensor *[]){a, b}, 2, (chm_attributes){0}, shape);
    y->integer = whole;
    return y;
}

chm_tensor *chm_matmul(chm_graph *graph, chm_tensor *a, chm_tensor *b)
{
    const chm_shape left = a->shape;
    const chm_shape right = b->shape;
    if (left.rank == 0 || right.rank == 0 ||
        left.dims[left.rank - 1] != right.dims[right.rank > 1 ? right.rank - 2 : 0])
        chm_fail(graph->job, "cannot multiply matrices of shapes %s and %s",
                 chm_shape_text(graph->job, &left), chm_shape_text(graph->job, &right));
    if (left.rank == 1)
        a = chm_reshape(graph, a, CHM_SHAPE(1, left.dims[0]));
    if (right.rank == 1)
        b = chm_reshape(graph, b, CHM_SHAPE(right.dims[0], 1));
    const chm_shape batches[] = {batch_of(a), batch_of(b)};
    const chm_shape batch = chm_joint_shape(graph->job, &batches[0], &batches[1]);
    chm_shape shape = batch;
    if (left.rank > 1)
        shape.dims[shape.rank++] = left.dims[left.rank - 2];
    if (right.rank > 1)
        shape.dims[shape.rank++] = right.dims[right.rank - 1];
    return chm_in_shape(graph, product(graph, a, b, batch), shape);
}

static void need_shape(chm_job *job, const chm_tensor *x, chm_shape shape, const char *what)
{
    if (x && !chm_same_shape(&x->shape, &shape))
        chm_fail(job, "%s must have shape %s, not %s", what, chm_shape_text(job, &shape),
                 chm_shape_text(job, &x->shape));
}

chm_node *chm_recur(chm_graph *graph, chm_tensor *const *inputs, chm_recurrent recurrent)
{
    chm_job *job = graph->job;
    const bool lstm = recurrent.cell == CHM_LSTM;
    const int64_t gates = lstm ? 4 : recurrent.cell == CHM_GRU ? 3 : 1;
    chm_need_rank(job, inputs[0], 3, "a recurrent layer's input");
    chm_need_rank(job, inputs[1], 2, "recurrent weights");
    chm_need_constant(job, inputs[1], "recurrent weights");
    const int64_t times = inputs[0]->shape.dims[0];
    const int64_t batch = inputs[0]->shape.dims[1];
    const int64_t units = inputs[1]->shape.dims[1];
    chm_need_size(job, (int64_t)chm_count(inputs[0]), 1, "the size of a recurrent layer's input");
    need_shape(job, inputs[0], CHM_SHAPE(times, batch, gates * units), "the gates");
    need_shape(job, inputs[1], CHM_SHAPE(gates * units, units), "recurrent weights");
    need_shape(job, inputs[2], CHM_SHAPE(units), "a recurrent bias");
    need_shape(job, inputs[3], CHM_SHAPE(batch, units), "the hidden state");
    need_shape(job, inputs[4], CHM_SHAPE(batch, units), "the cell state");
    if (inputs[2])
        chm_need_constant(job, inputs[2], "a recurrent bias");
    if ((inputs[2] && recurrent.cell != CHM_GRU) || (inputs[4] && !lstm))
        chm_fail(job, "a recurrent layer has an operand that its kind of cell does not use");
    if (!isfinite(recurrent.cell_clip) || recurrent.cell_clip < 0)
        chm_fail(job, "a cell's clip is %g", recurrent.cell_clip);

    chm_node *node = chm_node_new(graph, CHM_RECURRENT, inputs, 5);
    node->as.recurrent = recurrent;
    chm_node_output(graph, node, CHM_SHAPE(times, batch, units));
    chm_node_output(graph, node, CHM_SHAPE(batch, units));
    if (lstm)
        chm_node_output(graph, node, CHM_SHAPE(batch, units));
    return node;
}

chm_tensor *chm_short_time_fourier(chm_graph *graph, chm_tensor *x, chm_tensor *window, int64_t hop)
{
    chm_job *job = graph->job;
    chm_need_rank(job, x, 2, "a Fourier transform's signal");
    chm_need_rank(job, window, 1, "a Fourier transform's window");
    chm_need_constant(job, window, "a Fourier transform's window");
    const int64_t length = window->shape.dims[0];
    chm_need_size(job, hop, 1, "the hop");
    chm_need_size(job, length, 1, "the window's length");
    chm_need_size(job, x->shape.dims[1], length, "the signal's length");
    const chm_shape shape =
        CHM_SHAPE(x->shape.dims[0], (x->shape.dims[1] - length) / hop + 1, length / 2 + 1, 2);
    chm_attributes as = {.stft = {hop}};
    return chm_make(graph, CHM_STFT, (chm_tensor *[]){x, window}, 2, as, shape);
}
