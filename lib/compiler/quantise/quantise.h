/* Choosing each node's width and each tensor's format. */
#ifndef CHM_QUANTISE_H
#define CHM_QUANTISE_H

#include "lib/compiler/compile.h"

typedef struct chm_node_list {
    chm_node **nodes;
    size_t count;
} chm_node_list;

/* Gives every node its `bits`. Returns those that are at 8 by our choice and could be widened. */
chm_node_list chm_choose_widths(chm_graph *graph, chm_precision precision);

bool chm_has_quantised_activations(const chm_graph *graph);

/* Widths between the plain ones. Activations are stored in 16 bits at each. */
enum {
    /* The quickest way with them: a layer rounds each row to int8, and a function is interpolated.
     */
    CHM_ROW_SCALED = 12,
    CHM_WIDE_WEIGHTS = 24 /* a layer's weights have 15 bits too */
};

enum {
    CHM_MAX_RUNGS = 5
};

/* Lists the `bits` that such a node can have, rising from 8 by way of 16, and returns how many. */
size_t chm_ladder_of(const chm_node *node, int widths[CHM_MAX_RUNGS]);

/* Whether a node is a function of a tensor that is large enough for SPLINE to be worth trying. */
bool chm_suits_spline(const chm_node *node);

/* Whether it is attention that, under 16 bits, should round to bytes at run time. */
bool chm_suits_byte_attention(const chm_node *node);

/* Whether a node picks rows of a large constant table at run time. Its `bits` are the table's. */
bool chm_is_embedding(const chm_node *node);

/* Gives each such node the fewest bits that leave room for the aim. */
void chm_narrow_embeddings(chm_graph *graph, const chm_compile_options *options);

/* What the user calls one. */
const char *chm_width_name(int bits);

/* The width in which a node wants its inputs, other than quantised and integer ones. A node
 * that only moves data has no wish of its own. */
int chm_wanted_width(const chm_node *node);

/* Whether values lie within +-1 by their nature, however little of that calibration has seen. */
bool chm_is_squashed(const chm_tensor *tensor);

/* The format of an 8- or 16-bit type for a port whose values have this range. */
chm_format chm_format_to_bind(const chm_tensor *tensor, chm_range range, chimera_type type);

/* Gives every tensor a format, from its range and its readers' widths, and adds the conversions
 * that narrower readers and the ports need. */
void chm_assign_formats(chm_graph *graph);

#endif
