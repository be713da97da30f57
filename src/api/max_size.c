/* Stepping through round tolerances until the smallest that fits is bracketed. */
#include "api/max_size.h"

#include <math.h>

enum {
    DECADE = 48,
    RANGE = 6 * DECADE, /* under a millionth of the size, a tolerance is float rounding */
    STEP_OF_ONE = 64 * DECADE,
    GUESSES = 6, /* trials after which only bisection is trusted */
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
    int top = RANGE;
    while (top < 2 * STEP_OF_ONE && tolerance_at(top) < size) {
        top++;
    }
    const int bottom = top - RANGE;
    return (kt_size_search){
        .limit = limit, .step = bottom, .bottom = bottom, .failing = bottom, .fitting = top + 1};
}

/* Bytes fall roughly as a power of the tolerance, so a high root of them is nearly straight in the
 * step, and the line through the last two trials lands close. */
static int next_step(kt_size_search *fit, double excess) {
    const int middle = fit->failing + (fit->fitting - fit->failing) / 2;
    const double slope = (excess - fit->last_excess) / (fit->step - fit->last_step);
    /* Between close steps, bytes may rise by chance. */
    fit->slope = fit->trials > 1 && slope < 0 ? slope : fit->slope;
    if (fit->trials > GUESSES || !(fit->slope < 0)) {
        return middle;
    }
    const double guess = ceil(fit->step - excess / fit->slope);
    /* While nothing fits, a guess past the end tests at once whether anything can. */
    if (guess < fit->failing || (guess > fit->fitting && fit->fits)) {
        return middle;
    }
    return (int)fmin(fmax(guess, fit->failing + 1), fit->fitting - 1);
}

void kt_size_search_record(kt_size_search *fit, uint64_t bytes) {
    const bool fits = bytes <= fit->limit;
    fit->trials++;
    fit->fits |= fits;
    if (fits) {
        fit->fitting = fit->step;
    } else {
        fit->failing = fit->step;
    }
    if (fit->fitting - fit->failing > 1 && !fit->descends) {
        const double excess = sqrt(sqrt(sqrt((double)bytes / (double)fit->limit))) - 1;
        const int step = next_step(fit, excess);
        fit->last_step = fit->step;
        fit->last_excess = excess;
        fit->step = step;
    } else {
        fit->descends = true;
        fit->step = (fit->failing < fit->fitting ? fit->failing : fit->fitting) - 1;
        fit->done = !fit->fits || fit->step <= fit->bottom || fit->fitting - fit->step > MISSES;
    }
    fit->tolerance = tolerance_at(fit->step);
}
