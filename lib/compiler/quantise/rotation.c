#include "lib/compiler/quantise/rotation.h"

#include "lib/compiler/quantise/gptq.h"
#include "lib/compiler/quantise/gram.h"
#include "lib/compiler/quantise/statistics.h"
#include "ops/product/dense.h"

enum {
    LEAST_DEPTH = 32,
    MOST_DEPTH = 1 << 16 /* so that no sum wraps */
};

static bool is_pointwise(const chm_node *node)
{
    const chm_conv *conv = &node->as.conv;
    if (node->kind != CHM_CONV || conv->groups != 1 || conv->maxout)
        return false;
    for (int axis = 0; axis < 2; axis++)
        if (conv->window.size[axis] != 1 || conv->window.before[axis] != 0 ||
            conv->pool[axis] > 1 || conv->window.stride[axis] != 1 ||
            node->inputs[0]->shape.dims[1 + axis] != node->outputs[0]->shape.dims[1 + axis])
            return false;
    return true;
}

bool chm_suits_dense(const chm_node *node)
{
    return (node->kind == CHM_DENSE || is_pointwise(node)) && !node->tflite && !node->weight_bits &&
           chm_is_unrounded(node->inputs[0]) && chm_is_unrounded(node->outputs[0]) &&
           chm_last_dim(node->inputs[0]) >= LEAST_DEPTH &&
           chm_last_dim(node->inputs[0]) <= MOST_DEPTH;
}

/* The longest that pads the depth by no more than an eighth. */
static uint32_t rotation_for(uint32_t depth)
{
    uint32_t rotation = CHM_DENSE_MOST_ROTATION;
    while (rotation > CHM_DENSE_DEPTH_TILE && chm_whole_tiles(depth, rotation) - depth > depth / 8)
        rotation /= 2;
    return rotation;
}

static void hadamard(double *x, size_t count, size_t rotation)
{
    for (size_t h = 1; h < rotation; h *= 2) {
        for (size_t first = 0; first < count; first += 2 * h) {
            for (size_t i = first; i < first + h; i++) {
                double a = x[i], b = x[i + h];
                x[i] = a + b;
                x[i + h] = a - b;
            }
        }
    }
}

/* Lifts each by a hundredth of their mean, so that a channel which calibration found idle has room
 * to wake. All become 1 if that mean is 0. */
static void lift_squares(double *squares, size_t count)
{
    double mean = 0;
    for (size_t k = 0; k < count; k++)
        mean += squares[k] / (double)count;
    for (size_t k = 0; k < count; k++)
        squares[k] = mean > 1e-200 ? squares[k] / mean + 0.01 : 1;
}

/* After a rotation, the rounding noise goes with the product of the norms of a row and a filter.
 * That is least when each channel is as large in the one as in the other. */
static void smooth(chm_job *job, int16_t *gains, const chm_tensor *weights,
                   const chm_statistics *input)
{
    size_t depth = (size_t)chm_last_dim(weights);
    double *of_weights = chm_alloc(job, 2 * depth, sizeof(double)), *of_input = of_weights + depth;
    for (size_t at = 0, count = chm_count(weights); at < count; at += depth)
        for (size_t k = 0; k < depth; k++)
            of_weights[k] += weights->data[at + k] * weights->data[at + k];
    for (size_t k = 0; input && k < depth; k++)
        of_input[k] = fmax(input->square[k] - input->mean[k] * input->mean[k], 0);
    lift_squares(of_weights, depth);
    lift_squares(of_input, depth);
    double largest = 0;
    for (size_t k = 0; k < depth; k++) {
        of_weights[k] = sqrt(sqrt(of_weights[k] / of_input[k]));
        largest = fmax(largest, of_weights[k]);
    }
    /* Scattered signs keep a regular row from rotating into a single spike. */
    for (uint32_t k = 0; k < depth; k++) {
        uint32_t hash = (k + 1) * 0x9E3779B1U;
        double gain = fmax(round(of_weights[k] / largest * INT16_MAX), 1);
        gains[k] = (int16_t)((hash ^ hash >> 15) * 0x85EBCA6BU >> 31 ? -gain : gain);
    }
    chm_release(of_weights);
}

/* Returns each channel's centre, as a real number. */
static double *set_centres(chm_job *job, chm_rotated *r, const chm_statistics *input, size_t depth,
                           double input_scale)
{
    double *centres = chm_alloc(job, depth, sizeof *centres);
    for (size_t k = 0; k < depth; k++) {
        int32_t centre =
            input ? chm_encode((chm_format){CHIMERA_INT16, input_scale, 0}, input->mean[k]) : 0;
        r->centres[k] = (1 << (CHM_DENSE_GAIN_BITS - 1)) - centre * r->gains[k];
        centres[k] = centre * input_scale;
    }
    return centres;
}

/* A second plane holds what rounding left of the first. */
static void round_planes(chm_rotated *r, size_t filter, const double *weights)
{
    double largest = 1e-300;
    for (size_t k = 0; k < r->depth; k++)
        largest = fabs(weights[k]) > largest ? fabs(weights[k]) : largest;
    r->filters.scales[filter] = largest / INT8_MAX;
    int16_t *first = r->filters.values + filter * r->depth;
    int16_t *second = first + r->filters.count / 2 * r->depth;
    for (size_t k = 0; k < r->depth; k++) {
        double exact = weights[k] * (INT8_MAX / largest);
        first[k] = (int16_t)((int)(exact + 256.5) - 256);
        if (r->planes == 2)
            second[k] =
                (int16_t)((int)((exact - first[k]) * (1 << CHM_DENSE_PLANE_BITS) + 256.5) - 256);
    }
}

/* Also leaves the weights before rounding in `exact`, unless that is NULL. */
static void rotate_filters(chm_job *job, chm_rotated *r, const chm_tensor *weights,
                           double input_scale, double *exact)
{
    size_t depth = (size_t)chm_last_dim(weights), count = chm_count(weights) / depth;
    r->filters = (chm_filters){.count = r->planes * count, .depth = r->depth, .type = CHIMERA_INT8};
    r->filters.values = chm_alloc(job, r->filters.count * r->depth, sizeof *r->filters.values);
    r->filters.scales = chm_alloc(job, count, sizeof *r->filters.scales);
    double *row = chm_alloc(job, 2 * r->depth, sizeof *row), *factors = row + r->depth;
    for (size_t k = 0; k < depth; k++)
        factors[k] = ldexp(input_scale, CHM_DENSE_GAIN_BITS) / r->gains[k] / r->rotation;
    for (size_t filter = 0; filter < count; filter++) {
        for (size_t k = 0; k < r->depth; k++)
            row[k] = k < depth ? weights->data[filter * depth + k] * factors[k] : 0;
        hadamard(row, r->depth, r->rotation);
        round_planes(r, filter, row);
        if (exact)
            chm_memcpy(exact + filter * r->depth, row, r->depth * sizeof *row);
    }
    chm_release(row);
}

/* Weights that the source rounded stay exact where the input can do without a rotation. */
static bool keep_source_filters(chm_job *job, chm_rotated *r, const chm_node *layer,
                                double input_scale)
{
    if (!layer->inputs[1]->quantisation || layer->bits == CHM_ROW_SCALED)
        return false;
    chm_filters kept = chm_integer_filters(job, layer, CHIMERA_INT8, input_scale);
    if (kept.type == CHIMERA_INT8) {
        r->rotation = r->planes = 1;
        r->depth = chm_whole_tiles(kept.depth, CHM_DENSE_DEPTH_TILE);
        r->filters = (chm_filters){
            .count = kept.count, .depth = r->depth, .scales = kept.scales, .type = CHIMERA_INT8};
        r->filters.values = chm_alloc(job, kept.count * r->depth, sizeof *kept.values);
        for (size_t k = 0; k < kept.depth; k++)
            r->gains[k] = INT16_MAX;
        for (size_t filter = 0; filter < kept.count; filter++) {
            chm_memcpy(r->filters.values + filter * r->depth, kept.values + filter * kept.depth,
                       kept.depth * sizeof *kept.values);
            kept.scales[filter] *= ldexp(input_scale, CHM_DENSE_GAIN_BITS) / INT16_MAX;
        }
    }
    chm_release(kept.values);
    return kept.type == CHIMERA_INT8;
}

/* The layer's own, plus what the centres give. */
static double *centred_biases(chm_job *job, const chm_node *layer, const double *centres)
{
    const chm_tensor *weights = layer->inputs[1];
    size_t depth = (size_t)chm_last_dim(weights), count = chm_count(weights) / depth;
    double *biases = chm_alloc(job, count, sizeof *biases);
    for (size_t filter = 0; filter < count; filter++) {
        double bias = layer->inputs[2] ? layer->inputs[2]->data[filter] : 0;
        for (size_t k = 0; k < depth; k++)
            bias += weights->data[filter * depth + k] * centres[k];
        if (!(fabs(bias) < 1e60))
            chm_fail(job, "a weight or bias is not a finite float; export the model again from "
                          "sound weights");
        biases[filter] = bias;
    }
    return biases;
}

static void take_fitted_filters(chm_job *job, chm_rotated *r, const chm_filters *fitted,
                                double input_scale)
{
    r->filters = *fitted;
    r->filters.values =
        chm_duplicate(job, fitted->values, fitted->count * fitted->depth, sizeof(int16_t));
    r->filters.scales = chm_alloc(job, fitted->count, sizeof(double));
    for (size_t filter = 0; filter < fitted->count; filter++)
        r->filters.scales[filter] = fitted->scales[filter] * input_scale;
}

chm_rotated chm_rotate_layer(chm_job *job, const chm_node *layer, double input_scale)
{
    const uint32_t depth = (uint32_t)chm_last_dim(layer->inputs[1]);
    const chm_statistics *input = layer->inputs[0]->statistics;
    if (input && input->channels != depth)
        input = NULL;
    chm_rotated r = {.rotation = rotation_for(depth),
                     .planes = layer->bits == CHM_WIDE_WEIGHTS ? 2 : 1};
    r.depth = chm_whole_tiles(depth, r.rotation);
    r.gains = chm_alloc(job, r.depth, sizeof *r.gains);
    r.centres = chm_alloc(job, r.depth, sizeof *r.centres);
    bool kept = keep_source_filters(job, &r, layer, input_scale);
    if (!kept)
        smooth(job, r.gains, layer->inputs[1], input);
    double *centres = set_centres(job, &r, input, depth, input_scale);
    r.biases = centred_biases(job, layer, centres);
    chm_release(centres);
    if (!kept && r.planes == 1 && layer->rotated_filters && input)
        take_fitted_filters(job, &r, layer->rotated_filters, input_scale);
    else if (!kept)
        rotate_filters(job, &r, layer->inputs[1], input_scale, NULL);
    return r;
}

/* The covariances of `n` smoothed and rotated inputs, from a block of the layer's own. */
static double *rotated_covariances(chm_job *job, const chm_rotated *r, const chm_gram *gram,
                                   size_t block, size_t n)
{
    const size_t known = chm_block_depth(gram, block);
    const int16_t *gains = r->gains + block * gram->block_channels;
    const double *plain = chm_covariances(job, gram, block);
    double *half = chm_alloc(job, n * n, sizeof *half),
           *result = chm_alloc(job, n * n, sizeof *result);
    for (size_t i = 0; i < known; i++)
        for (size_t j = 0; j < known; j++)
            half[i * n + j] = plain[i * known + j] * gains[i] * gains[j];
    hadamard(half, n * n, r->rotation);
    for (size_t i = 0; i < n * n; i++)
        result[i] = half[i % n * n + i / n];
    hadamard(result, n * n, r->rotation);
    return result;
}

void chm_fit_rotated_filters(chm_job *job, chm_node *layer)
{
    const chm_gram *gram = layer->gram;
    const uint32_t depth = (uint32_t)gram->channels;
    chm_job *work = chm_job_child(job);
    chm_rotated r = {.rotation = rotation_for(depth), .planes = 1};
    r.depth = chm_whole_tiles(depth, r.rotation);
    r.gains = chm_alloc(work, r.depth, sizeof *r.gains);
    smooth(work, r.gains, layer->inputs[1], layer->inputs[0]->statistics);
    double *exact = chm_alloc(work, chm_count(layer->inputs[1]) / depth, r.depth * sizeof *exact);
    rotate_filters(job, &r, layer->inputs[1], 1, exact);
    for (size_t block = 0, first = 0; first < depth; block++, first += gram->block_channels) {
        chm_job *scratch = chm_job_child(work);
        size_t n = r.depth - first < gram->block_channels ? r.depth - first : gram->block_channels;
        chm_round_against_inputs(
            scratch, &(chm_rounding){exact + first, r.filters.scales, r.filters.count, n, r.depth,
                                     INT8_MAX, rotated_covariances(scratch, &r, gram, block, n),
                                     .values = r.filters.values + first});
        chm_job_free(scratch);
    }
    layer->rotated_filters = chm_duplicate(job, &r.filters, 1, sizeof r.filters);
    chm_job_free(work);
}
