/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-zstd-converter-private.h"

#if HAVE_ZSTD
#include <zstd.h>

G_DECLARE_FINAL_TYPE (CapsymZstdConverter, capsym_zstd_converter, CAPSYM, ZSTD_CONVERTER, GObject)

/* One of the two is NULL. */
struct _CapsymZstdConverter
{
  GObject parent_instance;
  ZSTD_CCtx *compressor;
  ZSTD_DCtx *decompressor;
};

static GConverterResult
convert (GConverter *converter, const void *in, gsize in_size, void *out, gsize out_size,
         GConverterFlags flags, gsize *n_read, gsize *n_written, GError **error)
{
  const CapsymZstdConverter *self = CAPSYM_ZSTD_CONVERTER (converter);
  const gboolean is_at_end = (flags & G_CONVERTER_INPUT_AT_END) != 0;
  ZSTD_inBuffer input = { in, in_size, 0 };
  ZSTD_outBuffer output = { out, out_size, 0 };
  const size_t left = self->compressor != NULL
                          ? ZSTD_compressStream2 (self->compressor, &output, &input,
                                                  is_at_end ? ZSTD_e_end : ZSTD_e_continue)
                          : ZSTD_decompressStream (self->decompressor, &output, &input);

  *n_read = input.pos;
  *n_written = output.pos;
  if (ZSTD_isError (left))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, ZSTD_getErrorName (left));
  else if (left == 0 && (self->compressor == NULL || is_at_end))
    return G_CONVERTER_FINISHED;
  else if (input.pos > 0 || output.pos > 0)
    return G_CONVERTER_CONVERTED;
  else
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT, _ ("it is cut short"));
  return G_CONVERTER_ERROR;
}

static void
reset (GConverter *converter)
{
  const CapsymZstdConverter *self = CAPSYM_ZSTD_CONVERTER (converter);

  if (self->compressor != NULL)
    ZSTD_CCtx_reset (self->compressor, ZSTD_reset_session_only);
  else
    ZSTD_DCtx_reset (self->decompressor, ZSTD_reset_session_only);
}

static void
capsym_zstd_converter_iface_init (GConverterIface *iface)
{
  iface->convert = convert;
  iface->reset = reset;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymZstdConverter, capsym_zstd_converter, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_CONVERTER,
                                                      capsym_zstd_converter_iface_init))

static void
capsym_zstd_converter_init (CapsymZstdConverter *self)
{
}

static void
capsym_zstd_converter_finalize (GObject *object)
{
  CapsymZstdConverter *self = CAPSYM_ZSTD_CONVERTER (object);

  ZSTD_freeCCtx (self->compressor);
  ZSTD_freeDCtx (self->decompressor);
  G_OBJECT_CLASS (capsym_zstd_converter_parent_class)->finalize (object);
}

static void
capsym_zstd_converter_class_init (CapsymZstdConverterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_zstd_converter_finalize;
}

GConverter *
capsym_zstd_compressor_new (void)
{
  CapsymZstdConverter *self = g_object_new (capsym_zstd_converter_get_type (), NULL);

  self->compressor = ZSTD_createCCtx ();
  ZSTD_CCtx_setParameter (self->compressor, ZSTD_c_checksumFlag, 1);
  return G_CONVERTER (self);
}

GConverter *
capsym_zstd_decompressor_new (void)
{
  CapsymZstdConverter *self = g_object_new (capsym_zstd_converter_get_type (), NULL);

  self->decompressor = ZSTD_createDCtx ();
  return G_CONVERTER (self);
}
#endif
