#include "test/support/support.h"

typedef enum spelling {
    DIVIDED_BY_ROOT,
    TIMES_RECIPROCAL,
    CENTRED_TWICE,
    ROOT_MEAN_SQUARE,
    /* These are not norms. */
    OTHER_AXIS,
    UNCENTRED_NUMERATOR,
    FOURTH_POWER,
    SPELLINGS
} spelling;

static chm_tensor *power(chm_graph *graph, chm_tensor *x, double exponent)
{
    return chm_apply(graph, x, (chm_unary){CHM_POWER, exponent, 0});
}

static chm_graph *spelt(spelling how)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(6, 6));
    unsigned axes = how == OTHER_AXIS ? 1 : 2;
    chm_tensor *mean = chm_reduced(graph, x, CHM_MEAN, axes, false);
    chm_tensor *d = how == ROOT_MEAN_SQUARE ? x : chm_combine(graph, CHM_SUB, x, mean);
    chm_tensor *squares =
        how == TIMES_RECIPROCAL
            ? chm_combine(graph, CHM_MUL, d, d)
            : chm_combine(graph, CHM_POW, d, chm_scalar(graph, how == FOURTH_POWER ? 4 : 2));
    chm_tensor *variance = chm_reduced(graph, squares, CHM_MEAN, axes, false);
    chm_tensor *root =
        power(graph, chm_combine(graph, CHM_ADD, variance, chm_scalar(graph, 0.01)), 0.5);
    if (how == CENTRED_TWICE || how == UNCENTRED_NUMERATOR)
        d = how == CENTRED_TWICE ? chm_combine(graph, CHM_SUB, x, mean) : x;
    chm_tensor *y = how == TIMES_RECIPROCAL
                        ? chm_combine(graph, CHM_MUL,
                                      chm_combine(graph, CHM_DIV, chm_scalar(graph, 1), root), d)
                        : chm_combine(graph, CHM_DIV, d, root);
    y = chm_combine(graph, CHM_ADD, y, random_constant(graph, CHM_SHAPE(6), 1));
    return finished(graph, chm_combine(graph, CHM_MUL, random_constant(graph, CHM_SHAPE(6), 1), y));
}

Test(fuse_norms, makes_one_node_of_a_norm_and_of_nothing_else)
{
    for (spelling how = 0; how < SPELLINGS; how++) {
        const chm_graph *graph = spelt(how);
        const chm_graph *fused = chm_optimised(graph, &(chm_compile_options){0});
        cr_assert_eq(count_nodes(fused, CHM_NORM), how < OTHER_AXIS, "spelling %d", how);
        cr_assert_eq(fused->node_count == 1, how < OTHER_AXIS, "spelling %d", how);
        chm_samples samples = random_samples(graph, 2, -1, 2);
        results expected = run_reference(graph, samples, false);
        results actual = run_reference(fused, samples, false);
        cr_assert_lt(largest_error(expected.values, actual.values, actual.count), 1e-12);
    }
}
