/* What the attention operators of ONNX and of ONNX Runtime share. They are spelt out as products,
 * selections and a softmax, which the passes fuse like any other attention. */
#ifndef CHM_ONNX_ATTENTION_H
#define CHM_ONNX_ATTENTION_H

#include "lib/compiler/onnx/call.h"

enum {
    CHM_ONNX_SCORE_STAGES = 4 /* scaled, capped, masked, and as weights */
};

typedef struct chm_onnx_heads {
    /* [batch, heads, length, size]. Queries may have a multiple of the others' heads. */
    chm_tensor *q;
    chm_tensor *k;
    chm_tensor *v;
    double scale;   /* 0 for the usual one */
    double softcap; /* 0 for none */
    /* NULL, or broadcast to [batch, heads, queries, keys]. */
    chm_tensor *bias;
    chm_tensor *allowed;                       /* a query that is allowed no key gives zeros */
    chm_tensor *scores[CHM_ONNX_SCORE_STAGES]; /* set by chm_onnx_attend */
} chm_onnx_heads;

/* Gives [batch, heads, queries, value size]. */
chm_tensor *chm_onnx_attend(const chm_onnx_call *c, chm_onnx_heads *h);

/* From [batch, length, heads * size] to [batch, heads, length, size], and back. */
chm_tensor *chm_onnx_split_heads(const chm_onnx_call *c, chm_tensor *x, int64_t heads);
chm_tensor *chm_onnx_merge_heads(const chm_onnx_call *c, chm_tensor *x);

/* Puts the earlier keys and values, which may both be NULL, first. Returns how many there are. */
int64_t chm_onnx_add_past(const chm_onnx_call *c, chm_onnx_heads *h, chm_tensor *keys,
                          chm_tensor *values);

/* Whether each key comes before `ends`, which has a value for each batch. */
chm_tensor *chm_onnx_keys_before(const chm_onnx_call *c, const chm_onnx_heads *h, chm_tensor *ends);

/* Allows query i only the keys from `left` before position first + i to `right` after it. `first`
 * has one value, or one for each batch. A negative bound is none. */
void chm_onnx_allow_window(const chm_onnx_call *c, chm_onnx_heads *h, chm_tensor *first,
                           int64_t left, int64_t right);

/* Turns pairs of the first elements of each head of x[batch, heads, length, size] by angles whose
 * cosines and sines are [batch or 1, length, pairs]. */
chm_tensor *chm_onnx_rotate(const chm_onnx_call *c, chm_tensor *x, chm_tensor *cosines,
                            chm_tensor *sines, bool interleaved);

#endif
