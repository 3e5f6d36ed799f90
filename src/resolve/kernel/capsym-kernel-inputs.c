#include "resolve/kernel/capsym-kernel-inputs-private.h"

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
  g_ptr_array_add (self->warnings,
                   g_strdup_printf (_ ("Lines of “%s” that cannot be read are left out, the first "
                                       "being “%s”; names near them may be wrong"),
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
find_reference_symbols (CapsymKernelInputs *self, const CapsymElf *elf)
{
  GElf_Shdr header;
  GElf_Sym symbol;

  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf->elf, section)) != NULL;)
    {
      Elf_Data *data = gelf_getshdr (section, &header) != NULL && header.sh_type == SHT_SYMTAB
                           ? elf_getdata (section, NULL)
                           : NULL;
      for (int i = 1; data != NULL && gelf_getsym (data, i, &symbol) != NULL; i++)
        {
          const char *name = elf_strptr (elf->elf, header.sh_link, symbol.st_name);
          if (g_strcmp0 (name, "_text") == 0)
            self->vmlinux_text = symbol.st_value;
          else if (g_strcmp0 (name, "_stext") == 0)
            self->vmlinux_stext = symbol.st_value;
        }
    }
}

static gboolean
read_vmlinux (CapsymKernelInputs *self, const char *path, GError **error)
{
  g_autofree char *shown = g_filename_display_name (path);

  self->vmlinux = capsym_file_open (path, error);
  if (self->vmlinux == NULL)
    {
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
               _ ("Cannot use “%s”: it is not an ELF file with the symbol _text or _stext; give "
                  "the vmlinux that is neither compressed nor stripped"),
               shown);
  return FALSE;
}

CapsymKernelInputs *
capsym_kernel_inputs_new (const CapsymSymbolOptions *options, GError **error)
{
  g_autoptr (CapsymKernelInputs) self = g_new0 (CapsymKernelInputs, 1);

  self->warnings = g_ptr_array_new_with_free_func (g_free);
  if (!read_state (self, &self->host, options->kallsyms, options->modules, error)
      || !read_state (self, &self->guest, options->guest_kallsyms, options->guest_modules, error)
      || (options->vmlinux != NULL && !read_vmlinux (self, options->vmlinux, error)))
    return NULL;
  return g_steal_pointer (&self);
}
