#include "lib/compiler/quantise/widen.h"

#include "lib/compiler/quantise/noise.h"
#include "lib/compiler/quantise/remedies.h"

/* In dB. The aims leave a margin for data that calibration has not seen. */
static const double aim_for_values = 34;
static const double aim_for_classes = 28;
static const double least_for_classes = 20;

/* A model of so many MACs, once past that SNR, takes no more than that factor of int8's time. */
static const double large_macs = 5e8;
static const double least_for_large = 24;
static const double most_slowdown = 1.25;

/* In dB, for what choosing on samples flatters them. The aim for classes needs none. */
static const double margin_for_unseen = 2;

typedef struct outcome {
    double snr;
    double time; /* 0 until measured */
} outcome;

typedef struct search {
    chm_job *job;
    const chm_compile_options *options;
    chm_trials *trials;
    size_t samples; /* on which candidates are compared */
    size_t judging; /* and on which the chosen one must reach the aim */
    chm_node_list layers;
    chm_remedies remedies;
    outcome *outcomes; /* of the first so many remedies */
    outcome *judged;   /* likewise */
    size_t tries;
    double leeway; /* in dB: how much of the aim is a margin that erratic outputs need not keep */
} search;

static bool is_classifier(const chm_graph *graph)
{
    const chm_node *last = chm_producer_past_views(graph->outputs[0].tensor);
    return graph->output_count == 1 && last && last->kind == CHM_SOFTMAX;
}

/* A few near ties decide the noise after a softmax, so it may be low by luck, or because
 * calibration has none. The logits' noise, times what it usually becomes or at least a quarter,
 * counts too. */
static double judged_snr(const search *s, chm_noise noise)
{
    return fmin(chm_decibels(noise.outputs) + s->leeway,
                chm_decibels(noise.logits * fmax(s->remedies.softmax_gain, 0.25)));
}

/* Of the widths that the layers now have. `mistakes` may be NULL. */
static outcome measure_on(search *s, size_t samples, size_t *mistakes)
{
    chm_program *program = chm_trial_program(s->trials);
    float *got = chm_run_trials(s->trials, program, 0, samples);
    chm_noise noise = chm_trial_noise(s->trials, s->trials->expected, got, 0, samples);
    outcome result = {judged_snr(s, noise), chm_program_time(program) + 1};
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

/* Leaves the remedies applied. */
static outcome judge(search *s, size_t count)
{
    if (s->judging == s->samples)
        s->judged[count] = outcome_of(s, count);
    apply_remedies(s, count);
    if (s->judged[count].time == 0)
        s->judged[count] = measure_on(s, s->judging, NULL);
    return s->judged[count];
}

/* As the probes would have it, if noises simply added. */
static size_t likely_remedies(const search *s, double aim)
{
    size_t count = s->remedies.count;
    for (double left = 0; count > 0; count--) {
        left += s->remedies.items[count - 1].gain;
        if (judged_snr(s, s->remedies.softmax_gain > 0 ? (chm_noise){0, left}
                                                       : (chm_noise){left, 0}) < aim)
            break;
    }
    return count;
}

/* The fewest remedies that reach the aim or, if none do, come within 1 dB of the best. It strides
 * away from the likely number until the answer lies between two tries, and then bisects. */
static size_t fewest_remedies(search *s, double aim)
{
    const size_t all = s->remedies.count;
    size_t passing = likely_remedies(s, aim), failing = passing;
    for (size_t stride = 2; outcome_of(s, passing).snr < aim; stride *= 2) {
        if (passing == all)
            return fewest_remedies(s, outcome_of(s, all).snr - 1);
        failing = passing;
        passing = passing + stride < all ? passing + stride : all;
    }
    for (size_t stride = 2; outcome_of(s, failing).snr >= aim; stride *= 2) {
        if (failing == 0)
            return 0;
        passing = failing;
        failing = failing > stride ? failing - stride : 0;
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

/* The same, but makes up for the luck of the samples that candidates are compared on. */
static size_t approach(search *s, double aim)
{
    enum {
        MOST_ROUNDS = 6
    };
    size_t count = fewest_remedies(s, aim);
    for (int round = 0; round < MOST_ROUNDS && judge(s, count).snr < aim; round++) {
        double shortfall = aim - judge(s, count).snr + 0.1 * (1 << round);
        size_t more = outcome_of(s, count).snr < aim
                          ? 0
                          : fewest_remedies(s, outcome_of(s, count).snr + shortfall);
        if (more <= count)
            break;
        count = more;
    }
    return count;
}

/* Remedies that came before the decisive one may turn out needless. The dearest are tried first. */
static outcome take_back_needless(search *s, size_t count, double aim)
{
    /* So many choices made on the same data would otherwise fit its luck. */
    const double margin = 0.5, nanoseconds = 3e9;
    outcome now = judge(s, count);
    bool *tried = chm_alloc(s->job, count, sizeof *tried);
    for (size_t tries = (size_t)fmin(48, nanoseconds / now.time / (double)s->judging); tries > 0;
         tries--) {
        const chm_remedy *dearest = NULL;
        for (const chm_remedy *r = s->remedies.items; r < s->remedies.items + count; r++)
            if (!tried[r - s->remedies.items] && s->layers.nodes[r->layer]->bits == r->to &&
                r->time > now.time / 200 &&
                chm_decibels(pow(10, -now.snr / 10) + r->gain) >= aim + margin &&
                (!dearest || r->time > dearest->time))
                dearest = r;
        if (!dearest)
            break;
        tried[dearest - s->remedies.items] = true;
        s->layers.nodes[dearest->layer]->bits = dearest->from;
        outcome without = measure_on(s, s->judging, NULL);
        if (without.snr >= aim + margin && without.time < now.time)
            now = without;
        else
            s->layers.nodes[dearest->layer]->bits = dearest->to;
    }
    return now;
}

/* Past the aim, remedies are still worth having while all together they cost under a percent. */
static size_t with_bargains(search *s, size_t count)
{
    const outcome before = judge(s, count);
    size_t more = count;
    for (double spare = before.time / 100;
         more < s->remedies.count && s->remedies.items[more].time <= spare; more++)
        spare -= s->remedies.items[more].time;
    return judge(s, more).snr > before.snr + 0.5 && judge(s, more).time < 1.02 * before.time
               ? more
               : count;
}

static outcome reach(search *s, double aim)
{
    const size_t needed = approach(s, aim), count = with_bargains(s, needed);
    return count > needed ? judge(s, count) : take_back_needless(s, count, aim);
}

static void forget_outcomes(search *s)
{
    s->outcomes = chm_alloc(s->job, s->remedies.count + 1, sizeof(outcome));
    s->judged = chm_alloc(s->job, s->remedies.count + 1, sizeof(outcome));
}

/* A classifier need only pick the same class. If it does so with a tenth of its MACs widened at
 * most, the rest of the aim is not worth the time. */
static bool classifies_cheaply(const search *s, outcome *result)
{
    search cheap = *s;
    cheap.remedies.items = chm_alloc(s->job, s->remedies.count, sizeof(chm_remedy));
    cheap.remedies.count = 0;
    forget_outcomes(&cheap);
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
    *result = measure_on(&cheap, s->judging, &mistakes);
    return result->snr >= least_for_classes && mistakes <= 1 + s->judging / 100;
}

/* From `count` remedies, goes on within `most_time`, as far as each percent buys half a dB.
 */
static size_t worthwhile_remedies(search *s, size_t count, double most_time)
{
    enum {
        STOPS = 6
    };
    const double decibels_for_doubling = 50;
    const outcome start = outcome_of(s, count);
    size_t best = count, next = count;
    double added = 0, best_value = 0;
    for (int stop = 1; stop <= STOPS; stop++) {
        double allowed = (most_time - start.time) * stop / STOPS;
        for (; next < s->remedies.count && added + s->remedies.items[next].time <= allowed; next++)
            added += s->remedies.items[next].time;
        outcome there = outcome_of(s, next);
        double value =
            there.snr - start.snr - decibels_for_doubling * (there.time / start.time - 1);
        if (value > best_value && there.time <= most_time) {
            best = next;
            best_value = value;
        }
    }
    return best;
}

static outcome widen_large(search *s, chm_widening *widening, double most_time)
{
    const outcome rest = outcome_of(s, fewest_remedies(s, widening->aim + margin_for_unseen));
    if (outcome_of(s, likely_remedies(s, widening->aim)).time <= most_time) {
        const outcome aimed = reach(s, widening->aim);
        if (aimed.time <= most_time)
            return aimed;
    }
    if (s->remedies.softmax_gain > 0) {
        s->leeway = margin_for_unseen;
        forget_outcomes(s);
    }
    const double least = least_for_large + margin_for_unseen;
    const size_t enough = approach(s, least), count = worthwhile_remedies(s, enough, most_time);
    const outcome result = count == enough ? take_back_needless(s, count, least) : judge(s, count);
    if (rest.snr > result.snr + 1) {
        widening->ending = CHM_REST_IS_DEAR;
        widening->rest_snr = fmin(rest.snr, widening->aim);
        widening->rest_slowdown = fmax(rest.time / result.time, 1.01);
    }
    return result;
}

/* Held-out samples have a say only if they would otherwise keep the whole from what the user asked.
 */
static outcome widen_as_asked(search *s, double aim)
{
    outcome result = reach(s, aim + margin_for_unseen);
    if (measure_on(s, s->trials->count, NULL).snr >= aim)
        return result;
    s->judging = s->samples = s->trials->count;
    forget_outcomes(s);
    return reach(s, aim);
}

static outcome widen(search *s, chm_widening *widening, bool by_class, outcome int8)
{
    const double nanoseconds = 2e8; /* for one try in int8 */
    s->samples = (size_t)fmin((double)s->judging, fmax(2, nanoseconds / int8.time));
    s->remedies = chm_find_remedies(s->job, s->trials, s->layers, widening->aim, s->options);
    forget_outcomes(s);
    if (s->options->min_snr != 0)
        return widen_as_asked(s, widening->aim);
    if ((double)s->trials->graph->source_macs > large_macs)
        return widen_large(s, widening, most_slowdown * int8.time);
    outcome result;
    if (!by_class || !classifies_cheaply(s, &result))
        return reach(s, widening->aim + (by_class ? 0 : margin_for_unseen));
    widening->ending = CHM_CLASSES_AGREE;
    return result;
}

chm_widening chm_widen_to_aim(chm_trials *trials, chm_node_list layers,
                              const chm_compile_options *options)
{
    search s = {.job = chm_job_child(trials->job),
                .options = options,
                .trials = trials,
                .judging = trials->choosing,
                .layers = layers};
    bool by_class = options->min_snr == 0 && is_classifier(trials->graph);
    chm_widening widening = {.aim = by_class ? aim_for_classes : aim_for_values,
                             .ending = CHM_NO_BETTER};
    if (options->min_snr != 0)
        widening.aim = options->min_snr;
    outcome int8 = measure_on(&s, trials->count, NULL);
    double wanted = widening.aim + (by_class ? 0 : margin_for_unseen);
    outcome result = int8.snr < wanted ? widen(&s, &widening, by_class, int8) : int8;
    if (result.snr - s.leeway >= widening.aim)
        widening.ending = CHM_AIM_MET;
    widening.int8_snr = int8.snr;
    widening.slowdown = result.time / int8.time;
    chm_job_free(s.job);
    return widening;
}
