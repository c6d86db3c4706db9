#include "lib/compiler/work.h"
#include "test/support/support.h"

#include <string.h>

static void limit(chm_job *job, void *graph)
{
    (void)job;
    chm_limit_work(graph);
}

static chm_graph *squaring(int64_t side)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(side, side));
    return finished(graph, chm_matmul(graph, x, x));
}

Test(work, products_are_limited)
{
    cr_expect(chm_try(test_job(), limit, squaring(4096)));
    cr_expect(
        strstr(failure_of(limit, squaring(8192)), "5.5e+11 operations, over the limit of 2^38"));
}

Test(work, so_are_windows_that_multiply_nothing)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, 2048, 2048, 1));
    chm_pool pool = {.window = {.size = {1024, 1024}, .stride = {1, 1}, .dilation = {1, 1}}};
    graph->scope = "wide pool";
    cr_expect(
        strstr(failure_of(limit, finished(graph, chm_pooled(graph, x, &pool))), "'wide pool'"));
}
