/* --precision auto. If int8 misses the aim, each layer's harm is measured against a blob that has
 * 16-bit activations throughout: its harm at 8 bits by narrowing it alone, and that of its int8
 * weights by widening it alone. Remedies are then applied, best value first, until the aim is met.
 */
#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/quantise/trial.h"

#include <math.h>
#include <stdlib.h>

typedef struct remedy {
    size_t layer;
    int bits;
    double worth; /* noise removed, for the time that it costs */
} remedy;

typedef struct search {
    chm_job *job;
    const chm_compile_options *options;
    chm_node_list layers;
    chm_trials trials;
    double total_macs;
    remedy *remedies;
    size_t remedy_count;
} search;

static double decibels(double noise)
{
    return -10 * log10(fmax(noise, 1e-20));
}

/* In dB. The aims leave a margin for data that calibration has not seen. */
static const double aim_for_values = 34;
static const double aim_for_classes = 28;

static bool is_classifier(const chm_graph *graph)
{
    const chm_node *last = chm_producer_past_views(graph->outputs[0].tensor);
    return graph->output_count == 1 && last && last->kind == CHM_SOFTMAX;
}

static void set_all(const search *s, int bits)
{
    for (size_t i = 0; i < s->layers.count; i++)
        s->layers.nodes[i]->bits = bits;
}

static double noise_against(const search *s, const double *wanted, size_t samples)
{
    double *got = chm_run_trial(s->job, &s->trials, samples);
    double noise = chm_trial_noise(&s->trials, wanted, got, samples);
    chm_release(got);
    return noise;
}

static double snr_now(const search *s)
{
    return decibels(noise_against(s, s->trials.expected, s->trials.count));
}

static double share_of_macs(const search *s, const chm_node *layer)
{
    return (double)chm_node_macs(layer) / fmax(s->total_macs, 1);
}

static int by_worth(const void *a, const void *b)
{
    const remedy *x = a, *y = b;
    if (x->worth != y->worth)
        return x->worth < y->worth ? 1 : -1;
    return x->layer != y->layer ? (x->layer > y->layer ? 1 : -1) : x->bits - y->bits;
}

/* Each probe compiles the graph, so in a very deep one, neighbouring layers are probed together. */
static void find_remedies(search *s, double aim)
{
    const double most_probes = 400, probe_macs = 2e9, fx32_cost = 4;
    size_t layers = s->layers.count;
    size_t group = (size_t)ceil((double)layers / fmin(most_probes, fmax(8, 6e4 / (double)layers)));
    size_t samples =
        (size_t)fmin(fmin(64, (double)s->trials.count), fmax(2, probe_macs / (s->total_macs + 1)));
    samples = samples < s->trials.count ? samples : s->trials.count;
    set_all(s, 16);
    const double *base = chm_run_trial(s->job, &s->trials, samples);
    /* Weights are not worth probing when 16-bit activations alone clear the aim by far. */
    double base_snr = decibels(chm_trial_noise(&s->trials, s->trials.expected, base, samples));
    int widest = base_snr > aim + 6 ? 8 : 32;
    s->remedies = chm_alloc(s->job, 2 * layers, sizeof *s->remedies);
    for (size_t first = 0; first < layers; first += group) {
        size_t end = first + group < layers ? first + group : layers;
        for (int bits = 8; bits <= widest; bits *= 4) { /* 8, then 32 */
            for (size_t i = first; i < end; i++)
                s->layers.nodes[i]->bits = bits;
            double harm = noise_against(s, base, samples);
            for (size_t i = first; i < end; i++) {
                double time = share_of_macs(s, s->layers.nodes[i]) * (bits == 8 ? 1 : fx32_cost);
                s->remedies[s->remedy_count++] =
                    (remedy){i, bits == 8 ? 16 : 32, harm / (time + 0.25 / (double)layers)};
                s->layers.nodes[i]->bits = 16;
            }
        }
        if (s->options->progress)
            s->options->progress(s->options->progress_context, "measuring layers", end, layers);
    }
    qsort(s->remedies, s->remedy_count, sizeof *s->remedies, by_worth);
}

static void apply_remedies(const search *s, size_t count)
{
    set_all(s, 8);
    for (const remedy *r = s->remedies; r < s->remedies + count; r++)
        if (r->bits > s->layers.nodes[r->layer]->bits)
            s->layers.nodes[r->layer]->bits = r->bits;
}

/* Doubles and then bisects, since few remedies are the usual answer and the quickest to run. */
static size_t fewest_remedies(const search *s, double aim)
{
    size_t failing = 0, passing = 0;
    for (size_t count = 1; !passing;
         count = 2 * count < s->remedy_count ? 2 * count : s->remedy_count) {
        apply_remedies(s, count);
        if (snr_now(s) >= aim)
            passing = count;
        else if (count == s->remedy_count)
            return 0;
        else
            failing = count;
    }
    while (passing - failing > 1) {
        size_t middle = (failing + passing) / 2;
        apply_remedies(s, middle);
        if (snr_now(s) >= aim)
            passing = middle;
        else
            failing = middle;
    }
    return passing;
}

/* Remedies that came before the decisive one may turn out needless. Each try runs the graph, so a
 * long list is left as it is. */
static void take_back_needless(const search *s, size_t count, double aim)
{
    enum {
        MOST_TRIES = 48
    };
    /* So many choices made on the same data would otherwise fit its luck. */
    const double margin = 2;
    for (size_t i = count; i-- > 0 && count > 1 && count <= MOST_TRIES;) {
        chm_node *layer = s->layers.nodes[s->remedies[i].layer];
        int bits = layer->bits;
        if (bits != s->remedies[i].bits)
            continue;
        layer->bits = bits / 2;
        if (snr_now(s) < aim + margin)
            layer->bits = bits;
    }
}

/* Applies the fewest remedies that reach the aim or, if none do, come within 1 dB of the best. */
static void approach(const search *s, double int8, double aim)
{
    size_t count = s->remedy_count ? fewest_remedies(s, aim) : 0;
    if (count == 0) {
        apply_remedies(s, s->remedy_count);
        aim = snr_now(s) - 1;
        count = int8 >= aim ? 0 : fewest_remedies(s, aim);
    }
    apply_remedies(s, count);
    take_back_needless(s, count, aim);
}

/* A classifier need only pick the same class. If it does so with a tenth of its MACs widened at
 * most, the rest of the aim is not worth the time. */
static bool classifies_cheaply(const search *s, double int8)
{
    const double budget = 0.1, least_snr = 20;
    search cheap = *s;
    cheap.remedies = chm_alloc(s->job, s->remedy_count, sizeof(remedy));
    cheap.remedy_count = 0;
    double spent = 0;
    for (const remedy *r = s->remedies; r < s->remedies + s->remedy_count; r++) {
        double share = share_of_macs(s, s->layers.nodes[r->layer]);
        if (spent + share <= budget) {
            spent += share;
            cheap.remedies[cheap.remedy_count++] = *r;
        }
    }
    approach(&cheap, int8, aim_for_classes);
    double *got = chm_run_trial(s->job, &s->trials, s->trials.count);
    double snr = decibels(chm_trial_noise(&s->trials, s->trials.expected, got, s->trials.count));
    return snr >= least_snr && chm_trial_mistakes(&s->trials, got) <= 1 + s->trials.count / 100;
}

static void report(const search *s, chm_job *job, chm_texts *notes, double before, double aim,
                   const char *shortfall)
{
    double widened_share = 0;
    size_t widened = 0;
    for (size_t i = 0; i < s->layers.count; i++) {
        widened += s->layers.nodes[i]->bits > 8;
        widened_share += s->layers.nodes[i]->bits > 8 ? share_of_macs(s, s->layers.nodes[i]) : 0;
    }
    double snr = widened ? snr_now(s) : before;
    const char *outcome = "no layer is widened";
    if (widened)
        outcome =
            chm_text(job, "widening %zu of %zu layers, with %.1f%% of the MACs, gives %.1f dB",
                     widened, s->layers.count, 100 * widened_share, snr);
    chm_append_text(job, notes,
                    chm_text(job, "int8 gives %.1f dB and the aim (--min-snr) is %.1f; %s%s",
                             before, aim, outcome, snr < aim ? shortfall : ""));
    for (size_t i = 0; i < s->layers.count; i++) {
        const chm_node *layer = s->layers.nodes[i];
        if (layer->bits > 8)
            chm_append_text(job, notes,
                            chm_text(job, "  %-5s %5.1f%% of MACs  %-9s %s",
                                     layer->bits == 16 ? "int16" : "fx32",
                                     100 * share_of_macs(s, layer), chm_kind_name(layer->kind),
                                     layer->name));
    }
}

void chm_widen_to_aim(chm_graph *graph, chm_node_list layers, const chm_compile_options *options,
                      chm_texts *notes)
{
    search s = {.job = chm_job_child(graph->job), .options = options, .layers = layers};
    s.trials = chm_trials_new(s.job, graph, &options->calibration);
    for (const chm_node *node = graph->first; node; node = node->next)
        s.total_macs += (double)chm_node_macs(node);
    bool by_class = options->min_snr == 0 && is_classifier(graph);
    double aim = options->min_snr != 0 ? options->min_snr
                 : by_class            ? aim_for_classes
                                       : aim_for_values;
    double int8 = snr_now(&s);
    const char *shortfall = ", which is enough to pick the classes";
    if (int8 < aim) {
        find_remedies(&s, aim);
        if (!by_class || !classifies_cheaply(&s, int8)) {
            approach(&s, int8, aim);
            shortfall = ", about the best there is";
        }
    }
    report(&s, graph->job, notes, int8, aim, shortfall);
    chm_job_free(s.job);
}
