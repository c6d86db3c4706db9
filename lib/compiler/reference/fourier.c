/* The short-time Fourier transform, and spectra made from it. */
#include "lib/base/numbers.h"
#include "lib/compiler/ir/spectrum.h"
#include "lib/compiler/reference/evaluators.h"

#include <math.h>
#include <string.h>

typedef struct phasor {
    double re;
    double im;
} phasor;

/* Transforms `n` real values, `stride` apart, into n bins. `roots` holds the n * stride roots
 * of unity. Even lengths are halved, and odd ones summed directly. */
static void transform(const double *x, size_t n, size_t stride, const phasor *roots, phasor *y)
{
    if (n % 2) {
        for (size_t k = 0; k < n; k++) {
            y[k] = (phasor){x[0], 0};
            for (size_t i = 1; i < n; i++) {
                const phasor root = roots[i * k % n * stride];
                y[k].re += x[i * stride] * root.re;
                y[k].im += x[i * stride] * root.im;
            }
        }
        return;
    }
    const size_t half = n / 2;
    transform(x, half, 2 * stride, roots, y);
    transform(x + stride, half, 2 * stride, roots, y + half);
    for (size_t k = 0; k < half; k++) {
        const phasor even = y[k], odd = y[half + k], root = roots[k * stride];
        const double re = odd.re * root.re - odd.im * root.im;
        const double im = odd.re * root.im + odd.im * root.re;
        y[k] = (phasor){even.re + re, even.im + im};
        y[half + k] = (phasor){even.re - re, even.im - im};
    }
}

static const phasor *roots_of_unity(chm_job *job, size_t n)
{
    phasor *roots = chm_alloc(job, n, sizeof *roots);
    for (size_t i = 0; i < n; i++) {
        const double angle = -2 * CHM_PI * (double)i / (double)n;
        roots[i] = (phasor){cos(angle), sin(angle)};
    }
    return roots;
}

void chm_evaluate_stft(chm_job *job, const chm_node *node, const double *const *in,
                       double *const *out)
{
    const int64_t *dims = node->outputs[0]->shape.dims;
    const size_t n = chm_count(node->inputs[1]), bins = (size_t)dims[2];
    const int64_t samples = node->inputs[0]->shape.dims[1];
    double *frame = chm_alloc(job, n, sizeof *frame), *y = out[0];
    const phasor *roots = roots_of_unity(job, n);
    phasor *spectrum = chm_alloc(job, n, sizeof *spectrum);
    for (int64_t b = 0; b < dims[0]; b++) {
        for (int64_t t = 0; t < dims[1]; t++, y += 2 * bins) {
            const double *x = in[0] + b * samples + t * node->as.stft.hop;
            for (size_t i = 0; i < n; i++)
                frame[i] = x[i] * in[1][i];
            transform(frame, n, 1, roots, spectrum);
            memcpy(y, spectrum, bins * sizeof *spectrum);
        }
    }
}

static double emphasised(const double *x, int64_t samples, int64_t n, double emphasis)
{
    if (n < 0 || n >= samples)
        return 0;
    return n ? x[n] - emphasis * x[n - 1] : x[0];
}

static void apply_filters(const chm_spectrum *spectrum, const phasor *bins, double *y)
{
    const chm_filterbank *bank = &spectrum->bank;
    for (size_t filter = 0, i = 0; filter < bank->filters; filter++) {
        double energy = 0;
        for (; i < bank->ends[filter]; i++) {
            const phasor bin = bins[bank->terms[i].bin];
            energy +=
                bank->terms[i].weight * chm_bin_level(spectrum, bin.re * bin.re + bin.im * bin.im);
        }
        y[filter] = chm_spectrum_curve(spectrum, energy);
    }
}

void chm_evaluate_spectrum(chm_job *job, const chm_node *node, const double *const *in,
                           double *const *out)
{
    const chm_spectrum *spectrum = &node->as.spectrum;
    const int64_t *dims = node->outputs[0]->shape.dims, samples = node->inputs[0]->shape.dims[1];
    const size_t n = chm_count(node->inputs[1]);
    const phasor *roots = roots_of_unity(job, n);
    double *frame = chm_alloc(job, n, sizeof *frame), *y = out[0];
    phasor *bins = chm_alloc(job, n, sizeof *bins);
    for (int64_t b = 0; b < dims[0]; b++) {
        for (int64_t t = 0; t < dims[1]; t++, y += dims[2]) {
            const int64_t start = t * spectrum->hop - spectrum->before;
            for (size_t i = 0; i < n; i++)
                frame[i] = in[1][i] * emphasised(in[0] + b * samples, samples, start + (int64_t)i,
                                                 spectrum->emphasis);
            if (spectrum->transformed)
                memcpy(bins, frame, n * sizeof *frame);
            else
                transform(frame, n, 1, roots, bins);
            apply_filters(spectrum, bins, y);
        }
    }
}
