/* The decoder's plain arrays as clips. */
#include "pack/pack.h"

#include <string.h>

static const kt_storage storages[] = {KT_PACK_STORAGES};

static bool refuse(const kt_job *job, kt_unpack_status status) {
    if (status == KT_UNPACK_NEWER) {
        return kt_fail(job->error, KEYTRIM_ERROR_UNSUPPORTED,
                       "its stream was packed by a later keytrim");
    }
    return kt_fail(job->error, KEYTRIM_ERROR_INVALID, "its stream %s",
                   status == KT_UNPACK_NO_NODE ? "animates a node that the file lacks"
                                               : "is cut short or corrupt");
}

/* The integers of an accessor. */
static const void *narrow_codes(kt_arena *arena, const kt_grid_code *codes, size_t count,
                                size_t size) {
    uint8_t *bytes = kt_alloc(arena, count, size);
    for (size_t i = 0; i < count; i++) {
        if (size == 1) {
            bytes[i] = (uint8_t)codes[i].code;
        } else {
            memcpy(bytes + 2 * i, &(uint16_t){(uint16_t)codes[i].code}, 2);
        }
    }
    return bytes;
}

static void make_track(kt_arena *arena, const kt_unpack_channel *channel, kt_track *track) {
    const kt_storage storage = storages[channel->form];
    const size_t size = kt_storage_size(storage);
    *track = (kt_track){.node = channel->node,
                        .path = (kt_path)channel->path,
                        .interpolation = (kt_interpolation)channel->interpolation,
                        .width = channel->key_floats / (channel->interpolation == KT_CUBIC ? 3 : 1),
                        .count = channel->key_count,
                        .times = channel->times,
                        .values = channel->values,
                        .storage = storage,
                        .key_size = channel->key_floats * (uint32_t)size,
                        .stored = channel->values};
    if (storage == KT_STORAGE_GRID) {
        track->stored = channel->codes;
    } else if (storage != KT_STORAGE_FLOAT) {
        track->stored = narrow_codes(arena, channel->codes,
                                     (size_t)channel->key_count * channel->key_floats, size);
    }
}

bool kt_pack_decode(kt_job *job, const void *stream, size_t size, kt_pack_content *content) {
    size_t room = 0;
    kt_unpack_status status = kt_unpack_size(stream, size, &room);
    kt_unpacked found = {0};
    if (!status) {
        status = kt_unpack(stream, size, content->nodes, content->node_count,
                           kt_alloc(job->arena, room, 1), room, &found);
    }
    if (status) {
        return refuse(job, status);
    }
    kt_track *tracks = kt_alloc(job->arena, found.channel_count, sizeof *tracks);
    content->clips = kt_alloc(job->arena, found.clip_count, sizeof *content->clips);
    content->clip_count = found.clip_count;
    for (uint32_t i = 0, next = 0; i < found.clip_count; i++) {
        content->clips[i] = (kt_clip){"", tracks + next, 0};
        for (; next < found.channel_count && found.channels[next].clip == i; next++) {
            content->clips[i].track_count++;
            make_track(job->arena, &found.channels[next], &tracks[next]);
        }
    }
    return true;
}
