/* What a chunked graph keeps from run to run. */
#include "ops/stream/history.h"
#include "lib/compiler/lower/lower.h"
#include "ops/stream/clock.h"
#include "ops/stream/latch.h"

static chm_buffer *new_state(chm_program *program, chm_format format, size_t count,
                             const void *data)
{
    chm_buffer *state = chm_temporary(program, format, count);
    state->state = true;
    state->data = data;
    return state;
}

static chm_buffer *filled_state(chm_program *program, chm_format format, size_t count, double fill)
{
    void *data = chm_alloc(program->job, count, chm_type_size(format.type));
    for (size_t i = 0; i < count; i++)
        chm_put(data, format.type, i, chm_encode(format, fill));
    return new_state(program, format, count, data);
}

void chm_lower_clock(chm_program *program)
{
    program->clock = filled_state(program, CHM_WHOLE_NUMBERS, 1, 0);
    chm_add_instruction(program, CHM_OP_CLOCK, program->graph->clock, sizeof(chm_clock_params),
                        &program->clock, 1)
        ->name = "clock";
}

static void add_latch(chm_program *program, chm_buffer *to, chm_buffer *from,
                      chm_latch_params params)
{
    chm_buffer *operands[] = {to, from, program->clock};
    chm_add_instruction(program, CHM_OP_LATCH, &params, sizeof params, operands, 3);
}

void chm_lower_update(chm_program *program, chm_buffer *state, chm_buffer *next, uint32_t first_run)
{
    if (!first_run || !state->count) {
        chm_lower_conversion(program, state, next);
        return;
    }
    next = chm_converted(program, next, state->format);
    const uint32_t bytes = (uint32_t)chm_buffer_bytes(state);
    add_latch(program, state, next, (chm_latch_params){1, bytes, bytes, 0, first_run, UINT32_MAX});
}

chm_buffer *chm_carried_state(chm_program *program, const chm_tensor *start, chm_format format,
                              size_t count)
{
    return new_state(program, format, count,
                     chm_encoded(program->job, format, start ? start->data : NULL, count));
}

static void add_edge(chm_program *program, const chm_node *node, chm_buffer *window, uint32_t rows)
{
    const chm_history *history = &node->as.history;
    chm_buffer *edge = chm_buffer_of(program, node->inputs[1]);
    add_latch(program, window, edge,
              (chm_latch_params){rows, (uint32_t)chm_buffer_bytes(edge) / rows,
                                 (uint32_t)chm_buffer_bytes(window) / rows,
                                 (uint32_t)history->edge_place * chm_type_size(edge->format.type),
                                 history->edge_run, history->edge_run + 1});
}

void chm_lower_history(chm_program *program, const chm_node *node)
{
    const chm_history *history = &node->as.history;
    const chm_tensor *output = node->outputs[0];
    const int64_t rows = output->shape.dims[0], fresh = output->shape.dims[1] - history->kept;
    const int64_t length =
        node->inputs[1] ? history->kept + fresh : chm_history_length(history->kept, fresh);
    chm_buffer *state =
        filled_state(program, output->format, (size_t)(rows * length), history->fill);
    state->name = chm_text(program->job, "%.200s~history", output->name);
    chm_buffer *operands[] = {state, NULL, chm_buffer_of(program, node->inputs[0])};
    if (length > history->kept) {
        chm_alias(program, output, state, 0);
    } else {
        operands[CHM_HISTORY_WINDOW] = chm_buffer_of(program, output);
        operands[CHM_HISTORY_KEPT] = state;
        if (rows == 1)
            chm_embed(program, node->inputs[0], operands[CHM_HISTORY_WINDOW],
                      (size_t)history->kept);
    }
    const uint32_t size = chm_type_size(output->format.type);
    const chm_history_params params = {(uint32_t)rows, (uint32_t)history->kept * size,
                                       (uint32_t)fresh * size, (uint32_t)history->advance * size};
    chm_add_instruction(program, CHM_OP_HISTORY, &params, sizeof params, operands,
                        CHM_HISTORY_OPERANDS);
    if (node->inputs[1])
        add_edge(program, node, state, params.rows);
}
