#include <math.h>

#include "lib/base/json.h"
#include "lib/base/redirect.h"
#include "lib/cli/columns.h"
#include "lib/cli/graph/verdict.h"
#include "lib/cli/validate/findings.h"

static void put_deviation(chm_json *json, const chm_deviation *deviation)
{
    chm_json_number(json, "snr_db", chm_deviation_snr(deviation));
    chm_json_number(json, "mse", chm_mean_squared_error(deviation));
    chm_json_number(json, "max_error", deviation->largest);
}

static void put_sample(chm_job *job, chm_json *json, const chm_findings *findings,
                       const chm_sample_finding *sample)
{
    const chm_signature *signature = findings->signature;
    chm_json_open_line(json, NULL, '{');
    chm_json_text(json, "file", sample->file);
    chm_json_count(json, "index", sample->index);
    chm_json_number(json, "snr_db", sample->snr);
    if (findings->classifies) {
        const size_t *classes = sample->classes;
        chm_json_text(json, "label", chm_class_name(job, signature, classes[CHM_BY_GRAPH]));
        chm_json_number(json, "score", sample->scores[CHM_BY_GRAPH]);
        chm_json_text(json, "reference_label",
                      chm_class_name(job, signature, classes[CHM_BY_REFERENCE]));
        chm_json_number(json, "reference_score", sample->scores[CHM_BY_REFERENCE]);
        chm_json_text(json, "truth",
                      sample->truth < 0 ? NULL
                                        : chm_class_name(job, signature, (size_t)sample->truth));
    }
    chm_json_close(json, '}');
}

static void put_layers(chm_json *json, const chm_findings *findings)
{
    size_t count;
    const chm_layer *layers = chm_layers_results(findings->layers, &count);
    chm_json_open(json, "layers", '[');
    for (const chm_layer *layer = layers; layer < layers + count; layer++) {
        chm_json_open_line(json, NULL, '{');
        chm_json_text(json, "name", layer->name);
        chm_json_text(json, "op", layer->op);
        chm_json_text(json, "type", chm_type_name(layer->type));
        chm_json_number(json, "snr_db", chm_deviation_snr(&layer->deviation));
        chm_json_number(json, "clipped", chm_clipped_share(layer));
        chm_json_close(json, '}');
    }
    chm_json_close(json, ']');
}

static double share_of(size_t part, size_t whole)
{
    return whole ? (double)part / (double)whole : NAN;
}

void chm_print_findings_json(chm_job *job, const chm_findings *findings)
{
    const chm_layer *loss = chm_first_loss(findings->layers);
    chm_json json = {.stream = chm_results()};
    chm_json_open(&json, NULL, '{');
    chm_json_number(&json, "agreement",
                    share_of(findings->agreements, findings->classifies ? findings->count : 0));
    chm_json_number(&json, "accuracy",
                    share_of(findings->right[CHM_BY_GRAPH], findings->with_truth));
    chm_json_number(&json, "reference_accuracy",
                    share_of(findings->right[CHM_BY_REFERENCE], findings->with_truth));
    chm_json_number(&json, "eer", findings->equal_error_rate[CHM_BY_GRAPH]);
    chm_json_number(&json, "reference_eer", findings->equal_error_rate[CHM_BY_REFERENCE]);
    put_deviation(&json, &findings->all_outputs);
    chm_json_text(&json, "first_loss", loss ? loss->name : NULL);
    chm_json_open(&json, "outputs", '{');
    for (size_t i = 0; i < findings->signature->output_count; i++) {
        chm_json_open_line(&json, findings->signature->outputs[i].name, '{');
        put_deviation(&json, &findings->outputs[i]);
        chm_json_close(&json, '}');
    }
    chm_json_close(&json, '}');
    chm_json_open(&json, "samples", '[');
    for (size_t i = 0; i < findings->count; i++)
        put_sample(job, &json, findings, &findings->samples[i]);
    chm_json_close(&json, ']');
    put_layers(&json, findings);
    chm_json_close(&json, '}');
}
