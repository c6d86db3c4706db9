/* shared_blob GRAPH.chm...: for ThreadSanitizer. Many models load and run one blob at once, half of
 * them split over two threads, and all must give the same bytes. */
#include "lib/base/file.h"
#include "lib/cli/pool.h"
#include "lib/compiler/runner.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    MODELS = 8
};

typedef struct stream {
    const void *blob;
    size_t blob_size;
    size_t threads;
    chm_job *job;
    chm_runner *runner; /* NULL unless it ran */
    pthread_t thread;
} stream;

static void load_and_run(chm_job *job, void *argument)
{
    stream *s = argument;
    chimera_options options = {.size = sizeof options,
                               .threads = s->threads,
                               .parallel_for = chm_thread_pool_run,
                               .parallel_context = chm_thread_pool_new(job, s->threads)};
    chm_runner *runner = chm_runner_new(job, s->blob, s->blob_size, &options);
    for (size_t k = 0; k < runner->input_count; k++)
        for (size_t i = 0; i < runner->ports[k].size; i++)
            ((uint8_t *)runner->buffers[k])[i] = (uint8_t)(i * i % 23);
    if (chimera_run(runner->model) == CHIMERA_OK)
        s->runner = runner;
}

static void *run_stream(void *argument)
{
    stream *s = argument;
    if (!s->job || !chm_try(s->job, load_and_run, s))
        s->runner = NULL;
    return NULL;
}

static bool same_first_output(const chm_runner *a, const chm_runner *b)
{
    size_t k = a->input_count;
    return memcmp(a->buffers[k], b->buffers[k], a->ports[k].size) == 0;
}

static void share(chm_job *job, void *path)
{
    chm_bytes file = chm_read_file(job, path, 1 << 30);
    const void *blob = chm_duplicate(job, file.data, file.size, 1);
    stream streams[MODELS];
    for (size_t i = 0; i < MODELS; i++) {
        streams[i] = (stream){blob, file.size, .threads = 1 + i % 2, .job = chm_job_new()};
        if (pthread_create(&streams[i].thread, NULL, run_stream, &streams[i]) != 0)
            chm_fail(job, "cannot start a thread");
    }
    bool same = true;
    for (size_t i = 0; i < MODELS; i++) {
        pthread_join(streams[i].thread, NULL);
        same = same && streams[i].runner && same_first_output(streams[i].runner, streams[0].runner);
    }
    for (size_t i = 0; i < MODELS; i++)
        chm_job_free(streams[i].job);
    if (!same)
        chm_fail(job, "%s: the models disagree", (const char *)path);
}

int main(int argc, char **argv)
{
    chm_job *job = chm_job_new();
    bool passed = job && argc > 1;
    for (int i = 1; passed && i < argc; i++)
        if (!(passed = chm_try(job, share, argv[i])))
            fprintf(stderr, "%s\n", chm_job_error(job));
    chm_job_free(job);
    return !passed;
}
