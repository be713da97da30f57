/* Every option. tests/cli/interface.test.mjs holds the man page, the completions, the manual and
 * the npm types to this table. */
#include "cli/options/table.h"

#include "base/list.h"

enum {
    TRIM = KT_FOR_TRIM,
    COMPARE = KT_FOR_COMPARE,
    UNDO = KT_FOR_UNDO,
    REPEATS = KT_REPEATS,
    ONCE = KT_ONCE,
    BOUNDS = KT_BOUNDS,
    SETTING = KT_SETTING,
    LOSES = KT_LOSES,
    PRESET = KT_PRESET
};

/* clang-format off */
#define AT(field) {offsetof(kt_command, field), 0}
#define AT2(field, second) {offsetof(kt_command, field), offsetof(kt_command, second)}
#define HEADING(text) {.help = (text)}

const kt_option kt_options[] = {
    HEADING("Files"),
    {"-o", "--output", "PATH", TRIM, kt_read_output, AT(output),
     "a file, or a folder that mirrors the inputs; - is standard input or output"},
    {"--copy-images", NULL, NULL, TRIM, NULL, AT(copy_images),
     "with -o, copy the models' images too, so that the folder is complete"},
    {"--gltfpack", NULL, NULL, TRIM, NULL, AT(gltfpack),
     "in npx keytrim, compress the meshes with gltfpack first"},
    {"--split-clips", NULL, NULL, TRIM, NULL, AT(split_clips),
     "with -o, write each clip to a file of its own, beside the model"},
    {"--add-clips", NULL, "FILE", TRIM | REPEATS, kt_read_path_glob,
     AT2(added.items, added.count), "add the clips of another file with the same skeleton"},
    {"--in-place", NULL, NULL, TRIM, NULL, AT(in_place),
     "replace the inputs, keeping what undo needs"},
    {"--simulate", "--dry-run", NULL, TRIM, NULL, AT(simulate),
     "write nothing; the default without -o or --in-place"},
    {"--check", NULL, NULL, TRIM, NULL, AT(check), "exit 1 if a lossless run would change a file"},
    {"--include", NULL, "GLOB", TRIM | REPEATS, kt_read_path_glob,
     AT2(includes.items, includes.count),
     "take only these files from a folder; '*.asset' takes those too"},
    {"--exclude", NULL, "GLOB", TRIM | REPEATS, kt_read_path_glob,
     AT2(excludes.items, excludes.count), "leave these files or folders out"},
    {"--clip", NULL, "GLOB", TRIM | COMPARE | REPEATS | SETTING, kt_read_glob,
     AT2(options.clip_globs, options.clip_glob_count), "take only these clips"},
    {"--confine", NULL, "FOLDER", TRIM | COMPARE, kt_read_path, AT(confine),
     "read no buffer or prefab from outside FOLDER"},
    {"--config", NULL, "FILE", TRIM | COMPARE | REPEATS, kt_read_path_glob,
     AT2(configs.items, configs.count),
     "take settings from FILE, and not from the nearest keytrim.json"},
    {"--no-config", NULL, NULL, TRIM | COMPARE, NULL, AT(no_config), "ignore keytrim.json"},

    HEADING("Results"),
    {"--json", NULL, NULL, TRIM | COMPARE | UNDO, NULL, AT(json), "print the result as JSON"},
    {"--report", NULL, "FILE.html", TRIM | COMPARE, kt_read_page, AT(report),
     "write a page that shows what changed"},
    {"-v", "--verbose", NULL, TRIM | COMPARE | UNDO, NULL, AT(verbose),
     "tell of every clip and track"},
    {"-q", "--quiet", NULL, TRIM | COMPARE | UNDO, NULL, AT(quiet), "print only errors"},
    {"--jobs", "-j", "N", TRIM | COMPARE | UNDO, kt_read_threads, AT(jobs),
     "use N threads (default: all cores)"},
    {"--help", "-h", NULL, TRIM | COMPARE | UNDO, NULL, AT(help), "print this"},
    {"--version", NULL, NULL, TRIM | COMPARE | UNDO, NULL, AT(version), "print the version"},

    HEADING("glTF and rigs"),
    {"--for", NULL, "three|babylon|model-viewer|playcanvas|godot|blender|bevy|gltfast",
     TRIM | REPEATS | SETTING, kt_read_choices, AT(players),
     "store keys as tightly as this player reads; other flags, such as --no-meshopt, override it"},
    {"--tolerance", NULL, "D", TRIM | COMPARE | BOUNDS | LOSES | SETTING, kt_read_distance,
     AT2(options.max_error, options.max_error_share),
     "how far a vertex or joint may move: 2mm, 0.2cm, 0.002m, or 0.1% or 0.1pct of the size "
     "(default: 0, lossless)"},
    {"--max-size", NULL, "BYTES", TRIM | LOSES | SETTING, kt_read_bytes,
     AT(options.max_size),
     "find the least tolerance at which the animation fits, such as 200k"},
    {"--max-gzip", NULL, "BYTES", TRIM | LOSES | SETTING, kt_read_bytes,
     AT(options.max_gzip), "the same, for the animation after gzip"},
    {"--clip-tolerance", NULL, "GLOB=D", TRIM | COMPARE | REPEATS | BOUNDS | LOSES | SETTING,
     kt_read_joint_rule, AT2(options.clip_rules, options.clip_rule_count),
     "another tolerance for these clips; 0 is lossless"},
    {"--drop-clips", NULL, "GLOB", TRIM | COMPARE | REPEATS | LOSES | SETTING, kt_read_glob,
     AT2(options.drop_globs, options.drop_glob_count), "remove these clips from the file"},
    {"--keep-clips", NULL, "GLOB", TRIM | COMPARE | REPEATS | LOSES | SETTING, kt_read_glob,
     AT2(options.keep_globs, options.keep_glob_count), "remove all other clips from the file"},
    {"--planted", NULL, "SHARE", TRIM | COMPARE | SETTING, kt_read_share,
     AT(options.planted), "the share of it for a resting joint (default: 0.25)"},
    {"--joint", NULL, "GLOB=D", TRIM | COMPARE | REPEATS | BOUNDS | LOSES | SETTING,
     kt_read_joint_rule, AT2(options.joint_rules, options.joint_rule_count),
     "another tolerance for these nodes and those below them"},
    {"--rig", NULL, "FILE", TRIM | COMPARE | ONCE | SETTING, kt_read_path, AT(rig),
     "measure on the mesh of another file, or Unity clips on a prefab"},
    {"--find-rigs", NULL, NULL, TRIM | COMPARE | SETTING, NULL, AT(options.find_rigs),
     "Unity: find each clip's prefabs in the named folders and their project"},
    {"--shell", NULL, "D", TRIM | COMPARE | SETTING, kt_read_positive_distance,
     AT2(options.shell, options.shell_share), "also measure this far from every node"},
    {"--minimize", NULL, "bytes|keys", TRIM | SETTING, kt_read_choice, AT(options.minimize),
     "what to have fewest of (default: bytes)"},
    {"--constants", NULL, "two|one|drop|unused", TRIM | PRESET | SETTING, kt_read_choice,
     AT(options.constants), "the keys that a constant track keeps (default: two)"},
    {"--quantize", NULL, NULL, TRIM | PRESET | SETTING, NULL, AT(options.quantize),
     "let rotations and morph weights become integers"},
    {"--dedup", NULL, NULL, TRIM | PRESET | SETTING, NULL, AT(options.dedup),
     "let identical tracks share their data"},
    {"--meshopt", NULL, NULL, TRIM | PRESET | SETTING, NULL, AT(options.meshopt),
     "compress animation with EXT_meshopt_compression"},
    {"--meshopt-version", NULL, "0|1", TRIM | PRESET | SETTING, kt_read_choice,
     AT(options.meshopt_version), "1 compresses with KHR_meshopt_compression instead"},
    {"--pack", NULL, NULL, TRIM | SETTING, NULL, AT(pack),
     "the smallest form, which needs keytrim's loader; --no-pack gives standard glTF back"},

    HEADING("Curves"),
    {"--curve-tolerance", NULL, "[WHAT=]X", TRIM | COMPARE | REPEATS | BOUNDS | LOSES | SETTING,
     kt_read_curve_rule, AT2(options.curve_rules, options.curve_rule_count),
     "the bound for Unity curves and glTF pointer channels: 1mm, 0.5deg, 1% of the range, or "
     "0.001abs; WHAT is position, rotation, scale, muscle or a glob, after PATH: if wanted"},
    {"--keep-values", NULL, NULL, TRIM | SETTING, NULL, AT(options.keep_values),
     "only delete keys; never refit those that stay"},
    {"--keep-times", NULL, "[CLIP=]T,T,...", TRIM | REPEATS | SETTING, kt_read_time_rules,
     AT2(options.time_rules, options.time_rule_count),
     "keep the key nearest each of these seconds"},
    {"--keep-last-keys", NULL, NULL, TRIM | SETTING, NULL, AT(options.keep_last_keys),
     "Unity: never drop a curve's last key"},
    {"--drop-editor-curves", NULL, NULL, TRIM | SETTING, NULL, AT(options.drop_editor_curves),
     "Unity: remove the editor's copies of the curves, where it can rebuild them"},
    {"--flat-slope", NULL, "X", TRIM | SETTING, kt_read_slope, AT(options.flat_slope),
     "Unity: a tangent under X is flat (default: 0.0001)"},

    HEADING("Undo"),
    {"--list", NULL, NULL, UNDO, NULL, AT(list), "list the runs that can be undone"},
    {"--force", NULL, NULL, UNDO, NULL, AT(force), "restore even files that have changed since"},
    {"--clear", NULL, NULL, UNDO, NULL, AT(clear),
     "forget runs, and free the space of their originals"},
    {"--keep", NULL, "N", UNDO, kt_read_runs, AT(keep), "with --clear, keep the last N runs"},
};
/* clang-format on */

const size_t kt_option_count = KT_COUNT_OF(kt_options);
_Static_assert(KT_COUNT_OF(kt_options) <= KT_MOST_OPTIONS, "raise KT_MOST_OPTIONS");

static const char *const exclusive[][2] = {
    {"-o", "--in-place"},
    {"--check", "-o"},
    {"--check", "--in-place"},
    {"--tolerance", "--max-size"},
    {"-v", "-q"},
    {"--list", "--force"},
    {"--list", "--clear"},
    {"--force", "--clear"},
    {"--config", "--no-config"},
    {"--tolerance", "--max-gzip"},
    {"--max-size", "--max-gzip"},
    {"--gltfpack", "--in-place"},
    {"--gltfpack", "--check"},
    {"--split-clips", "--in-place"},
    {"--split-clips", "--check"},
    {"--add-clips", "--check"},
};

static bool is_named(const char *name, const char *text, size_t length) {
    return name && strlen(name) == length && !strncmp(name, text, length);
}

const kt_option *kt_option_find(const char *text, size_t length) {
    for (const kt_option *option = kt_options; option < kt_options + kt_option_count; option++) {
        if (is_named(option->name, text, length) || is_named(option->alias, text, length)) {
            return option;
        }
    }
    return NULL;
}

bool kt_option_set(const kt_option *option, const char *label, const char *text,
                   kt_command *command, keytrim_error *error) {
    assert(option->form);
    command->decided[option - kt_options] = KT_GIVEN;
    command->has_tolerance |= (option->traits & KT_BOUNDS) != 0;
    if (!text || !*text) {
        return kt_fail_usage(error, "%s needs a value: %s %s", label, label, option->form);
    }
    kt_value value = {.text = text,
                      .form = option->form,
                      .field = (char *)command + option->fields[0],
                      .second = (char *)command + option->fields[1]};
    const char *expected = option->read(&value);
    return !expected || kt_fail_usage(error, "%s %s: expected %s", label, text, expected);
}

void kt_option_switch(const kt_option *option, bool on, kt_command *command) {
    assert(!option->form);
    command->decided[option - kt_options] = on ? KT_GIVEN : KT_TURNED_OFF;
    *(bool *)((char *)command + option->fields[0]) = on;
}

bool kt_options_clash(const kt_option *a, const kt_option *b) {
    for (size_t i = 0; i < KT_COUNT_OF(exclusive); i++) {
        if (!strcmp(exclusive[i][0], a->name) && !strcmp(exclusive[i][1], b->name)) {
            return true;
        }
    }
    return false;
}
