/* The memory plan: turns buffers into blocks with lifetimes, lets outputs take over or trail their
 * inputs, and has the blocks packed. */
#include "lib/compiler/program/pack.h"
#include "lib/compiler/program/program.h"

typedef struct planner {
    chm_job *job;
    chm_program *program;
    int64_t alignment;
    chm_allocation *blocks;
    size_t block_count;
    const chm_use *uses;       /* by buffer index, for buffers with storage */
    chm_allocation **block_of; /* likewise */
    chm_allocation **scratch;  /* by instruction */
    chm_allocation *
        *trailer; /* by instruction: its output's block, if that may trail its input's */
} planner;

/* The storage of an operand, if the planner is to place it. */
static chm_buffer *storage_of(chm_buffer *operand, size_t *offset)
{
    chm_buffer *whole = operand ? chm_whole(operand, offset) : NULL;
    return whole && chm_is_planned(whole) ? whole : NULL;
}

/* Whether the instruction is the last to use operand i's storage, and uses it only as operands in
 * `mask`, all of the same extent. */
static bool dies_here(const planner *p, size_t s, size_t i, unsigned mask)
{
    const chm_instruction *instruction = p->program->instructions[s];
    size_t offset, other_offset;
    const chm_buffer *whole = storage_of(instruction->operands[i], &offset);
    if (!whole || p->uses[whole->index].last != s || !p->block_of[whole->index])
        return false;
    for (size_t k = 0; k < CHM_MAX_OPERANDS; k++)
        if (storage_of(instruction->operands[k], &other_offset) == whole &&
            (!(mask >> k & 1) || other_offset != offset ||
             chm_buffer_bytes(instruction->operands[k]) !=
                 chm_buffer_bytes(instruction->operands[i])))
            return false;
    return true;
}

/* The block of an input that the instruction's output can simply overwrite. */
static chm_allocation *inherited_block(const planner *p, size_t s)
{
    const chm_instruction *instruction = p->program->instructions[s];
    size_t bytes = chm_buffer_bytes(instruction->operands[0]), offset;
    if (chm_buffer_bytes(chm_whole(instruction->operands[0], &offset)) != bytes)
        return NULL;
    for (size_t i = instruction->outputs; i < CHM_MAX_OPERANDS; i++) {
        if (!(instruction->in_place >> i & 1) || !dies_here(p, s, i, instruction->in_place))
            continue;
        const chm_buffer *whole = chm_whole(instruction->operands[i], &offset);
        if (chm_buffer_bytes(instruction->operands[i]) == bytes && chm_buffer_bytes(whole) == bytes)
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
    const chm_instruction *instruction = p->program->instructions[s];
    for (size_t i = 0; i < CHM_MAX_OPERANDS; i++) {
        size_t offset;
        const chm_buffer *whole = storage_of(instruction->operands[i], &offset);
        if (!whole || p->block_of[whole->index])
            continue;
        size_t first = p->uses[whole->index].first;
        chm_allocation *block = i == 0 && first == s ? inherited_block(p, s) : NULL;
        if (!block) {
            block = new_block(p, chm_buffer_bytes(whole), first);
            if (i == 0 && instruction->trail && dies_here(p, s, 1, 1U << 1))
                p->trailer[s] = block;
        }
        block->last = p->uses[whole->index].last;
        p->block_of[whole->index] = block;
    }
    if (instruction->work.scratch_bytes)
        p->scratch[s] = new_block(p, instruction->work.scratch_bytes, s);
}

/* How far below its input's block an instruction's output block must start, if `wave` lanes run at
 * once: what a wave writes must end before anything that it or a later one reads. */
static int64_t lag_for(const chm_instruction *instruction, uint32_t wave)
{
    size_t output_offset, input_offset, first_read = SIZE_MAX;
    chm_whole(instruction->operands[0], &output_offset);
    chm_whole(instruction->operands[1], &input_offset);
    int64_t lag = INT32_MIN, written_end = 0;
    for (uint32_t lane = instruction->work.lanes; lane-- > 0;) {
        const chm_trail *trail = &instruction->trail[lane];
        first_read = trail->first_read < first_read ? trail->first_read : first_read;
        if ((int64_t)trail->written_end > written_end)
            written_end = (int64_t)trail->written_end;
        if (lane % wave == 0) {
            if (first_read != SIZE_MAX && written_end - (int64_t)first_read > lag)
                lag = written_end - (int64_t)first_read;
            written_end = 0;
        }
    }
    return lag + (int64_t)output_offset - (int64_t)input_offset;
}

/* Threads need several lanes between barriers, which is worth some memory on a long instruction. */
static uint32_t least_wave(const planner *p, const chm_instruction *instruction)
{
    enum {
        LONG_INSTRUCTION = 1 << 22,
        WAVES = 6
    };
    if (!p->program->target->threads || instruction->macs < LONG_INSTRUCTION)
        return 1;
    return chm_min(instruction->work.lanes, 2 * chm_divide_up(instruction->work.lanes, 2 * WAVES));
}

static chm_allocation *input_block(const planner *p, const chm_instruction *instruction)
{
    size_t offset;
    return p->block_of[chm_whole(instruction->operands[1], &offset)->index];
}

static void overlap_loops(const planner *p)
{
    for (size_t s = 0; s < p->program->instruction_count; s++) {
        const chm_overlap *overlap = &p->program->instructions[s]->overlap;
        if (overlap->output) {
            p->block_of[overlap->output->index]->leader = p->block_of[overlap->input->index];
            p->block_of[overlap->output->index]->lag = overlap->lag;
        }
    }
}

static int64_t *live_bytes(const planner *p)
{
    int64_t *live = chm_alloc(p->job, p->program->instruction_count + 1, sizeof *live);
    for (const chm_allocation *block = p->blocks; block < p->blocks + p->block_count; block++) {
        live[block->first] += block->bytes;
        live[block->last + 1] -= block->bytes;
    }
    for (size_t s = 0; s < p->program->instruction_count; s++) {
        const chm_overlap *overlap = &p->program->instructions[s]->overlap;
        if (overlap->output) {
            live[s] -= chm_shared_bytes(overlap);
            live[chm_last_of_loop(p->program, s) + 1] += chm_shared_bytes(overlap);
        }
    }
    for (size_t s = 1; s < p->program->instruction_count; s++)
        live[s] += live[s - 1];
    return live;
}

/* Sets each trailer's lag, notes the instruction that needs the most memory, and returns how much.
 */
static int64_t find_peak(planner *p, const int64_t *live)
{
    int64_t peak = -1;
    for (size_t s = 0; s < p->program->instruction_count; s++) {
        chm_instruction *instruction = p->program->instructions[s];
        chm_allocation *output = p->trailer[s];
        int64_t overlap = 0;
        if (output) {
            output->lag = lag_for(instruction, least_wave(p, instruction));
            overlap = output->bytes - (output->lag > 0 ? output->lag : 0);
            overlap = overlap < 0 ? 0 : overlap;
            overlap = overlap < input_block(p, instruction)->bytes
                          ? overlap
                          : input_block(p, instruction)->bytes;
        }
        instruction->needed = live[s] - overlap;
        instruction->needed_apart = live[s];
        if (live[s] - overlap > peak) {
            peak = live[s] - overlap;
            p->program->peak = instruction;
        }
    }
    return peak;
}

/* Packs with trailing allowed in the instructions that would otherwise hold more than `threshold`.
 */
static int64_t pack_trailing_above(planner *p, const int64_t *live, int64_t threshold,
                                   int64_t bound)
{
    for (size_t s = 0; s < p->program->instruction_count; s++)
        if (p->trailer[s])
            p->trailer[s]->leader =
                live[s] > threshold ? input_block(p, p->program->instructions[s]) : NULL;
    return chm_pack(p->job, p->blocks, p->block_count, p->alignment, bound);
}

static int64_t pack_blocks(planner *p, bool thorough)
{
    const int64_t *live = live_bytes(p);
    int64_t peak = find_peak(p, live), bound = thorough ? peak + 2 * p->alignment : INT64_MAX;
    /* Trailing costs threads barriers, so first see whether the tight instructions alone will do.
     */
    int64_t sparing = pack_trailing_above(p, live, peak, bound);
    if (!thorough || sparing <= peak + peak / 64)
        return sparing;
    int64_t tight = pack_trailing_above(p, live, -1, bound);
    return tight < sparing ? tight : pack_trailing_above(p, live, peak, bound);
}

/* The most lanes that can run at once, given where the blocks ended up. */
static uint32_t widest_wave(const planner *p, size_t s)
{
    const chm_instruction *instruction = p->program->instructions[s];
    const chm_allocation *output = p->trailer[s], *input = output ? output->leader : NULL;
    if (!input || output->offset + output->bytes <= input->offset ||
        input->offset + input->bytes <= output->offset)
        return instruction->work.lanes;
    uint32_t least = least_wave(p, instruction);
    for (uint32_t wave = instruction->work.lanes; wave > least;
         wave = (wave - chm_max(1, wave / 8)) & ~1U)
        if (lag_for(instruction, wave) <= input->offset - output->offset)
            return wave;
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
        .alignment = program->target->alignment,
        .blocks = chm_alloc(job, program->buffer_count + program->instruction_count,
                            sizeof(chm_allocation)),
        .uses = chm_find_uses(job, program),
        .block_of = chm_alloc(job, program->buffer_count, sizeof(chm_allocation *)),
        .scratch = chm_alloc(job, program->instruction_count, sizeof(chm_allocation *)),
        .trailer = chm_alloc(job, program->instruction_count, sizeof(chm_allocation *)),
    };
    for (size_t s = 0; s < program->instruction_count; s++)
        add_blocks(&p, s);
    overlap_loops(&p);
    program->state_bytes = place_state(&p);
    size_t base = (program->state_bytes + p.alignment - 1) / p.alignment * p.alignment;
    program->data_bytes = base + (size_t)pack_blocks(&p, thorough);

    for (size_t i = 0; i < program->buffer_count; i++)
        if (p.block_of[i])
            program->buffers[i]->offset = base + (size_t)p.block_of[i]->offset;
    for (size_t s = 0; s < program->instruction_count; s++) {
        program->instructions[s]->scratch_offset =
            p.scratch[s] ? base + (size_t)p.scratch[s]->offset : 0;
        program->instructions[s]->wave = widest_wave(&p, s);
    }
    chm_job_free(job);
}
