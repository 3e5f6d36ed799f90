#include "capture/capsym-replace-private.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

/* A read lease is refused while anyone has the file open for writing. */
static gboolean
has_writer (int fd)
{
  /* Whoever opens it during the lease signals us, by default with the deadly SIGIO. */
  if (fcntl (fd, F_SETSIG, SIGURG) != 0)
    return FALSE;
  if (fcntl (fd, F_SETLEASE, F_RDLCK) != 0)
    return errno == EAGAIN;
  fcntl (fd, F_SETLEASE, F_UNLCK);
  return FALSE;
}

/* Our recorder holds a lock. Sysprof's takes none, but sets the header's end only as it finishes.
 */
static gboolean
is_being_recorded (const CapsymCapture *capture)
{
  return (flock (capture->fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
         || (capture->header.end_time == 0 && has_writer (capture->fd));
}

static gboolean
check_unchanged (const CapsymCapture *capture, GError **error)
{
  struct stat status;

  if (!is_being_recorded (capture) && fstat (capture->fd, &status) == 0
      && status.st_size == capture->status.st_size
      && capsym_timespec_ns (status.st_mtim) == capsym_timespec_ns (capture->status.st_mtim))
    return TRUE;

  g_autofree char *shown = g_filename_display_name (capture->path);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_BUSY,
               _ ("Cannot replace “%s”: something is still writing to it"), shown);
  return FALSE;
}

gboolean
capsym_replace_capture (CapsymOutput *output, CapsymCapture *old, gboolean is_lossy, char **warning,
                        GError **error)
{
  const gboolean keeps_old = is_lossy || capsym_capture_get_n_damaged_bytes (old) > 0;
  g_autofree char *kept = NULL;

  capsym_output_copy_access (output, &old->status);
  if (!check_unchanged (old, error)
      || (keeps_old && (kept = capsym_output_keep_replaced (output, error)) == NULL))
    return FALSE;

  if (!capsym_output_publish (output, TRUE, error))
    {
      if (kept != NULL)
        unlink (kept);
      return FALSE;
    }
  if (kept != NULL)
    {
      g_autofree char *shown = g_filename_display_name (kept);
      *warning = g_strdup_printf (
          _ ("The original, with the bytes that could not be read, is kept as “%s”"), shown);
    }
  return TRUE;
}
