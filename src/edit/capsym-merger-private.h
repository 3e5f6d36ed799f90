#pragma once

#include "edit/capsym-merger.h"

/* As capsym_merger_merge(), into @fd, an empty file that messages call @name. */
gboolean capsym_merger_merge_to_fd (CapsymMerger *self, const char *const *paths, int fd,
                                    const char *name, GCancellable *cancellable, GError **error);
