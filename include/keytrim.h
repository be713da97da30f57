/* keytrim: removes the keyframes that an animation does not need. MIT licence.
 *
 * The library turns bytes into bytes, or arrays into arrays. It does not print, exit, open files or
 * keep global state, so any number of calls may run at once. Text is UTF-8. Distances are in scene
 * units, which glTF defines as metres, and times are in seconds.
 *
 * Build a program with the header of the library that it links. Structs that a caller fills begin
 * with `struct_size`, by which a mismatch is an error. Enums may gain values. */
#ifndef KEYTRIM_H
#define KEYTRIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KEYTRIM_VERSION "0.1.0"

#if defined(__GNUC__) && !defined(_WIN32)
#define KEYTRIM_API __attribute__((visibility("default")))
#else
#define KEYTRIM_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The KEYTRIM_VERSION that the library was built with. */
KEYTRIM_API const char *keytrim_version(void);

/* ---- Errors */

typedef enum keytrim_status {
    KEYTRIM_OK = 0,
    KEYTRIM_ERROR_ARGUMENT = 1,    /* an argument or option is out of range */
    KEYTRIM_ERROR_INVALID = 2,     /* the input is broken */
    KEYTRIM_ERROR_UNSUPPORTED = 3, /* a sound file of a kind that cannot be trimmed */
    KEYTRIM_ERROR_LIMIT = 4,       /* the input passes a limit of docs/limits.md */
    KEYTRIM_ERROR_MEMORY = 5,      /* an allocation failed */
    KEYTRIM_ERROR_IO = 6,          /* a callback could not supply or name a buffer */
    KEYTRIM_ERROR_CANCELLED = 7,   /* the progress callback said to stop */
    KEYTRIM_ERROR_NO_MATCH = 8,    /* a glob matched no name */
    KEYTRIM_ERROR_NO_FIT = 9       /* no tolerance reaches the size */
} keytrim_status;

/* Every function that takes one accepts NULL. */
typedef struct keytrim_error {
    keytrim_status status;
    char message[1020]; /* one printable line: "animations[2].samplers[7]: no such input" */
} keytrim_error;

/* ---- Callbacks */

/* All NULL means malloc and free. With `threads` above 1 they are called from several threads. */
typedef struct keytrim_allocator {
    void *(*allocate)(void *user, size_t size); /* aligned as by malloc; NULL on failure */
    void (*release)(void *user, void *block);
    void *user;
} keytrim_allocator;

/* Called on the calling thread with the share of the work done, 0 to 1. Return false to cancel. */
typedef bool (*keytrim_progress_fn)(void *user, double done);

typedef enum keytrim_source {
    KEYTRIM_SOURCE_INPUT = 0,    /* the file being trimmed, or the first of a comparison */
    KEYTRIM_SOURCE_OTHER = 1,    /* the second file of a comparison */
    KEYTRIM_SOURCE_RIG = 2,      /* `rig_data` */
    KEYTRIM_SOURCE_ORIGINAL = 3, /* `original_data` */
    KEYTRIM_SOURCE_ADDED = 4     /* `added_files[0]`; the others follow as 5, 6 and so on */
} keytrim_source;

/* Supplies an external buffer of a glTF file. `path` is its URI, percent-decoded, relative to the
 * `source` file; it is never absolute or a URL, but may contain "..". The bytes stay the caller's
 * and must last until the call that asked for them returns. Returns NULL, or why it failed. */
typedef const char *(*keytrim_load_fn)(void *user, keytrim_source source, const char *path,
                                       const void **data, size_t *size);

/* Names an external buffer of the output. `path` is the one that it had in the input, and `changed`
 * tells whether its bytes differ. Returns a path relative to the output, not percent-encoded, which
 * is copied at once; NULL fails the call. It may be asked more than once about one buffer. */
typedef const char *(*keytrim_name_fn)(void *user, const char *path, bool changed);

/* ---- Formats */

typedef enum keytrim_format {
    KEYTRIM_FORMAT_UNKNOWN = 0,
    KEYTRIM_FORMAT_GLB = 1, /* also .vrm and .vrma */
    KEYTRIM_FORMAT_GLTF = 2,
    KEYTRIM_FORMAT_UNITY = 3
} keytrim_format;

/* Tells the format from a file's first bytes; 256 are enough unless they are all white space. */
KEYTRIM_API keytrim_format keytrim_detect(const void *data, size_t size);

/* ---- Options */

typedef enum keytrim_minimize {
    KEYTRIM_MINIMIZE_BYTES = 0,
    KEYTRIM_MINIMIZE_KEYS = 1 /* for players that unpack every key; the file may grow */
} keytrim_minimize;

typedef enum keytrim_constants {
    KEYTRIM_CONSTANTS_TWO = 0, /* a constant track keeps two keys */
    KEYTRIM_CONSTANTS_ONE = 1,
    KEYTRIM_CONSTANTS_DROP = 2,  /* it goes if it equals the rest pose, and else keeps one key */
    KEYTRIM_CONSTANTS_UNUSED = 3 /* the same, but it goes only if its target rests in every clip */
} keytrim_constants;

typedef enum keytrim_player {
    KEYTRIM_PLAYER_THREE = 1 << 0,
    KEYTRIM_PLAYER_BABYLON = 1 << 1,
    KEYTRIM_PLAYER_MODEL_VIEWER = 1 << 2,
    KEYTRIM_PLAYER_PLAYCANVAS = 1 << 3,
    KEYTRIM_PLAYER_GODOT = 1 << 4,
    KEYTRIM_PLAYER_BLENDER = 1 << 5,
    KEYTRIM_PLAYER_BEVY = 1 << 6,
    KEYTRIM_PLAYER_GLTFAST = 1 << 7
} keytrim_player;

/* Whether animation lies under the extension KEYTRIM_animation, which needs a loader. */
typedef enum keytrim_pack {
    KEYTRIM_PACK_KEEP = 0, /* as in the input */
    KEYTRIM_PACK_YES = 1,
    KEYTRIM_PACK_NO = 2
} keytrim_pack;

typedef enum keytrim_unit {
    KEYTRIM_UNIT_METRES = 0,
    KEYTRIM_UNIT_SHARE = 1, /* of the model's size, or of a curve's range: 0.001 is 0.1% */
    KEYTRIM_UNIT_DEGREES = 2,
    KEYTRIM_UNIT_ABSOLUTE = 3 /* in a curve's own unit */
} keytrim_unit;

/* Globs know `*`, `?` and `[a-z]`, match whole names, and take `\` to escape. In a list of rules
 * the last match wins. Rules never grow. */

/* Another tolerance for the matching nodes and those below them. */
typedef struct keytrim_joint_rule {
    const char *glob;
    double max_error;
    keytrim_unit unit; /* metres or share */
} keytrim_joint_rule;

/* Another tolerance for the matching clips. At 0 a clip is lossless, whatever the joint rules. */
typedef keytrim_joint_rule keytrim_clip_rule;

/* A bound for curves with no place in space: Unity curves and glTF pointer channels. Metres apply
 * to positions only, and degrees to rotations, or to muscles if those are named. */
typedef struct keytrim_curve_rule {
    /* NULL for all; "position", "rotation", "scale", "muscle"; or a glob over attributes. "PATH:"
     * before any of them is a glob over Unity's paths. */
    const char *what;
    double max_error;
    keytrim_unit unit;
} keytrim_curve_rule;

/* Every track keeps its key nearest to `time`. */
typedef struct keytrim_time_rule {
    const char *clip; /* a glob, or NULL for all clips */
    double time;
} keytrim_time_rule;

/* A glTF file whose clips are added to the input's. */
typedef struct keytrim_added_file {
    const char *name; /* such as "walk.glb": for messages, and for clips that need another name */
    const void *data;
    size_t size;
} keytrim_added_file;

typedef struct keytrim_project keytrim_project;

/* Start from keytrim_options_init. A default is zero, false or NULL unless given. Nothing that the
 * options point to is needed after a call returns. A format ignores the options of another. */
typedef struct keytrim_options {
    size_t struct_size;
    uint32_t initialized; /* keytrim_options_init's mark */

    /* The call */
    uint32_t threads; /* default 1; the output does not depend on it */
    keytrim_allocator allocator;
    keytrim_progress_fn progress;
    void *user;           /* passed to `progress` and the callbacks for external files */
    bool detail;          /* keep every curve and the error over time, for a detailed report */
    bool skip_gzip;       /* leave `gzip_bytes` 0, which saves time */
    bool allow_unmatched; /* a glob may match nothing: see keytrim_result_matched */
    bool name_flags;      /* messages name the command line's flags, and not these fields */

    /* How far things may move. Set at most one of the first four; with none, a run is lossless. */
    double max_error;       /* metres that any vertex or joint may move */
    double max_error_share; /* the same as a share of the size */
    uint64_t max_size;      /* the smallest tolerance at which the animation has so many bytes */
    uint64_t max_gzip;      /* the same after gzip */
    double planted;         /* share of the tolerance for a resting joint; default 0.25 */
    const keytrim_joint_rule *joint_rules;
    size_t joint_rule_count;
    const keytrim_clip_rule *clip_rules;
    size_t clip_rule_count;
    const keytrim_curve_rule *curve_rules;
    size_t curve_rule_count;
    /* What keytrim_result_spent gave when this input was made, so that only the rest of each
     * tolerance is spent. A glTF file carries its own, and needs none. */
    const char *spent;

    /* What the error is measured on */
    double shell;       /* metres from a node to its shell points; 0 chooses */
    double shell_share; /* the same as a share of the size */
    /* A glTF file that lends its meshes, with nodes matched by name or by VRM humanoid bone; for
     * Unity clips, a prefab. */
    const void *rig_data;
    size_t rig_size;
    const char *rig_name; /* what results call `rig_data`; NULL for "the rig" */
    /* glTF: the file that another tool, such as gltfpack, made the input from. The tolerance then
     * holds from this file's motion to the output's. */
    const void *original_data;
    size_t original_size;

    /* Which keys may change */
    const char *const *clip_globs; /* the clips to trim or compare; the others stay as they are */
    size_t clip_glob_count;        /* 0 means all */
    const keytrim_time_rule *time_rules;
    size_t time_rule_count;
    bool keep_values; /* only delete keys; never refit those that stay */

    /* glTF: which clips the output has. Those that match one of `drop_globs` are DELETED, and if
     * there are `keep_globs`, so are those that match none of these. A comparison leaves them out.
     */
    const char *const *drop_globs;
    size_t drop_glob_count;
    const char *const *keep_globs;
    size_t keep_glob_count;
    const keytrim_added_file *added_files;
    size_t added_file_count;
    /* Moves each clip to a file of its own: see keytrim_result_clip_file. This is the output's
     * name, such as "hero.glb", from which theirs are made. */
    const char *split_clips;

    /* glTF: how keys are stored */
    uint32_t players; /* a sum of keytrim_player that the output is for; 0 is any player */
    keytrim_minimize minimize;
    keytrim_constants constants;
    keytrim_pack pack; /* packing takes the place of `meshopt` */
    /* 1 compresses in version 1 of the codec, under KHR_meshopt_compression, which is smaller and
     * needs a newer player; it implies `meshopt`. */
    uint32_t meshopt_version;
    bool meshopt;  /* write EXT_meshopt_compression; implies `quantize` under a tolerance */
    bool quantize; /* rotations and morph weights may become normalized integers */
    bool dedup;    /* identical tracks may share an accessor or a sampler */

    /* glTF: external files */
    keytrim_load_fn load_buffer; /* without it, a file with external buffers fails */
    keytrim_name_fn name_buffer; /* without it, buffers keep their paths */
    /* The way from the output's folder to the input's, such as "../models". It is put before the
     * relative URIs of images, so that they still resolve. */
    const char *input_folder;
    /* Names a file that the output refers to and the library never reads, such as an image, in
     * place of `input_folder`. `changed` is false. */
    keytrim_name_fn name_image;

    /* Unity. The clips play on every prefab of `project`, which takes the place of `rig_data`. With
     * `find_rigs` they play on those that refer to `guid` or else have their paths; failing that,
     * or without a project, a clip that keys every joint's position is its own rig. */
    const keytrim_project *project;
    const char *guid;  /* of the file that is trimmed, from its .meta file; may be NULL */
    double flat_slope; /* a tangent under this slope is flat; default 0.0001 */
    bool find_rigs;
    bool keep_last_keys;
    bool drop_editor_curves; /* if Unity can rebuild them all from the curves that play */
} keytrim_options;

/* Sets the defaults. Pass `sizeof *options`. */
KEYTRIM_API void keytrim_options_init(keytrim_options *options, size_t struct_size);

/* Sets `players`, a sum of keytrim_player, and turns on the ways to store keys that all of them
 * read and none of them shows; see docs/web.md. Change any field afterwards. Gives
 * KEYTRIM_ERROR_ARGUMENT for no player, or an unknown one. */
KEYTRIM_API keytrim_status keytrim_options_for(keytrim_options *options, uint32_t players);

/* Checks options as every call does, before a batch begins. `formats` is a sum of
 * `1 << keytrim_format` over its inputs; unless it is 0, an option that all of those would ignore
 * is an error too. */
KEYTRIM_API keytrim_status keytrim_options_check(const keytrim_options *options, uint32_t formats,
                                                 keytrim_error *error);

/* ---- Bytes to bytes */

typedef struct keytrim_result keytrim_result;

/* Trims a whole file. `options` may be NULL. `*result` is NULL on failure; on success it does not
 * refer to `data`, and the caller frees it. */
KEYTRIM_API keytrim_status keytrim_trim(const void *data, size_t size,
                                        const keytrim_options *options, keytrim_result **result,
                                        keytrim_error *error);

/* Measures how far the second file's motion is from the first's. The tolerances in `options` decide
 * the summary's `within_tolerance`. The result holds no data or buffers. */
KEYTRIM_API keytrim_status keytrim_compare(const void *data, size_t size, const void *other_data,
                                           size_t other_size, const keytrim_options *options,
                                           keytrim_result **result, keytrim_error *error);

/* Frees a result and all that was read from it. Accepts NULL. */
KEYTRIM_API void keytrim_result_free(keytrim_result *result);

/* ---- Results */

/* The output file, in the input's container. */
KEYTRIM_API const void *keytrim_result_data(const keytrim_result *result);
KEYTRIM_API size_t keytrim_result_size(const keytrim_result *result);

/* The tolerances that this run and those before it have spent, as one line of JSON; NULL if none.
 * A glTF output holds it. For any other, keep it with the output, and give it back as `spent`. */
KEYTRIM_API const char *keytrim_result_spent(const keytrim_result *result);

/* A clip that `split_clips` moved out, as a GLB for the caller to store beside the output. */
typedef struct keytrim_clip_file {
    const char *clip;
    const char *name; /* safe on any file system, and distinct */
    const void *data;
    size_t size;
} keytrim_clip_file;

/* An external buffer of the output, for the caller to store at `path`. */
typedef struct keytrim_buffer {
    const char *path;       /* relative to the output */
    const char *input_path; /* relative to the input */
    const void *data;
    size_t size;
    bool changed; /* whether the bytes differ from the input's */
} keytrim_buffer;

/* What animation weighs. For Unity, `timelines` is not set, and `gzip_bytes` only under `max_gzip`,
 * where it is that of the whole file. */
typedef struct keytrim_weight {
    uint64_t keys;
    uint64_t tracks;
    uint64_t timelines;   /* distinct input accessors */
    uint64_t bytes;       /* stored data, and the JSON that describes it when minified */
    uint64_t gzip_bytes;  /* the same after gzip at level 6 */
    uint64_t file_bytes;  /* the whole file with its external buffers */
    uint64_t editor_keys; /* Unity: those of `keys` that only the editor reads */
    /* glTF: the other large parts of `file_bytes`. Images in files of their own are not counted. */
    uint64_t mesh_bytes; /* with morph targets and skins */
    uint64_t texture_bytes;
    bool meshopt_meshes; /* how some of the meshes are compressed */
    bool draco_meshes;
} keytrim_weight;

/* The largest error of some kind, and where it was. The names are NULL if it is 0. */
typedef struct keytrim_peak {
    double error;
    double time;
    const char *clip;
    const char *target; /* a node, or a curve */
} keytrim_peak;

/* The tolerance that held where each of three peaks was, which a rule may have set; 0 is none. */
typedef struct keytrim_allowed {
    double world;
    double planted;
    double curve;
} keytrim_allowed;

/* In a comparison, `before` is the first file and `after` the second. */
typedef struct keytrim_summary {
    keytrim_format format;
    bool comparison;
    bool changed;          /* whether the animation was rewritten */
    bool lossy;            /* whether a tolerance was spent */
    bool measured;         /* whether `world` was measured; a lossless run needs no posing */
    bool within_tolerance; /* comparisons: no tolerance is passed, no animation unmatched */
    const keytrim_weight *before;
    const keytrim_weight *after;
    double size;          /* metres: the longest side of the box around what is animated */
    double tolerance;     /* metres */
    keytrim_peak world;   /* over all vertices, joints and shell points */
    keytrim_peak planted; /* over joints at rest */
    keytrim_peak curve;   /* over curves with no place in space, in that curve's unit */
    double percentile_99; /* of the world error over time; set by comparisons and `detail` */
    keytrim_allowed allowed;
    keytrim_unit curve_unit; /* of `curve` and `allowed.curve`: metres, degrees or absolute */
    double spent_before;     /* metres of `tolerance` that earlier runs had spent */
    size_t dropped_clips;
    bool meshopt; /* the output needs a meshopt decoder, for its animation or its meshes */
    bool packed;  /* it needs a loader for KEYTRIM_animation */
    /* Unity: the bytes that `drop_editor_curves` would take from the output, without loss. */
    uint64_t droppable_bytes;
} keytrim_summary;

typedef struct keytrim_clip_summary {
    const char *name; /* "#3" for the clip of that index if it has no name */
    double start;
    double end;
    uint64_t keys_before;
    uint64_t keys_after;
    keytrim_peak world;
    keytrim_peak planted;
    keytrim_peak curve;
    bool dropped; /* it has left the file */
    /* Its part of the animation's `bytes`. What clips share is divided between them. */
    uint64_t bytes_before;
    uint64_t bytes_after;
    keytrim_allowed allowed;
    keytrim_unit curve_unit;
} keytrim_clip_summary;

KEYTRIM_API const keytrim_summary *keytrim_result_summary(const keytrim_result *result);

/* Each of these returns NULL for an index past the last. */
KEYTRIM_API const keytrim_clip_file *keytrim_result_clip_file(const keytrim_result *result,
                                                              size_t index);
KEYTRIM_API const keytrim_buffer *keytrim_result_buffer(const keytrim_result *result, size_t index);
KEYTRIM_API const keytrim_clip_summary *keytrim_result_clip(const keytrim_result *result,
                                                            size_t index);
KEYTRIM_API const char *keytrim_result_warning(const keytrim_result *result, size_t index);
/* A word for the kind of that warning, such as "no-rig", which later versions keep. */
KEYTRIM_API const char *keytrim_result_warning_code(const keytrim_result *result, size_t index);
/* What only one file of a comparison has, such as `clip "Run" is only in the first file`. */
KEYTRIM_API const char *keytrim_result_unmatched(const keytrim_result *result, size_t index);

/* The name of a rig that the world error was measured on, or "the clip itself". NULL for an index
 * past the last. */
KEYTRIM_API const char *keytrim_result_rig(const keytrim_result *result, size_t index);

typedef enum keytrim_rule_list {
    KEYTRIM_RULES_CLIP = 0,
    KEYTRIM_RULES_JOINT = 1,
    KEYTRIM_RULES_CURVE = 2,
    KEYTRIM_RULES_TIME = 3,
    KEYTRIM_RULES_CLIP_TOLERANCE = 4,
    KEYTRIM_RULES_DROP = 5,
    KEYTRIM_RULES_KEEP = 6
} keytrim_rule_list;

/* With `allow_unmatched`: whether a rule of the options matched anything in this file. If not,
 * `*why` is the message that the call would have failed with. `why` may be NULL. */
KEYTRIM_API bool keytrim_result_matched(const keytrim_result *result, keytrim_rule_list list,
                                        size_t index, const char **why);

/* ---- Unity rigs
 *
 * A project holds the prefabs that clips may play on. One thread adds assets, and then any number
 * of calls may use the project at once. A lone prefab can be `rig_data` instead. */

/* A file of a Unity project. Zero it, then set `struct_size`. */
typedef struct keytrim_asset {
    size_t struct_size;
    const char *name; /* to show, such as its path */
    const char *guid; /* the 32 digits in its .meta file; may be NULL */
    const void *data;
    size_t size;
} keytrim_asset;

/* Supplies the asset with a GUID, which is in lower case, and is asked for only once. Set `name`,
 * `data` and `size`; for a model file only `name`; and nothing if there is no such asset. They must
 * last until keytrim_project_add returns. Returns NULL, or why the file could not be read. */
typedef const char *(*keytrim_load_asset_fn)(void *user, const char *guid, keytrim_asset *asset);

/* `allocator` may be NULL. `*project` is NULL on failure. */
KEYTRIM_API keytrim_status keytrim_project_create(const keytrim_allocator *allocator,
                                                  keytrim_project **project, keytrim_error *error);

/* Reads a prefab, which becomes a rig, or a controller or override controller, by which `find_rigs`
 * tells what a prefab plays. `load`, which may be NULL, is asked for the prefabs nested in it. An
 * asset with only a GUID is asked for too, unless it has been read already. No bytes are kept.
 *
 * A failure names the file, and leaves the project usable, unless it is KEYTRIM_ERROR_MEMORY. */
KEYTRIM_API keytrim_status keytrim_project_add(keytrim_project *project, const keytrim_asset *asset,
                                               keytrim_load_asset_fn load, void *user,
                                               keytrim_error *error);

/* Accepts NULL. */
KEYTRIM_API void keytrim_project_free(keytrim_project *project);

/* ---- Reports */

/* Collects what became of any number of files, and tells it as text, JSON or a web page; see
 * docs/reports.md. One thread uses a report at a time, so workers add to it under a lock. */
typedef struct keytrim_report keytrim_report;

typedef enum keytrim_mode {
    KEYTRIM_MODE_WRITE = 0,
    KEYTRIM_MODE_SIMULATE = 1,
    KEYTRIM_MODE_CHECK = 2, /* a simulation that asks which files would change */
    KEYTRIM_MODE_COMPARE = 3
} keytrim_mode;

/* Zero it, then set `struct_size`. `verbose` and `html` need results made with `detail`. */
typedef struct keytrim_report_options {
    size_t struct_size;
    keytrim_allocator allocator;
    keytrim_mode mode;
    size_t file_count; /* how many files will be added: their indices lie below it */
    uint32_t width;    /* of the terminal, in columns; 0 means 100 */
    bool unicode;      /* text may draw strips with block characters, and not only ASCII */
    bool verbose;      /* prepare KEYTRIM_RENDER_DETAILS */
    bool html;         /* prepare KEYTRIM_RENDER_HTML */
} keytrim_report_options;

/* One file: a result, or else the cause of there being none. Zero it, then set `struct_size`. */
typedef struct keytrim_report_file {
    size_t struct_size;
    size_t index;       /* its place in the report, whenever it is added */
    const char *input;  /* the name to show */
    const char *output; /* where it was written, or NULL; in a comparison, the second file */
    const keytrim_result *result;
    const char *cause;           /* one line, without the file's name */
    bool skipped;                /* the cause is no failure: a Git LFS pointer in a folder, say */
    const char *const *warnings; /* the caller's own, listed after the result's */
    size_t warning_count;
    /* Lines on how it was trimmed, such as where its settings came from. A summary gives each
     * once, however many files have it. */
    const char *const *notes;
    size_t note_count;
    const char *const *warning_codes; /* one for each of `warnings`; NULL calls them "other" */
} keytrim_report_file;

typedef enum keytrim_rendering {
    /* The figures of one file, or a table of several. Warnings, and the cause when the only file
     * failed, are left for the caller to print where errors go. */
    KEYTRIM_RENDER_SUMMARY = 0,
    /* Every clip and track of the files that are due: those not told yet, up to the first index
     * that is still missing. Render it after each addition, to print in order in little memory. */
    KEYTRIM_RENDER_DETAILS = 1,
    KEYTRIM_RENDER_JSON = 2,
    KEYTRIM_RENDER_HTML = 3
} keytrim_rendering;

/* `*report` is NULL on failure. */
KEYTRIM_API keytrim_status keytrim_report_create(const keytrim_report_options *options,
                                                 keytrim_report **report, keytrim_error *error);

/* Copies the little that the report needs, so the result can be freed at once. An index that is
 * never added is left out. One may be added again only with a cause, which replaces its result, as
 * when writing fails later. After a failure the report is as it was. */
KEYTRIM_API keytrim_status keytrim_report_add(keytrim_report *report,
                                              const keytrim_report_file *file,
                                              keytrim_error *error);

/* `*text` has a terminator, may be empty, and lasts until the report is next rendered or freed.
 * `size` may be NULL. */
KEYTRIM_API keytrim_status keytrim_report_render(keytrim_report *report,
                                                 keytrim_rendering rendering, const char **text,
                                                 size_t *size, keytrim_error *error);

/* Accepts NULL. */
KEYTRIM_API void keytrim_report_free(keytrim_report *report);

/* ---- Arrays to arrays: tracks and rigs */

#define KEYTRIM_NO_NODE UINT32_MAX

typedef enum keytrim_path {
    KEYTRIM_PATH_TRANSLATION = 0, /* x, y, z */
    KEYTRIM_PATH_ROTATION = 1,    /* a quaternion: x, y, z, w */
    KEYTRIM_PATH_SCALE = 2,       /* x, y, z */
    KEYTRIM_PATH_PROPERTY = 3     /* `width` numbers that pose nothing: a colour, morph weights */
} keytrim_path;

/* As in glTF. */
typedef enum keytrim_interpolation {
    KEYTRIM_INTERPOLATION_LINEAR = 0, /* rotations are slerped along the shorter arc */
    KEYTRIM_INTERPOLATION_STEP = 1,
    KEYTRIM_INTERPOLATION_CUBIC = 2 /* a key is three values: in-tangent, value, out-tangent */
} keytrim_interpolation;

/* Zero it, then set `struct_size`. Here and in a rig, a stride is the number of bytes from one item
 * to the next, or 0 for a packed array, and every number must be finite. */
typedef struct keytrim_track {
    size_t struct_size;
    const char *name; /* of a property, for `curve_rules` and messages; may be NULL */
    uint32_t node;    /* of the rig; a property has none, and ignores it */
    keytrim_path path;
    keytrim_interpolation interpolation;
    uint32_t width;     /* of a property, 1 to 65,536; other paths ignore it */
    size_t key_count;   /* at least 1 */
    const float *times; /* strictly increasing */
    size_t time_stride;
    const float *values;
    size_t value_stride; /* from key to key */
} keytrim_track;

/* Nodes in their rest pose, and the points that they carry. Zero it, then set `struct_size`. */
typedef struct keytrim_rig {
    size_t struct_size;
    size_t node_count;
    const char *const *names; /* packed, for `joint_rules` and the summary; may be NULL */
    const uint32_t *parents;  /* KEYTRIM_NO_NODE for a root; in any order, without cycles */
    size_t parent_stride;
    const float *translations; /* each of these three may be NULL, which changes nothing */
    size_t translation_stride;
    const float *rotations;
    size_t rotation_stride;
    const float *scales;
    size_t scale_stride;
    /* Places that must stay within the tolerance, such as vertices. Without any, the shell points
     * lie a fifth of the size from each node. */
    size_t point_count;
    const float *points; /* x, y, z, in the space of the point's node */
    size_t point_stride;
    const uint32_t *point_nodes;
    size_t point_node_stride;
} keytrim_rig;

/* The keys that stay, in packed arrays. They keep their interpolation, and are at times of the
 * input, but under a tolerance their values may be refitted: see `keep_values`. */
typedef struct keytrim_trimmed_track {
    size_t key_count; /* 0 only if `constants` dropped it */
    const float *times;
    const float *values;
} keytrim_trimmed_track;

/* Trims one track on its own, so that no component strays more than `max_error`; 0 is lossless. A
 * step track is always trimmed without loss. The summary's `curve` is the error that was measured.
 * `options` may be NULL, and may set no other tolerance. */
KEYTRIM_API keytrim_status keytrim_trim_track(const keytrim_track *track, double max_error,
                                              const keytrim_options *options,
                                              keytrim_result **result, keytrim_error *error);

/* Trims the tracks of one clip together, to the fewest keys within the tolerances of `options`,
 * which may be NULL. The result has a summary with the
 * errors that were measured, one clip and warnings, but no data. It does not refer to the input,
 * and the caller frees it. */
KEYTRIM_API keytrim_status keytrim_trim_rig(const keytrim_rig *rig, const keytrim_track *tracks,
                                            size_t track_count, const keytrim_options *options,
                                            keytrim_result **result, keytrim_error *error);

/* What became of track `index` of those two calls. NULL for an index past the last. */
KEYTRIM_API const keytrim_trimmed_track *keytrim_result_track(const keytrim_result *result,
                                                              size_t index);

/* ---- Arrays to arrays: Hermite and reference curves */

typedef enum keytrim_curve_kind {
    KEYTRIM_CURVE_AUTO = 0, /* told from `attribute` and the values, as in a Unity file */
    KEYTRIM_CURVE_FLOAT = 1,
    KEYTRIM_CURVE_POSITION = 2,
    KEYTRIM_CURVE_QUATERNION = 3,
    KEYTRIM_CURVE_EULER = 4, /* degrees about z, then x, then y */
    KEYTRIM_CURVE_SCALE = 5,
    /* No tolerance applies to these three. */
    KEYTRIM_CURVE_TOGGLE = 6, /* on wherever it is not 0 */
    KEYTRIM_CURVE_INTEGER = 7,
    KEYTRIM_CURVE_REFERENCE = 8 /* has `objects` in place of values and slopes */
} keytrim_curve_kind;

/* What a curve plays outside its keys. One that does not clamp keeps its last key. */
typedef enum keytrim_wrap {
    KEYTRIM_WRAP_CLAMP = 0,
    KEYTRIM_WRAP_LOOP = 1,
    KEYTRIM_WRAP_PING_PONG = 2
} keytrim_wrap;

/* A curve that plays as Unity's AnimationCurve does. Start from all zero.
 *
 * Curves of width 1 with the same `path` and kind, whose attributes differ only in a final ".x",
 * ".y", ".z" or ".w", are measured together under a tolerance in metres or degrees. */
typedef struct keytrim_curve {
    size_t struct_size;
    const char *path;      /* what is animated; may be NULL */
    const char *attribute; /* such as "m_LocalPosition.x", for `curve_rules`; may be NULL */
    keytrim_curve_kind kind;
    keytrim_wrap pre_wrap;
    keytrim_wrap post_wrap;
    uint32_t width;   /* components, 1 to 4; 0 means 1 */
    size_t key_count; /* at most 8,388,608 */
    /* Bytes from one key to the next in all the arrays below, which may then point into one array
     * of structs. 0 if each is packed. */
    size_t stride;
    const float *times;
    const float *values;    /* `width` a key, as are slopes and weights */
    const float *in_slopes; /* per second; an infinite slope makes a step */
    const float *out_slopes;
    const float *in_weights; /* NULL for a third */
    const float *out_weights;
    /* One a key: bit 0 enables its in-weights and bit 1 its out-weights. NULL enables all. */
    const int32_t *weighted_modes;
    const int64_t *objects; /* reference curves: one a key, equal for the same object */
} keytrim_curve;

/* Curves that play together, and between them keep the clip's length. */
typedef struct keytrim_curve_clip {
    size_t struct_size;
    const char *name; /* for `clip_globs` and `time_rules`; may be NULL */
    const keytrim_curve *curves;
    size_t curve_count;
    double sample_rate; /* frames a second; a reference curve lasts one more frame. 0 means 60 */
} keytrim_curve_clip;

/* The keys that stay, in packed arrays. */
typedef struct keytrim_trimmed_curve {
    size_t key_count;
    const uint32_t *indices; /* of the last input key at or before each */
    /* 1 for a key that was refitted, or whose slopes no longer follow from its neighbours. Give it
     * the values below, and free tangents, broken only if its two slopes differ. A key with 0 is
     * the input's, unchanged. */
    const uint8_t *refitted;
    const float *times;
    const float *values; /* this and the slopes are NULL for a reference curve */
    const float *in_slopes;
    const float *out_slopes;
    const float *in_weights; /* a third where not weighted; both NULL if no key is */
    const float *out_weights;
    double error; /* the largest measured: metres, degrees or the curve's own unit, as its rule */
    double error_time;
} keytrim_trimmed_curve;

/* Trims all the curves of a clip: without loss, or within the `curve_rules` of `options`, which may
 * be NULL. The result has a summary, one clip and warnings, but no data. It does not refer to the
 * input, and the caller frees it. */
KEYTRIM_API keytrim_status keytrim_trim_curves(const keytrim_curve_clip *clip,
                                               const keytrim_options *options,
                                               keytrim_result **result, keytrim_error *error);

/* The same, and within the world-space tolerances of `options` on a rig. `curve_nodes` has for each
 * curve the node that it moves, or KEYTRIM_NO_NODE. Such a curve clamps, and is a position,
 * quaternion, Euler rotation or scale: whole, or with a curve for each component, as told by its
 * attribute. Any other leaves the nodes above and below its own lossless, with a warning.
 * Components get their keys at the same times, so a key may be new, and `refitted`. */
KEYTRIM_API keytrim_status keytrim_trim_rig_curves(const keytrim_rig *rig,
                                                   const keytrim_curve_clip *clip,
                                                   const uint32_t *curve_nodes,
                                                   const keytrim_options *options,
                                                   keytrim_result **result, keytrim_error *error);

/* What became of curve `index` of those two calls. NULL for an index past the last. */
KEYTRIM_API const keytrim_trimmed_curve *keytrim_result_curve(const keytrim_result *result,
                                                              size_t index);

#ifdef __cplusplus
}
#endif

#endif
