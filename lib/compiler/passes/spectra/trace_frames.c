/* Exporters cut a signal into frames, window them, and transform each as a whole. This finds the
 * signal again, so that the frames are never stored. */
#include "lib/compiler/ir/make.h"
#include "lib/compiler/passes/spectra/mixture.h"
#include "lib/compiler/passes/spectra/spectral.h"

typedef struct search {
    const chm_node *transform;
    chm_tensor *source;
    int64_t length;
    int64_t frames; /* of all clips */
    double *window;
} search;

/* Tap p of a frame as `weight` times an element of the source. */
static bool trace_tap(const search *s, int64_t frame, int64_t p, int64_t *index, double *weight)
{
    const chm_tensor *x = s->transform->inputs[0];
    const int64_t in_clip = s->transform->outputs[0]->shape.dims[1];
    const int64_t at =
        frame / in_clip * x->shape.dims[1] + frame % in_clip * s->transform->as.stft.hop;
    chm_mixture m = {0};
    *weight = s->transform->inputs[1]->data[p];
    if (*weight != 0 && (!chm_mix(&m, s->source, x, at + p) || m.count > 1))
        return false;
    *index = m.indices[0];
    *weight *= m.weights[0];
    return isfinite(*weight);
}

/* Where a frame starts in the source. The first sets the window, which the others must share. */
static bool trace_frame(const search *s, int64_t frame, int64_t *start)
{
    bool started = false;
    for (int64_t p = 0; p < s->length; p++) {
        int64_t index;
        double weight;
        if (!trace_tap(s, frame, p, &index, &weight))
            return false;
        s->window[p] = frame ? s->window[p] : weight;
        if (weight != s->window[p] || (weight != 0 && started && index != *start + p))
            return false;
        *start = weight != 0 ? index - p : *start;
        started |= weight != 0;
    }
    return started;
}

/* Whether the weighted taps of the first clip's frames stay within its samples. */
static bool stays_in_clip(const search *s, int64_t first, int64_t last, int64_t samples)
{
    for (int64_t p = 0; p < s->length; p++)
        if (s->window[p] != 0 && (first + p < 0 || last + p >= samples))
            return false;
    return true;
}

/* Frames must be evenly spaced, and lie alike in each clip. */
static bool find_framing(chm_graph *graph, const search *s, int64_t *starts, chm_framed *found)
{
    for (int64_t frame = 0; frame < s->frames; frame++)
        if (!trace_frame(s, frame, &starts[frame]))
            return false;
    const int64_t hop = s->frames > 1 ? starts[1] - starts[0] : s->length;
    int64_t in_clip = 1;
    while (in_clip < s->frames && starts[in_clip] == starts[0] + in_clip * hop)
        in_clip++;
    const int64_t clips = s->frames / in_clip, samples = (int64_t)chm_count(s->source) / clips;
    const int64_t last = starts[in_clip - 1];
    if (hop < 1 || s->frames % in_clip || samples * clips != (int64_t)chm_count(s->source) ||
        !stays_in_clip(s, starts[0], last, samples))
        return false;
    for (int64_t frame = 0; frame < s->frames; frame++)
        if (starts[frame] != starts[frame % in_clip] + frame / in_clip * samples)
            return false;
    const chm_pad fit = {{0, -starts[0]}, {0, last + s->length - samples}, 0};
    chm_tensor *x = chm_in_shape(graph, s->source, CHM_SHAPE(clips, samples));
    *found = (chm_framed){chm_padded(graph, x, &fit, CHM_PAD_CONSTANT),
                          chm_constant(graph, CHM_SHAPE(s->length), s->window), hop, in_clip};
    return true;
}

chm_framed chm_trace_frames(chm_graph *graph, const chm_node *transform)
{
    const int64_t *dims = transform->outputs[0]->shape.dims;
    chm_framed framed = {transform->inputs[0], transform->inputs[1], transform->as.stft.hop,
                         dims[1]};
    search s = {transform, NULL, (int64_t)chm_count(framed.window), dims[0] * dims[1], NULL};
    for (int64_t p = framed.hop; p < s.length; p++)
        if (framed.window->data[p] != 0)
            return framed; /* they overlap, so this is the signal */
    s.window = chm_alloc(graph->job, (size_t)s.length, sizeof *s.window);
    int64_t *starts = chm_alloc(graph->job, (size_t)s.frames, sizeof *starts);
    chm_tensor *sources[CHM_MAX_SOURCES];
    for (int count = chm_list_sources(framed.signal, sources); count > 0; count--) {
        s.source = sources[count - 1];
        if (find_framing(graph, &s, starts, &framed))
            break;
    }
    chm_release(starts);
    return framed;
}
