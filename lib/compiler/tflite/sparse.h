/* Constants that are stored sparsely. */
#ifndef CHM_TFL_SPARSE_H
#define CHM_TFL_SPARSE_H

#include "lib/compiler/tflite/tensors.h"

/* Where each stored element lies in the dense tensor. `*count` is how many there are. */
size_t *chm_tfl_sparse_places(chm_job *job, const chm_tfl_tensor *tensor, chm_flat_table sparsity,
                              size_t *count);

#endif
