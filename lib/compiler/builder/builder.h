/* What the parts of the public builder share. */
#ifndef CHM_BUILDER_H
#define CHM_BUILDER_H

#include "chimera/builder.h"
#include "lib/base/names.h"
#include "lib/compiler/compile.h"

typedef struct chm_state_link {
    const char *output;
    const char *input;
} chm_state_link;

typedef struct chm_option_text {
    const char *name;
    const char *value;
} chm_option_text;

struct chimera_builder {
    chm_job *job;
    chm_graph *graph; /* with no outputs, and never relinked */
    chm_names tensors;
    chm_state_link *fed_back;
    size_t fed_back_count;
    chm_compile_options options; /* those that were set by name */
    const char *signature;
    chm_job *result; /* owns the latest blob and its warnings */
    chm_texts warnings;
    chm_job *call; /* owns what the call in progress needs */
    bool failed;   /* the latest call */
    bool broken;   /* the description is incomplete */
};

/* Copies a size-prefixed struct, which a later release may have lengthened, into one of `size`
 * bytes. */
void chm_read_spec(chm_job *job, void *spec, size_t size, const void *given, const char *type);

/* Fails on a value that is not finite, in the tensor `name`. */
void chm_copy_floats(chm_job *job, double *to, const float *from, size_t count, const char *name);

chm_shape chm_spec_shape(chm_job *job, uint32_t rank, const uint32_t *shape);
chm_tensor *chm_named_tensor(const chimera_builder *builder, const char *name);
void chm_name_tensor(chimera_builder *builder, const char *name, chm_tensor *tensor);

void chm_describe_op(chimera_builder *builder, const void *given);
void chm_describe_model(chimera_builder *builder, const void *given);
void chm_describe_state(chimera_builder *builder, const void *given);
void chm_describe_option(chimera_builder *builder, const void *given); /* a chm_option_text */

/* The builder's options and the spec's, apart from its samples. Gives `graph` its ports' types. */
chm_compile_options chm_options_of_spec(const chimera_builder *builder,
                                        const chimera_compile_spec *spec, chm_graph *graph);

#endif
