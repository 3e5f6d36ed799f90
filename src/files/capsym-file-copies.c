/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-file-copies-private.h"

#include "base/capsym-io-private.h"

#include <fcntl.h>
#include <sys/statvfs.h>

/* Copies start on a block, so that they can be reflinked. */
#define ALIGNMENT 65536
#define STEP_SIZE (4 * CAPSYM_MIB)

struct _CapsymFileCopies
{
  GMutex mutex;
  CapsymFile *pack; /* holds all copies; NULL if no temporary file could be made */
  guint64 budget;
  guint64 used; /* of the budget, with the copies that have been released since it was measured */
  guint n_copying;
  guint64 end;
};

CapsymFileCopies *
capsym_file_copies_new (guint64 budget)
{
  CapsymFileCopies *self = g_new0 (CapsymFileCopies, 1);
  const int fd = capsym_open_temporary (NULL);
  struct statvfs space;

  g_mutex_init (&self->mutex);
  if (fd < 0)
    return self;

  self->pack = capsym_file_new_take_fd (fd, g_get_tmp_dir ());
  self->pack->is_private = TRUE;
  self->budget
      = fstatvfs (fd, &space) == 0 ? MIN (budget, (guint64)space.f_bavail * space.f_frsize / 2) : 0;
  return self;
}

void
capsym_file_copies_free (CapsymFileCopies *self)
{
  g_clear_pointer (&self->pack, capsym_file_unref);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

static gboolean
reserve (CapsymFileCopies *self, guint64 size, guint64 *offset)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  struct stat status;

  if (self->pack == NULL)
    return FALSE;
  if (self->used + size > self->budget && self->n_copying == 0
      && fstat (self->pack->fd, &status) == 0)
    self->used = MIN (self->used, (guint64)status.st_blocks * S_BLKSIZE);
  if (self->used + size > self->budget)
    return FALSE;
  self->used += size;
  self->n_copying++;
  *offset = self->end;
  self->end += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  return TRUE;
}

/* A recording that runs for days sees many versions of a program. */
static void
free_blocks (CapsymFile *copy)
{
  fallocate (copy->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)copy->base,
             (off_t)((copy->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT));
}

static gboolean
copy_bytes (const CapsymFileCopies *self, const CapsymFile *file, guint64 offset,
            GCancellable *cancellable)
{
  /* A copy may move the descriptor's position, so each has its own. */
  g_autofree char *by_fd = g_strdup_printf ("/proc/self/fd/%d", self->pack->fd);
  capsym_autofd int fd = open (by_fd, O_WRONLY | O_CLOEXEC);
  for (guint64 done = 0; done < file->size; done += STEP_SIZE)
    if (g_cancellable_is_cancelled (cancellable)
        || !capsym_copy_range (file->fd, file->base + done, fd, offset + done,
                               MIN (file->size - done, STEP_SIZE)))
      return FALSE;
  return TRUE;
}

CapsymFile *
capsym_file_copies_add (CapsymFileCopies *self, const CapsymFile *file, GCancellable *cancellable)
{
  guint64 offset;
  if (!reserve (self, file->size, &offset))
    return NULL;

  g_autoptr (CapsymFile) copy = capsym_file_new_part (self->pack, offset, file->size, file->path);
  copy->status = file->status;
  copy->release = free_blocks;

  const gboolean is_copied = copy_bytes (self, file, offset, cancellable);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  self->n_copying--;
  return is_copied ? g_steal_pointer (&copy) : NULL;
}
