#include "ops/kernels/dsp/tap_lists.h"
#include "ops/kernels/dsp/dsp.h"

#if CHM_ARM_DSP
/* The columns of a list that lie inside the image. */
typedef struct listing {
    const chm_conv_params *p;
    const int8_t **first;
    const int8_t **end;
    const int8_t *image; /* at the first of them */
    const int8_t *padding;
} listing;

typedef struct tap_line {
    const int8_t *tap;
    size_t step;
} tap_line;

CHM_INLINE tap_line tap_line_at(const listing *l, uint32_t y)
{
    const chm_conv_params *p = l->p;
    if (y >= p->in[0])
        return (tap_line){l->padding, 0};
    return (tap_line){l->image + y * p->in[1] * p->channels, p->dilation[1] * p->channels};
}

CHM_INLINE void list_rows(const listing *l, uint32_t y)
{
    const uint32_t height = l->p->size[0];
    for (uint32_t row = 0; row < height; row++, y += l->p->dilation[0]) {
        tap_line line = tap_line_at(l, y);
        for (const int8_t **to = l->first + row; to < l->end; to += height, line.tap += line.step)
            *to = line.tap;
    }
}

/* Only beside Helium's kernel does listing take long enough to be worth this code. */
CHM_INLINE void list_three_rows(const listing *l, uint32_t y)
{
    const uint32_t down = l->p->dilation[0];
    tap_line a = tap_line_at(l, y), b = tap_line_at(l, y + down), c = tap_line_at(l, y + 2 * down);
    for (const int8_t **to = l->first; to != l->end; to += 3) {
        to[0] = a.tap;
        to[1] = b.tap;
        to[2] = c.tap;
        a.tap += a.step;
        b.tap += b.step;
        c.tap += c.step;
    }
}

/* `windows` from column `x`, in each of the block's rows. Padding at the sides is listed once. */
CHM_INLINE void list_down(const chm_block *block, const chm_windows_job *job, const int8_t **taps,
                          const int8_t *padding, uint32_t x, uint32_t windows)
{
    const chm_conv_params *p = block->params;
    const uint32_t height = p->size[0], across = p->dilation[1];
    const uint32_t columns = (windows - 1) * p->stride[1] + p->size[1];
    listing l = {p, taps, taps + columns * height, NULL, padding};
    const int8_t **const last = l.end + CHM_SPARE_TAPS;
    uint32_t left = (uint32_t)block->left + x * p->stride[1], right = left + (columns - 1) * across;
    for (; l.first != l.end && left >= p->in[1]; left += across)
        l.first += height;
    for (; l.first != l.end && right >= p->in[1]; right -= across)
        l.end -= height;
    for (const int8_t **to = taps; to != l.first; to++)
        *to = padding;
    for (const int8_t **to = l.end; to != last; to++)
        *to = padding;
    l.image = job->input + (l.first != l.end ? left * p->channels : 0);

    uint8_t *results = (uint8_t *)job->results + x * job->pitch;
    for (uint32_t y = (uint32_t)block->top, rows = block->rows; rows; rows--, y += p->stride[0]) {
        if (CHM_ARM_MVE && height == 3)
            list_three_rows(&l, y);
        else
            list_rows(&l, y);
        job->kernel(job, taps, windows, results);
        results += block->columns * job->pitch;
    }
}

void chm_list_windows(const chm_block *block, chm_windows_job *job, const int8_t **taps,
                      uint32_t room)
{
    const chm_conv_params *p = block->params;
    int8_t padding[CHM_BLOCK_CHANNELS];
    const int32_t zeros = chm_dsp_repeat_byte(p->input_zero);
#pragma GCC unroll 4
    for (size_t i = 0; i < sizeof padding; i += 4)
        chm_dsp_store(padding + i, zeros);
    const uint32_t apart = p->dilation[1];
    const uint32_t most = (room / p->size[0] - p->size[1]) / p->stride[1] + 1;
    job->tap_step = p->stride[1] * p->size[0] * sizeof *taps;
    job->result_step = apart * job->pitch;
    for (uint32_t first = 0; first < apart && first < block->columns; first++) {
        for (uint32_t x = first, windows; x < block->columns; x += windows * apart) {
            windows = chm_min((block->columns - x - 1) / apart + 1, most);
            list_down(block, job, taps, padding, x, windows);
        }
    }
}
#endif
