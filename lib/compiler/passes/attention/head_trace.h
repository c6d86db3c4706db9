/* Finds where an operand of attention comes from. It follows each element back through moves, sums
 * and constant factors, so it does not depend on how a model spelt its head split or its rotary
 * embedding. */
#ifndef CHM_HEAD_TRACE_H
#define CHM_HEAD_TRACE_H

#include "lib/compiler/ir/ir.h"

typedef enum chm_trace_goal {
    CHM_TRACE_ROTATED,  /* queries or keys, [matrices,rows,size]: may be scaled and rotated... */
    CHM_TRACE_SHUFFLED, /* ...and have the elements of their rows in another order */
    CHM_TRACE_VALUES    /* [matrices,size,rows]: may be rounded once */
} chm_trace_goal;

/* Row i of a matrix starts at starts[matrix] + i * stride in `source`. */
typedef struct chm_head_trace {
    chm_tensor *source;
    int64_t *starts;
    int64_t stride;
    int32_t *places; /* for each element of the operand's row, its place in the source's */
    double scale;
    double *rope; /* as in chm_attention, or NULL */
    int64_t span;
    const chm_quantisation *quantisation;
} chm_head_trace;

/* The earliest source that fits. Only for values may there be none, and then `source` is NULL.
 * `ranks` numbers tensors, by id, in the order in which they are computed. */
chm_head_trace chm_trace_heads(chm_job *job, chm_tensor *operand, chm_trace_goal goal,
                               const size_t *ranks);

/* The operand as it stands, read as [matrices,rows,size] whatever its shape. */
chm_head_trace chm_untraced_heads(chm_job *job, chm_tensor *operand, int64_t rows, int64_t size);

#endif
