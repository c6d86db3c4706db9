#include "lib/cli/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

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
    pthread_t thread;
} worker;

struct chm_thread_pool {
    worker *workers;
    size_t started;
    pthread_mutex_t lock;
    pthread_cond_t wake;
};

static void relax(unsigned spins)
{
    if (spins >= PAUSES) {
        sched_yield();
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
        pthread_mutex_lock(&self->pool->lock);
        atomic_store(&self->asleep, true);
        if (!has_mail(self))
            pthread_cond_wait(&self->pool->wake, &self->pool->lock);
        atomic_store(&self->asleep, false);
        pthread_mutex_unlock(&self->pool->lock);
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

static void *work(void *argument)
{
    worker *self = argument;
    for (await_mail(self); atomic_load(&self->mail) != QUIT; await_mail(self))
        try_task(self);
    return NULL;
}

static void post(chm_thread_pool *pool, size_t count, mail message)
{
    bool sleepers = false;
    for (size_t i = 0; i < count; i++) {
        atomic_store(&pool->workers[i].mail, message);
        sleepers |= atomic_load(&pool->workers[i].asleep);
    }
    if (sleepers) {
        pthread_mutex_lock(&pool->lock);
        pthread_cond_broadcast(&pool->wake);
        pthread_mutex_unlock(&pool->lock);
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
        pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
}

chm_thread_pool *chm_thread_pool_new(chm_job *job, size_t threads)
{
    chm_thread_pool *pool = chm_alloc(job, 1, sizeof *pool);
    pool->workers = chm_alloc(job, threads - 1, sizeof *pool->workers);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    chm_defer(job, stop, pool);
    for (; pool->started < threads - 1; pool->started++) {
        worker *next = &pool->workers[pool->started];
        next->index = (uint32_t)pool->started + 1;
        next->pool = pool;
        int error = pthread_create(&next->thread, NULL, work, next);
        if (error)
            chm_fail(job, "cannot start %zu threads: %s; ask for fewer", threads, strerror(error));
    }
    return pool;
}
