#include "lib/cli/pool.h"

#include <time.h>

#include "test/support/support.h"

static void count_call(void *calls, uint32_t index)
{
    ((unsigned *)calls)[index]++;
}

Test(pool, runs_each_index_once_whether_workers_spin_or_sleep)
{
    chm_job *job = chm_job_child(test_job());
    chm_thread_pool *pool = chm_thread_pool_new(job, 4);
    unsigned calls[4] = {0};
    for (uint32_t round = 0; round < 20000; round++) {
        chm_thread_pool_run(pool, count_call, calls, 1 + round % 4);
        if (round % 5000 == 0)
            nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    chm_job_free(job);
    cr_expect_arr_eq(calls, ((unsigned[]){20000, 15000, 10000, 5000}), sizeof calls);
}
