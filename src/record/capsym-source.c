/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-source-private.h"

#include "base/capsym-private.h"

G_DEFINE_INTERFACE (CapsymSource, capsym_source, G_TYPE_OBJECT)

enum
{
  READY,
  FINISHED,
  FAILED,
  WARNING,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

static void
capsym_source_default_init (CapsymSourceInterface *iface)
{
  iface->prepare = capsym_source_emit_ready;
  iface->stop = capsym_source_emit_finished;

  /**
   * CapsymSource::ready:
   * @self: the source
   *
   * The source can be started.
   */
  signals[READY] = g_signal_new ("ready", CAPSYM_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);

  /**
   * CapsymSource::finished:
   * @self: the source
   *
   * The source has written its last frame before the supplement step.
   */
  signals[FINISHED] = g_signal_new ("finished", CAPSYM_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL,
                                    NULL, NULL, G_TYPE_NONE, 0);

  /**
   * CapsymSource::failed:
   * @self: the source
   * @error: why
   *
   * The source cannot go on.
   */
  signals[FAILED] = g_signal_new ("failed", CAPSYM_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 1, G_TYPE_ERROR);

  /**
   * CapsymSource::warning:
   * @self: the source
   * @message: one line for the user
   *
   * The source goes on, but its result is less than was asked for.
   */
  signals[WARNING] = g_signal_new ("warning", CAPSYM_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

void
capsym_source_set_writer (CapsymSource *self, CapsymWriter *writer)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self) && CAPSYM_IS_WRITER (writer));
  if (CAPSYM_SOURCE_GET_IFACE (self)->set_writer != NULL)
    CAPSYM_SOURCE_GET_IFACE (self)->set_writer (self, writer);
}

void
capsym_source_modify_spawn (CapsymSource *self, CapsymSpawn *spawn)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self) && CAPSYM_IS_SPAWN (spawn));
  if (CAPSYM_SOURCE_GET_IFACE (self)->modify_spawn != NULL)
    CAPSYM_SOURCE_GET_IFACE (self)->modify_spawn (self, spawn);
}

void
capsym_source_add_pid (CapsymSource *self, gint32 pid)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self) && pid > 0);
  if (CAPSYM_SOURCE_GET_IFACE (self)->add_pid != NULL)
    CAPSYM_SOURCE_GET_IFACE (self)->add_pid (self, pid);
}

void
capsym_source_prepare (CapsymSource *self)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self));
  CAPSYM_SOURCE_GET_IFACE (self)->prepare (self);
}

void
capsym_source_start (CapsymSource *self)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self));
  if (CAPSYM_SOURCE_GET_IFACE (self)->start != NULL)
    CAPSYM_SOURCE_GET_IFACE (self)->start (self);
}

void
capsym_source_map_added (CapsymSource *self, const CapsymMap *map)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self) && map != NULL);
  if (CAPSYM_SOURCE_GET_IFACE (self)->map_added != NULL)
    CAPSYM_SOURCE_GET_IFACE (self)->map_added (self, map);
}

void
capsym_source_stop (CapsymSource *self)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self));
  CAPSYM_SOURCE_GET_IFACE (self)->stop (self);
}

gboolean
capsym_source_supplement (CapsymSource *self, CapsymCapture *capture, GCancellable *cancellable,
                          GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_SOURCE (self) && CAPSYM_IS_CAPTURE (capture), FALSE);

  const CapsymSourceInterface *iface = CAPSYM_SOURCE_GET_IFACE (self);
  g_autoptr (GError) own_error = NULL;
  if (iface->supplement == NULL || iface->supplement (self, capture, cancellable, &own_error))
    return TRUE;

  /* A method in Python that raises an exception or returns nothing sets no error. */
  if (own_error == NULL)
    own_error
        = g_error_new (G_IO_ERROR, G_IO_ERROR_FAILED,
                       _ ("The source %s failed to supplement the capture, and gave no reason"),
                       G_OBJECT_TYPE_NAME (self));
  g_propagate_error (error, g_steal_pointer (&own_error));
  return FALSE;
}

gboolean
capsym_source_check_writer (CapsymSource *self, const CapsymWriter *writer, GError **error)
{
  if (writer == NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED,
                 _ ("The source %s has no writer; add it to a recorder, or set its writer first"),
                 G_OBJECT_TYPE_NAME (self));
  return writer != NULL;
}

gboolean
capsym_source_require_writer (CapsymSource *self, const CapsymWriter *writer)
{
  g_autoptr (GError) error = NULL;

  if (!capsym_source_check_writer (self, writer, &error))
    capsym_source_emit_failed (self, error);
  return writer != NULL;
}

void
capsym_source_emit_ready (CapsymSource *self)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self));
  g_signal_emit (self, signals[READY], 0);
}

void
capsym_source_emit_finished (CapsymSource *self)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self));
  g_signal_emit (self, signals[FINISHED], 0);
}

void
capsym_source_emit_failed (CapsymSource *self, const GError *error)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self) && error != NULL);
  g_signal_emit (self, signals[FAILED], 0, error);
}

void
capsym_source_emit_warning (CapsymSource *self, const char *message)
{
  g_return_if_fail (CAPSYM_IS_SOURCE (self) && message != NULL);
  g_signal_emit (self, signals[WARNING], 0, message);
}
