/* What package/api.js calls: the library, steered by options as the command line spells them.
 * Each call gets a new instance of the module, so nothing here is freed. */
#include "base/error.h"
#include "cli/io/path.h"
#include "cli/io/system.h"
#include "cli/options/config.h"
#include "cli/options/table.h"

/* Supplied by package/api.js. */
bool host_progress(void *user, double done);
const void *host_buffer(keytrim_source source, const char *path, size_t *size);
const void *host_rig(const char *name, size_t *size);
void host_output(const char *path, const void *data, size_t size); /* NULL for the main file */
void host_clip_file(const char *clip, const char *name, const void *data, size_t size);
void host_spent(const char *note); /* may be NULL */
void host_rendering(keytrim_rendering rendering, const char *text);
void host_failure(keytrim_status status, const char *message);

/* Any file of a call. Its data is NULL if there is none, and only an added one has a name. */
typedef keytrim_added_file file;

/* package/api.js writes these words in this order. */
typedef struct request {
    const char *const *arguments;
    size_t argument_count;
    file *files; /* in the order of keytrim_source */
    size_t file_count;
    const char *const *configs; /* texts of keytrim.json, up to a NULL */
    const char *path;           /* from their folder to the input */
    const char *split_clips;
    const char *spent;
} request;

void run(const request *call);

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

/* The parser asks, and package/api.js runs gltfpack itself. */
kt_trim_fn kt_system_gltfpack(void) {
    return NULL;
}

static const char *load_buffer(void *user, keytrim_source source, const char *path,
                               const void **data, size_t *size) {
    static const char *const absent[] = {
        [KEYTRIM_SOURCE_INPUT] = "it is not in options.buffers",
        [KEYTRIM_SOURCE_OTHER] = "it is not in options.otherBuffers",
        [KEYTRIM_SOURCE_RIG] = "it is not in options.rigBuffers",
        [KEYTRIM_SOURCE_ORIGINAL] = "it is not in options.buffers",
        [KEYTRIM_SOURCE_ADDED] = "it is not in that file's buffers, in options.addClips"};
    (void)user;
    *data = host_buffer(source, path, size);
    return *data ? NULL : absent[source < KEYTRIM_SOURCE_ADDED ? source : KEYTRIM_SOURCE_ADDED];
}

/* A prefab that is not in options.rigBuffers counts as not found, which many clips can bear. */
static const char *load_nested(void *user, const char *guid, keytrim_asset *asset) {
    (void)user;
    asset->data = host_buffer(KEYTRIM_SOURCE_RIG, guid, &asset->size);
    return NULL;
}

static keytrim_format format_of(file content) {
    return keytrim_detect(content.data, content.size);
}

/* Whether the rig is meant for a Unity input, even if it cannot serve. */
static bool has_prefab(const file *files) {
    const keytrim_format rig = format_of(files[KEYTRIM_SOURCE_RIG]);
    return files[KEYTRIM_SOURCE_RIG].data &&
           format_of(files[KEYTRIM_SOURCE_INPUT]) == KEYTRIM_FORMAT_UNITY &&
           (rig == KEYTRIM_FORMAT_UNITY || rig == KEYTRIM_FORMAT_UNKNOWN);
}

static keytrim_options options_of(const kt_command *command, const request *call) {
    keytrim_options options = command->options;
    options.progress = host_progress;
    options.load_buffer = load_buffer;
    options.rig_data = call->files[KEYTRIM_SOURCE_RIG].data;
    options.rig_size = call->files[KEYTRIM_SOURCE_RIG].size;
    options.original_data = call->files[KEYTRIM_SOURCE_ORIGINAL].data;
    options.original_size = call->files[KEYTRIM_SOURCE_ORIGINAL].size;
    options.added_files = call->files + KEYTRIM_SOURCE_ADDED;
    options.added_file_count = call->file_count - KEYTRIM_SOURCE_ADDED;
    options.split_clips = call->split_clips;
    options.spent = call->spent;
    return options;
}

/* The caller's own options must suit the input. A project's settings need not. */
static bool check_format(const kt_command *command, const request *call, keytrim_error *error) {
    const keytrim_format format = format_of(call->files[KEYTRIM_SOURCE_INPUT]);
    const keytrim_options options = options_of(command, call);
    const uint32_t formats = format == KEYTRIM_FORMAT_UNKNOWN ? 0 : 1U << format;
    return keytrim_options_check(&options, formats, error) == KEYTRIM_OK;
}

/* Lays the settings of `configs` under the command's own, and fetches any rig that they name. */
static bool configure(const request *call, kt_command *command, keytrim_error *error) {
    file *rig = &call->files[KEYTRIM_SOURCE_RIG];
    kt_config config = {.names = "config"};
    for (size_t i = 0; call->configs[i]; i++) {
        const char *text = call->configs[i];
        if (!kt_config_parse(text, strlen(text), ".", &config, error)) {
            return kt_fail_at(error, "config[%zu]", i);
        }
    }
    *command = *kt_config_apply(&config, command, call->path, kt_path_folder(call->path));
    command->options.allow_unmatched = config.count > 0;
    if (!command->rig || rig->data) {
        return true;
    }
    rig->data = host_rig(command->rig, &rig->size);
    if (!rig->data) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "rig %s: it is not in options.rigs", command->rig);
    }
    /* A project's prefab is for its Unity clips alone. */
    *rig = format_of(*rig) != KEYTRIM_FORMAT_UNITY || has_prefab(call->files) ? *rig : (file){0};
    return true;
}

static keytrim_status read_prefab(file prefab, keytrim_options *options, keytrim_error *error) {
    const keytrim_asset asset = {
        .struct_size = sizeof asset, .name = "the rig", .data = prefab.data, .size = prefab.size};
    keytrim_project *project = NULL;
    const keytrim_status status = keytrim_project_create(NULL, &project, error);
    options->project = project;
    options->find_rigs = false;
    return project ? keytrim_project_add(project, &asset, load_nested, NULL, error) : status;
}

static keytrim_status work(const kt_command *command, const request *call, keytrim_result **result,
                           keytrim_error *error) {
    const file input = call->files[KEYTRIM_SOURCE_INPUT];
    const file other = call->files[KEYTRIM_SOURCE_OTHER];
    keytrim_options options = options_of(command, call);
    if (has_prefab(call->files) &&
        read_prefab(call->files[KEYTRIM_SOURCE_RIG], &options, error) != KEYTRIM_OK) {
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

static bool describe(const kt_command *command, const keytrim_result *result,
                     keytrim_error *error) {
    const bool comparing = command->action == KT_ACTION_COMPARE;
    const keytrim_report_options options = {
        .struct_size = sizeof options,
        .mode = comparing ? KEYTRIM_MODE_COMPARE : KEYTRIM_MODE_WRITE,
        .file_count = 1,
        .html = command->report != NULL,
    };
    kt_texts notes = {0};
    kt_preset_notes(command, keytrim_result_summary(result), &notes);
    const keytrim_report_file entry = {
        .struct_size = sizeof entry,
        .input = command->inputs.items[0],
        .output = comparing ? command->inputs.items[1] : NULL,
        .result = result,
        .notes = notes.items,
        .note_count = notes.count,
    };
    keytrim_report *report = NULL;
    return keytrim_report_create(&options, &report, error) == KEYTRIM_OK &&
           keytrim_report_add(report, &entry, error) == KEYTRIM_OK &&
           render(report, KEYTRIM_RENDER_JSON, error) &&
           (!options.html || render(report, KEYTRIM_RENDER_HTML, error));
}

typedef struct attempt {
    const request *call;
    keytrim_result *result;
    keytrim_error error;
} attempt;

static bool answer(void *context) {
    attempt *a = context;
    const request *call = a->call;
    kt_command command;
    return kt_command_parse(call->arguments, call->argument_count, &command, &a->error) &&
           check_format(&command, call, &a->error) && configure(call, &command, &a->error) &&
           work(&command, call, &a->result, &a->error) == KEYTRIM_OK &&
           describe(&command, a->result, &a->error);
}

void run(const request *call) {
    attempt a = {.call = call};
    if (!kt_try(answer, &a, &a.error)) {
        host_failure(a.error.status, a.error.message);
        return;
    }
    const keytrim_result *result = a.result;
    host_output(NULL, keytrim_result_data(result), keytrim_result_size(result));
    host_spent(keytrim_result_spent(result));
    const keytrim_buffer *buffer = NULL;
    for (size_t i = 0; (buffer = keytrim_result_buffer(result, i)) != NULL; i++) {
        host_output(buffer->path, buffer->data, buffer->size);
    }
    const keytrim_clip_file *clip = NULL;
    for (size_t i = 0; (clip = keytrim_result_clip_file(result, i)) != NULL; i++) {
        host_clip_file(clip->clip, clip->name, clip->data, clip->size);
    }
}
