/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-output-tail-private.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <stdio.h>

#define KEPT_SIZE 4096

struct _CapsymOutputTail
{
  GObject parent_instance;
  int fd;
  GMutex mutex;
  GString *bytes;
  gboolean is_cut;
};

G_DEFINE_FINAL_TYPE (CapsymOutputTail, capsym_output_tail, G_TYPE_OBJECT)

static void
capsym_output_tail_finalize (GObject *object)
{
  g_mutex_clear (&CAPSYM_OUTPUT_TAIL (object)->mutex);
  g_string_free (CAPSYM_OUTPUT_TAIL (object)->bytes, TRUE);
  G_OBJECT_CLASS (capsym_output_tail_parent_class)->finalize (object);
}

static void
capsym_output_tail_class_init (CapsymOutputTailClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_output_tail_finalize;
}

static void
capsym_output_tail_init (CapsymOutputTail *self)
{
  g_mutex_init (&self->mutex);
  self->bytes = g_string_new (NULL);
}

static void
keep (CapsymOutputTail *self, const char *bytes, gssize size)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (g_string_append_len (self->bytes, bytes, size)->len <= KEPT_SIZE)
    return;
  g_string_erase (self->bytes, 0, (gssize)self->bytes->len - KEPT_SIZE);
  self->is_cut = TRUE;
}

/* It reads for as long as anything can write, since the command's children may outlive it. */
static gpointer
pass_on (gpointer data)
{
  g_autoptr (CapsymOutputTail) self = data;
  char bytes[KEPT_SIZE];

  for (gssize size; (size = TEMP_FAILURE_RETRY (read (self->fd, bytes, sizeof bytes))) > 0;)
    {
      keep (self, bytes, size);
      fwrite (bytes, 1, size, stderr);
    }
  close (self->fd);
  return NULL;
}

CapsymOutputTail *
capsym_output_tail_new (CapsymSpawn *spawn, GError **error)
{
  int fds[2];

  if (!g_unix_open_pipe (fds, FD_CLOEXEC, error))
    return NULL;

  CapsymOutputTail *self = g_object_new (CAPSYM_TYPE_OUTPUT_TAIL, NULL);

  /* If this fails, the command writes where the app does. */
  capsym_spawn_set_output (spawn, fds[1]);
  close (fds[1]);
  self->fd = fds[0];
  g_thread_unref (g_thread_new ("output", pass_on, g_object_ref (self)));
  return self;
}

char *
capsym_output_tail_dup_text (CapsymOutputTail *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_autofree char *valid = g_utf8_make_valid (self->bytes->str, (gssize)self->bytes->len);
  g_autoptr (GRegex) controls
      = g_regex_new ("\\x1b\\[[0-9;?]*[A-Za-z]|[^\\P{Cc}\\n\\t]", 0, 0, NULL);
  const char *line_end = self->is_cut ? strchr (g_strchomp (valid), '\n') : NULL;

  return g_strchomp (g_regex_replace_literal (controls, line_end != NULL ? line_end + 1 : valid, -1,
                                              0, "", 0, NULL));
}
