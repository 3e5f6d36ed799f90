/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/kernel/capsym-kernel-symbol-choice-private.h"

#include "files/capsym-elf-private.h"
#include "files/capsym-file-locator-private.h"
#include "files/capsym-perf-cache-private.h"
#include "resolve/kernel/capsym-running-kernel-private.h"

static void
start (CapsymKernelSymbolChoice *self, CapsymProblem problem)
{
  *self = (CapsymKernelSymbolChoice){ .states
                                      = g_array_new (FALSE, FALSE, sizeof (CapsymKernelState)),
                                      .problem = problem };
  g_array_set_clear_func (self->states, (GDestroyNotify)capsym_kernel_state_clear);
}

void
capsym_kernel_symbol_choice_clear (CapsymKernelSymbolChoice *self)
{
  g_clear_pointer (&self->states, g_array_unref);
  g_clear_pointer (&self->warning, g_free);
}

/* Returns whether @kallsyms, which may be NULL, has addresses and so was added. */
static gboolean
add_state (CapsymKernelSymbolChoice *self, CapsymKallsyms *kallsyms, GArray *modules, gint64 from,
           const char *verified)
{
  if (kallsyms != NULL && kallsyms->is_hidden)
    self->problem = CAPSYM_PROBLEM_KERNEL_HIDDEN;
  if (kallsyms == NULL || kallsyms->is_hidden)
    return FALSE;

  const CapsymKernelState state
      = { capsym_kallsyms_ref (kallsyms), modules != NULL ? g_array_ref (modules) : NULL, from };
  g_array_append_val (self->states, state);
  self->verified = verified;
  return TRUE;
}

/* The KASLR shift from a kernel with `_text` and `_stext` at these addresses to the recorded one.
 * Returns FALSE if it is not known. */
static gboolean
get_shift (const CapsymOrigin *origin, guint64 text, guint64 stext, guint64 *shift)
{
  const guint64 address = g_strcmp0 (origin->reference_symbol, "_text") == 0    ? text
                          : g_strcmp0 (origin->reference_symbol, "_stext") == 0 ? stext
                                                                                : 0;
  const gboolean is_known = address != 0 && origin->reference_address != 0;

  *shift = is_known ? origin->reference_address - address : 0;
  return is_known;
}

/* A kallsyms from another boot still fits the image once it is shifted, but not the modules. */
static void
add_given (CapsymKernelSymbolChoice *self, const CapsymOrigin *origin,
           const CapsymKernelState *given)
{
  if (!add_state (self, given->kallsyms, given->modules, G_MININT64, CAPSYM_VERIFIED_GIVEN))
    return;
  get_shift (origin, given->kallsyms->text_address, given->kallsyms->stext_address, &self->shift);
  self->is_image_only = self->shift != 0;
}

static gboolean
add_live (CapsymKernelSymbolChoice *self, const GArray *live_states)
{
  for (guint i = 0; i < live_states->len; i++)
    {
      const CapsymKernelState *state = &g_array_index (live_states, CapsymKernelState, i);
      self->is_running
          |= add_state (self, state->kallsyms, state->modules, state->from, CAPSYM_VERIFIED_BOOT);
    }
  return self->is_running;
}

static gboolean
add_embedded (CapsymKernelSymbolChoice *self, CapsymCapture *capture)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) text = capsym_capture_dup_file (capture, CAPSYM_KALLSYMS_FILE, &error);
  g_autoptr (GBytes) modules_text = capsym_capture_dup_file (capture, "/proc/modules", NULL);
  g_autoptr (CapsymKallsyms) kallsyms = text != NULL ? capsym_kallsyms_new (text, NULL) : NULL;
  g_autoptr (GArray) modules
      = modules_text != NULL ? capsym_kernel_modules_parse (modules_text, NULL, NULL) : NULL;

  if (error != NULL && error->code != G_IO_ERROR_NOT_FOUND)
    self->warning = g_strdup (error->message);
  return add_state (self, kallsyms, modules, G_MININT64, "embedded");
}

static gboolean
add_running (CapsymKernelSymbolChoice *self, CapsymKernelInputs *inputs, const CapsymOrigin *origin,
             gboolean is_this_boot)
{
  if (!is_this_boot)
    return FALSE;

  g_autoptr (CapsymKallsyms) kallsyms = capsym_kernel_inputs_dup_running (inputs);
  g_autoptr (GArray) modules = capsym_running_kernel_list_modules ("/");
  guint64 shift;
  if (kallsyms != NULL
      && get_shift (origin, kallsyms->text_address, kallsyms->stext_address, &shift) && shift != 0)
    return FALSE;

  self->problem = CAPSYM_PROBLEM_KERNEL_HIDDEN;
  self->is_running = add_state (self, kallsyms, modules, G_MININT64, CAPSYM_VERIFIED_BOOT);
  return self->is_running;
}

/* perf caches a kernel's kallsyms once, in the first boot that it profiles. Without KASLR a later
 * boot has the same image address and other module addresses, so modules are never named from it.
 */
static void
add_cached (CapsymKernelSymbolChoice *self, const CapsymOrigin *origin)
{
  g_autofree char *entry = origin->kernel_build_id != NULL
                               ? capsym_perf_cache_dup_entry (origin->kernel_build_id)
                               : NULL;
  g_autofree char *path = entry != NULL ? g_build_filename (entry, "kallsyms", NULL) : NULL;
  if (path == NULL || !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return;

  g_autoptr (CapsymKallsyms) kallsyms = capsym_kallsyms_new_from_path (path, NULL);
  if (kallsyms != NULL
      && get_shift (origin, kallsyms->text_address, kallsyms->stext_address, &self->shift))
    self->is_image_only = add_state (self, kallsyms, NULL, G_MININT64, CAPSYM_VERIFIED_BUILD_ID);
}

static void
reject_vmlinux (CapsymKernelSymbolChoice *self, const CapsymFile *vmlinux, const char *why)
{
  g_autofree char *shown = g_filename_display_name (vmlinux->path);
  g_free (self->warning);
  self->warning = g_strdup_printf (_ ("“%s” is not used: %s"), shown, why);
}

static void
relocate_vmlinux (CapsymKernelSymbolChoice *self, const CapsymOrigin *origin,
                  const CapsymKernelInputs *inputs)
{
  const CapsymKallsyms *kallsyms
      = self->states->len > 0 ? g_array_index (self->states, CapsymKernelState, 0).kallsyms : NULL;

  if (origin->kernel_build_id != NULL && inputs->vmlinux_build_id != NULL
      && !capsym_build_id_matches (origin->kernel_build_id, inputs->vmlinux_build_id))
    {
      reject_vmlinux (self, inputs->vmlinux,
                      _ ("its build ID differs from that of the recorded kernel"));
      return;
    }

  if (get_shift (origin, inputs->vmlinux_text, inputs->vmlinux_stext, &self->vmlinux_bias))
    self->vmlinux = inputs->vmlinux;
  else if (kallsyms != NULL && kallsyms->text_address != 0 && inputs->vmlinux_text != 0)
    {
      self->vmlinux_bias = kallsyms->text_address - inputs->vmlinux_text;
      self->vmlinux = inputs->vmlinux;
    }
  else if (kallsyms != NULL && kallsyms->stext_address != 0 && inputs->vmlinux_stext != 0)
    {
      self->vmlinux_bias = kallsyms->stext_address - inputs->vmlinux_stext;
      self->vmlinux = inputs->vmlinux;
    }
  else
    reject_vmlinux (self, inputs->vmlinux,
                    _ ("the load address of the recorded kernel is unknown; add --kallsyms with a "
                       "file that has that kernel’s line for _text or _stext"));
}

void
capsym_kernel_symbol_choice_init (CapsymKernelSymbolChoice *self, CapsymCapture *capture,
                                  CapsymKernelInputs *inputs, const GArray *live_states,
                                  gboolean is_this_boot)
{
  start (self, CAPSYM_PROBLEM_OTHER_KERNEL);
  if (inputs->host.kallsyms != NULL)
    add_given (self, &capture->origin, &inputs->host);
  else if (live_states != NULL)
    {
      self->problem = CAPSYM_PROBLEM_KERNEL_HIDDEN;
      add_live (self, live_states);
    }
  else if (!add_embedded (self, capture)
           && !add_running (self, inputs, &capture->origin, is_this_boot))
    add_cached (self, &capture->origin);

  if (inputs->vmlinux != NULL)
    relocate_vmlinux (self, &capture->origin, inputs);
}

void
capsym_kernel_symbol_choice_init_for_guest (CapsymKernelSymbolChoice *self,
                                            const CapsymKernelState *given)
{
  start (self, CAPSYM_PROBLEM_NO_GUEST_SYMBOLS);
  add_state (self, given->kallsyms, given->modules, G_MININT64, CAPSYM_VERIFIED_GIVEN);
}
