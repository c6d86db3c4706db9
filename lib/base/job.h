/* Memory and errors for host code. A job owns every allocation made through it, so a failure can
 * unwind to the nearest chm_try without leaks and without error plumbing in between. */
#ifndef CHM_JOB_H
#define CHM_JOB_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __GNUC__
#if defined(__MINGW32__) && !defined(__clang__)
#define CHM_PRINTF_STYLE gnu_printf /* there, plain printf means Microsoft's, without %zu */
#else
#define CHM_PRINTF_STYLE printf
#endif
#define CHM_PRINTF(format_at) __attribute__((format(CHM_PRINTF_STYLE, format_at, (format_at) + 1)))
#define CHM_NEVER_NULL __attribute__((returns_nonnull))
#else
#define CHM_PRINTF(format_at)
#define CHM_NEVER_NULL
#endif

typedef struct chm_job chm_job;

/* NULL when out of memory. */
chm_job *chm_job_new(void);

/* Lowers the most memory that a job and its children may hold at once. */
void chm_job_budget(chm_job *job, size_t bytes);

/* A job for short-lived memory. Its failures are its parent's, and it dies with its parent. */
CHM_NEVER_NULL chm_job *chm_job_child(chm_job *parent);

/* Runs the clean-ups, newest first, and frees all that the job owns. */
void chm_job_free(chm_job *job);

/* Calls `cleanup(argument)` when the job is freed. */
void chm_defer(chm_job *job, void (*cleanup)(void *), void *argument);

/* Runs `work`. Returns false if it failed; chm_job_error then says why. Calls may nest.
 * The work is done in the C locale, whatever the application has set. */
bool chm_try(chm_job *job, void (*work)(chm_job *, void *), void *argument);
const char *chm_job_error(const chm_job *job);

/* Leaves through the innermost chm_try. The arguments may include chm_job_error(job). */
CHM_PRINTF(2) _Noreturn void chm_fail(chm_job *job, const char *format, ...);

/* The paths of the files that a job and its children read, so that no output replaces one. */
void chm_note_input(chm_job *job, const char *path);
const char *const *chm_job_inputs(const chm_job *job, size_t *count);

/* Calls `run(argument, i)` for each i below `count`, on as many threads, and waits for them. */
typedef void chm_spawner(void (*run)(void *argument, size_t index), void *argument, size_t count);

/* Lets chm_parallel use up to `threads` for a job and its children. */
void chm_job_threads(chm_job *job, chm_spawner *spawn, size_t threads);

/* Does items `first` to `end` - 1, with a job of its own that is freed afterwards. It may read what
 * other jobs own, but must not allocate through them. */
typedef void chm_task(chm_job *job, void *context, size_t first, size_t end);

/* Shares out `count` independent items, if at about `nanoseconds` each that is worth while, between
 * at most `most` threads. */
void chm_parallel_up_to(chm_job *job, size_t most, size_t count, double nanoseconds, chm_task *task,
                        void *context);

static inline void chm_parallel(chm_job *job, size_t count, double nanoseconds, chm_task *task,
                                void *context)
{
    chm_parallel_up_to(job, count, count, nanoseconds, task, context);
}

/* Zeroed memory on a 64-byte boundary. */
CHM_NEVER_NULL void *chm_alloc(chm_job *job, size_t count, size_t size);
CHM_NEVER_NULL void *chm_duplicate(chm_job *job, const void *items, size_t count, size_t size);

/* Frees one allocation early. NULL is allowed. */
void chm_release(void *memory);

/* Whether `memory` is the start of one of the job's own allocations. It looks through them all. */
bool chm_job_owns(const chm_job *job, const void *memory);

/* Makes room for `items[count]`, zeroed, in an array that starts as NULL and only ever grows
 * through this call: `a = chm_grow(job, a, n, sizeof *a); a[n++] = x;` */
CHM_NEVER_NULL void *chm_grow(chm_job *job, void *items, size_t count, size_t size);

CHM_PRINTF(2) CHM_NEVER_NULL char *chm_text(chm_job *job, const char *format, ...);

#endif
