/* The float reference: runs a graph in double precision, rounding only where the source does. */
#ifndef CHM_REFERENCE_H
#define CHM_REFERENCE_H

#include "lib/compiler/ir/ir.h"

/* Computes one node, with its clamp and its outputs' quantisations. Temporary memory comes from
 * `job`. */
void chm_evaluate(chm_job *job, const chm_node *node, const double *const *inputs,
                  double *const *outputs);

double chm_unary_value(chm_unary unary, double x);
double chm_binary_value(chm_operator binary, double a, double b);
double chm_chain_value(const chm_chain *chain, double x);
double chm_table_value(const chm_quantisation *quantisation, const double *table, double x);

/* What a layer with one group multiplies its filters by, at one of the positions of its window. */
void chm_layer_patch(const chm_node *layer, const double *input, size_t position, double *patch);

/* About what one run takes, in MACs, with what elements and nodes cost beside those. */
double chm_reference_work(const chm_graph *graph);

typedef struct chm_reference chm_reference;

/* Sees each input, state and computed tensor while its values exist, and may change them. */
typedef void chm_observer(void *context, const chm_tensor *tensor, double *values);

/* The graph must not change while the reference is in use. Memory is reused between tensors. */
chm_reference *chm_reference_new(chm_job *job, const chm_graph *graph);
void chm_reference_reset(chm_reference *reference);

/* Takes real values for each of the graph's inputs, and advances its state. `observer` may be
 * NULL. */
void chm_reference_run(chm_reference *reference, const double *const *inputs,
                       chm_observer *observer, void *context);

/* Real values, valid until the next run. */
const double *chm_reference_output(const chm_reference *reference, size_t index);

#endif
