/* The hot loops of CONV, DEPTHWISE and WIDE_CONV.
 *
 * The drivers work in blocks of pixels by channels. `copy` gathers each pixel's window into a
 * patch in scratch, or a padded band of the image onto the stack; `multiply` or `slide` makes a
 * block of 32-bit sums on the stack; and `finish` requantises them. A table serves one tiling; for
 * any other the portable table takes over. */
#ifndef CHM_CONV_KERNELS_H
#define CHM_CONV_KERNELS_H

#include "ops/conv.h"

/* Whether an op may take some tens of kilobytes of stack. */
#define CHM_ROOMY_STACK (CHM_X86 || CHM_ARM64)

/* A block has at most CHM_BLOCK_CHANNELS channels and CHM_BLOCK_SUMS sums. */
#if CHM_ROOMY_STACK
enum {
    CHM_BLOCK_CHANNELS = 64,
    CHM_BLOCK_PIXELS = 24,
    CHM_SUMS_ALIGNMENT = 64
};
#else
enum {
    CHM_BLOCK_CHANNELS = 16,
    CHM_BLOCK_PIXELS = CHM_ARM_MVE ? 12 : 8,
    CHM_SUMS_ALIGNMENT = 8
};
#endif

enum {
    CHM_LARGEST_TILE = 16,
    CHM_VECTOR_DEPTH = 8192,
    CHM_WINOGRAD_CHANNELS = 64,
    CHM_BLOCK_SUMS = CHM_BLOCK_CHANNELS * CHM_BLOCK_PIXELS,
    /* The limit instead for a product's single pixel, where setting up small blocks would show. */
    CHM_LONE_CHANNELS = CHM_ROOMY_STACK ? CHM_BLOCK_CHANNELS : CHM_BLOCK_SUMS
};

/* `rows` x `pixels` runs of `bytes` bytes, each XORed with `flip`. Steps are in bytes. */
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

    /* For `multiply`: keep the larger of each new sum and the one already there. */
    bool keep_larger;
    /* Only for a table that reads bands. If not NULL, pixel i's window starts at input + starts[i].
     * If not 0, `row_pitch` separates its rows, which have params->row_depth bytes. */
    const uint32_t *starts;
    uint32_t row_pitch;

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
    /* NULL, or a shortcut that takes the largest sums over all pieces and all of the pool's
     * positions, which are `apart` bytes apart down and across. It returns false for a block that
     * it does not serve. */
    bool (*multiply_pooled)(const chm_block *block, const size_t apart[2]);
    /* NULL, or `multiply` for one pixel of a dense layer, read in place and so not flipped. The
     * depth is at most CHM_VECTOR_DEPTH, and the pitch may be up to CHM_BLOCK_SUMS. */
    chm_block_kernel *multiply_vector;
    /* NULL, or a shortcut for the pixels of whole lanes, first to end - 1, of a layer that suits
     * bands. It returns the first pixel that it leaves undone. */
    uint32_t (*run_pixels)(const chm_call *call, uint32_t first, uint32_t end);
    chm_block_kernel *finish;
} chm_conv_kernels;

typedef struct chm_depthwise_kernels {
    chm_tiling tiling;
    chm_block_kernel *slide;
    chm_block_kernel *finish;
} chm_depthwise_kernels;

/* The tilings. WIDE_CONV has its own for matrix products, and one for depthwise. */
/* clang-format off */
#define CHM_TILING_X86              {16, 4, 128, 1}
#define CHM_TILING_ARM64            {16, 4, 0, 1}
#define CHM_TILING_CORTEX_M4        {2, 4, 0, 2}
#define CHM_TILING_CORTEX_M55       {4, 16, 0, 1}
#define CHM_TILING_GENERIC          {4, 1, 0, 1}
#define CHM_TILING_WIDE             {16, 2, 0, 1}
#define CHM_TILING_WIDE_CORTEX_M55  {4, 8, 0, 1}
#define CHM_TILING_SIXTEEN_CHANNELS {16, 1, 0, 1}
/* clang-format on */

static inline bool chm_same_tiling(const chm_tiling *a, const chm_tiling *b)
{
    return a->channels == b->channels && a->depth == b->depth && a->offset == b->offset &&
           a->spread == b->spread;
}

/* `tile` is a power of two. */
static inline uint32_t chm_whole_tiles(uint32_t count, uint32_t tile)
{
    return (count + tile - 1) & ~(tile - 1);
}

/* Whether the way that negative ties round can show: not where a ReLU clamps them all. */
static inline bool chm_ties_matter(const chm_conv_params *p)
{
    return p->tflite && p->low < p->output_zero;
}

/* WIDE_CONV's step from a 64-bit sum to a 32-bit one. */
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

/* Whether a layer is 3x3 under a 2x2 pool. */
static inline bool chm_is_pooled_3x3(const chm_conv_params *p)
{
    for (int axis = 0; axis < 2; axis++)
        if (p->pool[axis] != 2 || p->size[axis] != 3 || (p->stride[axis] | p->dilation[axis]) != 1)
            return false;
    return true;
}

/* Whether Winograd's F(4x4, 3x3) pays for a layer, given lanes that are pairs of rows. */
static inline bool chm_suits_winograd(const chm_conv_params *p)
{
    return chm_is_pooled_3x3(p) && (p->batches | p->groups) == 1 && p->pieces <= 2 &&
           p->channels % 4 == 0 && p->row_depth == 3 * p->channels && p->channels >= 32 &&
           p->channels <= CHM_WINOGRAD_CHANNELS && p->filters * p->pieces >= 64 && p->out[1] > 5;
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

/* Steps `k` through a window, counting its rows down. False after the last quad. */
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
void chm_finish_dsp(const chm_block *block);
void chm_finish_channel(const chm_block *block, uint32_t channel); /* in portable C */

extern const chm_conv_kernels chm_conv_portable;
extern const chm_conv_kernels chm_conv_dsp;
extern const chm_depthwise_kernels chm_depthwise_portable;
extern const chm_depthwise_kernels chm_depthwise_dsp;
extern const chm_conv_kernels chm_wide_conv_portable;
extern const chm_depthwise_kernels chm_wide_depthwise_portable;

#if CHM_X86
/* These serve tiles of 16 channels. */
void chm_copy_runs_avx2(const chm_runs *runs);
void chm_copy_runs_avx512(const chm_runs *runs);
bool chm_multiply_pooled_avx2(const chm_block *block, const size_t apart[2]);
bool chm_multiply_pooled_avx512(const chm_block *block, const size_t apart[2]);
void chm_multiply_vector_avx2(const chm_block *block);
uint32_t chm_run_winograd_avx512(const chm_call *call, uint32_t first, uint32_t end);
void chm_finish_avx2(const chm_block *block);
void chm_finish_avx512(const chm_block *block);

extern const chm_conv_kernels chm_conv_avx2, chm_conv_avxvnni, chm_conv_avx512;
extern const chm_depthwise_kernels chm_depthwise_avx2, chm_depthwise_avxvnni, chm_depthwise_avx512;
extern const chm_conv_kernels chm_wide_conv_avx2, chm_wide_conv_avx512;
extern const chm_depthwise_kernels chm_wide_depthwise_avx2, chm_wide_depthwise_avx512;
#endif

#if CHM_ARM128
/* This serves tiles of at least 8 channels on NEON, and 4 on Helium. */
void chm_finish_arm128(const chm_block *block);
void chm_copy_runs_helium(const chm_runs *runs);

extern const chm_conv_kernels chm_conv_neon, chm_conv_neondot, chm_conv_helium;
extern const chm_conv_kernels chm_wide_conv_neon, chm_wide_conv_helium;
extern const chm_depthwise_kernels chm_depthwise_arm128, chm_wide_depthwise_arm128;
#endif

static inline const chm_conv_kernels *chm_conv_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend == CHM_AVX512)
        return &chm_conv_avx512;
    if (backend == CHM_AVX_VNNI)
        return &chm_conv_avxvnni;
    if (backend == CHM_AVX2)
        return &chm_conv_avx2;
#elif CHM_ARM64
    if (backend == CHM_NEON_DOT)
        return &chm_conv_neondot;
    if (backend == CHM_NEON)
        return &chm_conv_neon;
#elif CHM_ARM_MVE
    if (backend == CHM_HELIUM)
        return &chm_conv_helium;
#endif
#if CHM_ARM_DSP
    if (backend >= CHM_DSP)
        return &chm_conv_dsp;
#endif
    (void)backend;
    return &chm_conv_portable;
}

static inline const chm_depthwise_kernels *chm_depthwise_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend == CHM_AVX512)
        return &chm_depthwise_avx512;
    if (backend == CHM_AVX_VNNI)
        return &chm_depthwise_avxvnni;
    if (backend == CHM_AVX2)
        return &chm_depthwise_avx2;
#elif CHM_ARM128
    if (chm_is_arm128(backend))
        return &chm_depthwise_arm128;
#endif
#if CHM_ARM_DSP
    if (backend >= CHM_DSP)
        return &chm_depthwise_dsp;
#endif
    (void)backend;
    return &chm_depthwise_portable;
}

static inline const chm_conv_kernels *chm_wide_conv_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend == CHM_AVX512)
        return &chm_wide_conv_avx512;
    if (backend == CHM_AVX2 || backend == CHM_AVX_VNNI)
        return &chm_wide_conv_avx2;
#elif CHM_ARM64
    if (chm_is_arm128(backend))
        return &chm_wide_conv_neon;
#elif CHM_ARM_MVE
    if (backend == CHM_HELIUM)
        return &chm_wide_conv_helium;
#endif
    (void)backend;
    return &chm_wide_conv_portable;
}

static inline const chm_depthwise_kernels *chm_wide_depthwise_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend == CHM_AVX512)
        return &chm_wide_depthwise_avx512;
    if (backend == CHM_AVX2 || backend == CHM_AVX_VNNI)
        return &chm_wide_depthwise_avx2;
#elif CHM_ARM128
    if (chm_is_arm128(backend))
        return &chm_wide_depthwise_arm128;
#endif
    (void)backend;
    return &chm_wide_depthwise_portable;
}

#endif
