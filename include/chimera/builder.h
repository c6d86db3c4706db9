/* Composes one graph from models, built-in ops, constants and ops of your own. The one description
 * runs on the float reference or compiles to a blob. Link with libchimera-compiler.a.
 *
 * Tensors are known by name, and each is described after those that it reads. Zero each struct and
 * set its `size`. The builder copies what it is given, except a custom op's kernel.
 *
 * A call that fails returns CHIMERA_BUILD_FAILED. If it was one of those under "Describing", all
 * later calls fail with the same message, so checking the last is enough. */
#ifndef CHIMERA_BUILDER_H
#define CHIMERA_BUILDER_H

#include "chimera/custom.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct chimera_builder chimera_builder;

/* NULL when out of memory, which the other calls accept and report. */
CHIMERA_API chimera_builder *chimera_builder_new(void);
CHIMERA_API void chimera_builder_free(chimera_builder *builder);

/* Why the latest call failed, or "". Valid until the next call. */
CHIMERA_API const char *chimera_builder_error(const chimera_builder *builder);

/* ---- Describing ---- */

/* A constant if it has `values`, otherwise the graph's next input. */
typedef struct chimera_tensor_spec {
    size_t size;
    const char *name;
    uint32_t rank;
    uint32_t shape[CHIMERA_MAX_RANK];
    uint32_t sample_rate; /* nonzero: the input is int16 PCM, whose real values are within +-1 */
    const float *values;
} chimera_tensor_spec;

CHIMERA_API chimera_status chimera_builder_tensor(chimera_builder *builder,
                                                  const chimera_tensor_spec *tensor);

/* An op of your own, with one output. The compiler chooses the formats of its inputs. */
typedef struct chimera_custom_spec {
    size_t size;
    const chimera_kernel *kernel; /* must outlive the builder */
    /* The same function in real numbers. The call has no formats or scratch. */
    void (*reference)(const chimera_call *call, const double *const *inputs, double *output);
    uint32_t rank; /* of the output */
    uint32_t shape[CHIMERA_MAX_RANK];
    int32_t fraction_bits;  /* of the output */
    const void *parameters; /* stored in the blob as they are */
    size_t parameter_size;
    size_t scratch_size;
    /* The cost of one run: multiply-accumulates, and other arithmetic steps. */
    uint32_t macs;
    uint32_t operations;
} chimera_custom_spec;

/* Either `custom` or the name of a built-in op, which are, with their arguments:
 *
 *   abs exp gelu log relu sigmoid sqrt tanh
 *   add sub mul div max min matmul     two inputs, as in NumPy
 *   softmax mean sum (axis)            the last two keep the axis, with length 1
 *   concat (axis)                      any number of inputs
 *   slice (axis, start, count)
 *   reshape (lengths...)
 *   transpose (axes...)
 *   lfcc (window, hop, transform length, bins, filters, pre-emphasis)
 *       from [clips, samples] to [clips, samples / hop + 1, 3 * filters]; with no arguments,
 *       those of `--frontend lfcc`: 320, 160, 1024, 256, 20, 0.97
 *
 * A negative axis counts from the end. */
typedef struct chimera_op_spec {
    size_t size;
    const char *op;
    const chimera_custom_spec *custom;
    const char *const *inputs; /* ends with NULL */
    const char *output;
    const double *arguments;
    size_t argument_count;
} chimera_op_spec;

CHIMERA_API chimera_status chimera_builder_op(chimera_builder *builder, const chimera_op_spec *op);

/* Joins a tensor of a model to one of the graph. A list of them ends with a NULL `inner`. */
typedef struct chimera_link {
    const char *inner;
    const char *outer;
} chimera_link;

/* An ONNX or TFLite model. Its inputs take their shapes from what feeds them. Its tensors keep
 * their names, so a ranges file made for it still applies. */
typedef struct chimera_model_spec {
    size_t size;
    const char *path; /* or NULL, and the next two */
    const void *bytes;
    size_t byte_count;
    const chimera_link *inputs;  /* all of them */
    const chimera_link *outputs; /* any of its tensors */
} chimera_model_spec;

CHIMERA_API chimera_status chimera_builder_model(chimera_builder *builder,
                                                 const chimera_model_spec *model);

/* Feeds a tensor back: in each run, `input` holds what `output` held in the run before, and is no
 * longer among the graph's inputs. `output` need not be among its outputs, nor bound if it is. */
typedef struct chimera_state_spec {
    size_t size;
    const char *output;
    const char *input;
    const float *initial; /* its values after a reset; NULL for zeros */
} chimera_state_spec;

CHIMERA_API chimera_status chimera_builder_state(chimera_builder *builder,
                                                 const chimera_state_spec *state);

/* Sets an option of `chimera compile` for the calls that follow, with its value as text, such as
 * "--max-arena" and "64kB". NULL takes it back. Later releases may add to these:
 *
 *   --min-snr --weight-bits --max-blob --max-arena --chunk --time-axis --known-answer
 *   --input-type --output-type --metadata     each call adds one
 *   --no-names                                its value is ""
 *   --signature                               for chimera_builder_model */
CHIMERA_API chimera_status chimera_builder_option(chimera_builder *builder, const char *name,
                                                  const char *value);

/* ---- Using the description ---- */

/* Runs the float reference on one array for each input, and gives the `count` values of a tensor.
 * Any state starts afresh. */
CHIMERA_API chimera_status chimera_builder_evaluate(chimera_builder *builder,
                                                    const float *const *inputs, const char *output,
                                                    float *values, size_t count);

/* As the options of `chimera compile`; chimera_builder_option sets others. */
typedef struct chimera_compile_spec {
    size_t size;
    const char *const *outputs; /* ends with NULL */
    const char *const *labels;  /* the same, or NULL */
    /* For each input, `sample_count` samples one after another. */
    const float *const *samples;
    size_t sample_count;
    const char *ranges_path;
    const char *precision; /* NULL for "auto" */
    const char *tune;      /* NULL for this machine */
} chimera_compile_spec;

/* The blob is aligned, and lasts until the next compilation or until the builder is freed. */
CHIMERA_API chimera_status chimera_builder_compile(chimera_builder *builder,
                                                   const chimera_compile_spec *options,
                                                   const void **blob, size_t *blob_size);

/* What `chimera compile` would warn of, such as a blob that is not faithful to its description:
 * first about the models, then about the latest compilation. NULL past the last. The text lasts as
 * the blob does. */
CHIMERA_API const char *chimera_builder_warning(const chimera_builder *builder, size_t index);

#ifdef __cplusplus
}
#endif

#endif
