/* Every choice of kernels and path for a convolution is made here. Each path gives the same bits,
 * and keeps to the order of reads and writes that conv.h sets. */
#include "ops/conv/conv_driver.h"

/* ---- Kernels ---- */

static bool serves_in_place(const chm_conv_kernels *kernels, const chm_call *call)
{
    const chm_conv_params *p = call->params;
    return chm_same_tiling(&kernels->tiling, &p->tiling) &&
           !(kernels->needs_aligned_weights && (uintptr_t)call->data[CHM_CONV_WEIGHTS] % 4 != 0);
}

#if CHM_HOST
static bool only_offset_differs(const chm_conv_kernels *kernels, const chm_conv_params *p)
{
    return !chm_is_depthwise(p) && kernels->tiling.channels == p->tiling.channels &&
           kernels->tiling.depth == p->tiling.depth && kernels->tiling.offset != p->tiling.offset &&
           p->maxout <= 2 && chm_filter_depth(p) <= CHM_VECTOR_DEPTH;
}

/* Repacking for a single pixel costs more than DSP kernels take for the whole product. */
static bool parent_is_quicker(const chm_call *call, chm_conv_variants *variants,
                              chm_backend backend)
{
    return CHM_ARM32 && chm_output_pixels(call->params) == 1 &&
           serves_in_place(variants(chm_backend_parent(backend)), call) &&
           variants(chm_backend_parent(backend)) != variants(CHM_PORTABLE);
}
#endif

/* The back end's own kernels if the weights can reach them; otherwise those of its nearest ancestor
 * that has this tiling, or the portable ones, which take any. */
chm_conv_plan chm_choose_kernels(const chm_call *call, chm_conv_variants *variants)
{
    chm_backend backend = call->backend;
    chm_conv_plan plan = {call, variants(backend), CHM_WEIGHTS_IN_PLACE, false, NULL, 1, NULL};
    while (backend != CHM_PORTABLE && !serves_in_place(plan.kernels, call)) {
#if CHM_HOST
        if (only_offset_differs(plan.kernels, call->params))
            plan.route = CHM_WEIGHTS_OTHER_OFFSET;
        else if (chm_can_repack(call, plan.kernels) && !parent_is_quicker(call, variants, backend))
            plan.route = CHM_WEIGHTS_REPACKED;
        if (plan.route != CHM_WEIGHTS_IN_PLACE)
            break;
#endif
        backend = chm_backend_parent(backend);
        plan.kernels = variants(backend);
    }
    return plan;
}

#if CHM_FUSES
void chm_choose_fused(chm_conv_plan *plan)
{
    plan->fuses = plan->kernels->fused && (!CHM_HOST || plan->route == CHM_WEIGHTS_IN_PLACE) &&
                  chm_suits_fusing(plan->call, plan->kernels->fused_channels);
}
#endif

CHM_SELDOM bool chm_layer_falls_back(const chm_call *call, chm_conv_variants *variants)
{
    const chm_conv_params *p = call->params;
    const chm_conv_kernels *best = variants(call->backend);
#if CHM_HOST
    /* A host runs portable C only when it is asked to. */
    if (call->backend == CHM_PORTABLE || only_offset_differs(best, p))
        return false;
#endif
    return !chm_same_tiling(&best->tiling, &p->tiling);
}

/* ---- Paths ---- */

/* Slice by slice, which any layer allows. A group's first step leaves its patches in scratch for
 * the others. */
static void run_slices(const chm_conv_plan *plan, uint32_t steps, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = plan->call->params;
    while (first < end) {
        uint32_t count = chm_min(steps - first % steps, end - first);
        chm_conv_part part = chm_part_of_slices(p, steps, first, count);
#if CHM_HOST
        (plan->route == CHM_WEIGHTS_REPACKED ? chm_run_repacked : chm_run_patches)(plan, &part);
#else
        chm_run_patches(plan, &part);
#endif
        if (part.end == p->filters && part.group + 1 == p->groups)
            chm_finish_pixels(plan->call, part.pixel, part.pixels);
        first += count;
    }
}

#if CHM_HOST
/* All but the first take only whole lanes of one group, and run across the borders between them. */
typedef enum conv_path {
    /* Gathers a lane's windows into scratch, as the rows of a matrix product. */
    PATH_PATCHES,
    /* Gathers patches on the stack, and repacks 16 filters at a time beside them. */
    PATH_REPACKED,
    /* Copies a padded band of the input to the stack before writing any of its outputs. */
    PATH_BANDS,
    /* Bands whose blocks go through F(2x2, 3x3). That takes the stack, so the band is in scratch.
     */
    PATH_WINOGRAD_2X2
} conv_path;

static bool is_one_pixel(const chm_conv_params *p)
{
    uint32_t ones = p->batches | p->out[0] | p->out[1] | p->size[0] | p->size[1] | p->pool[0] |
                    p->pool[1] | p->maxout | p->groups;
    return ones == 1 && !p->before[0] && !p->before[1] && chm_filter_depth(p) == p->channels &&
           p->channels <= CHM_VECTOR_DEPTH;
}

static bool suits_winograd_2x2(const chm_conv_params *p)
{
    return chm_is_plain_3x3(p, 2) && p->channels % 16 == 0 &&
           p->channels <= CHM_WINOGRAD_2X2_CHANNELS && chm_suits_bands(p, true);
}

static conv_path choose_path(const chm_conv_plan *plan)
{
    const chm_conv_params *p = plan->call->params;
    const chm_conv_kernels *kernels = plan->kernels;
    if (plan->route == CHM_WEIGHTS_REPACKED)
        return PATH_REPACKED;
    if (!kernels->reads_bands || !chm_suits_bands(p, false))
        return PATH_PATCHES;
    return kernels->winograd_2x2 && suits_winograd_2x2(p) ? PATH_WINOGRAD_2X2 : PATH_BANDS;
}

/* False if they are to be run slice by slice. */
static bool run_whole_lanes(chm_conv_plan *plan, uint32_t first_lane, uint32_t end_lane)
{
    const chm_conv_params *p = plan->call->params;
    uint32_t pixel = first_lane * p->lane_pixels;
    uint32_t end = chm_min(end_lane * p->lane_pixels, chm_output_pixels(p));
    /* F(4x4, 3x3) weighs its own cost, which depends on how many tiles there are at once. */
    if (plan->kernels->winograd_4x4 && plan->route == CHM_WEIGHTS_IN_PLACE &&
        chm_suits_winograd(p) && chm_suits_bands(p, false) && chm_run_winograd(plan, pixel, end))
        return true;
    switch (choose_path(plan)) {
    case PATH_PATCHES:
        return false;
    case PATH_REPACKED:
        chm_run_repacked(plan, &(chm_conv_part){pixel, end - pixel, 0, 0, p->filters});
        chm_finish_pixels(plan->call, pixel, end - pixel);
        break;
    case PATH_BANDS:
        chm_run_bands(plan, pixel, end);
        break;
    case PATH_WINOGRAD_2X2:
        plan->pooled = plan->kernels->winograd_2x2;
        chm_run_bands_in_scratch(plan, pixel, end);
    }
    return true;
}
#endif

void chm_run_product(chm_conv_plan *plan, uint32_t first, uint32_t end)
{
    const chm_conv_params *p = plan->call->params;
#if CHM_HOST
    /* A dense layer of one pixel reads its input in place, and uses no scratch. It may take less
     * time than the other choices would. */
    if (plan->kernels->multiply_vector && plan->route == CHM_WEIGHTS_IN_PLACE && first == 0 &&
        end * p->step_filters >= p->filters && is_one_pixel(p)) {
        chm_run_vector(plan);
        return;
    }
#endif
    uint32_t steps = p->step_filters < p->filters ? chm_divide_up(p->filters, p->step_filters) : 1;
#if CHM_HOST
    if (p->groups == 1 && first % steps == 0 && end % steps == 0 &&
        run_whole_lanes(plan, first / steps, end / steps))
        return;
#endif
    run_slices(plan, steps, first, end);
}
