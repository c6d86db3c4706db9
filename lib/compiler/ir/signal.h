/* Building the nodes of TFLite Micro's integer signal processing. */
#ifndef CHM_IR_SIGNAL_H
#define CHM_IR_SIGNAL_H

#include "lib/compiler/ir/ir.h"
#include "ops/signal/signal.h"
#include "ops/signal/signal_fft.h"

/* Whole numbers that are stored in `type`, where `integer` would take 32 bits. */
const chm_quantisation *chm_unit_steps(chm_job *job, chimera_type type);

/* `inputs` are x, x2 and the table, NULL where the stage has none. A log's table is made here.
 * Fails if one has another size than the stage needs. */
chm_node *chm_add_signal_stage(chm_graph *graph, chm_signal_params params,
                               chm_tensor *const *inputs);

/* Along the last axis, in 32 bits if `wide` and otherwise in 16. */
chm_tensor *chm_integer_fourier(chm_graph *graph, chm_tensor *x, int64_t length, bool inverse,
                                bool wide);

/* The operands of a CHM_SIGNAL node's op, outputs first. NULL is an absent one. */
size_t chm_signal_tensors(const chm_node *node, const chm_tensor **tensors);

/* How the op takes one of them. */
chm_format chm_signal_format(const chm_node *node, size_t operand);

#endif
