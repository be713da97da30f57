#include "gltf/meshopt.h"

#ifdef KT_MESHOPT_SONAME
#include <dlfcn.h>

/* POSIX promises what ISO C does not: that the address converts. */
#define FIND(name)                                                                                 \
    (library->name = __extension__(__typeof__(library->name)) dlsym(handle, "meshopt_" #name))
#else
#define FIND(name) (library->name = meshopt_##name)
#endif

static bool find_all(void *handle, kt_meshopt *library) {
    (void)handle;
    return FIND(decodeVertexBuffer) && FIND(decodeFilterOct) && FIND(encodeVertexBufferBound) &&
#if KT_MESHOPT_HAS_VERSION_1
           FIND(encodeVertexBufferLevel);
#else
           FIND(encodeVertexBuffer);
#endif
}

bool kt_meshopt_open(kt_meshopt *library, keytrim_error *error) {
#ifdef KT_MESHOPT_SONAME
    void *handle = dlopen(KT_MESHOPT_SONAME, RTLD_NOW);
    return (handle && find_all(handle, library)) ||
           kt_fail(error, KEYTRIM_ERROR_IO, "meshopt compression needs meshoptimizer: %s",
                   dlerror());
#else
    (void)error;
    return find_all(NULL, library);
#endif
}
