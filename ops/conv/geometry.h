/* What follows from a convolution's parameters, for the compiler and the runtime alike. */
#ifndef CHM_GEOMETRY_H
#define CHM_GEOMETRY_H

#include "ops/conv/conv.h"

enum {
    CHM_LARGEST_TILE = 16,
    CHM_MOST_FUSED_TAPS = 37 /* of a depthwise window */
};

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

static inline bool chm_is_tile(uint32_t size)
{
    return size >= 1 && size <= CHM_LARGEST_TILE && (size & (size - 1)) == 0;
}

static inline bool chm_tiling_valid(const chm_tiling *t)
{
    return chm_is_tile(t->channels) && chm_is_tile(t->depth) && (t->offset & ~128U) == 0 &&
           (t->spread == 1 || t->spread == 2);
}

static inline bool chm_same_tiling(const chm_tiling *a, const chm_tiling *b)
{
    return a->channels == b->channels && a->depth == b->depth && a->offset == b->offset &&
           a->spread == b->spread;
}

static inline bool chm_is_depthwise(const chm_conv_params *p)
{
    return p->groups == CHM_DEPTHWISE_GROUPS;
}

/* As the operands are laid out: a depthwise layer has one. */
static inline uint32_t chm_group_count(const chm_conv_params *p)
{
    return chm_is_depthwise(p) ? 1 : p->groups;
}

/* Weights of one filter, padding included. */
static inline uint32_t chm_filter_depth(const chm_conv_params *p)
{
    return chm_is_depthwise(p) ? chm_whole_tiles(p->size[0], p->tiling.depth) * p->size[1]
                               : chm_whole_tiles(p->size[0] * p->row_depth, p->tiling.depth);
}

static inline uint32_t chm_output_channels(const chm_conv_params *p)
{
    return chm_group_count(p) * p->filters;
}

static inline uint32_t chm_output_pixels(const chm_conv_params *p)
{
    return p->batches * p->out[0] * p->out[1];
}

static inline uint32_t chm_lane_pixels(const chm_conv_params *p, uint32_t lane)
{
    return chm_min(p->lane_pixels, chm_output_pixels(p) - lane * p->lane_pixels);
}

/* Format: scratch holds a lane's patches, whose elements take `patch_size` bytes. */
static inline uint32_t chm_patch_bytes(const chm_conv_params *p, uint32_t patch_size)
{
    uint32_t patches = chm_times(p->lane_pixels, chm_times(p->pool[0], p->pool[1]));
    return chm_times(chm_times(patches, chm_filter_depth(p)), patch_size);
}

/* Whether a factor is below 1/4 and as the compiler writes one, which nearly all are. By TFLite's
 * rule, only one so small that every sum rounds to 0 may have a multiplier below 2^30. */
CHM_INLINE bool chm_is_usual_factor(int32_t multiplier, uint32_t shift, bool tflite)
{
    if (shift - 33 < 62 - 33)
        return multiplier >= (int32_t)tflite << 30;
    return (shift | 1) == 63 || (shift == 31 && multiplier == 0);
}

/* A quicker test for the commonest: all multipliers are from 2^30, and all shifts from 33 to 63.
 * `count` is a multiple of 4. */
CHM_INLINE bool chm_are_plainly_usual(const int32_t *multipliers, const uint8_t *shifts,
                                      uint32_t count)
{
    int32_t all = 1 << 30;
    uint32_t any = 0;
    for (const uint8_t *end = shifts + count; shifts != end; shifts += 4, multipliers += 4) {
        uint32_t four;
        chm_memcpy(&four, shifts, sizeof four);
        any |= (four - 0x21212121) | (four - 0x20202020);
        all &= multipliers[0] & multipliers[1] & multipliers[2] & multipliers[3];
    }
    return all && !(any & 0xE0E0E0E0);
}

/* Whether a microcontroller can round a layer's sums in registers, with a kernel that takes
 * `channels` at once. */
CHM_INLINE bool chm_suits_fusing(const chm_call *call, uint32_t channels)
{
    const chm_conv_params *p = call->params;
    if (call->types[CHM_CONV_OUTPUT] != CHIMERA_INT8 || p->filters % channels != 0 ||
        (p->maxout | p->pool[0] | p->pool[1]) != 1 ||
        (chm_is_depthwise(p) && p->size[0] * p->size[1] > CHM_MOST_FUSED_TAPS))
        return false;
    const int32_t *multipliers = call->data[CHM_CONV_MULTIPLIERS];
    const uint8_t *shifts = call->data[CHM_CONV_SHIFTS];
    const uint32_t count = chm_output_channels(p), fours = count & ~3U;
    for (uint32_t c = chm_are_plainly_usual(multipliers, shifts, fours) ? fours : 0; c < count; c++)
        if (!chm_is_usual_factor(multipliers[c], shifts[c], p->tflite))
            return false;
    return true;
}

/* Whether a layer is 3x3, with no stride or dilation, under a square pool of this side. */
static inline bool chm_is_plain_3x3(const chm_conv_params *p, uint32_t pool)
{
    for (int axis = 0; axis < 2; axis++)
        if (p->pool[axis] != pool || p->size[axis] != 3 ||
            (p->stride[axis] | p->dilation[axis]) != 1)
            return false;
    return true;
}

/* Whether Winograd's F(4x4, 3x3) can compute a layer. */
static inline bool chm_suits_winograd(const chm_conv_params *p)
{
    return (chm_is_plain_3x3(p, 1) || chm_is_plain_3x3(p, 2)) && p->maxout <= 2 &&
           (p->batches | p->groups) == 1 && p->channels % 4 == 0 && p->row_depth == 3 * p->channels;
}

/* Output pixels along each side of one of its tiles. */
static inline uint32_t chm_winograd_side(const chm_conv_params *p)
{
    return p->pool[0] == 2 ? 2 : 4;
}

/* With lanes that are whole rows of tiles, the memory plan lets it write those rows in any order.
 */
static inline uint32_t chm_winograd_lane_pixels(const chm_conv_params *p)
{
    return chm_winograd_side(p) * p->out[1];
}

#endif
