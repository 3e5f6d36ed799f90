/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/capsym-litter-private.h"

#include "base/capsym-io-private.h"

#include <fcntl.h>

/* Each keeps a descriptor open, and a process may walk through any number of folders. */
#define MAX_PLACES 32

typedef struct
{
  int folder_fd;
  struct stat folder;
  char *pattern;
  CapsymSweepTime time;
} Place;

struct _CapsymLitter
{
  uid_t owner;
  gint64 since_wall_ns;
  GArray *places;
};

static void
clear_place (gpointer data)
{
  Place *place = data;

  capsym_close (&place->folder_fd);
  g_free (place->pattern);
}

CapsymLitter *
capsym_litter_new (uid_t owner, gint64 since_wall_ns)
{
  CapsymLitter *self = g_new (CapsymLitter, 1);

  *self = (CapsymLitter){ owner, since_wall_ns, g_array_new (FALSE, FALSE, sizeof (Place)) };
  g_array_set_clear_func (self->places, clear_place);
  return self;
}

void
capsym_litter_free (CapsymLitter *self)
{
  g_array_unref (self->places);
  g_free (self);
}

void
capsym_litter_forget (CapsymLitter *self)
{
  g_array_set_size (self->places, 0);
}

static void
remove_file (const CapsymLitter *self, int folder_fd, const char *name)
{
  struct stat status;

  if (fstatat (folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISLNK (status.st_mode)
      && status.st_uid == self->owner && capsym_timespec_ns (status.st_mtim) >= self->since_wall_ns)
    unlinkat (folder_fd, name, 0);
}

static void
sweep_place (const CapsymLitter *self, const Place *place)
{
  if (strchr (place->pattern, '*') == NULL)
    {
      remove_file (self, place->folder_fd, place->pattern);
      return;
    }

  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", place->folder_fd);
  g_autoptr (GPatternSpec) pattern = g_pattern_spec_new (place->pattern);
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);

  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    if (g_pattern_spec_match_string (pattern, name))
      remove_file (self, place->folder_fd, name);
}

void
capsym_litter_add (CapsymLitter *self, int folder_fd, const char *pattern, CapsymSweepTime time)
{
  Place place = { .time = time };

  if (fstat (folder_fd, &place.folder) != 0)
    return;
  for (guint i = 0; i < self->places->len; i++)
    {
      const Place *known = &g_array_index (self->places, Place, i);
      if (capsym_is_same_file (&known->folder, &place.folder)
          && g_str_equal (known->pattern, pattern))
        return;
    }
  if (self->places->len == MAX_PLACES)
    {
      sweep_place (self, &g_array_index (self->places, Place, MAX_PLACES - 1));
      g_array_set_size (self->places, MAX_PLACES - 1);
    }
  place.folder_fd = fcntl (folder_fd, F_DUPFD_CLOEXEC, 0);
  place.pattern = g_strdup (pattern);
  g_array_append_val (self->places, place);
}

void
capsym_litter_sweep (CapsymLitter *self, gboolean has_exited)
{
  for (guint i = 0; i < self->places->len; i++)
    {
      const Place *place = &g_array_index (self->places, Place, i);
      if (has_exited || place->time == CAPSYM_SWEEP_ANY_TIME)
        sweep_place (self, place);
    }
}
