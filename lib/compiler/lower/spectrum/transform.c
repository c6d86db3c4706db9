#include "lib/compiler/lower/spectrum/transform.h"

#include "lib/base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* Leading zeros of the window only turn each bin's phase, so they are dropped too. */
static void trim_window(chm_spectrum_plan *plan, const chm_tensor *window)
{
    size_t first = 0, end = chm_count(window);
    while (end > 1 && window->data[end - 1] == 0)
        end--;
    while (first + 1 < end && window->data[first] == 0)
        first++;
    plan->p.start = (int32_t)((int64_t)first - plan->spectrum->before);
    plan->p.taps = chm_divide_up((uint32_t)(end - first), CHM_SPECTRUM_TAP_MULTIPLE) *
                   CHM_SPECTRUM_TAP_MULTIPLE;
    plan->window = chm_alloc(plan->program->job, plan->p.taps, sizeof *plan->window);
    for (size_t i = first; i < end; i++)
        plan->window[i - first] = window->data[i];
}

/* The greatest sum of window magnitudes over the taps that meet in one of `size` places, each of
 * which takes `run` taps in a row. */
static double greatest_share(const chm_spectrum_plan *plan, size_t size, size_t run)
{
    double greatest = 0;
    for (size_t place = 0; place < size; place++) {
        double sum = 0;
        for (size_t first = place * run; first < plan->p.taps; first += size * run)
            for (size_t i = 0; i < run; i++)
                sum += fabs(plan->window[first + i]);
        greatest = fmax(greatest, sum);
    }
    return greatest;
}

/* The most that any stage holds, for taps as large as the window. Each pass halves its results. */
static double growth_of(const chm_spectrum_plan *plan, double *halvings)
{
    double growth = 0;
    for (size_t size = plan->mixed ? plan->p.points : chm_spectrum_block(&plan->p); size > 1;
         size /= chm_max(chm_mixed_radix((uint32_t)size), 2)) {
        growth = fmax(growth, greatest_share(plan, size, 2) / *halvings);
        *halvings *= 2;
    }
    /* The last stage forms twice the transform of the even taps, and of the odd ones. */
    return fmax(growth, 2 * greatest_share(plan, 2, 1) / *halvings);
}

static chm_buffer *stored_window(chm_spectrum_plan *plan, chm_format input)
{
    double emphasis = plan->spectrum->emphasis, halvings = 1;
    double growth = plan->p.transformed ? 2 : growth_of(plan, &halvings);
    double reach =
        fmax(growth * (1 + fabs(emphasis)) / 2,
             chm_magnitude(chm_range_of(plan->window, plan->p.taps)) * fmax(1, fabs(emphasis)));
    double gain = reach > 0 ? 0.999 * INT32_MAX / reach : 1;

    chm_tap *taps = chm_alloc(plan->program->job, plan->p.taps, sizeof *taps);
    for (size_t i = 0; i < plan->p.taps; i++)
        taps[i] = (chm_tap){chm_encode(chm_fx32(0), plan->window[i] * gain),
                            chm_encode(chm_fx32(0), plan->window[i] * gain * emphasis)};
    double sample = input.type == CHIMERA_INT16 ? input.scale / 65536 : input.scale;
    plan->unit = pow(ldexp(gain / sample / halvings, -32), 2);
    return chm_stored(plan->program, CHIMERA_INT32, taps, 2 * (size_t)plan->p.taps);
}

/* e^(-2 pi i k / n) */
static chm_complex twiddle(size_t k, size_t n)
{
    double angle = -2 * CHM_PI * fmod((double)k, (double)n) / (double)n;
    return (chm_complex){chm_encode(chm_fx32(31), cos(angle)),
                         chm_encode(chm_fx32(31), sin(angle))};
}

/* The lowest bin of part `part` of a block that has been split into `parts`. */
static size_t lowest_bin(size_t block, size_t blocks, size_t part, size_t parts)
{
    size_t reversed = 0;
    for (; parts > 1; parts /= 4, part /= 4)
        reversed = 4 * reversed + part % 4;
    return block + blocks * reversed;
}

static chm_buffer *stored_twiddles(chm_spectrum_plan *plan)
{
    size_t points = plan->p.points, size = chm_spectrum_block(&plan->p), blocks = points / size;
    size_t count = chm_spectrum_twiddles(&plan->p);
    chm_complex *twiddles = chm_alloc(plan->program->job, count, sizeof *twiddles),
                *next = twiddles;
    for (size_t block = 0; block < blocks; block++) {
        for (size_t parts = 1; parts < size; parts *= 4)
            for (size_t part = 0; part < parts; part++)
                for (size_t power = 1; power <= 3; power++)
                    *next++ =
                        twiddle(power * lowest_bin(block, blocks, part, parts) * (size / parts / 4),
                                points);
        for (size_t part = 0; part < size; part++)
            plan->slots[lowest_bin(block, blocks, part, size)] = (uint32_t)(block * size + part);
    }
    return chm_stored(plan->program, CHIMERA_INT32, twiddles, 2 * count);
}

/* Part j of a block has the bins that are j * blocks above its lowest. */
static chm_buffer *stored_mixed_twiddles(chm_spectrum_plan *plan)
{
    uint32_t points = plan->p.points;
    chm_complex *twiddles = chm_alloc(plan->program->job, points - 1, sizeof *twiddles),
                *next = twiddles;
    size_t *lowest = chm_alloc(plan->program->job, points, sizeof *lowest); /* by first slot */
    for (uint32_t size = points, radix; (radix = chm_mixed_radix(size)) != 0; size /= radix) {
        for (size_t first = 0; first < points; first += size) {
            for (size_t j = 1; j < radix; j++) {
                *next++ = twiddle(j * lowest[first] * (size / radix), points);
                lowest[first + j * (size / radix)] = lowest[first] + j * (points / size);
            }
        }
    }
    for (uint32_t slot = 0; slot < points; slot++)
        plan->slots[lowest[slot]] = slot;
    return chm_stored(plan->program, CHIMERA_INT32, twiddles, 2 * ((size_t)points - 1));
}

/* A lone power may take either slot of its pair. Those of a low band would all fall in half of a
 * cache's sets, so half of them take their mirror's. */
static chm_bin_pair pair_for(chm_spectrum_plan *plan, size_t bin)
{
    size_t points = plan->p.points, length = 2 * points;
    uint32_t slot = plan->slots[bin], mirror = plan->slots[points - bin];
    if (plan->p.mirrored || slot < points / 2)
        return (chm_bin_pair){slot, mirror, twiddle(bin, length)};
    plan->slots[bin] = mirror;
    return (chm_bin_pair){mirror, slot, twiddle(length - bin, length)};
}

static int by_slot(const void *a, const void *b)
{
    return (int)((const chm_bin_pair *)a)->slot - (int)((const chm_bin_pair *)b)->slot;
}

/* In order of slot, which the cache prefers. */
static chm_buffer *stored_pairs(chm_spectrum_plan *plan)
{
    size_t points = plan->p.points;
    bool *wanted = chm_alloc(plan->program->job, points + 1, sizeof *wanted);
    for (size_t i = 0; i < plan->p.terms; i++)
        wanted[plan->spectrum->bank.terms[i].bin] = true;
    for (size_t bin = 0; 2 * bin < points; bin++)
        plan->p.mirrored |= wanted[bin] && wanted[points - bin];
    chm_bin_pair *pairs = chm_alloc(plan->program->job, points / 2 + 1, sizeof *pairs);
    for (size_t low = 0; low <= points / 2; low++)
        if (wanted[low] || wanted[points - low])
            pairs[plan->p.pairs++] = pair_for(plan, wanted[low] ? low : points - low);
    qsort(pairs, plan->p.pairs, sizeof *pairs, by_slot);
    return chm_stored(plan->program, CHIMERA_INT32, pairs, 4 * (size_t)plan->p.pairs);
}

/* A slot paired with itself, under a quarter turn, gives its own power. */
static chm_buffer *stored_lone_slots(chm_spectrum_plan *plan, uint32_t bins)
{
    chm_bin_pair *pairs = chm_alloc(plan->program->job, bins, sizeof *pairs);
    for (uint32_t bin = 0; bin < bins; bin++)
        pairs[bin] = (chm_bin_pair){bin, bin, twiddle(1, 4)};
    plan->p.pairs = bins;
    return chm_stored(plan->program, CHIMERA_INT32, pairs, 4 * (size_t)bins);
}

void chm_plan_transform(chm_spectrum_plan *plan, const chm_tensor *window, chm_buffer **operands)
{
    trim_window(plan, window);
    plan->slots = chm_alloc(plan->program->job, plan->p.points + 1, sizeof *plan->slots);
    for (uint32_t bin = 0; bin <= plan->p.points; bin++)
        plan->slots[bin] = bin;
    operands[CHM_SPECTRUM_WINDOW] = stored_window(plan, operands[CHM_SPECTRUM_X]->format);
    if (plan->p.transformed) {
        operands[CHM_SPECTRUM_PAIRS] = stored_lone_slots(plan, plan->p.hop / 2);
    } else {
        operands[CHM_SPECTRUM_TWIDDLES] =
            plan->mixed ? stored_mixed_twiddles(plan) : stored_twiddles(plan);
        operands[CHM_SPECTRUM_PAIRS] = stored_pairs(plan);
    }
}
