#include "lib/compiler/schedule/strips.h"

#include "lib/compiler/schedule/loops.h"
#include "lib/compiler/schedule/price.h"

#include <math.h>

enum {
    MOST_TRIPS = 2048 /* that are tried; more would save next to nothing */
};

typedef struct chm_option {
    size_t first; /* instruction */
    int64_t scale;
    bool lean;
    chm_price price; /* with the tensors around it */
} chm_option;

/* All that the search knows of one instruction. */
typedef struct entry {
    size_t first_stage;
    uint32_t runs; /* the trips of the loop around it, or 1 */
    int64_t born;  /* bytes of the tensors that are first used here or earlier */
    int64_t dead;  /* and of those that were last used earlier */
    int64_t needed;
    int64_t needed_apart;
    chm_option *options; /* that end here */
    size_t option_count;
} entry;

struct chm_menu {
    const chm_program *program;
    const chm_use *uses;
    chm_stage *stages;
    entry *entries; /* and one past the last */
};

static void list_instructions(chm_job *job, chm_menu *menu)
{
    const chm_program *program = menu->program;
    size_t count = 0, loop_end = 0;
    uint32_t trips = 1;
    for (size_t s = 0; s < program->instruction_count; s++) {
        const chm_instruction *instruction = program->instructions[s];
        entry *e = &menu->entries[s];
        *e = (entry){.first_stage = count,
                     .runs = s < loop_end ? trips : 1,
                     .needed = instruction->needed,
                     .needed_apart = instruction->needed_apart};
        if (instruction->op == CHM_OP_LOOP) {
            trips = ((const chm_loop_params *)instruction->params)->trips;
            loop_end = chm_last_of_loop(program, s) + 1;
        }
        chm_stage stages[CHM_MOST_RUNS];
        for (size_t i = 0, n = chm_stages_of(instruction, stages); i < n; i++) {
            menu->stages = chm_grow(job, menu->stages, count, sizeof *stages);
            menu->stages[count++] = stages[i];
        }
    }
    menu->entries[program->instruction_count].first_stage = count;
}

static void sum_tensors(const chm_menu *menu)
{
    const chm_program *program = menu->program;
    for (size_t i = 0; i < program->buffer_count; i++) {
        const chm_use *use = &menu->uses[i];
        if (chm_is_planned(program->buffers[i]) && use->first <= use->last) {
            menu->entries[use->first].born += (int64_t)chm_buffer_bytes(program->buffers[i]);
            menu->entries[use->last + 1].dead += (int64_t)chm_buffer_bytes(program->buffers[i]);
        }
    }
    for (size_t s = 1; s < program->instruction_count; s++) {
        menu->entries[s].born += menu->entries[s - 1].born;
        menu->entries[s].dead += menu->entries[s - 1].dead;
    }
}

static bool connect_run(const chm_menu *menu, size_t first, size_t last, chm_pipeline *p)
{
    size_t stage = menu->entries[first].first_stage;
    return chm_connect(p, menu->uses, first, last, menu->stages + stage,
                       menu->entries[last + 1].first_stage - stage);
}

/* Keeps an option unless one for the same instructions, from `rivals` on, is as good in both ways.
 */
static void offer(chm_job *job, entry *end, size_t rivals, chm_option option)
{
    size_t kept = rivals;
    for (size_t i = rivals; i < end->option_count; i++)
        if (end->options[i].price.bytes <= option.price.bytes &&
            end->options[i].price.work <= option.price.work)
            return;
    for (size_t i = rivals; i < end->option_count; i++)
        if (end->options[i].price.bytes < option.price.bytes ||
            end->options[i].price.work < option.price.work)
            end->options[kept++] = end->options[i];
    end->options = chm_grow(job, end->options, kept, sizeof option);
    end->options[kept] = option;
    end->option_count = kept + 1;
}

static void offer_scale(chm_job *job, const chm_menu *menu, chm_pipeline *p, size_t rivals,
                        int64_t scale)
{
    entry *end = &menu->entries[p->last];
    for (int lean = 0; lean < 2; lean++) {
        chm_option option = {p->first, scale, lean, {0}};
        chm_time_pipeline(p, scale, lean);
        if (!chm_price_pipeline(p, menu->program->target, end->runs, &option.price))
            continue;
        option.price.bytes += end->born - menu->entries[p->first].dead;
        offer(job, end, rivals, option);
    }
}

/* Scales of 1, 2, 3, 4, 6, 8, 12 and so on fill kernels' tiles. Each is also tried cut down to what
 * leaves the least over on the last trip. */
static void offer_scales(chm_job *job, const chm_menu *menu, chm_pipeline *p)
{
    size_t rivals = menu->entries[p->last].option_count;
    const chm_station *last = &p->stations[p->count - 1];
    int64_t trips = 0;
    for (const chm_station *station = p->stations; station <= last; station++)
        if (station->stage->units > trips * station->rate)
            trips = (station->stage->units + station->rate - 1) / station->rate;
    for (int64_t scale = 1; scale < trips;
         scale += scale & (scale - 1) ? scale / 3 : (scale + 1) / 2) {
        int64_t fewer = (trips + scale - 1) / scale, even = (trips + fewer - 1) / fewer;
        if (fewer > MOST_TRIPS)
            continue;
        offer_scale(job, menu, p, rivals, scale);
        if (even != scale)
            offer_scale(job, menu, p, rivals, even);
    }
}

const chm_menu *chm_menu_of(chm_job *job, chm_program *program)
{
    chm_plan(program, false);
    chm_menu *menu = chm_alloc(job, 1, sizeof *menu);
    menu->program = program;
    menu->uses = chm_find_uses(job, program);
    menu->entries = chm_alloc(job, program->instruction_count + 1, sizeof *menu->entries);
    list_instructions(job, menu);
    sum_tensors(menu);
    chm_pipeline *p = chm_alloc(job, 1, sizeof *p);
    for (size_t last = 0; last < program->instruction_count; last++) {
        size_t end = menu->entries[last + 1].first_stage;
        for (size_t first = last + 1; first-- > 0;) {
            size_t stage = menu->entries[first].first_stage;
            if (stage == menu->entries[first + 1].first_stage || end - stage > CHM_MOST_STAGES)
                break;
            if (connect_run(menu, first, last, p))
                offer_scales(job, menu, p);
        }
    }
    chm_release(p);
    return menu;
}

chm_schedule chm_choose_strips(chm_job *job, const chm_menu *menu, int64_t budget, bool wary)
{
    size_t count = menu->program->instruction_count;
    const chm_option **ending = chm_alloc(job, count, sizeof *ending);
    /* For the first s instructions. */
    chm_price *best = chm_alloc(job, count + 1, sizeof *best);
    for (size_t s = 0; s < count; s++) {
        const entry *e = &menu->entries[s];
        chm_price own = {wary ? e->needed_apart : e->needed, 0};
        double least = own.bytes <= budget ? best[s].work : INFINITY;
        for (const chm_option *o = e->options; o && o < e->options + e->option_count; o++) {
            if (o->price.bytes <= budget && best[o->first].work + o->price.work < least) {
                least = best[o->first].work + o->price.work;
                own = o->price;
                ending[s] = o;
            }
        }
        int64_t before = best[ending[s] ? ending[s]->first : s].bytes;
        best[s + 1] = (chm_price){own.bytes > before ? own.bytes : before, least};
    }
    /* Forget what ends inside a pipeline that was chosen. */
    for (size_t s = count, first = count; s-- > 0;) {
        if (s >= first)
            ending[s] = NULL;
        else if (ending[s])
            first = ending[s]->first;
    }
    chm_price all = best[count];
    chm_release(best);
    return (chm_schedule){menu, isfinite(all.work) ? ending : NULL, all.bytes, all.work};
}

/* `lasts` has the end of the pipeline that starts at each instruction, or that instruction. */
static void append_all(chm_program *result, const chm_schedule *schedule, const size_t *lasts)
{
    const chm_program *program = schedule->menu->program;
    size_t end = program->instruction_count;
    chm_pipeline *p = chm_alloc(result->job, 1, sizeof *p);
    for (size_t s = 0, loop = 0, loop_last = end; s < end; s = lasts[s] + 1) {
        chm_instruction *instruction = program->instructions[s];
        const chm_option *option = schedule->ending[lasts[s]];
        if (option) {
            connect_run(schedule->menu, s, lasts[s], p);
            chm_time_pipeline(p, option->scale, option->lean);
            chm_emit_pipeline(result, p);
        } else if (instruction->op == CHM_OP_LOOP) {
            const chm_loop_params *params = instruction->params;
            loop = chm_open_loop(result, instruction, params->trips);
            loop_last = chm_last_of_loop(program, s);
        } else {
            chm_append_instruction(result, instruction);
        }
        if (lasts[s] == loop_last)
            chm_close_loop(result, loop);
    }
    chm_release(p);
}

chm_program *chm_apply_strips(chm_job *job, const chm_schedule *schedule)
{
    const chm_program *program = schedule->menu->program;
    size_t *lasts = chm_alloc(job, program->instruction_count, sizeof *lasts);
    for (size_t s = 0; s < program->instruction_count; s++) {
        lasts[s] = s;
        if (schedule->ending[s])
            lasts[schedule->ending[s]->first] = s;
    }
    chm_program *result = chm_program_like(job, program);
    append_all(result, schedule, lasts);
    return result;
}
