#include "support/unit.h"

#include <string.h>

#include "base/glob.h"

static void globs_match_whole_names(void **state) {
    (void)state;
    static const struct {
        const char *glob;
        const char *name;
        bool matches;
    } cases[] = {
        {"", "", true},
        {"", "a", false},
        {"*", "", true},
        {"Run", "Run", true},
        {"Run", "run", false},
        {"Run", "Running", false},
        {"*Hand*", "rig:LeftHandThumb", true},
        {"a*b*c", "a/bb/bc", true},
        {"a*b", "a/bc", false},
        {"?", "", false},
        {"?", "\xe8\xb5\xb0", true},
        {"*??", "\xe8\xb5\xb0", false},
        {"?", "\xff", true},
        {"\xfe", "\xff", false},
        {"leg[1-3]", "leg2", true},
        {"leg[1-3]", "leg4", false},
        {"leg[!1-3]", "leg4", true},
        {"leg[^1-3]", "leg2", false},
        {"[\xc3\xa0-\xc3\xbf]", "\xc3\xa9", true},
        {"[]]", "]", true},
        {"[a-]", "-", true},
        {"[a", "[a", true},
        {"\\*", "*", true},
        {"\\*", "a", false},
        {"a\\", "a\\", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (kt_glob_match(cases[i].glob, cases[i].name) != cases[i].matches) {
            fail_msg("\"%s\" against \"%s\"", cases[i].glob, cases[i].name);
        }
    }
}

static void many_stars_do_not_explode(void **state) {
    (void)state;
    char name[2000] = {0};
    memset(name, 'a', sizeof name - 1);
    assert_false(kt_glob_match("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", name));
}

static void the_nearest_names_come_first_and_once(void **state) {
    const kt_job *job = *state;
    const char *const names[] = {"Spine", "rig:LeftHandThumb", "Toe\n", "rig:LeftHand",
                                 "Hips",  "rig:LeftHand",      "Neck",  "rig:LeftLeg"};
    kt_buffer text = {.arena = job->arena};
    kt_glob_nearest(&text, "lefthnd*", names, COUNT_OF(names));
    const char expected[] = "\"rig:LeftHand\", \"rig:LeftHandThumb\", \"rig:LeftLeg\", ";
    assert_memory_equal(text.data, expected, sizeof expected - 1);

    text.size = 0;
    kt_glob_nearest(&text, "Toes", names + 2, 1);
    assert_string_equal(text.data, "\"Toe\\x0a\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs_match_whole_names),
        cmocka_unit_test(many_stars_do_not_explode),
        job_test(the_nearest_names_come_first_and_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
