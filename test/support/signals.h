/* Compares a chunked graph with the plain one, bit for bit. These fail by chm_fail. */
#ifndef CHM_TEST_SIGNALS_H
#define CHM_TEST_SIGNALS_H

#include "lib/compiler/compile.h"

/* Noise within +-`level` that is a function of its place alone, so that it can be of any length. */
typedef struct test_signal {
    uint32_t seed;
    double level;
    size_t axis; /* of time, in every input that has so many */
} test_signal;

/* Fills an input of a loaded graph with the signal from a given step on. */
void take_signal(const test_signal *signal, const chimera_tensor *input, size_t index,
                 int64_t first, double *values);

/* Runs the chunked graph for `count` results, and compares every `stride`th one, and the last,
 * with the plain graph's on that window. If `stream`, the plain graph keeps its state between them.
 */
void compare_windows(chm_job *job, const chm_compiled *plain, const chm_compiled *chunked,
                     const test_signal *signal, size_t count, size_t stride, bool stream);

/* For a graph that keeps time: compares its results with the plain graph's outputs on the start of
 * the signal. Output k has rows[k] rows along time, of which the first kept[k] elements count.
 * Returns how many values were compared. */
size_t compare_steps(chm_job *job, const chm_compiled *plain, const chm_compiled *chunked,
                     const test_signal *signal, const size_t *rows, const size_t *kept);

#endif
