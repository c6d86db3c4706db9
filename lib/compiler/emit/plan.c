/* The memory plan: turns buffers into blocks with lifetimes, lets outputs take over or trail their
 * inputs, and has the blocks packed. */
#include "lib/compiler/emit/emit.h"
#include "lib/compiler/emit/pack.h"

typedef struct planner {
    chm_job *job;
    chm_program *program;
    int64_t alignment;
    chm_allocation *blocks;
    size_t block_count;
    size_t *last_use;          /* by buffer index, for buffers with storage */
    chm_allocation **block_of; /* likewise */
    chm_allocation **scratch;  /* by step */
    chm_allocation **trailer;  /* by step: its output's block, if that may trail its input's */
} planner;

static bool has_threads(const chm_program *program)
{
    return program->tune == CHM_TUNE_X86_64 || program->tune == CHM_TUNE_ARM64;
}

/* The storage of an operand, if the planner is to place it. */
static chm_buffer *storage_of(chm_buffer *operand, size_t *offset)
{
    chm_buffer *whole = operand ? chm_whole(operand, offset) : NULL;
    return whole && whole->space == CHM_IN_ARENA && !whole->state && whole->count ? whole : NULL;
}

static void find_last_uses(planner *p)
{
    size_t offset;
    for (size_t s = 0; s < p->program->step_count; s++)
        for (size_t i = 0; i < CHM_MAX_OPERANDS; i++)
            if (storage_of(p->program->steps[s]->operands[i], &offset))
                p->last_use[chm_whole(p->program->steps[s]->operands[i], &offset)->index] = s;
}

/* Whether the step is the last to use operand i's storage, and uses it only as operands in `mask`,
 * all of the same extent. */
static bool dies_here(const planner *p, size_t s, size_t i, unsigned mask)
{
    const chm_step *step = p->program->steps[s];
    size_t offset, other_offset;
    const chm_buffer *whole = storage_of(step->operands[i], &offset);
    if (!whole || p->last_use[whole->index] != s || !p->block_of[whole->index])
        return false;
    for (size_t k = 0; k < CHM_MAX_OPERANDS; k++)
        if (storage_of(step->operands[k], &other_offset) == whole &&
            (!(mask >> k & 1) || other_offset != offset ||
             chm_buffer_bytes(step->operands[k]) != chm_buffer_bytes(step->operands[i])))
            return false;
    return true;
}

/* The block of an input that the step's output can simply overwrite. */
static chm_allocation *inherited_block(const planner *p, size_t s)
{
    const chm_step *step = p->program->steps[s];
    size_t bytes = chm_buffer_bytes(step->operands[0]), offset;
    if (chm_buffer_bytes(chm_whole(step->operands[0], &offset)) != bytes)
        return NULL;
    for (size_t i = step->outputs; i < CHM_MAX_OPERANDS; i++) {
        if (!(step->in_place >> i & 1) || !dies_here(p, s, i, step->in_place))
            continue;
        const chm_buffer *whole = chm_whole(step->operands[i], &offset);
        if (chm_buffer_bytes(step->operands[i]) == bytes && chm_buffer_bytes(whole) == bytes)
            return p->block_of[whole->index];
    }
    return NULL;
}

static chm_allocation *new_block(planner *p, size_t bytes, size_t s)
{
    p->blocks[p->block_count] = (chm_allocation){.bytes = (int64_t)bytes, .first = s, .last = s};
    return &p->blocks[p->block_count++];
}

static void add_blocks(planner *p, size_t s)
{
    const chm_step *step = p->program->steps[s];
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++) {
        size_t offset;
        const chm_buffer *whole = storage_of(step->operands[i], &offset);
        if (!whole || p->block_of[whole->index])
            continue;
        chm_allocation *block = i == 0 ? inherited_block(p, s) : NULL;
        if (!block) {
            block = new_block(p, chm_buffer_bytes(whole), s);
            if (i == 0 && step->trail && dies_here(p, s, 1, 1U << 1))
                p->trailer[s] = block;
        }
        block->last = p->last_use[whole->index];
        p->block_of[whole->index] = block;
    }
    if (step->work.scratch_bytes)
        p->scratch[s] = new_block(p, step->work.scratch_bytes, s);
}

/* How far below its input's block a step's output block must start, if `band` lanes run at once:
 * what a band writes must end before anything that it or a later one reads. */
static int64_t lag_for(const chm_step *step, uint32_t band)
{
    size_t output_offset, input_offset, first_read = SIZE_MAX;
    chm_whole(step->operands[0], &output_offset);
    chm_whole(step->operands[1], &input_offset);
    int64_t lag = INT32_MIN, written_end = 0;
    for (uint32_t lane = step->work.lanes; lane-- > 0;) {
        const chm_trail *trail = &step->trail[lane];
        first_read = trail->first_read < first_read ? trail->first_read : first_read;
        if ((int64_t)trail->written_end > written_end)
            written_end = (int64_t)trail->written_end;
        if (lane % band == 0) {
            if (first_read != SIZE_MAX && written_end - (int64_t)first_read > lag)
                lag = written_end - (int64_t)first_read;
            written_end = 0;
        }
    }
    return lag + (int64_t)output_offset - (int64_t)input_offset;
}

/* Threads need several lanes between barriers, which is worth some memory on a long step. */
static uint32_t least_band(const planner *p, const chm_step *step)
{
    enum {
        LONG_STEP = 1 << 22,
        BANDS = 6
    };
    if (!has_threads(p->program) || step->macs < LONG_STEP)
        return 1;
    return chm_min(step->work.lanes, 2 * chm_divide_up(step->work.lanes, 2 * BANDS));
}

static chm_allocation *input_block(const planner *p, const chm_step *step)
{
    size_t offset;
    return p->block_of[chm_whole(step->operands[1], &offset)->index];
}

static int64_t *live_bytes(const planner *p)
{
    int64_t *live = chm_alloc(p->job, p->program->step_count + 1, sizeof *live);
    for (const chm_allocation *block = p->blocks; block < p->blocks + p->block_count; block++) {
        live[block->first] += block->bytes;
        live[block->last + 1] -= block->bytes;
    }
    for (size_t s = 1; s < p->program->step_count; s++)
        live[s] += live[s - 1];
    return live;
}

/* Sets each trailer's lag, notes the step that needs the most memory, and returns how much. */
static int64_t find_peak(planner *p, const int64_t *live)
{
    int64_t peak = -1;
    for (size_t s = 0; s < p->program->step_count; s++) {
        const chm_step *step = p->program->steps[s];
        chm_allocation *output = p->trailer[s];
        int64_t overlap = 0;
        if (output) {
            output->lag = lag_for(step, least_band(p, step));
            overlap = output->bytes - (output->lag > 0 ? output->lag : 0);
            overlap = overlap < 0 ? 0 : overlap;
            overlap = overlap < input_block(p, step)->bytes ? overlap : input_block(p, step)->bytes;
        }
        if (live[s] - overlap > peak) {
            peak = live[s] - overlap;
            p->program->peak = step;
        }
    }
    return peak;
}

/* Packs with trailing allowed in the steps that would otherwise hold more than `threshold`. */
static int64_t pack_trailing_above(planner *p, const int64_t *live, int64_t threshold,
                                   int64_t bound)
{
    for (size_t s = 0; s < p->program->step_count; s++)
        if (p->trailer[s])
            p->trailer[s]->leader =
                live[s] > threshold ? input_block(p, p->program->steps[s]) : NULL;
    return chm_pack(p->job, p->blocks, p->block_count, p->alignment, bound);
}

static int64_t pack(planner *p, bool thorough)
{
    const int64_t *live = live_bytes(p);
    int64_t peak = find_peak(p, live), bound = thorough ? peak + 2 * p->alignment : INT64_MAX;
    /* Trailing costs threads barriers, so first see whether the tight steps alone will do. */
    int64_t sparing = pack_trailing_above(p, live, peak, bound);
    if (!thorough || sparing <= peak + peak / 64)
        return sparing;
    int64_t tight = pack_trailing_above(p, live, -1, bound);
    return tight < sparing ? tight : pack_trailing_above(p, live, peak, bound);
}

/* The most lanes that can run at once, given where the blocks ended up. */
static uint32_t widest_band(const planner *p, size_t s)
{
    const chm_step *step = p->program->steps[s];
    const chm_allocation *output = p->trailer[s], *input = output ? output->leader : NULL;
    if (!input || output->offset + output->bytes <= input->offset ||
        input->offset + input->bytes <= output->offset)
        return step->work.lanes;
    uint32_t least = least_band(p, step);
    for (uint32_t band = step->work.lanes; band > least; band = (band - chm_max(1, band / 8)) & ~1U)
        if (lag_for(step, band) <= input->offset - output->offset)
            return band;
    return least;
}

static size_t place_state(const planner *p)
{
    size_t bytes = 0;
    for (size_t i = 0; i < p->program->buffer_count; i++) {
        chm_buffer *buffer = p->program->buffers[i];
        if (buffer->state) {
            buffer->offset = bytes;
            bytes += (chm_buffer_bytes(buffer) + 15) / 16 * 16;
        }
    }
    return bytes;
}

void chm_plan(chm_program *program, bool thorough)
{
    chm_job *job = chm_job_child(program->job);
    planner p = {
        .job = job,
        .program = program,
        .alignment = has_threads(program) ? 64 : 16,
        .blocks =
            chm_alloc(job, program->buffer_count + program->step_count, sizeof(chm_allocation)),
        .last_use = chm_alloc(job, program->buffer_count, sizeof(size_t)),
        .block_of = chm_alloc(job, program->buffer_count, sizeof(chm_allocation *)),
        .scratch = chm_alloc(job, program->step_count, sizeof(chm_allocation *)),
        .trailer = chm_alloc(job, program->step_count, sizeof(chm_allocation *)),
    };
    find_last_uses(&p);
    for (size_t s = 0; s < program->step_count; s++)
        add_blocks(&p, s);
    program->state_bytes = place_state(&p);
    size_t base = (program->state_bytes + p.alignment - 1) / p.alignment * p.alignment;
    program->data_bytes = base + (size_t)pack(&p, thorough);

    for (size_t i = 0; i < program->buffer_count; i++)
        if (p.block_of[i])
            program->buffers[i]->offset = base + (size_t)p.block_of[i]->offset;
    for (size_t s = 0; s < program->step_count; s++) {
        program->steps[s]->scratch_offset = p.scratch[s] ? base + (size_t)p.scratch[s]->offset : 0;
        program->steps[s]->band = widest_band(&p, s);
    }
    chm_job_free(job);
}
