/* The cases of COPY that vector code speeds up. */
#ifndef CHM_COPY_KERNELS_H
#define CHM_COPY_KERNELS_H

#include "ops/core/op.h"

enum {
    CHM_TRANSPOSE_BYTES = 16,
    CHM_MOST_STRANDS = 4
};

typedef struct chm_copy_kernels {
    /* to[row * to_stride + column] = from[column * from_stride + row], in elements of `size` bytes.
     * `rows` and `columns` each span at least CHM_TRANSPOSE_BYTES. */
    void (*transpose)(uint8_t *to, ptrdiff_t to_stride, const uint8_t *from, ptrdiff_t from_stride,
                      uint32_t rows, uint32_t columns, uint32_t size);
    /* Interleaves 2 to CHM_MOST_STRANDS rows that start `stride` elements apart, as in making
     * pixels of colour planes, or takes them `apart`. `length` spans at least CHM_TRANSPOSE_BYTES.
     */
    void (*weave)(uint8_t *to, const uint8_t *from, uint32_t strands, ptrdiff_t stride,
                  uint32_t length, uint32_t size, bool apart);
} chm_copy_kernels;

#endif
