/* Reading, listing and replacing files. */
#include <dirent.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/io/folder.h"
#include "lib/io/output.h"
#include "test/support/scratch.h"

static const char large[1 << 17];

/* Hidden ones too. */
static int files_in_scratch(void)
{
    DIR *folder = opendir(scratch_path(""));
    int count = -2;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static void read_small_file(chm_job *job, void *path)
{
    chm_read_file(job, path, 4);
}

static void replace(chm_job *job, void *path)
{
    chm_output *output = chm_output_open(job, path);
    chm_output_write(output, large, sizeof large);
    chm_output_commit(&output, 1);
}

Test(files, failures_name_the_path_and_the_cause)
{
    cr_expect(strstr(failure_of(read_small_file, (void *)scratch_path("no")), "/no: cannot read"));
    cr_expect(strstr(failure_of(read_small_file, (void *)scratch_path("")), "is a folder"));
    cr_expect(
        strstr(failure_of(read_small_file, (void *)scratch_text("a", "12345")), "limit of 4"));
    cr_expect(strstr(failure_of(replace, (void *)scratch_path("no/b")), "make its folder"));
    cr_expect(strstr(failure_of(replace, (void *)scratch_path("")), "name a file"));
}

Test(files, a_pipe_is_written_in_place_and_read_whole)
{
    const char *path = scratch_path("pipe");
    cr_assert_eq(mkfifo(path, 0600), 0);
    pid_t child = fork();
    if (child == 0)
        _exit(!chm_try(test_job(), replace, (void *)path));
    chm_bytes bytes = chm_read_file(test_job(), path, sizeof large);
    int status;
    waitpid(child, &status, 0);
    cr_expect_eq(status, 0);
    cr_expect_eq(bytes.size, sizeof large);
}

Test(files, shed_pages_stay_readable)
{
    chm_file file = chm_open_file(test_job(), scratch_text("a", "abc"), 3);
    chm_shed_pages(&file);
    cr_expect_arr_eq(file.bytes.data, "abc", 3);
}

Test(files, folders_list_in_byte_order)
{
    static const char *const names[] = {"d/b", "d/.hidden", "d/a 2", "d/a10", "d/B"};
    for (size_t i = 0; i < 5; i++)
        scratch_text(names[i], "");
    size_t count;
    const char **paths = chm_list_folder(test_job(), scratch_path("d/"), &count);
    static const char *const sorted[] = {"d/B", "d/a 2", "d/a10", "d/b"};
    cr_assert_eq(count, 4);
    for (size_t i = 0; i < count; i++)
        cr_expect_str_eq(paths[i], scratch_path(sorted[i]));
}

Test(files, a_commit_replaces_what_a_link_points_to_and_keeps_its_mode)
{
    const char *target = scratch_text("target", "old"), *link = scratch_path("link");
    cr_assert(chmod(target, 0640) == 0 && symlink("target", link) == 0);
    replace(test_job(), (void *)link);
    struct stat status;
    cr_assert_eq(stat(target, &status), 0);
    cr_expect_eq(status.st_size, sizeof large);
    cr_expect_eq(status.st_mode & 0777, 0640);
    cr_expect_eq(files_in_scratch(), 2);
}

static int replace_without_room(const char *path)
{
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
    chm_job *job = chm_job_new();
    bool said_so = !chm_try(job, replace, (void *)path) && strstr(chm_job_error(job), "free some");
    chm_job_free(job);
    return !said_so;
}

Test(files, lack_of_room_leaves_the_earlier_file_whole)
{
    const char *path = scratch_text("out", "old");
    pid_t child = fork();
    if (child == 0)
        _exit(replace_without_room(path));
    int status;
    waitpid(child, &status, 0);
    cr_expect_eq(status, 0);
    cr_expect_str_eq(scratch_contents("out"), "old");
    cr_expect_eq(files_in_scratch(), 1);
}

Test(files, a_kill_leaves_the_earlier_file_whole)
{
    const char *path = scratch_text("out", "old");
    pid_t child = fork();
    if (child == 0) {
        chm_output_write(chm_output_open(test_job(), path), large, sizeof large);
        raise(SIGKILL);
    }
    int status;
    waitpid(child, &status, 0);
    cr_expect(WIFSIGNALED(status));
    cr_expect_str_eq(scratch_contents("out"), "old");
}
