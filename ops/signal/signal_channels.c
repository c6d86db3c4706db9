/* The stages from the energies of filters to features. */
#include "ops/signal/signal_driver.h"

/* Rounded down, for an x of 2^30 or more. Newton's steps fall towards it from above. */
static uint32_t signal_short_root(uint32_t x)
{
    uint32_t root = UINT16_MAX;
    for (uint32_t next; (next = (root + x / root) / 2) < root;)
        root = next;
    return root;
}

/* The root of the top 32 bits, and one more step, give at most 1 more than the whole root. */
static uint32_t signal_nearest_root(uint64_t x)
{
    if (x == 0)
        return 0;
    const uint32_t spare = (64 - chm_bit_length(x)) / 2, most = x >> 32 ? UINT32_MAX : UINT16_MAX;
    const uint64_t lifted = x << 2 * spare;
    const uint32_t top = (uint32_t)(lifted >> 32), high = signal_short_root(top);
    const uint32_t low = ((top - high * high) << 15 | (uint32_t)lifted >> 17) / high;
    uint32_t root = ((high << 16) + chm_min(low, UINT16_MAX)) >> spare;
    root -= (uint64_t)root * root > x;
    return root + (x - (uint64_t)root * root > root && root < most);
}

void chm_signal_square_root(const chm_signal_params *p, void *const *row)
{
    const uint32_t *x = row[CHM_SIGNAL_X], shift = *(const uint32_t *)row[CHM_SIGNAL_X2] & 31;
    uint32_t *y = row[CHM_SIGNAL_Y];
    for (size_t i = 0; i < p->length; i++)
        y[i] = signal_nearest_root((uint64_t)x[2 * i + 1] << 32 | x[2 * i]) >> shift;
}

void chm_signal_subtraction(const chm_signal_params *p, void *const *row)
{
    const struct chm_signal_subtraction *s = &p->as.subtraction;
    const uint32_t *x = row[CHM_SIGNAL_X], *before = row[CHM_SIGNAL_X2];
    uint32_t *y = row[CHM_SIGNAL_Y], *after = row[CHM_SIGNAL_Y2];
    const uint32_t lift = s->lift & 31, shift = p->shift & 63;
    for (uint32_t i = 0; i < p->length; i++) {
        const uint32_t level = x[i], lifted = level << lift;
        const uint64_t mix =
            (uint64_t)lifted * s->fresh[i % 2] + (uint64_t)before[i] * s->kept[i % 2];
        const uint32_t estimate = (uint32_t)(mix >> shift), noise = chm_min(estimate, lifted);
        after[i] = s->clamps ? noise : estimate;
        y[i] = chm_max((lifted - noise) >> lift, (uint32_t)((uint64_t)level * s->least >> shift));
    }
}

/* The `bits` bits of x below its highest, which is bit `top`. */
static int32_t signal_fraction(uint32_t x, uint32_t top, uint32_t bits)
{
    return (int32_t)(x << (31 - top) << 1 >> (32 - bits));
}

/* An octave has four entries: its first value, its slope, its bend and one unused. */
static int32_t signal_gain(const int16_t *table, uint32_t noise)
{
    if (noise <= 2)
        return table[noise];
    const uint32_t top = chm_bit_length(noise) - 1;
    const int16_t *octave = table + 4 * (size_t)top - 2;
    const int32_t t = signal_fraction(noise, top, 10);
    const int32_t slope = (int32_t)octave[1] * 32 + (octave[2] * t >> 5);
    return (int16_t)(octave[0] + (int32_t)chm_round_shift((int64_t)slope * t, 15));
}

void chm_signal_gain_control(const chm_signal_params *p, void *const *row)
{
    const uint32_t *x = row[CHM_SIGNAL_X], *noise = row[CHM_SIGNAL_X2];
    uint32_t *y = row[CHM_SIGNAL_Y];
    for (uint32_t i = 0; i < p->length; i++) {
        const uint32_t gain = (uint32_t)signal_gain(row[CHM_SIGNAL_TABLE], noise[i]);
        const uint32_t ratio = (uint32_t)((uint64_t)x[i] * gain >> (p->shift & 63));
        y[i] = ratio < 1 << 13 ? ratio * ratio >> 20 : (ratio >> 6) - 64;
    }
}

/* With 16 fraction bits. A segment's slope counts for only a 128th, as it does in TFLite Micro. */
static uint32_t signal_log2(const int16_t *table, uint32_t x)
{
    enum {
        WITHIN_BITS = 16 - CHM_SIGNAL_LOG_SEGMENT_BITS
    };
    const uint32_t top = chm_bit_length(x | 1) - 1;
    const int32_t t = signal_fraction(x, top, 16), within = t % (1 << WITHIN_BITS);
    const int16_t *ends = table + (t >> WITHIN_BITS);
    return (top << 16) + (uint32_t)(t + ends[0] + ((ends[1] - ends[0]) * within >> 16));
}

void chm_signal_log(const chm_signal_params *p, void *const *row)
{
    enum {
        LN_2 = 45426,
        HALF = 1 << 15
    };
    const uint32_t *x = row[CHM_SIGNAL_X];
    int16_t *y = row[CHM_SIGNAL_Y];
    for (uint32_t i = 0; i < p->length; i++) {
        const uint32_t octaves = signal_log2(row[CHM_SIGNAL_TABLE], x[i] << (p->shift & 31));
        const uint32_t natural = (uint32_t)(((uint64_t)octaves * LN_2 + HALF) >> 16);
        y[i] = (int16_t)chm_min((natural * p->as.scale + HALF) >> 16, INT16_MAX);
    }
}
