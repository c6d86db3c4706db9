/* The function that computes each kind of node, before its clamp and rounding. */
#ifndef CHM_EVALUATORS_H
#define CHM_EVALUATORS_H

#include "lib/compiler/reference/reference.h"

/* `in` has NULL for an absent input. `out` holds stale values. `job` is freed after the call. */
typedef void chm_evaluator(chm_job *job, const chm_node *node, const double *const *in,
                           double *const *out);

/* An evaluator's arguments, for the tasks into which it splits its work. */
typedef struct chm_evaluation {
    const chm_node *node;
    const double *const *in;
    double *out;
} chm_evaluation;

/* Rough times, by which work is shared between threads. */
#define CHM_MAC_NANOSECONDS 0.03
#define CHM_FUNCTION_NANOSECONDS 4.0

chm_evaluator chm_evaluate_attention;
chm_evaluator chm_evaluate_binary;
chm_evaluator chm_evaluate_chain;
chm_evaluator chm_evaluate_concat;
chm_evaluator chm_evaluate_conv;
chm_evaluator chm_evaluate_custom;
chm_evaluator chm_evaluate_dense;
chm_evaluator chm_evaluate_gather;
chm_evaluator chm_evaluate_matmul;
chm_evaluator chm_evaluate_norm;
chm_evaluator chm_evaluate_pad;
chm_evaluator chm_evaluate_pool;
chm_evaluator chm_evaluate_recurrent;
chm_evaluator chm_evaluate_reduce;
chm_evaluator chm_evaluate_scatter;
chm_evaluator chm_evaluate_signal;
chm_evaluator chm_evaluate_softmax;
chm_evaluator chm_evaluate_spectrum;
chm_evaluator chm_evaluate_stft;
chm_evaluator chm_evaluate_table;
chm_evaluator chm_evaluate_tflite_binary;
chm_evaluator chm_evaluate_tflite_lstm;
chm_evaluator chm_evaluate_top_k;
chm_evaluator chm_evaluate_unary;
chm_evaluator chm_evaluate_view;

/* Applies a node's clamp, then rounds a quantised output, or truncates an integer one. */
void chm_round_result(const chm_node *node, const chm_tensor *output, double *values, size_t count);

typedef struct chm_series {
    const double *values;
    size_t stride; /* 0 repeats one value */
} chm_series;

typedef void chm_combiner(const chm_node *node, chm_series a, chm_series b, double *y,
                          size_t count);

/* Combines each pair of elements of a node's two inputs, with broadcasting. */
void chm_evaluate_pairs(const chm_node *node, const double *const *in, double *out,
                        chm_combiner *combine);

/* A value of an operand of CHM_TFLITE_BINARY, as the word that the rule takes. */
int32_t chm_tflite_word(const struct chm_tflite_rule *rule, const chm_tensor *tensor, double value);

/* The offset of a row (all axes but the last, counted in order) in an array with these strides. */
int64_t chm_row_offset(const chm_shape *shape, const int64_t *strides, size_t row);

static inline double chm_sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

/* `y` may be `x`. */
void chm_softmax_line(chm_softmax softmax, const double *x, double *y, size_t count);

/* c[i * c_stride + j] = bias[j] + the sum over k of a[i * depth + k] * b[j * depth + k] */
typedef struct chm_product {
    const double *a;
    const double *b;
    const double *bias; /* or NULL */
    double *c;
    size_t rows;
    size_t columns;
    size_t depth;
    size_t c_stride;
} chm_product;

/* Sums in order of k with no fused multiply-add, so that every host gives the same result. */
void chm_compute_product(chm_job *job, const chm_product *product);

#endif
