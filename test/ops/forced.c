#include "test/ops/forced.h"

#include "lib/compiler/lower/lower.h"
#include "test/support/unplanned.h"

#include <math.h>
#include <string.h>

const chm_format some_formats[SOME_FORMATS] = {
    {CHIMERA_INT8, 0.037, 0},   {CHIMERA_INT8, 0.051, -23}, {CHIMERA_INT16, 0.00021, 0},
    {CHIMERA_FX32, 0x1p-28, 0}, {CHIMERA_FX32, 0x1p-24, 0},
};

forced forced_graph(void)
{
    return (forced){.graph = chm_graph_new(test_job())};
}

static double *all_magnitudes(size_t count, chm_format format)
{
    chm_range range = chm_format_range(format);
    double *values = random_values(count, range.low, range.high);
    const double *octaves = random_values(count, 0, 8.0 * chm_type_size(format.type));
    for (size_t i = 0; i < count; i += 3)
        values[i] *= exp2(-octaves[i]);
    const double ends[] = {range.low, range.high, 0};
    memcpy(values, ends, (count < 3 ? count : 3) * sizeof *ends);
    return values;
}

chm_tensor *forced_input(forced *test, chm_shape shape, chm_format format, const double *values)
{
    size_t index = test->graph->input_count, count = chm_span(&shape, 0, shape.rank);
    chm_tensor *input = graph_input(test->graph, chm_text(test_job(), "x%zu", index), shape);
    input->format = format;
    input->integer = format.type == CHIMERA_INT32;
    if (!values)
        values = all_magnitudes(count, format);
    test->inputs[index] = chm_alloc(test_job(), count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        test->inputs[index][i] = chm_decode(format, chm_encode(format, values[i]));
    return input;
}

outcome run_forced(forced *test, chm_tensor *result, chm_format format)
{
    chm_graph *graph = finished(test->graph, result);
    for (chm_node *node = graph->first; node; node = node->next) {
        bool keeps = node->outputs[0] != result && chm_moves_data(node) && !node->inputs[0]->data;
        node->outputs[0]->format = keeps ? node->inputs[0]->format : format;
    }
    results expected =
        run_reference(graph, samples_of(graph, (const double *const *)test->inputs, 1), false);
    chm_range range = chm_format_range(format);
    for (double *y = expected.values; y < expected.values + expected.count; y++)
        *y = isnan(*y) ? 0 : fmin(fmax(*y, range.low), range.high);
    const chm_program *program = chm_lower(test_job(), graph, CHM_TUNE_HOST);
    run_unplanned(program, test->inputs);
    const double *actual = buffer_values(test_job(), program->ports[graph->input_count]);
    return (outcome){program, expected.count, expected.values, actual, format.scale};
}

double steps_off(const outcome *o, double relative)
{
    cr_assert_gt(o->count, 0);
    double worst = 0;
    for (size_t i = 0; i < o->count; i++)
        worst = fmax(worst, fabs(o->actual[i] - o->expected[i]) - relative * fabs(o->expected[i]));
    return worst / o->step;
}

size_t steps_with_op(const outcome *o, uint32_t op)
{
    size_t count = 0;
    for (size_t i = 0; i < o->program->instruction_count; i++)
        count += o->program->instructions[i]->op == op;
    return count;
}
