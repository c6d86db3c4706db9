/* What CONV, DEPTHWISE and WIDE_CONV share: checks, the choice of kernels and path, and the paths.
 */
#ifndef CHM_CONV_DRIVER_H
#define CHM_CONV_DRIVER_H

#include "ops/conv/conv_kernels.h"

/* Checks all but the types of input and weights, and cuts the work. */
bool chm_check_layer(const chm_call *call, chm_work *work, uint32_t patch_size);

/* ---- Choices, in conv_choose.c. None changes a result. ---- */

/* How the stored weights reach the kernels. */
typedef enum chm_weights_route {
    CHM_WEIGHTS_IN_PLACE,
    CHM_WEIGHTS_OTHER_OFFSET, /* in place, with biases corrected for the kernels' tiling.offset */
    CHM_WEIGHTS_REPACKED      /* copied to the stack in the kernels' tiling */
} chm_weights_route;

typedef struct chm_conv_plan {
    const chm_call *call;
    const chm_conv_kernels *kernels;
    chm_weights_route route;
    bool fuses;                /* whether the kernels' `fused` is used */
    chm_pooled_kernel *pooled; /* NULL, or what replaces the loop over sets and positions */
    /* Fresh patches go through `arrange`, if there is one, and then have elements of this size. */
    uint32_t patch_size;
    void (*arrange)(void *patches, uint32_t positions, uint32_t pixels, uint32_t depth);
} chm_conv_plan;

/* One of the functions of variants.h. */
typedef const chm_conv_kernels *chm_conv_variants(chm_backend backend);

/* Sets the plan's call, kernels and route, and leaves the rest empty. */
chm_conv_plan chm_choose_kernels(const chm_call *call, chm_conv_variants *variants);

/* Sets `fuses`. */
void chm_choose_fused(chm_conv_plan *plan);

/* An op's `falls_back`. */
bool chm_layer_falls_back(const chm_call *call, chm_conv_variants *variants);

/* Chooses a path for the slices of a layer that is not depthwise, and runs it. */
void chm_run_product(chm_conv_plan *plan, uint32_t first, uint32_t end);

/* ---- Paths. Those that take pixels do `pixel` to end - 1 whole, for one group. ---- */

void chm_run_depthwise(const chm_conv_plan *plan, uint32_t first_lane, uint32_t end_lane);

/* The pixels of a lane, for filters first to end - 1 of a group. */
typedef struct chm_conv_part {
    uint32_t pixel;
    uint32_t pixels;
    uint32_t group;
    uint32_t first;
    uint32_t end;
} chm_conv_part;

/* `count` slices from `first`, which are steps of one group. Each group has `steps`. */
CHM_INLINE chm_conv_part chm_part_of_slices(const chm_conv_params *p, uint32_t steps,
                                            uint32_t first, uint32_t count)
{
    uint32_t step = first % steps, lane = first / steps / p->groups;
    return (chm_conv_part){
        .pixel = lane * p->lane_pixels,
        .pixels = chm_lane_pixels(p, lane),
        .group = first / steps % p->groups,
        .first = step * p->step_filters,
        .end = chm_min((step + count) * p->step_filters, p->filters),
    };
}

void chm_run_patches(const chm_conv_plan *plan, const chm_conv_part *part);

/* Writes the patches of a part's pixels to scratch, as [position in pool][pixel][depth]. */
void chm_gather_patches(const chm_conv_plan *plan, const chm_conv_part *part);

/* These are for hosts only. */
void chm_run_vector(const chm_conv_plan *plan);

bool chm_suits_bands(const chm_conv_params *p, bool in_scratch);
void chm_run_bands(const chm_conv_plan *plan, uint32_t pixel, uint32_t end);
void chm_run_bands_in_scratch(const chm_conv_plan *plan, uint32_t pixel, uint32_t end);

/* False, with nothing done, if it would not pay or not be exact. */
bool chm_run_winograd(const chm_conv_plan *plan, uint32_t pixel, uint32_t end);

bool chm_can_repack(const chm_call *call, const chm_conv_kernels *kernels);
void chm_run_repacked(const chm_conv_plan *plan, const chm_conv_part *part);

/* ---- Blocks, in conv_blocks.c ---- */

/* Fills in what all blocks of a call have in common. */
void chm_start_blocks(chm_block *block, const chm_call *call, int32_t *sums);

/* Points a block at filters first to end - 1 of a group. Returns how many pixels it then has room
 * for. */
uint32_t chm_aim_block(chm_block *block, const chm_call *call, uint32_t group, uint32_t first,
                       uint32_t end);

/* The block's biases as the kernels need them if the stored offset is not theirs. `spare` has room
 * for a patch, and `corrected` for `pitch` aligned sums. For hosts only. */
void chm_correct_offset(int32_t *corrected, const chm_block *block, const chm_conv_kernels *kernels,
                        void *spare);

/* The windows of a part's pixels, as patches or in a band. */
typedef struct chm_windows {
    const uint8_t *data;
    size_t apart[2];        /* bytes between a pool's positions, down and across */
    const uint32_t *starts; /* see chm_block */
    uint32_t row_pitch;
} chm_windows;

/* Multiplies and requantises a part. */
void chm_run_filters(const chm_conv_plan *plan, const chm_conv_part *part,
                     const chm_windows *windows);

/* The same by the kernels' `fused`, for patches in scratch. */
void chm_run_fused(const chm_conv_plan *plan, const chm_conv_part *part);

/* Applies the residual addition and the table, if there are any, to finished pixels. */
void chm_finish_pixels(const chm_call *call, uint32_t first, uint32_t count);

#endif
