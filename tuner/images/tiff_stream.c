#include "tuner/images/tiff_stream.h"

#include <string.h>

static tmsize_t read_bytes(thandle_t handle, void *data, tmsize_t bytes) {
    tiff_stream *own = handle;
    tmsize_t got = (tmsize_t)fread(data, 1, (size_t)bytes, own->file);
    own->ran_out |= got < bytes;
    return got;
}

static tmsize_t write_bytes(thandle_t handle, void *data, tmsize_t bytes) {
    return (tmsize_t)fwrite(data, 1, (size_t)bytes, ((tiff_stream *)handle)->file);
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    FILE *file = ((tiff_stream *)handle)->file;
    return (toff_t)(fseeko(file, (off_t)offset, whence) == 0 ? ftello(file) : -1);
}

static int leave_open(thandle_t handle) {
    (void)handle;
    return 0;
}

static toff_t size_of(thandle_t handle) {
    return ((tiff_stream *)handle)->bytes;
}

#if TIFFLIB_VERSION >= 20221213 /* 4.5 */

/* `stream` is NULL for a warning. */
static int keep_cause(TIFF *tiff, void *stream, const char *module, const char *format,
                      va_list list) {
    (void)tiff;
    (void)module;
    tiff_stream *own = stream;
    if (own && !*own->cause)
        vsnprintf(own->cause, sizeof own->cause, format, list);
    return 1;
}

TIFF *tiff_stream_open(tiff_stream *stream, const char *mode) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_cause, stream);
    TIFFOpenOptionsSetWarningHandlerExtR(options, keep_cause, NULL);
    TIFF *tiff = TIFFClientOpenExt("the file", mode, stream, read_bytes, write_bytes, seek,
                                   leave_open, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

#else /* Handlers are for the whole process here, so causes are lost. */

TIFF *tiff_stream_open(tiff_stream *stream, const char *mode) {
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    return TIFFClientOpen("the file", mode, stream, read_bytes, write_bytes, seek, leave_open,
                          size_of, NULL, NULL);
}

#endif
