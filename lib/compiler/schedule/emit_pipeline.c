/* Turns a timed pipeline into a loop of instructions. */
#include "lib/compiler/schedule/loops.h"
#include "lib/compiler/schedule/pipeline.h"
#include "ops/loop/lines.h"

typedef struct emitter {
    chm_program *program;
    const chm_pipeline *pipeline;
    chm_buffer *windows[CHM_MOST_STAGES]; /* by pipe */
    chm_buffer *fresh[CHM_MOST_STAGES];
    chm_turn *turns;
    size_t turn_count;
} emitter;

/* Has the instruction that was just added run on these trips. */
static void set_turn(emitter *e, chm_trips trips)
{
    int64_t first = e->pipeline->trips.first;
    e->turns = chm_grow(e->program->job, e->turns, e->turn_count, sizeof *e->turns);
    e->turns[e->turn_count++] =
        (chm_turn){(uint32_t)(trips.first - first), (uint32_t)(trips.end - first)};
}

static chm_moving_window window_at(const emitter *e, int64_t start, int64_t bytes, int64_t advance,
                                   int64_t length)
{
    return (chm_moving_window){(uint32_t)bytes,
                               (int32_t)(start + e->pipeline->trips.first * advance),
                               (uint32_t)advance, (uint32_t)length};
}

static chm_buffer *new_window(const emitter *e, chm_format format, int64_t bytes)
{
    return chm_temporary(e->program, format, (size_t)bytes / chm_type_size(format.type));
}

static void make_windows(emitter *e)
{
    for (size_t i = 0; i < e->pipeline->pipe_count; i++) {
        const chm_pipe *pipe = &e->pipeline->pipes[i];
        chm_format format = pipe->storage->format;
        int64_t kept = pipe->fresh - pipe->oldest;
        e->windows[i] = new_window(e, format, kept + pipe->advance);
        e->fresh[i] = chm_bytes_of(e->program, e->windows[i], format, kept, pipe->advance);
    }
}

static chm_buffer *fetch(emitter *e, const chm_station *station, size_t operand)
{
    const chm_stage *stage = station->stage;
    const chm_flow *flow = &stage->flows[operand];
    chm_buffer *tensor = stage->instruction->operands[operand];
    int64_t bytes = chm_portion_bytes(flow, station->portion.units);
    chm_buffer *window =
        new_window(e, tensor->format, chm_window_bytes(flow, station->portion.units));
    chm_strip_params params = {window_at(e, chm_portion_start(station, operand), bytes,
                                         station->portion.units * flow->pitch, flow->length),
                               CHM_STRIP_FETCH, flow->layers ? (uint32_t)flow->layers : 1,
                               stage->fill};
    chm_add_strip(e->program, stage->instruction, params, window, tensor);
    set_turn(e, station->trips);
    return window;
}

/* What a portion has in place of an operand. */
static chm_buffer *portion_operand(emitter *e, const chm_station *station, size_t operand)
{
    chm_buffer *tensor = station->stage->instruction->operands[operand];
    const chm_pipe *pipe = station->pipes[operand];
    if (!pipe)
        return chm_is_fetched(station, operand) ? fetch(e, station, operand) : tensor;
    size_t index = (size_t)(pipe - e->pipeline->pipes);
    int64_t bytes = chm_portion_bytes(&station->stage->flows[operand], station->portion.units);
    int64_t start = station->offsets[operand] + chm_portion_start(station, operand);
    if (start == pipe->fresh && bytes == pipe->advance)
        return chm_bytes_of(e->program, e->fresh[index], tensor->format, 0, bytes);
    return chm_bytes_of(e->program, e->windows[index], tensor->format, start - pipe->oldest, bytes);
}

static chm_portion portion_on(const chm_station *station, int64_t trip)
{
    chm_portion portion = station->portion;
    portion.first += trip * portion.units;
    if (station->stage->edges == CHM_OWN_EDGES) {
        const chm_flow *flow = &station->stage->flows[1];
        int64_t start = flow->start + portion.first * flow->pitch;
        portion.missing = chm_clamp64(-start, 0, (int32_t)portion.present);
        portion.present =
            chm_clamp64(flow->length - start, 0, (int32_t)portion.present) - portion.missing;
    }
    return portion;
}

static bool is_inner(const chm_station *station, int64_t trip)
{
    return portion_on(station, trip).present == station->portion.present;
}

/* One instruction, for trips whose portions are alike. */
static chm_instruction *add_portions(emitter *e, const chm_station *station, chm_trips trips,
                                     chm_buffer *const *operands)
{
    chm_program *program = e->program;
    const chm_stage *stage = station->stage;
    const chm_instruction *origin = stage->instruction;
    chm_portion portion = portion_on(station, trips.first);
    void *params = chm_duplicate(program->job, origin->params, origin->params_bytes, 1);
    chm_resize_stage(stage, &portion, program->target, params);
    chm_buffer *own[CHM_MAX_OPERANDS];
    chm_memcpy(own, operands, sizeof own);
    if (stage->edges == CHM_OWN_EDGES)
        own[1] = chm_bytes_of(program, own[1], own[1]->format, portion.missing, portion.present);
    chm_instruction *instruction = chm_add_for(program, origin, origin->op, params,
                                               origin->params_bytes, own, CHM_MAX_OPERANDS);
    uint64_t units = (uint64_t)(portion.units * (trips.end - trips.first));
    instruction->macs = origin->macs / (uint64_t)stage->units * units;
    instruction->in_place = stage->edges == CHM_NO_PADDING ? origin->in_place : 0;
    set_turn(e, trips);
    return instruction;
}

static chm_instruction *add_pass(emitter *e, const chm_station *station,
                                 chm_buffer *const *operands)
{
    int64_t size = station->stage->flows[0].pitch, bytes = station->portion.units * size;
    chm_strip_params params = {
        window_at(e, station->portion.first * size, bytes, bytes, station->stage->units * size),
        CHM_STRIP_PASS, 1, 0};
    set_turn(e, station->trips);
    return chm_add_strip(e->program, station->stage->instruction, params, operands[0], operands[1]);
}

static void add_station(emitter *e, const chm_station *station)
{
    chm_buffer *operands[CHM_MAX_OPERANDS];
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++)
        operands[i] = portion_operand(e, station, i);
    const chm_instruction *origin = station->stage->instruction;
    chm_instruction *last = station->stage->passes ? add_pass(e, station, operands) : NULL;
    chm_trips trips = {.end = station->trips.first};
    while (!station->stage->passes && trips.end < station->trips.end) {
        trips.first = trips.end++;
        while (trips.end < station->trips.end && is_inner(station, trips.first) &&
               is_inner(station, trips.end))
            trips.end++;
        last = add_portions(e, station, trips, operands);
    }
    if (last && (station == e->pipeline->stations || station[-1].stage->instruction != origin))
        last->source_macs = origin->source_macs;
}

static void add_store(emitter *e, const chm_pipe *pipe, const chm_instruction *writer)
{
    int64_t length = pipe->end - pipe->begin;
    size_t offset;
    chm_buffer *tensor = writer->operands[0];
    chm_whole(tensor, &offset);
    if ((int64_t)offset != pipe->begin || (int64_t)chm_buffer_bytes(tensor) != length)
        tensor =
            chm_bytes_of(e->program, pipe->storage, pipe->storage->format, pipe->begin, length);
    chm_strip_params params = {
        window_at(e, pipe->fresh - pipe->begin, pipe->advance, pipe->advance, length),
        CHM_STRIP_STORE, 1, 0};
    chm_add_strip(e->program, writer, params, tensor, e->fresh[pipe - e->pipeline->pipes]);
    set_turn(e, chm_pipe_trips(e->pipeline, pipe));
}

static void add_lines(emitter *e, const chm_pipe *pipe, const chm_instruction *writer)
{
    int64_t kept = pipe->fresh - pipe->oldest;
    chm_buffer *operands[] = {e->windows[pipe - e->pipeline->pipes],
                              kept ? new_window(e, pipe->storage->format, kept) : NULL};
    if (kept)
        operands[1]->carried = true;
    chm_lines_params params = {window_at(e, pipe->oldest, kept + pipe->advance, pipe->advance,
                                         (int64_t)chm_buffer_bytes(pipe->storage)),
                               pipe->fill == CHM_NO_FILL ? 0 : (uint32_t)pipe->fill};
    chm_add_for(e->program, writer, CHM_OP_LINES, &params, sizeof params, operands, 2);
    set_turn(e, e->pipeline->trips);
}

void chm_emit_pipeline(chm_program *program, const chm_pipeline *p)
{
    emitter e = {.program = program, .pipeline = p};
    size_t loop = chm_open_loop(program, p->stations[0].stage->instruction,
                                (uint32_t)(p->trips.end - p->trips.first));
    make_windows(&e);
    for (size_t at = 0; at < p->count; at++) {
        const chm_station *station = &p->stations[at];
        const chm_pipe *output = station->pipes[0];
        add_station(&e, station);
        if (output->last_writer == at && output->stored)
            add_store(&e, output, station->stage->instruction);
        if (output->last_writer == at && chm_needs_lines(output))
            add_lines(&e, output, station->stage->instruction);
    }
    chm_close_loop(program, loop);
    chm_instruction *instruction = program->instructions[loop];
    instruction->operands[0] = chm_stored(program, CHIMERA_INT32, e.turns, 2 * e.turn_count);
    chm_best_overlap(p, &instruction->overlap);
}
