/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-replace-guard-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-frame-private.h"
#include "capture/capsym-unpack-private.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

/* Opens a regular file and reads its first bytes, padded with zeros. Returns -1 if it cannot. */
static int
open_with_header (const char *path, CapsymFileHeader *header)
{
  const int fd = g_file_test (path, G_FILE_TEST_IS_REGULAR)
                     ? open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                     : -1;

  *header = (CapsymFileHeader){ 0 };
  if (fd >= 0)
    capsym_read_at (fd, header, sizeof *header, 0);
  return fd;
}

static gboolean
is_capture (const CapsymFileHeader *header)
{
  return GUINT32_FROM_LE (header->magic) == CAPSYM_MAGIC;
}

gboolean
capsym_path_is_capture (const char *path)
{
  CapsymFileHeader header;
  capsym_autofd int fd = open_with_header (path, &header);
  return fd >= 0 && capsym_fd_is_capture (fd);
}

gboolean
capsym_path_is_program (const char *path, gboolean trusts_mode)
{
  /* The last is a Windows program, which WSL runs. */
  static const char *const magics[] = { "\177ELF", "#!", "MZ\220" };
  CapsymFileHeader header;
  capsym_autofd int fd = open_with_header (path, &header);
  struct stat status;

  for (gsize i = 0; fd >= 0 && i < G_N_ELEMENTS (magics); i++)
    if (memcmp (&header, magics[i], strlen (magics[i])) == 0)
      return TRUE;
  return trusts_mode && !(fd >= 0 && capsym_fd_is_capture (fd)) && stat (path, &status) == 0
         && S_ISREG (status.st_mode) && status.st_size > 0
         && (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
}

/* The kernel refuses a read lease while any process has the file open for writing. */
static gboolean
is_open_for_writing (int fd)
{
  /* Opening the file during the lease signals us. SIGIO, the default, would end the process. */
  if (fcntl (fd, F_SETSIG, SIGURG) != 0)
    return FALSE;
  if (fcntl (fd, F_SETLEASE, F_RDLCK) != 0)
    return errno == EAGAIN;
  fcntl (fd, F_SETLEASE, F_UNLCK);
  return FALSE;
}

/* Our recorder locks its file. Sysprof's does not, but leaves the header's end time at 0. */
static gboolean
is_being_recorded (const char *path)
{
  CapsymFileHeader header;
  capsym_autofd int fd = open_with_header (path, &header);

  return fd >= 0 && is_capture (&header)
         && ((flock (fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
             || (header.end_time == 0 && is_open_for_writing (fd)));
}

gboolean
capsym_set_still_written_error (GError **error, const char *path)
{
  g_autofree char *shown = g_filename_display_name (path);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_BUSY,
               _ ("Cannot replace “%s”: a process is still writing to it; wait until it has "
                  "finished, or choose another name"),
               shown);
  return FALSE;
}

gboolean
capsym_check_replaceable (const char *path, gboolean trusts_mode, GError **error)
{
  if (is_being_recorded (path))
    return capsym_set_still_written_error (error, path);
  if (!capsym_path_is_program (path, trusts_mode))
    return TRUE;

  g_autofree char *shown = g_filename_display_name (path);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               _ ("Cannot replace “%s”: it is a program; choose another name"), shown);
  return FALSE;
}
