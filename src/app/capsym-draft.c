/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-draft-private.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

struct _CapsymDraft
{
  GObject parent_instance;

  char *folder;
  char *path;
  int lock_fd;
};

G_DEFINE_FINAL_TYPE (CapsymDraft, capsym_draft, G_TYPE_OBJECT)

static void
capsym_draft_finalize (GObject *object)
{
  CapsymDraft *self = CAPSYM_DRAFT (object);

  /* Removes only an empty folder, so a capture that was written is kept. */
  rmdir (self->folder);
  close (self->lock_fd);
  g_free (self->folder);
  g_free (self->path);
  G_OBJECT_CLASS (capsym_draft_parent_class)->finalize (object);
}

static void
capsym_draft_class_init (CapsymDraftClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_draft_finalize;
}

static void
capsym_draft_init (CapsymDraft *self)
{
}

static char *
dup_drafts_folder (void)
{
  return g_build_filename (g_get_user_state_dir (), "capsym", "unsaved", NULL);
}

/* Returns the descriptor that holds the lock, or -1 with errno. */
static int
lock_folder (const char *folder, int operation)
{
  const int fd = open (folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0 || flock (fd, operation) == 0)
    return fd;

  const int saved = errno;
  close (fd);
  errno = saved;
  return -1;
}

static CapsymDraft *
take_folder (const char *folder)
{
  const int fd = lock_folder (folder, LOCK_EX | LOCK_NB);
  if (fd < 0)
    return NULL;

  CapsymDraft *self = g_object_new (CAPSYM_TYPE_DRAFT, NULL);
  self->folder = g_strdup (folder);
  self->lock_fd = fd;
  return self;
}

static void
set_error (GError **error, int errno_value, const char *folder)
{
  g_autofree char *shown = g_filename_display_name (folder);

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (errno_value),
               _ ("Cannot keep unsaved recordings in “%s”: %s"), shown, g_strerror (errno_value));
}

CapsymDraft *
capsym_draft_new (const char *name, GError **error)
{
  g_autofree char *top = dup_drafts_folder ();
  g_autofree char *folder = g_build_filename (top, "XXXXXX", NULL);

  /* Lock the parent folder, or another window could see the new, still unlocked one as
   * abandoned. */
  const int top_fd = g_mkdir_with_parents (top, 0700) == 0 ? lock_folder (top, LOCK_EX) : -1;
  CapsymDraft *self = top_fd >= 0 && g_mkdtemp (folder) != NULL ? take_folder (folder) : NULL;

  if (self != NULL)
    self->path = g_build_filename (folder, name, NULL);
  else
    set_error (error, errno, top);
  if (top_fd >= 0)
    close (top_fd);
  return self;
}

CapsymDraft *
capsym_draft_claim (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  CapsymDraft *self = take_folder (folder);

  if (self != NULL)
    self->path = g_strdup (path);
  else
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_BUSY,
                         _ ("Another window has opened or discarded this recording"));
  return self;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (strrchr (*(char *const *)a, '/'), strrchr (*(char *const *)b, '/'));
}

GPtrArray *
capsym_draft_list_abandoned (void)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *top = dup_drafts_folder ();
  const int top_fd = lock_folder (top, LOCK_EX);
  if (top_fd < 0)
    return paths;

  g_autoptr (GDir) folders = g_dir_open (top, 0, NULL);
  for (const char *name; folders != NULL && (name = g_dir_read_name (folders)) != NULL;)
    {
      g_autofree char *folder = g_build_filename (top, name, NULL);
      g_autoptr (CapsymDraft) draft = take_folder (folder);
      g_autoptr (GDir) files = draft != NULL ? g_dir_open (folder, 0, NULL) : NULL;
      const char *file = files != NULL ? g_dir_read_name (files) : NULL;

      if (file != NULL)
        g_ptr_array_add (paths, g_build_filename (folder, file, NULL));
    }
  close (top_fd);
  g_ptr_array_sort (paths, compare_names);
  return paths;
}

const char *
capsym_draft_get_path (CapsymDraft *self)
{
  return self->path;
}

void
capsym_draft_discard (CapsymDraft *self)
{
  unlink (self->path);
}

void
capsym_draft_print_path (CapsymDraft *self)
{
  g_autofree char *shown = g_filename_display_name (self->path);
  g_autofree char *message = g_strdup_printf (
      _ ("The unsaved recording is kept as “%s”; you can recover it the next time Capsym starts"),
      shown);

  g_printerr ("%s\n", message);
}
