/* Each layer is probed alone, at each rung of its ladder, in a base graph that is all but exact. A
 * probe resumes from the base's activations just before the layer. */
#include "lib/compiler/quantise/remedies.h"

#include "lib/compiler/quantise/noise.h"

#include <stdlib.h>

enum {
    MOST_CHECKPOINT_BYTES = 64 << 20
};

typedef struct rung {
    int bits;
    double noise; /* that the layer adds to the results */
    double time;  /* of its own instructions */
} rung;

typedef struct ladder {
    chm_node *node;
    size_t layer;
    size_t start; /* the first instruction of the base that the layer's width can change */
    rung rungs[CHM_MAX_RUNGS];
    size_t count;
    size_t base; /* the rung that it has in the base */
} ladder;

typedef struct prober {
    chm_job *job;
    chm_trials *trials;
    chm_program *base;
    chm_checkpoint checkpoint;
    ladder *ladders;
    size_t count;
    double aim;      /* noise over signal */
    bool clears;     /* the base is so far past the aim that nothing above it matters */
    chm_noise total; /* of all probes */
} prober;

/* By the id of each node's first output. */
static double *node_times(const chm_program *program)
{
    double *times = chm_alloc(program->job, program->graph->tensor_count, sizeof *times);
    for (size_t i = 0; i < program->instruction_count; i++) {
        const chm_instruction *instruction = program->instructions[i];
        if (instruction->node)
            times[instruction->node->outputs[0]->id] += chm_instruction_time(instruction);
    }
    return times;
}

/* By id: the first instruction that writes a tensor, or one that it is only moved from. */
static size_t *first_writers(chm_job *job, const chm_program *program)
{
    size_t *first = chm_alloc(job, program->graph->tensor_count, sizeof *first), next = 0;
    for (const chm_node *node = program->graph->first; node; node = node->next) {
        size_t position = next;
        while (next < program->instruction_count && program->instructions[next]->node == node)
            next++;
        bool passes_on = chm_moves_data(node) || chm_is_unary(node, CHM_IDENTITY);
        for (size_t i = 0; passes_on && i < chm_data_inputs(node); i++)
            if (!node->inputs[i]->data && first[node->inputs[i]->id] < position)
                position = first[node->inputs[i]->id];
        for (size_t i = 0; i < node->output_count; i++)
            first[node->outputs[i]->id] = position;
    }
    return first;
}

static int by_start(const void *a, const void *b)
{
    const ladder *x = a, *y = b;
    if (x->start != y->start)
        return x->start > y->start ? 1 : -1;
    return (x->layer > y->layer) - (x->layer < y->layer);
}

static void set_up_ladder(ladder *l)
{
    int widths[CHM_MAX_RUNGS];
    l->count = chm_ladder_of(l->node, widths);
    for (size_t k = 0; k < l->count; k++)
        l->rungs[k].bits = widths[k];
}

/* The top rung, unless that is too slow. Then a product gets the one below, if its weights are not
 * int8 there. */
static void choose_base(const prober *p, double most_time)
{
    double time = 0;
    for (const ladder *l = p->ladders; l < p->ladders + p->count; l++)
        time += l->rungs[l->count - 1].time;
    for (ladder *l = p->ladders; l < p->ladders + p->count; l++) {
        bool keeps_weights = !chm_traits_of(l->node)->weighted || l->rungs[l->count - 2].bits > 16;
        l->base = l->count - 1 - (time > most_time && chm_node_macs(l->node) && keeps_weights);
        l->node->bits = l->rungs[l->base].bits;
    }
}

static rung *rung_at(ladder *l, int bits)
{
    for (size_t k = 0; k < l->count; k++)
        if (l->rungs[k].bits == bits)
            return &l->rungs[k];
    return NULL;
}

/* A layer is priced among neighbours of about its own width, which is how it is likely to end up.
 */
static void price_rungs(const prober *p, int bits)
{
    bool any = false;
    for (ladder *l = p->ladders; l < p->ladders + p->count; l++) {
        any |= rung_at(l, bits) != NULL;
        l->node->bits = rung_at(l, bits) ? bits : 16;
    }
    if (!any)
        return;
    chm_program *program = chm_trial_program(p->trials);
    const double *times = node_times(program);
    for (ladder *l = p->ladders; l < p->ladders + p->count; l++)
        if (rung_at(l, bits))
            rung_at(l, bits)->time = times[l->node->outputs[0]->id];
    chm_job_free(program->job);
    chm_forget_lowerings(p->trials);
}

static void sort_by_start(const prober *p)
{
    const size_t *first = first_writers(p->job, p->base);
    for (ladder *l = p->ladders; l < p->ladders + p->count; l++) {
        l->start = first[l->node->outputs[0]->id];
        for (size_t k = 0; k < l->node->input_count; k++) {
            const chm_tensor *input = l->node->inputs[k];
            if (input && input->producer && first[input->id] < l->start)
                l->start = first[input->id];
        }
    }
    qsort(p->ladders, p->count, sizeof *p->ladders, by_start);
}

/* Runs the base on as many samples as so many probes can afford, and returns its SNR. */
static double set_up_base(prober *p, double probes)
{
    const double nanoseconds = 8e9, most_samples = 64, fewest_wanted = 8;
    choose_base(p, nanoseconds / probes / fewest_wanted);
    p->base = chm_trial_program(p->trials);
    chm_pin_latest_program(p->trials->cache);
    double samples = fmin(nanoseconds / (probes * chm_program_time(p->base) + 1),
                          MOST_CHECKPOINT_BYTES / ((double)chm_machine_bytes(p->base) + 1));
    size_t count = (size_t)fmax(1, fmin(fmin(samples, most_samples), (double)p->trials->choosing));
    chm_checkpoint *c = &p->checkpoint;
    *c = (chm_checkpoint){chm_alloc(p->job, count, sizeof(chm_machine *)), count,
                          chm_run_trials(p->trials, p->base, 0, count)};
    for (size_t i = 0; i < count; i++) {
        c->machines[i] = chm_machine_new(p->job, p->base);
        chm_machine_start(c->machines[i], (const double *const *)p->trials->inputs[i]);
    }
    chm_noise noise = chm_trial_noise(p->trials, p->trials->expected, c->results, 0, count);
    return chm_decibels(fmax(noise.outputs, noise.logits));
}

static double harm_of(const chm_trials *trials, chm_noise noise)
{
    return trials->graph->output_count == 1 ? chm_steadiest_noise(noise)
                                            : noise.outputs + noise.logits;
}

/* Outside products, 16 bits harm a node some 40 dB less than 8, unless 8 wreck it. */
static bool worth_probing(const prober *p, const ladder *l, int bits)
{
    const int base = l->rungs[l->base].bits;
    if (bits >= base)
        return bits > base && !p->clears;
    return bits == 8 || chm_node_macs(l->node) || l->rungs[0].noise > 10 * p->aim;
}

/* Probes neighbouring ladders together, and shares out the noise between them. A rung above the
 * base differs from it by noise that it does not have. */
static void probe(prober *p, ladder *ladders, size_t count, int bits)
{
    double probed = 0;
    for (ladder *l = ladders; l < ladders + count; l++) {
        if (rung_at(l, bits) && worth_probing(p, l, bits)) {
            l->node->bits = bits;
            probed++;
        } else if (rung_at(l, bits) && bits < l->node->bits) {
            rung_at(l, bits)->noise = l->rungs[0].noise * 1e-4;
        }
    }
    if (probed == 0)
        return;
    chm_program *program = chm_trial_program(p->trials);
    float *got = chm_resume_trials(p->trials, program, &p->checkpoint);
    chm_noise noise =
        chm_trial_noise(p->trials, p->checkpoint.results, got, 0, p->checkpoint.count);
    const double harm = harm_of(p->trials, noise) / probed;
    p->total.outputs += noise.outputs;
    p->total.logits += noise.logits;
    for (ladder *l = ladders; l < ladders + count; l++) {
        const int base = l->rungs[l->base].bits;
        if (l->node->bits != base)
            rung_at(l, bits)->noise = bits < base ? harm : -harm;
        l->node->bits = base;
    }
    chm_release(got);
    chm_job_free(program->job);
}

/* Widening one of a tensor's several readers leaves the others a conversion to pay for. */
static double conversion_time(const chm_node *node)
{
    double elements = 0;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->producer && node->inputs[i]->reader_count > 1)
            elements += (double)chm_count(node->inputs[i]);
    return elements * chm_speed_of(CHM_OP_CONVERT, 2, false)->element / 1000;
}

/* Each remedy goes to the rung that is the best value from the last. */
static void add_remedies(const ladder *l, chm_remedies *remedies)
{
    /* Nothing is free: wider tensors take more of the cache. */
    const double bit_time = 2 + 0.002 * (double)chm_count(l->node->outputs[0]);
    double worth = INFINITY;
    for (size_t at = 0; at + 1 < l->count;) {
        chm_remedy best = {0};
        for (size_t from = at, k = from + 1; k < l->count; k++) {
            const rung *low = &l->rungs[from], *high = &l->rungs[k];
            chm_remedy r = {l->layer, low->bits, high->bits, fmax(low->noise - high->noise, 0),
                            .time = fmax(high->time - low->time, 0) +
                                    bit_time * (high->bits - low->bits)};
            r.time += from == 0 ? conversion_time(l->node) / 2 : 0;
            if (!best.to || r.gain / r.time > best.gain / best.time) {
                best = r;
                at = k;
            }
        }
        worth = fmin(worth, best.gain / best.time);
        best.worth = worth;
        remedies->items[remedies->count++] = best;
    }
}

static int by_worth(const void *a, const void *b)
{
    const chm_remedy *x = a, *y = b;
    if (x->worth != y->worth)
        return x->worth < y->worth ? 1 : -1;
    return x->layer != y->layer ? (x->layer > y->layer ? 1 : -1) : x->to - y->to;
}

chm_remedies chm_find_remedies(chm_job *job, chm_trials *trials, chm_node_list layers, double aim,
                               const chm_compile_options *options)
{
    /* Each probe goes over the whole graph, so in a very deep one it takes several layers. */
    const double probes = fmin(400, fmax(8, 6e4 / (double)layers.count));
    const size_t group = (size_t)ceil((double)layers.count / probes);
    prober p = {.job = chm_job_child(job), .trials = trials, .aim = pow(10, -aim / 10)};
    p.ladders = chm_alloc(p.job, layers.count, sizeof *p.ladders);
    for (; p.count < layers.count; p.count++) {
        p.ladders[p.count] = (ladder){.node = layers.nodes[p.count], .layer = p.count};
        set_up_ladder(&p.ladders[p.count]);
    }
    for (int bits = 8; bits <= 32; bits++)
        price_rungs(&p, bits);
    p.clears = set_up_base(&p, fmin(probes, (double)layers.count)) > aim + 10;
    sort_by_start(&p);
    for (size_t first = 0; first < layers.count; first += group) {
        size_t count = first + group < layers.count ? group : layers.count - first;
        for (size_t i = 0; i < p.checkpoint.count && !trials->graph->state_count; i++)
            chm_machine_run_to(p.checkpoint.machines[i], p.ladders[first].start);
        for (int bits = 8; bits <= 32; bits++)
            probe(&p, p.ladders + first, count, bits);
        chm_tell_progress(options, "measuring layers", first + count, layers.count);
    }
    chm_remedies remedies = {chm_alloc(job, CHM_MAX_RUNGS * layers.count, sizeof(chm_remedy)), 0,
                             p.total.logits > 0 ? p.total.outputs / p.total.logits : 0};
    for (size_t i = 0; i < layers.count; i++) {
        add_remedies(&p.ladders[i], &remedies);
    }
    qsort(remedies.items, remedies.count, sizeof *remedies.items, by_worth);
    chm_release((void *)p.checkpoint.results);
    chm_job_free(p.base->job);
    chm_job_free(p.job);
    chm_forget_lowerings(trials);
    return remedies;
}
