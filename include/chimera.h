/* chimera: runs a compiled graph, in integers, in one buffer that the caller owns.
 *
 *     chimera_arena_size(blob, blob_size, &size);
 *     chimera_load(blob, blob_size, arena, size, &model);
 *     chimera_bind(model, "input", window, sizeof window);
 *     chimera_bind(model, "logits", logits, sizeof logits);
 *     chimera_run(model);
 *
 * Nothing is allocated, so nothing is freed. The blob is read in place and must stay unchanged
 * while a model uses it. Models may share a blob across threads; one model serves one thread at a
 * time. Text returned by any call lives in the blob or in the library.
 *
 * In an optimised build, a call takes at most 64 KB of stack on x86-64, AArch64, 32-bit Arm Linux
 * and RISC-V with vectors, and 2 KB on a Cortex-M, besides what your hook and custom kernels take.
 */
#ifndef CHIMERA_H
#define CHIMERA_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Define CHIMERA_BUILD_DLL to compile the library into a DLL. Its users define nothing. */
#if defined(_WIN32) && defined(CHIMERA_BUILD_DLL)
#define CHIMERA_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define CHIMERA_API __attribute__((visibility("default")))
#else
#define CHIMERA_API
#endif

#define CHIMERA_VERSION "1.1.0"

/* Blob and arena must start at a multiple of this. Wide vector units run faster with 64. */
#define CHIMERA_ALIGNMENT 16
#define CHIMERA_MAX_RANK 8

/* Later releases may add values. */
typedef enum chimera_status {
    CHIMERA_OK = 0,
    CHIMERA_BAD_ARGUMENT = 1,
    CHIMERA_MISALIGNED = 2,
    CHIMERA_NOT_A_BLOB = 3,
    CHIMERA_NEWER_VERSION = 4,
    CHIMERA_TRUNCATED = 5,
    CHIMERA_BAD_CHECKSUM = 6,
    CHIMERA_MALFORMED = 7,
    CHIMERA_MISSING_OP = 8,
    CHIMERA_NO_BACKEND = 9,
    CHIMERA_SMALL_ARENA = 10,
    CHIMERA_NO_TENSOR = 11,
    CHIMERA_WRONG_SIZE = 12,
    CHIMERA_UNBOUND = 13,
    CHIMERA_CANCELLED = 14,
    CHIMERA_WRONG_STATE = 15,
    CHIMERA_NOT_A_NUMBER = 16,
    CHIMERA_DOES_NOT_FIT = 17,
    CHIMERA_BUILD_FAILED = 18,
    CHIMERA_NO_ANSWER = 19,
    CHIMERA_WRONG_ANSWER = 20,
    CHIMERA_WRONG_PORTS = 21 /* from a library of `compile --emit-library` */
} chimera_status;

CHIMERA_API const char *chimera_status_text(chimera_status status);

/* ---- Running ---- */

/* A loaded graph. It lives in its arena, which must not move. */
typedef struct chimera chimera;

CHIMERA_API chimera_status chimera_arena_size(const void *blob, size_t blob_size, size_t *size);

/* Verifies the blob and resets the graph's state. The arena's contents do not matter. */
CHIMERA_API chimera_status chimera_load(const void *blob, size_t blob_size, void *arena,
                                        size_t arena_size, chimera **model);

/* Attaches a buffer of exactly the tensor's size, aligned for its element type, until it is bound
 * again. No run writes an input. An output's buffer must be writable and overlap no other. */
CHIMERA_API chimera_status chimera_bind(chimera *model, const char *name, const void *data,
                                        size_t size);

CHIMERA_API chimera_status chimera_run(chimera *model);

/* ---- Descriptions ---- */

typedef enum chimera_type {
    CHIMERA_INT8 = 1,
    CHIMERA_UINT8 = 2,
    CHIMERA_INT16 = 3,
    CHIMERA_INT32 = 4, /* whole numbers, such as indices */
    CHIMERA_FX32 = 5   /* FixedPoint32: int32_t with `fraction_bits` */
} chimera_type;

/* An input or output, in the source model's axis order. For every type,
 * real value = (stored value - zero_point) * scale. */
typedef struct chimera_tensor {
    const char *name;
    size_t count;          /* elements */
    size_t size;           /* bytes */
    uint32_t type;         /* a chimera_type */
    int32_t fraction_bits; /* CHIMERA_FX32 only, where scale is 2^-fraction_bits */
    int32_t zero_point;
    float scale;
    uint32_t sample_rate; /* in Hz for an audio input, otherwise 0 */
    uint32_t rank;
    uint32_t shape[CHIMERA_MAX_RANK];
} chimera_tensor;

/* Both return CHIMERA_NO_TENSOR past the last index. */
CHIMERA_API chimera_status chimera_input(const chimera *model, size_t index,
                                         chimera_tensor *tensor);
CHIMERA_API chimera_status chimera_output(const chimera *model, size_t index,
                                          chimera_tensor *tensor);

/* The name of a class, or NULL past the last. */
CHIMERA_API const char *chimera_label(const chimera *model, size_t index);

/* The name of the instruction set in use, such as "portable" or "avx2". */
CHIMERA_API const char *chimera_backend(const chimera *model);

/* The `--tune` that the blob was compiled with, such as "x86-64" or "cortex-m4". NULL for the few
 * blobs of release 1.0.0 that do not show it. */
CHIMERA_API const char *chimera_tuning(const chimera *model);

/* How many nodes run on fallback kernels, because their weights are packed for another processor.
 * They give the same bits, more slowly. */
CHIMERA_API size_t chimera_fallback_nodes(const chimera *model);

/* ---- Preparing data ---- */

/* Fills an audio input's `count` samples from a clip of any length, by the rule that the graph was
 * trained with: a long clip is cut and a short one repeated. `samples` may be `clip`. */
CHIMERA_API chimera_status chimera_fit_audio(const chimera_tensor *tensor, const int16_t *clip,
                                             size_t clip_length, int16_t *samples);

/* Both convert the tensor's `count` elements, and need no floating-point unit or routine. Values
 * beyond its range saturate and are counted in `*clipped`, which may be NULL. On a NaN, nothing is
 * written. */
CHIMERA_API chimera_status chimera_from_float(const chimera_tensor *tensor, const float *values,
                                              void *data, size_t *clipped);
CHIMERA_API chimera_status chimera_to_float(const chimera_tensor *tensor, const void *data,
                                            float *values);

/* Counts the values now in an input's bound buffer that a run will saturate. A graph may at once
 * round a FixedPoint32 input to int8, whose range is narrower than the one that chimera_from_float
 * checks, and likewise one of an --input-type. Values at the ends of FixedPoint32 count too. */
CHIMERA_API chimera_status chimera_count_clipped(const chimera *model, const char *name,
                                                 size_t *clipped);

/* ---- State: what a recurrent graph carries from one run to the next ---- */

CHIMERA_API chimera_status chimera_reset(chimera *model);

/* The bytes that a saved state takes. */
CHIMERA_API size_t chimera_state_size(const chimera *model);
CHIMERA_API chimera_status chimera_save_state(const chimera *model, void *saved, size_t size);

/* Accepts only a state saved from the same blob. On an error the model's state is untouched. */
CHIMERA_API chimera_status chimera_restore_state(chimera *model, const void *saved, size_t size);

/* ---- Live signals: a graph compiled with --chunk keeps its history as state ---- */

/* The new steps that each run takes, or 0 if the graph is not chunked. */
CHIMERA_API size_t chimera_chunk(const chimera *model);

/* The steps of input by which results lag: a result stands for the signal up to that many steps
 * before the end of its run's chunk. */
CHIMERA_API size_t chimera_delay(const chimera *model);

/* Whether the latest run's outputs are a result. After a load or reset, a chunked graph's first
 * runs only fill its history; from then on it is 1, as it always is for other graphs. */
CHIMERA_API int chimera_ready(const chimera *model);

/* ---- Options ---- */

/* Details of the latest failure of load, bind, run, verify or self-test. */
typedef struct chimera_error {
    const char *name; /* the tensor, node, op or back end at fault, or NULL */
    size_t needed;    /* bytes, for a size or alignment that was wrong; otherwise 0 */
    int32_t node;     /* index of the node at fault, or -1 */
} chimera_error;

/* Where a run stands. Later releases may add fields at the end. */
typedef struct chimera_progress {
    const char *name; /* of the node */
    uint32_t node;
    uint32_t nodes;
    uint32_t slices_done; /* of this node */
    uint32_t slices;
} chimera_progress;

/* Called on the thread of chimera_run after each slice of work or, with threads, each group of
 * slices. On x86-64, AArch64, 32-bit Arm Linux and RISC-V with vectors, slices run in batches of up
 * to 17 million MACs, and their calls follow the batch. Anything but 0 cancels the run, which
 * leaves outputs and state unspecified. */
typedef int chimera_hook(void *context, const chimera_progress *progress);

/* Must call task(argument, i) once for each i below `count`, on any threads, and return when all
 * have finished. `count` is at most the options' `threads`. */
typedef void chimera_task(void *argument, uint32_t index);
typedef void chimera_parallel_for(void *context, chimera_task *task, void *argument,
                                  uint32_t count);

/* Zero it, set `size`, then what you need. What its pointers refer to must outlive the model. */
typedef struct chimera_options {
    size_t size; /* sizeof(chimera_options) */
    chimera_error *error;
    const char *backend; /* NULL picks the fastest */
    chimera_hook *hook;
    void *hook_context;
    chimera_parallel_for *parallel_for;
    void *parallel_context;
    size_t threads; /* more than 1 needs `parallel_for` and a larger arena */
    const struct chimera_kernel *const *kernels; /* ends with NULL; see chimera/custom.h */
} chimera_options;

CHIMERA_API chimera_status chimera_arena_size_with(const void *blob, size_t blob_size,
                                                   const chimera_options *options, size_t *size);
CHIMERA_API chimera_status chimera_load_with(const void *blob, size_t blob_size, void *arena,
                                             size_t arena_size, const chimera_options *options,
                                             chimera **model);

/* A built-in op with its kernels. `chimera compile --emit-c` lists those that a graph needs. */
typedef struct chimera_op chimera_op;

/* Loads with only the `ops` listed, up to a NULL, so that the linker can drop the rest. */
CHIMERA_API chimera_status chimera_load_subset(const void *blob, size_t blob_size, void *arena,
                                               size_t arena_size, const chimera_op *const *ops,
                                               const chimera_options *options, chimera **model);

/* ---- Field updates ---- */

/* Set `size`; a call fills in the rest. Later releases may add fields at the end. */
typedef struct chimera_blob_info {
    size_t size;      /* sizeof(chimera_blob_info) */
    size_t blob_size; /* without whatever follows the blob in its slot */
    size_t arena_size;
    const char *tuning;    /* as chimera_tuning */
    size_t fallback_nodes; /* as chimera_fallback_nodes: 0 if the tuning suits this processor */
    /* With CHIMERA_MISSING_OP, the first. Its name is NULL if it is newer than this runtime. */
    const char *missing_op;
    uint32_t missing_op_number;
    /* Equal for blobs whose inputs and outputs have the same types, shapes, scales and sample
     * rates and, where there are several, the same names. */
    uint32_t ports_hash;
} chimera_blob_info;

/* Both check a blob as chimera_load_with and chimera_load_subset do, but need no arena and touch
 * no model. `options` and `info` may be NULL. CHIMERA_MISSING_OP still fills in `info`, but for
 * `fallback_nodes`. The checksum finds damage; it is no signature. */
CHIMERA_API chimera_status chimera_verify(const void *blob, size_t blob_size,
                                          const chimera_options *options, chimera_blob_info *info);
CHIMERA_API chimera_status chimera_verify_subset(const void *blob, size_t blob_size,
                                                 const chimera_op *const *ops,
                                                 const chimera_options *options,
                                                 chimera_blob_info *info);

/* The value of `compile --metadata KEY=VALUE`. NULL if there is none, or the blob is damaged. */
CHIMERA_API const char *chimera_metadata(const void *blob, size_t blob_size, const char *key);

/* Runs the graph on made-up inputs, and checks what each node writes against the known answer.
 * Gives CHIMERA_WRONG_ANSWER or CHIMERA_NO_ANSWER, or fails as a run does. It resets the state and
 * OVERWRITES THE BOUND INPUTS, so each must be writable, overlap no other, and be filled again. */
CHIMERA_API chimera_status chimera_self_test(chimera *model);

#ifdef __cplusplus
}
#endif

#endif
