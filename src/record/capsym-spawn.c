/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-spawn-private.h"

#include <fcntl.h>

G_DEFINE_FINAL_TYPE (CapsymSpawn, capsym_spawn, G_TYPE_OBJECT)

static void
capsym_spawn_init (CapsymSpawn *self)
{
  self->environment = g_get_environ ();
  self->output_fd = -1;
  sigemptyset (&self->ignored_signals);
  self->fds = g_array_new (FALSE, FALSE, sizeof (int));
  g_array_set_clear_func (self->fds, (GDestroyNotify)capsym_close);
}

static void
capsym_spawn_finalize (GObject *object)
{
  CapsymSpawn *self = CAPSYM_SPAWN (object);

  g_strfreev (self->argv);
  g_strfreev (self->environment);
  capsym_close (&self->output_fd);
  g_free (self->folder);
  g_array_unref (self->fds);
  G_OBJECT_CLASS (capsym_spawn_parent_class)->finalize (object);
}

static void
capsym_spawn_class_init (CapsymSpawnClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_spawn_finalize;
}

CapsymSpawn *
capsym_spawn_new (const char *const *argv)
{
  g_return_val_if_fail (argv != NULL && argv[0] != NULL, NULL);

  CapsymSpawn *self = g_object_new (CAPSYM_TYPE_SPAWN, NULL);
  self->argv = g_strdupv ((char **)argv);
  return self;
}

void
capsym_spawn_set_folder (CapsymSpawn *self, const char *folder)
{
  g_return_if_fail (CAPSYM_IS_SPAWN (self));
  g_free (self->folder);
  self->folder = g_strdup (folder);
}

void
capsym_spawn_setenv (CapsymSpawn *self, const char *variable, const char *value)
{
  g_return_if_fail (CAPSYM_IS_SPAWN (self) && variable != NULL && strchr (variable, '=') == NULL);
  self->environment = value != NULL ? g_environ_setenv (self->environment, variable, value, TRUE)
                                    : g_environ_unsetenv (self->environment, variable);
}

int
capsym_spawn_pass_fd_from (CapsymSpawn *self, int fd, int least)
{
  const int own_fd = fcntl (fd, F_DUPFD_CLOEXEC, least);
  if (own_fd >= 0)
    g_array_append_val (self->fds, own_fd);
  return own_fd;
}

int
capsym_spawn_pass_fd (CapsymSpawn *self, int fd)
{
  g_return_val_if_fail (CAPSYM_IS_SPAWN (self) && fd >= 0, -1);
  return capsym_spawn_pass_fd_from (self, fd, 3);
}

gboolean
capsym_spawn_set_output (CapsymSpawn *self, int fd)
{
  g_return_val_if_fail (CAPSYM_IS_SPAWN (self) && fd >= 0, FALSE);

  capsym_close (&self->output_fd);
  self->output_fd = fcntl (fd, F_DUPFD_CLOEXEC, 3);
  return self->output_fd >= 0;
}

void
capsym_spawn_keep_ignored_signals (CapsymSpawn *self)
{
  for (int number = 1; number < NSIG; number++)
    {
      struct sigaction action;
      if (sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        sigaddset (&self->ignored_signals, number);
    }
}
