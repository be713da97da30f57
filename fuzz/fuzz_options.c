/* The command line: each line of the input is one argument, or else all of it is a
 * keytrim.json. Whatever the parsers accept, the library must accept too. */
#include <stdlib.h>
#include <string.h>

#include "cli/options/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A node that slides along x in three keys. */
static const char model[] =
    "{\"asset\":{\"version\":\"2.0\"},\"nodes\":[{\"name\":\"Hand\"}],"
    "\"buffers\":[{\"byteLength\":48,\"uri\":\"data:application/octet-stream;base64,"
    "AAAAAAAAgD8AAABAAAAAAAAAAAAAAAAAZmaGPwAAAAAAAAAAAAAAQAAAAAAAAAAA\"}],"
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":48}],\"accessors\":["
    "{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"SCALAR\",\"min\":[0],"
    "\"max\":[2]},"
    "{\"bufferView\":0,\"byteOffset\":12,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"}],"
    "\"animations\":[{\"name\":\"Run\",\"samplers\":[{\"input\":0,\"output\":1}],"
    "\"channels\":[{\"sampler\":0,\"target\":{\"node\":0,\"path\":\"translation\"}}]}]}";

static void trim_with(const keytrim_options *options) {
    keytrim_result *result = NULL;
    const keytrim_status status = keytrim_trim(model, strlen(model), options, &result, NULL);
    if (status != KEYTRIM_OK && status != KEYTRIM_ERROR_NO_MATCH &&
        status != KEYTRIM_ERROR_NO_FIT) {
        abort();
    }
    keytrim_result_free(result);
}

static void try_as_settings(const char *text, size_t size) {
    static const char *const input[] = {"props/a.glb"};
    kt_command command;
    kt_config config = {0};
    keytrim_error error = {0};
    if (kt_config_parse(text, size, "/", &config, &error) &&
        kt_command_parse(input, 1, &command, &error)) {
        trim_with(&kt_config_apply(&config, &command, *input, "/props")->options);
    } else if (!*error.message || strchr(error.message, '\033')) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_as_settings((const char *)data, size);
    kt_texts arguments = {0};
    const char *end = (const char *)data + size;
    for (const char *line = (const char *)data; line < end;) {
        const char *feed = memchr(line, '\n', (size_t)(end - line));
        const size_t length = (size_t)((feed ? feed : end) - line);
        kt_add(&arguments, kt_kept_part(line, length));
        line += length + (feed != NULL);
    }
    kt_command command;
    keytrim_error error = {0};
    if (!kt_command_parse(arguments.items, arguments.count, &command, &error)) {
        if (!*error.message || strchr(error.message, '\033')) {
            abort();
        }
    } else if (command.action == KT_ACTION_TRIM) {
        trim_with(&command.options);
    }
    kt_free_kept();
    return 0;
}
