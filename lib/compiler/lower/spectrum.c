/* Plans the transform of a spectrum node: only the taps that its window keeps, only the bins that
 * its filters read, and the largest scale at which no input can overflow. */
#include "lib/compiler/ir/spectrum.h"
#include "lib/base/numbers.h"
#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/words.h"
#include "ops/spectrum/mixed_spectrum.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROOT_BITS = 29
};

typedef struct planning {
    chm_program *program;
    const chm_spectrum *spectrum;
    chm_spectrum_params p;
    double *window;  /* p.taps values */
    uint32_t *slots; /* of each bin from 0 to p.points */
    bool mixed;      /* the op is MIXED_SPECTRUM */
    double unit;     /* stored value / real value, at the stage planned so far */
} planning;

/* Leading zeros of the window only turn each bin's phase, so they are dropped too. */
static void trim_window(planning *plan, const chm_tensor *window)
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
static double greatest_share(const planning *plan, size_t size, size_t run)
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
static double growth_of(const planning *plan, double *halvings)
{
    double growth = 0;
    for (size_t size = plan->mixed ? plan->p.points : chm_spectrum_block(&plan->p); size > 1;
         size /= chm_mixed_radix((uint32_t)size)) {
        growth = fmax(growth, greatest_share(plan, size, 2) / *halvings);
        *halvings *= 2;
    }
    /* The last stage forms twice the transform of the even taps, and of the odd ones. */
    return fmax(growth, 2 * greatest_share(plan, 2, 1) / *halvings);
}

static chm_buffer *stored_window(planning *plan, chm_format input)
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
    double angle = -2 * CHM_PI * (double)(k % n) / (double)n;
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

static chm_buffer *stored_twiddles(planning *plan)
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
static chm_buffer *stored_mixed_twiddles(planning *plan)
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
static chm_bin_pair pair_for(planning *plan, size_t bin)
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
static chm_buffer *stored_pairs(planning *plan)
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
static chm_buffer *stored_lone_slots(planning *plan, uint32_t bins)
{
    chm_bin_pair *pairs = chm_alloc(plan->program->job, bins, sizeof *pairs);
    for (uint32_t bin = 0; bin < bins; bin++)
        pairs[bin] = (chm_bin_pair){bin, bin, twiddle(1, 4)};
    plan->p.pairs = bins;
    return chm_stored(plan->program, CHIMERA_INT32, pairs, 4 * (size_t)bins);
}

/* The weights of a filter sum to less than 2^32, so its energy is below 2^62, as is the bias. */
static chm_buffer *stored_terms(planning *plan)
{
    const chm_filterbank *bank = &plan->spectrum->bank;
    double heaviest = chm_heaviest_filter(bank);
    double gain = heaviest > 0 ? (UINT32_MAX - (double)plan->p.terms) / heaviest : 1;
    double level = fmax(plan->spectrum->bias, plan->spectrum->floor);
    if (level > 0)
        gain = fmin(gain, ldexp(1, 32 + 61) / (level * plan->unit));
    plan->unit *= ldexp(gain, -32);
    if (!isnormal(plan->unit))
        chm_fail(plan->program->job,
                 "its window or filters are too large or too small for fixed point");
    chm_filter_term *terms = chm_alloc(plan->program->job, plan->p.terms, sizeof *terms);
    for (size_t i = 0; i < plan->p.terms; i++)
        terms[i] = (chm_filter_term){plan->slots[bank->terms[i].bin],
                                     (uint32_t)(bank->terms[i].weight * gain + 0.5)};
    return chm_stored(plan->program, CHIMERA_INT32, terms, 2 * (size_t)plan->p.terms);
}

static void set_words(uint32_t *words, double value)
{
    uint64_t whole = (uint64_t)llround(fmax(fmin(value, 0x1p62), -0x1p62));
    words[0] = (uint32_t)whole;
    words[1] = (uint32_t)(whole >> 32);
}

/* The curve at `place` segments into a set. */
static double mantissa_curve(uint32_t curve, size_t set, double place)
{
    double m = 1 + place / CHM_CURVE_SEGMENTS;
    if (curve == CHM_CURVE_LOG)
        return ldexp(log2(m), CHM_CURVE_LOG_BITS);
    return ldexp(sqrt(set ? 2 * m : m), ROOT_BITS);
}

/* Each parabola meets the curve at the ends and the middle of its segment. */
static chm_buffer *stored_curve(const planning *plan)
{
    uint32_t curve = plan->p.curve;
    chm_parabolas *sets = chm_alloc(plan->program->job, curve, sizeof *sets);
    for (size_t set = 0; set < curve; set++) {
        for (int i = 0; i < CHM_CURVE_SEGMENTS; i++) {
            double first = mantissa_curve(curve, set, i);
            double middle = mantissa_curve(curve, set, i + 0.5) - first;
            double last = mantissa_curve(curve, set, i + 1) - first;
            sets[set].level[i] = (int32_t)lround(first + 0.5);
            sets[set].slope[i] = (int32_t)lround(8 * middle - 2 * last);
            sets[set].bend[i] = (int32_t)lround(8 * last - 16 * middle);
        }
    }
    return curve ? chm_stored(plan->program, CHIMERA_INT32, sets, curve * sizeof *sets / 4) : NULL;
}

static void plan_curve(planning *plan, chm_format output)
{
    const chm_spectrum *s = plan->spectrum;
    chm_spectrum_params *p = &plan->p;
    double quantum = s->scale / plan->unit, offset = s->offset;
    if (s->curve == CHM_LOG) {
        p->curve = CHM_CURVE_LOG;
        quantum = ldexp(s->scale * log(2), -CHM_CURVE_LOG_BITS);
        offset -= s->scale * log(plan->unit);
    } else {
        p->curve = s->curve == CHM_POWER ? CHM_CURVE_ROOT : CHM_CURVE_POWER;
        quantum = s->curve == CHM_POWER ? ldexp(s->scale / sqrt(plan->unit), -ROOT_BITS) : quantum;
        double most = (chm_format_reach(output) + fabs(offset)) / fabs(quantum);
        p->drop = (uint32_t)fmin(fmax(ceil(log2(most)) - 31, 0), 32);
    }
    set_words(p->bias, s->bias * plan->unit);
    set_words(p->floor, s->floor * plan->unit);

    /* The offset has the half that rounds the shift, and must stay under 2^62 after it. */
    quantum = ldexp(quantum / output.scale, (int)p->drop);
    offset = offset / output.scale + output.zero + 0.5;
    p->shift = (uint32_t)fmax(0, fmin(chm_factor_of(quantum).shift, 61 - log2(fabs(offset) + 1)));
    p->multiplier = chm_encode(chm_fx32((int)p->shift), quantum);
    set_words(p->offset, ldexp(offset, (int)p->shift));
}

/* As many frames as fill a vector, while their scratch stays near the first-level cache. */
static uint32_t group_for(const chm_target *target, const chm_spectrum_params *p)
{
    uint32_t group = target->spectrum_frames;
    while (group > 1 && (group / 4 >= (uint64_t)p->clips * p->frames || group * p->points > 16384))
        group /= 2;
    return group;
}

static chm_buffer *samples_of(chm_program *program, const chm_tensor *x)
{
    chm_buffer *samples = chm_buffer_of(program, x);
    return samples->format.type == CHIMERA_INT16 ? samples : chm_buffer_as_fx32(program, x);
}

/* The bins of an odd length are the even bins of twice that, with zeros after the window. */
static const chm_spectrum *at_even_bins(chm_job *job, const chm_spectrum *spectrum)
{
    chm_spectrum *doubled = chm_duplicate(job, spectrum, 1, sizeof *spectrum);
    size_t count = chm_term_count(&spectrum->bank);
    doubled->bank.terms = chm_duplicate(job, spectrum->bank.terms, count, sizeof(chm_bin_weight));
    for (size_t i = 0; i < count; i++)
        doubled->bank.terms[i].bin *= 2;
    return doubled;
}

static planning start_plan(chm_program *program, const chm_node *node)
{
    const chm_spectrum *spectrum = &node->as.spectrum;
    const chm_filterbank *bank = &spectrum->bank;
    planning plan = {program, spectrum,
                     .p = {.clips = (uint32_t)node->inputs[0]->shape.dims[0],
                           .samples = (uint32_t)node->inputs[0]->shape.dims[1],
                           .frames = (uint32_t)node->outputs[0]->shape.dims[1],
                           .hop = (uint32_t)spectrum->hop,
                           .points = CHM_SPECTRUM_MIN_POINTS,
                           .transformed = spectrum->transformed,
                           .filters = (uint32_t)bank->filters,
                           .terms = (uint32_t)chm_term_count(bank)}};
    uint32_t length = (uint32_t)chm_count(node->inputs[1]);
    plan.mixed = !spectrum->transformed && (length & (length - 1));
    if (plan.mixed)
        plan.p.points = length % 2 ? length : length / 2;
    if (plan.mixed && length % 2)
        plan.spectrum = at_even_bins(program->job, spectrum);
    while (plan.p.points < length / 2)
        plan.p.points *= 2;
    plan.p.group = group_for(program->target, &plan.p);
    trim_window(&plan, node->inputs[1]);
    plan.slots = chm_alloc(program->job, plan.p.points + 1, sizeof *plan.slots);
    for (uint32_t bin = 0; bin <= plan.p.points; bin++)
        plan.slots[bin] = bin;
    return plan;
}

/* The results for the least energy that the op can tell, and for none. */
typedef struct silence {
    double given;
    double right;
    double slack; /* with the sign of louder results */
} silence;

static double with_silence(const void *context, double y)
{
    const silence *s = context;
    return (y - s->given) / s->slack <= 1 ? s->right : y;
}

/* A log's floor may lie under the last bit of the energy, and must hold for silence even so. */
static bool misses_floor(const planning *plan, chm_format output, silence *s)
{
    const chm_spectrum *spectrum = plan->spectrum;
    double least = fmax(round(fmax(spectrum->bias, spectrum->floor) * plan->unit), 1) / plan->unit;
    *s = (silence){spectrum->scale * log(least) + spectrum->offset, chm_spectrum_curve(spectrum, 0),
                   spectrum->scale / 256 + copysign(output.scale, spectrum->scale)};
    return spectrum->curve == CHM_LOG && isfinite(s->right) &&
           fabs(s->right - s->given) > fabs(s->slack);
}

void chm_lower_spectrum(chm_program *program, const chm_node *node)
{
    const chm_filterbank *bank = &node->as.spectrum.bank;
    planning plan = start_plan(program, node);
    chm_buffer *operands[CHM_SPECTRUM_OPERANDS] = {0};
    operands[CHM_SPECTRUM_X] = samples_of(program, node->inputs[0]);
    operands[CHM_SPECTRUM_Y] = chm_buffer_of(program, node->outputs[0]);
    operands[CHM_SPECTRUM_WINDOW] = stored_window(&plan, operands[CHM_SPECTRUM_X]->format);
    if (plan.p.transformed) {
        operands[CHM_SPECTRUM_PAIRS] = stored_lone_slots(&plan, plan.p.hop / 2);
    } else {
        operands[CHM_SPECTRUM_TWIDDLES] =
            plan.mixed ? stored_mixed_twiddles(&plan) : stored_twiddles(&plan);
        operands[CHM_SPECTRUM_PAIRS] = stored_pairs(&plan);
    }
    operands[CHM_SPECTRUM_ENDS] = chm_stored(program, CHIMERA_INT32, bank->ends, bank->filters);
    operands[CHM_SPECTRUM_TERMS] = stored_terms(&plan);
    chm_buffer *y = operands[CHM_SPECTRUM_Y];
    silence quiet;
    if (misses_floor(&plan, y->format, &quiet))
        operands[CHM_SPECTRUM_Y] =
            chm_temporary(program, chm_fx32_for(chm_format_reach(y->format)), y->count);
    plan_curve(&plan, operands[CHM_SPECTRUM_Y]->format);
    operands[CHM_SPECTRUM_CURVE] = stored_curve(&plan);
    chm_instruction *instruction =
        chm_add_instruction(program, plan.mixed ? CHM_OP_MIXED_SPECTRUM : CHM_OP_SPECTRUM, &plan.p,
                            sizeof plan.p, operands, CHM_SPECTRUM_OPERANDS);
    instruction->macs = (uint64_t)plan.p.clips * plan.p.frames * plan.p.terms;
    if (operands[CHM_SPECTRUM_Y] != y)
        chm_lower_curve(program, y, operands[CHM_SPECTRUM_Y], (chm_curve){with_silence, &quiet},
                        INFINITY);
}
