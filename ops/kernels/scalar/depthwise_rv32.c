/* 3x3 windows, a row of one channel at a time. Its nine weights stay in registers, and each column
 * of the input is loaded once for all the windows that have it. */
#include "ops/kernels/scalar/scalar.h"

#if CHM_RV32
typedef struct column_rv32 {
    int32_t of[3];
} column_rv32;

/* Three rows of the input. One that is outside the image stays on a byte of padding. */
typedef struct three_rows {
    const int8_t *at[3];
    size_t step[3];
} three_rows;

/* A row of windows, of which only the first and the last column may be padding. */
typedef struct window_row {
    three_rows rows; /* at the first column inside the image */
    bool padded[2];
    int32_t zero;
    int32_t *sums;
} window_row;

CHM_INLINE column_rv32 next_column(three_rows *rows)
{
    column_rv32 x = {{*rows->at[0], *rows->at[1], *rows->at[2]}};
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++)
        rows->at[i] += rows->step[i];
    return x;
}

CHM_INLINE column_rv32 outer_column(three_rows *rows, const window_row *row, int side)
{
    return row->padded[side] ? (column_rv32){{row->zero, row->zero, row->zero}} : next_column(rows);
}

CHM_INLINE uint32_t add_column(uint32_t sum, column_rv32 x, column_rv32 w)
{
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++)
        sum = chm_settled(sum + (uint32_t)(x.of[i] * w.of[i]));
    return sum;
}

/* `one` and `two` are the windows that have had so many of their columns. */
CHM_INLINE void slide_channel_rv32(const window_row *row, size_t channel, const int8_t *w,
                                   uint32_t bias, size_t pitch, size_t span, size_t stride)
{
    const column_rv32 left = {{w[0], w[4], w[8]}}, middle = {{w[12], w[16], w[20]}},
                      right = {{w[24], w[28], w[32]}};
    three_rows rows = row->rows;
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++)
        rows.at[i] += channel;
    int32_t *sums = row->sums + channel;
    uint32_t one = add_column(bias, outer_column(&rows, row, 0), left);
    column_rv32 x = next_column(&rows);
    uint32_t two = add_column(one, x, middle);
    for (const int32_t *last = sums + span; sums != last; sums += pitch) {
        if (stride == 1)
            one = add_column(bias, x, left);
        x = next_column(&rows);
        *sums = (int32_t)add_column(two, x, right);
        if (stride == 2) {
            one = add_column(bias, x, left);
            x = next_column(&rows);
        }
        two = add_column(one, x, middle);
    }
    *sums = (int32_t)add_column(two, outer_column(&rows, row, 1), right);
}

CHM_INLINE void slide_row_rv32(const chm_block *block, const window_row *row, size_t stride)
{
    const size_t pitch = block->pitch, span = (block->columns - 1) * pitch;
    const int8_t *w = block->weights;
    for (size_t c = 0; c < block->channels; c++, w += c % 4 ? 1 : 4 * 9 - 3)
        slide_channel_rv32(row, c, w, (uint32_t)block->bias[c], pitch, span, stride);
}

CHM_OWN_FRAME static void slide_row_by_one(const chm_block *block, const window_row *row)
{
    slide_row_rv32(block, row, 1);
}

CHM_OWN_FRAME static void slide_row_by_two(const chm_block *block, const window_row *row)
{
    slide_row_rv32(block, row, 2);
}

bool chm_slide_3x3_rv32(const chm_block *block)
{
    const chm_conv_params *p = block->params;
    const int32_t last = block->left + (int32_t)((block->columns - 1) * p->stride[1]) + 2;
    if (p->size[0] != 3 || p->size[1] != 3 || p->dilation[1] != 1 || p->stride[1] > 2 ||
        block->left < -1 || last > (int32_t)p->in[1])
        return false;
    int8_t padding[CHM_BLOCK_CHANNELS];
    chm_memset(padding, p->input_zero, sizeof padding);
    window_row row = {.padded = {block->left < 0, last == (int32_t)p->in[1]},
                      .zero = p->input_zero,
                      .sums = block->sums};
    const size_t first = (size_t)(block->left + row.padded[0]);
    for (uint32_t n = 0; n < block->rows; n++, row.sums += block->columns * block->pitch) {
        uint32_t y = (uint32_t)block->top + n * p->stride[0];
        for (size_t i = 0; i < 3; i++, y += p->dilation[0]) {
            row.rows.step[i] = y < p->in[0] ? p->channels : 0;
            row.rows.at[i] =
                y < p->in[0] ? (const int8_t *)block->input + (y * p->in[1] + first) * p->channels
                             : padding;
        }
        (p->stride[1] == 1 ? slide_row_by_one : slide_row_by_two)(block, &row);
    }
    return true;
}
#endif
