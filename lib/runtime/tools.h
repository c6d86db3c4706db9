/* What the runtime offers the project's own tools, beyond the public API: verifying a blob piece by
 * piece, and running it node by node. A loaded model stays opaque. */
#ifndef CHM_TOOLS_H
#define CHM_TOOLS_H

#include "lib/runtime/loops.h"
#include "ops/stream/clock.h"

/* Checks only what the header says of itself. */
chimera_status chm_verify_header(const void *blob, size_t blob_size, chimera_error *error);

/* Checks the checksum and every record, but not whether ops accept their nodes. */
chimera_status chm_verify_records(const chm_header *blob, chimera_error *error);

/* Checks one node of a blob whose records are verified. */
chimera_status chm_verify_node(const chm_header *blob, uint32_t index, const chimera_op *const *ops,
                               const chimera_options *options);

/* NULL when the list has none. */
const chimera_op *chm_find_op(const chimera_op *const *ops, uint32_t code);

/* The best back end that this processor runs, or the one named; CHM_BACKENDS if it lacks that. */
chm_backend chm_choose_backend(const char *name);

/* What chimera_tuning and chimera_fallback_nodes tell, for a blob whose nodes are verified. */
const char *chm_blob_tuning(const chm_header *blob);
bool chm_node_falls_back(const chm_header *blob, uint32_t index, const chimera_op *const *ops,
                         chm_backend backend);

/* For a blob whose records are verified. All is 0 unless it is chunked. */
typedef chm_clock_params chm_chunking;
chm_chunking chm_blob_chunking(const chm_header *blob);

/* Runs the node at a cursor, in a model whose ports are all bound. */
chimera_status chm_run_node(chimera *model, const chm_cursor *at);

/* Where a tensor of the model's blob is, once its port, if it has one, is bound. */
void *chm_tensor_data(const chimera *model, const chm_tensor_record *tensor);

/* Metadata: what the user's own keys start with, and the key of the known answer. */
#define CHM_USER_KEY "user."
#define CHM_ANSWER_KEY "known_answer"

/* The rest of `text` if it starts with `prefix`, or else NULL. */
const char *chm_after(const char *text, const char *prefix);

/* The value of the first entry whose key is `prefix` and then `key`, or NULL. */
const char *chm_find_entry(const chm_header *blob, const char *prefix, const char *key);

/* Carries a hash on over any number of bytes. */
uint32_t chm_hash(uint32_t hash, const void *data, size_t bytes);

/* That of chimera_blob_info, for a blob whose records are verified. */
uint32_t chm_ports_hash(const chm_header *blob);

/* Does the runs of a self-test, with its effects on the model and the bound buffers. */
chimera_status chm_find_answer(chimera *model, uint32_t runs, uint32_t *answer);

#endif
