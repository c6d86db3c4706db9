/* For depthwise kernels whose dot products take four rows of a window's column at once. */
#ifndef CHM_DEPTHWISE_ROWS_H
#define CHM_DEPTHWISE_ROWS_H

#include "ops/conv/conv_kernels.h"

/* Byte i of (a quad of inputs & keep) ^ flip is row i's input plus 128. A row outside the image
 * reads the image's first instead, and is not kept. */
typedef struct chm_four_rows {
    const int8_t *row[4];
    uint32_t keep;
    uint32_t flip;
} chm_four_rows;

/* A quad that lies wholly outside the image. */
static inline uint32_t chm_padding_quad(const chm_conv_params *p)
{
    return (uint32_t)(p->input_zero + 128) * 0x01010101U;
}

/* `count` rows of a window, from image row `y`. */
CHM_INLINE chm_four_rows chm_rows_from(const chm_conv_params *p, const int8_t *image, uint32_t y,
                                       uint32_t count)
{
    chm_four_rows rows = {{image, image, image, image}, 0, 0};
    for (uint32_t i = 0; i < count; i++, y += p->dilation[0]) {
        if (y < p->in[0]) {
            rows.row[i] += (size_t)y * p->in[1] * p->channels;
            rows.keep |= 0xFFU << 8 * i;
        }
    }
    rows.flip = (rows.keep & 0x80808080U) | (~rows.keep & chm_padding_quad(p));
    return rows;
}

/* Whether neighbouring windows share columns in the way that the fast kernels expect. */
static inline bool chm_three_by_three(const chm_conv_params *p)
{
    return p->size[0] <= 3 && p->size[1] == 3 && p->dilation[1] == 1 && p->stride[1] <= 2;
}

#endif
