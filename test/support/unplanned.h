/* Runs a lowered program with separate memory for every buffer. It needs no planner, so it can
 * check one, and it leaves every tensor to be looked at. */
#ifndef CHM_TEST_UNPLANNED_H
#define CHM_TEST_UNPLANNED_H

#include "lib/compiler/program/program.h"

/* On the best back end. Takes real values for each input. */
void run_unplanned(const chm_program *program, double *const *inputs);

/* The real values that a buffer holds after such a run. */
double *buffer_values(chm_job *job, chm_buffer *buffer);

#endif
