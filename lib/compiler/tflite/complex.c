/* The Fourier transform, and the ways back from its results to real numbers. */
#include "lib/compiler/tflite/converters.h"

/* Along the last two axes, which are cut or padded to the lengths given. */
chm_tensor *chm_tfl_fourier(chm_tfl_op *op)
{
    chm_graph *graph = op->graph;
    chm_tensor *x = chm_tfl_input(op, 0);
    const int rows = chm_tfl_axis(op, -2, x->shape.rank), parts = rows + 2;
    int64_t lengths[2];
    chm_tfl_exactly(op, 1, lengths, 2);
    if (chm_tfl_target(op, 0)->type != CHM_TFL_COMPLEX64)
        chm_fail(op->job, "its output must have type complex64");
    x = chm_fourier(graph, chm_tfl_with_axis(op, x, parts),
                    (chm_dft){lengths[1], .one_sided = true});
    if (lengths[0] != 1 || x->shape.dims[rows] != 1) {
        x = chm_fourier(graph, chm_move_axis(graph, x, rows, rows + 1),
                        (chm_dft){.length = lengths[0]});
        x = chm_move_axis(graph, x, rows, rows + 1);
    }
    for (op->part = 1; op->part <= 2; op->part++)
        chm_tfl_set(op, 0, chm_gather(graph, x, chm_scalar(graph, op->part - 1), parts));
    return NULL;
}

static chm_tensor *part_of(const chm_tfl_op *op, int part)
{
    chm_tfl_op reader = *op;
    reader.part = part;
    if (chm_tfl_source(op, 0)->type != CHM_TFL_COMPLEX64)
        chm_fail(op->job, "its input must have type complex64");
    return chm_tfl_input(&reader, 0);
}

chm_tensor *chm_tfl_complex_part(chm_tfl_op *op)
{
    return part_of(op, op->variant);
}

chm_tensor *chm_tfl_magnitude(chm_tfl_op *op)
{
    const chm_unary square = {CHM_POWER, 2, 0};
    chm_tensor *real = chm_apply(op->graph, part_of(op, 1), square);
    chm_tensor *imaginary = chm_apply(op->graph, part_of(op, 2), square);
    return chm_apply(op->graph, chm_combine(op->graph, CHM_ADD, real, imaginary),
                     (chm_unary){CHM_POWER, 0.5, 0});
}
