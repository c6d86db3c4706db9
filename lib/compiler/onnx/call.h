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
    CHM_ONNX_REFUSED   /* it depends on something that could not be imported */
} chm_onnx_form;

/* What a name in the model stands for. */
typedef struct chm_onnx_value {
    chm_tensor *tensor;
    int64_t type;
    chm_onnx_form form;
    chm_onnx_open_quantisation *open; /* of a coded value that comes straight from an input */
    const chm_onnx_stored *stored;    /* of an initialiser, whose tensor is made on first use */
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
    /* For control flow: imports the node's bodies in its place. */
    void (*expand)(chm_job *job, struct chm_onnx_visit *v);
};

#define CHM_ONNX_ANY SIZE_MAX

enum {
    CHM_ONNX_MAX_TRIPS = 4096 /* of whatever is unrolled */
};

/* Each ends with a row that has no name. */
extern const chm_onnx_operator chm_onnx_arithmetic[];
extern const chm_onnx_operator chm_onnx_constants[];
extern const chm_onnx_operator chm_onnx_control[];
extern const chm_onnx_operator chm_onnx_functions[];
extern const chm_onnx_operator chm_onnx_indexing[];
extern const chm_onnx_operator chm_onnx_layout[];
extern const chm_onnx_operator chm_onnx_normalisation[];
extern const chm_onnx_operator chm_onnx_products[];
extern const chm_onnx_operator chm_onnx_quantised[];
extern const chm_onnx_operator chm_onnx_reductions[];
extern const chm_onnx_operator chm_onnx_resizing[];
extern const chm_onnx_operator chm_onnx_sequential[];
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

/* A constant, rounded to float32. */
chm_tensor *chm_onnx_single(const chm_onnx_call *c, const chm_tensor *constant);
/* A vector, shaped to broadcast along `axis` of a tensor of this rank. */
chm_tensor *chm_onnx_along(const chm_onnx_call *c, chm_tensor *vector, int axis, int rank);
/* Whether x is a constant with no other value. */
bool chm_onnx_is_all(const chm_tensor *x, double value);

/* ---- Float operators that quantised ones are built on; they read the node's attributes ---- */

#define CHM_ONNX_WINDOW "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER kernel_shape pads strides"

chm_tensor *chm_onnx_convolve(const chm_onnx_call *c, chm_tensor *x, chm_tensor *weights,
                              chm_tensor *bias);
chm_tensor *chm_onnx_pool(const chm_onnx_call *c, chm_tensor *x, bool average);
chm_tensor *chm_onnx_pool_globally(const chm_onnx_call *c, chm_tensor *x, chm_reduction reduction);
chm_tensor *chm_onnx_gemm(const chm_onnx_call *c, chm_tensor *a, chm_tensor *b, chm_tensor *bias);
chm_tensor *chm_onnx_softmax(const chm_onnx_call *c, chm_tensor *x, int64_t opset, bool log);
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
