#include "lib/compiler/quantise/search.h"

#include "lib/compiler/quantise/noise.h"

/* A few near ties decide the noise after a softmax, so it may be low by luck, or because
 * calibration has none. The logits' noise, times what it usually becomes or at least a quarter,
 * counts too. */
static double judged_snr(const chm_search *s, chm_noise noise)
{
    return fmin(chm_decibels(noise.outputs) + s->leeway,
                chm_decibels(noise.logits * fmax(s->remedies.softmax_gain, 0.25)));
}

chm_outcome chm_measure_widths(chm_search *s, size_t samples, size_t *mistakes)
{
    chm_program *program = chm_trial_program(s->trials);
    float *got = chm_run_trials(s->trials, program, 0, samples);
    chm_noise noise = chm_trial_noise(s->trials, s->trials->expected, got, 0, samples);
    chm_outcome result = {judged_snr(s, noise), chm_program_time(program) + 1};
    if (mistakes)
        *mistakes = chm_trial_mistakes(s->trials, got, samples);
    chm_release(got);
    chm_job_free(program->job);
    chm_tell_progress(s->options, "trying widths", ++s->tries, 0);
    return result;
}

static void apply_remedies(const chm_search *s, size_t count)
{
    for (size_t i = 0; i < s->layers.count; i++)
        s->layers.nodes[i]->bits = 8;
    for (const chm_remedy *r = s->remedies.items; r < s->remedies.items + count; r++)
        s->layers.nodes[r->layer]->bits = r->to;
}

chm_outcome chm_outcome_of(chm_search *s, size_t count)
{
    if (s->outcomes[count].time == 0) {
        apply_remedies(s, count);
        s->outcomes[count] = chm_measure_widths(s, s->samples, NULL);
    }
    return s->outcomes[count];
}

chm_outcome chm_judge_remedies(chm_search *s, size_t count)
{
    if (s->judging == s->samples)
        s->judged[count] = chm_outcome_of(s, count);
    apply_remedies(s, count);
    if (s->judged[count].time == 0)
        s->judged[count] = chm_measure_widths(s, s->judging, NULL);
    return s->judged[count];
}

size_t chm_likely_remedies(const chm_search *s, double aim)
{
    size_t count = s->remedies.count;
    for (double left = 0; count > 0; count--) {
        left += s->remedies.items[count - 1].gain;
        if (judged_snr(s, s->remedies.softmax_gain > 0 ? (chm_noise){0, left}
                                                       : (chm_noise){left, 0}) < aim)
            break;
    }
    return count;
}

size_t chm_fewest_remedies(chm_search *s, double aim)
{
    const size_t all = s->remedies.count;
    size_t passing = chm_likely_remedies(s, aim), failing = passing;
    for (size_t stride = 2; chm_outcome_of(s, passing).snr < aim; stride *= 2) {
        if (passing == all)
            return chm_fewest_remedies(s, chm_outcome_of(s, all).snr - 1);
        failing = passing;
        passing = passing + stride < all ? passing + stride : all;
    }
    for (size_t stride = 2; chm_outcome_of(s, failing).snr >= aim; stride *= 2) {
        if (failing == 0)
            return 0;
        passing = failing;
        failing = failing > stride ? failing - stride : 0;
    }
    while (passing - failing > 1) {
        size_t middle = (failing + passing) / 2;
        if (chm_outcome_of(s, middle).snr >= aim)
            passing = middle;
        else
            failing = middle;
    }
    return passing;
}

size_t chm_approach_aim(chm_search *s, double aim)
{
    enum {
        MOST_ROUNDS = 6
    };
    size_t count = chm_fewest_remedies(s, aim);
    for (int round = 0; round < MOST_ROUNDS && chm_judge_remedies(s, count).snr < aim; round++) {
        double shortfall = aim - chm_judge_remedies(s, count).snr + 0.1 * (1 << round);
        size_t more = chm_outcome_of(s, count).snr < aim
                          ? 0
                          : chm_fewest_remedies(s, chm_outcome_of(s, count).snr + shortfall);
        if (more <= count)
            break;
        count = more;
    }
    return count;
}

chm_outcome chm_take_back_needless(chm_search *s, size_t count, double aim)
{
    /* So many choices made on the same data would otherwise fit its luck. */
    const double margin = 0.5, nanoseconds = 3e9;
    chm_outcome now = chm_judge_remedies(s, count);
    bool *tried = chm_alloc(s->job, count, sizeof *tried);
    for (size_t tries = (size_t)fmin(48, nanoseconds / now.time / (double)s->judging); tries > 0;
         tries--) {
        const chm_remedy *dearest = NULL;
        for (const chm_remedy *r = s->remedies.items; r < s->remedies.items + count; r++)
            if (!tried[r - s->remedies.items] && s->layers.nodes[r->layer]->bits == r->to &&
                r->time > now.time / 200 &&
                chm_decibels(pow(10, -now.snr / 10) + r->gain) >= aim + margin &&
                (!dearest || r->time > dearest->time))
                dearest = r;
        if (!dearest)
            break;
        tried[dearest - s->remedies.items] = true;
        s->layers.nodes[dearest->layer]->bits = dearest->from;
        chm_outcome without = chm_measure_widths(s, s->judging, NULL);
        if (without.snr >= aim + margin && without.time < now.time)
            now = without;
        else
            s->layers.nodes[dearest->layer]->bits = dearest->to;
    }
    return now;
}

/* Past the aim, remedies are still worth having while all together they cost under a percent. */
static size_t with_bargains(chm_search *s, size_t count)
{
    const chm_outcome before = chm_judge_remedies(s, count);
    size_t more = count;
    for (double spare = before.time / 100;
         more < s->remedies.count && s->remedies.items[more].time <= spare; more++)
        spare -= s->remedies.items[more].time;
    return chm_judge_remedies(s, more).snr > before.snr + 0.5 &&
                   chm_judge_remedies(s, more).time < 1.02 * before.time
               ? more
               : count;
}

chm_outcome chm_reach_aim(chm_search *s, double aim)
{
    const size_t needed = chm_approach_aim(s, aim), count = with_bargains(s, needed);
    return count > needed ? chm_judge_remedies(s, count) : chm_take_back_needless(s, count, aim);
}

void chm_forget_outcomes(chm_search *s)
{
    s->outcomes = chm_alloc(s->job, s->remedies.count + 1, sizeof(chm_outcome));
    s->judged = chm_alloc(s->job, s->remedies.count + 1, sizeof(chm_outcome));
}
