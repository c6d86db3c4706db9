/* Walks a subgraph's operators, and gathers all that is wrong with them. */
#ifndef CHM_TFL_SUBGRAPH_H
#define CHM_TFL_SUBGRAPH_H

#include "lib/compiler/tflite/importer.h"

chm_tfl_subgraph chm_tfl_open_subgraph(chm_tfl_model *model, size_t index);

const char *chm_tfl_name_of_tensor(const chm_tfl_subgraph *subgraph, size_t index);

/* Of the operator at `index`: the schema's name, and the indices of its tensors. */
const char *chm_tfl_name_of_operator(const chm_tfl_subgraph *subgraph, size_t index);
chm_flat_vector chm_tfl_inputs_of(const chm_tfl_subgraph *subgraph, size_t index);
chm_flat_vector chm_tfl_outputs_of(const chm_tfl_subgraph *subgraph, size_t index);

/* False if it was added to the model's refusals. */
bool chm_tfl_import_operator(chm_tfl_subgraph *subgraph, size_t index);

/* For chm_tfl_model. */
void chm_tfl_import_initialiser(chm_tfl_model *model, size_t index);
chm_tfl_caller chm_tfl_import_call;

#endif
