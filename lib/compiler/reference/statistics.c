/* Nodes that work on whole lines of values: reductions, softmax and normalisation. */
#include "lib/compiler/reference/evaluators.h"

#include <math.h>

static double sum_of(const double *x, size_t count, size_t stride)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i * stride];
    return sum;
}

static double reduce_line(const chm_reduce *reduce, const double *x, size_t count, size_t stride)
{
    const chm_reduction reduction = reduce->reduction;
    if (reduction == CHM_SUM)
        return sum_of(x, count, stride);
    if (reduction == CHM_MEAN)
        return sum_of(x, count, stride) / (double)count;

    const double sign = reduction == CHM_LARGEST || reduction == CHM_ARGMAX ? 1 : -1;
    double best = -INFINITY;
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        double value = sign * x[i * stride];
        if (value > best || (value == best && reduce->last_index)) {
            best = value;
            at = i;
        }
    }
    return reduction == CHM_ARGMAX || reduction == CHM_ARGMIN ? (double)at : sign * best;
}

void chm_evaluate_reduce(chm_job *job, const chm_node *node, const double *const *in,
                         double *const *out)
{
    (void)job;
    const chm_reduce *reduce = &node->as.reduce;
    const chm_shape *shape = &node->inputs[0]->shape;
    const size_t outer = chm_span(shape, 0, reduce->first);
    const size_t count = chm_span(shape, reduce->first, reduce->end);
    const size_t inner = chm_span(shape, reduce->end, shape->rank);
    for (size_t i = 0; i < outer; i++)
        for (size_t j = 0; j < inner; j++)
            out[0][i * inner + j] =
                reduce_line(reduce, in[0] + i * count * inner + j, count, inner);
}

void chm_softmax_line(chm_softmax softmax, const double *x, double *y, size_t count)
{
    double top = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        top = softmax.scale * x[i] > top ? softmax.scale * x[i] : top;
    for (size_t i = 0; i < count; i++) {
        double shifted = softmax.scale * x[i] - top, weight = exp(shifted);
        sum += weight;
        y[i] = softmax.log ? shifted : weight;
    }
    const double log_sum = log(sum);
    for (size_t i = 0; i < count; i++)
        y[i] = softmax.log ? y[i] - log_sum : y[i] / sum;
}

void chm_evaluate_softmax(chm_job *job, const chm_node *node, const double *const *in,
                          double *const *out)
{
    (void)job;
    const size_t length = (size_t)chm_last_dim(node->inputs[0]);
    for (size_t at = 0, count = chm_count(node->outputs[0]); at < count; at += length)
        chm_softmax_line(node->as.softmax, in[0] + at, out[0] + at, length);
}

void chm_evaluate_norm(chm_job *job, const chm_node *node, const double *const *in,
                       double *const *out)
{
    (void)job;
    const size_t length = (size_t)chm_last_dim(node->inputs[0]);
    const double *gain = in[1], *bias = in[2];
    for (size_t at = 0, count = chm_count(node->outputs[0]); at < count; at += length) {
        const double *x = in[0] + at;
        const double mean = node->as.norm.rms ? 0 : sum_of(x, length, 1) / (double)length;
        double squares = 0;
        for (size_t i = 0; i < length; i++)
            squares += (x[i] - mean) * (x[i] - mean);
        const double scale = 1 / sqrt(squares / (double)length + node->as.norm.epsilon);
        for (size_t i = 0; i < length; i++)
            out[0][at + i] = (x[i] - mean) * scale * (gain ? gain[i] : 1) + (bias ? bias[i] : 0);
    }
}
