/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-entry-private.h"

#include "base/capsym-text-private.h"

G_DEFINE_FINAL_TYPE (CapsymEntry, capsym_entry, G_TYPE_OBJECT)

static void
capsym_entry_init (CapsymEntry *self)
{
}

static void
capsym_entry_finalize (GObject *object)
{
  CapsymEntry *self = CAPSYM_ENTRY (object);

  g_free (self->name);
  g_free (self->module);
  g_free (self->file);
  g_free (self->process_name);
  G_OBJECT_CLASS (capsym_entry_parent_class)->finalize (object);
}

static void
capsym_entry_class_init (CapsymEntryClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_entry_finalize;
}

CapsymKind
capsym_kind_of_module (const CapsymModule *module)
{
  switch (module->kind)
    {
    case CAPSYM_MODULE_UNKNOWN:
      return CAPSYM_KIND_UNKNOWN;
    case CAPSYM_MODULE_USER:
      return CAPSYM_KIND_USER;
    case CAPSYM_MODULE_DATA:
      return g_str_equal (module->path, CAPSYM_KERNEL_PATH) ? CAPSYM_KIND_KERNEL : CAPSYM_KIND_USER;
    case CAPSYM_MODULE_JIT:
      return CAPSYM_KIND_JIT;
    default:
      return g_str_equal (module->path, CAPSYM_GUEST_USER_PATH) ? CAPSYM_KIND_USER
                                                                : CAPSYM_KIND_KERNEL;
    }
}

CapsymEntry *
capsym_entry_new (const char *name, const CapsymModule *module, guint64 self_weight,
                  guint64 total_weight)
{
  CapsymEntry *self = g_object_new (CAPSYM_TYPE_ENTRY, NULL);

  self->name = capsym_text_dup_printable (name);
  self->module_kind = module != NULL ? module->kind : CAPSYM_MODULE_UNKNOWN;
  self->module = capsym_text_dup_printable (module != NULL ? module->path : "");
  self->kind = module != NULL ? capsym_kind_of_module (module) : CAPSYM_KIND_PROCESS;
  self->self_weight = self_weight;
  self->total_weight = total_weight;
  return self;
}

void
capsym_entry_set_source (CapsymEntry *self, const CapsymLine *line)
{
  if (line == NULL)
    return;
  self->file = line->file != NULL ? capsym_text_dup_printable (line->file) : NULL;
  self->line = line->line;
}

const char *
capsym_entry_get_name (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), NULL);
  return self->name;
}

const char *
capsym_entry_get_module (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), NULL);
  return self->module;
}

CapsymKind
capsym_entry_get_kind (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), CAPSYM_KIND_UNKNOWN);
  return self->kind;
}

guint64
capsym_entry_get_self (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), 0);
  return self->self_weight;
}

guint64
capsym_entry_get_total (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), 0);
  return self->total_weight;
}

const char *
capsym_entry_get_file (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), NULL);
  return self->file;
}

guint32
capsym_entry_get_line (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), 0);
  return self->line;
}

CapsymModuleKind
capsym_entry_get_module_kind (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), CAPSYM_MODULE_UNKNOWN);
  return self->module_kind;
}

gint32
capsym_entry_get_pid (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), 0);
  return self->pid;
}

gint32
capsym_entry_get_tid (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), 0);
  return self->tid;
}

const char *
capsym_entry_get_process_name (CapsymEntry *self)
{
  g_return_val_if_fail (CAPSYM_IS_ENTRY (self), NULL);
  return self->process_name;
}
