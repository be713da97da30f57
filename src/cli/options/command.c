/* Questions about a parsed command. */
#include "cli/options/command.h"

bool kt_command_is_lossy(const kt_command *command, keytrim_format format) {
    const keytrim_options *options = &command->options;
    bool spatial = options->max_error > 0 || options->max_error_share > 0 || options->max_size ||
                   options->max_gzip;
    for (size_t i = 0; i < options->joint_rule_count; i++) {
        spatial |= options->joint_rules[i].max_error > 0;
    }
    for (size_t i = 0; i < options->clip_rule_count; i++) {
        spatial |= options->clip_rules[i].max_error > 0;
    }
    bool curves = false;
    for (size_t i = 0; i < options->curve_rule_count; i++) {
        curves |= options->curve_rules[i].max_error > 0;
    }
    return curves ||
           (spatial && (format != KEYTRIM_FORMAT_UNITY || command->rig || options->find_rigs));
}

bool kt_command_check_formats(const kt_command *command, unsigned formats, keytrim_error *error) {
    const char *flag = command->gltf_flag;
    const char *advice = "";
    if (!flag && !(formats & KT_HAS_RIGGED_UNITY)) {
        flag = command->rig_flag;
        advice = formats & KT_HAS_UNITY ? ": Unity clips take --curve-tolerance, or a bound in the "
                                          "world with --rig FILE.prefab or --find-rigs"
                                        : "";
    }
    if (flag && !(formats & KT_HAS_GLTF)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "%s is for glTF files%s, and no input is one%s", flag,
                       command->gltf_flag ? "" : " and rigged clips", advice);
    }
    return !command->unity_flag || formats & KT_HAS_UNITY ||
           kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "%s is for Unity clips, and no input is one",
                   command->unity_flag);
}
