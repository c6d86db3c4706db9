/* The parts of an ONNX file that bear on inference. Absent text is "". */
#ifndef CHM_ONNX_MODEL_H
#define CHM_ONNX_MODEL_H

#include "lib/base/names.h"
#include "lib/compiler/import.h"
#include "lib/compiler/onnx/protobuf.h"

/* TensorProto.DataType, as far as it is named in code. */
enum {
    CHM_ONNX_FLOAT = 1,
    CHM_ONNX_UINT8 = 2,
    CHM_ONNX_INT8 = 3,
    CHM_ONNX_INT32 = 6,
    CHM_ONNX_INT64 = 7,
    CHM_ONNX_BOOL = 9,
    CHM_ONNX_BFLOAT16 = 16
};

typedef struct chm_onnx_type {
    const char *name;
    const char *numpy; /* as in chm_port */
    char kind;         /* 'f', 'i', 'u' or 'b' */
    int bits;
} chm_onnx_type;

/* Fails, naming the type, if it is not supported. */
const chm_onnx_type *chm_onnx_type_of(chm_job *job, int64_t code);
chm_range chm_onnx_type_range(const chm_onnx_type *type);

/* A TensorProto, decoded only when it is needed. */
typedef struct chm_onnx_stored {
    const char *name;
    int64_t type;
    chm_bytes message;
} chm_onnx_stored;

/* Where external data is, and the files of it that are open. */
typedef struct chm_onnx_files {
    const char *folder;
    chm_names open;
} chm_onnx_files;

chm_tensor *chm_onnx_decode(chm_graph *graph, chm_onnx_files *files, const chm_onnx_stored *stored);

typedef struct chm_onnx_graph chm_onnx_graph;

typedef struct chm_onnx_attribute {
    const char *name;
    const char *reference; /* in a function: the caller's attribute that gives the value */
    const double *numbers; /* one or a list, whole or not */
    size_t count;
    chm_texts texts;
    const chm_onnx_stored *tensor;
    const chm_onnx_graph *graph;
} chm_onnx_attribute;

typedef struct chm_onnx_attributes {
    chm_onnx_attribute *items;
    size_t count;
} chm_onnx_attributes;

typedef struct chm_onnx_node {
    const char *name; /* its first output's, if it has none */
    const char *op;   /* after its domain and a dot, unless that is the standard one */
    chm_texts inputs;
    chm_texts outputs;
    chm_onnx_attributes attributes;
} chm_onnx_node;

/* A graph, or the body of a function. */
struct chm_onnx_graph {
    chm_onnx_node *nodes;
    size_t node_count;
    chm_onnx_stored *initialisers;
    size_t initialiser_count;
    chm_texts inputs;
    chm_texts outputs;
    chm_bytes *input_types;       /* a graph's: a TypeProto for each input */
    chm_onnx_attributes defaults; /* a function's */
};

typedef struct chm_onnx_model {
    const chm_onnx_graph *graph;
    chm_names functions; /* chm_onnx_graph, by operator */
    int64_t opset;       /* of the standard domain */
} chm_onnx_model;

chm_onnx_model chm_onnx_parse(chm_job *job, chm_bytes file);

/* Fills in the shape and dim_names of `input` from a TypeProto, and returns its element type. */
int64_t chm_onnx_parse_type(chm_job *job, chm_bytes message, chm_declared_input *input);

#endif
