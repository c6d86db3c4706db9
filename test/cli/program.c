#include "test/cli/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "lib/io/npy.h"

outcome shell(const char *command)
{
    const char *line =
        chm_text(test_job(), "cd '%s' && (%s) >.out 2>.err", scratch_path(""), command);
    int status = system(line);
    cr_assert(WIFEXITED(status), "%s", command);
    outcome result = {WEXITSTATUS(status), scratch_contents(".out"), scratch_contents(".err")};
    /* A sanitizer exits with 1, just as a failure does. */
    cr_assert(!strstr(result.err, "Sanitizer") && !strstr(result.err, "runtime error"), "%s",
              result.err);
    return result;
}

outcome call(const char *arguments)
{
    return shell(chm_text(test_job(), PROGRAM " %s", arguments));
}

const char *output_of(const char *arguments)
{
    outcome result = call(arguments);
    cr_assert(result.status == 0 && !*result.err, "%s: %d: %s", arguments, result.status,
              result.err);
    return result.out;
}

void expect_within(const char *text, const char *words)
{
    cr_expect(strstr(text, words), "no '%s' in: %s", words, text);
}

void expect_message(const char *arguments, int status, const char *words)
{
    outcome result = call(arguments);
    cr_expect_eq(result.status, status, "%s: %d: %s", arguments, result.status, result.err);
    expect_within(result.err, words);
}

double json_number(const char *json, const char *key)
{
    const char *marker = chm_text(test_job(), "\"%s\": ", key), *at = strstr(json, marker);
    cr_assert(at, "no %s in: %s", key, json);
    char *end;
    double number = strtod(at + strlen(marker), &end);
    return end == at + strlen(marker) ? NAN : number;
}

void expect_numbers(const char *json, const char *key, const double *expected, size_t count)
{
    const char *marker = chm_text(test_job(), "\"%s\": [", key);
    size_t found = 0;
    for (char *at = strstr(json, marker); at; at = strstr(at, marker)) {
        for (at += strlen(marker) - 1; *at != ']'; found++) {
            double number = strtod(at + 1, &at);
            cr_assert(found < count && fabs(number - expected[found]) < 1e-4, "number %zu of: %s",
                      found, json);
        }
    }
    cr_expect_eq(found, count, "%s", json);
}

void save_npy(const char *name, const char *type, chm_shape shape, const double *values)
{
    chm_element element = {type[0], (size_t)(type[1] - '0')};
    size_t dims[CHM_MAX_RANK], count = chm_span(&shape, 0, shape.rank);
    for (int axis = 0; axis < shape.rank; axis++)
        dims[axis] = (size_t)shape.dims[axis];
    size_t size = CHM_NPY_HEADER_BYTES + count * element.size;
    uint8_t *file = chm_alloc(test_job(), size, 1);
    chm_npy_header(element, shape.rank, dims, (char *)file);
    chm_store_elements(element, values, count, file + CHM_NPY_HEADER_BYTES);
    scratch_file(name, file, size);
}

void save_graph(const char *name, const chm_graph *graph, chm_texts labels)
{
    chm_compile_options options = {.calibration = random_samples(graph, 16, -100, 100),
                                   .precision = CHM_PRECISION_FX32,
                                   .labels = labels};
    chm_compiled compiled = chm_compile(graph, &options);
    scratch_file(name, compiled.blob, compiled.blob_size);
}

void save_echo(const char *name, chm_shape shape, uint32_t sample_rate)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", shape);
    graph->inputs[0].sample_rate = sample_rate;
    save_graph(name, finished(graph, chm_reshape(graph, x, shape)), (chm_texts){0});
}

double *counting(size_t count)
{
    double *values = chm_alloc(test_job(), count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)i;
    return values;
}
