/* JPEG, through libjpeg-turbo, which reports an error by a long jump. */
#include "tuner/images/codec.h"
#include "tuner/images/orientation.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum { QUALITY = 95, EXIF_MARKER = JPEG_APP0 + 1, ICC_MARKER = JPEG_APP0 + 2 };
/* Each scan of a progressive file is a pass over the image. Real ones have about ten. */
enum { MAX_SCANS = 100 };

typedef struct failure_handler {
    struct jpeg_error_mgr library;
    struct jpeg_progress_mgr progress;
    jmp_buf way_out;
    kerf_error *err;
} failure_handler;

static bool recognise(const uint8_t *start, int64_t file_bytes) {
    (void)file_bytes;
    return memcmp(start, "\xFF\xD8\xFF", 3) == 0;
}

static void on_error(j_common_ptr jpeg) {
    failure_handler *handler = jpeg->client_data;
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    if (jpeg->err->msg_code == JWRN_JPEG_EOF)
        (void)fail_truncated(handler->err);
    else if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        (void)fail_memory(handler->err);
    else
        (void)fail_damaged(handler->err, "JPEG", cause);
    longjmp(handler->way_out, 1);
}

/* The library only warns of lost pixels, and fills in grey. */
static void on_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                       code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL ||
                       code == JWRN_BOGUS_ICC;
    if (level < 0 && !is_harmless)
        on_error(jpeg);
}

static void limit_scans(j_common_ptr jpeg) {
    failure_handler *handler = jpeg->client_data;
    if (((j_decompress_ptr)jpeg)->input_scan_number <= MAX_SCANS)
        return;
    error_set(handler->err, KERF_BAD_INPUT, "this JPEG has more than the limit of %d scans",
              MAX_SCANS);
    longjmp(handler->way_out, 1);
}

static struct jpeg_error_mgr *start_handler(failure_handler *handler, kerf_error *err) {
    *handler = (failure_handler){.progress = {.progress_monitor = limit_scans}, .err = err};
    jpeg_std_error(&handler->library);
    handler->library.error_exit = on_error;
    handler->library.emit_message = on_message;
    return &handler->library;
}

static void read_metadata(j_decompress_ptr jpeg, image_file *file, kerf_colour_profile *profile) {
    static const char prefix[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        if (marker->marker != EXIF_MARKER || marker->data_length < sizeof prefix ||
            memcmp(marker->data, prefix, sizeof prefix) != 0)
            continue;
        file->orientation = orientation_from_exif(marker->data + sizeof prefix,
                                                  marker->data_length - sizeof prefix);
        break;
    }
    JOCTET *icc;
    unsigned bytes;
    /* A profile for inks does not describe the RGB that they become. */
    if (jpeg->out_color_space != JCS_CMYK && jpeg_read_icc_profile(jpeg, &icc, &bytes)) {
        text_append(&profile->icc, icc, bytes);
        free(icc);
    }
}

/* Files hold inks inverted, as Adobe's programs write them. */
static void inks_to_rgb(const uint8_t *inks, size_t width, uint8_t *rgb) {
    for (size_t x = 0; x < width; x++)
        for (size_t c = 0; c < 3; c++)
            rgb[3 * x + c] = (uint8_t)((inks[4 * x + c] * inks[4 * x + 3] + 127) / 255);
}

static bool decode(j_decompress_ptr jpeg, failure_handler *handler, image_file *file, image *out) {
    if (setjmp(handler->way_out))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &handler->progress;
    jpeg_stdio_src(jpeg, file->stream);
    jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
    jpeg_save_markers(jpeg, ICC_MARKER, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return fail_damaged(handler->err, "JPEG", "it is neither grey, colour nor CMYK");
    if (!image_allocate(out, jpeg->image_width, jpeg->image_height,
                        jpeg->out_color_space == JCS_GRAYSCALE ? 1 : 3, 1, handler->err))
        return false;
    read_metadata(jpeg, file, out->profile);
    jpeg_start_decompress(jpeg);
    JSAMPARRAY inks = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * out->width, 1);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = image_row(out, jpeg->output_scanline);
        jpeg_read_scanlines(jpeg, jpeg->out_color_space == JCS_CMYK ? inks : &row, 1);
        if (jpeg->out_color_space == JCS_CMYK)
            inks_to_rgb(*inks, (size_t)out->width, row);
    }
    jpeg_finish_decompress(jpeg);
    return true;
}

static bool read_jpeg(image_file *file, image *out, kerf_error *err) {
    failure_handler handler;
    struct jpeg_decompress_struct jpeg = {.err = start_handler(&handler, err),
                                          .client_data = &handler};
    bool ok = decode(&jpeg, &handler, file, out);
    jpeg_destroy_decompress(&jpeg);
    return ok;
}

static bool encode(j_compress_ptr jpeg, failure_handler *handler, FILE *stream, const image *in) {
    if (setjmp(handler->way_out))
        return false;
    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, stream);
    jpeg->image_width = in->width;
    jpeg->image_height = in->height;
    jpeg->input_components = in->channels;
    jpeg->in_color_space = in->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, QUALITY, TRUE);
    jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor =
        1; /* colour at full size */
    jpeg_start_compress(jpeg, TRUE);
    const text *icc = &in->profile->icc;
    if (icc->length)
        jpeg_write_icc_profile(jpeg, (const JOCTET *)icc->data, (unsigned)icc->length);
    while (jpeg->next_scanline < jpeg->image_height) {
        JSAMPROW row = image_row(in, jpeg->next_scanline);
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
    return true;
}

static bool write_jpeg(FILE *stream, const image *in, kerf_error *err) {
    if (in->width > JPEG_MAX_DIMENSION || in->height > JPEG_MAX_DIMENSION)
        return fail_input(err, "a JPEG has at most %ld pixels a side; use .png",
                          JPEG_MAX_DIMENSION);
    failure_handler handler;
    struct jpeg_compress_struct jpeg = {.err = start_handler(&handler, err),
                                        .client_data = &handler};
    bool ok = encode(&jpeg, &handler, stream, in);
    jpeg_destroy_compress(&jpeg);
    return ok;
}

const image_codec JPEG_CODEC = {.most_sample_bytes = 1,
                                .keeps_icc = true,
                                .recognise = recognise,
                                .read = read_jpeg,
                                .write = write_jpeg};
