#include "lib/compiler/quantise/widen.h"

#include "lib/compiler/quantise/search.h"
#include "lib/compiler/quantise/shrink.h"

/* In dB. */
static const double aim_for_values = 34;
static const double aim_for_classes = 28;
static const double least_for_classes = 20;

/* A model of so many MACs, once past that SNR, gets slower by at most the first factor, and not
 * beyond the second of int8's time. */
static const double large_macs = 5e8;
static const double least_for_large = 24;
static const double most_slowdown = 1.25;
static const double most_over_int8 = 1.4;

/* In dB, for what choosing on samples flatters them. The aim for classes needs none. */
static const double margin_for_unseen = 2;

static bool is_classifier(const chm_graph *graph)
{
    const chm_node *last = chm_producer_past_views(graph->outputs[0].tensor);
    return graph->output_count == 1 && last && last->kind == CHM_SOFTMAX;
}

static bool is_large(const chm_search *s)
{
    return s->options->min_snr == 0 && (double)s->trials->graph->source_macs > large_macs;
}

/* A classifier need only pick the same class. If it does so with a tenth of its MACs widened at
 * most, the rest of the aim is not worth the time. */
static bool classifies_cheaply(const chm_search *s, chm_outcome *result)
{
    chm_search cheap = *s;
    cheap.remedies.items = chm_alloc(s->job, s->remedies.count, sizeof(chm_remedy));
    chm_forget_outcomes(&cheap);
    cheap.remedies.count = 0;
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
    chm_reach_aim(&cheap, aim_for_classes);
    size_t mistakes;
    *result = chm_measure_widths(&cheap, s->judging, &mistakes);
    return result->snr >= least_for_classes && mistakes <= 1 + s->judging / 100;
}

/* From `count` remedies, goes on within both limits, while each percent buys a quarter of a dB. */
static size_t worthwhile_remedies(chm_search *s, size_t count, double int8_time)
{
    enum {
        STOPS = 6
    };
    const double decibels_for_doubling = 25;
    const chm_outcome start = chm_outcome_of(s, count);
    const double most_time = fmin(most_slowdown * start.time, most_over_int8 * int8_time);
    size_t best = count, next = count;
    double added = 0, best_value = 0;
    for (int stop = 1; stop <= STOPS; stop++) {
        double allowed = (most_time - start.time) * stop / STOPS;
        for (; next < s->remedies.count && added + s->remedies.items[next].time <= allowed; next++)
            added += s->remedies.items[next].time;
        chm_outcome there = chm_outcome_of(s, next);
        double value =
            there.snr - start.snr - decibels_for_doubling * (there.time / start.time - 1);
        if (value > best_value && there.time <= most_time) {
            best = next;
            best_value = value;
        }
    }
    return best;
}

static chm_outcome widen_large(chm_search *s, chm_widening *widening, double int8_time)
{
    const double most_time = most_slowdown * int8_time;
    const chm_outcome rest =
        chm_outcome_of(s, chm_fewest_remedies(s, widening->aim + margin_for_unseen));
    if (chm_outcome_of(s, chm_likely_remedies(s, widening->aim)).time <= most_time) {
        const chm_outcome aimed = chm_reach_aim(s, widening->aim);
        if (aimed.time <= most_time)
            return aimed;
    }
    if (s->remedies.softmax_gain > 0) {
        s->leeway = margin_for_unseen;
        chm_forget_outcomes(s);
    }
    const double least = least_for_large + margin_for_unseen;
    const size_t enough = chm_approach_aim(s, least),
                 count = worthwhile_remedies(s, enough, int8_time);
    const chm_outcome result =
        count == enough ? chm_take_back_needless(s, count, least) : chm_judge_remedies(s, count);
    if (rest.snr > result.snr + 1) {
        widening->ending = CHM_REST_IS_DEAR;
        widening->rest_snr = fmin(rest.snr, widening->aim);
        widening->rest_slowdown = fmax(rest.time / result.time, 1.01);
    }
    return result;
}

/* Held-out samples have a say only if the whole would otherwise miss what was asked. */
static chm_outcome widen_as_asked(chm_search *s, double aim)
{
    chm_outcome result = chm_reach_aim(s, aim + margin_for_unseen);
    if (chm_measure_widths(s, s->trials->count, NULL).snr >= aim)
        return result;
    s->judging = s->samples = s->trials->count;
    chm_forget_outcomes(s);
    return chm_reach_aim(s, aim);
}

static chm_outcome widen(chm_search *s, chm_widening *widening, bool by_class, chm_outcome int8)
{
    const double nanoseconds = 2e8; /* for one try in int8 */
    s->samples = (size_t)fmin((double)s->judging, fmax(2, nanoseconds / int8.time));
    s->remedies = chm_find_remedies(s->job, s->trials, s->layers, widening->aim, s->options);
    chm_forget_outcomes(s);
    if (s->options->min_snr != 0)
        return widen_as_asked(s, widening->aim);
    if (is_large(s))
        return widen_large(s, widening, int8.time);
    chm_outcome result;
    if (!by_class || !classifies_cheaply(s, &result))
        return chm_reach_aim(s, widening->aim + (by_class ? 0 : margin_for_unseen));
    widening->ending = CHM_CLASSES_AGREE;
    return result;
}

/* They cost bytes and no time, so they are widened only when nothing else will do. */
static bool widen_embeddings(const chm_graph *graph)
{
    bool any = false;
    for (chm_node *node = graph->first; node; node = node->next) {
        if (chm_is_embedding(node) && node->bits == 8) {
            node->bits = 16;
            any = true;
        }
    }
    return any;
}

chm_widening chm_widen_to_aim(chm_trials *trials, chm_node_list layers,
                              const chm_compile_options *options)
{
    chm_search s = {.job = chm_job_child(trials->job),
                    .options = options,
                    .trials = trials,
                    .judging = trials->choosing,
                    .layers = layers};
    bool by_class = options->min_snr == 0 && is_classifier(trials->graph);
    chm_widening widening = {.aim = by_class ? aim_for_classes : aim_for_values,
                             .ending = CHM_NO_BETTER};
    if (options->min_snr != 0)
        widening.aim = options->min_snr;
    chm_outcome int8 = chm_measure_widths(&s, trials->count, NULL);
    double wanted = widening.aim + (by_class ? 0 : margin_for_unseen);
    chm_outcome result = int8.snr < wanted ? widen(&s, &widening, by_class, int8) : int8;
    const double least = is_large(&s) ? least_for_large : widening.aim;
    if (result.snr < least && widening.ending == CHM_NO_BETTER && !chm_shrinks_weights(options) &&
        widen_embeddings(trials->graph))
        result = widen(&s, &widening, by_class, int8);
    if (result.snr - s.leeway >= widening.aim)
        widening.ending = CHM_AIM_MET;
    widening.int8_snr = int8.snr;
    widening.slowdown = result.time / int8.time;
    chm_job_free(s.job);
    return widening;
}
