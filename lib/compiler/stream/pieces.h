/* For building a chunked graph out of pieces of a plain one's nodes. */
#ifndef CHM_PIECES_H
#define CHM_PIECES_H

#include "lib/compiler/stream/motion.h"

/* A tensor of the chunked graph that holds `extent` of each of a plain tensor's rows. */
typedef struct chm_held {
    chm_tensor *tensor;
    int64_t rows;
    chm_extent extent;
} chm_held;

/* The chunked graph's copy of a plain tensor that is whole: a constant, input or state. */
chm_held chm_held_whole(chm_graph *graph, const chm_tensor *plain);

/* A new tensor that is stored as `like` is. */
chm_tensor *chm_output_like(chm_graph *graph, chm_node *node, const chm_tensor *like,
                            chm_shape shape);
chm_tensor *chm_view_like(chm_graph *graph, chm_tensor *x, const chm_view *view,
                          const chm_tensor *like, chm_shape shape);

/* Gives an input that moves `chunk` steps, which are to be its elements up to `end`. */
chm_held chm_shorten_input(chm_graph *graph, const chm_motions *motions, size_t input,
                           int64_t chunk, int64_t end);

chm_held chm_held_part(chm_graph *graph, chm_held held, chm_extent extent);

/* Two that are neighbours. Either may have no tensor. */
chm_held chm_held_together(chm_graph *graph, chm_held a, chm_held b);

chm_tensor *chm_held_as(chm_graph *graph, chm_held held, chm_shape shape);

/* Puts before `fresh` what earlier runs left, from `oldest` on. It sets the history's `kept`, and
 * counts its `edge_place` as extents do. `edge` may be NULL. */
chm_held chm_with_history(chm_graph *graph, chm_held fresh, int64_t oldest, chm_history history,
                          chm_tensor *edge);

/* A line of the latest `runs` + 1 values of a tensor, and the one from `age` runs ago. */
chm_held chm_delay_line(chm_graph *graph, chm_held held, int64_t runs);
chm_held chm_delayed(chm_graph *graph, chm_held line, chm_held like, int64_t age);

/* Adds a piece's node. `inputs` holds what chm_reads_of gives for each, or has no tensor. */
chm_node *chm_add_piece(chm_graph *graph, const chm_piece *piece, const chm_held *inputs);

/* What such a node gives of one of the plain node's outputs. */
chm_held chm_held_result(const chm_piece *piece, const chm_node *node, size_t output);

/* All of a node, whether it has a scan or not. */
static inline chm_piece chm_whole_piece(const chm_scan *scan)
{
    return (chm_piece){scan, {0, chm_most(scan->units, 1)}, false};
}

#endif
