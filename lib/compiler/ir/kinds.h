/* The kinds of IR node, their operands and their attributes. */
#ifndef CHM_KINDS_H
#define CHM_KINDS_H

#include "lib/base/limits.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct chm_shape {
    int rank;
    int64_t dims[CHM_MAX_RANK];
} chm_shape;

typedef enum chm_kind {
    CHM_VIEW,      /* x: reshape, transpose, slice and broadcast in one */
    CHM_CONCAT,    /* any number of inputs, along `axis` */
    CHM_PAD,       /* x: constant padding */
    CHM_GATHER,    /* x, indices: along `axis`; negative indices count from the end, others clamp */
    CHM_SCATTER,   /* x, updates, indices[picks]: x with the updates where a gather would pick */
    CHM_TOP_K,     /* x -> the indices of its best elements along an axis, best first */
    CHM_UNARY,     /* x */
    CHM_BINARY,    /* a, b of equal rank: dimensions of 1 broadcast */
    CHM_CHAIN,     /* x: several elementwise nodes that make one function of x */
    CHM_TABLE,     /* x quantised to 8 bits, constant[256] indexed from its lowest value */
    CHM_REDUCE,    /* x: adjacent axes, which become 1 */
    CHM_POOL,      /* x[N,H,W,C] */
    CHM_CONV,      /* x[N,H,W,C], constant w[O,KH,KW,C/groups], constant bias[O] or NULL */
    CHM_DENSE,     /* x[...,K], constant w[O,K], constant bias[O] or NULL */
    CHM_MATMUL,    /* a[B,M,K], b[B,N,K] -> [B,M,N]; either B may be 1 */
    CHM_SOFTMAX,   /* x: along the last axis */
    CHM_NORM,      /* x, constant gain[C] or NULL, constant bias[C] or NULL: along the last axis */
    CHM_ATTENTION, /* see chm_attention */
    CHM_RECURRENT, /* see chm_recurrent */
    CHM_STFT,      /* x[B,samples], constant window[length] -> [B,frames,length/2+1,2] */
    CHM_SPECTRUM,  /* x[B,samples], constant window[length] -> [B,frames,filters] */
    CHM_CUSTOM,    /* up to four inputs: an application's own op */
    CHM_TFLITE_BINARY, /* a, b as for CHM_BINARY, quantised or integer: see ops/tflite/tflite_rule.h
                        */
    CHM_TFLITE_LSTM,   /* see chm_tflite_lstm */
    CHM_HISTORY,       /* see chm_history */
    CHM_SIGNAL,        /* the inputs of an op of ops/signal, as whole numbers */
    CHM_KINDS
} chm_kind;

/* Element (i0, i1, ...) of `shape` is x[offset + i0 * strides[0] + ...]. The output tensor holds
 * those elements in order, and may have any shape with as many. */
typedef struct chm_view {
    chm_shape shape;
    int64_t strides[CHM_MAX_RANK];
    int64_t offset;
} chm_view;

typedef struct chm_pad {
    int64_t before[CHM_MAX_RANK];
    int64_t after[CHM_MAX_RANK];
    double value;
} chm_pad;

/* How an update meets what is in its place. Updates come in order. */
typedef enum chm_merge {
    CHM_MERGE_REPLACE,
    CHM_MERGE_ADD,
    CHM_MERGE_MAX,
    CHM_MERGE_MIN,
    CHM_MERGE_MUL /* of constants only */
} chm_merge;

typedef struct chm_scatter {
    int axis;
    chm_merge merge;
} chm_scatter;

/* Among equal elements, the earlier is the better. */
typedef struct chm_ranking {
    int axis;
    bool largest;
} chm_ranking;

typedef enum chm_function {
    CHM_IDENTITY, /* rounds, if the output is quantised */
    CHM_AFFINE,   /* alpha * x + beta */
    CHM_CLIP,     /* to [alpha, beta], which may be infinite */
    CHM_LEAKY,    /* x < 0 ? alpha * x : x */
    CHM_ELU,      /* x < 0 ? alpha * (e^x - 1) : x */
    CHM_POWER,    /* x^alpha: square, square root and reciprocal too; beta as for the log */
    CHM_ABS,
    CHM_SIGN,
    CHM_FLOOR, /* if alpha is 1, of x in single precision; so too for the next two */
    CHM_CEIL,
    CHM_TRUNCATE,
    CHM_ROUND, /* ties to even */
    CHM_EXP,
    CHM_LOG, /* of x, or of beta if that is positive and larger */
    CHM_SIN,
    CHM_COS,
    CHM_TAN,
    CHM_ASIN,
    CHM_ATAN,
    CHM_SINH,
    CHM_COSH,
    CHM_ASINH,
    CHM_ACOSH,
    CHM_ATANH,
    CHM_ERF,
    CHM_TANH,
    CHM_SIGMOID,
    CHM_SOFTPLUS,
    CHM_HARD_SWISH,
    CHM_GELU,
    CHM_GELU_TANH
} chm_function;

typedef struct chm_unary {
    chm_function function;
    double alpha;
    double beta;
} chm_unary;

typedef enum chm_operator {
    CHM_ADD,
    CHM_SUB,
    CHM_MUL,
    CHM_DIV,
    CHM_MAX,
    CHM_MIN,
    CHM_POW,
    CHM_PRELU, /* a < 0 ? a * b : a */
    CHM_MASK,  /* b != 0 ? a : 0 */
    CHM_EQUAL, /* 1 or 0 */
    CHM_LESS
} chm_operator;

enum {
    CHM_MAX_CHAIN = 64 /* nodes */
};

/* Unary and binary nodes, unlinked from the graph, in order. They read `input`, each other's
 * outputs and one-element constants; the last gives the result. Quantised outputs are rounded. */
typedef struct chm_chain {
    const struct chm_tensor *input;
    struct chm_node **nodes;
    size_t count;
} chm_chain;

typedef enum chm_reduction {
    CHM_SUM,
    CHM_MEAN,
    CHM_LARGEST,
    CHM_SMALLEST,
    CHM_ARGMAX,
    CHM_ARGMIN
} chm_reduction;

typedef struct chm_reduce {
    chm_reduction reduction;
    int first; /* axes first to end - 1 */
    int end;
    bool last_index; /* which of several equal extremes an index names */
} chm_reduce;

/* A sliding window over height, then width. */
typedef struct chm_window {
    int64_t size[2];
    int64_t stride[2];
    int64_t dilation[2];
    int64_t before[2]; /* padding */
    int64_t after[2];
} chm_window;

typedef struct chm_pool {
    chm_window window;
    bool average;         /* otherwise the maximum, which ignores padding */
    bool count_padding;   /* whether an average's divisor includes padding... */
    int64_t uncounted[2]; /* ...but for this much of `after`, added to round the size up */
} chm_pool;

typedef struct chm_conv {
    chm_window window;
    int64_t groups;
    /* Maxima that a pass has fused in. With `maxout`, there is one group, and output channel i is
     * the larger of filters i and i + O / 2. Where `pool` is not 0, an output pixel is the largest
     * of pool[0] x pool[1] positions of the window, and no position serves two. */
    bool maxout;
    int64_t pool[2];
} chm_conv;

typedef struct chm_softmax {
    double scale; /* multiplies x first */
    bool log;
} chm_softmax;

typedef struct chm_norm {
    double epsilon;
    bool rms; /* do not subtract the mean */
} chm_norm;

/* Row i of head h of batch b starts at first + b * batch + h * head + i * row. */
typedef struct chm_head_rows {
    int64_t first;
    int64_t batch;
    int64_t head;
    int64_t row;
} chm_head_rows;

typedef enum chm_attention_operand {
    CHM_QUERIES,
    CHM_KEYS,
    CHM_VALUES,
    CHM_QUERY_ROPE, /* constant [queries,2,size] or NULL */
    CHM_KEY_ROPE,   /* constant [keys,2,size] or NULL */
    CHM_SCORE_MASK, /* or NULL */
    CHM_ATTENTION_OPERANDS
} chm_attention_operand;

/* A mask at or below this takes the place of its score: 2^15 octaves. */
#define CHM_HIDING_MASK (-22713.05)

/* softmax(scale * q . k + mask) . v -> [batch,queries,heads,value_size]. Queries, keys and values
 * are read in place from tensors of any shape. ops/attention/heads.h explains rope and the mask;
 * rope makes no pair longer. */
typedef struct chm_attention {
    int64_t batch;
    int64_t heads;
    int64_t queries;
    int64_t keys;
    int64_t size;
    int64_t value_size;
    int64_t span;
    chm_head_rows q;
    chm_head_rows k;
    chm_head_rows v;
    chm_head_rows mask;  /* a row for each query */
    int64_t mask_stride; /* from one key to the next; 1 unless the mask is constant */
    double scale;        /* above 0 */
    /* The source's 8-bit roundings, or NULL. */
    const struct chm_quantisation *score_quantisation; /* after the scale, before the mask */
    const struct chm_quantisation *weight_quantisation;
    const struct chm_quantisation *value_quantisation;
} chm_attention;

/* The element that d rotates with. */
static inline int64_t chm_partner(int64_t d, int64_t span)
{
    return d / span % 2 ? d - span : d + span;
}

typedef enum chm_cell {
    CHM_LSTM, /* gates i, o, f, g */
    CHM_GRU,  /* gates z, r, h */
    CHM_RNN   /* one tanh gate */
} chm_cell;

/* One direction of a recurrent layer with G gates and H units. The product with the layer's input
 * is a dense node before it, with every bias that can be added there.
 *
 * Inputs: gates[T,B,G*H], constant r[G*H,H], constant bias[H] inside a GRU's reset gate or NULL,
 * h[B,H] or NULL, c[B,H] or NULL. Outputs: y[T,B,H], last h[B,H] and, for an LSTM, last c[B,H]. */
typedef struct chm_recurrent {
    chm_cell cell;
    bool reverse;
    bool linear_before_reset; /* GRU: the reset gate scales the product, not h */
    double cell_clip;         /* LSTM: bounds c; 0 for none */
} chm_recurrent;

typedef struct chm_stft {
    int64_t hop;
} chm_stft;

typedef struct chm_bin_weight {
    size_t bin;
    double weight; /* positive */
} chm_bin_weight;

/* Each filter's terms end at ends[filter], where the next one's begin. */
typedef struct chm_filterbank {
    size_t filters;
    uint32_t *ends;
    chm_bin_weight *terms;
} chm_filterbank;

/* The signal is e[n] = x[n] - emphasis * x[n - 1], with x[-1] = 0, and 0 outside x. Frame t starts
 * at t * hop - before. A filter's energy is its weighted sum of the powers of the frame's bins, or
 * with `magnitudes`, of sqrt(max(power + bin_bias, bin_floor)).
 * The result is scale * curve(max(energy + bias, floor)) + offset. */
typedef struct chm_spectrum {
    int64_t hop;
    int64_t before;
    double emphasis;
    chm_filterbank bank;
    double bias; /* not negative, nor is `floor` */
    double floor;
    chm_function curve; /* CHM_IDENTITY, CHM_LOG, or CHM_POWER for the square root */
    bool transformed;   /* a windowed frame already holds the real and imaginary part of each bin */
    double scale;
    double offset;
    bool magnitudes; /* never if `transformed` */
    double bin_bias;
    double bin_floor;
} chm_spectrum;

/* TFLite's int8 LSTM, with gates i, o, f, g. Weights and biases have one scale for each gate.
 *
 * Inputs: x[T,B,K], constant w[4*H,K], constant r[4*H,H], constant bias[4*H], h[B,H], c[B,H].
 * Outputs: y[T,B,H] quantised as h, and the last c quantised as c. */
typedef struct chm_tflite_lstm {
    double cell_clip; /* 0 for none */
    /* What each new h is rounded with. Converters make them those of h's quantisation. */
    double hidden_scale;
    int32_t hidden_zero;
} chm_tflite_lstm;

/* Only in a chunked graph. Inputs: x[R,F] and edge[R,P] or NULL. The output [R,kept+F] has x after
 * `kept` elements of the last run's output, from element `advance` on, or at first of `fill`. On
 * run `edge_run`, the edge then replaces those from `edge_place` on. */
typedef struct chm_history {
    int64_t kept;
    int64_t advance;
    double fill;
    int64_t edge_place;
    uint32_t edge_run;
} chm_history;

/* The state in each row of one with no edge. A long one is shifted in place, beside what is new.
 */
static inline int64_t chm_history_length(int64_t kept, int64_t fresh)
{
    return kept >= 2 * fresh ? kept + fresh : kept;
}

typedef struct chm_signal_call {
    const struct chimera_op *op;
    const void *params;
} chm_signal_call;

typedef union chm_attributes {
    chm_history history;
    int axis;
    chm_view view;
    chm_pad pad;
    chm_scatter scatter;
    chm_ranking top_k;
    chm_unary unary;
    chm_operator binary;
    chm_chain chain;
    chm_reduce reduce;
    chm_pool pool;
    chm_conv conv;
    chm_softmax softmax;
    chm_norm norm;
    chm_attention attention;
    chm_recurrent recurrent;
    chm_stft stft;
    chm_spectrum spectrum;
    const struct chimera_custom_spec *custom;
    chm_tflite_lstm tflite_lstm;
    const struct chm_tflite_rule *tflite_rule;
    chm_signal_call signal;
} chm_attributes;

#endif
