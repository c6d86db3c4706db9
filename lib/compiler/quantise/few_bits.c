#include "lib/compiler/quantise/few_bits.h"

#include "lib/compiler/quantise/gptq.h"
#include "lib/compiler/quantise/gram.h"
#include "lib/compiler/quantise/statistics.h"

typedef struct fitting {
    const chm_node *layer;
    const chm_gram *gram; /* or NULL */
    chm_filters *f;
    size_t outputs; /* filters that compete for one share a scale */
    double low;
    double high;
    float *powers; /* of each input, about its mean */
} fitting;

bool chm_can_pack(const chm_node *node)
{
    if (!chm_traits_of(node)->layer && node->kind != CHM_RECURRENT)
        return false;
    const chm_tensor *weights = node->inputs[1];
    return chm_count(weights) > 0 && !node->outputs[0]->integer &&
           !(node->kind == CHM_CONV && node->as.conv.groups > 1 && chm_last_dim(weights) == 1);
}

double chm_least_filter_scale(const chm_node *layer, size_t filter)
{
    const chm_tensor *input = layer->inputs[0];
    const double input_scale = input->quantisation ? input->quantisation->scales[0]
                                                   : chm_magnitude(input->range) / 255 / 16;
    if (layer->kind == CHM_RECURRENT || !layer->inputs[2] || !(input_scale > 1e-15))
        return 1e-60;
    return fmax(fabs(layer->inputs[2]->data[filter]) / input_scale / 0x1p29, 1e-60);
}

/* A recurrent layer has no bias to take the mean error, so there the means count too. */
static double *second_moments(chm_job *job, const fitting *w, size_t block)
{
    const chm_gram *gram = w->gram;
    const size_t n = chm_block_depth(gram, block);
    double *moments = chm_covariances(job, gram, block);
    for (size_t i = 0; w->layer->kind == CHM_RECURRENT && i < n * n; i++)
        moments[i] += gram->sums[chm_place_in_filter(gram, block, i / n)] / gram->rows *
                      gram->sums[chm_place_in_filter(gram, block, i % n)] / gram->rows;
    return moments;
}

/* Each is lifted, so that an input which calibration found idle still has a say. */
static void measure_powers(chm_job *job, fitting *w)
{
    const size_t depth = w->f->depth;
    double *powers = chm_alloc(job, depth, sizeof *powers), mean = 0;
    for (size_t block = 0; w->gram && block < chm_gram_blocks(w->gram); block++) {
        const size_t n = chm_block_depth(w->gram, block);
        double *moments = second_moments(job, w, block);
        for (size_t k = 0; k < n; k++) {
            powers[chm_place_in_filter(w->gram, block, k)] = fabs(moments[k * n + k]);
            mean += fabs(moments[k * n + k]) / (double)depth;
        }
        chm_release(moments);
    }
    w->powers = chm_alloc(job, depth, sizeof *w->powers);
    for (size_t k = 0; k < depth; k++)
        w->powers[k] = (float)(mean > 1e-200 ? powers[k] / mean + 0.05 : 1);
}

/* Of rounding to nearest, in the filters of one output. Clipping counts for more where errors are
 * fed forward, since they push more weights to the ends. */
static double rounding_error(const fitting *w, size_t output, double scale)
{
    const double inverse = 1 / scale, clip_cost = w->gram ? 2 : 1;
    double error = 0;
    for (size_t filter = output; filter < w->f->count; filter += w->outputs) {
        const double *weights = w->layer->inputs[1]->data + filter * w->f->depth;
        for (size_t k = 0; k < w->f->depth; k++) {
            const double exact = weights[k] * inverse;
            const double held = exact < w->low ? w->low : exact > w->high ? w->high : exact;
            const double rest = exact - ((int)(held + 256.5) - 256);
            error += w->powers[k] * rest * rest * (fabs(rest) > 0.5 ? clip_cost : 1);
        }
    }
    return error * scale * scale;
}

static double best_scale(chm_job *job, const fitting *w, size_t output)
{
    enum {
        TRIES = 24
    };
    const double shrink = pow(w->f->bits == 2 ? 0.15 : w->f->bits == 3 ? 0.25 : 0.4, 1.0 / TRIES);
    double unclipped = 0, least = 0;
    for (size_t filter = output; filter < w->f->count; filter += w->outputs) {
        const double *weights = w->layer->inputs[1]->data + filter * w->f->depth;
        for (size_t k = 0; k < w->f->depth; k++) {
            if (!(fabs(weights[k]) < 1e38))
                chm_fail(job, "a weight is not a finite float; export the model again from sound "
                              "weights");
            unclipped = fmax(unclipped, weights[k] / (weights[k] < 0 ? w->low : w->high));
        }
        least = fmax(least, chm_least_filter_scale(w->layer, filter));
    }
    double best = fmax(unclipped, least), best_error = rounding_error(w, output, best);
    double scale = best;
    for (int i = 0; i < TRIES && scale * shrink > least; i++) {
        scale *= shrink;
        const double error = rounding_error(w, output, scale);
        if (error < best_error) {
            best = scale;
            best_error = error;
        }
    }
    return best;
}

static void round_to_nearest(chm_job *job, void *context, size_t first, size_t end)
{
    const fitting *w = context;
    const double *weights = w->layer->inputs[1]->data;
    for (size_t output = first; output < end; output++) {
        const double scale = best_scale(job, w, output);
        for (size_t filter = output; filter < w->f->count; filter += w->outputs) {
            w->f->scales[filter] = scale;
            for (size_t i = filter * w->f->depth; i < (filter + 1) * w->f->depth; i++)
                w->f->values[i] = (int16_t)fmin(fmax(round(weights[i] / scale), w->low), w->high);
        }
    }
}

void chm_correct_biases(chm_job *job, const chm_node *layer, chm_filters *f)
{
    const chm_statistics *input = layer->inputs[0]->statistics;
    if (layer->kind != CHM_RECURRENT &&
        (layer->gram ? layer->gram->rows > 1 : input && input->channels && input->rows > 1))
        f->corrections = chm_bias_corrections(job, layer, f);
}

const chm_filters *chm_few_bit_filters(chm_job *job, const chm_node *layer, uint32_t bits)
{
    const chm_tensor *weights = layer->inputs[1];
    chm_filters *f = chm_alloc(job, 1, sizeof *f);
    *f = (chm_filters){.count = (size_t)weights->shape.dims[0], .type = CHIMERA_INT8, .bits = bits};
    f->depth = chm_count(weights) / f->count;
    f->values = chm_alloc(job, chm_count(weights), sizeof *f->values);
    f->scales = chm_alloc(job, f->count, sizeof *f->scales);
    chm_job *work = chm_job_child(job);
    /* Weights that layers share must come out the same in each, to be stored once. */
    const bool fits = layer->gram && layer->gram->rows > 1 && weights->reader_count == 1;
    fitting w = {layer,
                 fits ? layer->gram : NULL,
                 f,
                 f->count / (layer->kind == CHM_CONV && layer->as.conv.maxout ? 2 : 1),
                 -ldexp(1, (int)bits - 1),
                 .high = ldexp(1, (int)bits - 1) - 1};
    measure_powers(work, &w);
    chm_parallel(work, w.outputs, 50.0 * (double)f->depth, round_to_nearest, &w);
    for (size_t block = 0; fits && block < chm_gram_blocks(w.gram); block++) {
        chm_job *scratch = chm_job_child(work);
        chm_round_block(scratch, layer, block, second_moments(scratch, &w, block), f);
        chm_job_free(scratch);
    }
    chm_job_free(work);
    chm_correct_biases(job, layer, f);
    return f;
}
