/* What the parts of the TFLite importer share. */
#ifndef CHM_TFL_IMPORTER_H
#define CHM_TFL_IMPORTER_H

#include "lib/compiler/ir/make.h"
#include "lib/compiler/refusals.h"
#include "lib/compiler/tflite/tensors.h"

/* A resource variable. */
typedef struct chm_tfl_variable {
    const char *name;
    chm_tensor *initial; /* a constant, or NULL for zeros */
    chm_tensor *first;   /* its value as a run starts, if anything reads that */
    chm_tensor *current;
    struct chm_tfl_variable *next;
} chm_tfl_variable;

typedef struct chm_tfl_op chm_tfl_op;

/* Imports a subgraph once more, into the op's graph, and gives its `results` outputs. NULL means
 * that operators in it were refused. */
typedef chm_tensor **chm_tfl_caller(const chm_tfl_op *op, int64_t subgraph,
                                    chm_tensor *const *arguments, size_t count, size_t results);

typedef struct chm_tfl_model {
    chm_graph *graph;
    chm_flat_vector codes;
    chm_flat_vector subgraphs;
    chm_flat_vector buffers;
    chm_names variables_by_name;
    chm_tfl_variable *variables;
    /* Imports every operator of the subgraph that sets the variables' first values. */
    void (*initialise)(struct chm_tfl_model *model, size_t subgraph);
    bool initialised; /* CALL_ONCE has been met */
    bool has_signal_operators;
    chm_tfl_caller *call;
    struct chm_tfl_subgraph **called; /* by index, once opened */
    size_t effort;                    /* of all calls so far, in operators */
    chm_refusals refusals;
} chm_tfl_model;

typedef struct chm_tfl_subgraph {
    chm_tfl_model *model;
    chm_graph *graph; /* the model's, unless a loop is being tried out */
    chm_flat_vector tables;
    chm_tfl_tensor **tensors; /* each read when it is first needed */
    chm_flat_vector operators;
    chm_flat_vector inputs; /* indices of tensors */
    chm_flat_vector outputs;
    size_t effort; /* of one call */
    bool initialiser;
    /* For a call: where its tensors are read, once for all calls, and how many calls enclose it. */
    struct chm_tfl_subgraph *original;
    int depth;
} chm_tfl_subgraph;

/* One use of an operator. */
struct chm_tfl_op {
    chm_job *job;
    chm_graph *graph;
    chm_tfl_subgraph *subgraph;
    chm_flat_vector inputs; /* indices of tensors */
    chm_flat_vector outputs;
    chm_flat_vector intermediates;
    chm_flat_table options;
    chm_flat_vector custom_options; /* bytes */
    int variant;                    /* from the operator's row */
    size_t first_id;                /* of the IR tensors that it makes */
    /* Its first output is quantised to 8 bits, so it must match TFLite's integer kernel. */
    bool exact;
    /* An operator that moves complex values runs once for each part: 1, then 2. Otherwise 0. */
    int part;
    int unsigned_bits; /* 32 or 64 if it may read uint32, or uint64 too */
};

/* Gives the first output, or NULL after setting all outputs itself. */
typedef chm_tensor *chm_tfl_converter(chm_tfl_op *op);

/* Turns the variables that carry values from run to run into states. */
void chm_tfl_close_variables(chm_tfl_model *model);

/* ---- Operands ---- */

chm_tfl_tensor *chm_tfl_tensor_at(chm_tfl_subgraph *subgraph, int64_t index);

bool chm_tfl_has(const chm_tfl_op *op, size_t input);
chm_tfl_tensor *chm_tfl_source(const chm_tfl_op *op, size_t input);
chm_tfl_tensor *chm_tfl_target(const chm_tfl_op *op, size_t output);

chm_tensor *chm_tfl_input(const chm_tfl_op *op, size_t input);
/* An input that must have 8 bits and one scale if the op is exact. */
chm_tensor *chm_tfl_data(const chm_tfl_op *op, size_t input);

/* Reads a constant input of at most `capacity` int32 values, and returns how many it has. */
size_t chm_tfl_integers(const chm_tfl_op *op, size_t input, int64_t *values, size_t capacity);
/* The same for one that must have `count`. */
void chm_tfl_exactly(const chm_tfl_op *op, size_t input, int64_t *values, size_t count);
int64_t chm_tfl_integer(const chm_tfl_op *op, size_t input);

/* Counts from the end if negative. */
int chm_tfl_axis(const chm_tfl_op *op, int64_t axis, int rank);

int64_t chm_tfl_option(const chm_tfl_op *op, int field, int64_t otherwise);
/* A flag or an enumeration. */
int chm_tfl_byte_option(const chm_tfl_op *op, int field);

/* ---- Results ---- */

/* Rounds the value by the output's quantisation, unless it has it already. */
void chm_tfl_set(const chm_tfl_op *op, size_t output, chm_tensor *value);

/* The same stored values under another quantisation of the same type. TFLite's kernels that only
 * move values never look at scales. A NULL quantisation, or an x with none, gives x. */
chm_tensor *chm_tfl_relabelled(const chm_tfl_op *op, chm_tensor *x,
                               const chm_quantisation *quantisation);

/* Constant weights with their one scale moved by a rounding error, so that the factor worked out
 * from it in double is the one that TFLite works out in float. */
chm_tensor *chm_tfl_with_scale(const chm_tfl_op *op, chm_tensor *weights, double scale);

/* The bounds of the fused activation in option `field`, rounded as the output is. */
chm_range chm_tfl_activation(const chm_tfl_op *op, int field);

/* Gives the node that has just made x the clamp and the output's quantisation, and marks it if the
 * op is exact. Views may follow that node. */
chm_tensor *chm_tfl_finish(const chm_tfl_op *op, chm_tensor *x, chm_range clamp);

#endif
