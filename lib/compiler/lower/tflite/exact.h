/* What the lowerings of TFLite's exact nodes share. */
#ifndef CHM_LOWER_TFLITE_H
#define CHM_LOWER_TFLITE_H

#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "ops/elementwise/add.h"

/* The format of a tensor's quantisation, or whole numbers if it has none. */
static inline chm_format chm_exact_format(const chm_tensor *tensor)
{
    return tensor->quantisation ? chm_quantised_format(tensor->quantisation) : CHM_WHOLE_NUMBERS;
}

/* An input in that format. */
chm_buffer *chm_exact_input(chm_program *program, const chm_tensor *tensor);

/* Where to compute an output in that format, for chm_deliver. */
chm_buffer *chm_exact_output(chm_program *program, const chm_tensor *tensor);

/* For a CHM_TFLITE_BINARY node that adds or subtracts 8-bit tensors of one shape: looks for a rule
 * of ADD that gives its result for every pair of inputs. There nearly always is one. */
bool chm_tflite_add_rule(chm_job *job, const chm_node *node, chm_add_rule *rule);

#endif
