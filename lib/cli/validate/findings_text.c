#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/cli/columns.h"
#include "lib/cli/graph/verdict.h"
#include "lib/cli/validate/findings.h"

static const char *snr_text(chm_job *job, double snr)
{
    return snr == INFINITY ? "exact" : chm_text(job, "%.1f dB", snr);
}

static const char *sample_row(chm_job *job, const chm_findings *findings,
                              const chm_sample_finding *sample)
{
    const char *title =
        sample->one_of_many ? chm_text(job, "%s[%zu]", sample->file, sample->index) : sample->file;
    if (!findings->classifies)
        return chm_text(job, "%s\t%s", title, snr_text(job, sample->snr));
    const char *row = title;
    for (int side = 0; side < CHM_SIDES; side++)
        row = chm_text(job, "%s\t%s\t%.4f", row,
                       chm_class_name(job, findings->signature, sample->classes[side]),
                       sample->scores[side]);
    size_t class = sample->classes[CHM_BY_GRAPH];
    bool known = sample->truth >= 0;
    const char *remark = class != sample->classes[CHM_BY_REFERENCE] ? "<- differs"
                         : known && class != (size_t)sample->truth  ? "(both wrong)"
                                                                    : "";
    if (findings->with_truth)
        row =
            chm_text(job, "%s\t%s", row,
                     known ? chm_class_name(job, findings->signature, (size_t)sample->truth) : "-");
    return chm_text(job, "%s\t%s", row, remark);
}

static void print_samples(chm_job *job, const chm_findings *findings)
{
    chm_texts rows = {0};
    chm_append_text(job, &rows,
                    !findings->classifies  ? "Sample\tSNR"
                    : findings->with_truth ? "Sample\tReference\tScore\tGraph\tScore\tTruth"
                                           : "Sample\tReference\tScore\tGraph\tScore");
    for (size_t i = 0; i < findings->count; i++)
        chm_append_text(job, &rows, sample_row(job, findings, &findings->samples[i]));
    chm_print_columns(job, findings->classifies ? "llrlrll" : "lr", &rows);
}

static const char *share_text(chm_job *job, size_t part, size_t whole)
{
    return chm_text(job, "%zu of %zu (%.1f%%)", part, whole, 100 * (double)part / (double)whole);
}

static void print_totals(chm_job *job, const chm_findings *findings)
{
    chm_texts rows = {0};
    if (findings->classifies)
        chm_append_text(
            job, &rows,
            chm_text(job, "Agreement\t%s", share_text(job, findings->agreements, findings->count)));
    if (findings->with_truth)
        chm_append_text(
            job, &rows,
            chm_text(job, "Accuracy\tgraph %s, reference %s",
                     share_text(job, findings->right[CHM_BY_GRAPH], findings->with_truth),
                     share_text(job, findings->right[CHM_BY_REFERENCE], findings->with_truth)));
    const double *rates = findings->equal_error_rate;
    if (!isnan(rates[CHM_BY_GRAPH]))
        chm_append_text(job, &rows,
                        chm_text(job, "Equal error rate\tgraph %.2f%%, reference %.2f%%",
                                 100 * rates[CHM_BY_GRAPH], 100 * rates[CHM_BY_REFERENCE]));
    for (size_t i = 0; i < findings->signature->output_count; i++) {
        const chm_deviation *output = &findings->outputs[i];
        chm_append_text(job, &rows,
                        chm_text(job, "Output %s\tSNR %s, MSE %.3g, largest error %.3g",
                                 findings->signature->outputs[i].name,
                                 snr_text(job, chm_deviation_snr(output)),
                                 chm_mean_squared_error(output), output->largest));
    }
    chm_print_columns(job, "ll", &rows);
}

static const char *clipped_text(chm_job *job, const chm_layer *layer)
{
    double percent = 100 * chm_clipped_share(layer);
    return percent == 0 ? "0" : percent < 0.01 ? "<0.01%" : chm_text(job, "%.2f%%", percent);
}

static void print_layers(chm_job *job, const chm_findings *findings)
{
    size_t count;
    const chm_layer *layers = chm_layers_results(findings->layers, &count);
    if (count == 0)
        return;
    const chm_layer *loss = chm_first_loss(findings->layers);
    chm_texts rows = {0};
    chm_append_text(job, &rows, "Op\tType\tSNR\tClipped\tLayer");
    for (const chm_layer *layer = layers; layer < layers + count; layer++)
        chm_append_text(job, &rows,
                        chm_text(job, "%s\t%s\t%s\t%s\t%s%s", layer->op, chm_type_name(layer->type),
                                 snr_text(job, chm_deviation_snr(&layer->deviation)),
                                 clipped_text(job, layer), chm_shortened(job, layer->name),
                                 layer == loss ? "  <- accuracy is first lost here" : ""));
    chm_print_columns(job, "llrrl", &rows);
    putchar('\n');
}

static void print_conclusion(chm_job *job, const chm_findings *findings)
{
    size_t count;
    const chm_layer *layers = chm_layers_results(findings->layers, &count);
    const chm_layer *loss = chm_first_loss(findings->layers);
    const bool chunked = findings->signature->chunking.chunk != 0;
    if (chunked)
        puts("Layers that run chunk by chunk are not listed. To see them, validate the graph "
             "compiled without --chunk.");
    if (chunked && !loss)
        return;
    if (!loss && (!count || strcmp(layers[count - 1].op, "input") == 0))
        puts("No layer can be compared. That takes names, which --no-names and --max-blob leave "
             "out.");
    else if (!loss && chm_deviation_snr(&findings->all_outputs) < 20)
        puts("The layers keep to the model as the compiler rewrote it, but the outputs are far "
             "from the model itself.\nCompile with these samples as --calib to learn why.");
    else if (!loss)
        puts("No layer loses accuracy: none clips 1% of its values, or passes on an SNR under 20 "
             "dB.");
    else if (chm_clips_much(loss))
        printf("Accuracy is first lost at '%s', where %.1f%% of the values are clipped.\n"
               "Quantise the float model with data like this, or check the scale of the input.\n",
               loss->name, 100 * chm_clipped_share(loss));
    else
        printf("Accuracy is first lost at '%s', whose SNR is %s.\n"
               "If the outputs suffer, compile the float model with a higher --min-snr.\n",
               loss->name, snr_text(job, chm_deviation_snr(&loss->deviation)));
}

void chm_print_findings(chm_job *job, const chm_findings *findings)
{
    print_samples(job, findings);
    putchar('\n');
    print_totals(job, findings);
    putchar('\n');
    print_layers(job, findings);
    print_conclusion(job, findings);
}
