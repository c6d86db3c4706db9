/* Finds the padding, gain and pre-emphasis in front of a Fourier transform. */
#include "lib/compiler/passes/spectra/mixture.h"
#include "lib/compiler/passes/spectra/spectral.h"

#include <math.h>

/* Removes an element from the sum, and returns its weight. */
static double remove_element(chm_mixture *m, int64_t index)
{
    double weight = 0;
    for (int i = 0; i < m->count; i++) {
        if (m->indices[i] == index) {
            weight = m->weights[i];
            m->weights[i] = 0;
        }
    }
    return weight;
}

/* The first two samples of the first clip set the pattern, and all others must follow it. */
static bool comes_from(const chm_tensor *x, chm_signal *signal)
{
    int64_t clips = x->shape.dims[0], length = x->shape.dims[1];
    int64_t samples = (int64_t)chm_count(signal->source) / clips;
    for (int64_t i = 0; i < clips * length; i++) {
        chm_mixture m;
        if (!chm_mix(&m, signal->source, x, i))
            return false;
        signal->before += i < length && i == signal->before && m.count == 0;
        int64_t n = i % length - signal->before, at = i / length * samples + n;
        if (n >= 0 && n < samples) {
            double now = remove_element(&m, at), previous = n ? remove_element(&m, at - 1) : 0;
            signal->gain = at == 0 ? now : signal->gain;
            signal->emphasis = at == 1 && n && now != 0 ? -previous / now : signal->emphasis;
            if (now == 0 || now != signal->gain || (n && -previous / now != signal->emphasis))
                return false;
        }
        if (m.weights[0] != 0 || m.weights[1] != 0)
            return false;
    }
    return samples * clips == (int64_t)chm_count(signal->source) && signal->gain != 0 &&
           isfinite(signal->gain) && fabs(signal->emphasis) <= 1;
}

chm_signal chm_trace_signal(chm_tensor *x)
{
    chm_tensor *sources[CHM_MAX_SOURCES];
    for (int count = chm_list_sources(x, sources); count > 0;) {
        chm_signal signal = {.source = sources[--count]};
        if (comes_from(x, &signal))
            return signal;
    }
    return (chm_signal){.source = x, .gain = 1};
}
