#include "lib/compiler/quantise/gram.h"

#include "lib/compiler/reference/evaluators.h"

enum {
    BLOCK = 256, /* inputs, at most */
    ROWS = 4096  /* that are looked at, over all samples */
};

size_t chm_gram_blocks(const chm_gram *gram)
{
    return (gram->channels + gram->block_channels - 1) / gram->block_channels;
}

static size_t channels_in(const chm_gram *gram, size_t block)
{
    size_t left = gram->channels - block * gram->block_channels;
    return left < gram->block_channels ? left : gram->block_channels;
}

size_t chm_block_depth(const chm_gram *gram, size_t block)
{
    return gram->taps * channels_in(gram, block);
}

size_t chm_place_in_filter(const chm_gram *gram, size_t block, size_t index)
{
    size_t channels = channels_in(gram, block);
    return index / channels * gram->channels + block * gram->block_channels + index % channels;
}

chm_gram *chm_gram_new(chm_job *job, const chm_node *layer, size_t samples)
{
    const chm_tensor *weights = layer->inputs[1];
    const size_t channels = (size_t)chm_last_dim(weights),
                 taps = chm_span(&weights->shape, 1, weights->shape.rank - 1);
    if (taps > BLOCK || chm_last_dim(chm_multiplied(layer)) != (int64_t)channels)
        return NULL;
    job = chm_job_child(job);
    chm_gram *gram = chm_alloc(job, 1, sizeof *gram);
    *gram = (chm_gram){job, taps, channels, BLOCK / taps,
                       .rows_per_sample = (ROWS + samples - 1) / samples};
    gram->sums = chm_alloc(job, taps * channels, sizeof *gram->sums);
    gram->centre = chm_alloc(job, taps * channels, sizeof *gram->centre);
    gram->products = chm_alloc(job, chm_gram_blocks(gram), sizeof *gram->products);
    for (size_t block = 0; block < chm_gram_blocks(gram); block++)
        gram->products[block] = chm_alloc(
            job, chm_block_depth(gram, block) * chm_block_depth(gram, block), sizeof(float));
    return gram;
}

/* Rows are spread by the golden ratio, so that they fall in no pattern that an image might have. */
static double *gather_rows(chm_job *job, const chm_gram *gram, const chm_node *layer,
                           const double *input, size_t *count)
{
    const size_t depth = gram->taps * gram->channels;
    const size_t all = (size_t)(chm_node_macs(layer) / chm_count(layer->inputs[1]));
    *count = all < gram->rows_per_sample ? all : gram->rows_per_sample;
    double *rows = chm_alloc(job, *count, depth * sizeof *rows);
    for (size_t i = 0; i < *count; i++) {
        double place = fmod((gram->rows + (double)i) * 0.6180339887498949, 1);
        chm_layer_patch(layer, input, *count == all ? i : (size_t)(place * (double)all),
                        rows + i * depth);
    }
    return rows;
}

static void add_to_gram(chm_gram *gram, const chm_node *layer, const double *input)
{
    chm_job *work = chm_job_child(gram->job);
    const size_t depth = gram->taps * gram->channels;
    size_t count;
    const double *rows = gather_rows(work, gram, layer, input, &count);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < depth; k++)
            gram->sums[k] += rows[i * depth + k];
    /* Products are kept in single precision, which a large mean would use up. */
    for (size_t k = 0; gram->rows == 0 && k < depth; k++)
        gram->centre[k] = gram->sums[k] / (double)count;
    gram->rows += (double)count;
    const size_t most = chm_block_depth(gram, 0);
    double *columns = chm_alloc(work, most * count, sizeof *columns);
    double *products = chm_alloc(work, most * most, sizeof *products);
    for (size_t block = 0; block < chm_gram_blocks(gram); block++) {
        const size_t n = chm_block_depth(gram, block);
        for (size_t k = 0; k < n; k++)
            for (size_t i = 0, place = chm_place_in_filter(gram, block, k); i < count; i++)
                columns[k * count + i] = rows[i * depth + place] - gram->centre[place];
        chm_compute_product(work, &(chm_product){columns, columns, NULL, products, n, n, count, n});
        for (size_t i = 0; i < n * n; i++)
            gram->products[block][i] += (float)products[i];
    }
    chm_job_free(work);
}

void chm_add_to_grams(const chm_tensor *tensor, const double *values)
{
    for (size_t r = 0; r <= tensor->reader_count; r++) {
        const chm_node *layer = r < tensor->reader_count ? tensor->readers[r] : tensor->producer;
        if (layer && layer->gram && chm_multiplied(layer) == tensor)
            add_to_gram(layer->gram, layer, values);
    }
}

double *chm_covariances(chm_job *job, const chm_gram *gram, size_t block)
{
    const size_t n = chm_block_depth(gram, block);
    const double trust = gram->rows / (gram->rows + (double)n / 4);
    double *means = chm_alloc(job, n, sizeof *means),
           *result = chm_alloc(job, n * n, sizeof *result);
    for (size_t k = 0; k < n; k++) {
        size_t place = chm_place_in_filter(gram, block, k);
        means[k] = gram->sums[place] / gram->rows - gram->centre[place];
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            result[i * n + j] =
                (gram->products[block][i * n + j] / gram->rows - means[i] * means[j]) *
                (i == j ? 1 : trust);
    chm_release(means);
    return result;
}
