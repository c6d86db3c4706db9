#include "lib/base/job.h"

#include "lib/base/limits.h"
#include "lib/system/system.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 64
};

/* Precedes each allocation. Blocks form a ring through their job, newest first. */
typedef struct block {
    struct block *next;
    struct block *previous;
    chm_job *root;
    size_t bytes;
    void (*cleanup)(void *);
    void *argument;
} block;

_Static_assert(sizeof(block) <= ALIGNMENT, "the header must fit before the aligned memory");

struct chm_job {
    block ring;
    chm_job *root;
    jmp_buf *handler;
    char *error;
    uint64_t used; /* bytes, of all the jobs under a root */
    uint64_t budget;
    const char **inputs;
    size_t input_count;
    chm_spawner *spawn;
    size_t threads;
};

static block *block_of(void *memory)
{
    return (block *)((char *)memory - ALIGNMENT);
}

static void start(chm_job *job, chm_job *root)
{
    job->ring.next = job->ring.previous = &job->ring;
    job->root = root;
}

static void empty(void *argument)
{
    chm_job *job = argument;
    block *next = job->ring.next;
    while (next != &job->ring) {
        block *current = next;
        if (current->cleanup)
            current->cleanup(current->argument);
        next = current->next;
        job->root->used -= current->bytes;
        chm_os_free(current);
    }
}

chm_job *chm_job_new(void)
{
    chm_job *job = calloc(1, sizeof *job);
    if (job) {
        start(job, job);
        job->budget = (uint64_t)CHM_MAX_MEMORY_MIB << 20;
    }
    return job;
}

void chm_job_budget(chm_job *job, size_t bytes)
{
    job->root->budget = bytes;
}

chm_job *chm_job_child(chm_job *parent)
{
    chm_job *job = chm_alloc(parent, 1, sizeof *job);
    start(job, parent->root);
    block_of(job)->cleanup = empty;
    block_of(job)->argument = job;
    return job;
}

void chm_job_free(chm_job *job)
{
    if (!job)
        return;
    empty(job);
    if (job->root != job) {
        chm_release(job);
        return;
    }
    free(job->error);
    free(job);
}

static block *new_block(chm_job *job, size_t bytes)
{
    void *memory = chm_os_allocate(ALIGNMENT, ALIGNMENT + bytes);
    if (!memory)
        return NULL;
    block *fresh = memset(memory, 0, ALIGNMENT + bytes);
    *fresh =
        (block){.next = job->ring.next, .previous = &job->ring, .root = job->root, .bytes = bytes};
    job->root->used += bytes;
    fresh->next->previous = job->ring.next = fresh;
    return fresh;
}

void chm_defer(chm_job *job, void (*cleanup)(void *), void *argument)
{
    block *entry = new_block(job, 0);
    if (!entry) {
        cleanup(argument);
        chm_fail(job, "out of memory");
    }
    entry->cleanup = cleanup;
    entry->argument = argument;
}

static bool attempt(chm_job *job, void (*work)(chm_job *, void *), void *argument)
{
    jmp_buf here;
    jmp_buf *const outer = job->root->handler;
    job->root->handler = &here;
    if (setjmp(here)) {
        job->root->handler = outer;
        return false;
    }
    work(job, argument);
    job->root->handler = outer;
    return true;
}

bool chm_try(chm_job *job, void (*work)(chm_job *, void *), void *argument)
{
    if (job->root->handler)
        return attempt(job, work, argument);
    void *locale = chm_os_use_c_locale();
    bool done = attempt(job, work, argument);
    chm_os_restore_locale(locale);
    return done;
}

const char *chm_job_error(const chm_job *job)
{
    return job->root->error ? job->root->error : "out of memory";
}

static size_t formatted_size(const char *format, va_list arguments)
{
    int length = vsnprintf(NULL, 0, format, arguments);
    return length < 0 ? 1 : (size_t)length + 1;
}

void chm_fail(chm_job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = formatted_size(format, arguments);
    va_end(arguments);
    char *message = calloc(size, 1);
    if (message) {
        va_start(arguments, format);
        vsnprintf(message, size, format, arguments);
        va_end(arguments);
    }
    free(job->root->error);
    job->root->error = message;
    if (!job->root->handler) {
        fprintf(stderr, "chimera: failure outside chm_try: %s\n", chm_job_error(job));
        abort();
    }
    longjmp(*job->root->handler, 1);
}

void chm_note_input(chm_job *job, const char *path)
{
    chm_job *root = job->root;
    const char *copy = chm_text(root, "%s", path);
    root->inputs = chm_grow(root, root->inputs, root->input_count, sizeof copy);
    root->inputs[root->input_count++] = copy;
}

const char *const *chm_job_inputs(const chm_job *job, size_t *count)
{
    *count = job->root->input_count;
    return job->root->inputs;
}

void *chm_alloc(chm_job *job, size_t count, size_t size)
{
    const chm_job *root = job->root;
    if ((double)count * (double)size + (double)root->used > (double)root->budget)
        chm_fail(job, "the work needs more memory than the limit of %u MiB",
                 (unsigned)(root->budget >> 20));
    block *fresh = NULL;
    if (size == 0 || count <= PTRDIFF_MAX / 2 / size)
        fresh = new_block(job, count * size);
    if (!fresh)
        chm_fail(job, "out of memory: could not get %.0f more bytes", (double)count * (double)size);
    return (char *)fresh + ALIGNMENT;
}

void *chm_duplicate(chm_job *job, const void *items, size_t count, size_t size)
{
    void *copy = chm_alloc(job, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void chm_release(void *memory)
{
    if (!memory)
        return;
    block *old = block_of(memory);
    old->previous->next = old->next;
    old->next->previous = old->previous;
    old->root->used -= old->bytes;
    chm_os_free(old);
}

bool chm_job_owns(const chm_job *job, const void *memory)
{
    for (const block *b = job->ring.next; b != &job->ring; b = b->next)
        if ((const char *)b + ALIGNMENT == memory)
            return true;
    return false;
}

void *chm_grow(chm_job *job, void *items, size_t count, size_t size)
{
    if (items && count < block_of(items)->bytes / size) {
        memset((char *)items + count * size, 0, size);
        return items;
    }
    void *larger = chm_alloc(job, 2 * count + 4, size);
    if (items)
        memcpy(larger, items, count * size);
    chm_release(items);
    return larger;
}

char *chm_text(chm_job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = formatted_size(format, arguments);
    va_end(arguments);
    char *text = chm_alloc(job, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

/* ---- Threads ---- */

void chm_job_threads(chm_job *job, chm_spawner *spawn, size_t threads)
{
    job->root->spawn = spawn;
    job->root->threads = threads;
}

typedef struct share {
    chm_job job; /* a root, so that threads have nothing in common */
    chm_task *task;
    void *context;
    size_t first;
    size_t end;
    bool failed;
} share;

static void call_task(chm_job *job, void *argument)
{
    const share *own = argument;
    own->task(job, own->context, own->first, own->end);
}

static void run_share(void *shares, size_t index)
{
    share *own = (share *)shares + index;
    own->failed = !chm_try(&own->job, call_task, own);
    empty(&own->job);
}

static void free_error(void *job)
{
    free(((chm_job *)job)->error);
}

void chm_parallel_up_to(chm_job *job, size_t most, size_t count, double nanoseconds, chm_task *task,
                        void *context)
{
    const double least_share = 4e5; /* nanoseconds: ten times what starting a thread takes */
    const chm_job *root = job->root;
    size_t threads =
        (size_t)fmin(fmin((double)root->threads, (double)(most < count ? most : count)),
                     (double)count * nanoseconds / least_share);
    chm_job *work = chm_job_child(job);
    if (threads < 2) {
        task(work, context, 0, count);
        chm_job_free(work);
        return;
    }
    share *shares = chm_alloc(work, threads, sizeof *shares);
    for (size_t i = 0; i < threads; i++) {
        shares[i] = (share){.job.budget = root->budget - root->used,
                            .task = task,
                            .context = context,
                            .first = count * i / threads,
                            .end = count * (i + 1) / threads};
        start(&shares[i].job, &shares[i].job);
        chm_defer(work, free_error, &shares[i].job);
    }
    root->spawn(run_share, shares, threads);
    for (size_t i = 0; i < threads; i++)
        if (shares[i].failed)
            chm_fail(job, "%s", chm_job_error(&shares[i].job));
    chm_job_free(work);
}
