#include "lib/compiler/schedule/pipeline.h"

#include "lib/compiler/quotients.h"

/* ---- Which stage feeds which ---- */

static chm_buffer *storage_of(const chm_station *station, size_t operand, int64_t *offset)
{
    size_t bytes = 0;
    chm_buffer *buffer = station->stage->instruction->operands[operand];
    chm_buffer *storage = buffer ? chm_whole(buffer, &bytes) : NULL;
    *offset = (int64_t)bytes;
    return storage;
}

static chm_pipe *pipe_of(chm_pipeline *p, const chm_buffer *storage)
{
    for (size_t i = 0; i < p->pipe_count; i++)
        if (p->pipes[i].storage == storage)
            return &p->pipes[i];
    return NULL;
}

static bool has_all_writers(const chm_pipeline *p, const chm_pipe *pipe)
{
    const chm_use *use = &p->uses[pipe->storage->index];
    return p->first <= use->first_write && use->last_write <= p->last;
}

/* A portion may reach past a stage's last unit, so one that shares its output must either cover all
 * of it or, like PASS, know where to stop. */
static bool can_share(const chm_station *station, const chm_buffer *storage)
{
    const chm_stage *stage = station->stage;
    return stage->passes || stage->flows[0].length == (int64_t)chm_buffer_bytes(storage);
}

static bool add_writer(chm_pipeline *p, size_t at)
{
    chm_station *station = &p->stations[at];
    const chm_stage *stage = station->stage;
    chm_buffer *storage = storage_of(station, 0, &station->offsets[0]);
    chm_pipe *pipe = pipe_of(p, storage);
    int64_t pitch = stage->flows[0].pitch, begin = station->offsets[0] + stage->flows[0].start;
    bool shared = pipe != NULL;
    if (!shared) {
        pipe = &p->pipes[p->pipe_count++];
        *pipe = (chm_pipe){.storage = storage, .first_writer = at, .fill = CHM_NO_FILL};
        pipe->stored = storage->space == CHM_IN_PORT || p->uses[storage->index].last > p->last ||
                       !has_all_writers(p, pipe);
    }
    station->pipes[0] = pipe;
    pipe->last_writer = at;
    pipe->begin = shared ? 0 : begin;
    pipe->end = shared ? (int64_t)chm_buffer_bytes(storage) : begin + stage->units * pitch;
    pipe->unit = shared ? pipe->unit / chm_shared_divisor(pipe->unit, pitch) * pitch : pitch;
    if (storage->state || pipe->unit >= CHM_TOO_LARGE)
        return false;
    return !(shared || stage->sparse) || (has_all_writers(p, pipe) && can_share(station, storage) &&
                                          can_share(&p->stations[pipe->first_writer], storage));
}

static bool add_reader(chm_pipeline *p, size_t at, size_t operand)
{
    chm_station *station = &p->stations[at];
    const chm_stage *stage = station->stage;
    const chm_buffer *storage = storage_of(station, operand, &station->offsets[operand]);
    chm_pipe *pipe = storage && storage->space != CHM_IN_BLOB ? pipe_of(p, storage) : NULL;
    station->pipes[operand] = pipe;
    if (!pipe)
        return true;
    if (!stage->flows[operand].pitch || stage->flows[operand].layers || at <= pipe->last_writer ||
        !has_all_writers(p, pipe))
        return false;
    pipe->last_reader = at;
    if (operand != 1 || stage->edges != CHM_FILLED_EDGES)
        return true;
    bool agrees = pipe->fill == CHM_NO_FILL || pipe->fill == stage->fill;
    pipe->fill = stage->fill;
    return agrees && stage->flows[1].length == (int64_t)chm_buffer_bytes(storage);
}

/* ---- Rates: the fewest units a trip at which every pipe is read as fast as it is written ----
 */

static bool multiply_rates(chm_pipeline *p, int64_t factor)
{
    bool fits = true;
    for (size_t i = 0; i < p->count; i++)
        fits &= (p->stations[i].rate *= factor) < CHM_TOO_LARGE;
    for (size_t i = 0; i < p->pipe_count; i++)
        fits &= (p->pipes[i].rate *= factor) < CHM_TOO_LARGE;
    return fits;
}

/* Gives a station's rate to its pipes, or takes it from one. False if they disagree. */
static bool match_rates(chm_pipeline *p, chm_station *station, size_t *known)
{
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++) {
        chm_pipe *pipe = station->pipes[i];
        int64_t pitch = station->stage->flows[i].pitch;
        if (!pipe || (!pipe->rate && !station->rate))
            continue;
        *known += !pipe->rate || !station->rate;
        if (!station->rate) {
            if (!multiply_rates(p, pitch / chm_shared_divisor(pipe->rate, pitch)))
                return false;
            station->rate = pipe->rate / pitch;
        }
        if (!pipe->rate)
            pipe->rate = station->rate * pitch;
        if (pipe->rate != station->rate * pitch || pipe->rate >= CHM_TOO_LARGE)
            return false;
    }
    return true;
}

static bool solve_rates(chm_pipeline *p)
{
    p->stations[0].rate = 1;
    size_t known = 1;
    for (size_t before = 0; known > before;) {
        before = known;
        for (size_t i = 0; i < p->count; i++)
            if (!match_rates(p, &p->stations[i], &known))
                return false;
    }
    return known == p->count + p->pipe_count;
}

bool chm_connect(chm_pipeline *p, const chm_use *uses, size_t first, size_t last,
                 const chm_stage *stages, size_t count)
{
    p->uses = uses;
    p->first = first;
    p->last = last;
    p->count = count;
    p->pipe_count = 0;
    for (size_t at = 0; at < count; at++) {
        p->stations[at] = (chm_station){.stage = &stages[at]};
        if (!add_writer(p, at))
            return false;
    }
    for (size_t at = 0; at < count; at++)
        for (size_t operand = 1; operand < CHM_MAX_OPERANDS; operand++)
            if (!add_reader(p, at, operand))
                return false;
    return solve_rates(p);
}

/* ---- Timing: from the last stage back, each runs just far enough ahead of its readers ---- */

/* Until its writers are timed, `fresh` is the least that would serve the readers so far. */
static void note_read(const chm_station *station, size_t operand)
{
    chm_pipe *pipe = station->pipes[operand];
    int64_t start = station->offsets[operand] + chm_portion_start(station, operand);
    int64_t end =
        start + chm_portion_bytes(&station->stage->flows[operand], station->portion.units);
    pipe->oldest = chm_least(pipe->oldest, start);
    pipe->fresh = chm_most(pipe->fresh, end - pipe->advance);
}

static void time_station(chm_station *station, int64_t scale, bool lean)
{
    const chm_stage *stage = station->stage;
    chm_pipe *output = station->pipes[0];
    output->fresh =
        output->begin +
        chm_ceiling_quotient(output->fresh - output->begin, output->unit) * output->unit;
    output->oldest = chm_least(output->oldest, output->fresh);
    int64_t units = station->rate * scale;
    int64_t first =
        (output->fresh - station->offsets[0] - stage->flows[0].start) / stage->flows[0].pitch;
    station->portion =
        (chm_portion){first, units, 0, chm_portion_bytes(&stage->flows[1], units), lean};
    station->trips = (chm_trips){chm_floor_quotient(-first, units),
                                 chm_ceiling_quotient(stage->units - first, units)};
    for (size_t operand = 1; operand < CHM_MAX_OPERANDS; operand++)
        if (station->pipes[operand])
            note_read(station, operand);
}

static chm_trips joined(chm_trips a, chm_trips b)
{
    return (chm_trips){chm_least(a.first, b.first), chm_most(a.end, b.end)};
}

void chm_time_pipeline(chm_pipeline *p, int64_t scale, bool lean)
{
    for (chm_pipe *pipe = p->pipes; pipe < p->pipes + p->pipe_count; pipe++) {
        pipe->advance = pipe->rate * scale;
        pipe->oldest = INT64_MAX;
        pipe->fresh = pipe->last_reader ? INT64_MIN : pipe->begin;
    }
    p->trips = (chm_trips){INT64_MAX, INT64_MIN};
    for (size_t at = p->count; at-- > 0;) {
        time_station(&p->stations[at], scale, lean);
        p->trips = joined(p->trips, p->stations[at].trips);
    }
}

chm_trips chm_pipe_trips(const chm_pipeline *p, const chm_pipe *pipe)
{
    chm_trips trips = p->stations[pipe->first_writer].trips;
    for (size_t at = pipe->first_writer; at <= pipe->last_writer; at++)
        if (p->stations[at].pipes[0] == pipe)
            trips = joined(trips, p->stations[at].trips);
    return trips;
}

/* ---- An output that takes the place of an input as the loop consumes it ---- */

/* How far below a fetched tensor a stored one must start, so that no store reaches what is yet to
 * be fetched. Both move evenly, so the first and last trips tell. */
static int64_t lag_behind(const chm_pipeline *p, const chm_pipe *output, size_t at, size_t operand)
{
    const chm_station *station = &p->stations[at];
    int64_t ahead = at <= output->last_writer; /* the next fetch is on the next trip */
    int64_t advance = station->portion.units * station->stage->flows[operand].pitch;
    int64_t start =
        station->offsets[operand] + chm_portion_start(station, operand) + ahead * advance;
    chm_trips stores = chm_pipe_trips(p, output);
    int64_t last = chm_least(stores.end, station->trips.end - ahead) - 1;
    int64_t trip = output->advance > advance ? last : stores.first;
    return output->fresh + (trip + 1) * output->advance - (start + trip * advance);
}

/* INT32_MAX if some stage needs all of the input. */
static int64_t lag_of(const chm_pipeline *p, const chm_pipe *output, const chm_buffer *input)
{
    int64_t lag = INT32_MIN, offset;
    for (size_t at = 0; at < p->count; at++)
        for (size_t i = 1; i < CHM_MAX_OPERANDS; i++)
            if (storage_of(&p->stations[at], i, &offset) == input)
                lag = chm_most(lag, chm_is_fetched(&p->stations[at], i) &&
                                            !p->stations[at].stage->flows[i].layers
                                        ? lag_behind(p, output, at, i)
                                        : INT32_MAX);
    return lag;
}

static int64_t best_input(const chm_pipeline *p, const chm_pipe *output, int64_t most,
                          chm_overlap *overlap)
{
    for (const chm_station *station = p->stations; station < p->stations + p->count; station++) {
        for (size_t i = 1; i < CHM_MAX_OPERANDS; i++) {
            int64_t offset;
            chm_buffer *input = chm_is_fetched(station, i) ? storage_of(station, i, &offset) : NULL;
            if (!input || !chm_is_planned(input) || p->uses[input->index].last > p->last)
                continue;
            chm_overlap pair = {output->storage, input, lag_of(p, output, input)};
            int64_t shared = chm_shared_bytes(&pair);
            if (shared > most) {
                most = shared;
                *overlap = pair;
            }
        }
    }
    return most;
}

int64_t chm_best_overlap(const chm_pipeline *p, chm_overlap *overlap)
{
    int64_t most = 0;
    for (const chm_pipe *pipe = p->pipes; pipe < p->pipes + p->pipe_count; pipe++)
        if (pipe->stored && chm_is_planned(pipe->storage) &&
            p->uses[pipe->storage->index].first >= p->first)
            most = best_input(p, pipe, most, overlap);
    return most;
}
