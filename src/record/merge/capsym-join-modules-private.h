/* The modules of a merged capture. Those of the inputs that are the same code become one, as far as
 * they agree about its places. */
#pragma once

#include "bundle/capsym-detail-private.h"

typedef struct _CapsymJoinModules CapsymJoinModules;

/* Borrows @detail, and adds the modules to it. */
CapsymJoinModules *capsym_join_modules_new (CapsymDetail *detail);
void capsym_join_modules_free (CapsymJoinModules *self);

void capsym_join_modules_begin_input (CapsymJoinModules *self);

/* These two add a place, and return its function in the result. */
const CapsymFunction *capsym_join_modules_add (CapsymJoinModules *self, guint64 offset,
                                               const CapsymFunction *function,
                                               const CapsymLine *line);
const CapsymFunction *capsym_join_modules_add_skipped_kernel (CapsymJoinModules *self,
                                                              CapsymContext context,
                                                              guint64 address);

/* Puts each module's places in order. */
void capsym_join_modules_finish (CapsymJoinModules *self);
