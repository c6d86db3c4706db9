#include "lib/compiler/quantise/gptq.h"

#include <math.h>
#include <stdlib.h>

typedef struct input {
    double power;
    size_t index;
} input;

typedef struct rounder {
    const chm_rounding *r;
    input *order;
    double *feedback; /* row j: how much of the error of the j'th weight each later one takes on */
} rounder;

static int by_power(const void *a, const void *b)
{
    const input *x = a, *y = b;
    return x->power != y->power ? (x->power < y->power ? 1 : -1)
                                : (x->index > y->index) - (x->index < y->index);
}

/* The strongest inputs go first, while there are most others to make up for them. The damping keeps
 * the rounding sound for inputs unlike those seen. */
static void sort_and_damp(rounder *w)
{
    const size_t n = w->r->depth;
    const double damping = 0.01, *gram = w->r->gram;
    double mean = 1e-300;
    for (size_t k = 0; k < n; k++) {
        w->order[k] = (input){gram[k * n + k], k};
        mean += fabs(gram[k * n + k]) / (double)n;
    }
    qsort(w->order, n, sizeof *w->order, by_power);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = i; j < n; j++)
            w->feedback[i * n + j] = gram[w->order[i].index * n + w->order[j].index] / mean;
        w->feedback[i * n + i] += damping;
    }
}

/* Factors the upper triangle as U D U', from the last column to the first, and leaves U in its
 * place. */
static void factor(double *h, size_t n, double *column)
{
    for (size_t k = n; k-- > 1;) {
        for (size_t i = 0; i < k; i++)
            column[i] = h[i * n + k];
        for (size_t i = 0; i < k; i++) {
            const double u = h[i * n + k] = column[i] / h[k * n + k];
            for (size_t j = i; j < k; j++)
                h[i * n + j] -= u * column[j];
        }
    }
}

static void round_rows(chm_job *job, void *context, size_t first, size_t end)
{
    const rounder *w = context;
    const chm_rounding *r = w->r;
    const size_t n = r->depth;
    double *restrict owed = chm_alloc(job, n, sizeof *owed);
    for (size_t filter = first; filter < end; filter++) {
        for (size_t k = 0; k < n; k++)
            owed[k] = 0;
        for (size_t j = 0; j < n; j++) {
            const size_t at = filter * r->stride + w->order[j].index;
            const double exact = r->weights[at] / r->scales[filter];
            const double value =
                fmin(fmax(floor(exact + owed[j] + 0.5), -r->limit - r->one_lower), r->limit);
            r->values[at] = (int16_t)value;
            for (size_t k = j + 1; k < n; k++)
                owed[k] += (exact - value) * w->feedback[j * n + k];
        }
    }
}

void chm_round_against_inputs(chm_job *job, const chm_rounding *rounding)
{
    const size_t n = rounding->depth;
    chm_job *work = chm_job_child(job);
    rounder w = {rounding, chm_alloc(work, n, sizeof(input)),
                 chm_alloc(work, n * n, sizeof(double))};
    sort_and_damp(&w);
    factor(w.feedback, n, chm_alloc(work, n, sizeof(double)));
    chm_parallel(work, rounding->filters, 0.1 * (double)(n * n), round_rows, &w);
    chm_job_free(work);
}
