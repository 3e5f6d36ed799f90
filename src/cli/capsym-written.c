/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-written-private.h"

#include "capture/capsym-unpack-private.h"

#include <fcntl.h>
#include <signal.h>

void
capsym_cli_say_written (const char *path, const char *summary)
{
  if (capsym_path_is_standard_stream (path))
    {
      capsym_cli_say ("%s: %s", _ ("standard output"), summary);
      return;
    }

  capsym_autofd int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  const CapsymCompression compression = capsym_compression_of_fd (fd);

  capsym_cli_say ("%s: %s", path, summary);
  if (compression != CAPSYM_COMPRESSION_NONE)
    capsym_cli_say (_ ("The file is compressed, which capsym can read; to open it in Sysprof, "
                       "unpack it with “%s -d”"),
                    capsym_compression_get_program (compression));
}

static void
on_closed_pipe (int number)
{
}

void
capsym_cli_survive_closed_pipe (void)
{
  if (signal (SIGPIPE, on_closed_pipe) == SIG_IGN)
    signal (SIGPIPE, SIG_IGN);
}
