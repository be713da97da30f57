/* The functions of meshoptimizer. The program may load it late: see cmake/program.cmake. */
#ifndef KT_GLTF_MESHOPT_H
#define KT_GLTF_MESHOPT_H

#include <meshoptimizer.h>

#include "base/error.h"

/* Since 1.0 the library reads codec version 1, and writes it unless told otherwise. */
#define KT_MESHOPT_HAS_VERSION_1 (MESHOPTIMIZER_VERSION >= 1000)

/* Each is the library's function of that name, with its type. */
typedef struct kt_meshopt {
    __typeof__(meshopt_decodeVertexBuffer) *decodeVertexBuffer;
    __typeof__(meshopt_decodeFilterOct) *decodeFilterOct;
    __typeof__(meshopt_encodeVertexBufferBound) *encodeVertexBufferBound;
#if KT_MESHOPT_HAS_VERSION_1
    __typeof__(meshopt_encodeVertexBufferLevel) *encodeVertexBufferLevel;
#else
    __typeof__(meshopt_encodeVertexBuffer) *encodeVertexBuffer;
#endif
} kt_meshopt;

/* Fails only where the library is loaded late. It then stays loaded, so asking again is cheap. */
bool kt_meshopt_open(kt_meshopt *library, keytrim_error *error);

#endif
