/* The text of one keyframe, in every serialized version: read by the entries that it has. */
#ifndef KT_UNITY_KEY_H
#define KT_UNITY_KEY_H

#include "anim/curve.h"
#include "unity/value.h"

/* Copies the input from its start to its end, but for the parts that are replaced. */
typedef struct kt_splicer {
    kt_buffer *out;     /* NULL if only the size is wanted */
    const char *copied; /* the input before this is dealt with */
    size_t size;
} kt_splicer;

static inline void kt_splice(kt_splicer *splicer, kt_yaml_span part, const char *text) {
    const size_t before = (size_t)(part.start - splicer->copied);
    if (splicer->out) {
        kt_buffer_append(splicer->out, splicer->copied, before);
        kt_buffer_text(splicer->out, text);
    }
    splicer->size += before + strlen(text);
    splicer->copied = part.end;
}

/* These two are given a scanner that has just passed the key's dash. The first returns whether the
 * editor computes the key's slopes. The second reads a reference curve's key, but for its value,
 * and returns its object. */
bool kt_key_read(kt_yaml *yaml, uint32_t width, kt_key *key);
kt_yaml_span kt_key_read_reference(kt_yaml *yaml, kt_key *key);

/* In the text of the key `was`, replaces the numbers in which `now` differs, and gives it tangents
 * that the editor will leave alone. */
void kt_key_rewrite(kt_yaml_span text, uint32_t width, const kt_key *was, const kt_key *now,
                    kt_splicer *splicer);

#endif
