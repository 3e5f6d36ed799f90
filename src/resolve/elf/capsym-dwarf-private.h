/* A libdw handle that sees only the sections that lines need, already unpacked.
 *
 * Given the file itself, libdw would unpack every section without a bound, refuse zstd, and open
 * whatever paths the file names. It stays on one thread. Error messages are clauses of a
 * sentence. */
#pragma once

#include "files/capsym-unpack-private.h"
#include "resolve/elf/capsym-elf-job-private.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Zeros after each section. They end any string, and leave room to write a short one. */
#define CAPSYM_DWARF_PADDING 32

typedef struct
{
  guint8 *image; /* an ELF file of those sections */
  gsize size;
  CapsymCursor sections[CAPSYM_N_LINE_SECTIONS];
  Elf *elf;
  Dwarf *dwarf;
} CapsymDwarf;

/* With @is_split, reads the `.dwo` sections. */
CapsymDwarf *capsym_dwarf_new (const CapsymElf *elf, gboolean is_split, guint n_workers,
                               GError **error);

/* A `.dwo` file with copies of @sections, for the machine that @elf is for. */
CapsymDwarf *capsym_dwarf_new_from_sections (const CapsymElf *elf,
                                             const CapsymCursor sections[CAPSYM_N_LINE_SECTIONS]);
void capsym_dwarf_free (CapsymDwarf *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymDwarf, capsym_dwarf_free)

/* A `.dwp` file: many `.dwo` files in one, which libdw 0.188 cannot read. */
typedef struct _CapsymDwarfPackage CapsymDwarfPackage;

/* NULL unless @file is a package that has that unit. */
CapsymDwarfPackage *capsym_dwarf_package_new (CapsymFile *file, guint64 unit_id);
void capsym_dwarf_package_free (CapsymDwarfPackage *self);

/* The `.dwo` file that the unit came from, or NULL. */
CapsymDwarf *capsym_dwarf_package_extract (const CapsymDwarfPackage *self, guint64 unit_id);

/* A sampled address in one compilation unit, and the inlined call that it lies in. */
typedef struct
{
  guint64 vaddr;
  CapsymOffsetRange *range;
  gconstpointer owner; /* the entry of the innermost function that is known to cover it */
  const char *inlined;
  const CapsymLine *caller;
  guint32 start_line;
} CapsymDwarfAddress;

typedef struct
{
  CapsymElfJob *job;
  GArray *code;                /* the sorted CapsymExtent of the sections of code */
  GHashTable *names;           /* of inlined functions, by the address of the string in the DWARF */
  CapsymDwarfPackage *package; /* once one is found */
  gboolean is_damaged;

  /* Of the unit that is being read. */
  GArray *addresses;
  const char *folder;
  Dwarf_Files *files;
  GHashTable *paths;     /* whole paths, by the address of libdw's string */
  guint64 discarded_end; /* code that the linker dropped claims the addresses below this */
} CapsymDwarfReader;

/* Whether a range that begins at @vaddr is of code that the linker kept. */
gboolean capsym_dwarf_reader_is_code (const CapsymDwarfReader *self, guint64 vaddr);

/* Returns the whole path of libdw's @name, or NULL for NULL. */
const char *capsym_dwarf_reader_get_path (CapsymDwarfReader *self, const char *name);

/* Gives the addresses their inlined calls, in one walk through @unit. */
void capsym_dwarf_reader_find_inlines (CapsymDwarfReader *self, Dwarf_Die *unit);

/* Finds the unit that @skeleton, in the DWARF of @elf, stands for. */
gboolean capsym_dwarf_reader_find_split_unit (CapsymDwarfReader *self, const CapsymElf *elf,
                                              Dwarf_Die *skeleton, Dwarf_Die *unit, GError **error);
