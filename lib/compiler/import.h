/* From a model file to a graph. */
#ifndef CHM_IMPORT_H
#define CHM_IMPORT_H

#include "lib/base/texts.h"
#include "lib/compiler/ir/ir.h"

/* The command line's source options, with their values as typed. */
typedef struct chm_source_options {
    chm_texts shapes;      /* NAME=1x3x128x128 */
    chm_texts sets;        /* NAME=VALUE */
    chm_texts states;      /* OUT=IN */
    chm_texts outputs;     /* NAME */
    chm_texts input_types; /* NAME=TYPE[:SCALE[:ZERO]] */
    chm_texts output_types;
    uint32_t audio_rate;
    const char *frontend;  /* CHM_LFCC, or the path of a model */
    const char *signature; /* of a TFLite file, or NULL for its first */
    size_t frame_step;     /* samples from one frame of a front end to the next, or 0 */
    size_t chunk;          /* steps in each run, or 0 for a plain graph */

    /* Set by chm_import for the importers. */
    struct chm_source_options *unclaimed; /* takes `shapes` and `sets` that name no input */
    const chm_graph *feeder;              /* a front end, whose outputs may fix open dimensions */
} chm_source_options;

#define CHM_LFCC "lfcc"

/* Whether `frontend` names a file. */
bool chm_has_frontend_file(const chm_source_options *options);

/* In place of a signature: the first subgraph, with its tensors' names and order. */
#define CHM_NO_SIGNATURE "none"

/* By their first bytes. ONNX has no such mark. */
bool chm_is_blob(const void *bytes, size_t size);
bool chm_is_tflite(const void *bytes, size_t size);

/* Reads an ONNX or TFLite model, told apart by content, and applies all the options. External
 * weights are looked for in `folder`; NULL forbids them. */
chm_graph *chm_import(chm_job *job, const void *bytes, size_t size, const char *folder,
                      const chm_source_options *options);
chm_graph *chm_import_file(chm_job *job, const char *path, const chm_source_options *options);

/* The step of chm_import that follows `input_types` and `output_types`. */
void chm_apply_port_types(chm_graph *graph, const chm_source_options *options);

/* ---- For importers, which apply `shapes`, `sets` and `outputs` themselves ---- */

chm_graph *chm_import_onnx(chm_job *job, const void *bytes, size_t size, const char *folder,
                           const chm_source_options *options);
chm_graph *chm_import_tflite(chm_job *job, const void *bytes, size_t size,
                             const chm_source_options *options);

/* An input as the model declares it. */
typedef struct chm_declared_input {
    const char *name;
    chm_shape shape;                     /* -1 for an open dimension; rank -1 if unknown */
    const char *dim_names[CHM_MAX_RANK]; /* of open dimensions, or NULL */
    bool integer;
    const chm_quantisation *quantisation; /* for a quantised input */
    const char *source_type;              /* as in chm_port */
    const char *alias;                    /* likewise */
} chm_declared_input;

/* Returns a constant if `sets` names the input, and otherwise adds an input port. `shapes` fixes
 * open dimensions and an open batch is 1; any other is an error. */
chm_tensor *chm_declare_input(chm_graph *graph, const chm_declared_input *input,
                              const chm_source_options *options);

/* Fails if `shapes` or `sets` name something other than these inputs. */
void chm_check_input_options(chm_job *job, const chm_declared_input *inputs, size_t count,
                             const chm_source_options *options);

#endif
