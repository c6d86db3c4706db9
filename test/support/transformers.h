/* Transformers with random weights, spelt as exporters spell them. */
#ifndef CHM_TEST_TRANSFORMERS_H
#define CHM_TEST_TRANSFORMERS_H

#include "test/support/support.h"

typedef enum rope_style {
    NO_ROPE,
    ROPE_PAIRS,    /* adjacent elements */
    ROPE_HALVES,   /* x * cos + rotate_half(x) * sin */
    ROPE_UNZIPPED, /* adjacent elements in, halves out */
    ROPE_PARTIAL   /* halves of the first half */
} rope_style;

typedef enum mask_style {
    NO_MASK,
    CAUSAL_MASK,
    FILLED_MASK,  /* causal, with scores replaced instead of added to */
    PADDING_MASK, /* of keys, computed from a second input */
    RANDOM_BIAS   /* different for each head */
} mask_style;

typedef enum scale_place {
    SCALE_SCORES,
    SCALE_QUERIES,
    SCALE_BOTH
} scale_place;

typedef enum rounding_style {
    NO_ROUNDING,
    ROUND_WEIGHTS,     /* probabilities and values */
    ROUND_PROJECTIONS, /* those and the result too, as in a QOperator file */
    ROUND_EVERYTHING   /* scores too, and with zero points, as in a QDQ file */
} rounding_style;

typedef struct design {
    int64_t batch;
    int64_t tokens;
    int64_t heads;
    int64_t size;
    int64_t shared_by; /* with `separate`: heads to each key and value; 0 for 1 */
    int depth;
    bool separate;       /* three projections instead of one */
    bool sequence_first; /* [tokens,batch,width] */
    rope_style rope;
    mask_style mask;
    scale_place scale;
    rounding_style rounding;
} design;

/* A graph's input of the design's shape. */
chm_tensor *token_input(chm_graph *graph, const design *d);

/* Projections, attention and the merge of its heads. */
chm_tensor *self_attention(chm_graph *graph, const design *d, chm_tensor *x);

/* `depth` blocks, then a classifier that reads only token `token`. */
chm_graph *transformer(const design *d, int64_t token);

#endif
