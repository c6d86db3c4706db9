/* A plugin for QEMU's user mode, which has no instruction counter of its own. It is built for the
 * machine that runs QEMU, and serves any guest that has one thread.
 *
 * The guest shares QEMU's files. So it asks for the count by reading eight bytes from the
 * descriptor that BOARD_COUNTER names, which is a pipe that this fills just in time. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* From qemu-plugin.h, which Debian does not ship. QEMU 9 dropped version 1, but kept these. */
#ifndef PLUGIN_VERSION
#define PLUGIN_VERSION 1
#endif
struct qemu_plugin_tb;
typedef void on_translation(uint64_t id, struct qemu_plugin_tb *block);
typedef void on_execution(unsigned cpu, void *data);
typedef void on_system_call(uint64_t id, unsigned cpu, int64_t number, uint64_t, uint64_t, uint64_t,
                            uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, on_translation *callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block, on_execution *callback,
                                          int flags, void *data);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, on_system_call *callback);
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

const int qemu_plugin_version = PLUGIN_VERSION;

static uint64_t executed;
static int guest_end, own_end;

static void count_block(unsigned cpu, void *instructions)
{
    (void)cpu;
    executed += (uintptr_t)instructions;
}

static void watch_block(uint64_t id, struct qemu_plugin_tb *block)
{
    (void)id;
    void *instructions = (void *)qemu_plugin_tb_n_insns(block); // NOLINT(performance-no-int-to-ptr)
    qemu_plugin_register_vcpu_tb_exec_cb(block, count_block, 0, instructions);
}

/* Each processor numbers its system calls differently, so this goes by the arguments. */
static void answer(uint64_t id, unsigned cpu, int64_t number, uint64_t file, uint64_t buffer,
                   uint64_t size, uint64_t a4, uint64_t a5, uint64_t a6, uint64_t a7, uint64_t a8)
{
    (void)id, (void)cpu, (void)number, (void)buffer;
    (void)a4, (void)a5, (void)a6, (void)a7, (void)a8;
    if (file == (uint64_t)guest_end && size == sizeof executed &&
        write(own_end, &executed, sizeof executed) != sizeof executed)
        abort();
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
    (void)info, (void)argc, (void)argv;
    const char *descriptor = getenv("BOARD_COUNTER");
    int ends[2];
    if (!descriptor || pipe(ends) != 0)
        return 1;
    guest_end = dup2(ends[0], (int)strtol(descriptor, NULL, 10));
    own_end = ends[1];
    qemu_plugin_register_vcpu_tb_trans_cb(id, watch_block);
    qemu_plugin_register_vcpu_syscall_cb(id, answer);
    return guest_end < 0;
}
