#include "lib/compiler/passes/attention/score_path.h"

#include "lib/compiler/passes/attention/sums.h"
#include "lib/compiler/passes/index_map.h"
#include "ops/core/fixed.h"

#include <math.h>

enum {
    MAX_PATH = 24 /* nodes on each side of the softmax */
};

/* The value at the end of a stretch is scale * x + offsets, where x is the tensor reached so far.
 */
typedef struct stretch {
    chm_job *job;
    size_t count;
    double scale;
    double *offsets;
    const chm_quantisation *quantisation;
    double quantisation_scale; /* `scale` where the quantisation was met */
    const chm_node *masking;
    size_t mask_input; /* which side of a sum of two tensors to take for the mask */
} stretch;

/* A second rounding must be the first in other units, as when a scale is quantised. */
static bool pass_rounding(stretch *s, const chm_quantisation *quantisation)
{
    if (chm_type_size(quantisation->type) != 1)
        return false;
    if (s->quantisation) {
        double ratio = s->quantisation->scales[0] * s->quantisation_scale /
                       (quantisation->scales[0] * s->scale);
        return fabs(ratio - 1) < 1.0 / 512 && chm_quantised_format(quantisation).zero ==
                                                  chm_quantised_format(s->quantisation).zero;
    }
    s->quantisation = quantisation;
    s->quantisation_scale = s->scale;
    return true;
}

static bool add_constant(stretch *s, const chm_node *node, size_t which, double sign)
{
    const double *data = node->inputs[which]->data;
    int32_t *indices = chm_broadcast_indices(s->job, node, which);
    for (size_t i = 0; i < s->count; i++) {
        if (data[indices[i]] == 0)
            continue;
        if (s->quantisation)
            return false;
        if (!s->offsets)
            s->offsets = chm_alloc(s->job, s->count, sizeof *s->offsets);
        s->offsets[i] += sign * s->scale * data[indices[i]];
    }
    chm_release(indices);
    return true;
}

static chm_tensor *pass_binary(stretch *s, const chm_node *node)
{
    chm_operator binary = node->as.binary;
    if (binary == CHM_ADD && !node->inputs[0]->data && !node->inputs[1]->data) {
        chm_tensor *scores = node->inputs[1 - s->mask_input];
        if (s->masking || s->quantisation || s->scale != 1 || chm_count(scores) != s->count)
            return NULL;
        s->masking = node;
        return scores;
    }
    size_t which = node->inputs[0]->data && (binary == CHM_ADD || binary == CHM_MUL) ? 0 : 1;
    const chm_tensor *constant = node->inputs[which];
    chm_tensor *x = node->inputs[1 - which];
    if (!constant->data || chm_count(x) != s->count)
        return NULL;
    if (binary == CHM_ADD || binary == CHM_SUB)
        return add_constant(s, node, which, binary == CHM_SUB ? -1 : 1) ? x : NULL;
    if (chm_count(constant) != 1 || (binary != CHM_MUL && binary != CHM_DIV))
        return NULL;
    s->scale *= binary == CHM_MUL ? constant->data[0] : 1 / constant->data[0];
    return x;
}

/* Steps back over a node. Returns its input, or NULL if it cannot be part of a stretch. */
static chm_tensor *pass_node(stretch *s, const chm_node *node)
{
    chm_tensor *x = node->inputs[0];
    if (node->kind == CHM_BINARY)
        return pass_binary(s, node);
    if (node->kind == CHM_VIEW)
        return chm_view_is_dense(&node->as.view) && chm_count(x) == s->count ? x : NULL;
    if (node->kind != CHM_UNARY)
        return NULL;
    if (node->as.unary.function == CHM_AFFINE && node->as.unary.beta == 0) {
        s->scale *= node->as.unary.alpha;
        return x;
    }
    return node->as.unary.function == CHM_IDENTITY ? x : NULL;
}

/* Walks back from x to the node of `kind` that feeds it and nothing else; NULL if there is none. */
static chm_node *walk(stretch *s, const chm_tensor *x, chm_kind kind)
{
    for (int i = 0; i < MAX_PATH && x && x->producer && chm_sole_reader(x); i++) {
        chm_node *node = x->producer;
        if (node->tflite || x->integer || chm_clamps(node) ||
            !(s->scale > 0 && isfinite(s->scale)) ||
            (x->quantisation && !pass_rounding(s, x->quantisation)))
            return NULL;
        if (node->kind == kind)
            return node;
        x = pass_node(s, node);
    }
    return NULL;
}

/* A softmax does not see a shift of its row. False if one is wholly hidden. */
static bool level_rows(const stretch *s, size_t keys)
{
    for (size_t first = 0; first < s->count; first += keys) {
        double *row = s->offsets + first;
        double top = -INFINITY;
        for (size_t j = 0; j < keys; j++)
            top = fmax(top, row[j]);
        for (size_t j = 0; j < keys; j++) {
            row[j] = row[j] <= CHM_HIDING_MASK ? -INFINITY : row[j] - top;
            if (top <= CHM_HIDING_MASK || !(row[j] <= 0))
                return false;
        }
    }
    return true;
}

bool chm_find_score_path(chm_job *job, chm_job *lasting, chm_node *second, chm_score_path *path)
{
    if (second->kind != CHM_MATMUL || second->tflite || !chm_count(second->outputs[0]))
        return false;
    const chm_tensor *weights = second->inputs[0];
    stretch after = {.job = job, .count = chm_count(weights), .scale = 1};
    const chm_node *softmax = after.count ? walk(&after, weights, CHM_SOFTMAX) : NULL;
    if (!softmax || softmax->as.softmax.log || after.offsets || after.masking || after.scale != 1 ||
        (after.quantisation && after.quantisation_scale != 1))
        return false;

    stretch before;
    chm_node *first = NULL;
    for (size_t side = 0; side < 2 && !first; side++) {
        before = (stretch){job, after.count, softmax->as.softmax.scale, .mask_input = 1 - side};
        first = walk(&before, softmax->inputs[0], CHM_MATMUL);
    }
    int64_t keys = weights->shape.dims[2];
    if (!first || !chm_count(first->inputs[0]) || chm_last_dim(softmax->inputs[0]) != keys ||
        !chm_same_shape(&first->outputs[0]->shape, &weights->shape) ||
        second->outputs[0]->shape.dims[0] != weights->shape.dims[0] ||
        (before.offsets && (before.masking || !level_rows(&before, (size_t)keys))))
        return false;
    *path = (chm_score_path){.first = first,
                             .second = second,
                             .scale = before.scale,
                             .weight_quantisation = after.quantisation,
                             .mask = before.offsets,
                             .masking = before.masking,
                             .mask_input = before.mask_input};
    if (before.quantisation)
        path->score_quantisation =
            chm_quantisation_new(lasting, before.quantisation->type,
                                 before.quantisation->scales[0] * before.quantisation_scale,
                                 before.quantisation->zeros[0]);
    return true;
}
