/* What each player is known to read; docs/players.md gives the reasons. */
#include "keytrim.h"

typedef struct player {
    bool meshopt;
    bool dedup;
    bool fades_to_rest; /* a property that a clip has no track for goes back to the rest pose */
} player;

/* In the order of keytrim_player. All read integer keys, and tracks of one key. */
static const player known[] = {
    {.meshopt = true, .dedup = true, .fades_to_rest = true}, /* three.js */
    {.meshopt = true, .dedup = true},                        /* Babylon.js */
    {.meshopt = true, .dedup = true, .fades_to_rest = true}, /* <model-viewer> */
    {.dedup = true},                                         /* PlayCanvas */
    {.dedup = true},                                         /* Godot */
    {.dedup = true},                                         /* Blender */
    {.dedup = true},                                         /* Bevy */
    {.meshopt = true},                                       /* glTFast */
};

keytrim_status keytrim_options_for(keytrim_options *options, uint32_t players) {
    enum { COUNT = sizeof known / sizeof *known };
    if (!options || options->struct_size <= offsetof(keytrim_options, drop_needs_mesh) ||
        !players || players >> COUNT) {
        return KEYTRIM_ERROR_ARGUMENT;
    }
    player all = {true, true, true};
    for (unsigned i = 0; i < COUNT; i++) {
        if (players >> i & 1) {
            all.meshopt &= known[i].meshopt;
            all.dedup &= known[i].dedup;
            all.fades_to_rest &= known[i].fades_to_rest;
        }
    }
    options->players = players;
    options->meshopt = all.meshopt;
    options->quantize = true;
    options->dedup = all.dedup;
    options->constants = all.fades_to_rest ? KEYTRIM_CONSTANTS_DROP : KEYTRIM_CONSTANTS_UNUSED;
    options->drop_needs_mesh = true;
    return KEYTRIM_OK;
}
