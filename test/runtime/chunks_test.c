/* The ops of chunked graphs, on cases worked by hand. */
#include "ops/stream/clock.h"
#include "ops/stream/history.h"
#include "ops/stream/latch.h"

#include <criterion/criterion.h>

static bool accepts(const chimera_op *op, const chm_call *call)
{
    return op->check(call, &(chm_work){1, 1, 0});
}

static void run_checked(const chimera_op *op, const chm_call *call)
{
    cr_assert(accepts(op, call));
    op->run(call, 0, 1);
}

Test(chunks, a_history_gives_the_same_window_apart_and_in_place)
{
    const chm_history_params params = {.rows = 2, .kept = 3, .fresh = 2, .advance = 1};
    char window[] = "..........", history[] = "bcdBCD", lasting[] = "abcd.ABCD.";
    chm_call call = {&params, .bytes = {10, 6, 4}, .data = {window, history, "efEF"}};
    run_checked(&chimera_op_history, &call);
    cr_expect_str_eq(window, "bcdefBCDEF");
    cr_expect_str_eq(history, "cdeCDE");
    call = (chm_call){&params, .bytes = {10, 0, 4}, .data = {lasting, NULL, "efEF"}};
    run_checked(&chimera_op_history, &call);
    cr_expect_str_eq(lasting, window);
}

Test(chunks, a_history_must_stay_inside_its_operands)
{
    const chm_history_params faults[] = {
        {0, 3, 2, 1}, {2, 0, 2, 1}, {2, 3, 2, 0},        {2, 3, 2, 3},          {3, 3, 2, 1},
        {2, 4, 1, 1}, {2, 2, 3, 1}, {1U << 31, 2, 2, 1}, {1, UINT32_MAX, 2, 1},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        cr_expect_not(accepts(&chimera_op_history, &(chm_call){&faults[i], .bytes = {10, 6, 4}}),
                      "fault %zu", i);
}

Test(chunks, a_latch_copies_on_its_runs_only)
{
    const chm_latch_params params = {2, 2, .pitch = 4, .offset = 1, .first = 2, .end = 4};
    const chm_clock_params rhythm = {.chunk = 1};
    uint32_t count = 0;
    for (int run = 0; run < 6; run++) {
        char output[] = "........";
        run_checked(&chimera_op_clock,
                    &(chm_call){&rhythm, .bytes = {4}, .types = {CHIMERA_INT32}, .data = {&count}});
        run_checked(&chimera_op_latch,
                    &(chm_call){&params, .bytes = {8, 4, 4}, .types = {[2] = CHIMERA_INT32},
                                .data = {output, "abAB", &count}});
        cr_expect_str_eq(output, run == 2 || run == 3 ? ".ab..AB." : "........");
    }
}

Test(chunks, a_latch_must_stay_inside_its_operands)
{
    const chm_latch_params faults[] = {
        {0, 2, 4, 1, 0, 1},          {2, 0, 4, 1, 0, 1}, {2, 2, 4, 3, 0, 1},
        {2, 2, 5, 1, 0, 1},          {2, 3, 4, 0, 0, 1}, {2, 2, 1U << 31, 1, 0, 1},
        {2, 2, 4, UINT32_MAX, 0, 1},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        cr_expect_not(accepts(&chimera_op_latch, &(chm_call){&faults[i], .bytes = {8, 4, 4},
                                                             .types = {[2] = CHIMERA_INT32}}),
                      "fault %zu", i);
}

/* Otherwise a graph would stop being ready, and latch its edges again, after 2^32 runs. */
Test(chunks, the_clock_stops_rather_than_wrap_and_state_is_still_latched)
{
    const chm_clock_params rhythm = {.chunk = 1};
    const chm_latch_params for_ever = {1, 1, 1, 0, 3, UINT32_MAX};
    uint32_t count = UINT32_MAX - 1;
    for (int run = 0; run < 3; run++) {
        char output = 0;
        run_checked(&chimera_op_clock,
                    &(chm_call){&rhythm, .bytes = {4}, .types = {CHIMERA_INT32}, .data = {&count}});
        run_checked(&chimera_op_latch,
                    &(chm_call){&for_ever, .bytes = {1, 1, 4}, .types = {[2] = CHIMERA_INT32},
                                .data = {&output, "x", &count}});
        cr_expect(count == UINT32_MAX && output == 'x');
    }
}
