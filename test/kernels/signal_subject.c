/* These ops have only portable C, but the harness also checks their bounds and overlaps. */
#include "ops/signal/signal.h"
#include "ops/signal/signal_fft.h"
#include "test/kernels/harness.h"

static void draw_stage(trial *t, bool typical)
{
    chm_signal_params *p = draw_params(t, sizeof *p);
    p->stage =
        typical ? CHM_SIGNAL_SQUARE_ROOT : (uint32_t)draw_between(t, 0, CHM_SIGNAL_STAGES - 1);
    p->rows = typical ? 1 : (uint32_t)draw_between(t, 1, 3);
    p->length = typical ? 40 : (uint32_t)draw_between(t, 1, 70);
    p->shift = (uint32_t)draw_between(t, 0, 70);
    p->as.subtraction = (struct chm_signal_subtraction){
        {(uint32_t)draw_between(t, 1, 80), (uint32_t)draw_between(t, 1, 80)},
        {(uint32_t)draw_between(t, INT32_MIN, INT32_MAX), UINT32_MAX},
        (uint32_t)draw_between(t, 0, 40),
        (uint32_t)draw_between(t, INT32_MIN, INT32_MAX),
        draw_one_in(t, 2)};
    chm_signal_operand operands[CHM_SIGNAL_OPERANDS];
    chm_signal_operands(p, operands);
    for (uint32_t i = 0; i < CHM_SIGNAL_OPERANDS; i++) {
        const chm_signal_operand *o = &operands[i];
        if (!o->size)
            continue;
        void *data = draw_operand(t, i, o->size == 2 ? CHIMERA_INT16 : CHIMERA_INT32,
                                  (size_t)o->count * (o->shared ? 1 : p->rows));
        for (size_t k = 0;
             i == CHM_SIGNAL_TABLE && p->stage == CHM_SIGNAL_FILTER_BANK && k < o->count; k++)
            ((uint16_t *)data)[k] %= 40;
    }
    if (p->stage != CHM_SIGNAL_FILTER_BANK &&
        operands[CHM_SIGNAL_Y].count == operands[CHM_SIGNAL_X].count &&
        operands[CHM_SIGNAL_Y].size == operands[CHM_SIGNAL_X].size)
        draw_in_place(t, CHM_SIGNAL_X);
    draw_work(t, p->rows * p->length);
}

static void draw_transform(trial *t, bool typical, chimera_type type)
{
    static const uint16_t sizes[] = {2, 3, 5, 8, 12, 25, 30, 64};
    chm_signal_fft_params *p = draw_params(t, sizeof *p);
    p->points = typical ? 256 : sizes[draw_between(t, 0, sizeof sizes / sizeof *sizes - 1)];
    p->rows = typical ? 1 : (uint32_t)draw_between(t, 1, 3);
    p->inverse = !typical && draw_one_in(t, 2);
    p->length =
        p->inverse ? 2 * p->points + 2 : (uint32_t)draw_between(t, 1, 2 * (int32_t)p->points);
    draw_operand(t, CHM_SIGNAL_FFT_Y, type, (size_t)p->rows * chm_signal_fft_results(p));
    draw_operand(t, CHM_SIGNAL_FFT_X, type, (size_t)p->rows * p->length);
    draw_operand(t, CHM_SIGNAL_FFT_TWIDDLES, type, 2 * (size_t)(p->points + p->points / 2));
    uint16_t *order = draw_operand(t, CHM_SIGNAL_FFT_ORDER, CHIMERA_INT16, p->points);
    for (size_t i = 0; i < p->points; i++)
        order[i] = (uint16_t)(order[i] % (p->points + 2));
    draw_work(t, p->rows * p->points);
}

static void draw_narrow_transform(trial *t, bool typical)
{
    draw_transform(t, typical, CHIMERA_INT16);
}

static void draw_wide_transform(trial *t, bool typical)
{
    draw_transform(t, typical, CHIMERA_INT32);
}

const subject signal_subject = {"signal", &chimera_op_signal, draw_stage};
const subject signal_fft_subject = {"signal_fft", &chimera_op_signal_fft, draw_narrow_transform};
const subject wide_signal_fft_subject = {"wide_signal_fft", &chimera_op_wide_signal_fft,
                                         draw_wide_transform};
