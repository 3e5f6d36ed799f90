/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/kernel/capsym-kernel-inputs-private.h"

#include "base/capsym-clause-private.h"
#include "base/capsym-io-private.h"
#include "base/capsym-text-private.h"
#include "files/capsym-elf-private.h"

static gpointer
read_running (gpointer data)
{
  return capsym_kallsyms_new_from_path (CAPSYM_KALLSYMS_FILE, NULL);
}

void
capsym_kernel_inputs_read_ahead (CapsymKernelInputs *self)
{
  if (self->reader == NULL && self->host.kallsyms == NULL)
    self->reader = g_thread_try_new ("capsym-kallsyms", read_running, NULL, NULL);
}

CapsymKallsyms *
capsym_kernel_inputs_dup_running (CapsymKernelInputs *self)
{
  return self->reader != NULL ? g_thread_join (g_steal_pointer (&self->reader))
                              : read_running (NULL);
}

void
capsym_kernel_inputs_free (CapsymKernelInputs *self)
{
  g_autoptr (CapsymKallsyms) unused = self->reader != NULL ? g_thread_join (self->reader) : NULL;

  capsym_kernel_state_clear (&self->host);
  capsym_kernel_state_clear (&self->guest);
  g_hash_table_unref (self->guests);
  g_clear_pointer (&self->vmlinux, capsym_file_unref);
  g_free (self->vmlinux_build_id);
  g_ptr_array_unref (self->warnings);
  g_free (self);
}

static void
note_odd_line (CapsymKernelInputs *self, const char *path, const char *line)
{
  if (line == NULL)
    return;

  g_autofree char *shown = g_filename_display_name (path);
  g_autofree char *printable = capsym_text_dup_printable (line);
  g_ptr_array_add (
      self->warnings,
      g_strdup_printf (_ ("Some lines of “%s” cannot be parsed and were skipped, starting with "
                          "“%s”; kernel names near those addresses may be wrong"),
                       shown, printable));
}

static gboolean
read_state (CapsymKernelInputs *self, CapsymKernelState *state, const char *kallsyms,
            const char *modules, GError **error)
{
  g_autofree char *odd_line = NULL;

  state->from = G_MININT64;
  if (kallsyms != NULL
      && (state->kallsyms = capsym_kallsyms_new_from_path (kallsyms, error)) == NULL)
    return FALSE;
  if (modules != NULL
      && (state->modules = capsym_kernel_modules_read (modules, &odd_line, error)) == NULL)
    return FALSE;
  note_odd_line (self, kallsyms, state->kallsyms != NULL ? state->kallsyms->odd_line : NULL);
  note_odd_line (self, modules, odd_line);
  return TRUE;
}

static void
free_guest (gpointer state)
{
  capsym_kernel_state_clear (state);
  g_free (state);
}

static gboolean
read_guests (CapsymKernelInputs *self, const char *folder, GError **error)
{
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  const char *name;
  guint64 pid;

  if (entries == NULL)
    return capsym_set_errno_error (error, errno, _ ("Cannot read"), folder);
  while ((name = g_dir_read_name (entries)) != NULL)
    {
      g_autofree char *kallsyms = g_build_filename (folder, name, "proc/kallsyms", NULL);
      g_autofree char *modules = g_build_filename (folder, name, "proc/modules", NULL);

      if (!g_ascii_string_to_unsigned (name, 10, 1, G_MAXINT32, &pid, NULL)
          || !g_file_test (kallsyms, G_FILE_TEST_IS_REGULAR))
        continue;

      CapsymKernelState *state = g_new0 (CapsymKernelState, 1);

      g_hash_table_insert (self->guests, GINT_TO_POINTER (pid), state);
      if (!read_state (self, state, kallsyms,
                       g_file_test (modules, G_FILE_TEST_IS_REGULAR) ? modules : NULL, error))
        return FALSE;
    }
  if (g_hash_table_size (self->guests) > 0)
    return TRUE;

  g_autofree char *shown = g_filename_display_name (folder);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               _ ("Cannot use “%s”: it has no file PID/proc/kallsyms, where PID is the host’s "
                  "process ID for a guest"),
               shown);
  return FALSE;
}

const CapsymKernelState *
capsym_kernel_inputs_get_guest (const CapsymKernelInputs *self, gint32 pid)
{
  const CapsymKernelState *own = g_hash_table_lookup (self->guests, GINT_TO_POINTER (pid));
  return own != NULL ? own : &self->guest;
}

static void
find_reference_symbols (CapsymKernelInputs *self, const CapsymElf *elf)
{
  guint64 values[2];

  capsym_elf_look_up_symbols (elf, SHT_SYMTAB, (const char *const[]){ "_text", "_stext", NULL },
                              values);
  self->vmlinux_text = values[0];
  self->vmlinux_stext = values[1];
}

static gboolean
read_vmlinux (CapsymKernelInputs *self, const char *path, GError **error)
{
  g_autofree char *shown = g_filename_display_name (path);

  g_autoptr (GError) cause = NULL;

  self->vmlinux = capsym_file_open (path, &cause);
  if (self->vmlinux == NULL)
    {
      g_autofree char *translated = capsym_clause_dup_translated (cause->message);

      g_set_error_literal (error, cause->domain, cause->code, translated);
      g_prefix_error (error, _ ("Cannot read “%s”: "), shown);
      return FALSE;
    }

  g_autoptr (CapsymElf) elf = capsym_elf_open (self->vmlinux, NULL);
  if (elf != NULL)
    {
      self->vmlinux_build_id = capsym_elf_dup_build_id (elf);
      find_reference_symbols (self, elf);
    }
  if (self->vmlinux_text != 0 || self->vmlinux_stext != 0)
    return TRUE;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
               _ ("Cannot use “%s”: it is not an ELF file with the symbol _text or _stext; pass a "
                  "vmlinux that is neither compressed nor stripped"),
               shown);
  return FALSE;
}

CapsymKernelInputs *
capsym_kernel_inputs_new (const CapsymSymbolOptions *options, GError **error)
{
  g_autoptr (CapsymKernelInputs) self = g_new0 (CapsymKernelInputs, 1);

  self->warnings = g_ptr_array_new_with_free_func (g_free);
  self->guests = g_hash_table_new_full (NULL, NULL, NULL, free_guest);
  if (!read_state (self, &self->host, options->kallsyms, options->modules, error)
      || !read_state (self, &self->guest, options->guest_kallsyms, options->guest_modules, error)
      || (options->guestmount != NULL && !read_guests (self, options->guestmount, error))
      || (options->vmlinux != NULL && !read_vmlinux (self, options->vmlinux, error)))
    return NULL;
  return g_steal_pointer (&self);
}
