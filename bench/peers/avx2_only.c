/* Preloaded into a process, this makes the processor seem to stop at AVX2, which most runtimes have
 * no option for. Linux can make CPUID trap; the handler runs it and clears the newer features. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static const unsigned char cpuid_opcode[] = {0x0f, 0xa2};

/* In leaf 7, the bits of every AVX-512 and AMX extension. Its subleaf 1 is all newer than AVX2. */
static const unsigned newer_ebx = 0xdc230000;
static const unsigned newer_ecx = 0x00005842;
static const unsigned newer_edx = 0x03c0010c;

static bool trap_cpuid(bool trap)
{
    return syscall(SYS_arch_prctl, ARCH_SET_CPUID, !trap) == 0;
}

static void emulate_cpuid(int number, siginfo_t *cause, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const void *code;
    memcpy(&code, &registers[REG_RIP], sizeof code);
    if (cause->si_code != SI_KERNEL || memcmp(code, cpuid_opcode, sizeof cpuid_opcode) != 0) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    unsigned leaf = (unsigned)registers[REG_RAX];
    unsigned subleaf = (unsigned)registers[REG_RCX];
    unsigned a, b, c, d;
    trap_cpuid(false);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    trap_cpuid(true);
    if (leaf == 7 && subleaf == 0) {
        b &= ~newer_ebx;
        c &= ~newer_ecx;
        d &= ~newer_edx;
    } else if (leaf == 7 && subleaf == 1) {
        a = b = c = d = 0;
    }
    registers[REG_RAX] = a;
    registers[REG_RBX] = b;
    registers[REG_RCX] = c;
    registers[REG_RDX] = d;
    registers[REG_RIP] += sizeof cpuid_opcode;
}

__attribute__((constructor)) static void start(void)
{
    struct sigaction action = {.sa_sigaction = emulate_cpuid, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGSEGV, &action, NULL) != 0 || !trap_cpuid(true)) {
        fputs("this machine cannot trap CPUID, so the peers cannot be held to AVX2\n", stderr);
        _exit(1);
    }
}
