#include "ops/spectrum/spectrum.h"

#include "ops/core/codes.h"
#include "ops/spectrum/spectrum_driver.h"

CHM_SELDOM static bool check_spectrum(const chm_call *call, chm_work *work)
{
    const chm_spectrum_params *p = call->params;
    work->scratch_bytes = chm_spectrum_scratch_bytes(p);
    return chm_power_of_two(p->points, CHM_SPECTRUM_MIN_POINTS, CHM_SPECTRUM_MAX_POINTS) &&
           p->taps <= 2 * p->points && chm_check_frames(call, work) &&
           chm_holds_words(call, CHM_SPECTRUM_TWIDDLES, chm_spectrum_twiddles(p), 2);
}

static void fold(int32_t *low, int32_t *high, size_t words)
{
    for (size_t i = 0; i < words; i++) {
        int32_t sum = chm_wrap_add(low[i], high[i]);
        high[i] = chm_wrap_subtract(low[i], high[i]);
        low[i] = sum;
    }
}

/* Each block is finished while it is in the cache. The first holds the taps, so it goes last. */
static void transform(const chm_frames *b)
{
    const chm_spectrum_params *p = b->p;
    size_t width = b->kernels->width;
    uint32_t block = chm_spectrum_block(p), quarter = block / 4;
    uint32_t parts = chm_max(2, chm_min(4, chm_divide_up(p->taps / 2, quarter)));
    bool folded = p->taps > 2 * block;
    size_t words = 2 * width * block;
    chm_clear_slots(b, folded ? 2 * block : parts * quarter);
    if (folded)
        fold(b->data, b->data + words, words);
    const chm_complex *twiddles = b->call->data[CHM_SPECTRUM_TWIDDLES];
    for (size_t i = p->points / block; i-- > 0;) {
        int32_t *to = b->data + i * words;
        chm_fft_pass pass = {to,   folded ? to : b->data, twiddles + i * (block - 1), 1, quarter,
                             parts};
        while (pass.quarter) {
            b->kernels->pass(&pass);
            pass = (chm_fft_pass){
                to, to, pass.twiddles + 3 * (size_t)pass.blocks, 4 * pass.blocks, pass.quarter / 4,
                4};
        }
    }
    chm_repeat_first_slot(b);
}

static void find_spectrum_powers(const chm_frames *b)
{
    if (b->p->transformed)
        chm_clear_slots(b, b->p->points + 1);
    else
        transform(b);
    chm_find_powers(b);
}

static void run_spectrum(const chm_call *call, uint32_t first, uint32_t end)
{
    chm_run_frames(call, first, end, find_spectrum_powers);
}

const chimera_op chimera_op_spectrum = {
    .code = CHM_OP_SPECTRUM,
    .outputs = 1,
    .operands = CHM_SPECTRUM_OPERANDS,
    .params_bytes = sizeof(chm_spectrum_params),
    .check = check_spectrum,
    .run = run_spectrum,
};
