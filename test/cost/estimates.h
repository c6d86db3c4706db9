/* Compiling and estimating, for the tests of the cost model. */
#ifndef CHM_TEST_ESTIMATES_H
#define CHM_TEST_ESTIMATES_H

#include "lib/cost/estimate.h"
#include "test/support/support.h"

typedef struct estimate {
    chimera_status status;
    chimera_error error;
    chimera_cost run;
    chimera_cost *nodes;
} estimate;

/* In a noisy workspace of exactly the stated size. */
estimate estimate_with(const chm_header *blob, chimera_hardware hardware,
                       const chm_calibration *calibration);

/* With the fitted constants. It must succeed. */
estimate estimate_of(const chm_header *blob, chimera_hardware hardware);

chimera_hardware default_hardware(void);

/* Compiles from shapes alone. */
const chm_header *sketch_of(const chm_graph *graph, chm_precision precision, chm_tune tune);

/* These make graphs whose tensors are all int8. */
chm_tensor *as_int8(chm_tensor *tensor);
chm_tensor *int8_input(chm_graph *graph, chm_shape shape);
const chm_header *int8_blob(chm_graph *graph, chm_tensor *output);

/* One layer, from x[rows, depth] to y[rows, filters]. */
const chm_header *dense_blob(int64_t rows, int64_t depth, int64_t filters);

#endif
