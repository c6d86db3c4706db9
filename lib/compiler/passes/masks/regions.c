#include "lib/compiler/passes/masks/regions.h"

#include "lib/compiler/passes/masks/inputs.h"
#include "lib/compiler/passes/masks/nodes.h"

/* The least magnitude that counts as a mask where a truth value selects it. */
static const double least_fill = 100;

size_t chm_mask_leader(const chm_mask_role *roles, const chm_tensor *tensor)
{
    size_t id = tensor->id;
    while (roles[id].leader != id)
        id = roles[id].leader;
    return id;
}

static chm_mask_region *region_of(chm_mask_role *roles, const chm_tensor *tensor)
{
    return &roles[chm_mask_leader(roles, tensor)].region;
}

static bool carries(const chm_mask_role *roles, const chm_tensor *tensor)
{
    return tensor && roles[tensor->id].carries;
}

bool chm_is_masked(const chm_mask_role *roles, const chm_tensor *tensor)
{
    if (!carries(roles, tensor))
        return false;
    const chm_mask_region *r = &roles[chm_mask_leader(roles, tensor)].region;
    return !r->misread &&
           (r->attended || (r->ranked && r->meets_scores) || (r->compared && !r->exported));
}

static void start_region(chm_mask_role *roles, const chm_tensor *tensor, double depth)
{
    chm_mask_role *role = &roles[tensor->id];
    role->carries = true;
    role->leader = tensor->id;
    role->region =
        (chm_mask_region){.depth = depth, .exported = tensor->exported, .integer = tensor->integer};
}

static void unite(chm_mask_role *roles, const chm_tensor *first, const chm_tensor *second)
{
    chm_mask_region *a = region_of(roles, first), b = *region_of(roles, second);
    roles[chm_mask_leader(roles, second)].leader = chm_mask_leader(roles, first);
    a->depth = fmax(a->depth, b.depth);
    a->misread |= b.misread;
    a->exported |= b.exported;
    a->compared |= b.compared;
    a->attended |= b.attended;
    a->ranked |= b.ranked;
    a->meets_scores |= b.meets_scores;
    a->integer |= b.integer;
}

/* ---- Where one comes in ---- */

static chm_mask_values values_of(const chm_tensor *constant)
{
    chm_mask_values seen = {0};
    chm_add_mask_values(&seen, constant->data, chm_count(constant));
    return seen;
}

static bool is_switch(const chm_mask_role *roles, const chm_tensor *tensor)
{
    if (!tensor || !tensor->data)
        return tensor && roles[tensor->id].is_switch;
    chm_mask_values seen = values_of(tensor);
    return !seen.fractional && seen.depth < least_fill;
}

static bool gives_switch(const chm_mask_role *roles, const chm_node *node)
{
    if (node->outputs[0]->integer)
        return true;
    if (node->kind == CHM_UNARY) {
        chm_unary f = node->as.unary;
        return is_switch(roles, node->inputs[0]) && f.alpha == floor(f.alpha) &&
               f.beta == floor(f.beta) &&
               (f.function <= CHM_CLIP || f.function == CHM_ABS || f.function == CHM_SIGN);
    }
    if (node->kind == CHM_BINARY || node->kind == CHM_MATMUL)
        return !chm_is_binary(node, CHM_DIV) && !chm_is_binary(node, CHM_POW) &&
               is_switch(roles, node->inputs[0]) && is_switch(roles, node->inputs[1]);
    bool all = chm_moves_data(node);
    for (size_t i = 0; all && i < chm_data_inputs(node); i++)
        all = is_switch(roles, node->inputs[i]);
    return all;
}

static bool gives_truth(const chm_mask_role *roles, const chm_node *node)
{
    chm_tensor *x = node->input_count ? node->inputs[0] : NULL;
    chm_unary f = {CHM_IDENTITY, 0, 0};
    if (node->kind != CHM_VIEW && !chm_as_function(node, &x, &f))
        return chm_is_binary(node, CHM_EQUAL) || chm_is_binary(node, CHM_LESS);
    return x && roles[x->id].is_truth &&
           (f.function == CHM_IDENTITY ||
            (f.function == CHM_AFFINE && f.alpha == -1 && f.beta == 1));
}

/* The magnitude of the mask that a constant input brings in; 0 for none. */
static double constant_depth(const chm_mask_role *roles, const chm_node *node, size_t input)
{
    if (chm_mask_gain(node, input) == 0 || chm_is_binary(node, CHM_DIV))
        return 0;
    chm_mask_values seen = values_of(node->inputs[input]);
    bool multiplies = chm_is_binary(node, CHM_MUL);
    bool selected = node->kind == CHM_CONCAT || chm_is_binary(node, CHM_MASK) ||
                    (multiplies && is_switch(roles, node->inputs[!input]));
    if (selected && !seen.small)
        return seen.depth;
    if (selected && chm_is_scalar(node->inputs[input]))
        return seen.depth >= least_fill ? seen.depth : 0;
    return (selected || !multiplies) && chm_looks_like_mask(seen) ? seen.depth : 0;
}

/* The same for a whole node. */
static double source_depth(const chm_mask_role *roles, const chm_node *node)
{
    double depth = 0;
    if (node->tflite || !chm_can_carry(node))
        return 0;
    if (chm_is_unary(node, CHM_LOG) && roles[node->inputs[0]->id].is_truth)
        return INFINITY;
    if (node->kind == CHM_PAD)
        depth = fabs(node->as.pad.value);
    if (node->kind == CHM_UNARY && is_switch(roles, node->inputs[0]))
        depth = node->as.unary.function == CHM_AFFINE ? fabs(node->as.unary.alpha) : 0;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->data)
            depth = fmax(depth, constant_depth(roles, node, i));
    return depth >= least_fill ? depth : 0;
}

/* ---- Following it ---- */

static void note_reader(chm_mask_role *roles, const chm_node *node, size_t input)
{
    const chm_tensor *x = node->inputs[input];
    chm_mask_region *region = region_of(roles, x);
    bool attends = node->kind == CHM_ATTENTION && input == CHM_SCORE_MASK;
    bool saturates = !x->quantisation && chm_saturating_mask(node, input) > 0;
    bool ranks =
        saturates || (!node->tflite && (chm_exponentiates(node) || chm_finds_extreme(node)));
    region->meets_scores |= saturates;
    region->attended |= attends;
    region->ranked |= ranks && (node->kind != CHM_UNARY || !roles[x->id].spent);
    region->compared |= chm_compares(node, input);
    region->misread |= !attends && !ranks && !chm_compares(node, input) && !roles[x->id].spent &&
                       chm_mask_gain(node, input) == 0;
    if (chm_compares(node, input) && carries(roles, node->inputs[!input]))
        unite(roles, x, node->inputs[!input]);
}

static void follow(chm_mask_role *roles, const chm_node *node)
{
    const chm_tensor *y = node->outputs[0];
    chm_mask_role *role = &roles[y->id];
    double depth = source_depth(roles, node);
    if (depth > 0)
        start_region(roles, y, depth);
    bool has_scores = false;
    for (size_t i = 0; i < node->input_count; i++) {
        const chm_tensor *x = node->inputs[i];
        if (!carries(roles, x)) {
            has_scores |= x && !x->data && chm_mask_gain(node, i) > 0 &&
                          !chm_is_binary(node, CHM_MUL) && node->kind != CHM_UNARY;
            continue;
        }
        note_reader(roles, node, i);
        if (chm_mask_gain(node, i) == 0)
            continue;
        if (!role->carries)
            start_region(roles, y, 0);
        unite(roles, x, y);
        role->spent |= roles[x->id].spent || node->kind == CHM_SOFTMAX;
    }
    role->given = !role->carries && chm_quantised_depth(y) > 0;
    if (role->given)
        start_region(roles, y, chm_quantised_depth(y));
    else if (role->carries)
        region_of(roles, y)->meets_scores |= has_scores;
    role->is_switch = !role->carries && gives_switch(roles, node);
    role->is_truth = role->is_switch && gives_truth(roles, node);
}

/* Whether all that becomes of a tensor is to be added to something, on its way to a softmax. */
static bool is_addend(const chm_tensor *x)
{
    bool all = x->reader_count > 0;
    for (size_t r = 0; all && r < x->reader_count; r++) {
        const chm_node *reader = x->readers[r];
        if (reader->kind == CHM_ATTENTION)
            all = reader->inputs[CHM_SCORE_MASK] == x;
        else if (reader->kind == CHM_VIEW || reader->kind == CHM_UNARY)
            all = chm_mask_gain(reader, 0) > 0 && is_addend(reader->outputs[0]);
        else
            all = chm_is_binary(reader, CHM_ADD);
    }
    return all;
}

static void classify_input(chm_mask_role *roles, const chm_tensor *x, chm_mask_values seen)
{
    chm_mask_role *role = &roles[x->id];
    /* An addend that was only ever 0 is a mask that has hidden nothing yet. */
    bool idle = seen.depth == 0 && seen.small && is_addend(x);
    role->given = chm_is_unrounded(x) && (idle || chm_looks_like_mask(seen));
    if (role->given)
        start_region(roles, x, idle ? INFINITY : seen.depth);
    role->is_truth = !role->given && !seen.fractional && seen.depth <= 1;
    role->is_switch = role->is_truth || x->integer;
}

chm_mask_role *chm_find_masks(chm_job *job, const chm_graph *graph,
                              const chm_compile_options *options)
{
    chm_mask_role *roles = chm_alloc(job, graph->tensor_count, sizeof *roles);
    const chm_mask_values *seen = chm_survey_inputs(job, graph, &options->calibration);
    for (size_t k = 0; k < graph->input_count; k++)
        classify_input(roles, graph->inputs[k].tensor, seen[k]);
    for (const chm_node *node = graph->first; node; node = node->next)
        follow(roles, node);
    for (size_t k = 0; k < graph->input_count; k++)
        if (isinf(seen[k].depth) && !chm_is_masked(roles, graph->inputs[k].tensor))
            chm_fail(graph->job,
                     "a sample of input '%s' has an infinite value, which only a mask may have; "
                     "replace it with a number",
                     graph->inputs[k].name);
    return roles;
}
