/* The public functions that collect a Unity project's prefabs and controllers. */
#include "api/project.h"

#include "api/call.h"
#include "unity/project.h"

keytrim_status keytrim_project_create(const keytrim_allocator *allocator, keytrim_project **project,
                                      keytrim_error *error) {
    keytrim_error cause = {.status = KEYTRIM_OK};
    if (!project) {
        kt_error_set(&cause, KEYTRIM_ERROR_ARGUMENT, "project: is NULL");
    } else if ((*project = kt_project_make(allocator)) == NULL) {
        (void)kt_fail_memory(&cause);
    }
    return kt_error_return(&cause, error);
}

static bool read_asset(const keytrim_asset *given, keytrim_asset *asset, kt_guid *guid,
                       keytrim_error *error) {
    if (!kt_struct_read(asset, sizeof *asset, given, "asset", error)) {
        return false;
    }
    if (asset->guid && !kt_guid_read(asset->guid, strlen(asset->guid), guid)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "asset: a GUID is 32 hexadecimal digits");
    }
    return (asset->data ? asset->name : asset->guid) ||
           kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "asset: needs data and a name, or else a GUID");
}

keytrim_status keytrim_project_add(keytrim_project *project, const keytrim_asset *asset,
                                   keytrim_load_asset_fn load, void *user, keytrim_error *error) {
    keytrim_error cause = {.status = KEYTRIM_OK};
    keytrim_asset own = {0};
    kt_guid guid = {0};
    if (!project) {
        kt_error_set(&cause, KEYTRIM_ERROR_ARGUMENT, "project: is NULL");
    } else if (read_asset(asset, &own, &guid, &cause)) {
        (void)kt_project_add(project, &own, &guid, load, user, &cause);
    }
    return kt_error_return(&cause, error);
}

void keytrim_project_free(keytrim_project *project) {
    if (project) {
        kt_arena_clear(&project->arena);
    }
}

static bool read_lone_prefab(kt_job *job, const keytrim_options *options, kt_rig_source *source) {
    keytrim_project *project = kt_project_make(&job->arena->allocator);
    if (!project) {
        return kt_fail_memory(job->error);
    }
    const keytrim_asset asset = {
        .name = kt_rig_name(options), .data = options->rig_data, .size = options->rig_size};
    const bool read = kt_project_add(project, &asset, &(kt_guid){0}, NULL, NULL, job->error);
    kt_arena_adopt(job->arena, &project->arena);
    *source = (kt_rig_source){.project = project};
    return read;
}

bool kt_rig_source_open(kt_job *job, const keytrim_options *options, kt_rig_source *source) {
    *source = (kt_rig_source){options->project, options->find_rigs, options->guid};
    kt_guid guid;
    if (options->guid && !kt_guid_read(options->guid, strlen(options->guid), &guid)) {
        return kt_fail(job->error, KEYTRIM_ERROR_ARGUMENT,
                       "options: a GUID is 32 hexadecimal digits");
    }
    if (options->project) {
        return !options->project->out_of_memory || kt_fail_memory(job->error);
    }
    const keytrim_format format = keytrim_detect(options->rig_data, options->rig_size);
    return !options->rig_data || format == KEYTRIM_FORMAT_GLB || format == KEYTRIM_FORMAT_GLTF ||
           read_lone_prefab(job, options, source);
}
