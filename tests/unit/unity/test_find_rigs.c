/* The project's contract with its caller, and the rest poses that a clip is handed. */
#include <stdlib.h>
#include <string.h>

#include "api/project.h"
#include "support/unit.h"

#define HEADER "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
#define GUID "0123456789abcdef0123456789abcdef"

/* A GameObject, and its Transform with the file ID `id`. */
#define NODE(kind, id, father, name, scale, more)                                                  \
    "--- !u!1 &" #id "00\nGameObject:\n  m_Name: " name "\n--- !u!" #kind " &" #id                 \
    "\nTransform:\n  m_GameObject: {fileID: " #id "00}\n  m_Father: {fileID: " #father "}\n"       \
    "  m_LocalRotation: {x: 0, y: 0, z: 0, w: 2}\n  m_LocalPosition: {x: 0, y: 0, z: " #id "}\n"   \
    "  m_LocalScale: {x: " #scale ", y: " #scale ", z: " #scale "}\n" more

#define RECT(low, high, position, size)                                                            \
    "  m_AnchorMin: " low "\n  m_AnchorMax: " high "\n  m_AnchoredPosition: " position             \
    "\n  m_SizeDelta: " size "\n  m_Pivot: {x: 0.5, y: 0.5}\n"

/* clang-format off */
static const char panel[] = HEADER
    NODE(224, 1, 0, "Canvas", 0, RECT("{x: 0, y: 0}", "{x: 0, y: 0}", "{x: 0, y: 0}", "{x: 200, y: 100}"))
    NODE(224, 2, 1, "Half", 1, RECT("{x: 0.5, y: 0}", "{x: 1, y: 1}", "{x: 0, y: 0}", "{x: 0, y: 0}"))
    NODE(224, 3, 2, "Corner", 1, RECT("{x: 1, y: 1}", "{x: 1, y: 1}", "{x: -5, y: -8}", "{x: 9, y: 9}"));

static const char wide_panel[] = HEADER
    "--- !u!1001 &64\nPrefabInstance:\n  m_Modification:\n    m_Modifications:\n"
    "    - target: {fileID: 1, guid: " GUID ", type: 3}\n"
    "      propertyPath: m_SizeDelta.x\n      value: 400\n"
    "  m_SourcePrefab: {fileID: 100100000, guid: " GUID ", type: 3}\n";

static const char namesakes[] = HEADER
    NODE(4, 1, 0, "Root", 1, "  m_Children:\n  - {fileID: 3}\n  - {fileID: 2}\n")
    NODE(4, 2, 1, "Twin", 1, "")
    NODE(4, 3, 1, "Twin", 1, "")
    NODE(4, 4, 2, "Below", 1, "");
/* clang-format on */

static const char *const corner[] = {"Half/Corner"};

static const char *load_panel(void *user, const char *guid, keytrim_asset *asset) {
    assert_string_equal(guid, GUID);
    ++*(int *)user;
    asset->name = "Panel";
    asset->data = panel;
    asset->size = strlen(panel);
    return NULL;
}

static keytrim_asset asset_of(const char *name, const char *text) {
    return (keytrim_asset){sizeof(keytrim_asset), name, NULL, text, strlen(text)};
}

/* Finds the rigs of a clip that turns the objects at up to four paths. */
static kt_found_rigs rigs_of(kt_job *job, const kt_rig_source *source, const char *const *paths,
                             size_t count) {
    static const kt_unity_section turns = {.kind = KEYTRIM_CURVE_QUATERNION};
    kt_unity_curve curves[4];
    const kt_unity_curve *listed[4];
    for (size_t i = 0; i < count; i++) {
        curves[i] = (kt_unity_curve){.section = &turns, .path = paths[i]};
        listed[i] = &curves[i];
    }
    return kt_find_rigs(job, source, "Take", listed, count);
}

static kt_bound_rig only_rig(kt_job *job, const char *text, const char *const *paths,
                             size_t count) {
    const keytrim_options options = {.rig_data = text, .rig_size = strlen(text)};
    kt_rig_source source = kt_rig_source_open(job, &options);
    const kt_found_rigs found = rigs_of(job, &source, paths, count);
    assert_int_equal(found.count, 1);
    return found.rigs[0];
}

static void anchors_place_a_rect_transform_and_a_hidden_canvas_has_scale_1(void **state) {
    const kt_bound_rig rig = only_rig(*state, panel, corner, 1);
    assert_int_equal(rig.curve_nodes[0], 2);
    assert_memory_equal(rig.nodes[0].scale, ((float[]){1, 1, 1}), 3 * sizeof(float));
    assert_memory_equal(rig.nodes[0].rotation, ((float[]){0, 0, 0, 1}), 4 * sizeof(float));
    assert_memory_equal(rig.nodes[1].translation, ((float[]){50, 0, 2}), 3 * sizeof(float));
    assert_memory_equal(rig.nodes[2].translation, ((float[]){45, 42, 3}), 3 * sizeof(float));
}

static void a_path_means_the_first_child_that_it_leads_through(void **state) {
    static const char *const paths[] = {"Twin", "Twin/Below", "", "Twin"};
    const kt_bound_rig rig = only_rig(*state, namesakes, paths, COUNT_OF(paths));
    static const float ids[] = {3, 4, 1, 3};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_true(rig.nodes[rig.curve_nodes[i]].translation[2] == ids[i]);
    }
}

/* Adds the variant twice and then its base, and finds the rigs of a clip. */
static keytrim_status use_project(kt_job *job, const keytrim_allocator *allocator, int *loads) {
    const keytrim_asset assets[] = {
        asset_of("Wide", wide_panel),
        asset_of("Copy", wide_panel),
        {.struct_size = sizeof *assets, .guid = "0123456789ABCDEF0123456789ABCDEF"}};
    keytrim_project *project = NULL;
    keytrim_status status = keytrim_project_create(allocator, &project, NULL);
    for (size_t i = 0; status == KEYTRIM_OK && i < COUNT_OF(assets); i++) {
        status = keytrim_project_add(project, &assets[i], load_panel, loads, NULL);
    }
    if (status == KEYTRIM_OK) {
        const kt_found_rigs found =
            rigs_of(job, &(kt_rig_source){project, .search = true}, corner, 1);
        assert_int_equal(found.count, 2);
        assert_string_equal(found.rigs[0].name, "Wide");
        assert_true(found.rigs[0].nodes[2].translation[0] == 95);
        assert_true(found.rigs[1].nodes[2].translation[0] == 45);
    }
    keytrim_project_free(project);
    return status;
}

static void an_asset_is_asked_for_once(void **state) {
    int loads = 0;
    assert_int_equal(use_project(*state, NULL, &loads), KEYTRIM_OK);
    assert_int_equal(loads, 1);
}

typedef struct budget {
    int countdown; /* the allocation that brings it to 0 fails */
    int live;
} budget;

static void *allocate(void *user, size_t size) {
    budget *left = user;
    left->live += --left->countdown != 0;
    return left->countdown ? malloc(size) : NULL;
}

static void release(void *user, void *block) {
    ((budget *)user)->live--;
    free(block);
}

static void any_allocation_may_fail(void **state) {
    budget left = {0};
    for (int failing = 1; left.countdown <= 0; failing++) {
        int loads = 0;
        left = (budget){.countdown = failing};
        const keytrim_status status =
            use_project(*state, &(keytrim_allocator){allocate, release, &left}, &loads);
        assert_int_equal(status, left.countdown > 0 ? KEYTRIM_OK : KEYTRIM_ERROR_MEMORY);
        assert_int_equal(left.live, 0);
    }
}

static const char *refuse(void *user, const char *guid, keytrim_asset *asset) {
    (void)user;
    (void)guid;
    asset->name = "Panel";
    return "it is locked";
}

static void a_failure_names_its_file_and_leaves_the_project_usable(void **state) {
    (void)state;
    keytrim_project *project = NULL;
    keytrim_error error;
    assert_int_equal(keytrim_project_create(NULL, &project, &error), KEYTRIM_OK);
    keytrim_asset asset = asset_of("Wide", wide_panel);
    assert_int_equal(keytrim_project_add(project, &asset, refuse, NULL, &error), KEYTRIM_ERROR_IO);
    assert_string_equal(error.message, "Wide nests Panel: it is locked");
    asset = asset_of("Twins", namesakes);
    assert_int_equal(keytrim_project_add(project, &asset, NULL, NULL, &error), KEYTRIM_OK);
    asset.guid = "0123";
    assert_int_equal(keytrim_project_add(project, &asset, NULL, NULL, NULL),
                     KEYTRIM_ERROR_ARGUMENT);
    assert_int_equal(keytrim_project_add(project, NULL, NULL, NULL, NULL), KEYTRIM_ERROR_ARGUMENT);
    keytrim_project_free(project);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(anchors_place_a_rect_transform_and_a_hidden_canvas_has_scale_1),
        job_test(a_path_means_the_first_child_that_it_leads_through),
        job_test(an_asset_is_asked_for_once),
        job_test(any_allocation_may_fail),
        cmocka_unit_test(a_failure_names_its_file_and_leaves_the_project_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
