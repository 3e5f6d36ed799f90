/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "config.h"

#include "sysprof/capsym-sysprof.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct _CapsymSysprofSource
{
  GObject parent_instance;

  CapsymSymbolsSource *symbols;
  SysprofCaptureWriter *writer;
};

static void capsym_sysprof_source_iface_init (SysprofSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymSysprofSource, capsym_sysprof_source, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (SYSPROF_TYPE_SOURCE,
                                                      capsym_sysprof_source_iface_init))

/* The two libraries share no reader or writer, so frames pass between them in files in memory. */
typedef int MemoryFile;

G_DEFINE_AUTO_CLEANUP_FREE_FUNC (MemoryFile, close, -1)

static char *
dup_path (MemoryFile fd)
{
  return g_strdup_printf ("/proc/self/fd/%d", fd);
}

static gboolean
set_errno_error (GError **error)
{
  const int number = errno;

  g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (number), g_strerror (number));
  return FALSE;
}

static CapsymCapture *
copy_recording (SysprofCaptureReader *reader, GError **error)
{
  g_auto (MemoryFile) fd = memfd_create ("capsym-recording", MFD_CLOEXEC);
  g_autofree char *path = dup_path (fd);

  /* Saving keeps the header's times, which splicing would not. It also renames the reader. */
  g_autoptr (SysprofCaptureReader) copy = fd >= 0 ? sysprof_capture_reader_copy (reader) : NULL;
  if (copy == NULL || !sysprof_capture_reader_save_as (copy, path))
    {
      set_errno_error (error);
      return NULL;
    }
  return capsym_capture_open_fd (fd, _ ("the recording"), NULL, error);
}

/* The window runs as an ordinary user, from whom the kernel hides its addresses. Like Sysprof's
 * own source, this one asks the daemon that opened the events. Returns -1 if that gives nothing. */
static int
fetch_from_daemon (const char *path)
{
  g_autoptr (GDBusConnection) bus = g_bus_get_sync (G_BUS_TYPE_SYSTEM, NULL, NULL);
  g_autoptr (GVariant) reply
      = bus == NULL
            ? NULL
            : g_dbus_connection_call_sync (bus, "org.gnome.Sysprof3", "/org/gnome/Sysprof3",
                                           "org.gnome.Sysprof3.Service", "GetProcFile",
                                           g_variant_new ("(^ay)", path), G_VARIANT_TYPE ("(ay)"),
                                           G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, NULL);
  const char *text = "";

  if (reply != NULL)
    g_variant_get (reply, "(^&ay)", &text);

  const gssize size = strlen (text);
  g_auto (MemoryFile) fd = size > 0 ? memfd_create ("capsym-kernel", MFD_CLOEXEC) : -1;
  return fd >= 0 && write (fd, text, size) == size ? g_steal_fd (&fd) : -1;
}

static gboolean
run_source (CapsymSymbolsSource *symbols, CapsymCapture *capture, GError **error)
{
  CapsymSource *source = CAPSYM_SOURCE (symbols);
  g_autofree char *given_kallsyms = NULL;
  g_autofree char *given_modules = NULL;
  gboolean user_only;

  g_object_get (symbols, "kallsyms", &given_kallsyms, "modules", &given_modules, "user-only",
                &user_only, NULL);
  const gboolean asks = !user_only && given_kallsyms == NULL && given_modules == NULL;
  g_auto (MemoryFile) kallsyms = asks ? fetch_from_daemon ("/proc/kallsyms") : -1;
  if (kallsyms < 0)
    return capsym_source_supplement (source, capture, NULL, error);

  g_auto (MemoryFile) modules = fetch_from_daemon ("/proc/modules");
  g_autofree char *kallsyms_path = dup_path (kallsyms);
  g_autofree char *modules_path = modules >= 0 ? dup_path (modules) : NULL;

  /* The daemon's files may be unusable. User-space addresses must still get their names then. */
  g_object_set (symbols, "kallsyms", kallsyms_path, "modules", modules_path, NULL);
  const gboolean is_done = capsym_source_supplement (source, capture, NULL, NULL);
  g_object_set (symbols, "kallsyms", NULL, "modules", NULL, NULL);
  return is_done || capsym_source_supplement (source, capture, NULL, error);
}

static gboolean
embed_symbols (CapsymSysprofSource *self, SysprofCaptureReader *reader, GError **error)
{
  g_auto (MemoryFile) fd = memfd_create ("capsym-symbols", MFD_CLOEXEC);
  if (fd < 0 || !sysprof_capture_writer_flush (self->writer))
    return set_errno_error (error);

  g_autoptr (CapsymCapture) capture = copy_recording (reader, error);
  if (capture == NULL)
    return FALSE;
  g_autoptr (CapsymWriter) writer = capsym_writer_new_for_fd (fd, _ ("the recording"), error);
  if (writer == NULL)
    return FALSE;

  capsym_source_set_writer (CAPSYM_SOURCE (self->symbols), writer);
  if (!run_source (self->symbols, capture, error) || !capsym_writer_flush (writer, error))
    return FALSE;

  /* Copy the frames unchanged: Sysprof 3 needs the timestamp frame before each embedded file. */
  g_autoptr (SysprofCaptureReader) added = sysprof_capture_reader_new_from_fd (dup (fd));
  return (added != NULL && sysprof_capture_reader_splice (added, self->writer))
         || set_errno_error (error);
}

static void
supplement (SysprofSource *source, SysprofCaptureReader *reader)
{
  CapsymSysprofSource *self = CAPSYM_SYSPROF_SOURCE (source);
  g_autoptr (GError) error = NULL;

  g_return_if_fail (self->writer != NULL);
  if (!embed_symbols (self, reader, &error))
    g_warning (_ ("Cannot embed symbols: %s; save the capture and run “capsym bundle” on it"),
               error->message);
}

static void
set_writer (SysprofSource *source, SysprofCaptureWriter *writer)
{
  CapsymSysprofSource *self = CAPSYM_SYSPROF_SOURCE (source);

  sysprof_capture_writer_ref (writer);
  g_clear_pointer (&self->writer, sysprof_capture_writer_unref);
  self->writer = writer;
}

static void
capsym_sysprof_source_iface_init (SysprofSourceInterface *iface)
{
  iface->set_writer = set_writer;
  iface->start = sysprof_source_emit_finished; /* this source must not keep a recording going */
  iface->supplement = supplement;
}

static void
capsym_sysprof_source_finalize (GObject *object)
{
  CapsymSysprofSource *self = CAPSYM_SYSPROF_SOURCE (object);

  g_clear_object (&self->symbols);
  g_clear_pointer (&self->writer, sysprof_capture_writer_unref);
  G_OBJECT_CLASS (capsym_sysprof_source_parent_class)->finalize (object);
}

static void
capsym_sysprof_source_class_init (CapsymSysprofSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_sysprof_source_finalize;
}

/* Sysprof cannot show a source's warnings, so they are logged. */
static void
log_warning (CapsymSource *source, const char *message, gpointer user_data)
{
  g_message ("%s", message);
}

static void
capsym_sysprof_source_init (CapsymSysprofSource *self)
{
  self->symbols = g_object_new (CAPSYM_TYPE_SYMBOLS_SOURCE, "live", TRUE, NULL);
  g_signal_connect (self->symbols, "warning", G_CALLBACK (log_warning), NULL);
}

SysprofSource *
capsym_sysprof_source_new (void)
{
  return g_object_new (CAPSYM_TYPE_SYSPROF_SOURCE, NULL);
}

CapsymSymbolsSource *
capsym_sysprof_source_get_symbols_source (CapsymSysprofSource *self)
{
  g_return_val_if_fail (CAPSYM_IS_SYSPROF_SOURCE (self), NULL);
  return self->symbols;
}
