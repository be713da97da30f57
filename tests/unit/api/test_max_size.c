#include "support/unit.h"

#include <math.h>

#include "api/max_size.h"

typedef struct answer {
    double size;
    uint64_t limit;
    uint64_t (*bytes_at)(double share);
    double tolerance; /* NaN if nothing fits */
    double last_tried;
    bool final;
    int trials;
} answer;

static uint64_t try_tolerance(void *context, double tolerance, bool final) {
    answer *found = context;
    const uint64_t bytes = found->bytes_at(tolerance / found->size);
    if (bytes <= found->limit) {
        assert_false(final ? tolerance > found->tolerance : tolerance >= found->tolerance);
        found->tolerance = tolerance;
    }
    found->last_tried = tolerance;
    found->final = final;
    found->trials++;
    return bytes;
}

static answer search(double size, uint64_t limit, uint64_t (*bytes_at)(double share)) {
    answer found = {size, limit, bytes_at, .tolerance = NAN};
    const bool fits = kt_search_size(size, limit, try_tolerance, &found);
    assert_true(fits ? found.final && found.last_tried == found.tolerance : isnan(found.tolerance));
    return found;
}

/* As real clips do: a floor, and keys that fall with the root of the tolerance. */
static uint64_t smooth(double share) {
    return 20000 + (uint64_t)(300 / sqrt(share + 1e-6));
}

static uint64_t cliff(double share) {
    return share < 0.0123 ? 90000 : 100;
}

static void the_answer_is_within_a_step_of_the_smallest(void **state) {
    (void)state;
    const double sizes[] = {0.002, 1.8, 155, 3e7};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int trials = 0;
        int searches = 0;
        for (uint64_t limit = 21000; limit < 200000; limit += limit / 7, searches++) {
            const answer found = search(sizes[i], limit, smooth);
            assert_true(smooth(found.tolerance / sizes[i]) <= limit);
            assert_true(smooth(found.tolerance / sizes[i] / 1.06) > limit);
            trials += found.trials;
        }
        assert_true(trials <= 8 * searches);
        const answer found = search(sizes[i], 5000, cliff);
        assert_in_range(found.tolerance / sizes[i] * 1e5, 1230, 1230 * 1.06);
        assert_true(found.trials <= 17);
    }
}

/* Falls at each step, but for one that is a tenth too large. */
static double bump_at;
static uint64_t bumpy(double share) {
    return share == bump_at ? smooth(share) + smooth(share) / 10 : smooth(share);
}

static void one_step_that_does_not_fit_hides_no_smaller_one(void **state) {
    (void)state;
    const double bumps[] = {0.001, 0.00105, 0.0011, 0.00115, 0.00121, 0.00127, 0.00133, 0.0014};
    for (size_t smallest = 0; smallest < COUNT_OF(bumps); smallest++) {
        for (size_t bump = smallest + 1; bump < COUNT_OF(bumps); bump++) {
            bump_at = bumps[bump];
            assert_true(search(1, smooth(bumps[smallest]), bumpy).tolerance == bumps[smallest]);
        }
    }
}

static void what_fits_without_loss_takes_one_trial_and_the_final_one(void **state) {
    (void)state;
    const answer found = search(1.8, smooth(0), smooth);
    assert_true(found.tolerance == 0 && found.trials == 2);
}

static void a_hopeless_search_ends_at_the_whole_size(void **state) {
    (void)state;
    const answer found = search(1.8, 100, smooth);
    assert_true(isnan(found.tolerance) && found.last_tried == 1.87 && found.trials <= 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_answer_is_within_a_step_of_the_smallest),
        cmocka_unit_test(one_step_that_does_not_fit_hides_no_smaller_one),
        cmocka_unit_test(what_fits_without_loss_takes_one_trial_and_the_final_one),
        cmocka_unit_test(a_hopeless_search_ends_at_the_whole_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
