#include "support/unit.h"

#include <string.h>

#include "gltf/splice.h"

static const kt_json *try_parse(kt_job *job, const char *text, size_t length) {
    /* An exact copy lets the sanitizer see any read past the end. */
    const char *copy = kt_copy(job->arena, text, length, 1);
    const kt_json *root = NULL;
    bool spaced = false;
    return kt_json_parse(job, copy, length, &root, &spaced) ? root : NULL;
}

static const kt_json *parse(kt_job *job, const char *text) {
    const kt_json *root = try_parse(job, text, strlen(text));
    assert_non_null(root);
    return root;
}

static void assert_edited(kt_splice *splice, const kt_json *value, const char *expected) {
    const kt_bytes original = {(const uint8_t *)value->text, value->length};
    char out[128] = {0};
    kt_splice_close(splice);
    kt_byte_list pieces = {.arena = splice->text.arena};
    kt_splice_apply(splice, original, &pieces);
    assert_int_equal(pieces.size, strlen(expected));
    kt_byte_list_copy(&pieces, 0, (size_t)pieces.size, (uint8_t *)out);
    assert_string_equal(out, expected);
}

static void only_strict_json_is_accepted(void **state) {
    static const char *const broken[] = {
        "",        "{",         "[1 2]",      "[1,]",  "[,1]",
        "{\"a\"}", "{\"a\":}",  "{\"a\":1,}", "{1:2}", "{\"a\":\"b\":1}",
        "[}",      "[]]",       "{}{}",       "[tru]", "[truest]",
        "[01]",    "[1.]",      "[.5]",       "[1e]",  "[+1]",
        "[NaN]",   "[\"\\x\"]", "[\"\\u12\"]"};
    kt_job *job = *state;
    for (size_t i = 0; i < COUNT_OF(broken); i++) {
        assert_null(try_parse(job, broken[i], strlen(broken[i])));
        assert_int_equal(job->error->status, KEYTRIM_ERROR_INVALID);
    }
    const char *sound = "{\"a\" :[-0.5e+3,true,false,null,{},[],\"\\\\\\\"\\u00e9\"]\r\n}";
    assert_int_equal(kt_json_count(kt_json_get(parse(job, sound), "a")), 7);
    for (size_t length = 0; length < strlen(sound); length++) {
        assert_null(try_parse(job, sound, length));
    }
}

/* Strings are read eight bytes at a time. */
static void a_string_may_end_or_break_at_any_byte(void **state) {
    for (size_t at = 1; at < 20; at++) {
        char text[] = "\"é#]!\x01é\xa2\xdc\x80,,,,:[{abcdefgh\"";
        const size_t length = strlen(text);
        text[at] = '"';
        assert_int_equal(try_parse(*state, text, at + 1)->length, at + 1);
        assert_null(try_parse(*state, text, length));
        text[at] = '\0';
        assert_null(try_parse(*state, text, length));
        text[at] = '\\';
        text[at + 1] = '"';
        assert_int_equal(try_parse(*state, text, length)->length, length);
        text[at + 1] = 'q';
        assert_null(try_parse(*state, text, length));
    }
}

static void nesting_has_a_limit(void **state) {
    enum { DEPTH = KT_JSON_MAX_DEPTH + 1 };
    kt_job *job = *state;
    char text[2 * DEPTH];
    memset(text, '[', DEPTH);
    memset(text + DEPTH, ']', DEPTH);
    assert_non_null(try_parse(job, text + 1, sizeof text - 2));
    assert_null(try_parse(job, text, sizeof text));
    assert_int_equal(job->error->status, KEYTRIM_ERROR_LIMIT);
}

static void members_are_found_as_in_javascript(void **state) {
    const kt_json *root = parse(*state, "{\"a\":1,\"b\":{\"c\":2},\"\\u0061\":3,\"ab\":4}");
    uint32_t number = 0;
    assert_true(kt_json_uint(kt_json_get(root, "a"), &number));
    assert_int_equal(number, 3);
    assert_null(kt_json_get(root, "c"));
    assert_null(kt_json_get(kt_json_get(root, "a"), "a"));
    assert_null(kt_json_get(NULL, "a"));
}

static void whole_numbers_may_be_spelled_any_way(void **state) {
    const kt_json *root = parse(*state, "[12,1.2e1,4294967295,4294967296,-1,0.5,\"12\",true,[]]");
    const uint32_t expected[] = {12, 12, UINT32_MAX, 7, 7, 7, 7, 7, 7};
    const kt_json *item = kt_json_first_item(root);
    for (size_t i = 0; i < COUNT_OF(expected); i++, item = kt_json_after(item)) {
        uint32_t number = 7;
        assert_int_equal(kt_json_uint(item, &number), i < 3);
        assert_int_equal(number, expected[i]);
    }
}

static void strings_lose_their_escapes(void **state) {
    kt_job *job = *state;
    const kt_json *root = parse(job, "[\"\\n\\/\\u00e9\\u20ac\\ud83d\\ude00\\ud83d\\\"\\u0000\"]");
    assert_string_equal(kt_json_string(job->arena, root + 1), "\n/é€😀\xef\xbf\xbd\"\xef\xbf\xbd");
}

static void minifying_spares_strings(void **state) {
    (void)state;
    char text[] = "{ \"a \\\" b\\\\\" :\t[ 1 ]\n}";
    text[kt_json_minify(text, strlen(text))] = '\0';
    assert_string_equal(text, "{\"a \\\" b\\\\\":[1]}");
}

static void push(kt_splice *splice, const kt_json *holder, const char *name, const char *item) {
    kt_list list = kt_list_open(splice, holder, name);
    while (list.item) {
        kt_list_keep(&list);
    }
    kt_buffer_text(kt_list_put(&list), item);
    assert_false(kt_list_close(&list));
}

static void members_and_items_are_set_in_any_order(void **state) {
    kt_job *job = *state;
    const kt_json *root = parse(job, "{\"a\":1.0, \"b\":2, \"c\":[ ], \"d\":[1 ] }");
    kt_splice splice = {.text.arena = job->arena};
    push(&splice, root, "d", "5");
    kt_splice_member(&splice, root, "e", 0);
    kt_splice_member(&splice, root, "f", 6);
    kt_splice_member(&splice, root, "b", 20);
    kt_splice_member(&splice, root, "a", 1);
    push(&splice, root, "g", "7");
    push(&splice, root, "c", "4");
    assert_edited(&splice, root,
                  "{\"a\":1.0, \"b\":20, \"c\":[4 ], \"d\":[1,5 ],\"f\":6,\"g\":[7] }");
}

static void a_list_keeps_its_commas_right(void **state) {
    /* Keep, remove, put. */
    static const char *const cases[][2] = {
        {"kkk", "[ 1, 2, 3 ]"}, {"rrk", "[ 3 ]"},  {"krk", "[ 1, 3 ]"},           {"krr", "[ 1 ]"},
        {"rpk", "[ x, 3 ]"},    {"rrrp", "[ x ]"}, {"pkkpp", "[ x, 2, 3, x, x ]"}};
    kt_job *job = *state;
    const kt_json *root = parse(job, "{\"a\":[ 1, 2, 3 ]}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kt_splice splice = {.text.arena = job->arena};
        kt_list list = kt_list_open(&splice, root, "a");
        for (const char *step = cases[i][0]; *step; step++) {
            if (*step == 'p') {
                kt_buffer_text(kt_list_put(&list), "x");
            } else {
                (*step == 'k' ? kt_list_keep : kt_list_remove)(&list);
            }
        }
        assert_edited(&splice, root + 2, cases[i][1]);
    }
}

static void of_overlapping_edits_one_is_made(void **state) {
    kt_job *job = *state;
    const kt_json *root = parse(job, "[[1,2],[3]]");
    kt_splice splice = {.text.arena = job->arena};
    kt_splice_number(&splice, root + 3, 9);
    kt_splice_number(&splice, root + 5, 4);
    kt_splice_number(&splice, root + 1, 0);
    assert_edited(&splice, root, "[0,[4]]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(only_strict_json_is_accepted),
        job_test(a_string_may_end_or_break_at_any_byte),
        job_test(nesting_has_a_limit),
        job_test(members_are_found_as_in_javascript),
        job_test(whole_numbers_may_be_spelled_any_way),
        job_test(strings_lose_their_escapes),
        job_test(minifying_spares_strings),
        job_test(members_and_items_are_set_in_any_order),
        job_test(a_list_keeps_its_commas_right),
        job_test(of_overlapping_edits_one_is_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
