/* Replaces each Fourier transform: with spectrum nodes as far as only its power is used, and
 * with a convolution where its phases are, or where no spectrum node has its length. */
#include "lib/base/numbers.h"
#include "lib/compiler/ir/make.h"
#include "lib/compiler/ir/spectrum.h"
#include "lib/compiler/passes/index_map.h"
#include "lib/compiler/passes/passes.h"
#include "lib/compiler/passes/spectra/spectral.h"

#include <math.h>

typedef struct fusion {
    chm_graph *graph;
    chm_job *scratch;
    const chm_spectral **known; /* by tensor id, for those that there were at the start */
    chm_tensor **ends;          /* the last spectra, which other nodes or the caller read */
    size_t end_count;
} fusion;

/* ---- Finding the ends ---- */

/* Whether a filter weighs the two parts of each bin alike, and so weighs powers. */
static bool weighs_powers(const chm_filterbank *bank, size_t row)
{
    for (size_t i = row ? bank->ends[row - 1] : 0; i < bank->ends[row]; i += 2) {
        const chm_bin_weight *term = &bank->terms[i];
        if (i + 1 == bank->ends[row] || term->bin % 2 || term[1].bin != term->bin + 1 ||
            term[1].weight != term->weight)
            return false;
    }
    return true;
}

static bool is_end(const fusion *f, const chm_tensor *x)
{
    const chm_spectral *s = f->known[x->id];
    if (!s || !s->squared)
        return false;
    bool needed = x->exported;
    for (size_t i = 0; i < x->reader_count; i++)
        needed |= !f->known[x->readers[i]->outputs[0]->id];
    for (size_t row = 0; needed && row < s->spectrum.bank.filters; row++)
        needed = weighs_powers(&s->spectrum.bank, row);
    return needed && chm_term_count(&s->spectrum.bank) > 0;
}

static void find_ends(fusion *f)
{
    for (chm_node *node = f->graph->first; node; node = node->next) {
        const chm_spectral **s = &f->known[node->outputs[0]->id];
        *s = *s ? *s : chm_follow_spectrum(f->scratch, node, f->known);
        if (*s && (*s)->transform->outputs[0]->reader_count)
            node->bits = 32; /* in case it stays */
    }
    for (chm_node *node = f->graph->first; node; node = node->next) {
        if (is_end(f, node->outputs[0])) {
            f->ends = chm_grow(f->scratch, f->ends, f->end_count, sizeof *f->ends);
            f->ends[f->end_count++] = node->outputs[0];
        }
    }
}

/* ---- Making spectrum nodes ---- */

/* Appends the filters that `end` uses, and returns each row's place in `bank`. */
static size_t *take_filters(const fusion *f, const chm_tensor *end, chm_filterbank *bank)
{
    const chm_spectral *s = f->known[end->id];
    const chm_filterbank *from = &s->spectrum.bank;
    size_t *places = chm_alloc(f->scratch, from->filters, sizeof *places);
    for (size_t i = 0, count = chm_count(end); i < count; i++)
        places[s->cells[i].row] = 1;
    for (size_t row = 0; row < from->filters; row++) {
        if (!places[row])
            continue;
        places[row] = bank->filters;
        chm_add_filter(f->graph->job, bank);
        for (size_t i = row ? from->ends[row - 1] : 0; i < from->ends[row]; i += 2)
            chm_add_term(f->graph->job, bank, from->terms[i].bin / 2, from->terms[i].weight);
    }
    return places;
}

/* The transform stays, and the node takes over where 32 bits no longer do. */
static chm_tensor *make_spectrum_after(chm_graph *graph, const chm_node *transform,
                                       chm_spectrum spectrum)
{
    const int64_t *dims = transform->outputs[0]->shape.dims;
    spectrum.transformed = true;
    spectrum.hop = 2 * dims[2];
    chm_tensor *parts =
        chm_reshape(graph, transform->outputs[0], CHM_SHAPE(dims[0], dims[1] * spectrum.hop));
    chm_tensor *ones = chm_broadcast(graph, chm_scalar(graph, 1), CHM_SHAPE(spectrum.hop));
    return chm_spectrum_of(graph, parts, ones, &spectrum, dims[1]);
}

static chm_tensor *make_spectrum(chm_graph *graph, const chm_node *transform, chm_spectrum spectrum)
{
    if (!chm_is_spectrum_length((int64_t)chm_count(transform->inputs[1])))
        return make_spectrum_after(graph, transform, spectrum);
    const chm_framed framed = chm_trace_frames(graph, transform);
    chm_signal signal = chm_trace_signal(framed.signal);
    const int64_t clips = framed.signal->shape.dims[0];
    chm_tensor *x = chm_in_shape(graph, signal.source,
                                 CHM_SHAPE(clips, (int64_t)chm_count(signal.source) / clips));
    spectrum.hop = framed.hop;
    spectrum.before = signal.before;
    spectrum.emphasis = signal.emphasis;
    const double power = signal.gain * signal.gain;
    spectrum.bin_bias /= power;
    spectrum.bin_floor /= power;
    chm_scale_bank(graph->job, &spectrum.bank, spectrum.magnitudes ? fabs(signal.gain) : power);
    return chm_spectrum_of(graph, x, framed.window, &spectrum, framed.frames);
}

static void pick_end(const fusion *f, chm_tensor *end, chm_tensor *all, const size_t *places)
{
    chm_graph *graph = f->graph;
    const struct chm_spectral_cell *cells = f->known[end->id]->cells;
    size_t count = chm_count(end), filters = (size_t)all->shape.dims[2];
    int32_t *indices = chm_alloc(f->scratch, count, sizeof *indices);
    for (size_t i = 0; i < count; i++)
        indices[i] = (int32_t)(cells[i].frame * filters + places[cells[i].row]);
    chm_view view;
    chm_tensor *picked;
    if (chm_fit_view(indices, count, &view)) {
        picked = chm_strided(graph, all, &view, end->shape);
    } else {
        double *list = chm_alloc(graph->job, count, sizeof *list);
        for (size_t i = 0; i < count; i++)
            list[i] = indices[i];
        chm_tensor *flat = chm_reshape(graph, all, CHM_SHAPE((int64_t)chm_count(all)));
        picked = chm_gather(graph, flat, chm_constant(graph, end->shape, list), 0);
    }
    if (!chm_is_unrounded(end))
        picked = chm_apply(graph, picked, (chm_unary){.function = CHM_IDENTITY});
    chm_take_over(graph, picked->producer, end);
}

/* Makes one node for ends[first] and all later ends that differ only in their filters. */
static void fuse_ends(fusion *f, size_t first)
{
    const chm_spectral *model = f->known[f->ends[first]->id];
    chm_spectrum spectrum = model->spectrum;
    spectrum.bank = (chm_filterbank){0};
    size_t **places = chm_alloc(f->scratch, f->end_count, sizeof *places);
    for (size_t i = first; i < f->end_count; i++)
        if (f->ends[i] && chm_differ_only_in_filters(model, f->known[f->ends[i]->id]))
            places[i] = take_filters(f, f->ends[i], &spectrum.bank);
    f->graph->cursor = model->transform->next;
    f->graph->scope = model->transform->name;
    chm_tensor *all = make_spectrum(f->graph, model->transform, spectrum);
    all->has_range = true;
    for (size_t i = first; i < f->end_count; i++) {
        if (places[i] && f->ends[i]) {
            all->has_range &= f->ends[i]->has_range;
            all->range = chm_hull(all->range, f->ends[i]->range);
            all->producer->source_macs += f->ends[i]->producer->source_macs;
            pick_end(f, f->ends[i], all, places[i]);
            f->ends[i] = NULL;
        }
    }
    chm_release(places);
}

/* ---- What is left ---- */

/* Whether a node only recombines front-end values, as a cosine transform, a difference or a floor
 * below the peak does. */
static bool recombines(const chm_node *node, const bool *in_front_end)
{
    if (!in_front_end[node->inputs[0]->id])
        return false;
    for (size_t i = 1; i < node->input_count && node->kind != CHM_DENSE; i++)
        if (node->inputs[i] && !node->inputs[i]->data && !in_front_end[node->inputs[i]->id])
            return false;
    if (node->kind == CHM_DENSE)
        return !node->inputs[2] && !node->inputs[1]->quantisation &&
               chm_count(node->outputs[0]) <= chm_count(node->inputs[0]);
    if (node->kind == CHM_BINARY)
        return node->as.binary == CHM_ADD || node->as.binary == CHM_SUB ||
               node->as.binary == CHM_MAX;
    return chm_traits_of(node)->rearranges || (node->kind == CHM_REDUCE && chm_moves_data(node));
}

/* Cepstra are small differences of large numbers, which 8 bits would lose. */
static void keep_front_ends_wide(chm_graph *graph, chm_job *scratch)
{
    bool *in_front_end = chm_alloc(scratch, graph->tensor_count, sizeof *in_front_end);
    for (chm_node *node = graph->first; node; node = node->next) {
        if (node->kind != CHM_SPECTRUM && !recombines(node, in_front_end))
            continue;
        in_front_end[node->outputs[0]->id] = !node->outputs[0]->quantisation;
        if (!chm_moves_data(node))
            node->bits = 32;
    }
}

static void convolve_instead(chm_graph *graph, const chm_node *transform)
{
    const int64_t *dims = transform->outputs[0]->shape.dims;
    const double *window = transform->inputs[1]->data;
    size_t length = chm_count(transform->inputs[1]), bins = (size_t)dims[2];
    if (2 * (uint64_t)bins * length > CHM_MAX_TENSOR_ELEMENTS)
        chm_fail(graph->job,
                 "node %s: a Fourier transform of length %zu is too long to run as a convolution; "
                 "make its length a product of 2, 3 and 5, and use only its power or magnitude",
                 transform->name, length);
    double *basis = chm_folded_values(graph, 2 * bins * length);
    for (size_t bin = 0; bin < bins; bin++) {
        for (size_t i = 0; i < length; i++) {
            double angle = -2 * CHM_PI * (double)(bin * i % length) / (double)length;
            basis[2 * bin * length + i] = window[i] * cos(angle);
            basis[(2 * bin + 1) * length + i] = window[i] * sin(angle);
        }
    }
    chm_tensor *x = transform->inputs[0];
    chm_conv conv = {.window = {.size = {1, (int64_t)length},
                                .stride = {1, transform->as.stft.hop},
                                .dilation = {1, 1}},
                     .groups = 1};
    x = chm_reshape(graph, x, CHM_SHAPE(dims[0], 1, x->shape.dims[1], 1));
    x = chm_convolve(graph, x,
                     chm_constant(graph, CHM_SHAPE(2 * dims[2], 1, (int64_t)length, 1), basis),
                     NULL, &conv);
    x->producer->bits = 32;
    chm_tensor *y = transform->outputs[0];
    chm_take_over(graph, chm_reshape(graph, x, y->shape)->producer, y);
}

void chm_fuse_spectra(chm_graph *graph)
{
    fusion f = {graph, chm_job_child(graph->job), NULL, NULL, 0};
    f.known = chm_find_spelt_transforms(graph, f.scratch);
    find_ends(&f);
    for (size_t i = 0; i < f.end_count; i++)
        if (f.ends[i])
            fuse_ends(&f, i);
    chm_relink(graph);
    keep_front_ends_wide(graph, f.scratch);
    for (chm_node *node = graph->first; node; node = node->next) {
        if (node->kind == CHM_STFT) {
            chm_build_before(graph, node);
            convolve_instead(graph, node);
        }
    }
    chm_relink(graph);
    chm_job_free(f.scratch);
}
