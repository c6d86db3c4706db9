#include "chimera.h"

const char *chimera_status_text(chimera_status status)
{
    static const char *const texts[] = {
        [CHIMERA_OK] = "no error",
        [CHIMERA_BAD_ARGUMENT] = "an argument or option is missing or invalid",
        [CHIMERA_MISALIGNED] = "a buffer is not aligned",
        [CHIMERA_NOT_A_BLOB] = "not a chimera blob",
        [CHIMERA_NEWER_VERSION] = "written by a newer version of chimera",
        [CHIMERA_TRUNCATED] = "the data is cut short",
        [CHIMERA_BAD_CHECKSUM] = "the data is damaged: its checksum does not match",
        [CHIMERA_MALFORMED] = "the blob's contents are inconsistent",
        [CHIMERA_MISSING_OP] = "the graph needs an op that was not provided",
        [CHIMERA_NO_BACKEND] = "that back end is not available on this processor",
        [CHIMERA_SMALL_ARENA] = "the arena is too small",
        [CHIMERA_NO_TENSOR] = "the graph has no such input or output",
        [CHIMERA_WRONG_SIZE] = "the buffer has the wrong size",
        [CHIMERA_UNBOUND] = "an input or output is not bound",
        [CHIMERA_CANCELLED] = "the hook cancelled the run",
        [CHIMERA_WRONG_STATE] = "not a state saved from this blob",
        [CHIMERA_NOT_A_NUMBER] = "a value is NaN",
        [CHIMERA_DOES_NOT_FIT] = "an op does not fit the hardware's local memory",
        [CHIMERA_BUILD_FAILED] = "the pipeline could not be built",
        [CHIMERA_NO_ANSWER] = "the blob has no known answer",
        [CHIMERA_WRONG_ANSWER] = "the self-test gave a wrong answer",
        [CHIMERA_WRONG_PORTS] = "the graph has other inputs or outputs",
    };
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}
