#include "lib/compiler/reference/evaluators.h"

#include <float.h>
#include <string.h>

enum {
    QUERY_BLOCK = 128 /* whose scores exist at once */
};

/* Copies a head's queries or keys, rotating them if there is rope. */
static void fetch(const chm_attention *a, const double *x, int64_t stride, const double *rope,
                  int64_t count, double *rows)
{
    for (int64_t i = 0; i < count; i++, rows += a->size) {
        const double *row = x + i * stride;
        if (!rope) {
            memcpy(rows, row, (size_t)a->size * sizeof *row);
            continue;
        }
        const double *cosines = rope + 2 * i * a->size;
        for (int64_t d = 0; d < a->size; d++)
            rows[d] = row[d] * cosines[d] + row[chm_partner(d, a->span)] * cosines[a->size + d];
    }
}

static const double *head_of(const chm_attention *a, const double *x, chm_head_rows rows,
                             int64_t matrix)
{
    return x ? x + rows.first + matrix / a->heads * rows.batch + matrix % a->heads * rows.head
             : NULL;
}

/* One query's products with the keys become its weights. */
static void weigh(const chm_attention *a, const double *mask, double *row)
{
    for (int64_t j = 0; j < a->keys; j++)
        row[j] *= a->scale;
    if (a->score_quantisation)
        chm_fake_quantise(a->score_quantisation, row, (size_t)a->keys);
    for (int64_t j = 0; mask && j < a->keys; j++)
        row[j] = mask[j * a->mask_stride] <= CHM_HIDING_MASK ? -FLT_MAX
                                                             : row[j] + mask[j * a->mask_stride];
    chm_softmax_line((chm_softmax){.scale = 1}, row, row, (size_t)a->keys);
    if (a->weight_quantisation)
        chm_fake_quantise(a->weight_quantisation, row, (size_t)a->keys);
}

static void attend(chm_job *job, const chm_attention *a, const double *const *in, int64_t matrix,
                   double *y)
{
    size_t queries = (size_t)a->queries, keys = (size_t)a->keys;
    size_t size = (size_t)a->size, value_size = (size_t)a->value_size;
    double *q = chm_alloc(job, queries * size, sizeof *q);
    double *k = chm_alloc(job, keys * size, sizeof *k);
    double *v = chm_alloc(job, value_size * keys, sizeof *v);
    double *scores =
        chm_alloc(job, (queries < QUERY_BLOCK ? queries : QUERY_BLOCK) * keys, sizeof *scores);
    fetch(a, head_of(a, in[CHM_QUERIES], a->q, matrix), a->q.row, in[CHM_QUERY_ROPE], a->queries,
          q);
    fetch(a, head_of(a, in[CHM_KEYS], a->k, matrix), a->k.row, in[CHM_KEY_ROPE], a->keys, k);
    const double *values = head_of(a, in[CHM_VALUES], a->v, matrix);
    for (size_t j = 0; j < keys; j++)
        for (size_t d = 0; d < value_size; d++)
            v[d * keys + j] = values[j * (size_t)a->v.row + d];
    if (a->value_quantisation)
        chm_fake_quantise(a->value_quantisation, v, value_size * keys);

    const double *mask = head_of(a, in[CHM_SCORE_MASK], a->mask, matrix);
    size_t stride = (size_t)a->heads * value_size;
    for (size_t first = 0; first < queries; first += QUERY_BLOCK) {
        size_t rows = queries - first < QUERY_BLOCK ? queries - first : QUERY_BLOCK;
        chm_compute_product(
            job, &(chm_product){q + first * size, k, NULL, scores, rows, keys, size, keys});
        for (size_t i = 0; i < rows; i++)
            weigh(a, mask ? mask + (int64_t)(first + i) * a->mask.row : NULL, scores + i * keys);
        chm_compute_product(job, &(chm_product){scores, v, NULL, y + first * stride, rows,
                                                value_size, keys, stride});
    }
}

static void attend_heads(chm_job *job, void *evaluation, size_t first, size_t end)
{
    const chm_evaluation *e = evaluation;
    const chm_attention *a = &e->node->as.attention;
    for (int64_t matrix = (int64_t)first; matrix < (int64_t)end; matrix++) {
        int64_t head = matrix / a->heads * a->queries * a->heads + matrix % a->heads;
        chm_job *scratch = chm_job_child(job);
        attend(scratch, a, e->in, matrix, e->out + head * a->value_size);
        chm_job_free(scratch);
    }
}

void chm_evaluate_attention(chm_job *job, const chm_node *node, const double *const *in,
                            double *const *out)
{
    const chm_attention *a = &node->as.attention;
    double score =
        (double)(a->size + a->value_size) * CHM_MAC_NANOSECONDS + CHM_FUNCTION_NANOSECONDS;
    chm_parallel(job, (size_t)(a->batch * a->heads), (double)(a->queries * a->keys) * score,
                 attend_heads, &(chm_evaluation){node, in, out[0]});
}
