/* Tensors as steps along a time axis. */
#ifndef CHM_STEPS_H
#define CHM_STEPS_H

#include "lib/compiler/ir/ir.h"

/* Row-major values as [outer, length, inner], with time in the middle. */
typedef struct chm_steps {
    double *values;
    size_t outer;
    size_t length;
    size_t inner;
} chm_steps;

chm_steps chm_steps_of(const double *values, const chm_shape *shape, size_t axis);

/* Zeros, with steps like those of `other`. */
chm_steps chm_new_steps(chm_job *job, chm_steps other, size_t length);

/* Fills `to` from step `at` to its end: with the steps of `from` from `first` on, and with zeros
 * where those run out. The two may be the same. */
void chm_fill_steps(chm_steps to, size_t at, chm_steps from, size_t first);

#endif
