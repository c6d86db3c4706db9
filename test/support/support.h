/* What the test suites share. A failure in any of these fails the test, with its message. */
#ifndef CHM_TEST_SUPPORT_H
#define CHM_TEST_SUPPORT_H

#include "lib/compiler/compile.h"
#include "lib/compiler/ir/build.h"
#include "lib/io/array.h"
#include "lib/runtime/blob.h"

#include <criterion/criterion.h>

/* Owns the test's memory; freed when the test ends. */
chm_job *test_job(void);

/* The message with which `work` fails. */
const char *failure_of(void (*work)(chm_job *, void *), void *argument);

/* A path under the reference data; skips the test if there is none. */
const char *reference_path(const char *relative);
const char *zoo_path(const char *model, const char *file);

chm_array chm_read_npy(chm_job *owner, const char *path);
double *chm_array_values(chm_job *owner, const chm_array *array);

/* All the numbers in an .npy file. `count` may be NULL. */
double *npy_values(const char *path, size_t *count);

/* What a number in a file of a model's inputs or outputs stands for: such files hold the stored
 * values of a quantised port. */
double real_value(const chm_port *port, double number);

/* A list of one option. */
#define ONLY(text) ((chm_texts){(const char *[]){text}, 1})

/* ---- Graphs ---- */

/* Uniform, from a sequence that is the same in every test. */
double *random_values(size_t count, double low, double high);
chm_tensor *random_constant(chm_graph *graph, chm_shape shape, double magnitude);
chm_tensor *graph_input(chm_graph *graph, const char *name, chm_shape shape);

/* Adds `tensor` as the output "y" and finishes the graph. */
chm_graph *finished(chm_graph *graph, chm_tensor *tensor);

/* `count` samples; inputs[k] holds all of input k's, one after another. */
chm_samples samples_of(const chm_graph *graph, const double *const *inputs, size_t count);
chm_samples random_samples(const chm_graph *graph, size_t count, double low, double high);

/* ---- Running ---- */

/* Real values: sample after sample, each with all outputs in order. */
typedef struct results {
    double *values;
    size_t count;
    size_t per_sample;
} results;

results run_reference(const chm_graph *graph, chm_samples samples, bool stream);

/* On the best back end, in a noisy arena of exactly the stated size. */
results run_blob(const chm_compiled *compiled, chm_samples samples, bool stream);

/* The same, after checking that every back end gives the same bits, and so do three threads. */
results run_everywhere(const chm_compiled *compiled, chm_samples samples, bool stream);

double snr_db(const double *expected, const double *actual, size_t count);
double largest_error(const double *expected, const double *actual, size_t count);

/* Compiles with `options`, runs everywhere on their calibration samples, and returns the SNR
 * against the float reference. */
double compiled_snr(const chm_graph *graph, const chm_compile_options *options);

/* The same for the largest error, of a blob that must have exactly one node of `op`. */
double compiled_error(const chm_graph *graph, const chm_compile_options *options, uint32_t op);

uint64_t executed_macs(const chm_compiled *compiled);
size_t count_ops(const chm_compiled *compiled, uint32_t op);
size_t count_nodes(const chm_graph *graph, chm_kind kind);

#endif
