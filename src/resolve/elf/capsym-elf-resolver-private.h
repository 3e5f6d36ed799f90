/* Names for the places of a module that is an ELF file. */
#pragma once

#include "files/capsym-file-locator-private.h"
#include "resolve/capsym-resolver-private.h"

/* For a file that a process mapped, where offsets are places in the file. @previous is what an
 * earlier bundling stored for it, or NULL. */
void capsym_elf_resolve_mapped (const CapsymResolveRequest *request,
                                const CapsymFileLocator *file_locator,
                                const CapsymFileIdentity *identity, const CapsymModule *previous);

/* For the vdso that @map is. */
void capsym_elf_resolve_vdso (const CapsymResolveRequest *request,
                              const CapsymFileLocator *file_locator, const CapsymMap *map);

/* For a kernel image, where an offset is an address of @file plus @load_bias. */
void capsym_elf_resolve_image (const CapsymResolveRequest *request, CapsymFile *file,
                               guint64 load_bias);
