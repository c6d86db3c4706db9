/* What CONV, DEPTHWISE and WIDE_CONV share: checks, and the loops around their kernels. */
#ifndef CHM_CONV_DRIVER_H
#define CHM_CONV_DRIVER_H

#include "ops/kernels/conv_kernels.h"

/* Checks all but the types of input and weights, and counts the lanes. */
bool chm_check_layer(const chm_call *call, chm_work *work);

/* Weights of one filter, padding included. */
static inline uint32_t chm_filter_depth(const chm_conv_params *p)
{
    return p->groups ? chm_whole_tiles(p->size[0] * p->row_depth, p->tiling.depth)
                     : chm_whole_tiles(p->size[0], p->tiling.depth) * p->size[1];
}

static inline uint32_t chm_output_channels(const chm_conv_params *p)
{
    return chm_max(p->groups, 1) * p->filters;
}

static inline uint32_t chm_output_pixels(const chm_conv_params *p)
{
    return p->batches * p->out[0] * p->out[1];
}

static inline uint32_t chm_lane_pixels(const chm_conv_params *p, uint32_t lane)
{
    return chm_min(p->lane_pixels, chm_output_pixels(p) - lane * p->lane_pixels);
}

/* Fills in what all blocks of a call have in common. */
void chm_start_blocks(chm_block *block, const chm_call *call, int32_t *sums);

/* Points a block at filters first to end - 1 of a group. Returns how many pixels it then has room
 * for. */
uint32_t chm_aim_block(chm_block *block, const chm_call *call, uint32_t group, uint32_t first,
                       uint32_t end);

/* Applies the residual addition and the table, if there are any, to finished pixels. */
void chm_finish_pixels(const chm_call *call, uint32_t first, uint32_t count);

/* Writes the patches of a lane's pixels for one group, as [position in pool][pixel][depth]. */
void chm_gather_patches(const chm_call *call, const chm_conv_kernels *kernels, uint32_t lane,
                        uint32_t group);

/* The windows of consecutive output pixels, as patches or in a band. */
typedef struct chm_windows {
    const uint8_t *data;
    uint32_t first;
    uint32_t count;
    uint32_t size;          /* of an element */
    size_t apart[2];        /* bytes between a pool's positions, down and across */
    const uint32_t *starts; /* see chm_block */
    uint32_t row_pitch;
} chm_windows;

/* Computes those pixels for filters first to end - 1 of a group. */
void chm_run_filters(const chm_call *call, const chm_conv_kernels *kernels,
                     const chm_windows *windows, uint32_t group, uint32_t first, uint32_t end);

/* Where CHM_ROOMY_STACK: computes pixels `pixel` to end - 1 whole, with no scratch. */
bool chm_suits_bands(const chm_conv_params *p);
void chm_run_bands(const chm_call *call, const chm_conv_kernels *kernels, uint32_t pixel,
                   uint32_t end);

/* Where CHM_ROOMY_STACK: computes a whole dense layer of one pixel, with no scratch. It returns
 * false for any other layer, or if the kernels have no `multiply_vector`. */
bool chm_run_vector(const chm_call *call, const chm_conv_kernels *kernels);

/* Convolution as a product of patches and filters. Patch elements take `patch_size` bytes. */
bool chm_check_product(const chm_call *call, chm_work *work, uint32_t patch_size);

typedef struct chm_product_plan {
    const chm_conv_kernels *kernels;
    uint32_t patch_size;
    void (*arrange)(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth);
} chm_product_plan;

void chm_run_product(const chm_call *call, const chm_product_plan *plan, uint32_t first,
                     uint32_t end);

void chm_run_depthwise(const chm_call *call, const chm_depthwise_kernels *kernels, uint32_t first,
                       uint32_t end);

#endif
