#include "test/ops/forced.h"

static void expect_ranked(chm_shape shape, int axis, int64_t k, bool largest, chm_format format)
{
    forced test = forced_graph();
    chm_tensor *x = forced_input(&test, shape, format, NULL);
    outcome o = run_forced(&test, chm_top_k(test.graph, x, axis, k, largest), CHM_WHOLE_NUMBERS);
    cr_expect_eq(largest_error(o.expected, o.actual, o.count), 0);
}

Test(positions, top_k_agrees_with_a_sort)
{
    for (int i = 0; i < SOME_FORMATS; i++) {
        expect_ranked(CHM_SHAPE(3, 700, 5), 1, 33, i % 2, some_formats[i]);
        expect_ranked(CHM_SHAPE(2, 9), 1, 9, !(i % 2), some_formats[i]);
        expect_ranked(CHM_SHAPE(5000), 0, 1, true, some_formats[i]);
    }
}

Test(positions, ties_go_to_the_earlier)
{
    for (int largest = 0; largest < 2; largest++) {
        forced test = forced_graph();
        chm_tensor *x =
            forced_input(&test, CHM_SHAPE(5), chm_fx32(20), (double[]){2, -1, 2, -1, 0});
        outcome o = run_forced(&test, chm_top_k(test.graph, x, 0, 3, largest), CHM_WHOLE_NUMBERS);
        cr_expect_eq(
            largest_error(largest ? (double[]){0, 2, 4} : (double[]){1, 3, 4}, o.actual, 3), 0);
    }
}

static outcome scattered(int64_t outer, int64_t length, int64_t picks, chm_merge merge,
                         chm_format format)
{
    forced test = forced_graph();
    chm_tensor *x = forced_input(&test, CHM_SHAPE(outer, length, 7), some_formats[1],
                                 random_values((size_t)(outer * length * 7), -1, 1));
    chm_tensor *updates = forced_input(&test, CHM_SHAPE(outer, picks, 7), chm_fx32(24),
                                       random_values((size_t)(outer * picks * 7), -0.4, 0.4));
    chm_tensor *indices =
        forced_input(&test, CHM_SHAPE(picks), CHM_WHOLE_NUMBERS,
                     random_values((size_t)picks, -2.0 - (double)length, 2.0 + (double)length));
    return run_forced(
        &test, chm_scattered(test.graph, x, indices, updates, (chm_scatter){1, merge}), format);
}

Test(positions, scatter_merges_in_order_in_any_format)
{
    for (int i = 0; i < SOME_FORMATS; i++) {
        for (chm_merge merge = CHM_MERGE_REPLACE; merge <= CHM_MERGE_MIN; merge++) {
            outcome planes = scattered(90, 9, 5, merge, some_formats[i]);
            outcome steps = scattered(2, 700, 650, merge, some_formats[i]);
            /* A sum may count in the coarser steps of the updates' format. */
            double most = fmax(0.51 * planes.step, 0x1p-20);
            cr_expect_leq(largest_error(planes.expected, planes.actual, planes.count), most);
            cr_expect_leq(largest_error(steps.expected, steps.actual, steps.count), most);
        }
    }
}
