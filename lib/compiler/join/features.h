/* How a front end's output becomes a model's input. */
#ifndef CHM_FEATURES_H
#define CHM_FEATURES_H

#include "lib/compiler/ir/ir.h"

/* Whether a port holds integers that have no scale. */
bool chm_is_unscaled(const chm_port *port);

/* How many of `output` in a row make up `input`. Fails, saying why, if they cannot. */
int64_t chm_frames_for(chm_job *job, const chm_port *output, const chm_port *input, bool has_state);

/* The values of a front end's `output` as the model's `input` holds them, in one row. */
chm_tensor *chm_as_features(chm_graph *graph, const chm_port *output, const chm_port *input);

/* Warns if that is unlikely to be what the model was trained on. */
void chm_check_feature_types(chm_graph *graph, const chm_port *output, const chm_port *input);

/* Makes `tensor`, which nothing computes yet, a copy of `source`. They have as many elements. */
void chm_feed_tensor(chm_graph *graph, chm_tensor *source, chm_tensor *tensor);

#endif
