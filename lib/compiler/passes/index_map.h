/* Views as lists of indices. Passes compose and recognise rearrangements by looking at where each
 * element comes from, which does not depend on how a model spelt them. */
#ifndef CHM_INDEX_MAP_H
#define CHM_INDEX_MAP_H

#include "lib/compiler/ir/ir.h"

/* The source index of each element, in order. */
int32_t *chm_view_indices(chm_job *job, const chm_view *view);

/* The view with the fewest axes that yields these indices; false if there is none. */
bool chm_fit_view(const int32_t *indices, size_t count, chm_view *view);

/* The same view without axes of length 1, and with neighbours merged where they can be. */
chm_view chm_merged_view(const chm_view *view);

/* Whether the view reads consecutive elements. */
bool chm_view_is_dense(const chm_view *view);

/* Re-expresses a view over the axes of `shape`; false if one of them straddles two of its own. */
bool chm_view_over(const chm_view *view, const chm_shape *shape, chm_view *result);

/* `outer` applied to the result of `inner`, as one view; false if there is none. */
bool chm_compose_views(chm_job *job, const chm_view *inner, const chm_view *outer,
                       chm_view *result);

#endif
