/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-entry.h"
#include "symbols/capsym-module-private.h"

struct _CapsymEntry
{
  GObject parent_instance;

  char *name;
  char *module;
  char *file;
  guint32 line;
  CapsymKind kind;
  CapsymModuleKind module_kind;
  gint32 pid;
  gint32 tid;
  char *process_name;
  guint64 self_weight;
  guint64 total_weight;
};

/* Without @module, it is a process. */
CapsymEntry *capsym_entry_new (const char *name, const CapsymModule *module, guint64 self_weight,
                               guint64 total_weight);

/* Gives it the file and line of @line, which may be NULL. */
void capsym_entry_set_source (CapsymEntry *self, const CapsymLine *line);

CapsymKind capsym_kind_of_module (const CapsymModule *module);
