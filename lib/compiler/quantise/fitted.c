/* Rounds a layer's weights against its calibration inputs, and corrects its bias for what is left.
 */
#include "lib/compiler/quantise/gptq.h"
#include "lib/compiler/quantise/gram.h"
#include "lib/compiler/quantise/statistics.h"
#include "lib/compiler/quantise/weights.h"

void chm_round_block(chm_job *job, const chm_node *layer, size_t block, const double *moments,
                     chm_filters *f)
{
    const size_t n = chm_block_depth(layer->gram, block);
    size_t *places = chm_alloc(job, n, sizeof *places);
    for (size_t k = 0; k < n; k++)
        places[k] = chm_place_in_filter(layer->gram, block, k);
    double *weights = chm_alloc(job, f->count * n, sizeof *weights);
    int16_t *values = chm_alloc(job, f->count * n, sizeof *values);
    for (size_t filter = 0; filter < f->count; filter++)
        for (size_t k = 0; k < n; k++)
            weights[filter * n + k] = layer->inputs[1]->data[filter * f->depth + places[k]];
    chm_round_against_inputs(job, &(chm_rounding){weights, f->scales, f->count, n, n,
                                                  f->bits ? (1 << (f->bits - 1)) - 1 : INT8_MAX,
                                                  moments, values, .one_lower = f->bits != 0});
    for (size_t filter = 0; filter < f->count; filter++)
        for (size_t k = 0; k < n; k++)
            f->values[filter * f->depth + places[k]] = values[filter * n + k];
}

double *chm_bias_corrections(chm_job *job, const chm_node *layer, const chm_filters *f)
{
    const chm_statistics *input = layer->inputs[0]->statistics;
    const size_t channels = (size_t)chm_last_dim(layer->inputs[1]),
                 groups = (size_t)chm_last_dim(layer->inputs[0]) / channels;
    double *corrections = chm_alloc(job, f->count, sizeof *corrections);
    for (size_t filter = 0, at = 0; filter < f->count; filter++) {
        const size_t first = filter / (f->count / groups) * channels;
        for (size_t k = 0; k < f->depth; k++, at++) {
            double mean = layer->gram ? layer->gram->sums[k] / layer->gram->rows
                                      : input->mean[first + k % channels];
            corrections[filter] +=
                (layer->inputs[1]->data[at] - f->values[at] * f->scales[filter]) * mean;
        }
    }
    return corrections;
}

void chm_fit_filters(chm_job *job, chm_node *layer)
{
    const double fewest_rows = 32; /* below which a fit would be to their luck */
    const chm_tensor *input = layer->inputs[0];
    if (layer->inputs[1]->quantisation || layer->weight_bits || !input->statistics ||
        !input->statistics->channels || input->statistics->rows < fewest_rows ||
        chm_magnitude(input->range) < 1e-12)
        return;
    /* A bias then fits 32 bits even for an int16 input, which the quickest kernels need. */
    const double least_input_scale = chm_magnitude(input->range) / INT16_MAX;
    chm_filters f = chm_integer_filters(job, layer, CHIMERA_INT8, least_input_scale);
    for (size_t block = 0; layer->gram && block < chm_gram_blocks(layer->gram); block++) {
        chm_job *work = chm_job_child(job);
        chm_round_block(work, layer, block, chm_covariances(work, layer->gram, block), &f);
        chm_job_free(work);
    }
    f.corrections = chm_bias_corrections(job, layer, &f);
    layer->int8_filters = chm_duplicate(job, &f, 1, sizeof f);
}
