/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-cli-private.h"

#include "base/capsym-io-private.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>

/* A program that links one of these is Sysprof 3, which can load our module. */
static const char *const sysprof_3_libraries[]
    = { "libsysprof-4.so", "libsysprof-ui-4.so", "libsysprof-ui-5.so", NULL };

static gboolean
section_needs_sysprof_3 (Elf *elf, Elf_Scn *section)
{
  GElf_Shdr header;
  GElf_Dyn entry;

  if (gelf_getshdr (section, &header) == NULL || header.sh_type != SHT_DYNAMIC)
    return FALSE;
  for (int i = 0; gelf_getdyn (elf_getdata (section, NULL), i, &entry) != NULL; i++)
    {
      const char *name
          = entry.d_tag == DT_NEEDED ? elf_strptr (elf, header.sh_link, entry.d_un.d_val) : NULL;
      if (name != NULL && g_strv_contains (sysprof_3_libraries, name))
        return TRUE;
    }
  return FALSE;
}

/* In any other program the module would do nothing, or clash with a later libsysprof. */
static gboolean
is_sysprof_3 (const char *program)
{
  capsym_autofd int fd = open (program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  gboolean found = FALSE;

  elf_version (EV_CURRENT);
  Elf *elf = elf_begin (fd, ELF_C_READ, NULL);
  for (Elf_Scn *section = NULL; !found && (section = elf_nextscn (elf, section)) != NULL;)
    found = section_needs_sysprof_3 (elf, section);
  elf_end (elf);
  return found;
}

/* The module of the build folder that this program is in, or else the installed one. The
 * descriptor stays open across exec. */
static int
open_module (void)
{
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname (self != NULL ? self : "/");
  g_autofree char *built = g_build_filename (folder, "..", "sysprof", SYSPROF_MODULE, NULL);
  capsym_autofd int fd = open (built, O_RDONLY | O_NONBLOCK);
  struct stat module, program;

  /* A copy of this program may lie where others can put a file of that name. */
  if (fd >= 0 && fstat (fd, &module) == 0 && stat ("/proc/self/exe", &program) == 0
      && module.st_uid == program.st_uid)
    return g_steal_fd (&fd);
  return open (MODULE_DIR "/" SYSPROF_MODULE, O_RDONLY);
}

/* Returns only on failure. */
static void
start_window (char **argv, GError **error)
{
  capsym_autofd int module = open_module ();
  if (module < 0)
    {
      capsym_set_errno_error (error, errno, _ ("Cannot open"), MODULE_DIR "/" SYSPROF_MODULE);
      return;
    }

  /* By descriptor, since LD_PRELOAD cannot hold a path with a space or a colon. */
  const char *earlier = g_getenv ("LD_PRELOAD");
  g_autofree char *preload = g_strdup_printf (
      "%s%s/proc/self/fd/%d", earlier != NULL ? earlier : "", earlier != NULL ? ":" : "", module);
  g_auto (GStrv) environment = g_environ_setenv (g_get_environ (), "LD_PRELOAD", preload, TRUE);

  execve (argv[0], argv, environment);
  capsym_set_errno_error (error, errno, _ ("Cannot run"), argv[0]);
}

static int
refuse (const char *cause)
{
  capsym_cli_say (_ ("%s; use “capsym record”, or run “capsym bundle” on what Sysprof saves"),
                  cause);
  return EXIT_FAILURE;
}

int
capsym_cli_sysprof (int argc, char **argv)
{
  const GOptionEntry entries[] = { G_OPTION_ENTRY_NULL };
  g_autoptr (GOptionContext) context = capsym_cli_new_context (
      _ ("[CAPTURE…]"),
      _ ("Starts the window of Sysprof 3, with capsym resolving the symbols of its recordings."),
      entries);
  g_autoptr (GError) error = NULL;

  if (!capsym_cli_parse (context, &argc, &argv, 0, G_MAXINT))
    return CAPSYM_EXIT_USAGE;
  if (!HAVE_SYSPROF)
    return refuse (_ ("This capsym was built without support for Sysprof’s window"));

  g_autofree char *program = g_find_program_in_path ("sysprof");
  if (program == NULL)
    return refuse (_ ("There is no “sysprof” on the PATH"));
  if (!is_sysprof_3 (program))
    {
      g_autofree char *cause = g_strdup_printf (
          _ ("“%s” is not Sysprof 3, the only version that capsym can plug into"), program);
      return refuse (cause);
    }

  /* An absolute path cannot be taken for an option or a URI. */
  g_auto (GStrv) window_argv = g_new0 (char *, argc + 1);
  window_argv[0] = g_steal_pointer (&program);
  for (int i = 1; i < argc; i++)
    window_argv[i] = g_canonicalize_filename (argv[i], NULL);
  start_window (window_argv, &error);
  return capsym_cli_fail (error);
}
