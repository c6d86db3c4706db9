/* No fixed-point format holds both scores and minus infinity. So each mask gets a bound: a power of
 * two far enough below all that its scores' format holds to select as surely, and near enough to
 * leave them most of 32 bits. */
#include "lib/compiler/ir/build.h"
#include "lib/compiler/passes/masks/nodes.h"
#include "lib/compiler/passes/masks/regions.h"
#include "lib/compiler/passes/passes.h"
#include "lib/compiler/quantise/ranges.h"

static const double score_margin = 256; /* times the largest score */
static const double vanishing = 256;    /* an exponent at which nothing is left */
static const double absorbing = 1e8;    /* added to a float32 score, it leaves nothing of it */
static const double shifting = 8192;    /* attention adds two such masks, and drops no score */

typedef struct bounder {
    chm_graph *graph;
    const chm_mask_role *roles;
    size_t known;              /* the tensors that have a role */
    const chm_graph *measured; /* a copy with ranges, or NULL */
    double *needs;             /* by id: how large a masked value must be there */
    double *bounds;            /* by the id of a region's leader */
} bounder;

static bool is_masked(const bounder *b, const chm_tensor *tensor)
{
    return tensor && tensor->id < b->known && chm_is_masked(b->roles, tensor);
}

static const chm_mask_region *region_of(const bounder *b, const chm_tensor *tensor)
{
    return &b->roles[chm_mask_leader(b->roles, tensor)].region;
}

static double bound_of(const bounder *b, const chm_tensor *tensor)
{
    return b->bounds[chm_mask_leader(b->roles, tensor)];
}

/* ---- Choosing bounds ---- */

static bool is_score(const bounder *b, const chm_node *node, size_t input)
{
    const chm_tensor *x = node->inputs[input];
    return x && !x->data && !is_masked(b, x) && chm_mask_gain(node, input) > 0 &&
           node->kind != CHM_UNARY && !chm_is_binary(node, CHM_MUL);
}

static void infer_what_ranges_allow(chm_job *job, void *graph)
{
    (void)job;
    chm_infer_ranges(graph);
}

/* Attention's own mask has a fixed bound, so most models are spared a second calibration. */
static void measure_scores(bounder *b, chm_job *job, const chm_compile_options *options)
{
    bool wanted = false;
    for (const chm_node *node = b->graph->first; node; node = node->next)
        for (size_t i = 0; is_masked(b, node->outputs[0]) && i < node->input_count; i++)
            wanted |= is_score(b, node, i) && !b->roles[node->inputs[i]->id].is_switch &&
                      !region_of(b, node->outputs[0])->attended;
    if (!wanted)
        return;
    chm_graph *copy = chm_graph_copy(job, b->graph);
    if (options->calibration.count)
        chm_calibrate(copy, options, NULL);
    chm_assign_ranges(copy, &options->ranges);
    chm_try(job, infer_what_ranges_allow, copy);
    b->measured = copy;
}

static double largest_score(const bounder *b, const chm_tensor *scores)
{
    const chm_tensor *twin = b->measured ? b->measured->tensors[scores->id] : scores;
    return twin->has_range && chm_magnitude(twin->range) > 0 ? chm_magnitude(twin->range) : 1;
}

/* Whether attention must add the mask, since a row that it hides whole keeps its scores. */
static bool only_shifts(const chm_mask_region *region)
{
    return region->attended && region->depth < absorbing;
}

static double need_of_reader(const bounder *b, const chm_node *node, size_t input)
{
    double gain = chm_mask_gain(node, input);
    double need = gain > 0 ? b->needs[node->outputs[0]->id] / gain
                           : score_margin * chm_saturating_mask(node, input);
    if (node->kind == CHM_ATTENTION)
        return only_shifts(region_of(b, node->inputs[input])) ? shifting : -CHM_HIDING_MASK;
    if (node->kind == CHM_SOFTMAX)
        return fmax(need, vanishing / node->as.softmax.scale);
    return chm_exponentiates(node) ? vanishing : need;
}

static void raise_bound(bounder *b, const chm_tensor *tensor)
{
    double *bound = &b->bounds[chm_mask_leader(b->roles, tensor)];
    *bound = fmax(*bound, b->needs[tensor->id]);
}

static void choose_bounds(bounder *b)
{
    for (const chm_node *node = b->graph->last; node; node = node->previous) {
        const chm_tensor *y = node->outputs[0];
        /* Scores that the source rounds away must still be far under one step. */
        double margin = y->quantisation ? UINT8_MAX * score_margin : score_margin;
        for (size_t i = 0; is_masked(b, y) && i < node->input_count; i++) {
            if (is_score(b, node, i))
                b->needs[y->id] = fmax(b->needs[y->id], margin * largest_score(b, node->inputs[i]));
            raise_bound(b, y);
        }
        for (size_t i = 0; i < node->input_count; i++) {
            const chm_tensor *x = node->inputs[i];
            if (is_masked(b, x)) {
                b->needs[x->id] = fmax(b->needs[x->id], need_of_reader(b, node, i));
                raise_bound(b, x);
            }
        }
    }
    for (size_t id = 0; id < b->known; id++) {
        const chm_mask_region *region = &b->roles[id].region;
        double bound = b->bounds[id] > 0 ? exp2(ceil(log2(b->bounds[id]))) : score_margin;
        bound = region->integer ? fmin(fmax(bound, 1), 0x1p29) : bound;
        /* A modest mask, such as -10000, keeps its value. */
        double modest = only_shifts(region) ? b->bounds[id] * -CHM_HIDING_MASK / shifting
                                            : fmin(64 * bound, 0x1p17);
        b->bounds[id] = region->depth <= fmax(bound, modest) ? region->depth : bound;
    }
}

/* A large number that wins an extreme is that node's result, and so no mask. */
static void spare_winners(bounder *b)
{
    for (const chm_node *node = b->graph->first; node && b->measured; node = node->next) {
        const chm_tensor *x = node->input_count ? node->inputs[0] : NULL;
        if (!is_masked(b, x) || !chm_finds_extreme(node) || !chm_moves_data(node))
            continue;
        chm_range seen = b->measured->tensors[node->outputs[0]->id]->range;
        bool least = node->kind == CHM_REDUCE && node->as.reduce.reduction == CHM_SMALLEST;
        if ((least ? -seen.low : seen.high) > bound_of(b, x) && isfinite(region_of(b, x)->depth))
            b->bounds[chm_mask_leader(b->roles, x)] = region_of(b, x)->depth;
    }
}

/* Tells each output how large the masked values that reach it will be. */
static void note_fills(const bounder *b, chm_job *job)
{
    double *fills = chm_alloc(job, b->known, sizeof *fills);
    for (size_t id = 0; id < b->known; id++)
        if (is_masked(b, b->graph->tensors[id]))
            fills[id] = bound_of(b, b->graph->tensors[id]);
    for (const chm_node *node = b->graph->first; node; node = node->next) {
        double least = INFINITY;
        for (size_t i = 0; i < chm_data_inputs(node); i++) {
            double gain = chm_moves_data(node) ? 1 : chm_mask_gain(node, i);
            if (gain > 0 && fills[node->inputs[i]->id] > 0)
                least = fmin(least, gain * fills[node->inputs[i]->id]);
        }
        if (isfinite(least) && (is_masked(b, node->outputs[0]) || chm_moves_data(node)))
            fills[node->outputs[0]->id] = least;
    }
    for (size_t k = 0; k < b->graph->output_count; k++)
        b->graph->outputs[k].fill = fills[b->graph->outputs[k].tensor->id];
}

/* ---- Applying them ---- */

static double bounded(double value, double bound)
{
    return fmin(fmax(value, -bound), bound);
}

/* `short_bound` is for values beyond the bound but not as far as the mask itself. */
static chm_tensor *bounded_constant(const bounder *b, chm_tensor *constant,
                                    const chm_tensor *carrier, double short_bound)
{
    double bound = bound_of(b, carrier), depth = fmin(region_of(b, carrier)->depth, 1e30);
    size_t count = chm_count(constant);
    double *data = NULL;
    for (size_t i = 0; i < count; i++) {
        double value = constant->data[i];
        if (fabs(value) <= bound)
            continue;
        if (!data)
            data = chm_duplicate(b->graph->job, constant->data, count, sizeof *data);
        data[i] = bounded(value, fabs(value) < depth ? short_bound : bound);
    }
    return data ? chm_constant(b->graph, constant->shape, data) : constant;
}

static void bound_quantisation(chm_job *job, chm_tensor *y, double bound)
{
    const chm_quantisation *q = y->quantisation;
    double depth = -chm_format_range(chm_quantised_format(q)).low;
    if (depth > bound)
        y->quantisation =
            chm_quantisation_new(job, q->type, (float)(q->scales[0] / depth * bound), q->zeros[0]);
}

/* The constants of a node that carries a mask on, but for factors that scale it. */
static void bound_carrier(const bounder *b, chm_node *node)
{
    chm_tensor *y = node->outputs[0];
    double bound = bound_of(b, y);
    bool scales = false;
    for (size_t i = 0; i < node->input_count; i++)
        scales |= is_masked(b, node->inputs[i]);
    if (node->kind == CHM_PAD)
        node->as.pad.value = bounded(node->as.pad.value, bound);
    if (chm_is_unary(node, CHM_LOG)) /* of 0 or 1 */
        node->as.unary = (chm_unary){CHM_AFFINE, bound, -bound};
    if (node->kind == CHM_UNARY && node->as.unary.function != CHM_IDENTITY) {
        chm_unary *f = &node->as.unary;
        f->alpha = scales && f->function == CHM_AFFINE ? f->alpha : bounded(f->alpha, bound);
        f->beta = f->function == CHM_CLIP && f->beta > bound ? INFINITY : bounded(f->beta, bound);
    }
    if (scales && (chm_is_binary(node, CHM_MUL) || chm_is_binary(node, CHM_DIV)))
        return;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->data && chm_mask_gain(node, i) > 0)
            node->inputs[i] = bounded_constant(b, node->inputs[i], y, bound);
}

/* Adding a huge mask replaces a score, so that a row with nothing else is even. */
static void erase_scores(const bounder *b, chm_node *node)
{
    const chm_tensor *y = node->outputs[0];
    if (!chm_is_binary(node, CHM_ADD) && !chm_is_binary(node, CHM_SUB))
        return;
    size_t side = !is_score(b, node, 0);
    chm_tensor *mask = node->inputs[!side];
    if (!is_score(b, node, side) || (side && node->as.binary == CHM_SUB) ||
        region_of(b, y)->depth < absorbing || !region_of(b, y)->ranked ||
        chm_count(node->inputs[side]) != chm_count(y))
        return;
    if (mask->data && chm_magnitude(chm_range_of(mask->data, chm_count(mask))) < bound_of(b, y))
        return; /* a modest mask, beside a huge one */
    chm_build_before(b->graph, node);
    double limit = b->needs[y->id] / 2;
    chm_tensor *kept = node->as.binary == CHM_SUB
                           ? chm_combine(b->graph, CHM_LESS, mask, chm_scalar(b->graph, limit))
                           : chm_combine(b->graph, CHM_LESS, chm_scalar(b->graph, -limit), mask);
    node->inputs[side] = chm_combine(b->graph, CHM_MASK, node->inputs[side], kept);
    node->inputs[side]->producer->bits = 32;
}

static void bound_node(const bounder *b, chm_node *node)
{
    chm_tensor *y = node->outputs[0];
    bool carrier = is_masked(b, y) && !b->roles[y->id].given, reads = false;
    for (size_t i = 0; i < node->input_count; i++) {
        const chm_tensor *x = node->inputs[i];
        if (!is_masked(b, x))
            continue;
        reads = true;
        if (node->kind == CHM_BINARY && !carrier && node->inputs[!i]->data)
            node->inputs[!i] = bounded_constant(b, node->inputs[!i], x, bound_of(b, x) / 2);
    }
    if ((carrier || reads) && !chm_node_macs(node) && !y->quantisation)
        node->bits = 32;
    if (carrier && bound_of(b, y) < region_of(b, y)->depth) {
        bound_carrier(b, node);
        if (y->quantisation)
            bound_quantisation(b->graph->job, y, bound_of(b, y));
        else
            erase_scores(b, node);
        /* It no longer has the values, or the range, that go with its name. */
        y->name = chm_text(b->graph->job, "%.200s~within%g", y->name, bound_of(b, y));
        y->has_range = false;
    }
}

/* A rounding error in a truth value would be multiplied by the mask. */
static void keep_switches_exact(const bounder *b)
{
    for (const chm_node *node = b->graph->last; node; node = node->previous) {
        const chm_tensor *y = node->outputs[0];
        if (!is_masked(b, y) && !(b->roles[y->id].is_switch && b->needs[y->id] > 0))
            continue;
        for (size_t i = 0; i < node->input_count; i++) {
            chm_tensor *x = node->inputs[i];
            if (!x || !b->roles[x->id].is_switch)
                continue;
            b->needs[x->id] = 1;
            x->is_mask = !x->producer && b->roles[x->id].is_truth;
            if (x->producer && !x->integer)
                x->producer->bits = 32;
        }
    }
}

static void clip_given(const bounder *b, chm_tensor *x)
{
    double bound = bound_of(b, x);
    x->is_mask = !x->producer;
    x->mask_depth = x->is_mask ? bound : 0;
    if (bound >= region_of(b, x)->depth)
        return;
    b->graph->cursor = x->producer ? x->producer->next : b->graph->first;
    b->graph->scope = x->name;
    chm_tensor *clipped = chm_apply(b->graph, x, (chm_unary){CHM_CLIP, -bound, bound});
    clipped->producer->bits = 32;
    chm_replace(b->graph, x, clipped);
}

void chm_bound_masks(chm_graph *graph, const chm_compile_options *options)
{
    chm_job *job = chm_job_child(graph->job);
    size_t count = graph->tensor_count;
    bounder b = {.graph = graph,
                 .roles = chm_find_masks(job, graph, options),
                 .known = count,
                 .needs = chm_alloc(job, count, sizeof(double)),
                 .bounds = chm_alloc(job, count, sizeof(double))};
    measure_scores(&b, job, options);
    choose_bounds(&b);
    spare_winners(&b);
    note_fills(&b, job);
    keep_switches_exact(&b);
    for (chm_node *node = graph->first; node; node = node->next)
        bound_node(&b, node);
    chm_relink(graph);
    for (size_t id = 0; id < count; id++)
        if (b.roles[id].given && is_masked(&b, graph->tensors[id]))
            clip_given(&b, graph->tensors[id]);
    chm_job_free(job);
    chm_relink(graph);
}
