#include "ops/spectrum/mixed_spectrum.h"

#include "ops/core/codes.h"
#include "ops/spectrum/spectrum_driver.h"
#include "ops/spectrum/variants.h"

CHM_SELDOM bool chm_check_mixed_frames(const chm_call *call, chm_work *work)
{
    const chm_spectrum_params *p = call->params;
    work->scratch_bytes = chm_mixed_scratch_bytes(p);
    return chm_suits_mixed_spectrum(p->points) && !p->transformed &&
           p->taps <= chm_whole_tiles(2 * p->points, CHM_SPECTRUM_TAP_MULTIPLE) &&
           chm_check_frames(call, work) &&
           chm_holds_words(call, CHM_SPECTRUM_TWIDDLES, p->points - 1, 2);
}

void chm_find_mixed_powers(const chm_frames *b)
{
    chm_backend backend = b->call->backend;
    while (chm_radix_kernels_for(backend)->width > b->kernels->width)
        backend = chm_backend_parent(backend);
    if (b->p->taps < 2 * b->p->points)
        chm_clear_slots(b, b->p->points);
    chm_fft_pass pass = {b->data, b->data,      b->call->data[CHM_SPECTRUM_TWIDDLES],
                         1,       b->p->points, 0};
    while ((pass.parts = chm_mixed_radix(pass.quarter)) != 0) {
        pass.quarter /= pass.parts;
        (pass.parts == 4 ? b->kernels->pass : chm_radix_kernels_for(backend)->pass)(&pass);
        pass.twiddles += (pass.parts - 1) * pass.blocks;
        pass.blocks *= pass.parts;
    }
    chm_repeat_first_slot(b);
    chm_find_powers(b);
}

static void run_mixed_spectrum(const chm_call *call, uint32_t first, uint32_t end)
{
    chm_run_frames(call, first, end, chm_find_mixed_powers);
}

const chimera_op chimera_op_mixed_spectrum = {
    .code = CHM_OP_MIXED_SPECTRUM,
    .outputs = 1,
    .operands = CHM_SPECTRUM_OPERANDS,
    .params_bytes = sizeof(chm_spectrum_params),
    .check = chm_check_mixed_frames,
    .run = run_mixed_spectrum,
};
