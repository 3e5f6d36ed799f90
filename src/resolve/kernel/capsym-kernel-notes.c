/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/kernel/capsym-kernel-notes-private.h"

#include "capture/capsym-note-private.h"

void
capsym_kernel_write_map_note (CapsymWriter *writer, gint64 time, guint64 start, guint64 end,
                              const char *name, const char *build_id, const gint32 *guest_pid)
{
  GString *note = capsym_note_new ();

  capsym_note_add_address (note, "start", start);
  capsym_note_add_address (note, "end", end);
  capsym_note_add_string (note, "name", name);
  capsym_note_add_string (note, "build_id", build_id);
  if (guest_pid != NULL)
    capsym_note_add_number (note, "guest", 1);
  if (guest_pid != NULL && *guest_pid > 0)
    capsym_note_add_number (note, "pid", *guest_pid);
  capsym_note_write (note, writer, CAPSYM_NOTE_KERNEL_MAP, time, -1);
}

void
capsym_kernel_write_symbol_note (CapsymWriter *writer, gint64 time,
                                 const CapsymKernelSymbol *symbol, gboolean is_gone)
{
  GString *note = capsym_note_new ();

  capsym_note_add_address (note, "start", symbol->start);
  capsym_note_add_address (note, "end", symbol->end);
  capsym_note_add_string (note, "name", symbol->name);
  capsym_note_add_string (note, "module", symbol->module);
  if (is_gone)
    capsym_note_add_number (note, "gone", 1);
  capsym_note_write (note, writer, CAPSYM_NOTE_KERNEL_SYMBOL, time, -1);
}
