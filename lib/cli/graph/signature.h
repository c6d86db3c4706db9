/* The inputs, outputs and labels of a graph, whether it is a blob or a source model. */
#ifndef CHM_SIGNATURE_H
#define CHM_SIGNATURE_H

#include "lib/compiler/import.h"
#include "lib/io/array.h"
#include "lib/runtime/tools.h"

typedef struct chm_slot {
    const char *name;
    const char *alias; /* a second name, or NULL */
    chm_shape shape;
    size_t count;
    chm_format format; /* its type is 0 for a source model's floats */
    chm_range held; /* the real values that do not saturate, there or in the graph's first copy */
    bool typed;     /* by --input-type or --output-type */
    chm_element element; /* as the source model has it */
    chm_format own;      /* of a `typed` input: the source model's, whose type is 0 for floats */
    uint32_t sample_rate;
    bool is_mask;   /* an additive one, which may lie below its format */
    bool is_signal; /* of a chunked graph, which takes it in chunks along `time_axis` */
    size_t time_axis;
} chm_slot;

typedef struct chm_signature {
    chm_slot *inputs;
    size_t input_count;
    chm_slot *outputs;
    size_t output_count;
    chm_texts labels;
    chm_chunking chunking; /* its chunk is 0 for a plain graph */
} chm_signature;

chm_signature chm_signature_of_blob(chm_job *job, const chm_header *blob);
chm_signature chm_signature_of_graph(chm_job *job, const chm_graph *graph);

/* An input as the plain graph has it. */
chm_slot chm_window_slot(const chm_signature *signature, size_t input);

chm_format chm_format_of_record(const chm_tensor_record *tensor);

/* An array of real values for each slot. */
double **chm_slot_values(chm_job *job, const chm_slot *slots, size_t count);

#endif
