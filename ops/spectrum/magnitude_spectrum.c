#include "ops/spectrum/magnitude_spectrum.h"

#include "ops/core/codes.h"
#include "ops/spectrum/spectrum_driver.h"

CHM_SELDOM static bool check_magnitude_spectrum(const chm_call *call, chm_work *work)
{
    return chm_check_mixed_frames(call, work) &&
           chm_holds_words(call, CHM_SPECTRUM_ROOTS, 1, sizeof(chm_bin_roots) / sizeof(int32_t));
}

static void take_bin_roots(const chm_frames *b, uint32_t slot)
{
    const chm_bin_roots *roots = b->call->data[CHM_SPECTRUM_ROOTS];
    const uint64_t bias = chm_joined_words(roots->bias), least = chm_joined_words(roots->floor);
    const size_t width = b->kernels->width;
    uint32_t *low = (uint32_t *)b->data + 2 * width * slot, *high = low + width;
    for (size_t i = 0, count = b->count; i < count; i++) {
        const uint64_t power = ((uint64_t)high[i] << 32 | low[i]) + bias;
        const uint64_t root = chm_root_curve(roots->sets, power > least ? power : least);
        low[i] = (uint32_t)root;
        high[i] = (uint32_t)(root >> 32);
    }
}

static void find_magnitudes(const chm_frames *b)
{
    chm_find_mixed_powers(b);
    const chm_bin_pair *pairs = b->call->data[CHM_SPECTRUM_PAIRS];
    for (uint32_t i = 0; i < b->p->pairs; i++) {
        const uint32_t slot = pairs[i].slot, mirror = pairs[i].mirror;
        if (slot > b->p->points || mirror > b->p->points)
            continue;
        take_bin_roots(b, slot);
        if (b->p->mirrored && mirror != slot)
            take_bin_roots(b, mirror);
    }
}

static void run_magnitude_spectrum(const chm_call *call, uint32_t first, uint32_t end)
{
    chm_run_frames(call, first, end, find_magnitudes);
}

const chimera_op chimera_op_magnitude_spectrum = {
    .code = CHM_OP_MAGNITUDE_SPECTRUM,
    .outputs = 1,
    .operands = CHM_MAGNITUDE_SPECTRUM_OPERANDS,
    .params_bytes = sizeof(chm_spectrum_params),
    .check = check_magnitude_spectrum,
    .run = run_magnitude_spectrum,
};
