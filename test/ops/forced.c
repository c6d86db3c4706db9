#include "test/ops/forced.h"

#include "lib/compiler/lower/lower.h"
#include "lib/runtime/instance.h"
#include "ops/all.h"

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
        test->inputs[index][i] = (chm_encode(format, values[i]) - format.zero) * format.scale;
    return input;
}

/* Each buffer gets memory of its own when it is first used. */
static void *address_of(chm_buffer *buffer)
{
    size_t offset;
    chm_buffer *whole = chm_whole(buffer, &offset);
    if (!whole->data)
        whole->data = memset(chm_alloc(test_job(), chm_buffer_bytes(whole), 1), 0x5A,
                             chm_buffer_bytes(whole));
    return (uint8_t *)whole->data + offset;
}

static void run_step(const chm_step *step)
{
    chm_call call = {.params = step->params,
                     .params_bytes = (uint32_t)step->params_bytes,
                     .backend = (chm_backend)(chm_bit_length(chm_available_backends()) - 1),
                     .scratch = chm_alloc(test_job(), step->work.scratch_bytes, 1)};
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++) {
        if (step->operands[i]) {
            call.data[i] = address_of(step->operands[i]);
            call.bytes[i] = (uint32_t)chm_buffer_bytes(step->operands[i]);
            call.types[i] = (uint8_t)step->operands[i]->format.type;
        }
    }
    chm_find_op(chm_all_ops, step->op)->run(&call, 0, step->work.lanes * step->work.steps);
}

static double *run_program(const chm_program *program, double *const *inputs)
{
    size_t input_count = program->graph->input_count;
    for (size_t i = 0; i < input_count; i++) {
        chm_buffer *port = program->ports[i];
        port->data = chm_encoded(test_job(), port->format, inputs[i], port->count);
    }
    for (size_t i = 0; i < program->step_count; i++)
        run_step(program->steps[i]);
    chm_buffer *output = program->ports[input_count];
    chm_format format = output->format;
    double *values = chm_alloc(test_job(), output->count, sizeof *values);
    for (size_t i = 0; i < output->count; i++)
        values[i] = (chm_get(address_of(output), format.type, i) - format.zero) * format.scale;
    return values;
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
    return (outcome){program, expected.count, expected.values, run_program(program, test->inputs),
                     format.scale};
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
    for (size_t i = 0; i < o->program->step_count; i++)
        count += o->program->steps[i]->op == op;
    return count;
}
