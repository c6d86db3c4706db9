/* What the runtime asks of an op.
 *
 * An op's work is `lanes` x `steps` slices; slice = lane * steps + step. Lanes are independent, and
 * threads share them out. The steps of a lane run in order with the same scratch, so one may leave
 * data there for the next. Nothing in scratch lasts from one lane to another between calls.
 *
 * Lanes, steps and scratch are recorded in blobs, so whatever decides them is marked "Format" in
 * the op's header and never changes. */
#ifndef CHM_OP_H
#define CHM_OP_H

#include "ops/core/backend.h"
#include "ops/core/bytes.h"
#include "ops/core/fixed.h"

enum {
    CHM_MAX_OPERANDS = 10
};

/* One node's operands, outputs first. An absent operand has no bytes. Constants are operands too.
 * Each is aligned for its type and no more, and operands may overlap. */
typedef struct chm_call {
    const void *params; /* 4-byte aligned, and fixed: the only data that may be trusted */
    uint32_t params_bytes;
    uint32_t bytes[CHM_MAX_OPERANDS];
    uint8_t types[CHM_MAX_OPERANDS];
    bool two_pipes; /* see chm_has_two_pipes; it changes no result */
    chm_backend backend;
    const struct chimera_kernel *custom;
    /* For `run` only. */
    void *data[CHM_MAX_OPERANDS];
    void *scratch; /* 16-byte aligned, and apart from every operand */
    uint32_t trip; /* of the innermost loop around the node, or 0 */
} chm_call;

typedef struct chm_work {
    uint32_t lanes;
    uint32_t steps;
    uint32_t scratch_bytes; /* the same for every back end and pointer width */
} chm_work;

struct chimera_op {
    uint16_t code;
    uint8_t outputs;       /* this many leading operands are written */
    uint8_t operands;      /* any later ones must be absent */
    uint32_t params_bytes; /* exactly, but for CUSTOM, which checks what follows them */
    /* True only if `run` stays inside operands and scratch, and does nothing undefined, whatever
     * the operands hold. `work` arrives as one lane of one step with no scratch. */
    bool (*check)(const chm_call *call, chm_work *work);
    /* Does slices first to end - 1. */
    void (*run)(const chm_call *call, uint32_t first, uint32_t end);
    /* NULL, or whether the node is tuned for other kernels than the back end's, and is the slower
     * for it. It sees the call that `check` does, with the back end. */
    bool (*falls_back)(const chm_call *call);
};

/* No operand or scratch is this large, so sizes that pass a check fit int32 with room to add. */
#define CHM_TOO_LARGE 0x40000000U

/* Products and sums for checks, which stick at CHM_TOO_LARGE instead of wrapping. */
uint32_t chm_times(uint32_t a, uint32_t b);
uint32_t chm_plus(uint32_t a, uint32_t b);

/* Whether an operand has at least `count` elements of its own type. */
bool chm_holds(const chm_call *call, uint32_t operand, uint32_t count);
/* The same for elements of `size` bytes, which must be the size of the operand's type. */
bool chm_holds_sized(const chm_call *call, uint32_t operand, uint32_t count, uint32_t size);

#endif
