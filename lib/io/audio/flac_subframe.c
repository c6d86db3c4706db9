/* One channel of a FLAC frame: a predictor and its Rice-coded residual (RFC 9639, section 9.2). */
#include "lib/io/audio/flac_bits.h"

enum {
    CONSTANT = 0,
    VERBATIM = 1,
    FIRST_FIXED = 8,
    FIRST_LINEAR = 32,
    MAX_FIXED_ORDER = 4,
    MAX_ORDER = 32,
};

typedef struct predictor {
    size_t order;
    unsigned shift;
    int64_t weights[MAX_ORDER]; /* of the latest sample first */
} predictor;

static const predictor fixed_predictors[MAX_FIXED_ORDER + 1] = {
    {0, 0, {0}}, {1, 0, {1}}, {2, 0, {2, -1}}, {3, 0, {3, -3, 1}}, {4, 0, {4, -6, 4, -1}},
};

static void read_plain(chm_flac_bits *bits, unsigned width, int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = chm_flac_signed(bits, width);
}

static void read_rice(chm_flac_bits *bits, unsigned low_bits, int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t high = chm_flac_unary(bits);
        if (high > UINT32_MAX >> low_bits)
            chm_flac_damaged(bits, "a residual exceeds 32 bits");
        int64_t folded = (int64_t)(high << low_bits | chm_flac_unsigned(bits, low_bits));
        values[i] = folded % 2 ? -(folded / 2) - 1 : folded / 2;
    }
}

/* Fills all but the first `order` samples. */
static void read_residual(chm_flac_bits *bits, size_t order, int64_t *samples, size_t count)
{
    unsigned parameter_bits = 4 + (unsigned)chm_flac_unsigned(bits, 2);
    size_t partitions = (size_t)1 << chm_flac_unsigned(bits, 4);
    size_t length = count / partitions;
    if (parameter_bits > 5 || count % partitions != 0 || length < order)
        chm_flac_damaged(bits, "a residual has an invalid layout");
    unsigned escape = (1u << parameter_bits) - 1;
    for (size_t start = order, end = length; end <= count; start = end, end += length) {
        unsigned parameter = (unsigned)chm_flac_unsigned(bits, parameter_bits);
        if (parameter == escape)
            read_plain(bits, (unsigned)chm_flac_unsigned(bits, 5), samples + start, end - start);
        else
            read_rice(bits, parameter, samples + start, end - start);
    }
}

static predictor read_predictor(chm_flac_bits *bits, size_t order)
{
    unsigned precision = (unsigned)chm_flac_unsigned(bits, 4) + 1;
    int64_t shift = chm_flac_signed(bits, 5);
    if (precision > 15 || shift < 0)
        chm_flac_damaged(bits, "a predictor has an invalid precision or shift");
    predictor linear = {.order = order, .shift = (unsigned)shift};
    read_plain(bits, precision, linear.weights, order);
    return linear;
}

/* Some encoders let prediction plus residual leave the sample's range, and count on it wrapping
 * round. Wrapping also keeps every sum within 53 bits. */
static void predict(const predictor *rule, unsigned depth, int64_t *samples, size_t count)
{
    for (size_t i = rule->order; i < count; i++) {
        int64_t sum = 0;
        for (size_t k = 0; k < rule->order; k++)
            sum += rule->weights[k] * samples[i - 1 - k];
        samples[i] = chm_flac_wrap((uint64_t)samples[i] + ((uint64_t)sum >> rule->shift), depth);
    }
}

static void read_predicted(chm_flac_bits *bits, unsigned type, unsigned depth, int64_t *samples,
                           size_t count)
{
    bool linear = type >= FIRST_LINEAR;
    if (!linear && (type < FIRST_FIXED || type > FIRST_FIXED + MAX_FIXED_ORDER))
        chm_flac_damaged(bits, "a subframe has a reserved type");
    size_t order = linear ? type - FIRST_LINEAR + 1 : type - FIRST_FIXED;
    if (order > count)
        chm_flac_damaged(bits, "a predictor is longer than its block");
    read_plain(bits, depth, samples, order);
    predictor rule = linear ? read_predictor(bits, order) : fixed_predictors[order];
    read_residual(bits, order, samples, count);
    predict(&rule, depth, samples, count);
}

void chm_flac_subframe(chm_flac_bits *bits, unsigned depth, int64_t *samples, size_t count)
{
    if (chm_flac_unsigned(bits, 1))
        chm_flac_damaged(bits, "a subframe has a reserved bit set");
    unsigned type = (unsigned)chm_flac_unsigned(bits, 6);
    uint64_t wasted = chm_flac_unsigned(bits, 1) ? chm_flac_unary(bits) + 1 : 0;
    if (wasted >= depth)
        chm_flac_damaged(bits, "a subframe has no bits left for its samples");
    depth -= (unsigned)wasted;

    if (type == CONSTANT) {
        int64_t value = chm_flac_signed(bits, depth);
        for (size_t i = 0; i < count; i++)
            samples[i] = value;
    } else if (type == VERBATIM) {
        read_plain(bits, depth, samples, count);
    } else {
        read_predicted(bits, type, depth, samples, count);
    }
    for (size_t i = 0; wasted > 0 && i < count; i++)
        samples[i] *= INT64_C(1) << wasted;
}
