/* Finds Fourier transforms that are spelt as convolutions or dense layers, in one node or in one
 * for each part, and puts a transform node beside them for spectra to start from. */
#include "lib/compiler/ir/make.h"
#include "lib/compiler/ir/spectrum.h"
#include "lib/compiler/passes/spectra/basis.h"
#include "lib/compiler/passes/spectra/spectral.h"

#include <string.h>

enum {
    FEWEST_TAPS = 16,
    MOST_LAYERS = 4 /* of one transform */
};

/* How a layer reads its input as frames. */
typedef struct framing {
    int64_t clips;
    int64_t taps;
    int64_t hop;
    int64_t before;
    int64_t after;
} framing;

static bool frames_of_conv(const chm_node *node, framing *f)
{
    const chm_window *w = &node->as.conv.window;
    const int64_t *dims = node->inputs[0]->shape.dims;
    const int along = w->size[0] == 1, other = !along;
    *f = (framing){dims[0] * dims[1 + other], w->size[along], w->stride[along], w->before[along],
                   w->after[along]};
    return dims[3] == 1 && w->size[other] == 1 && w->stride[other] == 1 && !w->before[other] &&
           !w->after[other] && w->dilation[along] == 1 && (along == 1 || dims[2] == 1);
}

static bool frames_of(const chm_node *node, framing *f)
{
    if ((node->kind != CHM_CONV && node->kind != CHM_DENSE) || node->tflite || chm_clamps(node) ||
        node->inputs[1]->quantisation || node->inputs[0]->integer)
        return false;
    const chm_tensor *bias = node->inputs[2];
    if (bias && chm_magnitude(chm_range_of(bias->data, chm_count(bias))) != 0)
        return false;
    const int64_t depth = chm_last_dim(node->inputs[0]);
    *f = (framing){1, depth, depth, 0, 0};
    return (node->kind == CHM_DENSE || frames_of_conv(node, f)) && f->taps >= FEWEST_TAPS;
}

/* Importers give each convolution a view of its own. */
static bool hold_the_same(const chm_tensor *a, const chm_tensor *b)
{
    const chm_node *x = a->producer, *y = b->producer;
    if (a == b || !x || !y || x->kind != CHM_VIEW || y->kind != CHM_VIEW)
        return a == b;
    const chm_view *u = &x->as.view, *v = &y->as.view;
    return x->inputs[0] == y->inputs[0] && chm_same_shape(&a->shape, &b->shape) &&
           chm_same_shape(&u->shape, &v->shape) && u->offset == v->offset &&
           memcmp(u->strides, v->strides, (size_t)u->shape.rank * sizeof *u->strides) == 0;
}

typedef struct group {
    framing frames;
    chm_node *layers[MOST_LAYERS];
    size_t count;
} group;

static void consider(group *g, chm_node *node)
{
    framing f;
    if (g->count < MOST_LAYERS && node != g->layers[0] && frames_of(node, &f) &&
        memcmp(&f, &g->frames, sizeof f) == 0 &&
        hold_the_same(node->inputs[0], g->layers[0]->inputs[0]))
        g->layers[g->count++] = node;
}

static void add_siblings(group *g)
{
    const chm_tensor *x = g->layers[0]->inputs[0];
    const chm_node *view = x->producer && x->producer->kind == CHM_VIEW ? x->producer : NULL;
    const size_t twins = view ? view->inputs[0]->reader_count : 1;
    for (size_t t = 0; t < twins && t <= MOST_LAYERS; t++) {
        const chm_tensor *twin = view ? view->inputs[0]->readers[t]->outputs[0] : x;
        for (size_t r = 0; r < twin->reader_count && r <= MOST_LAYERS; r++)
            consider(g, twin->readers[r]);
    }
}

static chm_filter_set filters_of(chm_job *job, const group *g)
{
    chm_filter_set set = {.taps = (size_t)g->frames.taps};
    for (size_t i = 0; i < g->count; i++) {
        const chm_tensor *weights = g->layers[i]->inputs[1];
        for (size_t at = 0, end = chm_count(weights); at < end; at += set.taps) {
            set.filters = chm_grow(job, set.filters, set.count, sizeof *set.filters);
            set.filters[set.count++] = weights->data + at;
        }
    }
    return set;
}

static const chm_node *add_transform(chm_graph *graph, const group *g, const chm_basis *basis)
{
    const framing *f = &g->frames;
    const int64_t length = (int64_t)basis->length;
    chm_build_before(graph, g->layers[0]);
    chm_tensor *x = g->layers[0]->inputs[0];
    x = chm_reshape(graph, x, CHM_SHAPE(f->clips, (int64_t)chm_count(x) / f->clips));
    const chm_pad pad = {{0, f->before}, {0, f->after + length - f->taps}, 0};
    x = chm_padded(graph, x, &pad, CHM_PAD_CONSTANT);
    const double *window = chm_duplicate(graph->job, basis->window, basis->length, sizeof *window);
    return chm_short_time_fourier(graph, x, chm_constant(graph, CHM_SHAPE(length), window), f->hop)
        ->producer;
}

/* A filter for each of the layers'. The first and last bins have no imaginary part to miss. */
static chm_filterbank bank_of(chm_job *job, const chm_basis *basis, size_t count)
{
    chm_filterbank bank = {0};
    for (const chm_filter_role *role = basis->roles; role < basis->roles + count; role++) {
        chm_add_filter(job, &bank);
        chm_add_term(job, &bank, 2 * role->bin + role->imaginary, role->power);
        if (2 * role->bin % basis->length == 0)
            chm_add_term(job, &bank, 2 * role->bin + 1, role->power);
    }
    return bank;
}

static void describe_layers(chm_graph *graph, chm_job *job, const group *g,
                            const chm_spectral **known)
{
    const chm_filter_set set = filters_of(job, g);
    chm_basis basis;
    if (set.count < 2 || !chm_find_basis(job, &set, &basis))
        return;
    const chm_spectral all = {
        add_transform(graph, g, &basis),
        .spectrum = {.bank = bank_of(job, &basis, set.count), .curve = CHM_IDENTITY, .scale = 1}};
    for (size_t i = 0, first = 0; i < g->count; i++) {
        const chm_tensor *y = g->layers[i]->outputs[0];
        const size_t filters = (size_t)chm_last_dim(y), count = chm_count(y);
        chm_spectral *s = chm_duplicate(job, &all, 1, sizeof all);
        s->cells = chm_alloc(job, count, sizeof *s->cells);
        for (size_t at = 0; at < count; at++)
            s->cells[at] = (struct chm_spectral_cell){(uint32_t)(at / filters),
                                                      (uint32_t)(first + at % filters)};
        known[y->id] = s;
        first += filters;
    }
}

const chm_spectral **chm_find_spelt_transforms(chm_graph *graph, chm_job *job)
{
    const size_t old_count = graph->tensor_count;
    const chm_spectral **found = chm_alloc(job, old_count, sizeof *found);
    bool *tried = chm_alloc(job, old_count, sizeof *tried);
    for (chm_node *node = graph->first; node; node = node->next) {
        group g = {.layers = {node}, .count = 1};
        if (tried[node->outputs[0]->id] || !frames_of(node, &g.frames))
            continue;
        add_siblings(&g);
        describe_layers(graph, job, &g, found);
        for (size_t i = 0; i < g.count; i++)
            tried[g.layers[i]->outputs[0]->id] = true;
    }
    const chm_spectral **known = chm_alloc(job, graph->tensor_count, sizeof *known);
    memcpy(known, found, old_count * sizeof *known);
    return known;
}
