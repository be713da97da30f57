/* Prefabs and controllers through to a clip's rigs. The input is several files, each from a line
 * "%YAML" on, whose GUIDs are 31 zeros and their index. A rig that is found must be a sound
 * hierarchy, in which each path leads to its node. One allocation is also made to fail. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "unity/find_rigs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The last GUID is the clip's, and the one before it a model's. */
enum { FILES = 8, DIGITS = 32 };

static const char *const paths[] = {"Arm/Hand", "", "Arm"};
enum { ROOT_PATH = 1 };
enum { PATHS = sizeof paths / sizeof *paths };

typedef struct files {
    keytrim_asset assets[FILES];
    char guids[FILES][DIGITS + 1];
    size_t count;
} files;

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

static void split(const uint8_t *data, size_t size, files *all) {
    for (size_t i = 0; i < FILES; i++) {
        memset(all->guids[i], '0', DIGITS);
        all->guids[i][DIGITS - 1] = (char)('0' + i);
    }
    for (size_t start = 0, end = 1; start < size && all->count < FILES - 2; end++) {
        if (end == size || (size - end >= 5 && memcmp(data + end, "%YAML", 5) == 0)) {
            all->assets[all->count] = (keytrim_asset){
                sizeof(keytrim_asset), "file", all->guids[all->count], data + start, end - start};
            all->count++;
            start = end;
        }
    }
}

static const char *load(void *user, const char *guid, keytrim_asset *asset) {
    const files *all = user;
    for (size_t i = 0; i < all->count; i++) {
        if (strcmp(guid, all->guids[i]) == 0) {
            *asset = all->assets[i];
        }
    }
    asset->name = strcmp(guid, all->guids[FILES - 2]) != 0 ? asset->name : "model";
    return NULL;
}

static void check_rig(const kt_bound_rig *rig) {
    for (uint32_t i = 0; i < rig->node_count; i++) {
        const kt_node *node = &rig->nodes[i];
        require(node->name && (i ? node->parent < i : node->parent == KT_NO_NODE));
        for (int c = 0; c < 3; c++) {
            require(isfinite(node->translation[c]) && isfinite(node->scale[c]) &&
                    fabsf(node->rotation[c]) <= 1);
        }
    }
    for (size_t i = 0; i < PATHS; i++) {
        size_t rest = rig->curve_nodes[i] == KT_NO_NODE ? 0 : strlen(paths[i]);
        for (uint32_t at = rig->curve_nodes[i];
             at != KT_NO_NODE && at != rig->curve_nodes[ROOT_PATH]; at = rig->nodes[at].parent) {
            const size_t length = strlen(rig->nodes[at].name);
            require(length <= rest &&
                    memcmp(paths[i] + rest - length, rig->nodes[at].name, length) == 0);
            rest -= length + (length < rest);
        }
        require(!rest);
    }
}

static void find(kt_job *job, const kt_rig_source *source) {
    /* The clip places the hand, and only turns the others. */
    static const kt_unity_section sections[] = {{.kind = KEYTRIM_CURVE_POSITION},
                                                {.kind = KEYTRIM_CURVE_QUATERNION}};
    kt_unity_curve curves[PATHS];
    const kt_unity_curve *listed[PATHS];
    for (size_t i = 0; i < PATHS; i++) {
        curves[i] = (kt_unity_curve){.section = &sections[i > 0], .path = paths[i]};
        listed[i] = &curves[i];
    }
    const kt_found_rigs found = kt_find_rigs(job, source, "Take", listed, PATHS);
    require(!found.count != !found.reason);
    for (size_t i = 0; i < found.count; i++) {
        check_rig(&found.rigs[i]);
    }
}

typedef struct search {
    kt_job job;
    kt_rig_source source;
} search;

static void find_both_ways(void *context) {
    search *self = context;
    find(&self->job, &self->source);
    self->source.search = true;
    find(&self->job, &self->source);
}

/* False if memory ran out. */
static bool use(files *all, const keytrim_allocator *allocator) {
    keytrim_project *project = NULL;
    keytrim_error error;
    keytrim_status status = keytrim_project_create(allocator, &project, &error);
    for (size_t i = 0; status != KEYTRIM_ERROR_MEMORY && i < all->count; i++) {
        status = keytrim_project_add(project, &all->assets[i], load, all, &error);
    }
    kt_arena arena = kt_arena_make(allocator);
    search self = {{.arena = &arena, .error = &error}, {.project = project}};
    require(kt_guid_read(all->guids[FILES - 1], DIGITS, &self.source.guid));
    const bool fine =
        status != KEYTRIM_ERROR_MEMORY && kt_guard(find_both_ways, &self) == KEYTRIM_OK;
    kt_arena_clear(&arena);
    keytrim_project_free(project);
    return fine;
}

/* `user` counts down the allocations, and the one that reaches 0 fails. */
static void *allocate(void *user, size_t size) {
    return --*(int64_t *)user == 0 ? NULL : malloc(size);
}

static void release(void *user, void *block) {
    (void)user;
    free(block);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    files all = {0};
    split(data, size, &all);
    require(use(&all, NULL));
    int64_t countdown = (int64_t)(kt_hash(0, data, size) % 256) + 1;
    require(use(&all, &(keytrim_allocator){allocate, release, &countdown}) || countdown <= 0);
    return 0;
}
