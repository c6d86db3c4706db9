/* Tests a lowering in formats chosen by hand, with no quantiser or planner in between. */
#ifndef CHM_TEST_FORCED_H
#define CHM_TEST_FORCED_H

#include "lib/compiler/program/program.h"
#include "test/support/support.h"

/* int8 with and without a zero point, int16, and two FixedPoint32: all hold about +-4 or more. */
enum {
    SOME_FORMATS = 5
};
extern const chm_format some_formats[SOME_FORMATS];

/* A graph and the values of its inputs. */
typedef struct forced {
    chm_graph *graph;
    double *inputs[4];
} forced;

forced forced_graph(void);

/* An input whose values are `values`, rounded to `format`. NULL draws them from all of the format:
 * its ends, zero, and every magnitude between. */
chm_tensor *forced_input(forced *test, chm_shape shape, chm_format format, const double *values);

typedef struct outcome {
    const chm_program *program;
    size_t count;
    const double *expected; /* the float reference's, saturated, with 0 for NaN */
    const double *actual;
    double step;
} outcome;

/* Lowers the graph with `result` in `format`, and runs it on the best back end. */
outcome run_forced(forced *test, chm_tensor *result, chm_format format);

/* The largest error, in steps of the output, beyond `relative` times the expected value. */
double steps_off(const outcome *o, double relative);

size_t steps_with_op(const outcome *o, uint32_t op);

#endif
