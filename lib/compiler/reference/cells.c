/* Recurrent cells. */
#include "lib/compiler/reference/evaluators.h"

#include <math.h>
#include <string.h>

/* One sequence of a batch. */
typedef struct cell {
    chm_job *job;
    const chm_recurrent *kind;
    size_t units;
    const double *weights;
    const double *bias;
    double *h;
    double *c;
    double *sums; /* one for each row of the weights, and room for a further gate */
} cell;

/* Sets the sums of `count` gates from `first` to their weights times `x`. */
static void project(const cell *s, const double *x, size_t first, size_t count, const double *bias)
{
    const size_t n = s->units;
    chm_compute_product(s->job, &(chm_product){x, s->weights + first * n * n, bias,
                                               s->sums + first * n, 1, count * n, n, 0});
}

static void advance_lstm(const cell *s, const double *gates)
{
    const size_t n = s->units;
    const double limit = s->kind->cell_clip, *sums = s->sums;
    project(s, s->h, 0, 4, gates);
    for (size_t i = 0; i < n; i++) {
        double c =
            chm_sigmoid(sums[2 * n + i]) * s->c[i] + chm_sigmoid(sums[i]) * tanh(sums[3 * n + i]);
        s->c[i] = limit > 0 ? fmin(fmax(c, -limit), limit) : c;
        s->h[i] = chm_sigmoid(sums[n + i]) * tanh(s->c[i]);
    }
}

static void advance_gru(const cell *s, const double *gates)
{
    const size_t n = s->units;
    const bool linear = s->kind->linear_before_reset;
    double *update = s->sums, *reset = update + n, *product = reset + n, *damped = product + n;
    project(s, s->h, 0, 2, gates);
    for (size_t i = 0; i < 2 * n; i++)
        s->sums[i] = chm_sigmoid(s->sums[i]);
    for (size_t i = 0; i < n; i++)
        damped[i] = linear ? s->h[i] : reset[i] * s->h[i];
    project(s, damped, 2, 1, s->bias);
    for (size_t i = 0; i < n; i++) {
        double fresh = tanh(gates[2 * n + i] + (linear ? reset[i] * product[i] : product[i]));
        s->h[i] = (1 - update[i]) * fresh + update[i] * s->h[i];
    }
}

static void advance_rnn(const cell *s, const double *gates)
{
    project(s, s->h, 0, 1, gates);
    for (size_t i = 0; i < s->units; i++)
        s->h[i] = tanh(s->sums[i]);
}

static void start_state(double *state, const double *initial, size_t count)
{
    for (size_t i = 0; i < count; i++)
        state[i] = initial ? initial[i] : 0;
}

void chm_evaluate_recurrent(chm_job *job, const chm_node *node, const double *const *in,
                            double *const *out)
{
    static void (*const cells[])(const cell *, const double *) = {
        [CHM_LSTM] = advance_lstm, [CHM_GRU] = advance_gru, [CHM_RNN] = advance_rnn};
    const chm_recurrent *kind = &node->as.recurrent;
    const int64_t *dims = node->inputs[0]->shape.dims;
    const size_t length = (size_t)dims[0], batch = (size_t)dims[1], width = (size_t)dims[2];
    const size_t n = (size_t)node->inputs[1]->shape.dims[1];
    cell s = {job, kind, n, in[1], in[2], .sums = chm_alloc(job, width + n, sizeof(double))};
    start_state(out[1], in[3], batch * n);
    if (kind->cell == CHM_LSTM)
        start_state(out[2], in[4], batch * n);
    for (size_t b = 0; b < batch; b++) {
        s.h = out[1] + b * n;
        s.c = kind->cell == CHM_LSTM ? out[2] + b * n : NULL;
        for (size_t i = 0; i < length; i++) {
            const size_t row = (kind->reverse ? length - 1 - i : i) * batch + b;
            cells[kind->cell](&s, in[0] + row * width);
            memcpy(out[0] + row * n, s.h, n * sizeof *s.h);
        }
    }
}
