/* The short-time Fourier transform. */
#include "lib/compiler/reference/evaluators.h"

#include <math.h>
#include <string.h>

typedef struct phasor {
    double re;
    double im;
} phasor;

/* Transforms `n` real values, `step` apart, into n bins. `turns` holds the n * step roots
 * of unity. Even lengths are halved, and odd ones summed directly. */
static void transform(const double *x, size_t n, size_t step, const phasor *turns, phasor *y)
{
    if (n % 2) {
        for (size_t k = 0; k < n; k++) {
            y[k] = (phasor){x[0], 0};
            for (size_t i = 1; i < n; i++) {
                const phasor turn = turns[i * k % n * step];
                y[k].re += x[i * step] * turn.re;
                y[k].im += x[i * step] * turn.im;
            }
        }
        return;
    }
    const size_t half = n / 2;
    transform(x, half, 2 * step, turns, y);
    transform(x + step, half, 2 * step, turns, y + half);
    for (size_t k = 0; k < half; k++) {
        const phasor even = y[k], odd = y[half + k], turn = turns[k * step];
        const double re = odd.re * turn.re - odd.im * turn.im;
        const double im = odd.re * turn.im + odd.im * turn.re;
        y[k] = (phasor){even.re + re, even.im + im};
        y[half + k] = (phasor){even.re - re, even.im - im};
    }
}

void chm_evaluate_stft(chm_job *job, const chm_node *node, const double *const *in,
                       double *const *out)
{
    const int64_t *dims = node->outputs[0]->shape.dims;
    const size_t n = chm_count(node->inputs[1]), bins = (size_t)dims[2];
    const int64_t samples = node->inputs[0]->shape.dims[1];
    double *frame = chm_alloc(job, n, sizeof *frame), *y = out[0];
    phasor *turns = chm_alloc(job, n, sizeof *turns);
    phasor *spectrum = chm_alloc(job, n, sizeof *spectrum);
    for (size_t i = 0; i < n; i++) {
        const double angle = -2 * acos(-1) * (double)i / (double)n;
        turns[i] = (phasor){cos(angle), sin(angle)};
    }
    for (int64_t b = 0; b < dims[0]; b++) {
        for (int64_t t = 0; t < dims[1]; t++, y += 2 * bins) {
            const double *x = in[0] + b * samples + t * node->as.stft.hop;
            for (size_t i = 0; i < n; i++)
                frame[i] = x[i] * in[1][i];
            transform(frame, n, 1, turns, spectrum);
            memcpy(y, spectrum, bins * sizeof *spectrum);
        }
    }
}
