/* The hot loops of CONV, DEPTHWISE and WIDE_CONV.
 *
 * The drivers work in blocks of pixels by channels. `copy` gathers each pixel's window into a
 * patch, or a padded band of the image; `multiply` or `slide` makes a block of 32-bit sums on the
 * stack; and `finish` requantises them. A table serves one tiling, and the portable ones all. */
#ifndef CHM_CONV_KERNELS_H
#define CHM_CONV_KERNELS_H

#include "ops/conv/geometry.h"

/* Whether any table of this build has a `fused` kernel. */
#define CHM_FUSES CHM_ARM_DSP

/* Beside a microcontroller's DSP kernels, the portable int8 ones are linked but seldom run. There
 * they go without the shortcuts that would only fill flash. */
#define CHM_LEAN_PORTABLE (CHM_ARM_DSP && !CHM_HOST)

/* A block has at most CHM_BLOCK_CHANNELS channels and CHM_BLOCK_SUMS sums. */
#if CHM_HOST
enum {
    CHM_BLOCK_CHANNELS = 64,
    CHM_BLOCK_PIXELS = 24,
    CHM_SUMS_ALIGNMENT = 64
};
#else
enum {
    CHM_BLOCK_CHANNELS = 16,
    CHM_BLOCK_PIXELS = CHM_ARM_MVE ? 12 : CHM_ANY_SCALAR ? 6 : 8,
    CHM_SUMS_ALIGNMENT = 8
};
#endif

enum {
    CHM_PORTABLE_UNROLLED = CHM_LEAN_PORTABLE ? 1 : 4,
    CHM_VECTOR_DEPTH = 8192,
    CHM_FEWEST_POOLED_PIXELS = 4,
    CHM_WINOGRAD_2X2_CHANNELS = 96,
    /* A block in a band takes this many more pixels sooner than leave them to one of their own. */
    CHM_STRAY_PIXELS = CHM_X86 ? 3 : 0,
    CHM_BLOCK_SUMS = CHM_BLOCK_CHANNELS * CHM_BLOCK_PIXELS,
    /* The limit instead for a product's single pixel, where setting up small blocks would show. */
    CHM_LONE_CHANNELS = CHM_HOST ? CHM_BLOCK_CHANNELS : CHM_BLOCK_SUMS
};

/* `rows` x `pixels` runs of `bytes` bytes, each XORed with `flip`. Strides are in bytes. */
typedef struct chm_runs {
    uint8_t *to;
    const uint8_t *from;
    uint32_t bytes;
    uint32_t rows;
    uint32_t pixels;
    uint32_t to_row;
    uint32_t to_pixel;
    size_t from_row;
    size_t from_pixel;
    uint8_t flip;
} chm_runs;

/* Sums as [pixels][pitch], and what they are made from. Weights and the arrays with an element
 * for each channel start at the block's first channel, and can be read up to `pitch`. */
typedef struct chm_block {
    const chm_conv_params *params;
    int32_t *sums; /* aligned to CHM_SUMS_ALIGNMENT */
    uint32_t pixels;
    uint32_t channels;
    uint32_t pitch; /* `channels`, rounded up to the tile */

    const void *input; /* for `multiply` the patches; for `slide` the image, at the first channel */
    const void *weights;
    const int32_t *bias;
    const uint8_t *drops;
    uint32_t depth; /* weights of one filter, padding included */
    uint32_t input_size;
    uint32_t weight_size;
    uint32_t set_biases; /* from the bias of one maxout set to that of the next */

    /* For `multiply`: keep the larger of each new sum and the one already there. */
    bool keep_larger;
    /* Only for a table that reads bands. If not NULL, pixel i's window starts at input + starts[i].
     * If not 0, `row_pitch` separates its rows, which have params->row_depth bytes. */
    const uint32_t *starts;
    uint32_t row_pitch;
#if CHM_X86
    /* The first 2^turn_bits blocks with the same weights take turns to prefetch the next ones. */
    uint32_t turn;
    uint32_t turn_bits;
#endif

    /* For `slide`: the pixels are `rows` x `columns`, and the first window starts here. */
    uint32_t rows;
    uint32_t columns;
    int32_t top;
    int32_t left;

    /* For `finish`. */
    const int32_t *multipliers;
    const uint8_t *shifts;
    void *output;
    uint32_t output_size;
    uint32_t output_pitch; /* elements from pixel to pixel */
} chm_block;

typedef void chm_block_kernel(const chm_block *block);

/* As `multiply`, but takes the largest sums over all maxout sets and all of the pool's positions,
 * which are `apart` bytes apart down and across. The block has CHM_FEWEST_POOLED_PIXELS or more. */
typedef void chm_pooled_kernel(const chm_block *block, const size_t apart[2]);

/* Patches are [pixels][depth], with anything where the weights are padding. */
typedef struct chm_conv_kernels {
    chm_tiling tiling;
    uint8_t flip; /* for `copy` */
    bool reads_bands;
    bool needs_aligned_weights; /* on 4 bytes, as a blob's constants are */
    void (*copy)(const chm_runs *runs);
    /* NULL, or rewrites fresh patches, which start on a 16-byte boundary, in a form of its own that
     * takes tiling.spread times the room and keeps a pool's positions, and fours of pixels, in
     * order. */
    void (*arrange)(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth);
    chm_block_kernel *multiply;
    chm_block_kernel *slide; /* a depthwise table has only this and `finish` */
    chm_block_kernel *finish;
#if CHM_FUSES
    /* NULL, or `multiply` or `slide` and then `finish`, with the sums kept in registers, for the
     * layers that chm_suits_fusing allows. The block has no `sums`, and so no limit on its size. */
    chm_block_kernel *fused;
    uint32_t fused_channels; /* that it takes at once */
#endif
#if CHM_HOST
    /* These may be NULL. conv_choose.c says which layers each is given. */
    chm_block_kernel *multiply_vector; /* one pixel, in place and so not flipped */
    chm_pooled_kernel *winograd_2x2;
    const struct chm_winograd_kernels *winograd_4x4;
    /* `slide` and `finish` at once, for any number of pixels. False if it declines the block. */
    bool (*sweep)(const chm_block *block);
    /* Likewise `multiply`, the maxima of a chm_pooled_kernel, and `finish`. Returns how many of the
     * first pixels it did. */
    uint32_t (*sweep_products)(const chm_block *block, const size_t apart[2]);
#endif
} chm_conv_kernels;

/* Whether the way that negative ties round can show: not where a ReLU clamps them all. */
static inline bool chm_ties_matter(const chm_conv_params *p)
{
    return p->tflite && p->low < p->output_zero;
}

/* WIDE_CONV's rounding from a 64-bit sum to a 32-bit one. */
static inline int32_t chm_narrow_sum(const chm_block *block, uint64_t sum, size_t channel)
{
    int64_t dropped = chm_round_shift((int64_t)sum, block->drops[channel] & 63);
    return chm_saturate32(chm_wrap_add64(dropped, block->bias[channel]));
}

CHM_INLINE void chm_keep_sum(const chm_block *block, int32_t *kept, int32_t sum)
{
    if (!block->keep_larger || sum > *kept)
        *kept = sum;
}

/* Four bytes, from any address. */
CHM_INLINE int32_t chm_load_quad(const void *from)
{
    int32_t quad;
    chm_memcpy(&quad, from, sizeof quad);
    return quad;
}

/* For a kernel that reads patches and bands alike: a window is `count` runs of `bytes` bytes. */
typedef struct chm_window_rows {
    size_t count;
    size_t bytes;
    size_t pitch;
} chm_window_rows;

CHM_INLINE chm_window_rows chm_rows_of(const chm_block *block)
{
    if (!block->row_pitch)
        return (chm_window_rows){1, block->depth, 0};
    return (chm_window_rows){block->params->size[0], block->params->row_depth, block->row_pitch};
}

CHM_INLINE const uint8_t *chm_window_of(const chm_block *block, size_t pixel)
{
    return (const uint8_t *)block->input +
           (block->starts ? block->starts[pixel] : pixel * block->depth);
}

/* Moves `k` through a window, counting its rows down. False after the last quad. */
CHM_INLINE bool chm_next_quad(size_t *k, size_t *row_end, chm_window_rows *window)
{
    *k += 4;
    if (*k != *row_end)
        return true;
    *row_end += window->pitch;
    *k = *row_end - window->bytes;
    return --window->count != 0;
}

/* These serve every tiling, so other tables may use them too. */
void chm_copy_runs_portable(const chm_runs *runs);
void chm_finish_portable(const chm_block *block);
void chm_finish_wide_portable(const chm_block *block);             /* the same, but never lean */
void chm_finish_channel(const chm_block *block, uint32_t channel); /* in portable C */

extern const chm_conv_kernels chm_conv_portable, chm_depthwise_portable;
extern const chm_conv_kernels chm_wide_conv_portable, chm_wide_depthwise_portable;

#endif
