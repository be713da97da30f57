/* The defaults of the options, the presets for players, and what makes options valid. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/call.h"

enum { INITIALIZED = 0x6b74726d, PLAYER_COUNT = 8 };

void keytrim_options_init(keytrim_options *options, size_t struct_size) {
    const keytrim_options defaults = {.struct_size = struct_size,
                                      .initialized = INITIALIZED,
                                      .threads = 1,
                                      .planted = 0.25,
                                      .flat_slope = 0.0001};
    if (options) {
        memset(options, 0, struct_size);
        memcpy(options, &defaults, struct_size < sizeof defaults ? struct_size : sizeof defaults);
    }
}

void kt_name_fields(const keytrim_options *options, keytrim_error *message) {
    /* Any other field is spelled as its flag. */
    static const char *const fields[][2] = {{"add_clips", "added_files"},
                                            {"clip", "clip_globs"},
                                            {"clip_tolerance", "clip_rules"},
                                            {"joint", "joint_rules"},
                                            {"curve_tolerance", "curve_rules"},
                                            {"drop_clips", "drop_globs"},
                                            {"for", "players"},
                                            {"keep_clips", "keep_globs"},
                                            {"rig", "rig_data"},
                                            {"tolerance", "max_error"}};
    const keytrim_error given = *message;
    char *out = message->message;
    const char *last = out + sizeof given.message - 1;
    bool quoted = false;
    for (const char *at = given.message; *at && out < last;) {
        quoted ^= *at == '"';
        if (options->name_flags || quoted || (at != given.message && at[-1] != ' ') ||
            strncmp(at, "--", 2) != 0) {
            *out++ = *at++;
            continue;
        }
        char *name = out;
        for (at += 2; out < last && (*at == '-' || (*at >= 'a' && *at <= 'z')); at++) {
            *out++ = (char)(*at == '-' ? '_' : *at);
        }
        *out = '\0';
        for (size_t i = 0; i < KT_COUNT_OF(fields); i++) {
            if (strcmp(name, fields[i][0]) == 0) {
                (void)snprintf(name, (size_t)(last + 1 - name), "%s", fields[i][1]);
                out = name + strlen(name);
            }
        }
    }
    *out = '\0';
}

keytrim_status keytrim_options_for(keytrim_options *options, uint32_t players) {
    if (!options || options->struct_size != sizeof *options || !players ||
        players >> PLAYER_COUNT) {
        return KEYTRIM_ERROR_ARGUMENT;
    }
    options->players = players;
    options->meshopt = !kt_player_lacks(options, KT_READ_MESHOPT);
    options->dedup = !kt_player_lacks(options, KT_COPY_KEYS);
    /* All read integer keys, and tracks of one key. Each shows it if a channel is missing. */
    options->quantize = true;
    options->constants = KEYTRIM_CONSTANTS_ONE;
    return KEYTRIM_OK;
}

/* ---- Checks */

static bool is_amount(double value) {
    return isfinite(value) && value >= 0;
}

static const char *fault_in_fields(const keytrim_options *o) {
    const int tolerances =
        (o->max_error > 0) + (o->max_error_share > 0) + (o->max_size > 0) + (o->max_gzip > 0);
    const struct {
        bool found;
        const char *fault;
    } faults[] = {
        {o->initialized != INITIALIZED, "start them with keytrim_options_init"},
        {!is_amount(o->max_error) || !is_amount(o->max_error_share),
         "the tolerance must be finite and not negative"},
        {tolerances > 1, "set only one of max_error, max_error_share, max_size and max_gzip"},
        {!is_amount(o->planted) || o->planted > 1, "planted must be from 0 to 1"},
        {!is_amount(o->shell) || !is_amount(o->shell_share),
         "the shell must be finite and not negative"},
        {o->shell > 0 && o->shell_share > 0, "set only one of shell and shell_share"},
        {!is_amount(o->flat_slope), "flat_slope must be finite and not negative"},
        {(unsigned)o->minimize > KEYTRIM_MINIMIZE_KEYS, "minimize has an unknown value"},
        {(unsigned)o->constants > KEYTRIM_CONSTANTS_UNUSED, "constants has an unknown value"},
        {(unsigned)o->pack > KEYTRIM_PACK_NO, "pack has an unknown value"},
        {o->players >> PLAYER_COUNT, "players has an unknown value"},
        {o->meshopt_version > 1, "meshopt_version is neither 0 nor 1"},
        {!o->allocator.allocate && o->allocator.release,
         "the allocator can release but not allocate"},
        {(o->joint_rule_count && !o->joint_rules) || (o->clip_glob_count && !o->clip_globs) ||
             (o->curve_rule_count && !o->curve_rules) || (o->time_rule_count && !o->time_rules) ||
             (o->clip_rule_count && !o->clip_rules) || (o->drop_glob_count && !o->drop_globs) ||
             (o->keep_glob_count && !o->keep_globs) || (o->added_file_count && !o->added_files) ||
             (o->original_size && !o->original_data) || (o->rig_size && !o->rig_data),
         "an array with a count is NULL"},
    };
    for (size_t i = 0; i < KT_COUNT_OF(faults); i++) {
        if (faults[i].found) {
            return faults[i].fault;
        }
    }
    for (size_t i = 0; i < o->added_file_count; i++) {
        if (!o->added_files[i].name || !o->added_files[i].data) {
            return "an added file has no name or no data";
        }
    }
    return NULL;
}

static const char *fault_in_rule(const keytrim_options *options, keytrim_rule_list list,
                                 size_t index) {
    static const char amount[] = "max_error must be finite and not negative";
    if (list == KEYTRIM_RULES_TIME) {
        return isfinite(options->time_rules[index].time) ? NULL : "the time must be finite";
    }
    if (list == KEYTRIM_RULES_CURVE) {
        const keytrim_curve_rule *rule = &options->curve_rules[index];
        if ((unsigned)rule->unit > KEYTRIM_UNIT_ABSOLUTE) {
            return "the unit is unknown";
        }
        return is_amount(rule->max_error) ? NULL : amount;
    }
    if (list != KEYTRIM_RULES_JOINT && list != KEYTRIM_RULES_CLIP_TOLERANCE) {
        return kt_rule_glob(options, list, index) ? NULL : "is NULL";
    }
    const keytrim_joint_rule *rule =
        &(list == KEYTRIM_RULES_JOINT ? options->joint_rules : options->clip_rules)[index];
    if (!rule->glob) {
        return "has no glob";
    }
    if (rule->unit != KEYTRIM_UNIT_METRES && rule->unit != KEYTRIM_UNIT_SHARE) {
        return "the unit must be metres or share";
    }
    return is_amount(rule->max_error) ? NULL : amount;
}

static bool check_rules(const keytrim_options *options, keytrim_error *error) {
    static const char *const names[KT_RULE_LIST_COUNT] = {
        "clip_globs", "joint_rules", "curve_rules", "time_rules",
        "clip_rules", "drop_globs",  "keep_globs"};
    for (int list = 0; list < KT_RULE_LIST_COUNT; list++) {
        for (size_t i = 0; i < kt_rule_count(options, (keytrim_rule_list)list); i++) {
            const char *fault = fault_in_rule(options, (keytrim_rule_list)list, i);
            if (fault) {
                return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "options.%s[%zu]: %s", names[list], i,
                               fault);
            }
        }
    }
    return true;
}

bool kt_options_read(keytrim_options *options, const keytrim_options *given, keytrim_error *error) {
    keytrim_options_init(options, sizeof *options);
    if (given && !kt_struct_read(options, sizeof *options, given, "options", error)) {
        return false;
    }
    const char *fault = fault_in_fields(options);
    if (fault) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "options: %s", fault);
    }
    if (options->pack == KEYTRIM_PACK_YES && kt_player_lacks(options, KT_LOAD_PACKED)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "--pack needs a loader, which only three.js and Babylon.js have, and --for "
                       "names another player");
    }
    options->meshopt |= options->meshopt_version == 1;
    return check_rules(options, error);
}

static bool check_formats(const keytrim_options *options, uint32_t formats, keytrim_error *error) {
    enum {
        GLTF = 1 << KEYTRIM_FORMAT_GLB | 1 << KEYTRIM_FORMAT_GLTF,
        UNITY = 1 << KEYTRIM_FORMAT_UNITY,
        WORLD = GLTF | UNITY
    };
    keytrim_options defaults;
    keytrim_options_init(&defaults, sizeof defaults);
    const struct {
        const char *flag;
        uint32_t formats;
        bool given;
    } uses[] = {
        {"--tolerance", WORLD, options->max_error > 0 || options->max_error_share > 0},
        {"--max-size", WORLD, options->max_size},
        {"--max-gzip", WORLD, options->max_gzip},
        {"--joint", WORLD, options->joint_rule_count},
        {"--clip-tolerance", WORLD, options->clip_rule_count},
        {"--shell", WORLD, options->shell > 0 || options->shell_share > 0},
        {"--planted", WORLD, options->planted != defaults.planted},
        {"--for", GLTF, options->players},
        {"--pack", GLTF, options->pack == KEYTRIM_PACK_YES},
        {"--meshopt", GLTF, options->meshopt},
        {"--quantize", GLTF, options->quantize},
        {"--dedup", GLTF, options->dedup},
        {"--constants", GLTF, options->constants != defaults.constants},
        {"--minimize", GLTF, options->minimize != defaults.minimize},
        {"--drop-clips", GLTF, options->drop_glob_count},
        {"--keep-clips", GLTF, options->keep_glob_count},
        {"--add-clips", GLTF, options->added_file_count},
        {"--split-clips", GLTF, options->split_clips},
        {"original_data", GLTF, options->original_data},
        {"--find-rigs", UNITY, options->find_rigs},
        {"--flat-slope", UNITY, options->flat_slope != defaults.flat_slope},
        {"--keep-last-keys", UNITY, options->keep_last_keys},
        {"--drop-editor-curves", UNITY, options->drop_editor_curves},
    };
    const bool rigged = options->find_rigs || options->project || options->rig_data;
    for (size_t i = 0; formats && i < KT_COUNT_OF(uses); i++) {
        if (uses[i].given && uses[i].formats == WORLD && formats == UNITY && !rigged) {
            return kt_fail(
                error, KEYTRIM_ERROR_ARGUMENT,
                "%s is for glTF files and rigged clips, and no input is one: Unity clips take "
                "--curve-tolerance, or a bound in the world with --rig FILE.prefab or --find-rigs",
                uses[i].flag);
        }
        if (uses[i].given && !(uses[i].formats & formats)) {
            return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "%s is for %s files, and no input is one",
                           uses[i].flag, uses[i].formats == GLTF ? "glTF" : "Unity");
        }
    }
    return true;
}

keytrim_status keytrim_options_check(const keytrim_options *options, uint32_t formats,
                                     keytrim_error *error) {
    keytrim_options own;
    keytrim_error fault = {0};
    if (!kt_options_read(&own, options, &fault) || !check_formats(&own, formats, &fault)) {
        kt_name_fields(&own, &fault);
    }
    return kt_error_return(&fault, error);
}
