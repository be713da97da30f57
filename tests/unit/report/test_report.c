/* Reports on results that are made by hand, so that every figure is known. */
#include "support/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/call.h"
#include "base/hash.h"

enum { KEYS = 2000, TRACKS = 3 };

/* An arm whose elbow keeps the first half of its keys and its last, and whose scales keep two. */
typedef struct sample {
    keytrim_result result;
    kt_node nodes[2];
    kt_rig rig;
    kt_track tracks[2][TRACKS];
    keytrim_clip_summary clip;
    kt_clip_remarks remarks;
    kt_clip_detail detail;
    kt_peak peak;
    float times[KEYS], kept_times[KEYS / 2 + 1], ends[2];
    float places[KEYS][3], ones[KEYS][3], errors[KEYS];
} sample;

static kt_track track_of(uint32_t node, kt_path path, uint32_t count, const float *times,
                         const float *values) {
    return (kt_track){node, path, .width = 3, .count = count, .times = times, .values = values};
}

static void make_tracks(sample *arm) {
    for (size_t key = 0; key < KEYS; key++) {
        arm->times[key] = (float)key / 100;
        arm->places[key][0] = (float)(key % 7);
        arm->ones[key][0] = arm->ones[key][1] = arm->ones[key][2] = 1;
    }
    memcpy(arm->kept_times, arm->times, sizeof arm->kept_times);
    arm->kept_times[KEYS / 2] = arm->ends[1] = arm->times[KEYS - 1];
    arm->tracks[0][0] = track_of(1, KT_PATH_TRANSLATION, KEYS, arm->times, *arm->places);
    arm->tracks[1][0] =
        track_of(1, KT_PATH_TRANSLATION, KEYS / 2 + 1, arm->kept_times, *arm->places);
    for (uint32_t node = 0; node < 2; node++) {
        arm->tracks[0][1 + node] = track_of(node, KT_PATH_SCALE, KEYS, arm->times, *arm->ones);
        arm->tracks[1][1 + node] = track_of(node, KT_PATH_SCALE, 2, arm->ends, *arm->ones);
    }
}

/* After any change to the tracks or the nodes. */
static void list_channels(sample *arm) {
    arm->detail.channels =
        kt_channels_of_tracks(&arm->result.arena, &arm->rig, NULL, arm->detail.clips, false);
}

static int make_sample(void **state) {
    sample *arm = *state = calloc(1, sizeof *arm);
    make_tracks(arm);
    arm->nodes[0] = (kt_node){"shoulder", KT_NO_NODE, .rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
    arm->nodes[1] = (kt_node){"elbow", 0, .rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
    arm->rig = (kt_rig){.nodes = arm->nodes, .node_count = 2, .size = 2};
    arm->peak = (kt_peak){.error = 0.00098, .time = 12.5, .index = 1};
    arm->errors[1250] = 0.00098F;
    arm->detail = (kt_clip_detail){
        .clips = {{"wave", arm->tracks[0], TRACKS}, {"wave", arm->tracks[1], TRACKS}},
        .measurement = {.sample_count = KEYS,
                        .times = arm->times,
                        .errors = arm->errors,
                        .node_count = 1,
                        .nodes = &arm->peak},
        .rig = &arm->rig};
    const keytrim_peak world = {0.00098, 12.5, "wave", "elbow"};
    arm->clip = (keytrim_clip_summary){"wave", 0, 19.99, 6000, 1005, .world = world};
    arm->result.outcome =
        (kt_outcome){.summary = {KEYTRIM_FORMAT_GLB, .changed = true, .lossy = true,
                                 .measured = true, .size = 2, .tolerance = 0.001, .world = world,
                                 .percentile_99 = 0.0005, .allowed = {0.001, 0.00025}},
                     .before = {6000, 3, 1, 80000, 20000, 100000},
                     .after = {1005, 3, 2, 16000, 5000, 36000},
                     .clips = &arm->clip,
                     .remarks = &arm->remarks,
                     .clip_count = 1,
                     .details = &arm->detail};
    list_channels(arm);
    return 0;
}

static int free_sample(void **state) {
    kt_arena_clear(&((sample *)*state)->result.arena);
    free(*state);
    return 0;
}

static keytrim_report *create(keytrim_report_options options) {
    keytrim_report *report = NULL;
    options.struct_size = sizeof options;
    assert_int_equal(keytrim_report_create(&options, &report, NULL), KEYTRIM_OK);
    return report;
}

static keytrim_status add(keytrim_report *report, keytrim_report_file file) {
    file.struct_size = sizeof file;
    return keytrim_report_add(report, &file, NULL);
}

static void add_result(keytrim_report *report, size_t index, const char *input, const sample *arm) {
    const keytrim_report_file file = {.index = index, .input = input, .result = &arm->result};
    assert_int_equal(add(report, file), KEYTRIM_OK);
}

static const char *render(keytrim_report *report, keytrim_rendering rendering) {
    const char *text = NULL;
    size_t size = 0;
    assert_int_equal(keytrim_report_render(report, rendering, &text, &size, NULL), KEYTRIM_OK);
    assert_int_equal(strlen(text), size);
    return text;
}

static void assert_holds(const char *text, const char *part) {
    if (!strstr(text, part)) {
        fail_msg("\"%s\" is not in:\n%.3000s", part, text);
    }
}

static void one_file_gets_its_figures(void **state) {
    sample *arm = *state;
    keytrim_report *report = create((keytrim_report_options){.file_count = 1});
    add(report, (keytrim_report_file){.input = "a.glb", .output = "b.glb", .result = &arm->result});
    kt_arena_clear(&arm->result.arena);
    memset(arm, 0, sizeof *arm); /* the report must have its own copy */
    assert_string_equal(render(report, KEYTRIM_RENDER_SUMMARY),
                        "a.glb -> b.glb\n"
                        "\n"
                        "                           before          after\n"
                        "  Keys                      6,000          1,005    -83%\n"
                        "  Animation bytes          80,000         16,000    -80%\n"
                        "  Gzipped bytes            20,000          5,000    -75%\n"
                        "  Timelines                     1              2   +100%\n"
                        "  File bytes              100,000         36,000    -64%\n"
                        "\n"
                        "  Share of bytes   animation 44.4%\n"
                        "  Model size       2 m\n"
                        "  Tolerance        1 mm (0.05% of the size)\n"
                        "  Largest error    0.98 mm (0.049% of the size)\n"
                        "                   in clip \"wave\", node \"elbow\", at 12.5 s\n"
                        "  99th percentile  0.5 mm (0.025% of the size)\n");
    keytrim_report_free(report);
}

static void a_simulation_says_how_to_write(void **state) {
    keytrim_report *report =
        create((keytrim_report_options){.file_count = 1, .mode = KEYTRIM_MODE_SIMULATE});
    add_result(report, 0, "a.glb", *state);
    const char *text = render(report, KEYTRIM_RENDER_SUMMARY);
    assert_holds(text, "Nothing was written");
    assert_holds(text, "-o PATH, or --in-place");
    keytrim_report_free(report);
}

static void a_comparison_lists_what_is_unmatched(void **state) {
    sample *arm = *state;
    kt_outcome *outcome = &arm->result.outcome;
    outcome->summary.comparison = true;
    outcome->summary.planted = (keytrim_peak){0.002, 1, "wave", "shoulder"};
    outcome->unmatched = (kt_warning[]){{"unmatched", "one"}, {"unmatched", "two"}};
    outcome->unmatched_count = 2;
    outcome->excesses[KT_EXCESS_PLANTED] = (kt_excess){
        8, outcome->summary.planted, 0.00025, KEYTRIM_UNIT_METRES, .kind = KT_EXCESS_PLANTED};
    keytrim_report *report =
        create((keytrim_report_options){.file_count = 1, .mode = KEYTRIM_MODE_COMPARE});
    add_result(report, 0, "a.glb", arm);
    assert_holds(render(report, KEYTRIM_RENDER_SUMMARY),
                 "  Planted slide    2 mm (0.25 mm allowed)\n"
                 "                   in clip \"wave\", node \"shoulder\", at 1 s\n"
                 "  Unmatched        one\n"
                 "                   two\n"
                 "\n"
                 "The files do not agree within the tolerance.\n"
                 "In clip \"wave\", planted node \"shoulder\" is off by 2 mm at 1 s, where 0.25 mm "
                 "is allowed.\n");
    keytrim_report_free(report);
}

static void a_table_is_in_the_order_of_the_indices(void **state) {
    keytrim_report *report = create((keytrim_report_options){.file_count = 5, .verbose = true});
    add(report, (keytrim_report_file){.index = 3, .input = "d", .cause = "LFS", .skipped = true});
    add_result(report, 2, "c", *state);
    add_result(report, 1, "b", *state);
    add_result(report, 0, "a", *state);
    add(report, (keytrim_report_file){.index = 1, .input = "b", .cause = "no room"});
    const char *text = render(report, KEYTRIM_RENDER_SUMMARY);
    assert_holds(text, "    6,000   -83%   100 kB   -64%    0.98 mm  a\n"
                       "                                     failed  b: no room\n"
                       "    6,000   -83%   100 kB   -64%    0.98 mm  c\n"
                       "                                    skipped  d: LFS\n");
    assert_holds(text, "  Keys                     12,000          2,010    -83%\n");
    assert_holds(text, "4 files: 2 trimmed, 1 skipped, 1 failed.\n");
    keytrim_report_free(report);
}

static void strips_fit_the_terminal_and_are_grouped_by_timeline(void **state) {
    keytrim_report *report =
        create((keytrim_report_options){.file_count = 1, .verbose = true, .width = 62});
    add_result(report, 0, "a", *state);
    assert_holds(render(report, KEYTRIM_RENDER_DETAILS),
                 "  2 tracks on one timeline of 2 keys\n"
                 "    shoulder scale     2,000 ->     2  |:..................:|\n"
                 "    elbow scale        2,000 ->     2  |:..................:|\n"
                 "  Tracks with a timeline of their own\n"
                 "    elbow translation  2,000 -> 1,001  |##########.........:|\n");
    keytrim_report_free(report);
}

static void a_clip_that_was_left_alone_takes_one_line(void **state) {
    sample *arm = *state;
    for (size_t t = 0; t < TRACKS; t++) {
        arm->tracks[0][t].frozen = true;
    }
    list_channels(arm);
    keytrim_report *report = create((keytrim_report_options){.file_count = 1, .verbose = true});
    add_result(report, 0, "a", arm);
    assert_holds(render(report, KEYTRIM_RENDER_DETAILS), "\"elbow\"\n  Left as it is\n\n");
    keytrim_report_free(report);
}

static void details_wait_for_earlier_files_and_are_told_once(void **state) {
    keytrim_report *report = create((keytrim_report_options){.file_count = 3, .verbose = true});
    add_result(report, 1, "second", *state);
    assert_string_equal(render(report, KEYTRIM_RENDER_DETAILS), "");
    add_result(report, 0, "first", *state);
    const char *text = render(report, KEYTRIM_RENDER_DETAILS);
    assert_holds(text, "none\n\nfirst, clip");
    assert_holds(text, "\n\nsecond, clip");
    add_result(report, 2, "third", *state);
    assert_memory_equal(render(report, KEYTRIM_RENDER_DETAILS), "third, clip", 11);
    assert_string_equal(render(report, KEYTRIM_RENDER_DETAILS), "");
    keytrim_report_free(report);
}

static void hostile_names_and_broken_numbers_stay_harmless(void **state) {
    sample *arm = *state;
    const char *name = "\x1b[2J\xff</script><!--";
    arm->nodes[1].name = arm->clip.name = arm->clip.world.target = name;
    arm->result.outcome.summary.world = (keytrim_peak){INFINITY, NAN, name, name};
    arm->result.outcome.summary.size = NAN;
    arm->places[5][0] = arm->errors[5] = NAN;
    arm->places[6][0] = INFINITY;
    arm->tracks[0][1].times = arm->tracks[1][2].values = NULL;
    list_channels(arm);
    keytrim_report *report =
        create((keytrim_report_options){.file_count = 1, .verbose = true, .html = true});
    add_result(report, 0, name, arm);
    for (int rendering = 0; rendering <= KEYTRIM_RENDER_HTML; rendering++) {
        const char *text = render(report, (keytrim_rendering)rendering);
        assert_null(strpbrk(text, "\x1b\xff"));
        if (rendering >= KEYTRIM_RENDER_JSON) {
            assert_null(strstr(text, "</script><!--"));
            assert_null(strstr(text, "NaN,\n"));
            assert_null(strstr(text, ":NaN"));
            assert_null(strstr(text, "\": Infinity"));
        }
    }
    assert_holds(render(report, KEYTRIM_RENDER_JSON), "\"size\": null");
    keytrim_report_free(report);
}

static void bad_arguments_are_refused(void **state) {
    const sample *arm = *state;
    const keytrim_status refused = KEYTRIM_ERROR_ARGUMENT;
    keytrim_report *report = create((keytrim_report_options){.file_count = 2});
    keytrim_report *other = report;
    const char *text = NULL;
    assert_int_equal(keytrim_report_create(NULL, &other, NULL), refused);
    assert_null(other);
    assert_int_equal(keytrim_report_create(&(keytrim_report_options){0}, &other, NULL), refused);
    assert_int_equal(keytrim_report_add(report, NULL, NULL), refused);
    assert_int_equal(add(report, (keytrim_report_file){.input = "a"}), refused);
    assert_int_equal(add(report, (keytrim_report_file){.cause = "a"}), refused);
    assert_int_equal(add(report, (keytrim_report_file){0, 2, "a", .cause = "b"}), refused);
    add_result(report, 0, "a", arm);
    assert_int_equal(add(report, (keytrim_report_file){0, 0, "a", .result = &arm->result}),
                     refused);
    assert_int_equal(keytrim_report_render(report, (keytrim_rendering)9, &text, NULL, NULL),
                     refused);
    assert_int_equal(keytrim_report_render(NULL, KEYTRIM_RENDER_JSON, &text, NULL, NULL), refused);
    keytrim_report_free(report);
    keytrim_report_free(NULL);
}

/* Counts what is held, and fails one allocation. */
typedef struct ledger {
    size_t until_failure; /* 1 fails the next; 0 never fails */
    size_t bytes;
    size_t most_bytes;
} ledger;

static void *allocate(void *user, size_t size) {
    ledger *held = user;
    if (held->until_failure && !--held->until_failure) {
        return NULL;
    }
    max_align_t *block = malloc(sizeof *block + size);
    memcpy(block, &size, sizeof size);
    held->bytes += size;
    held->most_bytes = held->bytes > held->most_bytes ? held->bytes : held->most_bytes;
    return block + 1;
}

static void release(void *user, void *block) {
    size_t size = 0;
    memcpy(&size, (max_align_t *)block - 1, sizeof size);
    ((ledger *)user)->bytes -= size;
    free((max_align_t *)block - 1);
}

static keytrim_status report_everything(const sample *arm, ledger *held) {
    const keytrim_report_options options = {
        sizeof options, {allocate, release, held}, .file_count = 1, .verbose = true, .html = true};
    keytrim_report *report = NULL;
    keytrim_status status = keytrim_report_create(&options, &report, NULL);
    if (!status) {
        status = add(report, (keytrim_report_file){.input = "a", .result = &arm->result});
    }
    for (int rendering = 0; !status && rendering <= KEYTRIM_RENDER_HTML; rendering++) {
        const char *text = NULL;
        status = keytrim_report_render(report, (keytrim_rendering)rendering, &text, NULL, NULL);
    }
    keytrim_report_free(report);
    return status;
}

static void every_allocation_may_fail(void **state) {
    ledger held = {0};
    for (size_t n = 1; !held.until_failure; n++) {
        held.until_failure = n;
        const keytrim_status status = report_everything(*state, &held);
        assert_int_equal(status, held.until_failure ? KEYTRIM_OK : KEYTRIM_ERROR_MEMORY);
        assert_int_equal(held.bytes, 0);
    }
}

enum { MANY_FILES = 600 }; /* whose whole charts would take over 16 MB */

static keytrim_report *report_many(sample *arm, size_t stride, ledger *held) {
    keytrim_report *report = create((keytrim_report_options){
        .allocator = {allocate, release, held}, .file_count = MANY_FILES, .html = true});
    for (size_t n = 0; n < MANY_FILES; n++) {
        const size_t index = n * stride % MANY_FILES;
        arm->result.outcome.before.keys = 6000 + index;
        add_result(report, index, "a", arm);
    }
    return report;
}

static void the_page_and_its_memory_are_bounded_in_any_order(void **state) {
    sample *arm = *state;
    for (size_t i = 0; i < 3 * (size_t)KEYS; i++) { /* noise, which does not deflate */
        arm->places[i / 3][i % 3] = (float)(kt_hash_word(kt_hash_word(1, i), i) % 4096);
    }
    ledger held[2] = {{0}};
    keytrim_report *rising = report_many(*state, 1, &held[0]);
    keytrim_report *shuffled = report_many(*state, 77, &held[1]);
    assert_in_range(held[0].most_bytes, 0, 16000000);
    const char *page = render(rising, KEYTRIM_RENDER_HTML);
    assert_in_range(strlen(page), 5000000, 10000000);
    assert_true(strcmp(page, render(shuffled, KEYTRIM_RENDER_HTML)) == 0);
    assert_null(strstr(page, "\"charts\":[]"));
    keytrim_report_free(rising);
    keytrim_report_free(shuffled);
}

#define sample_test(function) cmocka_unit_test_setup_teardown(function, make_sample, free_sample)

int main(void) {
    const struct CMUnitTest tests[] = {
        sample_test(one_file_gets_its_figures),
        sample_test(a_simulation_says_how_to_write),
        sample_test(a_comparison_lists_what_is_unmatched),
        sample_test(a_table_is_in_the_order_of_the_indices),
        sample_test(strips_fit_the_terminal_and_are_grouped_by_timeline),
        sample_test(a_clip_that_was_left_alone_takes_one_line),
        sample_test(details_wait_for_earlier_files_and_are_told_once),
        sample_test(hostile_names_and_broken_numbers_stay_harmless),
        sample_test(bad_arguments_are_refused),
        sample_test(every_allocation_may_fail),
        sample_test(the_page_and_its_memory_are_bounded_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
