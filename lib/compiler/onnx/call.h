/* What the import of one ONNX node sees, and the tables of operators. */
#ifndef CHM_ONNX_CALL_H
#define CHM_ONNX_CALL_H

#include "lib/compiler/ir/make.h"
#include "lib/compiler/onnx/model.h"

/* The quantisation of an 8-bit graph input, which ONNX states only at the nodes that read it. It
 * has scale 1 until the first node that depends on the values fixes it. */
typedef struct chm_onnx_open_quantisation {
    chm_quantisation quantisation;
    double scale;
    int32_t zero;
    bool fixed;
} chm_onnx_open_quantisation;

typedef enum chm_onnx_form {
    CHM_ONNX_PLAIN,
    CHM_ONNX_CODED, /* ONNX means the 8-bit codes of the tensor's quantisation, not its real values
                     */
    CHM_ONNX_DEFERRED, /* ONNX quantises it with a scale found at run time; here it stays real */
    CHM_ONNX_SEQUENCE, /* of `items`; the tensor is their number */
    CHM_ONNX_REFUSED   /* it depends on something that could not be imported */
} chm_onnx_form;

/* What a name in the model stands for. */
typedef struct chm_onnx_value {
    chm_tensor *tensor;
    int64_t type;
    chm_onnx_form form;
    chm_onnx_open_quantisation *open; /* of a coded value that comes straight from an input */
    const chm_onnx_stored *stored;    /* of an initialiser, whose tensor is made on first use */
    chm_tensor **items;
    /* Of codes that are computed as numbers: what they round, and how. */
    chm_tensor *unrounded;
    const chm_quantisation *rounding;
    uint64_t lacking; /* the run-time scales that its values lack: see dynamic.c */
} chm_onnx_value;

typedef struct chm_onnx_operator chm_onnx_operator;
struct chm_onnx_visit;

typedef struct chm_onnx_call {
    chm_graph *graph;
    chm_job *job;
    chm_onnx_files *files;
    const chm_onnx_operator *op;
    int64_t opset;
    chm_onnx_attributes attributes;
    const chm_onnx_value *inputs; /* an absent one has no tensor */
    size_t input_count;
    chm_onnx_value *results; /* each starts with the first input's type */
    size_t result_count;
    const chm_onnx_value *coded; /* for an operator that keeps codes: its first coded input */
} chm_onnx_call;

/* What a factor on an operator's inputs does to its result. */
typedef enum chm_onnx_scaling {
    CHM_ONNX_NONLINEAR,
    CHM_ONNX_PRODUCT,
    CHM_ONNX_QUOTIENT,
    CHM_ONNX_SUM,
    CHM_ONNX_SCALELESS
} chm_onnx_scaling;

struct chm_onnx_operator {
    const char *name;
    /* Returns the first result, and stores any others. NULL for control flow. */
    chm_tensor *(*import)(chm_onnx_call *c);
    size_t most_inputs;
    /* All that it accepts, such as "axis mode=edge|wrap". A node with any other is refused. */
    const char *attributes;
    const char *note; /* for the manual */
    int variant;      /* tells apart operators that share a function */
    /* It gives the same whether it works on codes or on real values, so its results stay coded. */
    bool keeps_codes;
    chm_onnx_scaling scaling;
    /* For control flow: imports the node's bodies in its place. */
    void (*expand)(chm_job *job, struct chm_onnx_visit *v);
};

#define CHM_ONNX_ANY SIZE_MAX

enum {
    CHM_ONNX_EINSUM_TERMS = 8,
    CHM_ONNX_MAX_TRIPS = 4096 /* of whatever is unrolled */
};

/* Each ends with a row that has no name. */
extern const chm_onnx_operator chm_onnx_arithmetic[];
extern const chm_onnx_operator chm_onnx_attention[];
extern const chm_onnx_operator chm_onnx_casts[];
extern const chm_onnx_operator chm_onnx_constants[];
extern const chm_onnx_operator chm_onnx_control[];
extern const chm_onnx_operator chm_onnx_dynamic[];
extern const chm_onnx_operator chm_onnx_folded[];
extern const chm_onnx_operator chm_onnx_functions[];
extern const chm_onnx_operator chm_onnx_fused[];
extern const chm_onnx_operator chm_onnx_fused_attention[];
extern const chm_onnx_operator chm_onnx_indexing[];
extern const chm_onnx_operator chm_onnx_integers[];
extern const chm_onnx_operator chm_onnx_layout[];
extern const chm_onnx_operator chm_onnx_normalisation[];
extern const chm_onnx_operator chm_onnx_packed[];
extern const chm_onnx_operator chm_onnx_products[];
extern const chm_onnx_operator chm_onnx_quantised[];
extern const chm_onnx_operator chm_onnx_reductions[];
extern const chm_onnx_operator chm_onnx_resizing[];
extern const chm_onnx_operator chm_onnx_rotary[];
extern const chm_onnx_operator chm_onnx_scattering[];
extern const chm_onnx_operator chm_onnx_sequences[];
extern const chm_onnx_operator chm_onnx_sequential[];
extern const chm_onnx_operator chm_onnx_signals[];
extern const chm_onnx_operator chm_onnx_windows[];

/* All of the above, then NULL. */
extern const chm_onnx_operator *const chm_onnx_tables[];

/* ---- Inputs ---- */

bool chm_onnx_has(const chm_onnx_call *c, size_t index);
/* Fails if it is absent. */
const chm_onnx_value *chm_onnx_value_at(const chm_onnx_call *c, size_t index);
/* The numbers that ONNX means: for a coded value, the codes. */
chm_tensor *chm_onnx_input(const chm_onnx_call *c, size_t index);
/* The same, or NULL if it is absent. */
chm_tensor *chm_onnx_optional(const chm_onnx_call *c, size_t index);
/* For operators that keep codes: the input as real values with the quantisation of `c->coded`, if
 * any. */
chm_tensor *chm_onnx_data(const chm_onnx_call *c, size_t index);
/* The same for one number. */
double chm_onnx_level(const chm_onnx_call *c, double code);
/* The real values that an input's codes stand for under `quantisation`. */
chm_tensor *chm_onnx_dequantised(const chm_onnx_call *c, size_t index,
                                 const chm_quantisation *quantisation);

/* The same for a constant's. */
chm_tensor *chm_onnx_decoded(chm_graph *graph, const chm_tensor *codes,
                             const chm_quantisation *quantisation);

/* Stores a result after the first, if the node has so many. */
void chm_onnx_give(const chm_onnx_call *c, size_t index, chm_tensor *result);

/* ---- Parameters: the attribute `name` or else, as in later opsets, a constant input ---- */

#define CHM_ONNX_NO_INPUT SIZE_MAX

typedef struct chm_onnx_list {
    const double *values; /* NULL if it is absent */
    size_t count;
} chm_onnx_list;

const chm_onnx_attribute *chm_onnx_find(chm_onnx_attributes attributes, const char *name);
chm_onnx_list chm_onnx_numbers(const chm_onnx_call *c, const char *name, size_t index);
double chm_onnx_number(const chm_onnx_call *c, const char *name, size_t index, double fallback);
/* Attributes only. */
double chm_onnx_float(const chm_onnx_call *c, const char *name, double fallback);
int64_t chm_onnx_int(const chm_onnx_call *c, const char *name, int64_t fallback);
const char *chm_onnx_text(const chm_onnx_call *c, const char *name, const char *fallback);
bool chm_onnx_is(const chm_onnx_call *c, const char *name, const char *text);

/* Saturates to 32 bits: beyond any size, and no product of two overflows. */
int64_t chm_onnx_whole(double value);
/* Counts a negative axis from the end. Fails if it is out of range. */
int chm_onnx_axis(const chm_onnx_call *c, double axis, int rank);
/* A bit for each axis listed. */
unsigned chm_onnx_axes(const chm_onnx_call *c, chm_onnx_list axes, int rank);
chm_shape chm_onnx_shape(const chm_onnx_call *c, chm_onnx_list dims);
void chm_onnx_need_count(const chm_onnx_call *c, chm_onnx_list list, size_t count,
                         const char *what);

/* ---- Shorthands ---- */

chm_tensor *chm_onnx_apply(const chm_onnx_call *c, chm_function function, chm_tensor *x);
chm_tensor *chm_onnx_affine(const chm_onnx_call *c, chm_tensor *x, double scale, double offset);
chm_tensor *chm_onnx_power(const chm_onnx_call *c, chm_tensor *x, double exponent);
chm_tensor *chm_onnx_clip(const chm_onnx_call *c, chm_tensor *x, double low, double high);

chm_tensor *chm_onnx_integer(const chm_onnx_call *c, double value);

/* A vector, shaped to broadcast along `axis` of a tensor of this rank. */
chm_tensor *chm_onnx_along(const chm_onnx_call *c, chm_tensor *vector, int axis, int rank);

/* ---- Element types ---- */

/* A constant as that type would hold it. */
chm_tensor *chm_onnx_in_type(const chm_onnx_call *c, chm_tensor *constant, int64_t code);
void chm_onnx_fit_type(const chm_onnx_call *c, chm_onnx_value *result);
/* The low bits of x, if the node's result is an integer of fewer than 32. */
chm_tensor *chm_onnx_wrapped(const chm_onnx_call *c, chm_tensor *x);
/* Its floor, ceiling or truncation, for x of the first input's type. */
chm_tensor *chm_onnx_rounded(const chm_onnx_call *c, chm_tensor *x, chm_function function);
/* A quotient of integers is truncated. A remainder has the sign of a, and a modulo that of b. */
chm_tensor *chm_onnx_divide(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b);
chm_tensor *chm_onnx_remainder(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b);
chm_tensor *chm_onnx_modulo(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b);

/* ---- Quantisation. Scales and zero points may differ along `axis`. ---- */

/* Which inputs hold a tensor's codes, scale and zero point. */
typedef struct chm_onnx_coding {
    size_t codes;
    size_t scale;
    size_t zero;
} chm_onnx_coding;

const chm_quantisation *chm_onnx_quantisation(const chm_onnx_call *c, chm_onnx_coding coding,
                                              int64_t type, const chm_shape *shape, double axis);
/* x combined with the scale or zero point at input `index`, if there is one. */
chm_tensor *chm_onnx_with_parameter(const chm_onnx_call *c, chm_operator binary, chm_tensor *x,
                                    size_t index, double axis);
chm_tensor *chm_onnx_real(const chm_onnx_call *c, chm_onnx_coding coding, double axis);
/* The same for the right operand of a product that is treated as float: it has no quantisation. */
chm_tensor *chm_onnx_real_weights(const chm_onnx_call *c, chm_onnx_coding coding);
/* Rounds y as the node's result, by the scale at that input and the zero point after it. */
chm_tensor *chm_onnx_encoded(chm_onnx_call *c, chm_tensor *y, size_t scale, double axis);
/* The `lacking` of the node's results. Fails if they would be wrong for it. */
uint64_t chm_onnx_lacking_scales(const chm_onnx_call *c);

/* ---- Operators that others are built on; they read the node's attributes ---- */

#define CHM_ONNX_WINDOW "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER kernel_shape pads strides"

chm_tensor *chm_onnx_convolve(const chm_onnx_call *c, chm_tensor *x, chm_tensor *weights,
                              chm_tensor *bias);
chm_tensor *chm_onnx_pool(const chm_onnx_call *c, chm_tensor *x, bool average);
chm_tensor *chm_onnx_pool_globally(const chm_onnx_call *c, chm_tensor *x, chm_reduction reduction);
chm_tensor *chm_onnx_gemm(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b, chm_tensor *bias);
/* Before opset 13, it merges the axes from `axis` on. */
chm_tensor *chm_onnx_softmax(const chm_onnx_call *c, chm_tensor *x, double axis, int64_t opset,
                             bool log);
chm_tensor *chm_onnx_swish(const chm_onnx_call *c, chm_tensor *x, double alpha);
/* The function of one tensor that has this name, with attributes of its own. */
chm_tensor *chm_onnx_function(const chm_onnx_call *c, const char *name,
                              chm_onnx_attributes attributes, chm_tensor *x);
chm_tensor *chm_onnx_where(const chm_onnx_call *c, chm_tensor *condition, chm_tensor *yes,
                           chm_tensor *no);

/* ---- Operators with a file of their own ---- */

chm_tensor *chm_onnx_einsum(chm_onnx_call *c);

/* Whether a recurrent layer needs more than the IR's cells offer. */
bool chm_onnx_needs_unrolling(const chm_onnx_call *c, chm_cell cell);

/* As chm_recur, but from plain nodes for each step. `peepholes` may be NULL. */
void chm_onnx_unroll(const chm_onnx_call *c, chm_recurrent kind, size_t direction,
                     chm_tensor *const *inputs, chm_tensor *peepholes, chm_tensor **outputs);

#endif
