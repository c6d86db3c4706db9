/* ONNX Runtime's weights of a few bits, packed into bytes, with a scale for each block. They are
 * unpacked to real values, in which the quantiser finds the blocks again. */
#include "lib/compiler/onnx/call.h"

#include <math.h>

/* A constant of bytes as `rows` rows of the first `columns` codes of each, low bits first. */
static chm_tensor *unpacked(const chm_onnx_call *c, size_t index, int64_t rows, int64_t columns)
{
    const chm_tensor *bytes = chm_onnx_input(c, index);
    const chm_shape shape = CHM_SHAPE(rows, columns);
    const int64_t bits = chm_onnx_int(c, "bits", 4);
    chm_need_constant(c->job, bytes, "packed weights");
    chm_need_valid_shape(c->job, &shape);
    const int64_t pitch = rows ? (int64_t)chm_count(bytes) / rows : 0;
    if (c->inputs[index].type != CHM_ONNX_UINT8 || (bits != 2 && bits != 4 && bits != 8) ||
        pitch * rows != (int64_t)chm_count(bytes) || columns * bits > 8 * pitch)
        chm_fail(c->job, "input %zu does not hold packed codes of shape %s", index,
                 chm_shape_text(c->job, &shape));
    c->graph->has_few_bit_weights |= bits < 8;
    double *codes = chm_folded_values(c->graph, chm_span(&shape, 0, 2));
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < columns; i++) {
            const uint64_t byte = (uint64_t)chm_onnx_whole(bytes->data[row * pitch + i * bits / 8]);
            codes[row * columns + i] = (double)(byte >> (i * bits % 8) & ((1U << bits) - 1));
        }
    }
    return chm_constant(c->graph, shape, codes);
}

/* The real values of codes[rows, columns], with the scales at input 2 and zero points at 3. */
static chm_tensor *unblocked(const chm_onnx_call *c, const chm_tensor *codes, bool packed,
                             const chm_tensor *blocks_of_columns)
{
    chm_graph *graph = c->graph;
    const int64_t rows = codes->shape.dims[0], columns = codes->shape.dims[1];
    const int64_t size = chm_onnx_int(c, "block_size", 128);
    chm_need_size(c->job, size, 1, "block_size");
    const chm_shape each = CHM_SHAPE(rows, (columns + size - 1) / size);
    const chm_tensor *scales = chm_reshape(graph, chm_onnx_input(c, 2), each), *zeros = NULL;
    if (chm_onnx_has(c, 3))
        zeros = c->inputs[3].type == CHM_ONNX_UINT8
                    ? unpacked(c, 3, rows, each.dims[1])
                    : chm_reshape(graph, chm_onnx_input(c, 3), each);
    chm_need_constant(c->job, scales, "the scales");
    chm_need_constant(c->job, zeros ? zeros : scales, "the zero points");
    const double middle = packed ? ldexp(1, (int)chm_onnx_int(c, "bits", 4) - 1) : 0;
    double *values = chm_folded_values(graph, chm_count(codes));
    for (int64_t i = 0; i < rows * columns; i++) {
        const int64_t block =
            blocks_of_columns ? (int64_t)blocks_of_columns->data[i % columns] : i % columns / size;
        const int64_t at = i / columns * each.dims[1] + block;
        values[i] = (codes->data[i] - (zeros ? zeros->data[at] : middle)) * scales->data[at];
    }
    return chm_constant(graph, codes->shape, values);
}

/* Input 4, where columns were not quantised in order; otherwise NULL. */
static const chm_tensor *blocks_of_columns(const chm_onnx_call *c, int64_t columns)
{
    if (!chm_onnx_has(c, 4))
        return NULL;
    chm_tensor *listed = chm_slice(c->graph, chm_onnx_input(c, 4), 0, 0, columns, 1);
    const int64_t size = chm_onnx_int(c, "block_size", 0);
    chm_need_constant(c->job, listed, "g_idx");
    chm_need_size(c->job, size, 1, "block_size");
    return chm_gather(c->graph, chm_counting(c->graph, (columns + size - 1) / size, 0, 1),
                      chm_reshape(c->graph, listed, CHM_SHAPE(columns)), 0);
}

static chm_tensor *import_matmul(chm_onnx_call *c)
{
    const int64_t depth = chm_onnx_int(c, "K", 0);
    const chm_tensor *codes = unpacked(c, 1, chm_onnx_int(c, "N", 0), depth);
    chm_tensor *weights = unblocked(c, codes, true, blocks_of_columns(c, depth));
    chm_tensor *x = chm_onnx_input(c, 0);
    return chm_dense(c->graph, x, weights, chm_onnx_optional(c, 5));
}

static chm_tensor *import_gather(chm_onnx_call *c)
{
    chm_tensor *table = chm_onnx_input(c, 0);
    chm_need_constant(c->job, table, "the table");
    chm_shape shape = table->shape;
    const int last = shape.rank - 1;
    if (chm_onnx_axis(c, chm_onnx_float(c, "quantize_axis", 1), shape.rank) != last)
        chm_fail(c->job, "its blocks must lie along the last axis");
    const bool packed = c->inputs[0].type == CHM_ONNX_UINT8;
    const int64_t rows = (int64_t)chm_span(&shape, 0, last), bits = chm_onnx_int(c, "bits", 4);
    shape.dims[last] *= packed && bits > 0 ? 8 / bits : 1;
    table = packed ? unpacked(c, 0, rows, shape.dims[last])
                   : chm_reshape(c->graph, table, CHM_SHAPE(rows, shape.dims[last]));
    table = chm_reshape(c->graph, unblocked(c, table, packed, NULL), shape);
    c->results[0].type = c->inputs[2].type;
    return chm_gather(c->graph, table, chm_onnx_input(c, 1),
                      chm_onnx_axis(c, chm_onnx_float(c, "gather_axis", 0), shape.rank));
}

const chm_onnx_operator chm_onnx_packed[] = {
    {"com.microsoft.GatherBlockQuantized", import_gather, 4,
     "bits=2|4|8 block_size gather_axis quantize_axis", .note = "As a float table."},
    {"com.microsoft.MatMulNBits", import_matmul, 6,
     "K N accuracy_level bits=2|4|8 block_size weight_prepacked=0",
     .note = "The weights stay packed."},
    {0},
};
