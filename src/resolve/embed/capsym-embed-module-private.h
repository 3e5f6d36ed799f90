/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The work of embedding the chosen functions of one module. */
#pragma once

#include "files/capsym-module-files-private.h"
#include "resolve/embed/capsym-embed-private.h"
#include "symbols/capsym-excerpt-private.h"

typedef struct
{
  const CapsymFunction *function;
  guint64 n_frames;
  GBytes *excerpts[2]; /* by CapsymExcerptKind; NULL where there is none */
} CapsymHotFunction;

typedef struct
{
  const CapsymModuleJobs *jobs;
  const CapsymModuleJob *job;
  gboolean is_live;
  GPtrArray *functions; /* CapsymHotFunction */
  GArray *mappings;     /* the CapsymMapping of the module */

  /* Only for a mapped file. */
  CapsymModuleFiles files;
  CapsymModule *whole; /* resolved anew, for every offset of `functions` and for their callees */
} CapsymEmbedModule;

/* Opens the module's file and fills `whole`. FALSE if that file is gone or has changed. */
gboolean capsym_embed_module_resolve (CapsymEmbedModule *self);

/* These two set the functions' excerpts. */
void capsym_embed_module_add_code (CapsymEmbedModule *self);
void capsym_embed_module_add_source (CapsymEmbedModule *self);
