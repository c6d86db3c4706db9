/* On Windows, gcc aligns the stack to 16 bytes and then spills wider vectors to it with moves that
 * need 32 or 64 (its bug 54412). Only some distributions patch that, and a library cannot choose
 * its users' flags, so this has the assembler make such moves unaligned ones, which are as fast. */
#ifndef CHM_MINGW_H
#define CHM_MINGW_H

#if defined(__MINGW64__) && defined(__x86_64__) && !defined(__clang__)
#define CHM_ASSEMBLE_AS(aligned, unaligned)                                                        \
    ".macro " aligned " operands:vararg\n" unaligned " \\operands\n.endm\n"

/* clang-format off */
__asm__(".ifndef .Lchm_unaligned_moves\n"
        ".set .Lchm_unaligned_moves, 1\n"
        CHM_ASSEMBLE_AS("vmovdqa", "vmovdqu")
        CHM_ASSEMBLE_AS("vmovdqa32", "vmovdqu32")
        CHM_ASSEMBLE_AS("vmovdqa64", "vmovdqu64")
        CHM_ASSEMBLE_AS("vmovaps", "vmovups")
        CHM_ASSEMBLE_AS("vmovapd", "vmovupd")
        ".endif");
/* clang-format on */
#endif

#endif
