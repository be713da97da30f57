/* The URIs that glTF uses: relative paths, and data in base 64. */
#ifndef KT_BASE_URI_H
#define KT_BASE_URI_H

#include "base/buffer.h"

#define KT_DATA_URI "data:application/octet-stream;base64,"

/* 0 to 15, or -1. */
int kt_hex_digit(char digit);

/* Whether it has no scheme, drive letter or leading slash of either kind. */
bool kt_uri_is_relative(const char *uri);

bool kt_uri_is_data(const char *uri);

/* Undoes percent-encoding in place, and returns the new length. A stray percent sign stays. */
size_t kt_uri_decode(char *uri);

/* Turns a relative URI into a path in place, without its query or fragment, and returns its length.
 * Returns 0 for any other URI, and for one that spells a NUL, a root, a drive or a URL once it is
 * decoded. */
size_t kt_uri_to_path(char *uri);

/* Appends `path`, percent-encoded, which also makes it safe in a JSON string. */
void kt_uri_encode(kt_buffer *buffer, const char *path);

/* Replaces a data URI by its bytes. False if it is malformed. */
bool kt_uri_decode_data(char *uri, size_t *size);

void kt_base64_encode(kt_buffer *buffer, const uint8_t *data, size_t size);

#endif
