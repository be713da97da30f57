/* Sharing a file's room on the page between its clips, and deflating the charts of each. */
#include <math.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/uri.h"
#include "report/page.h"
#include "report/page_clip.h"

/* Before deflating. It holds a few seconds of a character; more would leave other clips out. */
#define LEAST_CLIP_BYTES 120000

enum { CRITERIA = 5 };

/* What a clip's place on the page depends on, the most important first. */
static double priority_of(const keytrim_clip_summary *clip, size_t index) {
    const double keys = (double)clip->keys_before;
    const double criteria[CRITERIA] = {
        !clip->dropped, clip->world.error / (clip->allowed.world > 0 ? clip->allowed.world : 1),
        clip->curve.error / (clip->allowed.curve > 0 ? clip->allowed.curve : 1),
        keys - (double)clip->keys_after, keys};
    return fmax(criteria[index], 0); /* which gives NaN a place too */
}

static int compare_clips(const void *left, const void *right) {
    const keytrim_clip_summary *a = *(const keytrim_clip_summary *const *)left;
    const keytrim_clip_summary *b = *(const keytrim_clip_summary *const *)right;
    for (size_t i = 0; i < CRITERIA; i++) {
        if (priority_of(a, i) != priority_of(b, i)) {
            return priority_of(a, i) > priority_of(b, i) ? -1 : 1;
        }
    }
    return (a > b) - (a < b);
}

static void *allocate(void *arena, unsigned count, unsigned size) {
    return kt_alloc(arena, count, size);
}

/* The scratch arena is cleared whole. */
static void release(void *arena, void *block) {
    (void)arena;
    (void)block;
}

typedef struct packer {
    kt_arena scratch;
    z_stream stream;
    kt_buffer json;
    kt_buffer text;
} packer;

/* Turns `json` into `text`: deflated, and in base 64. */
static bool pack(packer *self) {
    z_stream *stream = &self->stream;
    const uLong room = deflateBound(stream, (uLong)self->json.size);
    uint8_t *deflated = self->json.failed ? NULL : kt_alloc(&self->scratch, room, 1);
    if (!deflated) {
        return false;
    }
    stream->next_in = (const uint8_t *)self->json.data;
    stream->avail_in = (uInt)self->json.size;
    stream->next_out = deflated;
    stream->avail_out = (uInt)room;
    deflate(stream, Z_FINISH);
    kt_base64_encode(&self->text, deflated, stream->total_out);
    deflateReset(stream);
    kt_release(&self->scratch, deflated);
    return !self->text.failed;
}

static bool pack_clips(packer *self, kt_entry *entry, const kt_outcome *outcome, size_t most,
                       size_t budget) {
    const size_t count = outcome->clip_count;
    const keytrim_clip_summary **order =
        kt_alloc(&self->scratch, count, sizeof(const keytrim_clip_summary *));
    entry->charts = kt_alloc(&entry->arena, most, sizeof *entry->charts);
    if (!order || !entry->charts) {
        return false;
    }
    double keys_left = 0;
    for (size_t c = 0; c < count; c++) {
        order[c] = &outcome->clips[c];
        keys_left += (double)order[c]->keys_before;
    }
    qsort(order, count, sizeof(const keytrim_clip_summary *), compare_clips);
    for (size_t i = 0, packed = 0; i < most && packed < KT_PAGE_BYTES; i++) {
        /* Half of the room is shared equally, and half by size. What a clip leaves is passed on. */
        const double keys = (double)order[i]->keys_before;
        const double share = (1 / (double)(count - i) + keys / fmax(keys_left, 1)) / 2;
        const size_t clip = (size_t)(order[i] - outcome->clips);
        if (order[i]->dropped) {
            break;
        }
        self->json.size = self->text.size = 0;
        kt_page_clip_write(&self->json, outcome, clip,
                           (size_t)fmax(share * (double)budget, LEAST_CLIP_BYTES));
        char *text =
            pack(self) ? kt_copy_text(&entry->arena, self->text.data, self->text.size) : NULL;
        if (!text) {
            return false;
        }
        entry->charts[entry->chart_count++] = (kt_packed_clip){clip, text, self->text.size};
        packed += self->text.size;
        budget -= kt_smaller(budget, self->json.size);
        keys_left -= keys;
    }
    return true;
}

bool kt_page_pack(kt_entry *entry, const kt_outcome *outcome, size_t most, size_t budget) {
    packer self = {.scratch = kt_arena_make(&entry->arena.allocator),
                   .stream = {.zalloc = allocate, .zfree = release, .opaque = &self.scratch},
                   .json.arena = &self.scratch,
                   .text.arena = &self.scratch};
    const bool packed = deflateInit(&self.stream, Z_DEFAULT_COMPRESSION) == Z_OK &&
                        pack_clips(&self, entry, outcome, most, budget);
    kt_arena_clear(&self.scratch);
    return packed;
}
