/* The public functions that collect a Unity project's prefabs and controllers. */
#include "api/project.h"

#include "api/call.h"
#include "unity/project.h"

typedef struct creation {
    kt_arena first;
    kt_arena *arena; /* `first`, until it lies in a block of its own */
    keytrim_project *project;
} creation;

static bool create(void *context) {
    creation *self = context;
    self->arena = kt_alloc(&self->first, 1, sizeof *self->arena);
    *self->arena = self->first;
    self->project = kt_project_make(self->arena);
    return true;
}

keytrim_status keytrim_project_create(const keytrim_allocator *allocator, keytrim_project **project,
                                      keytrim_error *error) {
    keytrim_error cause = {.status = KEYTRIM_OK};
    creation self = {kt_arena_make(allocator), .arena = &self.first};
    if (!project) {
        kt_error_set(&cause, KEYTRIM_ERROR_ARGUMENT, "project: is NULL");
    } else {
        if (!kt_try(create, &self, &cause)) {
            kt_arena_clear(self.arena);
        }
        *project = self.project;
    }
    return kt_error_return(&cause, error);
}

typedef struct addition {
    keytrim_project *project;
    const keytrim_asset *asset;
    keytrim_load_asset_fn load;
    void *user;
    keytrim_error cause;
} addition;

static kt_guid read_guid(const char *text, const char *place, keytrim_error *error) {
    kt_guid guid = {0};
    if (text && !kt_guid_read(text, strlen(text), &guid)) {
        kt_refuse(error, KEYTRIM_ERROR_ARGUMENT, "%s: a GUID is 32 hexadecimal digits", place);
    }
    return guid;
}

static bool add(void *context) {
    addition *self = context;
    const keytrim_asset *asset = self->asset;
    if (!self->project) {
        return kt_fail(&self->cause, KEYTRIM_ERROR_ARGUMENT, "project: is NULL");
    }
    kt_check_struct(&(kt_job){.error = &self->cause}, asset, sizeof *asset, "asset");
    const kt_guid guid = read_guid(asset->guid, "asset", &self->cause);
    return (asset->data ? asset->name : asset->guid)
               ? kt_project_add(self->project, asset, &guid, self->load, self->user, &self->cause)
               : kt_fail(&self->cause, KEYTRIM_ERROR_ARGUMENT,
                         "asset: needs data and a name, or else a GUID");
}

keytrim_status keytrim_project_add(keytrim_project *project, const keytrim_asset *asset,
                                   keytrim_load_asset_fn load, void *user, keytrim_error *error) {
    addition self = {project, asset, load, user, {.status = KEYTRIM_OK}};
    (void)kt_try(add, &self, &self.cause);
    return kt_error_return(&self.cause, error);
}

void keytrim_project_free(keytrim_project *project) {
    if (project) {
        kt_arena_clear(project->arena);
    }
}

kt_rig_source kt_rig_source_open(kt_job *job, const keytrim_options *options) {
    const kt_guid guid = read_guid(options->guid, "options", job->error);
    if (options->project && options->project->out_of_memory) {
        kt_unwind(KEYTRIM_ERROR_MEMORY);
    }
    const keytrim_format format = keytrim_detect(options->rig_data, options->rig_size);
    if (options->project || !options->rig_data || format == KEYTRIM_FORMAT_GLB ||
        format == KEYTRIM_FORMAT_GLTF) {
        return (kt_rig_source){options->project, options->find_rigs, guid};
    }
    keytrim_project *project = kt_project_make(job->arena);
    const keytrim_asset asset = {
        .name = kt_rig_name(options), .data = options->rig_data, .size = options->rig_size};
    kt_require(job, kt_project_add(project, &asset, &(kt_guid){0}, NULL, NULL, job->error));
    return (kt_rig_source){.project = project};
}
