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
    return curves || (spatial && format != KEYTRIM_FORMAT_UNITY);
}

bool kt_command_check_formats(const kt_command *command, bool has_gltf, bool has_unity,
                              keytrim_error *error) {
    if (command->gltf_flag && !has_gltf) {
        const bool mistaken = has_unity && !strcmp(command->gltf_flag, "--tolerance");
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "%s is for glTF files, and no input is one%s",
                       command->gltf_flag, mistaken ? ": Unity clips take --curve-tolerance" : "");
    }
    return !command->unity_flag || has_unity ||
           kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "%s is for Unity clips, and no input is one",
                   command->unity_flag);
}
