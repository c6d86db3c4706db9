/* The ONNX standard's operator cases, as fx32 blobs calibrated on their own input. */
#include "test/support/support.h"

#include <dirent.h>
#include <string.h>

static const double *real_values(const char *folder, const char *kind, size_t index,
                                 const chm_port *port)
{
    size_t count;
    double *values = npy_values(chm_text(test_job(), "%s/%s_%zu.npy", folder, kind, index), &count);
    cr_assert_eq(count, chm_count(port->tensor), "%s: the size of %s %zu", folder, kind, index);
    for (size_t i = 0; i < count; i++)
        values[i] = real_value(port, values[i]);
    return values;
}

/* Indices are exact, quantised values within a step, and others within 1e-3 of the largest. */
static double tolerance_of(const chm_port *port, const double *expected)
{
    if (port->quantised)
        return 1.001 * port->tensor->quantisation->scales[0];
    if (port->tensor->integer)
        return port->source_type && port->source_type[1] == '1' ? 1 : 0;
    return 1e-3 * chm_magnitude(chm_range_of(expected, chm_count(port->tensor)));
}

static void check_case(chm_job *job, void *argument)
{
    const char *folder = argument;
    chm_graph *graph =
        chm_import_file(job, chm_text(job, "%s/model.onnx", folder), &(chm_source_options){0});
    const double **inputs = chm_alloc(job, graph->input_count, sizeof *inputs);
    for (size_t k = 0; k < graph->input_count; k++)
        inputs[k] = real_values(folder, "input", k, &graph->inputs[k]);
    chm_compile_options options = {.calibration = samples_of(graph, inputs, 1),
                                   .precision = CHM_PRECISION_FX32};
    chm_compiled compiled = chm_compile(graph, &options);
    const double *actual = run_everywhere(&compiled, options.calibration, false).values;
    for (size_t k = 0; k < graph->output_count; k++) {
        const chm_port *port = &graph->outputs[k];
        const double *expected = real_values(folder, "output", k, port);
        double error = largest_error(expected, actual, chm_count(port->tensor));
        cr_expect_leq(error, tolerance_of(port, expected), "%s: output %zu is off by %g", folder, k,
                      error);
        actual += chm_count(port->tensor);
    }
}

Test(onnx_ops, every_case_as_an_fx32_blob)
{
    const char *root = reference_path("onnx-ops");
    DIR *cases = opendir(root);
    cr_assert_not_null(cases, "cannot open %s", root);
    size_t count = 0;
    for (const struct dirent *entry = readdir(cases); entry; entry = readdir(cases)) {
        if (strchr(entry->d_name, '.'))
            continue;
        char *folder = chm_text(test_job(), "%s/%s", root, entry->d_name);
        bool compiled = chm_try(test_job(), check_case, folder);
        cr_expect(compiled, "%s: %s", folder, chm_job_error(test_job()));
        count++;
    }
    closedir(cases);
    cr_assert_geq(count, 204);
}
