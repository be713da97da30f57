/* Every public call, with each allocation failing in turn, cancelled at each chance, and on every
 * prefix of its input. */
#include "support/unit.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "support/samples.h"

enum { KEYS = 12 };

/* What goes wrong in one run. The counters are shared by the library's threads. */
typedef struct mishap {
    size_t failing_allocation; /* counted from 1; 0 for none */
    size_t cancelling_call;
    atomic_size_t allocations;
    atomic_size_t live;
    size_t calls;
    double done;
    kt_buffer binary;
} mishap;

static void *allocate(void *user, size_t size) {
    mishap *plan = user;
    if (++plan->allocations == plan->failing_allocation) {
        return NULL;
    }
    plan->live++;
    return malloc(size);
}

static void release(void *user, void *block) {
    mishap *plan = user;
    plan->live--;
    free(block);
}

static bool progress(void *user, double done) {
    mishap *plan = user;
    assert_true(done >= plan->done && done <= 1);
    assert_true(!plan->cancelling_call || plan->calls < plan->cancelling_call);
    plan->done = done;
    return ++plan->calls != plan->cancelling_call;
}

static const char *load(void *user, keytrim_source source, const char *path, const void **data,
                        size_t *size) {
    const mishap *plan = user;
    (void)source;
    (void)path;
    *data = plan->binary.data;
    *size = plan->binary.size;
    return NULL;
}

typedef struct scenario {
    const char *name;
    keytrim_status (*call)(const struct scenario *self, const keytrim_options *options,
                           keytrim_result **result, keytrim_error *error);
    kt_buffer file;
    kt_buffer other;
    keytrim_options options; /* only what differs from the defaults */
} scenario;

static keytrim_status trim(const scenario *self, const keytrim_options *options,
                           keytrim_result **result, keytrim_error *error) {
    return keytrim_trim(self->file.data, self->file.size, options, result, error);
}

static keytrim_status compare(const scenario *self, const keytrim_options *options,
                              keytrim_result **result, keytrim_error *error) {
    return keytrim_compare(self->file.data, self->file.size, self->other.data, self->other.size,
                           options, result, error);
}

static const float times[] = {0, 0.1F, 0.2F, 0.3F, 0.4F};
static const float values[] = {0, 0, 0, 1, 0, 0, 2.001F, 0, 0, 3, 0, 0, 3, 0, 0};
static const keytrim_track track = {
    .struct_size = sizeof track, .key_count = 5, .times = times, .values = values};

static keytrim_status trim_track(const scenario *self, const keytrim_options *options,
                                 keytrim_result **result, keytrim_error *error) {
    (void)self;
    return keytrim_trim_track(&track, 0.01, options, result, error);
}

static keytrim_status trim_rig(const scenario *self, const keytrim_options *options,
                               keytrim_result **result, keytrim_error *error) {
    static const uint32_t parents[] = {KEYTRIM_NO_NODE, 0};
    const keytrim_rig rig = {.struct_size = sizeof rig,
                             .node_count = 2,
                             .parents = parents,
                             .translations = values,
                             .point_count = 1,
                             .points = values,
                             .point_nodes = parents + 1};
    (void)self;
    return keytrim_trim_rig(&rig, &track, 1, options, result, error);
}

static keytrim_status trim_curves(const scenario *self, const keytrim_options *options,
                                  keytrim_result **result, keytrim_error *error) {
    static const float flat[5];
    const keytrim_curve curve = {.struct_size = sizeof curve,
                                 .key_count = 5,
                                 .times = times,
                                 .values = times,
                                 .in_slopes = flat,
                                 .out_slopes = flat};
    const keytrim_curve_clip clip = {
        .struct_size = sizeof clip, .curves = &curve, .curve_count = 1};
    (void)self;
    return keytrim_trim_curves(&clip, options, result, error);
}

/* Checks that a run ends cleanly, and frees its result. */
static keytrim_status play(const scenario *self, mishap *plan) {
    keytrim_options start;
    keytrim_options_init(&start, sizeof start);
    keytrim_options options = self->options;
    options.initialized = start.initialized;
    options.struct_size = sizeof options;
    options.planted = 0.25;
    options.allocator = (keytrim_allocator){allocate, release, plan};
    options.progress = progress;
    options.load_buffer = load;
    options.user = plan;
    keytrim_result *result = (keytrim_result *)plan;
    keytrim_error error;
    const keytrim_status status = self->call(self, &options, &result, &error);
    assert_int_equal(status, error.status);
    assert_int_equal(status == KEYTRIM_OK, result != NULL);
    assert_int_equal(status == KEYTRIM_OK, error.message[0] == '\0');
    keytrim_result_free(result);
    if (plan->live) {
        fail_msg("%s leaks after \"%s\"", self->name, error.message);
    }
    return status;
}

/* The same file with the knee under another name, which so goes unmatched. */
static kt_buffer renamed_glb(kt_arena *arena) {
    const kt_buffer file = sample_glb(arena, KEYS - 1);
    strstr(file.data + 20, "knee")[0] = 'K';
    return file;
}

static uint64_t lossless_bytes(kt_buffer file) {
    keytrim_result *result = NULL;
    assert_int_equal(keytrim_trim(file.data, file.size, NULL, &result, NULL), KEYTRIM_OK);
    const uint64_t bytes = keytrim_result_summary(result)->after->bytes;
    keytrim_result_free(result);
    return bytes;
}

static void for_each_scenario(kt_arena *arena, void (*check)(const scenario *, kt_buffer binary)) {
    static const char *const clips[] = {"*", "nothing"};
    static const keytrim_joint_rule joints[] = {{"knee", 0.0005, KEYTRIM_UNIT_METRES}};
    static const keytrim_curve_rule curves[] = {{NULL, 0.05, KEYTRIM_UNIT_SHARE}};
    static const keytrim_time_rule pins[] = {{"walk", 0.1}, {NULL, 9}};
    kt_buffer binary;
    const kt_buffer gltf = sample_gltf(arena, KEYS, &binary);
    const kt_buffer glb = sample_glb(arena, KEYS);
    const kt_buffer renamed = renamed_glb(arena);
    const kt_buffer unity = sample_unity(arena, KEYS);
    const keytrim_options curved = {.detail = true, .curve_rules = curves, .curve_rule_count = 1};
    keytrim_options steered = curved;
    steered.allow_unmatched = true;
    steered.max_error = 0.002;
    steered.clip_globs = clips;
    steered.joint_rules = joints;
    steered.time_rules = pins;
    steered.clip_glob_count = steered.time_rule_count = 2;
    steered.joint_rule_count = 1;
    keytrim_options rigged = steered;
    rigged.rig_data = renamed.data;
    rigged.rig_size = renamed.size;
    const scenario scenarios[] = {
        {"lossless", trim, .file = glb},
        {"an external buffer", trim, .file = gltf},
        {"a steered trim", trim, .file = glb, .options = rigged},
        {"meshopt", trim, .file = glb,
         .options = {.max_error = 0.002,
                     .meshopt = true,
                     .dedup = true,
                     .minimize = KEYTRIM_MINIMIZE_KEYS,
                     .constants = KEYTRIM_CONSTANTS_DROP}},
        {"packing", trim, .file = glb, .options = {.max_error = 0.002, .pack = KEYTRIM_PACK_YES}},
        {"an original", trim, .file = sample_glb(arena, KEYS - 1),
         .options = {.original_data = glb.data, .original_size = glb.size}},
        {"a second run", trim, .file = glb,
         .options = {.max_error = 0.002,
                     .spent = "{\"version\":1,\"world\":0.001,\"clips\":{\"walk\":0}}"}},
        {"threads", trim, .file = glb, .options = {.max_error = 0.002, .threads = 2}},
        {"lossless on threads", trim, .file = glb, .options = {.threads = 2}},
        {"a size limit", trim, .file = glb, .options = {.max_size = lossless_bytes(glb) - 100}},
        {"a glTF comparison", compare, glb, renamed, rigged},
        {"lossless Unity", trim, .file = unity},
        {"steered Unity", trim, .file = unity, .options = steered},
        {"a Unity comparison", compare, unity, sample_unity(arena, KEYS - 1), curved},
        {"a track", trim_track, .options = {.detail = true}},
        {"a rig", trim_rig, .options = steered},
        {"curves", trim_curves, .options = curved},
    };
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        check(&scenarios[i], binary);
    }
}

static void fail_each_allocation(const scenario *self, kt_buffer binary) {
    /* A search makes the same allocations in each of its trials, so a sample of them will do. */
    const size_t stride = self->options.max_size ? 11 : 1;
    for (size_t failing = 1;; failing += stride) {
        mishap plan = {.failing_allocation = failing, .binary = binary};
        const keytrim_status status = play(self, &plan);
        const bool failed = plan.allocations >= failing;
        if (status != (failed ? KEYTRIM_ERROR_MEMORY : KEYTRIM_OK)) {
            fail_msg("%s: status %d when allocation %zu fails", self->name, status, failing);
        }
        if (!failed) {
            assert_true(failing > 1);
            return;
        }
    }
}

static void any_allocation_may_fail(void **state) {
    for_each_scenario(((kt_job *)*state)->arena, fail_each_allocation);
}

static void cancel_at_each_call(const scenario *self, kt_buffer binary) {
    for (size_t cancelling = 1;; cancelling++) {
        mishap plan = {.cancelling_call = cancelling, .binary = binary};
        const keytrim_status status = play(self, &plan);
        const bool cancelled = plan.calls == cancelling;
        if (status != (cancelled ? KEYTRIM_ERROR_CANCELLED : KEYTRIM_OK)) {
            fail_msg("%s: status %d when call %zu cancels", self->name, status, cancelling);
        }
        if (!cancelled) {
            assert_true(cancelling > 2 && plan.done == 1);
            return;
        }
    }
}

static void any_progress_call_may_cancel(void **state) {
    for_each_scenario(((kt_job *)*state)->arena, cancel_at_each_call);
}

/* A copy that ends where the bytes do, so that sanitizers see any read past them. */
static kt_buffer prefix_of(kt_arena *arena, kt_buffer whole, size_t size) {
    return (kt_buffer){.data = kt_copy(arena, whole.data, size, 1), .size = size};
}

static keytrim_status play_cut(kt_arena *arena, const scenario *whole, size_t size,
                               kt_buffer binary) {
    scenario cut = *whole;
    kt_buffer *target = whole->call == compare ? &cut.other : &cut.file;
    *target = prefix_of(arena, *target, size);
    mishap plan = {.binary = binary};
    const keytrim_status status = play(&cut, &plan);
    kt_release(arena, target->data);
    return status;
}

static void a_cut_gltf_file_is_invalid(void **state) {
    kt_arena *arena = ((kt_job *)*state)->arena;
    kt_buffer binary;
    const kt_buffer glb = sample_glb(arena, 3);
    const scenario scenarios[] = {{"a cut GLB", trim, .file = glb},
                                  {"a cut second file", compare, glb, .other = glb},
                                  {"cut JSON", trim, .file = sample_gltf(arena, 3, &binary)}};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        for (size_t size = 0; size < scenarios[i].file.size; size++) {
            assert_int_equal(play_cut(arena, &scenarios[i], size, binary), KEYTRIM_ERROR_INVALID);
        }
    }
    for (size_t size = 0; size < binary.size; size++) {
        mishap plan = {.binary = prefix_of(arena, binary, size)};
        assert_int_equal(play(&scenarios[2], &plan), KEYTRIM_ERROR_INVALID);
    }
}

/* YAML has no end mark, so some prefixes are whole files. */
static void a_cut_unity_file_is_invalid_or_whole(void **state) {
    kt_arena *arena = ((kt_job *)*state)->arena;
    const kt_buffer unity = sample_unity(arena, 4);
    const scenario scenarios[] = {{"cut Unity text", trim, .file = unity},
                                  {"a cut second file", compare, unity, .other = unity}};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        for (size_t size = 0; size < unity.size; size++) {
            const keytrim_status status = play_cut(arena, &scenarios[i], size, (kt_buffer){0});
            assert_true(status == KEYTRIM_OK || status == KEYTRIM_ERROR_INVALID);
        }
    }
}

static keytrim_status report_on(keytrim_result *const *results, size_t count, mishap *plan) {
    const keytrim_report_options options = {.struct_size = sizeof options,
                                            .allocator = {allocate, release, plan},
                                            .file_count = count,
                                            .verbose = true,
                                            .html = true};
    keytrim_report *report = NULL;
    keytrim_status status = keytrim_report_create(&options, &report, NULL);
    for (size_t i = 0; status == KEYTRIM_OK && i < count; i++) {
        const keytrim_report_file file = {
            .struct_size = sizeof file, .index = i, .input = "in", .result = results[i]};
        status = keytrim_report_add(report, &file, NULL);
    }
    for (int kind = 0; status == KEYTRIM_OK && kind <= KEYTRIM_RENDER_HTML; kind++) {
        const char *text = NULL;
        status = keytrim_report_render(report, (keytrim_rendering)kind, &text, NULL, NULL);
    }
    keytrim_report_free(report);
    assert_int_equal(plan->live, 0);
    return status;
}

/* The inputs are freed first, since a result must not refer to them. */
static void any_allocation_of_a_report_may_fail(void **state) {
    kt_arena *arena = ((kt_job *)*state)->arena;
    const scenario scenarios[] = {
        {"glTF", trim, .file = sample_glb(arena, KEYS)},
        {"Unity", trim, .file = sample_unity(arena, KEYS)},
        {"glTF", compare, sample_glb(arena, KEYS), .other = renamed_glb(arena)},
        {.name = "a rig", .call = trim_rig}};
    keytrim_options options;
    keytrim_options_init(&options, sizeof options);
    options.detail = true;
    options.max_error = 0.002;
    keytrim_result *results[COUNT_OF(scenarios)];
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        assert_int_equal(scenarios[i].call(&scenarios[i], &options, &results[i], NULL), KEYTRIM_OK);
    }
    kt_arena_clear(arena);
    for (size_t failing = 1, failed = true; failed; failing++) {
        mishap plan = {.failing_allocation = failing};
        const keytrim_status status = report_on(results, COUNT_OF(scenarios), &plan);
        failed = plan.allocations >= failing;
        assert_int_equal(status, failed ? KEYTRIM_ERROR_MEMORY : KEYTRIM_OK);
    }
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        keytrim_result_free(results[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(any_allocation_may_fail),
        job_test(any_progress_call_may_cancel),
        job_test(a_cut_gltf_file_is_invalid),
        job_test(a_cut_unity_file_is_invalid_or_whole),
        job_test(any_allocation_of_a_report_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
