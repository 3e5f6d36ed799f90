/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-symbols-source-private.h"

#include "base/capsym-io-private.h"
#include "files/capsym-root-private.h"
#include "record/capsym-source-private.h"

static void capsym_symbols_source_iface_init (CapsymSourceInterface *iface);
static void capsym_symbols_source_member_init (CapsymSessionMemberInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymSymbolsSource, capsym_symbols_source, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SOURCE,
                                                      capsym_symbols_source_iface_init)
                                   G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SESSION_MEMBER,
                                                          capsym_symbols_source_member_init))

static guint progress_signal;

static gboolean
check_folder (const char *path, GError **error)
{
  capsym_autofd int fd = capsym_root_open (path);
  return fd >= 0 || capsym_set_errno_error (error, errno, _ ("Cannot use the folder"), path);
}

gboolean
capsym_symbols_source_read_inputs (CapsymSymbolsSource *self, GError **error)
{
  if (self->kernel_inputs != NULL)
    return TRUE;
  if ((self->options.embeds_source && !self->options.lines)
      || ((self->options.embeds_source || self->options.embeds_code) && !self->decode))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   _ ("--embed cannot be used with %s"),
                   self->decode ? "--no-lines" : "--no-decode");
      return FALSE;
    }
  if (self->options.sysroot != NULL && !check_folder (self->options.sysroot, error))
    return FALSE;
  for (guint i = 0; self->options.debug_dirs != NULL && self->options.debug_dirs[i] != NULL; i++)
    if (!check_folder (self->options.debug_dirs[i], error))
      return FALSE;

  self->kernel_inputs = capsym_kernel_inputs_new (&self->options, error);
  for (guint i = 0; self->kernel_inputs != NULL && i < self->kernel_inputs->warnings->len; i++)
    capsym_source_emit_warning (CAPSYM_SOURCE (self), self->kernel_inputs->warnings->pdata[i]);
  return self->kernel_inputs != NULL;
}

static void
set_writer (CapsymSource *source, CapsymWriter *writer)
{
  CapsymSymbolsSource *self = CAPSYM_SYMBOLS_SOURCE (source);

  g_set_object (&self->link.writer, writer);

  /* Not left to prepare, since a source that is prepared earlier may announce maps at once. */
  const CapsymSession *session = capsym_session_link_find (&self->link);
  if (session != NULL && self->decode)
    capsym_file_store_start_keeping (session->store);
  if (session != NULL && self->decode && self->options.lines)
    capsym_file_store_start_unpacking (session->store);
}

static void
prepare (CapsymSource *source)
{
  CapsymSymbolsSource *self = CAPSYM_SYMBOLS_SOURCE (source);
  g_autoptr (GError) error = NULL;

  if (!capsym_source_require_writer (source, self->link.writer))
    return;
  if (self->decode)
    capsym_file_store_start_keeping (capsym_session_link_ensure (&self->link)->store);
  if (capsym_symbols_source_read_inputs (self, &error))
    capsym_source_emit_ready (source);
  else
    capsym_source_emit_failed (source, error);
}

static void
on_progress (const char *activity, double fraction, gpointer self)
{
  g_signal_emit (self, progress_signal, 0, activity, fraction);
}

static void
on_warning (const char *message, gpointer self)
{
  capsym_source_emit_warning (self, message);
}

CapsymProgress
capsym_symbols_source_start_progress (CapsymSymbolsSource *self, GCancellable *cancellable)
{
  return (CapsymProgress){ on_progress, on_warning, self, cancellable, &self->downloads };
}

gboolean
capsym_symbols_source_embed (CapsymSymbolsSource *self, CapsymCapture *capture,
                             CapsymWriter *writer, gboolean goes_on, GCancellable *cancellable,
                             GError **error)
{
  capsym_bundle_summary_clear (&self->summary);
  self->has_summary = FALSE;
  if (!capsym_symbols_source_read_inputs (self, error))
    return FALSE;

  g_autoptr (CapsymKernelInputs) kernel_inputs = g_steal_pointer (&self->kernel_inputs);
  const CapsymSession *session = capsym_session_link_find (&self->link);
  CapsymProgress progress = capsym_symbols_source_start_progress (self, cancellable);
  g_autoptr (GArray) kernel_states = NULL;
  CapsymBundleRequest bundling = { capture,
                                   writer,
                                   &self->options,
                                   kernel_inputs,
                                   &progress,
                                   self->live || session != NULL,
                                   .early_stacks = self->early_stacks };
  if (session != NULL)
    {
      (goes_on ? capsym_file_store_freeze : capsym_file_store_finish) (session->store);
      if (session->kernel_watch != NULL && !goes_on)
        capsym_kernel_watch_finish (session->kernel_watch);
      if (session->kernel_watch != NULL)
        kernel_states = capsym_kernel_watch_dup_states (session->kernel_watch);
      bundling.store = session->store;
      bundling.name_cache = session->name_cache;
      bundling.live_kernel_states = kernel_states;
    }

  if (!self->decode)
    return capsym_bundle_kernel_only (&bundling, error);
  self->has_summary = capsym_bundle_symbols (&bundling, &self->summary, error);
  g_atomic_int_set (&self->downloads, CAPSYM_DOWNLOADS_NONE);
  return self->has_summary;
}

/* Readers take the first embedded file of a name, so they would never see a second set of symbols.
 * A writer is therefore marked once it has one. A failed attempt writes nothing, and may be
 * repeated. */
static gboolean
supplement (CapsymSource *source, CapsymCapture *capture, GCancellable *cancellable, GError **error)
{
  CapsymSymbolsSource *self = CAPSYM_SYMBOLS_SOURCE (source);
  const char *mark = self->decode ? "capsym-has-symbols" : "capsym-has-kallsyms";

  if (!capsym_source_check_writer (source, self->link.writer, error))
    return FALSE;
  if (g_object_get_data (G_OBJECT (self->link.writer), mark) != NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                           _ ("Symbols have already been written to this capture; bundle the "
                              "finished file to replace them"));
      return FALSE;
    }
  if (!capsym_symbols_source_embed (self, capture, self->link.writer, FALSE, cancellable, error))
    return FALSE;
  g_object_set_data (G_OBJECT (self->link.writer), mark, GINT_TO_POINTER (TRUE));
  return TRUE;
}

gboolean
capsym_symbols_source_end_downloads (CapsymSymbolsSource *self)
{
  return g_atomic_int_compare_and_exchange (&self->downloads, CAPSYM_DOWNLOADS_BEGUN,
                                            CAPSYM_DOWNLOADS_ENDED);
}

static CapsymSessionLink *
get_link (CapsymSessionMember *member)
{
  return &CAPSYM_SYMBOLS_SOURCE (member)->link;
}

static void
capsym_symbols_source_member_init (CapsymSessionMemberInterface *iface)
{
  iface->get_link = get_link;
}

static void
capsym_symbols_source_iface_init (CapsymSourceInterface *iface)
{
  iface->set_writer = set_writer;
  iface->prepare = prepare;
  iface->supplement = supplement;
}

char *
capsym_symbols_source_dup_summary (CapsymSymbolsSource *self)
{
  g_return_val_if_fail (CAPSYM_IS_SYMBOLS_SOURCE (self), NULL);
  return self->has_summary ? capsym_bundle_summary_dup_text (&self->summary) : NULL;
}

/* Every property is a plain field, and its id is that field's offset. */
static void
capsym_symbols_source_get_property (GObject *object, guint offset, GValue *value, GParamSpec *pspec)
{
  if (G_VALUE_HOLDS_STRING (value))
    g_value_set_string (value, G_STRUCT_MEMBER (char *, object, offset));
  else if (G_VALUE_HOLDS_BOOLEAN (value))
    g_value_set_boolean (value, G_STRUCT_MEMBER (gboolean, object, offset));
  else if (G_VALUE_HOLDS_UINT (value))
    g_value_set_uint (value, G_STRUCT_MEMBER (guint, object, offset));
  else if (G_VALUE_HOLDS_UINT64 (value))
    g_value_set_uint64 (value, G_STRUCT_MEMBER (guint64, object, offset));
  else
    g_value_set_boxed (value, G_STRUCT_MEMBER (char **, object, offset));
}

static void
capsym_symbols_source_set_property (GObject *object, guint offset, const GValue *value,
                                    GParamSpec *pspec)
{
  g_clear_pointer (&CAPSYM_SYMBOLS_SOURCE (object)->kernel_inputs, capsym_kernel_inputs_free);
  if (G_VALUE_HOLDS_STRING (value))
    {
      g_free (G_STRUCT_MEMBER (char *, object, offset));
      G_STRUCT_MEMBER (char *, object, offset) = g_value_dup_string (value);
    }
  else if (G_VALUE_HOLDS_BOOLEAN (value))
    G_STRUCT_MEMBER (gboolean, object, offset) = g_value_get_boolean (value);
  else if (G_VALUE_HOLDS_UINT (value))
    G_STRUCT_MEMBER (guint, object, offset) = g_value_get_uint (value);
  else if (G_VALUE_HOLDS_UINT64 (value))
    G_STRUCT_MEMBER (guint64, object, offset) = g_value_get_uint64 (value);
  else
    {
      g_strfreev (G_STRUCT_MEMBER (char **, object, offset));
      G_STRUCT_MEMBER (char **, object, offset) = g_value_dup_boxed (value);
    }
}

static void
capsym_symbols_source_finalize (GObject *object)
{
  CapsymSymbolsSource *self = CAPSYM_SYMBOLS_SOURCE (object);

  g_free (self->options.sysroot);
  g_strfreev (self->options.debug_dirs);
  g_free (self->options.kallsyms);
  g_free (self->options.modules);
  g_free (self->options.vmlinux);
  g_free (self->options.guest_kallsyms);
  g_free (self->options.guest_modules);
  g_free (self->options.guestmount);
  capsym_session_link_clear (&self->link);
  g_clear_pointer (&self->kernel_inputs, capsym_kernel_inputs_free);
  capsym_bundle_summary_clear (&self->summary);
  G_OBJECT_CLASS (capsym_symbols_source_parent_class)->finalize (object);
}

#define FLAGS (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS)
#define INSTALL(field, pspec)                                                                      \
  g_object_class_install_property (object_class, G_STRUCT_OFFSET (CapsymSymbolsSource, field),     \
                                   pspec)

static void
install_file_properties (GObjectClass *object_class)
{
  /**
   * CapsymSymbolsSource:sysroot: (type filename)
   *
   * A folder with a copy of the recorded machine's files, which is searched first.
   */
  INSTALL (options.sysroot, g_param_spec_string ("sysroot", NULL, NULL, NULL, FLAGS));

  /**
   * CapsymSymbolsSource:debug-dirs:
   *
   * More folders with debug files or unstripped binaries.
   */
  INSTALL (options.debug_dirs, g_param_spec_boxed ("debug-dirs", NULL, NULL, G_TYPE_STRV, FLAGS));

  /**
   * CapsymSymbolsSource:debuginfod:
   *
   * Whether to ask the servers in `DEBUGINFOD_URLS` for sampled modules that lack symbols.
   */
  INSTALL (options.debuginfod, g_param_spec_boolean ("debuginfod", NULL, NULL, TRUE, FLAGS));

  /**
   * CapsymSymbolsSource:live:
   *
   * Says that the capture was recorded on this machine just now, by a pipeline that is not ours.
   */
  INSTALL (live, g_param_spec_boolean ("live", NULL, NULL, FALSE, FLAGS));
}

static void
install_kernel_properties (GObjectClass *object_class)
{
  /**
   * CapsymSymbolsSource:user-only:
   *
   * Whether to leave kernel names out.
   */
  INSTALL (options.user_only, g_param_spec_boolean ("user-only", NULL, NULL, FALSE, FLAGS));

  /**
   * CapsymSymbolsSource:kallsyms: (type filename)
   *
   * A copy of the recorded kernel's `/proc/kallsyms`.
   */
  INSTALL (options.kallsyms, g_param_spec_string ("kallsyms", NULL, NULL, NULL, FLAGS));

  /**
   * CapsymSymbolsSource:modules: (type filename)
   *
   * A copy of the recorded kernel's `/proc/modules`.
   */
  INSTALL (options.modules, g_param_spec_string ("modules", NULL, NULL, NULL, FLAGS));

  /**
   * CapsymSymbolsSource:vmlinux: (type filename)
   *
   * The recorded kernel's ELF image, for names and source lines.
   */
  INSTALL (options.vmlinux, g_param_spec_string ("vmlinux", NULL, NULL, NULL, FLAGS));

  /**
   * CapsymSymbolsSource:guest-kallsyms: (type filename)
   *
   * A copy of a guest's `/proc/kallsyms`.
   */
  INSTALL (options.guest_kallsyms, g_param_spec_string ("guest-kallsyms", NULL, NULL, NULL, FLAGS));

  /**
   * CapsymSymbolsSource:guest-modules: (type filename)
   *
   * A copy of a guest's `/proc/modules`.
   */
  INSTALL (options.guest_modules, g_param_spec_string ("guest-modules", NULL, NULL, NULL, FLAGS));

  /**
   * CapsymSymbolsSource:guestmount: (type filename)
   *
   * A folder with `PID/proc/kallsyms` and `PID/proc/modules` for each guest, where PID is that of
   * the host's process that runs it.
   *
   * Since: 0.2
   */
  INSTALL (options.guestmount, g_param_spec_string ("guestmount", NULL, NULL, NULL, FLAGS));

  /**
   * CapsymSymbolsSource:kernel-start:
   *
   * The first address that is the kernel's in stacks without context markers.
   */
  INSTALL (options.kernel_start,
           g_param_spec_uint64 ("kernel-start", NULL, NULL, 0, G_MAXUINT64, 0, FLAGS));

  /**
   * CapsymSymbolsSource:kernel-end:
   *
   * One past the last such address, or 0 if those stacks are all user space.
   */
  INSTALL (options.kernel_end,
           g_param_spec_uint64 ("kernel-end", NULL, NULL, 0, G_MAXUINT64, 0, FLAGS));
}

static void
capsym_symbols_source_class_init (CapsymSymbolsSourceClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = capsym_symbols_source_get_property;
  object_class->set_property = capsym_symbols_source_set_property;
  object_class->finalize = capsym_symbols_source_finalize;
  install_file_properties (object_class);
  install_kernel_properties (object_class);

  /**
   * CapsymSymbolsSource:decode:
   *
   * Whether to resolve names. If not, only the sampled kernel symbols are embedded, since bundling
   * later could not get them.
   */
  INSTALL (decode, g_param_spec_boolean ("decode", NULL, NULL, TRUE, FLAGS));

  /**
   * CapsymSymbolsSource:lines:
   *
   * Whether to embed source lines and inlined frames.
   */
  INSTALL (options.lines, g_param_spec_boolean ("lines", NULL, NULL, TRUE, FLAGS));

  /**
   * CapsymSymbolsSource:embed-source:
   *
   * Whether to embed the source text of the hottest functions, for capsym_profile_annotate().
   *
   * Since: 0.2
   */
  INSTALL (options.embeds_source, g_param_spec_boolean ("embed-source", NULL, NULL, FALSE, FLAGS));

  /**
   * CapsymSymbolsSource:embed-code:
   *
   * Whether to embed their machine code.
   *
   * Since: 0.2
   */
  INSTALL (options.embeds_code, g_param_spec_boolean ("embed-code", NULL, NULL, FALSE, FLAGS));

  /**
   * CapsymSymbolsSource:demangle:
   *
   * Whether to demangle C++ and Rust names.
   */
  INSTALL (options.demangle, g_param_spec_boolean ("demangle", NULL, NULL, TRUE, FLAGS));

  /**
   * CapsymSymbolsSource:jobs:
   *
   * The number of threads, or 0 for one for each processor. The output is the same for any.
   */
  INSTALL (options.jobs, g_param_spec_uint ("jobs", NULL, NULL, 0, G_MAXUINT, 0, FLAGS));

  /**
   * CapsymSymbolsSource:join-stacks:
   *
   * Whether an import infers the outer part of a cut stack from earlier stacks of its thread.
   *
   * Since: 0.2
   */
  INSTALL (joins, g_param_spec_boolean ("join-stacks", NULL, NULL, TRUE, FLAGS));

  /**
   * CapsymSymbolsSource::progress:
   * @self: the source
   * @activity: what it is doing, for the user
   * @fraction: how much of that is done, from 0 to 1, or negative if that is not known
   *
   * Emitted a few times a second while it works, on any of its threads.
   */
  progress_signal = g_signal_new ("progress", CAPSYM_TYPE_SYMBOLS_SOURCE, G_SIGNAL_RUN_LAST, 0,
                                  NULL, NULL, NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_DOUBLE);
}

static void
capsym_symbols_source_init (CapsymSymbolsSource *self)
{
}

CapsymSymbolsSource *
capsym_symbols_source_new (void)
{
  return g_object_new (CAPSYM_TYPE_SYMBOLS_SOURCE, NULL);
}
