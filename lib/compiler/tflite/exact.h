/* Nodes that reproduce TFLite's 8-bit reference kernels. TFLite derives some factors in float and
 * others in double, and the last bit matters, so the casts in their callers are deliberate. */
#ifndef CHM_TFL_EXACT_H
#define CHM_TFL_EXACT_H

#include "lib/compiler/quantise/factor.h"
#include "lib/compiler/tflite/importer.h"
#include "ops/tflite/tflite_rule.h"

enum {
    CHM_TFL_ENTRIES = 256
};

static inline float chm_tfl_scale(const chm_quantisation *quantisation)
{
    return (float)quantisation->scales[0];
}

/* The stored value that has table entry `index`, minus the zero point. */
static inline int32_t chm_tfl_centred(const chm_quantisation *quantisation, int32_t index)
{
    return index - (quantisation->type == CHIMERA_INT8 ? 128 : 0) - quantisation->zeros[0];
}

/* Fails unless TFLite could hold the factor. */
chm_factor chm_tfl_factor(chm_job *job, double value);

/* Looks x up. `quanta` are the results in quanta from the zero point; they saturate. */
chm_tensor *chm_tfl_tabulated(chm_graph *graph, chm_tensor *x, const int32_t *quanta,
                              const chm_quantisation *quantisation);

/* A function of one 8-bit tensor, or a change of its quantisation. */
chm_tensor *chm_tfl_exact_unary(const chm_tfl_op *op, chm_tensor *x, chm_unary unary);

/* A CHM_TFLITE_BINARY node, or a table if it can be. With no quantisation the result is integer. */
chm_tensor *chm_tfl_ruled(chm_graph *graph, const chm_tflite_rule *rule, chm_tensor *a,
                          chm_tensor *b, const chm_quantisation *quantisation, chm_range clamp);

/* The same for an integer result that is not rescaled. */
chm_tensor *chm_tfl_unscaled(chm_graph *graph, chm_tflite_operation operation, chm_tensor *a,
                             chm_tensor *b);

/* One of TFLite's arithmetic operators on two 8-bit tensors. */
chm_tensor *chm_tfl_exact_binary(const chm_tfl_op *op, chm_tflite_operation operation,
                                 chm_tensor *a, chm_tensor *b, chm_range clamp);

#endif
