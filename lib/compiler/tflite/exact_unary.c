/* TFLite's functions of one 8-bit value, as tables. */
#include "lib/compiler/tflite/exact.h"

#include "lib/compiler/reference/reference.h"
#include "ops/tflite/tflite_fixed.h"

#include <math.h>
#include <stdlib.h>

enum {
    FAR_OUTSIDE = 1 << 20 /* quanta that saturate any format */
};

chm_factor chm_tfl_factor(chm_job *job, double value)
{
    if (!(fabs(value) < 0x1p30))
        chm_fail(job, "its scales differ by a factor of %g; quantise the model again", value);
    return fabs(value) < 0x1p-32 ? (chm_factor){0, 31} : chm_factor_of(value);
}

/* One entry's worth of a function: x is centred, and so is the result. */
typedef struct entry {
    chm_job *job;
    chm_unary unary;
    float in_scale;
    float out_scale;
    int32_t x;
} entry;

static int32_t rescaled(const entry *e, int32_t x, double factor)
{
    return chm_rescale_tflite(x, chm_tfl_factor(e->job, factor));
}

static int32_t whole_quanta(float quanta)
{
    return (int32_t)fminf(fmaxf(roundf(quanta), -FAR_OUTSIDE), FAR_OUTSIDE);
}

/* expf, tanhf and erfcf differ in the last bit between C libraries; rounded doubles do not. */
static float float_value(chm_unary unary, float x)
{
    const float half_root = 0.70710678F;
    const float cubic = 0.79788456F * (x + 0.044715F * x * x * x);
    switch (unary.function) {
    case CHM_SIGMOID:
        return 1 / (1 + (float)exp((double)-x));
    case CHM_TANH:
        return (float)tanh((double)x);
    case CHM_GELU:
        return 0.5F * x * (float)erfc((double)(x * -half_root));
    case CHM_GELU_TANH:
        return 0.5F * x * (1 + (float)tanh((double)cubic));
    default:
        return (float)fmin(fmax(chm_unary_value(unary, x), -1e30), 1e30);
    }
}

static int32_t by_float(const entry *e)
{
    return whole_quanta(float_value(e->unary, e->in_scale * (float)e->x) * (1 / e->out_scale));
}

static int32_t clipped(const entry *e)
{
    return chm_clamp(rescaled(e, e->x, e->in_scale / e->out_scale),
                     whole_quanta((float)e->unary.alpha / e->out_scale),
                     whole_quanta((float)e->unary.beta / e->out_scale));
}

/* This one truncates. */
static int32_t square_root(const entry *e)
{
    return whole_quanta(truncf(sqrtf(fmaxf(e->in_scale * (float)e->x, 0)) / e->out_scale));
}

static int32_t inverse_root(const entry *e)
{
    const uint32_t precision = 20;
    if (e->x <= 0)
        return FAR_OUTSIDE;
    const int32_t root = chm_rescale_tflite(1 << precision, chm_tflite_inverse_root(e->x));
    return rescaled(e, root, ldexp(1.0 / (sqrtf(e->in_scale) * e->out_scale), -(int)precision));
}

static int32_t times_q15(int32_t x, chm_factor factor)
{
    const int32_t multiplier = chm_clamp64(chm_round_shift(factor.multiplier, 16), 0, INT16_MAX);
    return (int32_t)chm_round_shift((int64_t)x * multiplier, 15);
}

static int32_t shifted_up_16(int32_t x, uint32_t shift)
{
    return chm_clamp64(x * ((int64_t)1 << shift), INT16_MIN, INT16_MAX);
}

/* TFLite works in 16 bits: x on the output's scale, times a Q15 ramp from x = -3 to x = 3. */
static int32_t hard_swish(const entry *e)
{
    const float fine_scale = e->in_scale / 128;
    const chm_factor to_output = chm_tfl_factor(e->job, fine_scale / e->out_scale);
    const chm_factor to_ramp = chm_tfl_factor(e->job, fine_scale / (3.0F / 32768));
    if (to_output.shift < 31)
        chm_fail(e->job, "its output's scale is too fine for its input; quantise the model again");
    const int32_t fine = e->x * 128;
    int32_t ramp = 0;
    if (to_ramp.shift < 31)
        ramp = shifted_up_16(times_q15(shifted_up_16(fine, 30 - to_ramp.shift), to_ramp), 1);
    else
        ramp = chm_shift_away(times_q15(fine, to_ramp), to_ramp.shift - 31);
    const int32_t product = ((ramp + 32768) >> 1) * times_q15(fine, to_output) / 32768;
    return chm_shift_away(product, to_output.shift - 31);
}

static int32_t entry_quanta(const entry *e)
{
    switch (e->unary.function) {
    case CHM_IDENTITY:
        return rescaled(e, e->x, (double)e->in_scale / e->out_scale);
    case CHM_CLIP:
        return clipped(e);
    case CHM_LEAKY:
        return rescaled(e, e->x,
                        e->in_scale * (e->x < 0 ? (float)e->unary.alpha : 1) / e->out_scale);
    case CHM_ABS:
        return rescaled(e, abs(e->x), e->in_scale / e->out_scale);
    case CHM_HARD_SWISH:
        return hard_swish(e);
    case CHM_POWER:
        return e->unary.alpha < 0 ? inverse_root(e) : square_root(e);
    default:
        return by_float(e);
    }
}

chm_tensor *chm_tfl_exact_unary(const chm_tfl_op *op, chm_tensor *x, chm_unary unary)
{
    const chm_quantisation *quantisation = chm_tfl_target(op, 0)->quantisation;
    entry e = {op->job, unary, chm_tfl_scale(x->quantisation), chm_tfl_scale(quantisation), 0};
    int32_t quanta[CHM_TFL_ENTRIES];
    for (int32_t i = 0; i < CHM_TFL_ENTRIES; i++) {
        e.x = chm_tfl_centred(x->quantisation, i);
        quanta[i] = entry_quanta(&e);
    }
    return chm_tfl_tabulated(op->graph, x, quanta, quantisation);
}
