/* The hot loops of precise attention: a product of int16 matrices, which serves for both scores and
 * results, and the softmax of one row between them.
 *
 * The right side of a product is packed in panels of 16 columns. A panel is [depth / group][16]
 * [group], where each back end chooses a `group` that divides 8. */
#ifndef CHM_PRECISE_KERNELS_H
#define CHM_PRECISE_KERNELS_H

#include "ops/attention/attention_kernels.h"
#include "ops/attention/precise_attention.h"

enum {
    /* So far below even a hidden score that its weight is 0. */
    CHM_PADDING_SCORE = CHM_HIDDEN_SCORE - INT16_MAX
};

/* The rows of keys or values that a panel is made from. */
typedef struct chm_panel_source {
    const int16_t *x;
    size_t pitch;
    size_t rows;
    size_t length;
} chm_panel_source;

/* What the elements of a product hold, for kernels that serve several. */
typedef enum chm_panel_elements {
    CHM_HALFWORDS,
    CHM_SIGNED_BY_UNSIGNED_BYTES,
    CHM_UNSIGNED_BY_SIGNED_BYTES
} chm_panel_elements;

/* c = a . b >> the shift of its row, plus c if `adds`. Pitches are in elements. */
typedef struct chm_panel_product {
    const int16_t *a; /* [rows][depth] */
    const int16_t *b;
    int32_t *c; /* [rows][panels * 16] */
    size_t a_pitch;
    size_t b_pitch; /* from one panel to the next */
    size_t c_pitch;
    size_t rows;
    size_t panels;
    size_t depth;          /* a multiple of 8, and not 0 */
    const uint8_t *shifts; /* each below 32 */
    bool adds;
} chm_panel_product;

typedef struct chm_precise_kernels {
    void (*rotate)(const chm_head_rows *rows, int16_t *rotated);
    /* Up to 16 keys become the columns of a panel. What they do not fill may be left or zeroed. */
    void (*pack_keys)(const chm_panel_source *keys, int16_t *panel);
    /* The same for up to 16 columns of the values. */
    void (*pack_values)(const chm_panel_source *values, int16_t *panel);
    /* Writes `size` elements of x, and returns n. */
    uint32_t (*scale_query)(const int16_t *q, size_t size, int32_t gain, int16_t *x);
    void (*multiply)(const chm_panel_product *product);
    /* Makes `count` products s, in place, and returns t. The mask may be NULL. */
    int32_t (*score)(int32_t *scores, const int32_t *mask, size_t count, uint32_t shift);
    /* These two take whole panels, and return the sum of what they write. */
    uint32_t (*exponentiate)(const int32_t *scores, size_t count, int32_t top, int16_t *weights);
    uint32_t (*scale_weights)(int16_t *weights, size_t count, int32_t gain);
    /* Both or neither may be NULL. This takes each element as two bytes, signed on one side only,
     * and makes each sum 256 times as much. The depth is a multiple of 4. */
    void (*multiply_bytes)(const chm_panel_product *product, bool a_is_signed);
    /* `exponentiate`, and then `scale_weights` by 255, for at most a run. */
    uint32_t (*exponentiate_bytes)(const int32_t *scores, size_t count, int32_t top,
                                   uint8_t *weights);
} chm_precise_kernels;

extern const chm_precise_kernels chm_precise_portable;

void chm_pack_keys_portable(const chm_panel_source *keys, int16_t *panel);
void chm_pack_values_portable(const chm_panel_source *values, int16_t *panel);
uint32_t chm_scale_query_portable(const int16_t *q, size_t size, int32_t gain, int16_t *x);
int32_t chm_score_row_portable(int32_t *scores, const int32_t *mask, size_t count, uint32_t shift);
uint32_t chm_exponentiate_portable(const int32_t *scores, size_t count, int32_t top,
                                   int16_t *weights);
uint32_t chm_scale_weights_portable(int16_t *weights, size_t count, int32_t gain);

/* n, from L. */
static inline uint32_t chm_query_shift(uint32_t magnitudes, int32_t gain)
{
    return chm_bit_length((uint64_t)magnitudes * (uint32_t)(gain * 17) >> 35);
}

CHM_INLINE uint32_t chm_scale_query(const int16_t *q, size_t size, int32_t gain,
                                    int16_t *restrict x)
{
    uint32_t magnitudes = 0;
    for (size_t d = 0; d < size; d++)
        magnitudes += (uint32_t)(q[d] < 0 ? -q[d] : q[d]);
    uint32_t n = chm_query_shift(magnitudes, gain);
    for (size_t d = 0; d < size; d++)
        x[d] = (int16_t)((q[d] * gain + (1 << (14 + n))) >> (15 + n));
    return n;
}

/* `score`, from key `first` on, where `top` is the largest before it. */
CHM_INLINE int32_t chm_score_rest(int32_t *scores, const int32_t *mask, size_t first, size_t count,
                                  uint32_t shift, int32_t top)
{
    for (size_t j = first; j < count; j++) {
        int32_t s = scores[j] >> shift;
        if (mask && mask[j] <= -CHM_MASK_LIMIT)
            s = CHM_HIDDEN_SCORE;
        else if (mask)
            s += mask[j] < CHM_MASK_LIMIT ? mask[j] : CHM_MASK_LIMIT;
        scores[j] = s;
        top = s > top ? s : top;
    }
    return top;
}

/* Packing for a constant `group`. */
CHM_INLINE void chm_pack_key_groups(const chm_panel_source *keys, int16_t *panel, size_t group)
{
    const chm_panel_source k = *keys;
    for (size_t j = 0; j < k.rows; j++) {
        const int16_t *key = k.x + j * k.pitch;
        int16_t *to = panel + j * group;
        size_t d = 0;
        for (; d + group <= k.length; d += group, to += CHM_PANEL * group)
            chm_memcpy(to, key + d, group * sizeof *key);
        while (d < k.length)
            *to++ = key[d++];
    }
}

CHM_INLINE void chm_pack_value_groups(const chm_panel_source *values, int16_t *panel, size_t group)
{
    const chm_panel_source v = *values;
    for (size_t j = 0; j < v.rows; j++) {
        int16_t *to = panel + j / group * group * CHM_PANEL + j % group;
        for (size_t d = 0; d < v.length; d++)
            to[d * group] = v.x[j * v.pitch + d];
    }
}

#endif
