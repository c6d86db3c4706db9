#include "lib/cli/pool.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "lib/system/system.h"

enum {
    PAUSES = 1024, /* tens of microseconds, before a waiting thread offers its core to others */
    YIELDS = 4096, /* about a millisecond, before it sleeps */
    CACHE_LINE = 64
};

typedef enum mail {
    IDLE,
    POSTED,
    TAKEN,
    QUIT
} mail;

/* A worker always gets the same index, and so finds the same rows in its cache. What it polls
 * shares a line with the task, so a post costs one transfer between cores. */
typedef struct worker {
    _Alignas(CACHE_LINE) atomic_int mail;
    atomic_bool asleep;
    uint32_t index;
    chimera_task *task;
    void *argument;
    chm_thread_pool *pool;
    chm_os_thread *thread;
} worker;

struct chm_thread_pool {
    worker *workers;
    size_t started;
    chm_os_monitor *sleepers;
};

static void relax(unsigned spins)
{
    if (spins >= PAUSES) {
        chm_os_yield();
        return;
    }
#if defined(__GNUC__) && defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool has_mail(worker *self)
{
    int mail_now = atomic_load(&self->mail);
    return mail_now == POSTED || mail_now == QUIT;
}

static void await_mail(worker *self)
{
    for (unsigned spins = 0; !has_mail(self); spins++) {
        if (spins < PAUSES + YIELDS) {
            relax(spins);
            continue;
        }
        /* A poster either sees `asleep`, or posted before the check below. */
        chm_os_lock(self->pool->sleepers);
        atomic_store(&self->asleep, true);
        if (!has_mail(self))
            chm_os_wait(self->pool->sleepers);
        atomic_store(&self->asleep, false);
        chm_os_unlock(self->pool->sleepers);
        spins = 0;
    }
}

/* Runs the worker's task, unless another thread has taken it. */
static void try_task(worker *owner)
{
    int expected = POSTED;
    if (atomic_load(&owner->mail) != POSTED ||
        !atomic_compare_exchange_strong(&owner->mail, &expected, TAKEN))
        return;
    owner->task(owner->argument, owner->index);
    atomic_store_explicit(&owner->mail, IDLE, memory_order_release);
}

static void work(void *argument)
{
    worker *self = argument;
    for (await_mail(self); atomic_load(&self->mail) != QUIT; await_mail(self))
        try_task(self);
}

static void post(chm_thread_pool *pool, size_t count, mail message)
{
    bool sleepers = false;
    for (size_t i = 0; i < count; i++) {
        atomic_store(&pool->workers[i].mail, message);
        sleepers |= atomic_load(&pool->workers[i].asleep);
    }
    if (sleepers) {
        chm_os_lock(pool->sleepers);
        chm_os_wake_all(pool->sleepers);
        chm_os_unlock(pool->sleepers);
    }
}

void chm_thread_pool_run(void *context, chimera_task *task, void *argument, uint32_t count)
{
    chm_thread_pool *pool = context;
    if (count == 0)
        return;
    size_t helpers = count - 1;
    for (size_t i = 0; i < helpers; i++) {
        pool->workers[i].task = task;
        pool->workers[i].argument = argument;
    }
    post(pool, helpers, POSTED);
    task(argument, 0);
    /* A worker that is asleep or has no core must not hold up the rest. */
    for (size_t i = 0; i < helpers; i++)
        try_task(&pool->workers[i]);
    for (size_t i = 0; i < helpers; i++)
        for (unsigned spins = 0; atomic_load(&pool->workers[i].mail) != IDLE;
             spins += spins < PAUSES)
            relax(spins);
}

static void stop(void *argument)
{
    chm_thread_pool *pool = argument;
    post(pool, pool->started, QUIT);
    for (size_t i = 0; i < pool->started; i++)
        chm_os_join_thread(pool->workers[i].thread);
    chm_os_free_monitor(pool->sleepers);
}

chm_thread_pool *chm_thread_pool_new(chm_job *job, size_t threads)
{
    chm_thread_pool *pool = chm_alloc(job, 1, sizeof *pool);
    pool->workers = chm_alloc(job, threads - 1, sizeof *pool->workers);
    pool->sleepers = chm_os_new_monitor();
    if (!pool->sleepers)
        chm_fail(job, "out of memory");
    chm_defer(job, stop, pool);
    for (; pool->started < threads - 1; pool->started++) {
        worker *next = &pool->workers[pool->started];
        next->index = (uint32_t)pool->started + 1;
        next->pool = pool;
        next->thread = chm_os_start_thread(work, next);
        if (!next->thread)
            chm_fail(job, "cannot start %zu threads: %s; ask for fewer", threads, strerror(errno));
    }
    return pool;
}
