/* The graph that importers build and passes rewrite.
 *
 * Shapes are static and data is dense and row-major. Every value is a real number, whatever the
 * source stored: a quantised tensor is one with a `quantisation`, by which its producer rounds. So
 * DequantizeLinear is no node at all, and QOperator, QDQ and TFLite models look alike. */
#ifndef CHM_IR_H
#define CHM_IR_H

#include "chimera.h"
#include "lib/base/job.h"
#include "lib/base/limits.h"
#include "lib/base/texts.h"
#include "lib/compiler/ir/kinds.h"

#include <math.h>

typedef struct chm_tensor chm_tensor;
typedef struct chm_node chm_node;

/* The source model's quantisation: real = (q - zeros[c]) * scales[c], with q of `type`. Element i
 * is in channel c = i / inner % channels. Only constants have more than one channel. */
typedef struct chm_quantisation {
    chimera_type type;
    size_t channels;
    size_t inner;
    const double *scales;
    const int32_t *zeros;
} chm_quantisation;

/* How a tensor is stored at run time: real = (stored - zero) * scale. The scale of CHIMERA_FX32 is
 * a power of two and that of CHIMERA_INT32 is 1. Only 8-bit types have a zero point, and
 * CHIMERA_UINT8 occurs only in a graph's inputs and outputs. */
typedef struct chm_format {
    chimera_type type;
    double scale;
    int32_t zero;
} chm_format;

#define CHM_WHOLE_NUMBERS ((chm_format){CHIMERA_INT32, 1, 0})

typedef struct chm_range {
    double low;
    double high;
} chm_range;

#define CHM_NO_CLAMP ((chm_range){-INFINITY, INFINITY})

struct chm_tensor {
    const char *name; /* the source's, else made up; unique after import */
    size_t id;        /* index in chm_graph.tensors */
    chm_shape shape;
    bool integer;                         /* whole numbers: an index, size or truth value */
    const double *data;                   /* a constant's values, otherwise NULL */
    const chm_quantisation *quantisation; /* NULL for a float tensor */
    chm_node *producer;                   /* NULL for a constant, input or state */

    /* Valid after chm_relink: each node that reads it, once, in order. */
    chm_node **readers;
    size_t reader_count;
    bool exported; /* a graph output, or the next value of a state */

    /* Of an input: whether it is a mask. If an additive one, values further below 0 than
     * `mask_depth` mean no more; otherwise that is 0, and it holds truth values. */
    bool is_mask;
    double mask_depth;

    /* Set by the quantiser. */
    bool has_range;
    chm_range range;
    chm_format format;
    struct chm_statistics *statistics; /* from calibration, or NULL */
};

enum {
    CHM_MAX_NODE_OUTPUTS = 3
};

struct chm_node {
    chm_kind kind;
    const char *name;
    chm_tensor **inputs; /* an absent optional input is NULL */
    size_t input_count;
    chm_tensor *outputs[CHM_MAX_NODE_OUTPUTS];
    size_t output_count;
    chm_attributes as;

    /* The output is clamped to this before it is rounded. Infinite unless the node is a
     * convolution, dense layer, binary op or pool with a fused activation. */
    chm_range clamp;
    bool tflite; /* must match TFLite's integer reference kernel bit for bit */
    /* 8, 16 or 32: the width of the activations that it should work on. The quantiser fills in
     * those still at 0. Weights are int8, except at 32. */
    int bits;
    /* If not 0, the weights have so many bits at any width. Under 8, they are `int8_filters`. */
    uint32_t weight_bits;
    /* From calibration, for a layer, or NULL. */
    struct chm_gram *gram;
    const struct chm_filters *int8_filters;
    const struct chm_filters *rotated_filters; /* for an input scale of 1 */
    uint64_t source_macs;                      /* of the source nodes that this one stands for */

    /* In a chunked graph: the plain graph's node that this is a piece of, or NULL. A recurrent
     * layer that is `carried` goes on from its last state, in each run after `first_run`. */
    const chm_node *origin;
    bool carried;
    uint32_t first_run;

    chm_node *next;
    chm_node *previous;
};

/* Whatever depends on a node's size and changes its bits must be decided for this one. */
static inline const chm_node *chm_origin_of(const chm_node *node)
{
    return node->origin ? node->origin : node;
}

/* An input or output under the name that callers bind: in its quantisation's type if `quantised`,
 * as int32 if its tensor is integer, and otherwise as FixedPoint32. */
typedef struct chm_port {
    const char *name;
    chm_tensor *tensor;
    bool quantised;          /* the source model takes or gives the quantisation's stored values */
    const char *source_type; /* as NumPy spells it: "f4" (the default), "f8", "i8", "u1", "b1" */
    uint32_t sample_rate;    /* nonzero: int16 PCM with full scale 1 */
    const char *alias;       /* a second name that binds it, or NULL */
    bool fed_back;           /* an output that the caller need not bind */
    chm_format bound; /* what the user binds instead, unless its type is 0; a scale of 0 is open */
    double fill;      /* of an output that a mask reaches: the size of masked values; otherwise 0 */
} chm_port;

/* Whether two values of an output both say "masked", which they may do with different numbers. */
static inline bool chm_both_masked(const chm_port *port, double a, double b)
{
    return port->fill > 0 && a * b > 0 && fmin(fabs(a), fabs(b)) >= port->fill / 2;
}

/* `value` is read like an input. After each run it takes the contents of `next`. */
typedef struct chm_state {
    chm_tensor *value;
    chm_tensor *next;
    const double *initial; /* NULL for zeros */
} chm_state;

typedef struct chm_graph {
    chm_job *job;
    chm_node *first; /* nodes in an order in which they can run */
    chm_node *last;
    size_t node_count;
    chm_tensor **tensors; /* all ever made, dead ones too */
    size_t tensor_count;
    chm_port *inputs;
    size_t input_count;
    chm_port *outputs;
    size_t output_count;
    chm_state *states;
    size_t state_count;
    uint64_t source_macs;
    uint64_t convolution_macs; /* the share of them that is in convolutions */
    bool has_few_bit_weights;  /* the source file stores some in under 8 bits */
    size_t idle_runs;          /* the first runs after a reset, which only fill its state */
    uint64_t folded;           /* elements of constants that builders have computed */
    chm_texts warnings;        /* from the importer, for the user */
    chm_texts notes;           /* the same, about what needs no action */

    /* Of a chunked graph; otherwise NULL. Its states do not change before run `first_run`. */
    const struct chm_graph *plain;
    const struct chm_clock_params *clock;
    uint32_t first_run;

    /* Where builders put new nodes (before `cursor`, or at the end), and what they call them. */
    chm_node *cursor;
    const char *scope;
} chm_graph;

/* ---- Shapes ---- */

#define CHM_SHAPE(...)                                                                             \
    ((chm_shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

/* The product of dims[first] to dims[end - 1]. */
size_t chm_span(const chm_shape *shape, int first, int end);
size_t chm_count(const chm_tensor *tensor);

/* 1 for rank 0. */
int64_t chm_last_dim(const chm_tensor *tensor);

bool chm_same_shape(const chm_shape *a, const chm_shape *b);
void chm_dense_strides(const chm_shape *shape, int64_t *strides);

/* The same, but 0 along axes of length 1. */
void chm_broadcast_strides(const chm_shape *shape, int64_t *strides);

/* Where an index of CHM_GATHER points along an axis that is not empty. */
size_t chm_gathered_position(double index, size_t length);
/* Such as "1x3x8"; "scalar" for rank 0. */
const char *chm_shape_text(chm_job *job, const chm_shape *shape);

/* Fails unless the shape is within the limits even with its dimensions of 0 left out, so that no
 * product of its dimensions overflows. */
void chm_need_valid_shape(chm_job *job, const chm_shape *shape);

/* ---- Quantisations and formats ---- */

const chm_quantisation *chm_quantisation_new(chm_job *job, chimera_type type, double scale,
                                             int32_t zero);
bool chm_same_quantisation(const chm_quantisation *a, const chm_quantisation *b);
/* Rounds real values to those that can be stored, ties to even, and saturates them. */
void chm_fake_quantise(const chm_quantisation *quantisation, double *values, size_t count);

chm_range chm_type_range(chimera_type type);
chm_format chm_fx32(int fraction_bits);
/* The FixedPoint32 format with the most fraction bits that holds +-magnitude. */
chm_format chm_fx32_for(double magnitude);
/* How a per-tensor quantisation is stored inside a graph: uint8 becomes int8. */
chm_format chm_quantised_format(const chm_quantisation *quantisation);
int chm_fraction_bits(chm_format format);
bool chm_same_format(chm_format a, chm_format b);
/* The real values that a format can hold. */
chm_range chm_format_range(chm_format format);
/* Of the finite values; [0, 0] if there are none. */
chm_range chm_range_of(const double *values, size_t count);
double chm_magnitude(chm_range range);

/* The smallest range that holds both. */
chm_range chm_hull(chm_range a, chm_range b);
/* The nearest stored value, saturated. */
int32_t chm_encode(chm_format format, double value);

static inline double chm_decode(chm_format format, double stored)
{
    return (stored - format.zero) * format.scale;
}

/* The format that the source model fixes for a port; its type is 0 for one of floats. */
chm_format chm_model_format(const chm_port *port);
/* The same, unless the user has fixed another. */
chm_format chm_source_format(const chm_port *port);

/* ---- Graphs ---- */

chm_graph *chm_graph_new(chm_job *job);

/* A copy whose nodes and tensors, with the same ids, can be rewritten; constant data is shared. */
chm_graph *chm_graph_copy(chm_job *job, const chm_graph *graph);

/* Move those of another graph of the same job to the end of this one's. Nodes that feed the other's
 * inputs are built between the two calls. */
void chm_adopt_tensors(chm_graph *graph, const chm_graph *other);
void chm_adopt_nodes(chm_graph *graph, const chm_graph *other);

/* Fails on a shape past the limits. Dimensions of 0 are allowed. */
chm_tensor *chm_tensor_new(chm_graph *graph, chm_shape shape);

/* Keeps `data`, which must live as long as the graph. */
chm_tensor *chm_constant(chm_graph *graph, chm_shape shape, const double *data);
chm_tensor *chm_integer_constant(chm_graph *graph, chm_shape shape, const double *data);
chm_tensor *chm_scalar(chm_graph *graph, double value);

/* The port returned is valid until the next is added. */
chm_port *chm_add_input(chm_graph *graph, const char *name, chm_tensor *tensor);
chm_port *chm_add_output(chm_graph *graph, const char *name, chm_tensor *tensor);
void chm_add_state(chm_graph *graph, chm_state state);

/* A node at the cursor with no outputs yet. Most callers want a builder from build.h. */
chm_node *chm_node_new(chm_graph *graph, chm_kind kind, chm_tensor *const *inputs, size_t count);
chm_tensor *chm_node_output(chm_graph *graph, chm_node *node, chm_shape shape);

/* Counts source MACs, drops dead nodes and makes names unique. Ends every way of making a graph. */
void chm_finish_graph(chm_graph *graph);

/* Frees the data of the large constants from `first_id` on that no node from `first_node` on reads.
 * No older tensor may share their data. */
void chm_release_unused_constants(chm_graph *graph, size_t first_id, const chm_node *first_node);

/* ---- Rewriting. A pass builds new nodes at the cursor and hands them the old outputs. ---- */

/* Has builders put their nodes just before `node`, under its name. */
void chm_build_before(chm_graph *graph, chm_node *node);

/* Gives `heir` the range of `tensor`, or none if that has none. */
void chm_copy_range(chm_tensor *heir, const chm_tensor *tensor);

/* Drops nodes whose results nobody needs, and recomputes `readers` and `exported`. */
void chm_relink(chm_graph *graph);

/* The only node that reads a tensor that is not exported; otherwise NULL. */
chm_node *chm_sole_reader(const chm_tensor *tensor);

/* Makes `node` write `tensor`, which keeps its name, quantisation, range and readers, in place of
 * its own first output. The tensor's old producer gets a spare output, so chm_relink drops it. */
void chm_take_over(chm_graph *graph, chm_node *node, chm_tensor *tensor);

/* Points the output ports, states and `readers` of `old` at `fresh`, which inherits them. Nodes
 * made since the last chm_relink are not among the readers. */
void chm_replace(chm_graph *graph, chm_tensor *old, chm_tensor *fresh);

/* ---- What passes ask about tensors and nodes ---- */

/* A constant with one element, of any rank. */
bool chm_is_scalar(const chm_tensor *tensor);

/* A constant with no other value. */
bool chm_is_all(const chm_tensor *x, double value);

/* Neither quantised nor integer. */
bool chm_is_unrounded(const chm_tensor *tensor);

/* The quantisation that a model gives an input before it computes with it, or gave an output. */
const chm_quantisation *chm_own_quantisation(const chm_tensor *tensor, bool input);

/* NULL if the views lead to a constant, input or state. */
const chm_node *chm_producer_past_views(const chm_tensor *tensor);

/* Whether channel c of the result, on the last axis, comes mainly from channel c of an input. */
bool chm_keeps_channels(const chm_node *node, size_t input);

bool chm_is_unary(const chm_node *node, chm_function function);
bool chm_is_binary(const chm_node *node, chm_operator binary);

/* A node, without its clamp, as a function of one tensor, `*x`: a unary node, or a binary one whose
 * other operand is a scalar or the same tensor. */
bool chm_as_function(const chm_node *node, chm_tensor **x, chm_unary *function);

/* ---- What holds for every node of a kind ---- */

typedef struct chm_traits {
    const char *name;
    bool elementwise;   /* each result depends on one element of each input, in any layout */
    bool row_wise;      /* each row of the result, along the last axis, comes from one row */
    bool rearranges;    /* its results are elements of its inputs, wherever their values lie */
    bool joins;         /* all its inputs are data; otherwise the first alone is */
    bool weighted;      /* its second input is constant weights */
    bool layer;         /* ...and it is a sum of products for each filter, plus a bias */
    bool bounded;       /* the range of its result hardly depends on its input's */
    bool always_wide;   /* it takes and gives 32 bits at any width */
    bool counts_quanta; /* the reference needs its output's quantisation to compute it */
    /* Each may be NULL, for none. */
    uint64_t (*macs)(const chm_node *node);
    uint64_t (*reads)(const chm_node *node); /* by the reference, if many and not in MACs */
    bool (*selects)(const chm_node *node);   /* whether this one only picks among values */
} chm_traits;

const chm_traits *chm_traits_of(const chm_node *node);

/* How many of its leading inputs are data, rather than weights, indices or the like. */
size_t chm_data_inputs(const chm_node *node);

/* The multiply-accumulates of a node as it stands. */
uint64_t chm_node_macs(const chm_node *node);

bool chm_clamps(const chm_node *node);

/* Whether a node only moves or picks values, so that its data inputs and output share a format. */
bool chm_moves_data(const chm_node *node);

const char *chm_kind_name(chm_kind kind);

#endif
