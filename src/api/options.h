/* The only check of a caller's options, and what is known of the players that they name. */
#ifndef KT_API_OPTIONS_H
#define KT_API_OPTIONS_H

#include "base/error.h"

/* Copies a struct that begins with `struct_size`, which must be `size`. `name` is its place in
 * messages. */
bool kt_struct_read(void *ours, size_t size, const void *theirs, const char *name,
                    keytrim_error *error);

/* Makes `options` complete and valid. `given` may be NULL. */
bool kt_options_read(keytrim_options *options, const keytrim_options *given, keytrim_error *error);

/* Messages name flags. This puts the options' fields in their place, except within quotes. */
void kt_name_fields(keytrim_error *message);

/* What a player can be trusted with; docs/web.md gives the reasons. */
typedef struct kt_player {
    bool reads_meshopt;
    bool has_loader;  /* for packed animation */
    bool copies_keys; /* if not, it changes the file's arrays in place, so none may be shared */
    bool slerps;
    bool plays_tangents;   /* as glTF defines them */
    bool takes_any_length; /* of a rotation that is rounded to 8 bits */
} kt_player;

/* What holds for all of a sum of keytrim_player. With 0, any player may get the file. */
kt_player kt_players_of(uint32_t players);

#endif
