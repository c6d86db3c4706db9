/* The tensors of a TFLite file. */
#ifndef CHM_TFL_TENSORS_H
#define CHM_TFL_TENSORS_H

#include "lib/compiler/import.h"
#include "lib/compiler/tflite/flatbuffer.h"

/* The schema's numbers for the types that the code names. tensors.c has a row for every one. */
typedef enum chm_tfl_type {
    CHM_TFL_FLOAT32 = 0,
    CHM_TFL_FLOAT16 = 1,
    CHM_TFL_INT32 = 2,
    CHM_TFL_UINT8 = 3,
    CHM_TFL_BOOL = 6,
    CHM_TFL_INT16 = 7,
    CHM_TFL_COMPLEX64 = 8,
    CHM_TFL_INT8 = 9,
    CHM_TFL_FLOAT64 = 10,
    CHM_TFL_UINT64 = 12,  /* held as pairs of CHM_TFL_UINT32 along a last axis, low word first */
    CHM_TFL_VARIANT = 14, /* a tensor list */
    CHM_TFL_UINT32 = 15,  /* held as the int32 with the same bits */
    CHM_TFL_INT4 = 17,
    CHM_TFL_BFLOAT16 = 18
} chm_tfl_type;

typedef struct chm_tfl_tensor {
    const char *name;
    chm_tfl_type type;
    chm_shape shape;
    const chm_quantisation *quantisation; /* NULL unless quantised */
    bool integer;                         /* of an integer type, and not quantised */
    bool stateful;                        /* an operator keeps its state here */

    chm_tensor *value;                 /* NULL until something gives it one */
    chm_tensor *parts[2];              /* in place of a complex value: real, imaginary */
    struct chm_tfl_variable *variable; /* what a resource handle names */
} chm_tfl_tensor;

const char *chm_tfl_tensor_name(chm_flat_table table, size_t index);

/* Checks nothing but the rank. */
chm_shape chm_tfl_read_shape(chm_flat_vector dims, const char *name);

/* Sets `value` if the tensor is a constant. Fails on a type or layout that we do not read. */
chm_tfl_tensor chm_tfl_read_tensor(chm_graph *graph, chm_flat_table table, size_t index,
                                   chm_flat_vector buffers);

/* The tensor as an input, with its open dimensions. */
chm_declared_input chm_tfl_declared(const chm_tfl_tensor *tensor, chm_flat_table table);

const char *chm_tfl_type_name(chm_tfl_type type);

/* As in chm_port. */
const char *chm_tfl_source_type(const chm_tfl_tensor *tensor);

/* Whether it is quantised to int8 or uint8. */
bool chm_tfl_is_8_bit(const chm_tfl_tensor *tensor);

/* A new tensor, with no producer, like the declared one. */
chm_tensor *chm_tfl_blank(chm_graph *graph, const chm_tfl_tensor *tensor);

#endif
