/* The means and covariances of what a layer's filters are multiplied by. */
#ifndef CHM_GRAM_H
#define CHM_GRAM_H

#include "lib/compiler/ir/ir.h"

/* A filter's inputs are cut into blocks, each with every tap of `block_channels` channels, or of
 * those that are left. Only covariances within a block are kept. */
typedef struct chm_gram {
    chm_job *job; /* its own */
    size_t taps;
    size_t channels;
    size_t block_channels;
    size_t rows_per_sample;
    double rows;
    double *sums; /* of each input, in the order of a filter's weights */
    float *
        *products; /* for each block, summed, less `centre`; in a block, taps come first as well */
    double *centre;
} chm_gram;

/* What a layer's weights meet. Those of a recurrent layer meet its results, a step later. */
static inline const chm_tensor *chm_multiplied(const chm_node *layer)
{
    return layer->kind == CHM_RECURRENT ? layer->outputs[0] : layer->inputs[0];
}

/* NULL if the layer has groups. It will see so many samples. */
chm_gram *chm_gram_new(chm_job *job, const chm_node *layer, size_t samples);

/* Gives some of the pixels or rows of one sample's tensor to each layer that multiplies it. */
void chm_add_to_grams(const chm_tensor *tensor, const double *values);

size_t chm_gram_blocks(const chm_gram *gram);
size_t chm_block_depth(const chm_gram *gram, size_t block);

/* Where in a filter the weight is that a block's input `index` meets. */
size_t chm_place_in_filter(const chm_gram *gram, size_t block, size_t index);

/* A block's covariances, drawn towards none as far as there were too few rows to tell. */
double *chm_covariances(chm_job *job, const chm_gram *gram, size_t block);

#endif
