/* examples/monitor.c, against the plain graph on each window. */
#include "test/cli/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MONITOR "'" BUILD_ROOT "/examples/monitor' '" BUILD_ROOT "/examples/asvspoof-chunked.chm'"
#define VOICE ASVSPOOF "/examples/synthetic_voice.wav"

enum {
    CHUNK = 7680,
    WARM_UP = 8,
    VERDICTS = 3
};

/* The voice's samples, repeated and taken to be at `rate`, as call.pcm and as call.wav. */
static void save_call(unsigned rate)
{
    const unsigned samples = ((WARM_UP + VERDICTS) * CHUNK + 1000) / 160 * (rate / 100);
    shell(chm_text(test_job(),
                   "for i in 1 2 3 4 5; do tail -c 127680 " VOICE "; done | head -c %u >call.pcm; "
                   "{ head -c 24 " VOICE
                   "; printf '\\%o\\%o\\0\\0\\0\\0\\0\\0\\2\\0\\20\\0data\\0\\0\\0\\0'; "
                   "cat call.pcm; } >call.wav",
                   2 * samples, rate % 256, rate / 256));
}

static void expect_verdicts(unsigned rate, double tolerance)
{
    save_call(rate);
    const char *plain = call("run asvspoof call.wav --hop 7680").out;
    outcome monitored = shell(chm_text(test_job(), "cat call.pcm | " MONITOR " %u", rate));
    cr_assert_eq(monitored.status, 0, "%s", monitored.err);
    expect_within(monitored.err, "no safeguard");
    expect_within(monitored.out, "3.84 s  listening\n   4.32 s  spoof");
    const char *line = strstr(monitored.out, "4.32 s");
    for (int verdict = 0; verdict < VERDICTS; verdict++) {
        plain = strstr(plain, "logit:");
        line = line ? strstr(line, "spoof") : NULL;
        cr_assert(plain && line, "%s", monitored.out);
        char *plain_end, *line_end;
        double expected = strtod(plain + strlen("logit:"), &plain_end);
        double actual = strtod(line + strlen("spoof"), &line_end);
        cr_expect_leq(fabs(actual - expected), tolerance, "%g, not %g", actual, expected);
        plain = plain_end;
        line = line_end;
    }
    cr_expect_str_eq(line, "\n");
}

Test(monitor, gives_the_plain_graph_s_logits_at_its_own_rate)
{
    expect_verdicts(16000, 0);
}

/* The command line's resampler is another, so the last bits of the samples differ. */
Test(monitor, gives_nearly_those_at_other_rates)
{
    expect_verdicts(8000, 0.5);
    expect_verdicts(44100, 0.5);
}

Test(monitor, refuses_what_it_cannot_use)
{
    cr_expect_eq(shell(MONITOR " 8k </dev/null").status, 2);
    expect_within(shell(MONITOR " 8000 lost.pcm").err, "lost.pcm");
    expect_within(shell("'" BUILD_ROOT "/examples/monitor' '" BUILD_ROOT
                        "/graphs/asvspoof.chm' 8000 </dev/null")
                      .err,
                  "--chunk 7680");
}
