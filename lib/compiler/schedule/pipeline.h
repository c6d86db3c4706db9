/* Consecutive instructions as one loop. On each trip every stage does its next portion of units,
 * and each tensor between stages is only a window: the bytes just made, after those that its
 * readers still need. Nothing is computed twice.
 *
 * Trips here count from the one on which the last stages start, so earlier stages have negative
 * ones. Places are in bytes from the start of a tensor's storage, on trip 0. */
#ifndef CHM_PIPELINE_H
#define CHM_PIPELINE_H

#include "lib/compiler/schedule/stage.h"

enum {
    CHM_MOST_STAGES = 48,
    CHM_NO_FILL = -1
};

/* A tensor that the pipeline writes. */
typedef struct chm_pipe {
    chm_buffer *storage;
    size_t first_writer; /* stages */
    size_t last_writer;
    size_t last_reader; /* 0 if it has none */
    bool stored;        /* it is needed whole as well */
    int fill;           /* of the padding that readers need */
    /* Bytes `begin` to `end` - 1 are written, and portions start at begin + multiples of `unit`. */
    int64_t begin;
    int64_t end;
    int64_t unit;
    int64_t rate; /* bytes a trip, at a scale of 1 */

    /* The window is `oldest` to fresh + advance - 1, and each trip writes it from `fresh`. */
    int64_t oldest;
    int64_t fresh;
    int64_t advance;
} chm_pipe;

typedef struct chm_trips {
    int64_t first;
    int64_t end;
} chm_trips;

typedef struct chm_station {
    const chm_stage *stage;
    /* NULL for an operand that is needed whole, or that a STRIP fetches for each portion. */
    chm_pipe *pipes[CHM_MAX_OPERANDS];
    int64_t offsets[CHM_MAX_OPERANDS]; /* of each operand in its storage */
    int64_t rate;                      /* units a trip, at a scale of 1 */

    chm_portion portion; /* of trip 0 */
    chm_trips trips;     /* on which it has units to do */
} chm_station;

typedef struct chm_pipeline {
    const chm_use *uses;
    size_t first; /* instructions, inclusive */
    size_t last;
    chm_station stations[CHM_MOST_STAGES];
    size_t count;
    chm_pipe pipes[CHM_MOST_STAGES];
    size_t pipe_count;

    chm_trips trips;
} chm_pipeline;

/* Connects the stages of instructions `first` to `last`. False if they cannot form a pipeline. */
bool chm_connect(chm_pipeline *p, const chm_use *uses, size_t first, size_t last,
                 const chm_stage *stages, size_t count);

/* Sets portions, windows and trips, for `scale` times the rates. */
void chm_time_pipeline(chm_pipeline *p, int64_t scale, bool lean);

/* The trips on which a pipe is written. */
chm_trips chm_pipe_trips(const chm_pipeline *p, const chm_pipe *pipe);

/* The stored pipe and fetched tensor that can share the most memory. Returns how much. */
int64_t chm_best_overlap(const chm_pipeline *p, chm_overlap *overlap);

static inline bool chm_is_fetched(const chm_station *station, size_t operand)
{
    return station->stage->flows[operand].pitch && !station->pipes[operand];
}

/* Where a portion starts in an operand, on trip 0. */
static inline int64_t chm_portion_start(const chm_station *station, size_t operand)
{
    const chm_flow *flow = &station->stage->flows[operand];
    return flow->start + station->portion.first * flow->pitch;
}

static inline bool chm_needs_lines(const chm_pipe *pipe)
{
    return pipe->oldest < pipe->fresh || pipe->fill != CHM_NO_FILL;
}

/* Appends the loop to a program. Each instruction's MACs are multiplied out over its trips. */
void chm_emit_pipeline(chm_program *program, const chm_pipeline *p);

#endif
