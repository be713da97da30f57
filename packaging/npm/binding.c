/* What package/api.js calls: the library, steered by options as the command line spells them.
 * Each call gets a new instance of the module, so nothing here is freed. */
#include "base/error.h"
#include "cli/io/files.h"
#include "cli/io/path.h"
#include "cli/io/system.h"
#include "cli/options/config.h"
#include "cli/options/presets.h"
#include "cli/options/table.h"

/* Supplied by package/api.js. */
bool host_progress(void *user, double done);
const void *host_buffer(keytrim_source source, const char *path, size_t *size);
const void *host_rig(const char *name, size_t *size);
void host_output(const char *path, const void *data, size_t size); /* NULL for the main file */
void host_rendering(keytrim_rendering rendering, const char *text);
void host_failure(keytrim_status status, const char *message);

typedef struct bytes {
    const void *data; /* NULL if there is no such file */
    size_t size;
} bytes;

/* `files` are in the order of keytrim_source. `configs` are texts of keytrim.json, up to a NULL,
 * and `path` leads from their folder to the input. */
void run(const char *const *arguments, size_t count, bytes *files, const char *const *configs,
         const char *path);

/* 0 if the module has no such option, 1 for a switch, and 2 for one that takes a value. */
int option_kind(const char *flag);

int option_kind(const char *flag) {
    const kt_option *option = kt_option_find(flag, strlen(flag));
    return option && option->traits & KT_SETTING ? 1 + (option->form != NULL) : 0;
}

/* Paths here are only matched, and always have slashes. */
bool kt_system_windows_paths(void) {
    return false;
}

static const char *load_buffer(void *user, keytrim_source source, const char *path,
                               const void **data, size_t *size) {
    static const char *const absent[] = {"it is not in options.buffers",
                                         "it is not in options.otherBuffers",
                                         "it is not in options.rigBuffers"};
    (void)user;
    *data = host_buffer(source, path, size);
    return *data ? NULL : absent[source];
}

/* A prefab that is not in options.rigBuffers counts as not found, which many clips can bear. */
static const char *load_nested(void *user, const char *guid, keytrim_asset *asset) {
    (void)user;
    asset->data = host_buffer(KEYTRIM_SOURCE_RIG, guid, &asset->size);
    return NULL;
}

static keytrim_format format_of(bytes file) {
    return keytrim_detect(file.data, file.size);
}

/* Whether the rig is meant for a Unity input, even if it cannot serve. */
static bool has_prefab(const bytes *files) {
    const keytrim_format rig = format_of(files[KEYTRIM_SOURCE_RIG]);
    return files[KEYTRIM_SOURCE_RIG].data &&
           format_of(files[KEYTRIM_SOURCE_INPUT]) == KEYTRIM_FORMAT_UNITY &&
           (rig == KEYTRIM_FORMAT_UNITY || rig == KEYTRIM_FORMAT_UNKNOWN);
}

static bool check_format(const kt_command *command, const bytes *files, keytrim_error *error) {
    const keytrim_format format = format_of(files[KEYTRIM_SOURCE_INPUT]);
    const bool unity = format == KEYTRIM_FORMAT_UNITY;
    const char *flag = unity ? command->gltf_flag : command->unity_flag;
    if (unity && !flag && command->rig_flag && !has_prefab(files) && !command->options.find_rigs) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "%s does not apply to Unity files without a rig: give a prefab as rig, or "
                       "set findRigs",
                       command->rig_flag);
    }
    return !flag || format == KEYTRIM_FORMAT_UNKNOWN ||
           kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "%s does not apply to %s files", flag,
                   unity ? "Unity" : "glTF");
}

/* Lays the settings of `configs` under the command's own, and fetches any rig that they name. */
static bool configure(kt_arena *arena, const char *const *configs, const char *path,
                      kt_command *command, bytes *files, keytrim_error *error) {
    bytes *rig = &files[KEYTRIM_SOURCE_RIG];
    kt_config config = {.names = "config"};
    for (size_t i = 0; configs[i]; i++) {
        if (!kt_config_parse(arena, configs[i], strlen(configs[i]), ".", &config, error)) {
            return kt_fail_at(error, "config[%zu]", i);
        }
    }
    const char *folder = kt_path_folder(arena, path);
    const kt_command *own = kt_config_apply(arena, &config, command, path, folder, error);
    if (!own) {
        return false;
    }
    *command = *own;
    command->options.allow_unmatched = config.layer_count > 0;
    if (!command->rig || rig->data) {
        return true;
    }
    rig->data = host_rig(command->rig, &rig->size);
    if (!rig->data) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "rig %s: it is not in options.rigs", command->rig);
    }
    /* A project's prefab is for its Unity clips alone. */
    *rig = format_of(*rig) != KEYTRIM_FORMAT_UNITY || has_prefab(files) ? *rig : (bytes){0};
    return true;
}

static keytrim_status read_prefab(bytes prefab, keytrim_options *options, keytrim_error *error) {
    const keytrim_asset asset = {
        .struct_size = sizeof asset, .name = "the rig", .data = prefab.data, .size = prefab.size};
    keytrim_project *project = NULL;
    const keytrim_status status = keytrim_project_create(NULL, &project, error);
    options->project = project;
    options->find_rigs = false;
    return project ? keytrim_project_add(project, &asset, load_nested, NULL, error) : status;
}

static keytrim_status call(const kt_command *command, const bytes *files, keytrim_result **result,
                           keytrim_error *error) {
    const bytes input = files[KEYTRIM_SOURCE_INPUT];
    const bytes other = files[KEYTRIM_SOURCE_OTHER];
    const bytes rig = files[KEYTRIM_SOURCE_RIG];
    keytrim_options options = command->options;
    options.progress = host_progress;
    options.load_buffer = load_buffer;
    options.rig_data = rig.data;
    options.rig_size = rig.size;
    if (has_prefab(files) && read_prefab(rig, &options, error) != KEYTRIM_OK) {
        return error->status;
    }
    if (command->action == KT_ACTION_COMPARE) {
        return keytrim_compare(input.data, input.size, other.data, other.size, &options, result,
                               error);
    }
    return keytrim_trim(input.data, input.size, &options, result, error);
}

static bool render(keytrim_report *report, keytrim_rendering rendering, keytrim_error *error) {
    const char *text = NULL;
    if (keytrim_report_render(report, rendering, &text, NULL, error) != KEYTRIM_OK) {
        return false;
    }
    host_rendering(rendering, text);
    return true;
}

static bool describe(kt_arena *arena, const kt_command *command, const keytrim_result *result,
                     keytrim_error *error) {
    const bool comparing = command->action == KT_ACTION_COMPARE;
    const keytrim_report_options options = {
        .struct_size = sizeof options,
        .mode = comparing ? KEYTRIM_MODE_COMPARE : KEYTRIM_MODE_WRITE,
        .file_count = 1,
        .html = command->report != NULL,
    };
    kt_texts notes = {0};
    if (!kt_preset_notes(arena, command, &notes)) {
        return kt_fail_memory(error);
    }
    const keytrim_report_file file = {
        .struct_size = sizeof file,
        .input = command->inputs.items[0],
        .output = comparing ? command->inputs.items[1] : NULL,
        .result = result,
        .notes = notes.items,
        .note_count = notes.count,
    };
    keytrim_report *report = NULL;
    return keytrim_report_create(&options, &report, error) == KEYTRIM_OK &&
           keytrim_report_add(report, &file, error) == KEYTRIM_OK &&
           render(report, KEYTRIM_RENDER_JSON, error) &&
           (!options.html || render(report, KEYTRIM_RENDER_HTML, error));
}

void run(const char *const *arguments, size_t count, bytes *files, const char *const *configs,
         const char *path) {
    kt_arena arena = {0};
    kt_command command;
    keytrim_result *result = NULL;
    keytrim_error error;
    if (!kt_command_parse(&arena, arguments, count, &command, &error) ||
        !configure(&arena, configs, path, &command, files, &error) ||
        !check_format(&command, files, &error) ||
        call(&command, files, &result, &error) != KEYTRIM_OK ||
        !describe(&arena, &command, result, &error)) {
        host_failure(error.status, error.message);
        return;
    }
    host_output(NULL, keytrim_result_data(result), keytrim_result_size(result));
    const keytrim_buffer *buffer = NULL;
    for (size_t i = 0; (buffer = keytrim_result_buffer(result, i)) != NULL; i++) {
        host_output(buffer->path, buffer->data, buffer->size);
    }
}
