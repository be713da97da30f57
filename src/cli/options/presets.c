/* Merges the library's presets with the flags, and words the result. */
#include "base/list.h"
#include "cli/options/table.h"

/* What a user must do or know, in the order of keytrim_player. NULL is nothing. */
typedef struct advice {
    const char *name;
    const char *meshopt;
    const char *loader;
    const char *dedup;
    const char *tolerance;
} advice;

static const char nlerp[] =
    "blends rotations by component, so between keys it may stray up to twice the tolerance";

static const advice players[] = {
    {"three.js",
     "needs loader.setMeshoptDecoder(MeshoptDecoder), from "
     "three/addons/libs/meshopt_decoder.module.js",
     "needs loader.register(keytrim), from keytrim/three",
     "shares data between tracks: clone() a clip before makeClipAdditive, or add --no-dedup", NULL},
    {"Babylon.js",
     "downloads its meshopt decoder; to host that yourself, set MeshoptCompression.Configuration",
     "needs registerGLTFExtension('KEYTRIM_animation', true, keytrim), from keytrim/babylon", NULL,
     NULL},
    {"<model-viewer>", "needs meshoptDecoderLocation set to the URL of meshopt_decoder.js", NULL,
     NULL, NULL},
    {"PlayCanvas", "reads meshopt from version 2.24, after meshoptInitialize", NULL, NULL, nlerp},
    {"Godot", "cannot read meshopt", NULL, NULL,
     "resamples tracks on import, and adds an error of its own"},
    {"Blender", "reads meshopt only in its latest versions", NULL, NULL, nlerp},
    {"Bevy", "cannot read meshopt", NULL, NULL, NULL},
    {"glTFast", "misreads meshopt's translations and scales", NULL,
     "may misread data that a translation and a scale share", nlerp},
};

static const kt_option *option_named(const char *name) {
    return kt_option_find(name, strlen(name));
}

static bool is_open(const kt_command *command, const char *name) {
    return !command->decided[option_named(name) - kt_options];
}

void kt_preset_apply(kt_command *command) {
    keytrim_options *options = &command->options;
    /* Version 1 implies compression, unless that was turned off. */
    if (!options->meshopt && !is_open(command, "--meshopt")) {
        options->meshopt_version = 0;
    }
    if (!is_open(command, "--pack")) {
        options->pack = command->pack ? KEYTRIM_PACK_YES : KEYTRIM_PACK_NO;
    }
    keytrim_options preset = *options;
    if (!command->players || keytrim_options_for(&preset, command->players) != KEYTRIM_OK) {
        return;
    }
    options->meshopt = is_open(command, "--meshopt") ? preset.meshopt || options->meshopt_version
                                                     : options->meshopt;
    options->quantize = is_open(command, "--quantize") ? preset.quantize : options->quantize;
    options->dedup = is_open(command, "--dedup") ? preset.dedup : options->dedup;
    options->constants = is_open(command, "--constants") ? preset.constants : options->constants;
    options->players = preset.players;
}

/* Appends an option with its choice of that index. */
static void append_choice(kt_buffer *text, const char *name, unsigned index) {
    const char *choice = option_named(name)->form;
    while (index--) {
        choice += strcspn(choice, "|") + 1;
    }
    kt_buffer_format(text, " %s %.*s", name, (int)strcspn(choice, "|"), choice);
}

static void advise(const char *player, bool applies, const char *what, kt_texts *notes) {
    if (applies && what) {
        kt_add(notes, kt_kept_text("%s %s", player, what));
    }
}

/* Such as "--for three means --meshopt --dedup --constants one". */
static const char *meaning(const kt_command *command, bool packed) {
    const keytrim_options *options = &command->options;
    kt_buffer flags = kt_kept_buffer();
    for (unsigned i = 0; i < KT_COUNT_OF(players); i++) {
        if (command->players >> i & 1) {
            append_choice(&flags, "--for", i);
        }
    }
    kt_buffer_format(&flags, " means%s%s%s", options->meshopt && !packed ? " --meshopt" : "",
                     options->quantize ? " --quantize" : "", options->dedup ? " --dedup" : "");
    if (options->meshopt_version) {
        append_choice(&flags, "--meshopt-version", options->meshopt_version);
    }
    append_choice(&flags, "--constants", options->constants);
    return flags.data + 1;
}

void kt_preset_notes(const kt_command *command, const keytrim_summary *summary, kt_texts *notes) {
    if (!command->players) {
        advise("The page", summary->packed,
               "needs a loader: keytrim/three, keytrim/babylon or keytrim/unpack", notes);
        return;
    }
    kt_add(notes, meaning(command, summary->packed));
    for (unsigned i = 0; i < KT_COUNT_OF(players); i++) {
        const advice *player = &players[i];
        if (command->players >> i & 1) {
            advise(player->name, summary->meshopt, player->meshopt, notes);
            advise(player->name, summary->packed, player->loader, notes);
            advise(player->name, command->options.dedup, player->dedup, notes);
            advise(player->name, summary->lossy, player->tolerance, notes);
        }
    }
}
