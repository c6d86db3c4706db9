/* Follows a time axis from a graph's inputs through all of its nodes. */
#ifndef CHM_MOTION_H
#define CHM_MOTION_H

#include "lib/compiler/stream/scan.h"

/* Which input has the signal, and on which axis. */
typedef struct chm_signal_axis {
    size_t input;
    int axis;
} chm_signal_axis;

typedef struct chm_motions {
    const chm_graph *graph;
    chm_signal_axis signal;
    int64_t window;    /* the input's steps */
    bool endless;      /* the signal is followed from its start, and not window by window */
    chm_track *tracks; /* by tensor */
    chm_scan *scans;   /* one for each node, in order */
    size_t count;
} chm_motions;

chm_motions chm_follow_time(chm_job *job, const chm_graph *graph, chm_signal_axis signal,
                            bool endless);

static inline const chm_track *chm_track_of(const chm_motions *motions, const chm_tensor *tensor)
{
    return &motions->tracks[tensor->id];
}

/* Whether a state does nothing but start recurrent layers that then run for several steps. Windows
 * overlap, so it must not pass from one to the next. */
bool chm_only_starts_layers(const chm_state *state);

/* Whether a graph has any other state. */
bool chm_passes_state_on(const chm_graph *graph);

/* Whether a node is worth computing a piece at a time. */
bool chm_is_heavy(const chm_node *node);

/* Both are positive. It sticks at more than any chunk can be. */
int64_t chm_common_multiple(int64_t a, int64_t b);

#endif
