/* The second IR: runtime ops over buffers. Lowering makes it, and the planner places it. Each
 * instruction becomes one node of the blob. */
#ifndef CHM_PROGRAM_H
#define CHM_PROGRAM_H

#include "lib/base/texts.h"
#include "lib/compiler/ir/ir.h"
#include "lib/compiler/target.h"
#include "lib/runtime/blob.h"
#include "ops/core/codes.h"

typedef struct chm_buffer chm_buffer;

struct chm_buffer {
    const char *name; /* of the IR tensor that it holds exactly, otherwise NULL */
    chm_format format;
    size_t count;
    chm_space space;
    const void *data; /* a constant's bytes, or a state's first contents */
    bool state;
    bool carried; /* from one trip of a loop to the next */
    size_t port;

    /* A part of another buffer has no storage of its own. */
    chm_buffer *whole;
    size_t offset; /* bytes into `whole`; otherwise into its space, once placed */

    size_t index; /* in chm_program.buffers */
};

/* For each lane of an instruction: the lowest byte of operand 1 that it reads, and the end of the
 * bytes of operand 0 that it writes. Lanes write in rising order. */
typedef struct chm_trail {
    size_t first_read;
    size_t written_end;
} chm_trail;

/* `output` may overlap `input` if it starts at least `lag` bytes below it. Both have storage. */
typedef struct chm_overlap {
    chm_buffer *output;
    chm_buffer *input;
    int64_t lag;
} chm_overlap;

typedef struct chm_instruction {
    uint32_t op;
    const chm_node *node; /* that it was lowered from, if any */
    const char *name;
    const char *custom;
    const void *params;
    size_t params_bytes;
    chm_buffer *operands[CHM_MAX_OPERANDS]; /* NULL when absent */
    size_t outputs;
    chm_work work;
    uint64_t macs; /* executed, on all trips of any loops around it */
    uint64_t source_macs;

    /* Hints that let the planner save memory. Bit i: operand 0 may be exactly where operand i is,
     * if they are the same size. */
    unsigned in_place;
    /* If not NULL, operand 0 may overlap operand 1 from below, as far as these allow. */
    const chm_trail *trail;
    chm_overlap overlap; /* of a LOOP, if it has an output */

    /* Set by the planner. */
    size_t scratch_offset;
    uint32_t wave;        /* how many lanes may run at once */
    int64_t needed;       /* bytes that are alive while it runs, state aside */
    int64_t needed_apart; /* the same if its output does not trail its input */
} chm_instruction;

typedef struct chm_program {
    chm_job *job;
    const chm_graph *graph;
    const chm_target *target;
    chm_buffer **buffers;
    size_t buffer_count;
    chm_instruction **instructions;
    size_t instruction_count;
    chm_buffer **ports;     /* inputs, then outputs */
    chm_buffer **by_tensor; /* by id */
    chm_buffer *clock;      /* of a chunked graph */
    const chm_node *node;   /* being lowered; it names the instructions */

    chm_texts notes; /* what the user should know of it */

    /* Set by the planner. */
    size_t state_bytes;
    size_t data_bytes;
    const chm_instruction *peak;
} chm_program;

size_t chm_buffer_bytes(const chm_buffer *buffer);

/* The buffer with the storage, and how many bytes into it this one starts. */
chm_buffer *chm_whole(chm_buffer *buffer, size_t *offset);

/* Whether a buffer with storage takes room that others may have before and after it. */
bool chm_is_planned(const chm_buffer *storage);

/* The most memory that an overlap saves. */
int64_t chm_shared_bytes(const chm_overlap *overlap);

/* What the op's check sees. */
chm_call chm_call_of(const chm_instruction *instruction);

/* ---- For the lowering of each kind of node ---- */

/* The buffer of a tensor, in the tensor's format. A constant keeps its stored values if it has
 * 8 bits and one scale, and otherwise as the most precise FixedPoint32. NULL gives NULL. */
chm_buffer *chm_buffer_of(chm_program *program, const chm_tensor *tensor);

/* A constant tensor, encoded in any format. */
chm_buffer *chm_constant_as(chm_program *program, const chm_tensor *tensor, chm_format format);

chm_buffer *chm_temporary(chm_program *program, chm_format format, size_t count);

/* Constant data, such as packed weights or a table, kept and not copied. `count` is in elements
 * of `type`; arrays of structs go as CHIMERA_INT32. Equal data is stored once. */
chm_buffer *chm_stored(chm_program *program, chimera_type type, const void *data, size_t count);

/* How many elements a result of the node being lowered would have in the plain graph. */
size_t chm_plain_count(const chm_program *program, const chm_buffer *result);

/* Real values, or zeros for NULL, as stored in a format. */
void *chm_encoded(chm_job *job, chm_format format, const double *values, size_t count);

/* `count` elements of a buffer, from element `first`. */
chm_buffer *chm_part(chm_program *program, chm_buffer *whole, size_t first, size_t count);

/* Makes `tensor` the elements of `whole` from `first`, with no copy. Formats must be equal. */
void chm_alias(chm_program *program, const chm_tensor *tensor, chm_buffer *whole, size_t first);

/* Has the producer of `tensor`, already lowered, write straight into `whole` from element `first`.
 * Returns false, having changed nothing, if the tensor cannot be moved there. */
bool chm_embed(chm_program *program, const chm_tensor *tensor, chm_buffer *whole, size_t first);

/* Appends an instruction with a copy of `params`, whose padding must be zero. It runs the op's
 * check, which fills in `work`. The caller then sets `macs` and the planner's hints. */
chm_instruction *chm_add_instruction(chm_program *program, uint32_t op, const void *params,
                                     size_t params_bytes, chm_buffer *const *operands,
                                     size_t operand_count);

/* ---- For a whole program ---- */

/* Instructions, inclusive. A first is SIZE_MAX if there is none. */
typedef struct chm_use {
    size_t first; /* these two take in every loop that it must last through */
    size_t last;
    size_t first_write;
    size_t last_write;
} chm_use;

/* By buffer index, for those with storage. */
chm_use *chm_find_uses(chm_job *job, const chm_program *program);

/* The last instruction of a LOOP's body. */
size_t chm_last_of_loop(const chm_program *program, size_t loop);

/* Has convolutions also do the residual addition and the table that follow them. */
void chm_fuse_epilogues(chm_program *program);

/* What decides the time of one run of a node. */
typedef struct chm_workload {
    uint32_t op;
    uint32_t input_size; /* of an element */
    uint32_t variant;    /* 0, or which other loop of the op runs, such as a depthwise one */
    double macs;
    double elements; /* of the output, as a rule */
    double steps;    /* whatever else the op repeats, such as rows or scores */
    double weight_bytes;
} chm_workload;

/* The call has the data of its constants, and of nothing else. */
chm_workload chm_workload_of(uint32_t op, const chm_call *call, double macs);

/* The op's row that is most alike. CUSTOM has none, and gets a guess. */
const chm_speed *chm_speed_of(uint32_t op, uint32_t input_size, uint32_t variant);

/* Estimated nanoseconds on the processor whose speeds the table of targets has. It is the same for
 * every --tune, since what is chosen by it changes results. */
double chm_instruction_time(const chm_instruction *instruction);
double chm_program_time(const chm_program *program);

/* Places every buffer and scratch in the arena. Without `thorough`, the plan is valid but quickly
 * made, for a blob that is only measured. */
void chm_plan(chm_program *program, bool thorough);

#endif
