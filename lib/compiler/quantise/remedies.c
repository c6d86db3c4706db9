/* Each layer is probed alone, at each rung of its ladder, in a graph that otherwise has 16-bit
 * activations. A probe resumes from that graph's activations just before the layer. */
#include "lib/compiler/quantise/remedies.h"

#include "lib/compiler/quantise/noise.h"

#include <stdlib.h>

enum {
    BASE_BITS = 16,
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
} ladder;

typedef struct prober {
    chm_job *job;
    chm_trials *trials;
    chm_program *base;
    chm_checkpoint checkpoint;
    ladder *ladders;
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

static void set_up_ladders(prober *p, chm_node_list layers, int widest)
{
    const size_t *first = first_writers(p->job, p->base);
    const double *times = node_times(p->base);
    p->ladders = chm_alloc(p->job, layers.count, sizeof *p->ladders);
    for (size_t i = 0; i < layers.count; i++) {
        chm_node *node = layers.nodes[i];
        ladder *l = &p->ladders[i];
        *l = (ladder){.node = node, .layer = i, .start = first[node->outputs[0]->id]};
        for (size_t k = 0; k < node->input_count; k++)
            if (node->inputs[k] && node->inputs[k]->producer &&
                first[node->inputs[k]->id] < l->start)
                l->start = first[node->inputs[k]->id];
        int widths[CHM_MAX_RUNGS];
        for (size_t k = 0, count = chm_ladder_of(node, widths); k < count && widths[k] <= widest;
             k++)
            l->rungs[l->count++] = (rung){widths[k], 0, times[node->outputs[0]->id]};
    }
    qsort(p->ladders, layers.count, sizeof *p->ladders, by_start);
}

/* Runs the base, and returns its SNR. */
static double set_up_base(prober *p, chm_node_list layers)
{
    const double probe_macs = 6e9, most_samples = 64;
    for (size_t i = 0; i < layers.count; i++)
        layers.nodes[i]->bits = BASE_BITS;
    p->base = chm_trial_program(p->trials);
    chm_pin_latest_program(p->trials->cache);
    double samples = fmin(probe_macs / ((double)p->trials->graph->source_macs + 1),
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

static rung *rung_at(ladder *l, int bits)
{
    for (size_t k = 0; k < l->count; k++)
        if (l->rungs[k].bits == bits)
            return &l->rungs[k];
    return NULL;
}

static double harm_of(const chm_trials *trials, chm_noise noise)
{
    return trials->graph->output_count == 1 ? chm_steadiest_noise(noise)
                                            : noise.outputs + noise.logits;
}

/* Probes neighbouring ladders together, and shares out the noise between them. */
static void probe(prober *p, ladder *ladders, size_t count, int bits)
{
    double probed = 0;
    for (ladder *l = ladders; l < ladders + count; l++) {
        l->node->bits = rung_at(l, bits) ? bits : BASE_BITS;
        probed += l->node->bits == bits;
    }
    if (probed == 0)
        return;
    chm_program *program = chm_trial_program(p->trials);
    float *got = chm_resume_trials(p->trials, program, &p->checkpoint);
    chm_noise noise =
        chm_trial_noise(p->trials, p->checkpoint.results, got, 0, p->checkpoint.count);
    const double *times = node_times(program);
    for (ladder *l = ladders; l < ladders + count; l++) {
        if (l->node->bits == bits)
            *rung_at(l, bits) =
                (rung){bits, harm_of(p->trials, noise) / probed, times[l->node->outputs[0]->id]};
        l->node->bits = BASE_BITS;
    }
    chm_release(got);
    chm_job_free(program->job);
}

/* Probes find how far a rung is from the base, which has noise of its own: that of its int8
 * weights, found by the probe at 32 bits. The rung at 8 has the same weights; any other has its
 * own. */
static void count_from_exact(ladder *l)
{
    const rung *widest = rung_at(l, 32);
    const double base = widest ? widest->noise : 0;
    for (rung *r = l->rungs; r < l->rungs + l->count; r++) {
        if (r->bits == 8 || r->bits == BASE_BITS)
            r->noise += base;
        else
            r->noise = r->bits == 32 ? 0 : fmax(r->noise - base, r->noise / 4);
    }
}

/* Each remedy goes to the rung that is the best value from the last. */
static void add_remedies(const ladder *l, chm_remedies *remedies)
{
    /* Wider results mostly need a conversion somewhere, which is no layer's own instruction. */
    const double conversion = (double)chm_count(l->node->outputs[0]) *
                              chm_speed_of(CHM_OP_CONVERT, 2, false)->element / 1000;
    double worth = INFINITY;
    for (size_t at = 0; at + 1 < l->count;) {
        chm_remedy best = {0};
        for (size_t from = at, k = from + 1; k < l->count; k++) {
            const rung *low = &l->rungs[from], *high = &l->rungs[k];
            chm_remedy r = {l->layer, low->bits, high->bits, fmax(low->noise - high->noise, 0),
                            .time = fmax(high->time - low->time, 0) + conversion};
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
    prober p = {.job = chm_job_child(job), .trials = trials};
    /* Weights are not worth probing when 16-bit activations alone clear the aim by far. */
    set_up_ladders(&p, layers, set_up_base(&p, layers) > aim + 6 ? BASE_BITS : 32);
    for (size_t first = 0; first < layers.count; first += group) {
        size_t count = first + group < layers.count ? group : layers.count - first;
        for (size_t i = 0; i < p.checkpoint.count && !trials->graph->state_count; i++)
            chm_machine_run_to(p.checkpoint.machines[i], p.ladders[first].start);
        for (int bits = 8; bits <= 32; bits++)
            if (bits != BASE_BITS)
                probe(&p, p.ladders + first, count, bits);
        chm_tell_progress(options, "measuring layers", first + count, layers.count);
    }
    chm_remedies remedies = {chm_alloc(job, CHM_MAX_RUNGS * layers.count, sizeof(chm_remedy)), 0};
    for (size_t i = 0; i < layers.count; i++) {
        count_from_exact(&p.ladders[i]);
        add_remedies(&p.ladders[i], &remedies);
    }
    qsort(remedies.items, remedies.count, sizeof *remedies.items, by_worth);
    chm_release((void *)p.checkpoint.results);
    chm_job_free(p.base->job);
    chm_job_free(p.job);
    chm_forget_lowerings(trials);
    return remedies;
}
