/* Stepping through round tolerances until the smallest that fits is bracketed. */
#include "api/max_size.h"

#include <math.h>

enum {
    DECADE = 48,
    RANGE = 6 * DECADE, /* under a millionth of the size, a tolerance is float rounding */
    STEP_OF_ONE = 64 * DECADE,
    GUESSES = 7 /* trials after which only bisection is trusted */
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

/* Its steps count from 0, which is lossless, to RANGE. */
typedef struct search {
    bool missed[RANGE + 1];
    int fitting; /* the smallest that fitted, or one past the last */
    int trials;
    int last_step;
    double last_excess;
    double slope; /* the last at which bytes fell, or 0 */
} search;

/* The smallest step that is likely to fit, after one that took `share` of the limit. Bytes fall
 * roughly as a power of the tolerance, so a high root of them is nearly straight in the step, and
 * the line through the last two trials lands close. */
static int guess_answer(search *self, int step, double share) {
    const double excess = sqrt(sqrt(sqrt(share))) - 1;
    const double slope = step ? (excess - self->last_excess) / (step - self->last_step) : 0;
    self->slope = slope < 0 ? slope : self->slope; /* between close steps, bytes may rise */
    self->last_step = step;
    self->last_excess = excess;

    int failing = self->fitting - 1;
    while (!self->missed[failing]) {
        failing--;
    }
    const double guess = self->slope < 0 ? ceil(step - excess / self->slope) : -1;
    /* While nothing fits, a guess past the end tests at once whether anything can. */
    if (++self->trials > GUESSES || guess < failing ||
        (guess > self->fitting && self->fitting <= RANGE)) {
        return (failing + self->fitting + 1) / 2;
    }
    return (int)fmin(fmax(guess, failing + 1), self->fitting);
}

bool kt_search_size(double size, uint64_t limit, kt_trial_fn trial, void *context) {
    int bottom = 0;
    while (bottom + RANGE < 2 * STEP_OF_ONE && tolerance_at(bottom + RANGE) < size) {
        bottom++;
    }
    search self = {.fitting = RANGE + 1};
    for (int step = 0;;) {
        /* Bytes do not fall at every step, so one that misses may hide smaller ones that fit. */
        const bool decides = step && self.missed[step - 1] && (step == 1 || self.missed[step - 2]);
        const double tolerance = step ? tolerance_at(bottom + step) : 0;
        const uint64_t bytes = trial(context, tolerance, decides || step == RANGE);
        if (bytes <= limit && (decides || !step)) {
            return decides || trial(context, 0, true) <= limit;
        }
        self.missed[step] = bytes > limit;
        self.fitting = bytes > limit ? self.fitting : step;
        if (!(size > 0) || self.missed[RANGE]) {
            return false;
        }
        /* The two steps that must miss go first, so that the answer need not be tried twice. */
        const int answer = guess_answer(&self, step, (double)bytes / (double)limit);
        step = answer > RANGE ? RANGE : answer > 2 ? answer - 2 : 0;
        while (self.missed[step]) {
            step++;
        }
    }
}
