/* All that the host tools ask of an operating system. posix.c and windows.c each have the whole of
 * it, and are empty on the other's system. Paths are UTF-8, streams are binary, and a call that
 * fails returns false or NULL with the cause in errno. */
#ifndef CHM_SYSTEM_H
#define CHM_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* ---- Paths ---- */

/* The characters that may stand between the parts of a path. '/' always may. */
extern const char chm_os_separators[];

/* How much of the path's start names a drive or a network share. */
size_t chm_os_drive_length(const char *path);

/* These two return text for the caller to free. The first follows links. */
char *chm_os_real_path(const char *path);
char *chm_os_program_path(void);

/* ---- Files ---- */

typedef enum chm_file_kind {
    CHM_NO_FILE, /* errno says why */
    CHM_REGULAR_FILE,
    CHM_FOLDER,
    CHM_DEVICE /* or a pipe */
} chm_file_kind;

typedef struct chm_file_status {
    chm_file_kind kind;
    uint64_t size;
    uint64_t volume; /* with `serial`, tells one file from all others */
    uint64_t serial;
} chm_file_status;

chm_file_status chm_os_status(const char *path);
chm_file_status chm_os_stream_status(FILE *stream);

typedef enum chm_open_mode {
    CHM_TO_READ,
    CHM_TO_WRITE,  /* what exists, such as a device */
    CHM_TO_CREATE, /* fails with EEXIST if the name is taken */
} chm_open_mode;

FILE *chm_os_open(const char *path, chm_open_mode mode);

/* A file that vanishes unless it is given a name. Not every system has them. */
FILE *chm_os_open_unnamed(const char *folder);
bool chm_os_give_name(FILE *unnamed, const char *path);

void chm_os_copy_permissions(const char *from, FILE *to);

/* Waits until what was flushed is on the disk. */
bool chm_os_sync(FILE *stream);

/* Moves a closed file to `to`, in one step, in place of any that is there. */
bool chm_os_replace(const char *from, const char *to);

/* A file, or an empty folder. */
bool chm_os_remove(const char *path);

/* ---- Folders ---- */

typedef struct chm_os_folder chm_os_folder;

bool chm_os_make_folder(const char *path);
chm_os_folder *chm_os_open_folder(const char *path);

/* NULL at the end. A name lasts until the next call. */
const char *chm_os_next_name(chm_os_folder *folder);
void chm_os_close_folder(chm_os_folder *folder);

/* ---- Memory ---- */

void *chm_os_allocate(size_t alignment, size_t size);
void chm_os_free(void *memory);

/* The first `size` bytes of a file, to read. */
const void *chm_os_map(FILE *stream, size_t size);
void chm_os_unmap(const void *mapping, size_t size);

/* Gives back the memory of a mapping's pages. They stay readable. */
void chm_os_shed(const void *mapping, size_t size);

/* From now on, when this thread reads a mapped page that its file has lost, it calls `handler`. If
 * that returns, the fault takes its usual course. */
void chm_os_catch_lost_pages(void (*handler)(const void *address));

/* ---- Threads ---- */

typedef struct chm_os_thread chm_os_thread;

chm_os_thread *chm_os_start_thread(void (*run)(void *argument), void *argument);
void chm_os_join_thread(chm_os_thread *thread);
void chm_os_yield(void);
size_t chm_os_cores(void);

/* A lock with a condition to wait for. A wait may end for no reason. */
typedef struct chm_os_monitor chm_os_monitor;

chm_os_monitor *chm_os_new_monitor(void);
void chm_os_free_monitor(chm_os_monitor *monitor);
void chm_os_lock(chm_os_monitor *monitor);
void chm_os_unlock(chm_os_monitor *monitor);
void chm_os_wait(chm_os_monitor *monitor);
void chm_os_wake_all(chm_os_monitor *monitor);

/* ---- The process ---- */

/* Puts the calling thread in the C locale. Returns what chm_os_restore_locale needs. */
void *chm_os_use_c_locale(void);
void chm_os_restore_locale(void *earlier);

/* For the start of main. Makes the three standard streams binary and safe to use, and the arguments
 * UTF-8 with their wildcards expanded. */
bool chm_os_start_program(int *argc, char ***argv);

/* Whether it is a keyboard, or a screen that knows ANSI's control sequences. */
bool chm_os_is_terminal(FILE *stream);

unsigned long chm_os_process_id(void);

/* Of a clock that never goes back. */
double chm_os_seconds(void);

#endif
