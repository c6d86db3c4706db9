#include "lib/compiler/ir/ir.h"

#include <float.h>
#include <math.h>

const chm_quantisation *chm_quantisation_new(chm_job *job, chimera_type type, double scale,
                                             int32_t zero)
{
    chm_quantisation quantisation = {type, 1, 1, chm_duplicate(job, &scale, 1, sizeof scale),
                                     chm_duplicate(job, &zero, 1, sizeof zero)};
    return chm_duplicate(job, &quantisation, 1, sizeof quantisation);
}

bool chm_same_quantisation(const chm_quantisation *a, const chm_quantisation *b)
{
    if (!a || !b)
        return a == b;
    bool same = a->type == b->type && a->channels == b->channels &&
                (a->channels == 1 || a->inner == b->inner);
    for (size_t c = 0; same && c < a->channels; c++)
        same = a->scales[c] == b->scales[c] && a->zeros[c] == b->zeros[c];
    return same;
}

/* NaN goes to the low end. */
static double within(double value, chm_range range)
{
    return value > range.low ? (value < range.high ? value : range.high) : range.low;
}

/* To nearest, ties to even, below 2^51; unlike rint, it needs no call. */
static double nearest(double value)
{
#if FLT_EVAL_METHOD == 0
    return (value + 0x1.8p52) - 0x1.8p52;
#else
    return rint(value);
#endif
}

/* Source runtimes divide in single precision, which decides what counts as a tie. */
static void quantise_run(double *values, size_t count, double scale, chm_range quanta)
{
    bool single = quanta.high - quanta.low <= UINT16_MAX;
    for (size_t i = 0; i < count; i++) {
        double quotient = within(values[i] / scale, quanta);
        values[i] = nearest(single ? (float)quotient : quotient) * scale;
    }
}

void chm_fake_quantise(const chm_quantisation *quantisation, double *values, size_t count)
{
    chm_range stored = chm_type_range(quantisation->type);
    size_t run = quantisation->channels == 1 ? count : quantisation->inner;
    for (size_t at = 0; at < count; at += run) {
        size_t c = at / run % quantisation->channels;
        chm_range quanta = {stored.low - quantisation->zeros[c],
                            stored.high - quantisation->zeros[c]};
        quantise_run(values + at, count - at < run ? count - at : run, quantisation->scales[c],
                     quanta);
    }
}

chm_range chm_type_range(chimera_type type)
{
    switch (type) {
    case CHIMERA_INT8:
        return (chm_range){INT8_MIN, INT8_MAX};
    case CHIMERA_UINT8:
        return (chm_range){0, UINT8_MAX};
    case CHIMERA_INT16:
        return (chm_range){INT16_MIN, INT16_MAX};
    default:
        return (chm_range){INT32_MIN, INT32_MAX};
    }
}

chm_format chm_fx32(int fraction_bits)
{
    return (chm_format){CHIMERA_FX32, ldexp(1, -fraction_bits), 0};
}

chm_format chm_fx32_for(double magnitude)
{
    enum {
        FEWEST = -32,
        MOST = 62
    };
    int exponent = 0;
    if (!isfinite(magnitude))
        return chm_fx32(FEWEST);
    /* Nudged, so that a value just under a power of two cannot round up out of range. */
    frexp(magnitude * (1 + 0x1p-31), &exponent);
    int bits = 31 - exponent;
    return chm_fx32(bits < FEWEST ? FEWEST : bits > MOST ? MOST : bits);
}

chm_format chm_quantised_format(const chm_quantisation *quantisation)
{
    if (quantisation->type == CHIMERA_UINT8)
        return (chm_format){CHIMERA_INT8, quantisation->scales[0], quantisation->zeros[0] - 128};
    return (chm_format){quantisation->type, quantisation->scales[0], quantisation->zeros[0]};
}

int chm_fraction_bits(chm_format format)
{
    return -ilogb(format.scale);
}

bool chm_same_format(chm_format a, chm_format b)
{
    return a.type == b.type && a.scale == b.scale && a.zero == b.zero;
}

chm_range chm_format_range(chm_format format)
{
    chm_range stored = chm_type_range(format.type);
    return (chm_range){chm_decode(format, stored.low), chm_decode(format, stored.high)};
}

double chm_magnitude(chm_range range)
{
    return fmax(fabs(range.low), fabs(range.high));
}

chm_range chm_hull(chm_range a, chm_range b)
{
    return (chm_range){fmin(a.low, b.low), fmax(a.high, b.high)};
}

chm_range chm_range_of(const double *values, size_t count)
{
    chm_range range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        if (values[i] < range.low && values[i] > -INFINITY)
            range.low = values[i];
        if (values[i] > range.high && values[i] < INFINITY)
            range.high = values[i];
    }
    return range.low <= range.high ? range : (chm_range){0, 0};
}

int32_t chm_encode(chm_format format, double value)
{
    chm_range stored = chm_type_range(format.type);
    chm_range quanta = {stored.low - format.zero, stored.high - format.zero};
    return (int32_t)(nearest(within(value / format.scale, quanta)) + format.zero);
}

chm_format chm_model_format(const chm_port *port)
{
    const chm_quantisation *quantisation = port->tensor->quantisation;
    if (port->sample_rate)
        return (chm_format){CHIMERA_INT16, 0x1p-15, 0};
    if (port->quantised && quantisation)
        return (chm_format){quantisation->type, quantisation->scales[0], quantisation->zeros[0]};
    return port->tensor->integer ? CHM_WHOLE_NUMBERS : (chm_format){0};
}

chm_format chm_source_format(const chm_port *port)
{
    return port->bound.scale != 0 ? port->bound : chm_model_format(port);
}
