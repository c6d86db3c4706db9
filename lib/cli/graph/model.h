/* From a file that the command line names to a blob, loaded and bound to buffers of its own. */
#ifndef CHM_MODEL_H
#define CHM_MODEL_H

#include "lib/cli/command.h"
#include "lib/cli/graph/signature.h"
#include "lib/compiler/compile.h"
#include "lib/compiler/runner.h"

typedef struct chm_graph_file {
    const char *path;
    chm_bytes bytes;
} chm_graph_file;

typedef struct chm_model {
    const char *path;
    const chm_header *blob;
    chimera_options options;
    chm_runner *runner;
    chm_signature signature;
} chm_model;

/* `name` is a path or the name of a shipped graph. */
chm_graph_file chm_graph_file_read(const chm_cli *cli, const char *name);

/* Whether the file is meant as an ONNX or TFLite model, and not as a blob. */
bool chm_is_source_model(const chm_graph_file *file);

/* As chm_import_file, and prints the importer's warnings. */
const chm_graph *chm_import_model(chm_cli *cli, const char *path,
                                  const chm_source_options *options);

/* As chm_compile, with failures that start with the model's path. */
chm_compiled chm_compile_model(const char *path, const chm_graph *graph,
                               const chm_compile_options *options);

/* Verifies the blob without loading it, so it may have custom ops. */
const chm_header *chm_verified_blob(chm_job *job, const chm_graph_file *file);

/* Also has each op check its nodes, but for the custom ones. */
const chm_header *chm_runnable_blob(chm_job *job, const chm_graph_file *file);

/* Follows --backend and --threads. */
chm_model *chm_model_load(chm_cli *cli, const chm_graph_file *file);

/* The number in a verified blob's metadata under `key`, or 0. */
uint64_t chm_recorded_count(const chm_header *blob, const char *key);

/* The built-in op's name, or the custom op's. */
const char *chm_node_op_name(const chm_header *blob, const chm_node_record *node);

#endif
