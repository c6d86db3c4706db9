/* Imports the nodes of a graph, and of the branches and functions that it calls. */
#ifndef CHM_ONNX_WALK_H
#define CHM_ONNX_WALK_H

#include "lib/compiler/onnx/call.h"
#include "lib/compiler/refusals.h"

typedef struct chm_onnx_importer {
    chm_graph *graph;
    chm_onnx_model model;
    chm_onnx_files files;
    chm_names operators;
    chm_refusals refusals;
    size_t work; /* bounded, as a small file can call functions without end */
} chm_onnx_importer;

typedef struct chm_onnx_scope {
    chm_onnx_importer *importer;
    const chm_onnx_graph *body;
    const struct chm_onnx_scope *outer; /* whose names a branch also sees */
    chm_names values;
    int depth;
    /* Inside a function: what goes before its names, and its caller's and its own attributes. */
    const char *prefix;
    chm_onnx_attributes given;
    chm_onnx_attributes defaults;
} chm_onnx_scope;

/* One node on its way in. */
typedef struct chm_onnx_visit {
    chm_onnx_scope *scope;
    const chm_onnx_node *node;
    const chm_names *needed;
    const char *name;
    chm_onnx_attributes attributes;
    chm_onnx_value *inputs; /* with room for two absent ones at the end */
    chm_onnx_value *results;
    bool done; /* otherwise its results are refused */
} chm_onnx_visit;

void chm_onnx_define(chm_onnx_scope *scope, const char *name, chm_onnx_value value);

/* Fails if nothing has that name. */
chm_onnx_value chm_onnx_look_up(const chm_onnx_scope *scope, const char *name);

/* Imports the nodes that `wanted` depend on. Those that fail are noted as refusals. */
void chm_onnx_walk(chm_onnx_scope *scope, chm_texts wanted);

/* Imports `inner`'s body on `given` arguments, and stores its first `wanted` outputs. */
void chm_onnx_run_body(chm_onnx_scope *inner, const chm_onnx_value *arguments, size_t given,
                       chm_onnx_value *results, size_t wanted);

/* Notes each attribute or attribute value that `op` does not accept. False if there are any. */
bool chm_onnx_accepts(chm_onnx_importer *importer, const chm_onnx_operator *op,
                      chm_onnx_attributes attributes, const char *node);

/* Calls the operator, and makes its results fit their ONNX types. */
void chm_onnx_invoke(chm_onnx_call *c);

#endif
