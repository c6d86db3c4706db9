/* Linux, macOS and their like. */
#define _GNU_SOURCE      /* NOLINT(bugprone-reserved-identifier): for O_TMPFILE and madvise */
#define _DARWIN_C_SOURCE /* NOLINT(bugprone-reserved-identifier): for the number of cores */

#include "lib/system/system.h"

#ifndef _WIN32
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#include <xlocale.h>
#endif

/* ---- Paths ---- */

const char chm_os_separators[] = "/";

size_t chm_os_drive_length(const char *path)
{
    (void)path;
    return 0;
}

char *chm_os_real_path(const char *path)
{
    return realpath(path, NULL);
}

char *chm_os_program_path(void)
{
#ifdef __APPLE__
    char path[4096];
    uint32_t size = sizeof path;
    return _NSGetExecutablePath(path, &size) == 0 ? realpath(path, NULL) : NULL;
#else
    return realpath("/proc/self/exe", NULL);
#endif
}

/* ---- Files ---- */

static chm_file_status status_of(const struct stat *status)
{
    chm_file_kind kind = S_ISREG(status->st_mode)   ? CHM_REGULAR_FILE
                         : S_ISDIR(status->st_mode) ? CHM_FOLDER
                                                    : CHM_DEVICE;
    return (chm_file_status){kind, (uint64_t)status->st_size, (uint64_t)status->st_dev,
                             (uint64_t)status->st_ino};
}

chm_file_status chm_os_status(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status_of(&status) : (chm_file_status){0};
}

chm_file_status chm_os_stream_status(FILE *stream)
{
    struct stat status;
    return fstat(fileno(stream), &status) == 0 ? status_of(&status) : (chm_file_status){0};
}

static FILE *open_stream(const char *path, int flags)
{
    int descriptor = open(path, flags | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return NULL;
    FILE *stream = fdopen(descriptor, flags == O_RDONLY ? "rb" : "wb");
    if (!stream)
        close(descriptor);
    return stream;
}

FILE *chm_os_open(const char *path, chm_open_mode mode)
{
    static const int flags[] = {[CHM_TO_READ] = O_RDONLY,
                                [CHM_TO_WRITE] = O_WRONLY,
                                [CHM_TO_CREATE] = O_WRONLY | O_CREAT | O_EXCL};
    return open_stream(path, flags[mode]);
}

FILE *chm_os_open_unnamed(const char *folder)
{
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0)
        return open_stream(folder, O_TMPFILE | O_WRONLY);
#endif
    (void)folder;
    errno = ENOSYS;
    return NULL;
}

bool chm_os_give_name(FILE *unnamed, const char *path)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(unnamed));
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

void chm_os_copy_permissions(const char *from, FILE *to)
{
    struct stat status;
    if (stat(from, &status) == 0)
        fchmod(fileno(to), status.st_mode & 0777);
}

bool chm_os_sync(FILE *stream)
{
    return fsync(fileno(stream)) == 0 || errno == EINVAL;
}

bool chm_os_replace(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

bool chm_os_remove(const char *path)
{
    return remove(path) == 0;
}

/* ---- Folders ---- */

bool chm_os_make_folder(const char *path)
{
    return mkdir(path, 0777) == 0;
}

chm_os_folder *chm_os_open_folder(const char *path)
{
    return (chm_os_folder *)opendir(path);
}

const char *chm_os_next_name(chm_os_folder *folder)
{
    const struct dirent *entry = readdir((DIR *)folder);
    return entry ? entry->d_name : NULL;
}

void chm_os_close_folder(chm_os_folder *folder)
{
    closedir((DIR *)folder);
}

/* ---- Memory ---- */

void *chm_os_allocate(size_t alignment, size_t size)
{
    void *memory;
    return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

void chm_os_free(void *memory)
{
    free(memory);
}

const void *chm_os_map(FILE *stream, size_t size)
{
    void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(stream), 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

void chm_os_unmap(const void *mapping, size_t size)
{
    munmap((void *)mapping, size);
}

void chm_os_shed(const void *mapping, size_t size)
{
    madvise((void *)mapping, size, MADV_DONTNEED);
}

static _Thread_local void (*lost_page_handler)(const void *address);
static struct sigaction earlier_action;

/* A fault that is not ours recurs on return, for whoever had it before. */
static void on_bus_error(int number, siginfo_t *fault, void *context)
{
    (void)context;
    if (lost_page_handler)
        lost_page_handler(fault->si_addr);
    sigaction(number, &earlier_action, NULL);
}

static void catch_bus_errors(void)
{
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaction(SIGBUS, &action, &earlier_action);
}

void chm_os_catch_lost_pages(void (*handler)(const void *address))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_bus_errors);
    lost_page_handler = handler;
}

/* ---- Threads ---- */

struct chm_os_thread {
    pthread_t id;
    void (*run)(void *argument);
    void *argument;
};

static void *run_thread(void *argument)
{
    const chm_os_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

chm_os_thread *chm_os_start_thread(void (*run)(void *argument), void *argument)
{
    chm_os_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (chm_os_thread){.run = run, .argument = argument};
    int error = pthread_create(&thread->id, NULL, run_thread, thread);
    if (!error)
        return thread;
    free(thread);
    errno = error;
    return NULL;
}

void chm_os_join_thread(chm_os_thread *thread)
{
    pthread_join(thread->id, NULL);
    free(thread);
}

void chm_os_yield(void)
{
    sched_yield();
}

size_t chm_os_cores(void)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : (size_t)cores;
}

struct chm_os_monitor {
    pthread_mutex_t lock;
    pthread_cond_t condition;
};

chm_os_monitor *chm_os_new_monitor(void)
{
    chm_os_monitor *monitor = malloc(sizeof *monitor);
    if (monitor) {
        pthread_mutex_init(&monitor->lock, NULL);
        pthread_cond_init(&monitor->condition, NULL);
    }
    return monitor;
}

void chm_os_free_monitor(chm_os_monitor *monitor)
{
    pthread_cond_destroy(&monitor->condition);
    pthread_mutex_destroy(&monitor->lock);
    free(monitor);
}

void chm_os_lock(chm_os_monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
}

void chm_os_unlock(chm_os_monitor *monitor)
{
    pthread_mutex_unlock(&monitor->lock);
}

void chm_os_wait(chm_os_monitor *monitor)
{
    pthread_cond_wait(&monitor->condition, &monitor->lock);
}

void chm_os_wake_all(chm_os_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->condition);
}

/* ---- The process ---- */

void *chm_os_use_c_locale(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : NULL;
}

void chm_os_restore_locale(void *earlier)
{
    if (earlier)
        freelocale(uselocale(earlier));
}

/* A file that took a closed stream's descriptor would receive what is printed. Each stand-in is
 * opened the wrong way round, so that using the stream still fails. */
static bool fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 &&
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) != stream)
            return false;
    return true;
}

bool chm_os_start_program(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
    return fill_closed_streams();
}

bool chm_os_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

unsigned long chm_os_process_id(void)
{
    return (unsigned long)getpid();
}

double chm_os_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
#endif
