/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-vdso-private.h"

#include "base/capsym-io-private.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>

CapsymFile *
capsym_vdso_read_own (void)
{
  const ElfW (Ehdr) *header = GSIZE_TO_POINTER (getauxval (AT_SYSINFO_EHDR));
  if (header == NULL)
    return NULL;

  /* The whole file is mapped, and its section headers come last. */
  g_autoptr (GBytes) bytes
      = g_bytes_new_static (header, header->e_shoff + (gsize)header->e_shnum * header->e_shentsize);
  return capsym_file_new_for_bytes (bytes, CAPSYM_VDSO_PATH);
}

CapsymFile *
capsym_vdso_read_compat (const CapsymMap *map)
{
  const gsize size = CLAMP (map->end - map->start, EI_NIDENT, CAPSYM_MIB);
  g_autofree char *path = g_strdup_printf ("/proc/%d/mem", map->pid);
  capsym_autofd int fd = open (path, O_RDONLY | O_CLOEXEC);
  g_autofree guint8 *image = g_malloc (size);

  /* The process may be running another program by now. */
  if (fd < 0 || capsym_read_at (fd, image, size, map->start) != (gssize)size
      || memcmp (image, ELFMAG, SELFMAG) != 0 || image[EI_CLASS] != ELFCLASS32
      || memmem (image, size, "LINUX_", strlen ("LINUX_")) == NULL)
    return NULL;

  g_autoptr (GBytes) bytes = g_bytes_new_take (g_steal_pointer (&image), size);
  return capsym_file_new_for_bytes (bytes, CAPSYM_VDSO_PATH);
}
