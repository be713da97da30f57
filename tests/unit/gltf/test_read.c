#include "support/unit.h"

#include <string.h>

#include "gltf/gltf.h"

/* Two key times, two translations, then two vertices with their joints and weights. */
static const float numbers[] = {0, 1, 1, 2, 3, 4, 5, 6, 0, 1, 2, 0,
                                1, 9, 0, 0, 1, 3, 0, 0, 2, 2, 0, 0};

static const char document[] =
    "{'asset':{'version':'2.0'},'buffers':[{'uri':'a%20b','byteLength':96}],"
    "'bufferViews':[{'buffer':0,'byteLength':96}],"
    "'accessors':[{'bufferView':0,'componentType':5126,'type':'SCALAR','count':2},"
    "{'bufferView':0,'byteOffset':8,'componentType':5126,'type':'VEC3','count':2},"
    "{'bufferView':0,'byteOffset':32,'componentType':5126,'type':'VEC4','count':2},"
    "{'bufferView':0,'byteOffset':64,'componentType':5126,'type':'VEC4','count':2}],"
    "'meshes':[{'primitives':[{'attributes':{'POSITION':1,'JOINTS_0':2,'WEIGHTS_0':3}}]}],"
    "'skins':[{'joints':[0,1]}],"
    "'nodes':[{'name':'hips','children':[1]},{'camera':0},{'mesh':0,'skin':0},{'mesh':0}],"
    "'animations':[{'samplers':[{'input':0,'output':1,'interpolation':'STEP'}],'channels':["
    "{'sampler':0,'target':{'path':'pointer','extensions':"
    "{'KHR_animation_pointer':{'pointer':'/nodes/1/scale'}}}},"
    "{'sampler':0,'target':{'path':'pointer','extensions':"
    "{'KHR_animation_pointer':{'pointer':'/nodes/9/scale'}}}}]}]}";

static const char *load(void *user, keytrim_source source, const char *path, const void **data,
                        size_t *size) {
    (void)user;
    assert_int_equal(source, KEYTRIM_SOURCE_RIG);
    assert_string_equal(path, "a b");
    *data = numbers;
    *size = sizeof numbers;
    return NULL;
}

static kt_scene read_document(kt_job *job, bool all_meshes) {
    char *text = kt_copy_text(job->arena, document, strlen(document));
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    const kt_gltf_source source = {.data = text,
                                   .size = strlen(text),
                                   .role = KEYTRIM_SOURCE_RIG,
                                   .options = &(keytrim_options){.load_buffer = load},
                                   .all_meshes = all_meshes};
    kt_gltf_content content;
    assert_true(kt_gltf_read(job, &source, &content));
    return content.scene;
}

static void tracks_point_into_the_input(void **state) {
    const kt_scene content = read_document(*state, false);
    const kt_track *tracks = content.clips[0].tracks;
    assert_string_equal(content.clips[0].name, "#0");
    assert_ptr_equal(tracks[0].times, numbers);
    assert_ptr_equal(tracks[0].values, numbers + 2);
    assert_ptr_equal(tracks[1].stored, numbers + 2);
    assert_int_equal(tracks[0].interpolation, KT_STEP);
    assert_int_equal(tracks[0].key_size, 12);
    assert_int_equal(tracks[0].sharers, 1);
}

static void a_pointer_poses_only_a_node_that_exists(void **state) {
    const kt_track *tracks = read_document(*state, false).clips[0].tracks;
    assert_int_equal(tracks[0].node, 1);
    assert_int_equal(tracks[0].path, KT_PATH_SCALE);
    assert_null(tracks[0].name);
    assert_int_equal(tracks[1].node, KT_NO_NODE);
    assert_int_equal(tracks[1].path, KT_PATH_PROPERTY);
    assert_string_equal(tracks[1].name, "/nodes/9/scale");
}

static void nodes_get_names_parents_and_kinds(void **state) {
    const kt_node *nodes = read_document(*state, false).rig.nodes;
    assert_string_equal(nodes[0].name, "hips");
    assert_string_equal(nodes[1].name, "#1");
    assert_int_equal(nodes[0].parent, KT_NO_NODE);
    assert_int_equal(nodes[1].parent, 0);
    assert_int_equal(nodes[1].kind, KT_NODE_FAR_SIGHTED);
}

static void weights_sum_to_one_over_the_joints_that_exist(void **state) {
    const kt_mesh *mesh = read_document(*state, false).rig.meshes;
    assert_int_equal(mesh->influence_count, 4);
    assert_memory_equal(mesh->weights, ((float[]){0.25F, 0.75F, 0, 0, 1, 0, 0, 0}),
                        8 * sizeof(float));
    assert_memory_equal(mesh->joints, ((uint16_t[]){0, 1, 0, 0, 1, 0, 0, 0}), 8 * sizeof(uint16_t));
}

static void meshes_at_rest_are_read_only_when_asked(void **state) {
    assert_int_equal(read_document(*state, false).rig.surface_count, 1);
    const kt_rig rig = read_document(*state, true).rig;
    assert_int_equal(rig.surface_count, 2);
    assert_true(rig.surfaces[0].skinned);
    assert_false(rig.surfaces[1].skinned);
    assert_int_equal(rig.surfaces[1].joints[0], 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(tracks_point_into_the_input),
        job_test(a_pointer_poses_only_a_node_that_exists),
        job_test(nodes_get_names_parents_and_kinds),
        job_test(weights_sum_to_one_over_the_joints_that_exist),
        job_test(meshes_at_rest_are_read_only_when_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
