/* Windows 7 and later, with MinGW-w64. Names cross into it as UTF-16, whatever the code page. */
#include "lib/system/system.h"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <malloc.h>
#include <process.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

static int errno_of(DWORD error)
{
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
        return EACCES;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
        return EINVAL;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    default:
        return EIO;
    }
}

/* Passes on the result of a call to Windows, and its error to errno. */
static bool succeeded(bool result)
{
    if (!result)
        errno = errno_of(GetLastError());
    return result;
}

/* ---- Paths ---- */

enum {
    LONGEST_PATH = 32768,             /* in UTF-16 units, as are these */
    LONGEST_PLAIN = MAX_PATH - 13,    /* of a folder that is named without \\?\ */
    PREFIX_ROOM = sizeof "\\\\?\\UNC" /* before a path */
};

const char chm_os_separators[] = "/\\";

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

size_t chm_os_drive_length(const char *path)
{
    if (!is_separator(path[0]) || !is_separator(path[1]))
        return path[0] && !is_separator(path[0]) && path[1] == ':' ? 2 : 0;
    /* \\server\share, \\?\C: or \\?\UNC\server\share */
    size_t length = strncmp(path, "\\\\?\\UNC\\", 8) == 0 ? 8 : 2;
    length += strcspn(path + length, chm_os_separators);
    return path[length] ? length + 1 + strcspn(path + length + 1, chm_os_separators) : length;
}

static char *to_utf8(const wchar_t *wide)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = succeeded(size > 0) ? malloc((size_t)size) : NULL;
    if (text)
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

static wchar_t *to_utf16(const char *text)
{
    int size = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = succeeded(size > 0) ? calloc((size_t)size, sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
    return wide;
}

static bool starts_with(const wchar_t *text, const wchar_t *start)
{
    return wcsncmp(text, start, wcslen(start)) == 0;
}

/* A whole path is let past MAX_PATH by a prefix. */
static void allow_length(wchar_t *path)
{
    if (wcslen(path) <= LONGEST_PLAIN || starts_with(path, L"\\\\?\\"))
        return;
    bool shared = starts_with(path, L"\\\\");
    const wchar_t *prefix = shared ? L"\\\\?\\UNC" : L"\\\\?\\";
    wmemmove(path + wcslen(prefix), path + shared, wcslen(path + shared) + 1);
    wmemcpy(path, prefix, wcslen(prefix));
}

/* The whole path as Windows takes it, with room for two more characters. */
static wchar_t *native_path(const char *path)
{
    if (!*path) {
        errno = ENOENT;
        return NULL;
    }
    wchar_t *given = to_utf16(path), *whole = NULL;
    DWORD size = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    if (given && succeeded(size > 0))
        whole = calloc(size + PREFIX_ROOM + 2, sizeof *whole);
    if (whole) {
        GetFullPathNameW(given, size, whole, NULL);
        allow_length(whole);
    }
    free(given);
    return whole;
}

/* Others may use the file meanwhile, as on POSIX. With no access, it may also be a folder. */
static HANDLE open_handle(const char *path, DWORD access, DWORD disposition)
{
    wchar_t *native = native_path(path);
    if (!native)
        return INVALID_HANDLE_VALUE;
    HANDLE handle =
        CreateFileW(native, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                    disposition, access ? FILE_ATTRIBUTE_NORMAL : FILE_FLAG_BACKUP_SEMANTICS, NULL);
    succeeded(handle != INVALID_HANDLE_VALUE);
    free(native);
    return handle;
}

/* Frees `buffer`, of LONGEST_PATH, into which a call has put `length` characters. */
static char *take_path(wchar_t *buffer, DWORD length)
{
    char *path = succeeded(length > 0 && length < LONGEST_PATH) ? to_utf8(buffer) : NULL;
    free(buffer);
    return path;
}

char *chm_os_real_path(const char *path)
{
    HANDLE handle = open_handle(path, 0, OPEN_EXISTING);
    if (handle == INVALID_HANDLE_VALUE)
        return NULL;
    wchar_t *buffer = calloc(LONGEST_PATH, sizeof *buffer);
    char *real = buffer
                     ? take_path(buffer, GetFinalPathNameByHandleW(handle, buffer, LONGEST_PATH, 0))
                     : NULL;
    CloseHandle(handle);
    return real;
}

char *chm_os_program_path(void)
{
    wchar_t *buffer = calloc(LONGEST_PATH, sizeof *buffer);
    return buffer ? take_path(buffer, GetModuleFileNameW(NULL, buffer, LONGEST_PATH)) : NULL;
}

/* ---- Files ---- */

static HANDLE handle_of(FILE *stream)
{
    return (HANDLE)_get_osfhandle(_fileno(stream)); /* NOLINT(performance-no-int-to-ptr) */
}

static chm_file_status status_of(HANDLE handle)
{
    if (GetFileType(handle) != FILE_TYPE_DISK)
        return (chm_file_status){.kind = CHM_DEVICE};
    BY_HANDLE_FILE_INFORMATION file;
    if (!succeeded(GetFileInformationByHandle(handle, &file)))
        return (chm_file_status){0};
    return (chm_file_status){
        .kind = file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? CHM_FOLDER : CHM_REGULAR_FILE,
        .size = (uint64_t)file.nFileSizeHigh << 32 | file.nFileSizeLow,
        .volume = file.dwVolumeSerialNumber,
        .serial = (uint64_t)file.nFileIndexHigh << 32 | file.nFileIndexLow};
}

/* Such as NUL or a named pipe, which to open would be to use. */
static bool names_device(const char *path)
{
    wchar_t *native = native_path(path);
    bool device = native && starts_with(native, L"\\\\.\\") && !wcschr(native, L':');
    free(native);
    return device;
}

chm_file_status chm_os_status(const char *path)
{
    if (names_device(path))
        return (chm_file_status){.kind = CHM_DEVICE};
    HANDLE handle = open_handle(path, 0, OPEN_EXISTING);
    if (handle == INVALID_HANDLE_VALUE)
        return (chm_file_status){0};
    chm_file_status status = status_of(handle);
    CloseHandle(handle);
    return status;
}

chm_file_status chm_os_stream_status(FILE *stream)
{
    return status_of(handle_of(stream));
}

FILE *chm_os_open(const char *path, chm_open_mode mode)
{
    bool reads = mode == CHM_TO_READ;
    if (mode != CHM_TO_CREATE && chm_os_status(path).kind == CHM_FOLDER) {
        errno = EISDIR;
        return NULL;
    }
    HANDLE handle = open_handle(path, reads ? GENERIC_READ : GENERIC_WRITE,
                                mode == CHM_TO_CREATE ? CREATE_NEW : OPEN_EXISTING);
    if (handle == INVALID_HANDLE_VALUE)
        return NULL;
    int descriptor = _open_osfhandle((intptr_t)handle, _O_BINARY | (reads ? _O_RDONLY : _O_WRONLY));
    FILE *stream = descriptor < 0 ? NULL : _fdopen(descriptor, reads ? "rb" : "wb");
    if (descriptor < 0)
        CloseHandle(handle);
    else if (!stream)
        _close(descriptor);
    return stream;
}

FILE *chm_os_open_unnamed(const char *folder)
{
    (void)folder;
    errno = ENOSYS;
    return NULL;
}

bool chm_os_give_name(FILE *unnamed, const char *path)
{
    (void)unnamed;
    (void)path;
    errno = ENOSYS;
    return false;
}

/* A new file takes those of its folder. */
void chm_os_copy_permissions(const char *from, FILE *to)
{
    (void)from;
    (void)to;
}

bool chm_os_sync(FILE *stream)
{
    return succeeded(FlushFileBuffers(handle_of(stream)));
}

bool chm_os_replace(const char *from, const char *to)
{
    wchar_t *source = native_path(from), *target = native_path(to);
    bool moved =
        source && target &&
        succeeded(MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
    free(source);
    free(target);
    return moved;
}

bool chm_os_remove(const char *path)
{
    bool folder = chm_os_status(path).kind == CHM_FOLDER;
    wchar_t *native = native_path(path);
    bool removed = native && succeeded(folder ? RemoveDirectoryW(native) : DeleteFileW(native));
    free(native);
    return removed;
}

/* ---- Folders ---- */

struct chm_os_folder {
    HANDLE search; /* invalid for an empty drive, which has not even "." */
    WIN32_FIND_DATAW entry;
    bool has_entry;
    char name[3 * MAX_PATH];
};

bool chm_os_make_folder(const char *path)
{
    wchar_t *native = native_path(path);
    bool made = native && succeeded(CreateDirectoryW(native, NULL));
    free(native);
    return made;
}

chm_os_folder *chm_os_open_folder(const char *path)
{
    wchar_t *pattern = native_path(path);
    chm_os_folder *folder = pattern ? calloc(1, sizeof *folder) : NULL;
    if (folder) {
        wcscat(pattern, pattern[wcslen(pattern) - 1] == L'\\' ? L"*" : L"\\*");
        folder->search = FindFirstFileW(pattern, &folder->entry);
        folder->has_entry = folder->search != INVALID_HANDLE_VALUE;
        if (!succeeded(folder->has_entry || GetLastError() == ERROR_FILE_NOT_FOUND)) {
            free(folder);
            folder = NULL;
        }
    }
    free(pattern);
    return folder;
}

const char *chm_os_next_name(chm_os_folder *folder)
{
    if (!folder->has_entry)
        return NULL;
    WideCharToMultiByte(CP_UTF8, 0, folder->entry.cFileName, -1, folder->name, sizeof folder->name,
                        NULL, NULL);
    folder->has_entry = FindNextFileW(folder->search, &folder->entry);
    return folder->name;
}

void chm_os_close_folder(chm_os_folder *folder)
{
    if (folder->search != INVALID_HANDLE_VALUE)
        FindClose(folder->search);
    free(folder);
}

/* ---- Memory ---- */

void *chm_os_allocate(size_t alignment, size_t size)
{
    return _aligned_malloc(size, alignment);
}

void chm_os_free(void *memory)
{
    _aligned_free(memory);
}

const void *chm_os_map(FILE *stream, size_t size)
{
    HANDLE section = CreateFileMappingW(handle_of(stream), NULL, PAGE_READONLY, 0, 0, NULL);
    if (!succeeded(section))
        return NULL;
    const void *mapping = MapViewOfFile(section, FILE_MAP_READ, 0, 0, size);
    succeeded(mapping);
    CloseHandle(section);
    return mapping;
}

void chm_os_unmap(const void *mapping, size_t size)
{
    (void)size;
    UnmapViewOfFile(mapping);
}

/* Unlocking pages that are not locked takes them out of the working set. */
void chm_os_shed(const void *mapping, size_t size)
{
    VirtualUnlock((void *)mapping, size);
}

/* Windows lets no one shorten a file that is mapped. */
void chm_os_catch_lost_pages(void (*handler)(const void *address))
{
    (void)handler;
}

/* ---- Threads ---- */

struct chm_os_thread {
    HANDLE handle;
    void (*run)(void *argument);
    void *argument;
};

static unsigned __stdcall run_thread(void *argument)
{
    const chm_os_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

chm_os_thread *chm_os_start_thread(void (*run)(void *argument), void *argument)
{
    chm_os_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (chm_os_thread){.run = run, .argument = argument};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    thread->handle = (HANDLE)_beginthreadex(NULL, 0, run_thread, thread, 0, NULL);
    if (thread->handle)
        return thread;
    free(thread);
    return NULL;
}

void chm_os_join_thread(chm_os_thread *thread)
{
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
    free(thread);
}

void chm_os_yield(void)
{
    SwitchToThread();
}

size_t chm_os_cores(void)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwNumberOfProcessors;
}

struct chm_os_monitor {
    SRWLOCK lock;
    CONDITION_VARIABLE condition;
};

chm_os_monitor *chm_os_new_monitor(void)
{
    chm_os_monitor *monitor = malloc(sizeof *monitor);
    if (monitor)
        *monitor = (chm_os_monitor){SRWLOCK_INIT, CONDITION_VARIABLE_INIT};
    return monitor;
}

void chm_os_free_monitor(chm_os_monitor *monitor)
{
    free(monitor);
}

void chm_os_lock(chm_os_monitor *monitor)
{
    AcquireSRWLockExclusive(&monitor->lock);
}

void chm_os_unlock(chm_os_monitor *monitor)
{
    ReleaseSRWLockExclusive(&monitor->lock);
}

void chm_os_wait(chm_os_monitor *monitor)
{
    SleepConditionVariableSRW(&monitor->condition, &monitor->lock, INFINITE, 0);
}

void chm_os_wake_all(chm_os_monitor *monitor)
{
    WakeAllConditionVariable(&monitor->condition);
}

/* ---- The process ---- */

typedef struct saved_locale {
    int scope; /* the thread or the process; always the process in msvcrt.dll */
    wchar_t name[];
} saved_locale;

void *chm_os_use_c_locale(void)
{
    const wchar_t *name = _wsetlocale(LC_ALL, NULL);
    if (!name || wcscmp(name, L"C") == 0)
        return NULL;
    saved_locale *saved = malloc(sizeof *saved + (wcslen(name) + 1) * sizeof *name);
    if (saved) {
        wcscpy(saved->name, name);
        saved->scope = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
        _wsetlocale(LC_ALL, L"C");
    }
    return saved;
}

void chm_os_restore_locale(void *earlier)
{
    saved_locale *saved = earlier;
    if (!saved)
        return;
    _wsetlocale(LC_ALL, saved->name);
    if (saved->scope == _DISABLE_PER_THREAD_LOCALE)
        _configthreadlocale(saved->scope);
    free(saved);
}

/* How the C library gives wmain its arguments. No header declares it. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __wgetmainargs(int *argc, wchar_t ***argv, wchar_t ***environment, int expand_wildcards,
                   int *new_mode);

/* They last as long as the process. */
static bool take_arguments(int *argc, char ***argv)
{
    wchar_t **wide, **environment;
    if (__wgetmainargs(argc, &wide, &environment, 1, &(int){0}) < 0)
        return false;
    *argv = calloc((size_t)*argc + 1, sizeof **argv);
    for (int i = 0; *argv && i < *argc; i++)
        if (!((*argv)[i] = to_utf8(wide[i])))
            return false;
    return *argv;
}

static UINT earlier_code_page;

/* The console outlives the program. */
static void restore_code_page(void)
{
    fflush(NULL);
    SetConsoleOutputCP(earlier_code_page);
}

static BOOL WINAPI on_interrupt(DWORD event)
{
    (void)event;
    SetConsoleOutputCP(earlier_code_page);
    return FALSE;
}

bool chm_os_start_program(int *argc, char ***argv)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    earlier_code_page = GetConsoleOutputCP();
    if (earlier_code_page && SetConsoleOutputCP(CP_UTF8)) {
        atexit(restore_code_page);
        SetConsoleCtrlHandler(on_interrupt, TRUE);
    }
    return take_arguments(argc, argv);
}

bool chm_os_is_terminal(FILE *stream)
{
    DWORD mode;
    if (!GetConsoleMode(handle_of(stream), &mode))
        return false;
    return stream == stdin ||
           SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

unsigned long chm_os_process_id(void)
{
    return GetCurrentProcessId();
}

double chm_os_seconds(void)
{
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    return (double)now.QuadPart / (double)frequency.QuadPart;
}
#endif
