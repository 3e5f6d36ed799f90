/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Distinct strings laid end to end, each with its NUL. Offset 0 is the empty string. */
#pragma once

#include "base/capsym-private.h"

typedef struct _CapsymStringPool CapsymStringPool;

CapsymStringPool *capsym_string_pool_new (void);
void capsym_string_pool_free (CapsymStringPool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymStringPool, capsym_string_pool_free)

/* Returns the offset of @string, where NULL counts as empty. A pool stops growing once it is past
 * CAPSYM_MAX_TABLE_SIZE, and then returns 0, so check its size before storing it. */
guint32 capsym_string_pool_add (CapsymStringPool *self, const char *string);

/* Valid until the next addition. */
const char *capsym_string_pool_get_data (const CapsymStringPool *self);
gsize capsym_string_pool_get_size (const CapsymStringPool *self);
