#include "lib/compiler/quantise/widen.h"

#include "lib/compiler/quantise/noise.h"
#include "lib/compiler/quantise/remedies.h"

/* In dB. The aims leave a margin for data that calibration has not seen. */
static const double aim_for_values = 34;
static const double aim_for_classes = 28;
static const double least_for_classes = 20;

/* A model of so many MACs, once past that SNR, is slowed by no more than that factor. */
static const double large_macs = 5e8;
static const double least_for_large = 24;
static const double most_slowdown = 1.25;

typedef struct outcome {
    double snr;
    double time; /* 0 until measured */
} outcome;

typedef struct search {
    chm_job *job;
    const chm_compile_options *options;
    chm_trials *trials;
    size_t samples; /* on which candidates are compared */
    chm_node_list layers;
    chm_remedies remedies;
    outcome *outcomes; /* of the first so many remedies */
    size_t tries;
} search;

static bool is_classifier(const chm_graph *graph)
{
    const chm_node *last = chm_producer_past_views(graph->outputs[0].tensor);
    return graph->output_count == 1 && last && last->kind == CHM_SOFTMAX;
}

/* Of the widths that the layers now have. `mistakes` may be NULL. */
static outcome measure_on(search *s, size_t samples, size_t *mistakes)
{
    chm_program *program = chm_trial_program(s->trials);
    float *got = chm_run_trials(s->trials, program, 0, samples);
    chm_noise noise = chm_trial_noise(s->trials, s->trials->expected, got, 0, samples);
    outcome result = {chm_decibels(fmax(noise.outputs, noise.logits)),
                      chm_program_time(program) + 1};
    if (mistakes)
        *mistakes = chm_trial_mistakes(s->trials, got, samples);
    chm_release(got);
    chm_job_free(program->job);
    chm_tell_progress(s->options, "trying widths", ++s->tries, 0);
    return result;
}

static void apply_remedies(const search *s, size_t count)
{
    for (size_t i = 0; i < s->layers.count; i++)
        s->layers.nodes[i]->bits = 8;
    for (const chm_remedy *r = s->remedies.items; r < s->remedies.items + count; r++)
        s->layers.nodes[r->layer]->bits = r->to;
}

static outcome outcome_of(search *s, size_t count)
{
    if (s->outcomes[count].time == 0) {
        apply_remedies(s, count);
        s->outcomes[count] = measure_on(s, s->samples, NULL);
    }
    return s->outcomes[count];
}

/* The fewest remedies that reach the aim or, if none do, come within 1 dB of the best. It goes up
 * before it bisects, since the widest candidates are the slowest to run. */
static size_t fewest_remedies(search *s, double aim)
{
    const size_t all = s->remedies.count;
    size_t failing = 0, passing = 0;
    while (outcome_of(s, passing).snr < aim) {
        if (passing == all)
            return fewest_remedies(s, outcome_of(s, all).snr - 1);
        failing = passing;
        passing = passing + all / 4 + 1 < all ? passing + all / 4 + 1 : all;
    }
    while (passing - failing > 1) {
        size_t middle = (failing + passing) / 2;
        if (outcome_of(s, middle).snr >= aim)
            passing = middle;
        else
            failing = middle;
    }
    return passing;
}

/* The same, but makes up for the luck of the samples that candidates are compared on. Returns how
 * many remedies it leaves applied, and in `whole` what they give on all trials. */
static size_t approach(search *s, double aim, outcome *whole)
{
    enum {
        MOST_ROUNDS = 6
    };
    size_t count = fewest_remedies(s, aim);
    for (int round = 0;; round++) {
        apply_remedies(s, count);
        *whole = measure_on(s, s->trials->count, NULL);
        if (whole->snr >= aim || outcome_of(s, count).snr < aim || round == MOST_ROUNDS)
            return count;
        size_t more =
            fewest_remedies(s, outcome_of(s, count).snr + (aim - whole->snr) + 0.1 * (1 << round));
        if (more <= count) {
            apply_remedies(s, count);
            return count;
        }
        count = more;
    }
}

/* Remedies that came before the decisive one may turn out needless. */
static void take_back_needless(search *s, size_t count, double aim, outcome *whole)
{
    /* So many choices made on the same data would otherwise fit its luck. */
    const double margin = 1, most_macs = 3e11;
    const double macs = (double)s->trials->graph->source_macs * (double)s->trials->count;
    size_t tries = (size_t)fmin(48, most_macs / (macs + 1));
    for (size_t i = count; i-- > 0 && tries > 0;) {
        const chm_remedy *r = &s->remedies.items[i];
        chm_node *layer = s->layers.nodes[r->layer];
        if (layer->bits != r->to ||
            chm_decibels(pow(10, -whole->snr / 10) + r->gain / 2) < aim + margin)
            continue;
        tries--;
        layer->bits = r->from;
        outcome without = measure_on(s, s->trials->count, NULL);
        if (without.snr >= aim + margin && without.time < whole->time)
            *whole = without;
        else
            layer->bits = r->to;
    }
}

static outcome reach(search *s, double aim)
{
    outcome whole;
    size_t count = approach(s, aim, &whole);
    take_back_needless(s, count, aim, &whole);
    return whole;
}

/* A classifier need only pick the same class. If it does so with a tenth of its MACs widened at
 * most, the rest of the aim is not worth the time. */
static bool classifies_cheaply(const search *s, outcome *result)
{
    search cheap = *s;
    cheap.remedies = (chm_remedies){chm_alloc(s->job, s->remedies.count, sizeof(chm_remedy)), 0};
    cheap.outcomes = chm_alloc(s->job, s->remedies.count + 1, sizeof(outcome));
    double budget = 0;
    for (const chm_node *node = s->trials->graph->first; node; node = node->next)
        budget += (double)chm_node_macs(node) / 10;
    for (const chm_remedy *r = s->remedies.items; r < s->remedies.items + s->remedies.count; r++) {
        double macs = (double)chm_node_macs(s->layers.nodes[r->layer]);
        if (macs <= budget) {
            budget -= macs;
            cheap.remedies.items[cheap.remedies.count++] = *r;
        }
    }
    reach(&cheap, aim_for_classes);
    size_t mistakes;
    *result = measure_on(&cheap, s->trials->count, &mistakes);
    return result->snr >= least_for_classes && mistakes <= 1 + s->trials->count / 100;
}

/* From `count` remedies, goes on only as far as the time allowed, and as each percent of it buys a
 * fifth of a dB. */
static size_t worthwhile_remedies(search *s, size_t count)
{
    enum {
        STOPS = 6
    };
    const double decibels_for_doubling = 20;
    const outcome start = outcome_of(s, count);
    size_t best = count, next = count;
    double added = 0, best_value = 0;
    for (int stop = 1; stop <= STOPS; stop++) {
        double allowed = start.time * (most_slowdown - 1) * stop / STOPS;
        for (; next < s->remedies.count && added + s->remedies.items[next].time <= allowed; next++)
            added += s->remedies.items[next].time;
        outcome there = outcome_of(s, next);
        double value =
            there.snr - start.snr - decibels_for_doubling * (there.time / start.time - 1);
        if (value > best_value && there.time <= most_slowdown * start.time) {
            best = next;
            best_value = value;
        }
    }
    return best;
}

/* Returns false if the aim is cheap, or out of reach even for the least that a large model needs.
 */
static bool stops_early(search *s, chm_widening *widening, outcome *result)
{
    size_t enough = approach(s, least_for_large, result);
    outcome rest = outcome_of(s, fewest_remedies(s, widening->aim));
    if (result->snr < least_for_large || rest.time <= most_slowdown * result->time)
        return false;
    apply_remedies(s, worthwhile_remedies(s, enough));
    *result = measure_on(s, s->trials->count, NULL);
    widening->rest_snr = fmin(rest.snr, widening->aim);
    widening->rest_slowdown = rest.time / result->time;
    return true;
}

static outcome widen(search *s, chm_widening *widening, bool by_class)
{
    const double macs = (double)s->trials->graph->source_macs, search_macs = 4e10;
    s->samples = (size_t)fmin((double)s->trials->choosing, fmax(2, search_macs / (macs + 1)));
    s->remedies = chm_find_remedies(s->job, s->trials, s->layers, widening->aim, s->options);
    s->outcomes = chm_alloc(s->job, s->remedies.count + 1, sizeof *s->outcomes);
    outcome result;
    widening->ending = CHM_REST_IS_DEAR;
    if (s->options->min_snr == 0 && macs > large_macs && stops_early(s, widening, &result))
        return result;
    widening->ending = CHM_CLASSES_AGREE;
    if (by_class && classifies_cheaply(s, &result))
        return result;
    widening->ending = CHM_NO_BETTER;
    return reach(s, widening->aim);
}

chm_widening chm_widen_to_aim(chm_trials *trials, chm_node_list layers,
                              const chm_compile_options *options)
{
    search s = {
        .job = chm_job_child(trials->job), .options = options, .trials = trials, .layers = layers};
    bool by_class = options->min_snr == 0 && is_classifier(trials->graph);
    chm_widening widening = {.aim = by_class ? aim_for_classes : aim_for_values};
    if (options->min_snr != 0)
        widening.aim = options->min_snr;
    outcome int8 = measure_on(&s, trials->count, NULL);
    outcome result = int8.snr < widening.aim ? widen(&s, &widening, by_class) : int8;
    if (result.snr >= widening.aim)
        widening.ending = CHM_AIM_MET;
    widening.int8_snr = int8.snr;
    widening.slowdown = result.time / int8.time;
    chm_job_free(s.job);
    return widening;
}
