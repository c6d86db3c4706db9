/* How a node works along time: its result is a row of like units, and any run of them can be
 * computed alone from a run of each input. */
#ifndef CHM_SCAN_H
#define CHM_SCAN_H

#include "lib/compiler/stream/track.h"

/* A receptive field: unit u reads `span` elements of each row of an input, from start + u * pitch.
 * With a pitch of 0, the units of `serves` read all of the input, and the others none. */
typedef struct chm_field {
    int64_t pitch;
    int64_t start;
    int64_t span;
    int axis; /* of the input, or -1 if the node does not mind its shape */
    chm_extent serves;
} chm_field;

typedef struct chm_scan {
    const chm_node *node;
    int64_t units; /* 0 if the node needs its inputs whole */
    int64_t unit;  /* elements of each row of the output */
    int64_t rows;
    int64_t grain;
    int axis;           /* as for a field */
    bool along;         /* the node's own window, padding, join or picks run along time */
    chm_extent regular; /* the units that the fields hold for, padding aside */
    chm_field *fields;  /* by input */
    /* Of a view: the same with each axis either across the rows or along them. */
    chm_view view;
    int unit_axis; /* of that, or -1 */
} chm_scan;

/* `tracks` is by tensor. With `carries`, a forward recurrent layer may work along time. */
chm_scan chm_scan_of(chm_job *job, const chm_node *node, const chm_track *tracks, bool carries);

/* One with no units. */
chm_scan chm_scan_of_whole(chm_job *job, const chm_node *node);

/* Gives units to that of a CHM_VIEW, if it can. */
void chm_scan_view(chm_scan *scan, const chm_track *input);

/* Some of a node's units. */
typedef struct chm_piece {
    const chm_scan *scan;
    chm_extent units;
    bool endless; /* they are all regular, as if the signal had no ends */
} chm_piece;

/* What a piece reads of each row of an input, which may be nothing. */
chm_extent chm_reads_of(const chm_piece *piece, size_t input, const chm_track *tracks);

/* Of a gather along time: the step that the piece's pick number `pick` takes. */
int64_t chm_picked_step(const chm_piece *piece, int64_t pick);

/* The first input of a recurrent node that is a starting state; 0 for other kinds. */
size_t chm_first_starting_state(const chm_node *node);

#endif
