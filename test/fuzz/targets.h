/* One entry point for each parser. They may refuse their bytes, but must not crash, leak or hang.
 */
#ifndef CHM_FUZZ_TARGETS_H
#define CHM_FUZZ_TARGETS_H

#include "lib/base/file.h"

typedef struct fuzz_target {
    const char *name;
    void (*work)(chm_job *job, void *bytes); /* a chm_bytes */
} fuzz_target;

/* NULL for an unknown name. */
const fuzz_target *fuzz_target_named(const char *name);

/* Whether the target accepted the bytes. */
bool fuzz_once(const fuzz_target *target, chm_bytes bytes);

void fuzz_blob(chm_job *job, void *argument);
void fuzz_state(chm_job *job, void *argument);
void fuzz_onnx(chm_job *job, void *argument);
void fuzz_tflite(chm_job *job, void *argument);

#endif
