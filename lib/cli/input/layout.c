#include "lib/cli/input/layout.h"

#include <string.h>

#include "lib/cli/columns.h"

/* What the array is to be matched with. */
typedef struct target {
    chm_job *job;
    chm_region wanted;
    size_t count;
    size_t hop;
    const char *columns; /* NULL unless it is a table */
    size_t step_count;   /* the elements in one step of a recording; 0 unless those are wanted */
    int time;            /* their axis in `wanted` */
    const char *takes;   /* what the input does, for messages */
} target;

static chm_region dense_view(int rank, const size_t *dims)
{
    chm_region view = {0};
    for (int axis = 0; axis < rank; axis++)
        if (dims[axis] != 1)
            view.dims[view.rank++] = dims[axis];
    size_t stride = 1;
    for (int axis = view.rank - 1; axis >= 0; axis--) {
        view.strides[axis] = stride;
        stride *= view.dims[axis];
    }
    return view;
}

static chm_region view_of_slot(const chm_slot *input)
{
    size_t dims[CHM_MAX_RANK];
    for (int axis = 0; axis < input->shape.rank; axis++)
        dims[axis] = (size_t)input->shape.dims[axis];
    return dense_view(input->shape.rank, dims);
}

static chm_region transposed(chm_region view)
{
    return (chm_region){
        view.first, 2, {view.dims[1], view.dims[0]}, {view.strides[1], view.strides[0]}};
}

/* A table from row `row` and column `column` on. */
static chm_region corner_of(const chm_array *table, size_t row, size_t column)
{
    size_t dims[] = {table->shape[0] - row, table->shape[1] - column};
    chm_region view = dense_view(2, dims);
    view.first = row * table->shape[1] + column;
    if (dims[0] != 1)
        view.strides[0] = table->shape[1];
    return view;
}

static size_t longest_axis(const chm_region *view)
{
    size_t longest = 0;
    for (int axis = 0; axis < view->rank; axis++)
        longest = view->dims[axis] > longest ? view->dims[axis] : longest;
    return longest;
}

/* One sample, or samples along a leading axis. */
static bool as_samples(const target *goal, chm_region view, chm_layout *layout)
{
    int extra = view.rank - goal->wanted.rank;
    size_t bytes = (size_t)goal->wanted.rank * sizeof(size_t);
    if ((extra != 0 && extra != 1) || memcmp(view.dims + extra, goal->wanted.dims, bytes) != 0)
        return false;
    *layout = (chm_layout){extra ? view.dims[0] : 1, view.strides[0], goal->wanted, NULL};
    layout->sample.first = view.first;
    memcpy(layout->sample.strides, view.strides + extra, bytes);
    return true;
}

/* The one axis on which the view is longer than the input, or -1. It must be the longest of either,
 * so that a stray channel does not pass for time. */
static int time_axis(const target *goal, const chm_region *view)
{
    int found = -1;
    if (view->rank != goal->wanted.rank)
        return -1;
    for (int axis = 0; axis < view->rank; axis++) {
        size_t has = view->dims[axis], wants = goal->wanted.dims[axis];
        if (has == wants)
            continue;
        if (found >= 0 || has < wants ||
            (wants != longest_axis(&goal->wanted) && has != longest_axis(view)))
            return -1;
        found = axis;
    }
    return found;
}

static bool as_whole_recording(const target *goal, chm_region view, chm_layout *layout)
{
    bool alike = view.rank == goal->wanted.rank;
    for (int axis = 0; alike && axis < view.rank; axis++)
        alike = axis == goal->time || view.dims[axis] == goal->wanted.dims[axis];
    *layout = (chm_layout){1, 0, view, NULL};
    return alike;
}

static bool as_stacked_recordings(const target *goal, chm_region view, chm_layout *layout)
{
    if (!goal->step_count || view.rank == 0)
        return false;
    chm_region one = dense_view(view.rank - 1, view.dims + 1);
    if (!as_whole_recording(goal, one, layout))
        return false;
    *layout = (chm_layout){view.dims[0], view.strides[0], one, NULL};
    return true;
}

static bool as_windows(const target *goal, chm_region view, chm_layout *layout)
{
    if (goal->step_count)
        return as_whole_recording(goal, view, layout);
    int axis = time_axis(goal, &view);
    if (axis < 0)
        return false;
    size_t spare = view.dims[axis] - goal->wanted.dims[axis];
    if (goal->hop == 0)
        chm_fail(goal->job,
                 "it has %zu steps where the input takes %zu; add --hop N to take it window by "
                 "window%s%s",
                 view.dims[axis], goal->wanted.dims[axis], goal->columns ? "; " : "",
                 goal->columns ? goal->columns : "");
    view.dims[axis] -= spare;
    *layout = (chm_layout){spare / goal->hop + 1, goal->hop * view.strides[axis], view, NULL};
    if (spare % goal->hop)
        layout->note = chm_text(goal->job, "no window covers its last %s",
                                chm_counted(goal->job, spare % goal->hop, "step"));
    return true;
}

/* Rows that each hold a flattened sample, or the input's last axis; or one column of it all. */
static bool as_flat(const target *goal, chm_region view, chm_layout *layout)
{
    if (view.rank == 0 || goal->wanted.rank < 2)
        return false;
    size_t rows = view.rank == 2 ? view.dims[0] : 1, columns = view.dims[view.rank - 1];
    if (columns == goal->count) {
        chm_region row = {view.first, 1, {columns}, {view.strides[view.rank - 1]}};
        *layout = (chm_layout){rows, view.strides[0], row, NULL};
        return true;
    }
    *layout = (chm_layout){1, 0, view, NULL};
    return columns == goal->wanted.dims[goal->wanted.rank - 1] && rows * columns == goal->count;
}

static bool as_table(const target *goal, chm_region view, chm_layout *layout)
{
    bool transposes = view.rank == 2 && goal->wanted.rank == 2;
    return as_samples(goal, view, layout) ||
           (transposes && as_samples(goal, transposed(view), layout)) ||
           as_flat(goal, view, layout);
}

static bool as_recording(const target *goal, chm_region view, chm_layout *layout)
{
    return as_windows(goal, view, layout) ||
           (view.rank == 2 && as_windows(goal, transposed(view), layout));
}

/* Whether the first `count` elements, `stride` apart, rise as a clock or a counter does. */
static bool rises(const chm_array *table, size_t first, size_t count, size_t stride)
{
    double last = 0, next;
    for (size_t i = 0; i < count; i++, last = next) {
        chm_array_read(table, first + i * stride, 1, &next);
        if (i > 0 && next <= last)
            return false;
    }
    return count > 2;
}

static bool has_numbered_header(const chm_array *table)
{
    double first, last;
    size_t columns = table->shape[1];
    chm_array_read(table, 0, 1, &first);
    chm_array_read(table, columns - 1, 1, &last);
    return table->shape[0] > 1 && (first == 0 || first == 1) &&
           last == first + (double)(columns - 1) && rises(table, 0, columns, 1);
}

/* A header of column numbers and a column of times are dropped only if the table needs that. */
static bool find_in_table(const target *goal, const chm_array *table, bool may_have_time,
                          chm_layout *layout)
{
    if (as_table(goal, corner_of(table, 0, 0), layout))
        return true;
    size_t row = has_numbered_header(table);
    size_t width = table->shape[1];
    size_t column =
        may_have_time && width > 1 && rises(table, row * width, table->shape[0] - row, width);
    chm_region whole = corner_of(table, row, 0), rest = corner_of(table, row, column);
    if (as_table(goal, whole, layout))
        return true;
    if (!column || (!as_table(goal, rest, layout) && !as_recording(goal, rest, layout)))
        return as_recording(goal, whole, layout);
    layout->note = chm_text(goal->job, "its first column is taken as time and left out%s%s",
                            layout->note ? "; " : "", layout->note ? layout->note : "");
    return true;
}

static _Noreturn void refuse(const target *goal, const chm_array *array, chm_array_source source)
{
    chm_job *job = goal->job;
    if (source == CHM_FROM_RAW)
        chm_fail(job, "it holds %s, but %s; it needs a multiple of %zu",
                 chm_counted(job, array->count, "int32 value"), goal->takes,
                 goal->step_count ? goal->step_count : goal->count);
    if (source != CHM_FROM_NPY)
        chm_fail(job,
                 "it has %s of %s, but %s; give it that size, with channels as rows or columns; %s",
                 chm_counted(job, array->shape[0], "row"),
                 chm_counted(job, array->shape[1], "number"), goal->takes, goal->columns);
    chm_shape shape = {.rank = array->rank};
    for (int axis = 0; axis < array->rank; axis++)
        shape.dims[axis] = (int64_t)array->shape[axis];
    chm_fail(job, "its shape is %s, but %s; %s", chm_shape_text(job, &shape), goal->takes,
             array->count == goal->count
                 ? "transpose or reshape it"
                 : "save one sample of that shape, or samples along a leading axis");
}

static bool find_in_raw(const target *goal, chm_region view, size_t count, chm_layout *layout)
{
    if (goal->step_count) {
        *layout = (chm_layout){1, 0, view, NULL};
        return count % goal->step_count == 0;
    }
    if (goal->hop && goal->wanted.rank == 1)
        return as_samples(goal, view, layout) || as_windows(goal, view, layout);
    if (goal->count == 0 || count % goal->count)
        return false;
    *layout =
        (chm_layout){count / goal->count, goal->count, goal->wanted,
                     goal->hop ? "--hop does not apply, as a .bin file has no time axis" : NULL};
    return true;
}

static chm_layout find(const target *goal, const chm_array *array, chm_array_source source)
{
    if (array->count == 0)
        chm_fail(goal->job, "it holds no numbers; save it again");
    chm_region view = dense_view(array->rank, array->shape);
    chm_layout layout = {0};
    bool found;
    if (source == CHM_FROM_TABLE || source == CHM_FROM_COLUMNS)
        found = find_in_table(goal, array, source == CHM_FROM_TABLE, &layout);
    else if (source == CHM_FROM_NPY)
        found = as_samples(goal, view, &layout) || as_recording(goal, view, &layout) ||
                as_stacked_recordings(goal, view, &layout);
    else
        found = find_in_raw(goal, view, array->count, &layout);
    if (!found)
        refuse(goal, array, source);
    return layout;
}

chm_layout chm_find_layout(chm_job *job, const chm_array *array, chm_array_source source,
                           const chm_slot *input, size_t hop, const char *columns)
{
    const target goal = {job,
                         view_of_slot(input),
                         input->count,
                         hop,
                         columns,
                         .takes = chm_text(job, "input '%s' is %s", input->name,
                                           chm_shape_text(job, &input->shape))};
    return find(&goal, array, source);
}

chm_layout chm_find_recordings(chm_job *job, const chm_array *array, chm_array_source source,
                               const chm_slot *window, size_t axis, const char *columns)
{
    target goal = {job, view_of_slot(window), window->count, .columns = columns,
                   .step_count = window->count / (size_t)window->shape.dims[axis]};
    for (size_t before = 0; before < axis; before++)
        goal.time += window->shape.dims[before] != 1;
    goal.takes = chm_text(job, "input '%s' takes recordings like %s, of any length on axis %zu",
                          window->name, chm_shape_text(job, &window->shape), axis);
    return find(&goal, array, source);
}

size_t chm_region_count(const chm_region *region)
{
    size_t count = 1;
    for (int axis = 0; axis < region->rank; axis++)
        count *= region->dims[axis];
    return count;
}

static size_t position_of(const chm_region *region, size_t element)
{
    size_t position = region->first;
    for (int axis = region->rank - 1; axis >= 0; element /= region->dims[axis--])
        position += element % region->dims[axis] * region->strides[axis];
    return position;
}

void chm_read_steps(const chm_array *array, const chm_layout *layout, size_t index, size_t first,
                    chm_steps steps)
{
    const size_t row_count = chm_region_count(&layout->sample) / steps.outer;
    for (size_t row = 0; row < steps.outer; row++) {
        for (size_t i = 0; i < steps.length * steps.inner; i++) {
            size_t position =
                position_of(&layout->sample, row * row_count + first * steps.inner + i);
            chm_array_read(array, index * layout->stride + position, 1, steps.values++);
        }
    }
}

void chm_read_sample(const chm_array *array, const chm_layout *layout, size_t index, double *values)
{
    const chm_region *view = &layout->sample;
    size_t place[CHM_MAX_RANK] = {0};
    size_t position = view->first + index * layout->stride;
    int axis;
    do {
        chm_array_read(array, position, 1, values++);
        for (axis = view->rank - 1; axis >= 0; axis--) {
            position += view->strides[axis];
            if (++place[axis] < view->dims[axis])
                break;
            position -= view->strides[axis] * view->dims[axis];
            place[axis] = 0;
        }
    } while (axis >= 0);
}

bool chm_takes_pairs(const chm_slot *input)
{
    for (int axis = 0; axis < input->shape.rank; axis++)
        if (input->shape.dims[axis] == 2)
            return true;
    return false;
}
