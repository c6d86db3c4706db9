/* The stages from samples to the energies of filters. */
#include "ops/signal/signal_driver.h"

void chm_signal_window(const chm_signal_params *p, void *const *row)
{
    const int16_t *x = row[CHM_SIGNAL_X], *weights = row[CHM_SIGNAL_TABLE];
    int16_t *y = row[CHM_SIGNAL_Y];
    const uint32_t shift = p->shift & 31;
    for (uint32_t i = 0, length = p->length; i < length; i++)
        y[i] = (int16_t)chm_clamp((int32_t)x[i] * weights[i] >> shift, INT16_MIN, INT16_MAX);
}

void chm_signal_auto_scale(const chm_signal_params *p, void *const *row)
{
    const int16_t *x = row[CHM_SIGNAL_X];
    int16_t *y = row[CHM_SIGNAL_Y];
    const uint32_t length = p->length;
    /* The peak has 16 bits, in which the magnitude of -32768 is below every other sample. */
    int32_t peak = 0;
    for (uint32_t i = 0; i < length; i++) {
        const int32_t sample = x[i];
        if (sample > peak || -sample > peak)
            peak = (int16_t)(sample > peak ? sample : -sample);
    }
    const uint32_t shift = peak <= 0 ? 0 : 15 - chm_bit_length((uint32_t)peak);
    for (uint32_t i = 0; i < length; i++)
        y[i] = (int16_t)((uint32_t)x[i] << shift);
    *(uint32_t *)row[CHM_SIGNAL_Y2] = shift;
}

void chm_signal_energy(const chm_signal_params *p, void *const *row)
{
    const int16_t *x = row[CHM_SIGNAL_X];
    uint32_t *y = row[CHM_SIGNAL_Y];
    const size_t end = chm_min(p->as.energy.end, p->length);
    const size_t first = chm_min(p->as.energy.first, (uint32_t)end);
    chm_memset(y, 0, first * sizeof *y);
    for (size_t i = first; i < end; i++) {
        const int32_t re = x[2 * i], im = x[2 * i + 1];
        y[i] = (uint32_t)(re * re) + (uint32_t)(im * im);
    }
    chm_memset(y + end, 0, (p->length - end) * sizeof *y);
}

void chm_signal_filter_bank(const chm_signal_params *p, void *const *row)
{
    const uint32_t *x = row[CHM_SIGNAL_X];
    const int16_t *weights = row[CHM_SIGNAL_X2];
    const uint16_t *runs = row[CHM_SIGNAL_TABLE];
    uint32_t *y = row[CHM_SIGNAL_Y];
    uint32_t left = p->as.bank.weights;
    for (size_t channel = 0; channel < p->as.bank.channels; channel++) {
        uint64_t sum = 0;
        for (int side = 0; side < 2; side++, runs += 2) {
            const uint32_t first = runs[0], count = runs[1];
            if (count > left || first + count > p->length)
                continue;
            for (uint32_t i = 0; i < count; i++)
                sum += (uint64_t)((int64_t)*weights++ * x[first + i]);
            left -= count;
        }
        y[2 * channel] = (uint32_t)sum;
        y[2 * channel + 1] = (uint32_t)(sum >> 32);
    }
}
