/* What auto says of its choices. */
#include "lib/compiler/quantise/check.h"

enum {
    MOST_NAMED = 12 /* layers; more are counted by width and kind */
};

static const char *ending_text(chm_job *job, const chm_widening *widening,
                               const chm_accuracy *accuracy)
{
    if (accuracy->least >= widening->aim)
        return "";
    switch (widening->ending) {
    case CHM_AIM_MET:
        return ", but the aim is met on the samples that it chose by";
    case CHM_CLASSES_AGREE:
        return ", which is enough to pick the classes";
    case CHM_REST_IS_DEAR:
        return chm_text(job, "; --min-snr %.0f would take about %.0f%% longer to run",
                        floor(widening->rest_snr), 100 * (widening->rest_slowdown - 1));
    case CHM_NO_BETTER:
        return ", about the best there is";
    }
    return "";
}

typedef struct tally {
    size_t count;
    double share; /* of the MACs, in percent */
} tally;

/* Of the widened layers that are like `model`, or of all if that is NULL. */
static tally tally_of(chm_node_list layers, const chm_node *model, double all_macs)
{
    tally t = {0};
    for (size_t i = 0; i < layers.count; i++) {
        const chm_node *layer = layers.nodes[i];
        if (model ? layer->bits == model->bits && layer->kind == model->kind : layer->bits > 8) {
            t.count++;
            t.share += 100 * (double)chm_node_macs(layer) / all_macs;
        }
    }
    return t;
}

static void list_layers(chm_job *job, chm_node_list layers, double all_macs, chm_texts *notes)
{
    const bool named = tally_of(layers, NULL, all_macs).count <= MOST_NAMED;
    bool listed[CHM_KINDS][33] = {{false}};
    for (size_t i = 0; i < layers.count; i++) {
        const chm_node *layer = layers.nodes[i];
        if (layer->bits == 8 || listed[layer->kind][layer->bits])
            continue;
        listed[layer->kind][layer->bits] = !named;
        tally t = tally_of(named ? (chm_node_list){layers.nodes + i, 1} : layers, layer, all_macs);
        const char *others = t.count > 1 ? chm_text(job, " and %zu more", t.count - 1) : "";
        chm_append_text(job, notes,
                        chm_text(job, "  %-13s %5.1f%% of MACs  %-9s %s%s",
                                 chm_width_name(layer->bits), t.share, chm_kind_name(layer->kind),
                                 layer->name, others));
    }
}

void chm_report_widening(const chm_graph *graph, chm_node_list layers, const chm_widening *widening,
                         const chm_accuracy *accuracy, chm_texts *notes)
{
    chm_job *job = graph->job;
    double all_macs = 1e-9;
    for (const chm_node *node = graph->first; node; node = node->next)
        all_macs += (double)chm_node_macs(node);
    const tally widened = tally_of(layers, NULL, all_macs);
    const char *outcome = "no layer is widened";
    if (widened.count)
        outcome = chm_text(job,
                           "widening %zu of %zu layers, with %.1f%% of the MACs, for about %.0f%% "
                           "more time, gives %.1f dB",
                           widened.count, layers.count, widened.share,
                           100 * fmax(widening->slowdown - 1, 0), accuracy->least);
    chm_append_text(job, notes,
                    chm_text(job, "int8 gives %.1f dB and the aim (--min-snr) is %.1f; %s%s",
                             widened.count ? widening->int8_snr : accuracy->least, widening->aim,
                             outcome, ending_text(job, widening, accuracy)));
    list_layers(job, layers, all_macs, notes);
}
