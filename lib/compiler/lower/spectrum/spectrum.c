/* Spectrum nodes: the choice of op, and the filters and curve after the transform. */
#include "lib/compiler/ir/spectrum.h"
#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/spectrum/transform.h"
#include "lib/compiler/lower/words.h"
#include "ops/spectrum/magnitude_spectrum.h"

#include <math.h>

enum {
    ROOT_BITS = 29
};

/* The weights of a filter sum to less than 2^32, so its energy is below 2^62, as is the bias. */
static chm_buffer *stored_terms(chm_spectrum_plan *plan)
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
static void fit_parabolas(chm_parabolas *sets, uint32_t curve)
{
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
}

static chm_buffer *stored_curve(const chm_spectrum_plan *plan)
{
    uint32_t curve = plan->p.curve;
    chm_parabolas *sets = chm_alloc(plan->program->job, curve, sizeof *sets);
    fit_parabolas(sets, curve);
    return curve ? chm_stored(plan->program, CHIMERA_INT32, sets, curve * sizeof *sets / 4) : NULL;
}

static chm_buffer *stored_roots(chm_spectrum_plan *plan)
{
    chm_bin_roots *roots = chm_alloc(plan->program->job, 1, sizeof *roots);
    fit_parabolas(roots->sets, CHM_CURVE_ROOT);
    set_words(roots->bias, plan->spectrum->bin_bias * plan->unit);
    set_words(roots->floor, plan->spectrum->bin_floor * plan->unit);
    plan->unit = ldexp(sqrt(plan->unit), ROOT_BITS);
    return chm_stored(plan->program, CHIMERA_INT32, roots, sizeof *roots / 4);
}

static void plan_curve(chm_spectrum_plan *plan, chm_format output)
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

static chm_spectrum_plan start_plan(chm_program *program, const chm_node *node)
{
    const chm_spectrum *spectrum = &node->as.spectrum;
    const chm_filterbank *bank = &spectrum->bank;
    chm_spectrum_plan plan = {program, spectrum,
                              .p = {.clips = (uint32_t)node->inputs[0]->shape.dims[0],
                                    .samples = (uint32_t)node->inputs[0]->shape.dims[1],
                                    .frames = (uint32_t)node->outputs[0]->shape.dims[1],
                                    .hop = (uint32_t)spectrum->hop,
                                    .points = CHM_SPECTRUM_MIN_POINTS,
                                    .transformed = spectrum->transformed,
                                    .filters = (uint32_t)bank->filters,
                                    .terms = (uint32_t)chm_term_count(bank)}};
    uint32_t length = (uint32_t)chm_count(node->inputs[1]);
    plan.mixed = spectrum->magnitudes || (!spectrum->transformed && (length & (length - 1)));
    if (plan.mixed)
        plan.p.points = length % 2 ? length : length / 2;
    if (plan.mixed && length % 2)
        plan.spectrum = at_even_bins(program->job, spectrum);
    while (plan.p.points < length / 2)
        plan.p.points *= 2;
    plan.p.group = group_for(program->target, &plan.p);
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
static bool misses_floor(const chm_spectrum_plan *plan, chm_format output, silence *s)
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
    chm_spectrum_plan plan = start_plan(program, node);
    chm_buffer *operands[CHM_MAGNITUDE_SPECTRUM_OPERANDS] = {0};
    operands[CHM_SPECTRUM_X] = samples_of(program, node->inputs[0]);
    operands[CHM_SPECTRUM_Y] = chm_buffer_of(program, node->outputs[0]);
    chm_plan_transform(&plan, node->inputs[1], operands);
    const bool magnitudes = node->as.spectrum.magnitudes;
    if (magnitudes)
        operands[CHM_SPECTRUM_ROOTS] = stored_roots(&plan);
    operands[CHM_SPECTRUM_ENDS] = chm_stored(program, CHIMERA_INT32, bank->ends, bank->filters);
    operands[CHM_SPECTRUM_TERMS] = stored_terms(&plan);
    chm_buffer *y = operands[CHM_SPECTRUM_Y];
    silence quiet;
    if (misses_floor(&plan, y->format, &quiet))
        operands[CHM_SPECTRUM_Y] =
            chm_temporary(program, chm_fx32_for(chm_format_reach(y->format)), y->count);
    plan_curve(&plan, operands[CHM_SPECTRUM_Y]->format);
    operands[CHM_SPECTRUM_CURVE] = stored_curve(&plan);
    const uint32_t op = magnitudes   ? CHM_OP_MAGNITUDE_SPECTRUM
                        : plan.mixed ? CHM_OP_MIXED_SPECTRUM
                                     : CHM_OP_SPECTRUM;
    chm_instruction *instruction = chm_add_instruction(
        program, op, &plan.p, sizeof plan.p, operands, (size_t)CHM_SPECTRUM_OPERANDS + magnitudes);
    instruction->macs = (uint64_t)plan.p.clips * plan.p.frames * plan.p.terms;
    if (operands[CHM_SPECTRUM_Y] != y)
        chm_lower_curve(program, y, operands[CHM_SPECTRUM_Y], (chm_curve){with_silence, &quiet},
                        INFINITY);
}
