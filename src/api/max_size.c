/* Stepping through round tolerances until the smallest that fits is bracketed. */
#include "api/max_size.h"

#include <math.h>

enum {
    DECADE = 48,
    STEP_OF_ONE = 64 * DECADE,
    GUESSES = 7, /* trials after which only bisection is trusted */
    /* Bytes do not fall at every step, so one that does not fit may hide smaller ones that do. Each
     * step of this many that must fail in a row costs a trial. */
    MISSES = 2
};

/* The E48 series of preferred numbers. */
static const short mantissas[DECADE] = {100, 105, 110, 115, 121, 127, 133, 140, 147, 154, 162, 169,
                                        178, 187, 196, 205, 215, 226, 237, 249, 261, 274, 287, 301,
                                        316, 332, 348, 365, 383, 402, 422, 442, 464, 487, 511, 536,
                                        562, 590, 619, 649, 681, 715, 750, 787, 825, 866, 909, 953};

/* One rounding, so this is the double that its decimal spelling reads as. */
static double tolerance_at(int step) {
    const int exponent = step / DECADE - STEP_OF_ONE / DECADE - 2;
    double power = 1;
    for (int i = 0; i < exponent || i < -exponent; i++) {
        power *= 10;
    }
    const double mantissa = mantissas[step % DECADE];
    return exponent < 0 ? mantissa / power : mantissa * power;
}

kt_size_search kt_size_search_start(double size, uint64_t limit) {
    int bottom = 0;
    while (bottom < 2 * STEP_OF_ONE - KT_SIZE_STEPS &&
           tolerance_at(bottom + KT_SIZE_STEPS) < size) {
        bottom++;
    }
    return (kt_size_search){.limit = limit, .bottom = bottom, .fitting = KT_SIZE_STEPS + 1};
}

/* The smallest step that is likely to fit. Bytes fall roughly as a power of the tolerance, so a
 * high root of them is nearly straight in the step, and the line through the last two trials lands
 * close. */
static int guess_answer(kt_size_search *fit, uint64_t bytes) {
    const double excess = sqrt(sqrt(sqrt((double)bytes / (double)fit->limit))) - 1;
    const double slope = fit->step ? (excess - fit->last_excess) / (fit->step - fit->last_step) : 0;
    fit->slope = slope < 0 ? slope : fit->slope; /* between close steps, bytes may rise by chance */
    fit->last_step = fit->step;
    fit->last_excess = excess;

    int failing = fit->fitting - 1;
    while (!fit->missed[failing]) {
        failing--;
    }
    const double guess = fit->slope < 0 ? ceil(fit->step - excess / fit->slope) : -1;
    /* While nothing fits, a guess past the end tests at once whether anything can. */
    if (fit->trials > GUESSES || guess < failing || (guess > fit->fitting && fit->fits)) {
        return (failing + fit->fitting + 1) / 2;
    }
    return (int)fmin(fmax(guess, failing + 1), fit->fitting);
}

void kt_size_search_record(kt_size_search *fit, uint64_t bytes) {
    fit->trials++;
    fit->missed[fit->step] = bytes > fit->limit;
    fit->fitting = bytes > fit->limit ? fit->fitting : fit->step;
    fit->fits = fit->fitting <= KT_SIZE_STEPS;
    fit->done = !fit->fitting || (!fit->fits && fit->missed[KT_SIZE_STEPS]);
    if (fit->done) {
        return;
    }
    /* The steps that must miss go first, so that the answer is tried last and need not be again. */
    const int answer = guess_answer(fit, bytes);
    fit->step = answer > KT_SIZE_STEPS ? KT_SIZE_STEPS : answer > MISSES ? answer - MISSES : 0;
    while (fit->missed[fit->step]) {
        fit->step++;
    }
    fit->decides = fit->step == answer;
    fit->done = fit->step == fit->fitting;
    fit->tolerance = tolerance_at(fit->bottom + fit->step);
}
