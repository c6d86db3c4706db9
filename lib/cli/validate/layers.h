/* Compares the tensors inside a blob with the float reference's tensors of the same names. */
#ifndef CHM_LAYERS_H
#define CHM_LAYERS_H

#include "lib/cli/graph/model.h"
#include "lib/cli/validate/metrics.h"

typedef struct chm_layer {
    const char *name;
    const char *op; /* "input" for one of the graph's */
    chimera_type type;
    chm_deviation deviation;
    uint64_t clipped; /* reference values beyond what the tensor can hold */
} chm_layer;

typedef struct chm_layers chm_layers;

/* Takes over `optimised`, which is what chm_optimised gives for the blob's source. */
chm_layers *chm_layers_new(chm_job *job, const chm_model *model, chm_graph *optimised);

void chm_layers_reset(chm_layers *layers);

/* Runs the blob on `inputs`, and the reference on `windows`, which are the same unless the blob is
 * chunked. The blob's outputs are then in its runner. */
void chm_layers_run(chm_layers *layers, const double *const *inputs, const double *const *windows);

/* In the order in which they are computed. */
const chm_layer *chm_layers_results(const chm_layers *layers, size_t *count);

double chm_clipped_share(const chm_layer *layer);

/* Whether that is 1% or more. */
bool chm_clips_much(const chm_layer *layer);

/* The first that clips much or from which the SNR stays under 20 dB for the next layer too; NULL if
 * there is none. */
const chm_layer *chm_first_loss(const chm_layers *layers);

#endif
