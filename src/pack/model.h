/* The decoder's model as an encoder runs it, and the choices that are made for it beforehand. */
#ifndef KT_PACK_MODEL_H
#define KT_PACK_MODEL_H

#include "pack/pack.h"

/* No one file uses all of it. */
#pragma GCC diagnostic ignored "-Wunused-function"
#define KT_ENCODING
#include "pack/decoder/unpack.c" /* NOLINT(bugprone-suspicious-include) */

static void shift_byte(coder *c) {
    for (size_t i = c->out->size; c->low >> 32 && i-- > 0;) {
        if (++((uint8_t *)c->out->data)[i]) {
            break; /* the carry ends here */
        }
    }
    kt_buffer_append(c->out, &(uint8_t){(uint8_t)(c->low >> 24)}, 1);
    c->low = c->low << 8 & UINT32_MAX;
}

/* Chooses how each column of a clip's coded channels is predicted. They have their codes, kinds and
 * timelines. */
void kt_pack_predict(kt_arena *arena, const clip *in, const kt_unpack_channel *channels,
                     detail *details);

#endif
