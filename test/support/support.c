#include "test/support/support.h"

#include "lib/base/file.h"
#include "lib/compiler/samples.h"
#include "lib/io/npy.h"

#include <math.h>
#include <stdlib.h>

static chm_job *job;

static void free_job(void)
{
    chm_job_free(job);
    job = NULL;
}

chm_job *test_job(void)
{
    if (!job) {
        job = chm_job_new();
        cr_assert_not_null(job);
        atexit(free_job);
    }
    return job;
}

const char *failure_of(void (*work)(chm_job *, void *), void *argument)
{
    cr_assert_not(chm_try(test_job(), work, argument), "it should have failed");
    return chm_text(job, "%s", chm_job_error(job));
}

const char *reference_path(const char *relative)
{
    if (!*REFERENCE_DATA)
        cr_skip_test("skipped: needs the Meson option reference_data");
    return chm_text(test_job(), "%s/%s", REFERENCE_DATA, relative);
}

const char *zoo_path(const char *model, const char *file)
{
    return reference_path(chm_text(test_job(), "zoo/%s/%s", model, file));
}

static void parse_into(chm_job *owner, chm_bytes file, void *array)
{
    *(chm_array *)array = chm_parse_npy(owner, file.data, file.size);
}

chm_array chm_read_npy(chm_job *owner, const char *path)
{
    chm_array array;
    chm_parse_file(owner, path, SIZE_MAX, parse_into, &array);
    return array;
}

double *chm_array_values(chm_job *owner, const chm_array *array)
{
    double *values = chm_alloc(owner, array->count, sizeof *values);
    chm_array_read(array, 0, array->count, values);
    return values;
}

double *npy_values(const char *path, size_t *count)
{
    chm_array array = chm_read_npy(test_job(), path);
    if (count)
        *count = array.count;
    return chm_array_values(test_job(), &array);
}

double real_value(const chm_port *port, double number)
{
    return port->quantised ? chm_decode(chm_source_format(port), number) : number;
}

double *random_values(size_t count, double low, double high)
{
    static uint64_t state = 1;
    double *values = chm_alloc(test_job(), count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        values[i] = low + (high - low) * ldexp((double)(state >> 11), -53);
    }
    return values;
}

chm_tensor *random_constant(chm_graph *graph, chm_shape shape, double magnitude)
{
    size_t count = chm_span(&shape, 0, shape.rank);
    return chm_constant(graph, shape, random_values(count, -magnitude, magnitude));
}

chm_tensor *graph_input(chm_graph *graph, const char *name, chm_shape shape)
{
    chm_tensor *tensor = chm_tensor_new(graph, shape);
    tensor->name = name;
    return chm_add_input(graph, name, tensor)->tensor;
}

chm_graph *finished(chm_graph *graph, chm_tensor *tensor)
{
    chm_add_output(graph, "y", tensor);
    chm_finish_graph(graph);
    return graph;
}

typedef struct stored_samples {
    const chm_graph *graph;
    const double *const *inputs;
} stored_samples;

static void read_stored(void *context, size_t index, double *const *inputs)
{
    const stored_samples *stored = context;
    for (size_t k = 0; k < stored->graph->input_count; k++) {
        size_t count = chm_count(stored->graph->inputs[k].tensor);
        memcpy(inputs[k], stored->inputs[k] + index * count, count * sizeof(double));
    }
}

chm_samples samples_of(const chm_graph *graph, const double *const *inputs, size_t count)
{
    chm_job *owner = test_job();
    stored_samples stored = {graph,
                             chm_duplicate(owner, inputs, graph->input_count, sizeof *inputs)};
    return (chm_samples){count, read_stored, chm_duplicate(owner, &stored, 1, sizeof stored)};
}

chm_samples random_samples(const chm_graph *graph, size_t count, double low, double high)
{
    const double **inputs = chm_alloc(test_job(), graph->input_count, sizeof *inputs);
    for (size_t k = 0; k < graph->input_count; k++)
        inputs[k] = random_values(count * chm_count(graph->inputs[k].tensor), low, high);
    return samples_of(graph, inputs, count);
}

double snr_db(const double *expected, const double *actual, size_t count)
{
    double signal = 0, noise = 0;
    for (size_t i = 0; i < count; i++) {
        signal += expected[i] * expected[i];
        noise += (expected[i] - actual[i]) * (expected[i] - actual[i]);
    }
    return noise == 0 ? INFINITY : 10 * log10(signal / noise);
}

double largest_error(const double *expected, const double *actual, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        double error = expected[i] == actual[i] ? 0 : fabs(expected[i] - actual[i]);
        largest = isnan(error) ? INFINITY : fmax(largest, error);
    }
    return largest;
}

double compiled_snr(const chm_graph *graph, const chm_compile_options *options)
{
    chm_compiled compiled = chm_compile(graph, options);
    results expected = run_reference(graph, options->calibration, false);
    results actual = run_everywhere(&compiled, options->calibration, false);
    cr_assert(expected.count > 0 && expected.count == actual.count);
    return snr_db(expected.values, actual.values, expected.count);
}

double compiled_error(const chm_graph *graph, const chm_compile_options *options, uint32_t op)
{
    chm_compiled compiled = chm_compile(graph, options);
    cr_assert_eq(count_ops(&compiled, op), 1);
    results expected = run_reference(graph, options->calibration, false);
    results actual = run_everywhere(&compiled, options->calibration, false);
    cr_assert(expected.count > 0 && expected.count == actual.count);
    return largest_error(expected.values, actual.values, expected.count);
}

uint64_t executed_macs(const chm_compiled *compiled)
{
    const chm_header *blob = compiled->blob;
    uint64_t macs = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        macs += chm_value64(chm_nodes(blob)[i].macs);
    return macs;
}

size_t count_ops(const chm_compiled *compiled, uint32_t op)
{
    const chm_header *blob = compiled->blob;
    size_t count = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        count += chm_nodes(blob)[i].op == op;
    return count;
}

size_t count_nodes(const chm_graph *graph, chm_kind kind)
{
    size_t count = 0;
    for (const chm_node *node = graph->first; node; node = node->next)
        count += node->kind == kind;
    return count;
}
