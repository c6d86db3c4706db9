#include "ops/kernels/function_kernels.h"

static void evaluate(int32_t *out, const int32_t *in, size_t count, const int32_t *rows,
                     uint32_t pieces, uint32_t degree)
{
    for (size_t i = 0; i < count; i++) {
        const int32_t *piece = rows;
        for (uint32_t half = pieces / 2; half; half /= 2)
            piece += piece[half] <= in[i] ? half : 0;
        out[i] = chm_piece_value(piece, pieces, degree, in[i]);
    }
}

const chm_function_kernels chm_function_portable = {evaluate};
