/* An instruction as a stage of a pipeline: a row of like units, such as the rows of an image, of
 * which any run can be computed alone from a run of each operand's bytes. */
#ifndef CHM_STAGE_H
#define CHM_STAGE_H

#include "lib/compiler/program/program.h"

/* Unit u takes `span` bytes of an operand, from byte start + u * pitch. A pitch of 0 means that
 * every unit needs the whole operand. */
typedef struct chm_flow {
    int64_t pitch;
    int64_t start;
    int64_t span;
    int64_t length; /* bytes before 0 and from here on are padding */
    /* If not 0, the operand is this many tensors of `length` bytes, such as the channels of an
     * image, and a unit takes the same bytes of each. */
    int64_t layers;
} chm_flow;

typedef enum chm_edges {
    CHM_NO_PADDING,
    CHM_FILLED_EDGES, /* padding is the same as bytes of `fill` in operand 1 */
    CHM_OWN_EDGES     /* the op must be told which bytes of operand 1 are padding */
} chm_edges;

typedef struct chm_stage {
    const chm_instruction *instruction;
    int64_t units;
    chm_flow flows[CHM_MAX_OPERANDS]; /* the output's span is its pitch */
    chm_edges edges;
    uint8_t fill;
    bool sparse; /* it leaves gaps in its output, for other stages to fill */
    bool passes; /* it is one run of a COPY, and STRIP's PASS does it */
} chm_stage;

/* The units that a stage does in one trip. */
typedef struct chm_portion {
    int64_t first;
    int64_t units;
    /* With CHM_OWN_EDGES, operand 1 lacks its first `missing` bytes, and has `present`. */
    int64_t missing;
    int64_t present;
    bool lean; /* less scratch is worth some speed */
} chm_portion;

enum {
    CHM_MOST_RUNS = 4 /* of a COPY, each of which is a stage */
};

/* Returns how many stages the instruction is: none if it cannot run in strips. */
size_t chm_stages_of(const chm_instruction *instruction, chm_stage stages[CHM_MOST_RUNS]);

/* Changes a copy of the instruction's parameters to those of a portion, whose operands start at the
 * first byte that it takes. */
void chm_resize_stage(const chm_stage *stage, const chm_portion *portion, const chm_target *target,
                      void *params);

/* In one layer. */
static inline int64_t chm_portion_bytes(const chm_flow *flow, int64_t units)
{
    return (units - 1) * flow->pitch + flow->span;
}

static inline int64_t chm_window_bytes(const chm_flow *flow, int64_t units)
{
    return chm_portion_bytes(flow, units) * (flow->layers ? flow->layers : 1);
}

/* Whether an op's parameters start with chm_conv_params, and its operands are CONV's. */
bool chm_is_convolution(uint32_t op);

#endif
