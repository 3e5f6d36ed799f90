/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-jit-frames-private.h"

#include "base/capsym-cursor-private.h"
#include "base/capsym-timed-range-map-private.h"
#include "resolve/jit/capsym-jit-name-private.h"
#include "resolve/jit/capsym-jitdump-private.h"

#include <elf.h>

/* For a function's code, and for its call frame information. */
#define MAX_PART_SIZE CAPSYM_MIB

#define UNWINDING_FIELDS_SIZE 24
#define SECTION_NAMES "\0.eh_frame\0.shstrtab"

/* A part of the jitdump. */
typedef struct
{
  guint64 offset;
  guint64 size;
} Part;

typedef struct
{
  guint64 address;
  Part code;
  Part eh_frame;
} Function;

/* An image's start. Its code follows and then, as the jitdump format has it, `.eh_frame` at the
 * next multiple of 8. Addresses are file offsets. */
typedef struct
{
  Elf64_Ehdr header;
  Elf64_Phdr segment;
  Elf64_Shdr sections[3];
  char names[32];
} ImageHead;

struct _CapsymJitFrames
{
  CapsymFile *file;
  gboolean has_same_clock;
  gboolean is_open;
  gint64 next_time; /* before this, there is no more to read */
  Part eh_frame;    /* for the next load */
  GPtrArray *functions;
  CapsymTimedRangeMap *by_address; /* all at time 0, so that the last one wins */
  CapsymJitdump dump;
};

CapsymJitFrames *
capsym_jit_frames_new (CapsymFile *file, gboolean has_same_clock)
{
  CapsymJitFrames *self = g_new0 (CapsymJitFrames, 1);

  self->file = file;
  self->has_same_clock = has_same_clock;
  self->next_time = G_MININT64;
  self->functions = g_ptr_array_new_with_free_func (g_free);
  self->by_address = capsym_timed_range_map_new ();
  return self;
}

void
capsym_jit_frames_free (CapsymJitFrames *self)
{
  capsym_file_unref (self->file);
  g_ptr_array_unref (self->functions);
  capsym_timed_range_map_free (self->by_address);
  g_free (self);
}

static Part
locate_eh_frame (const CapsymJitFrames *self, const CapsymJitdumpRecord *record)
{
  const guint64 fields = record->offset + CAPSYM_JITDUMP_RECORD_HEADER_SIZE;
  const guint64 start = fields + UNWINDING_FIELDS_SIZE;
  guint64 sizes[2]; /* with and of .eh_frame_hdr */

  return start <= record->end && capsym_file_read (self->file, fields, sizes, sizeof sizes)
                 && sizes[1] <= sizes[0] && sizes[0] <= MIN (record->end - start, MAX_PART_SIZE)
             ? (Part){ start, sizes[0] - sizes[1] }
             : (Part){ 0 };
}

/* Other code that takes a described function's addresses ends it. Returns whether it did either. */
static gboolean
add_code (CapsymJitFrames *self, const CapsymJitdumpRecord *record)
{
  const guint64 code_offset = record->offset + CAPSYM_JITDUMP_RECORD_HEADER_SIZE
                              + CAPSYM_JITDUMP_LOAD_FIELDS_SIZE + strlen (record->name) + 1;
  const Function function = { record->address, { code_offset, record->code_size }, self->eh_frame };
  const gboolean is_described = record->type == CAPSYM_JITDUMP_LOAD && function.eh_frame.size > 0
                                && record->code_size <= MAX_PART_SIZE
                                && code_offset + record->code_size <= record->end;
  Function *kept = is_described ? g_memdup2 (&function, sizeof function) : NULL;

  self->eh_frame.size = 0;
  if (kept != NULL)
    g_ptr_array_add (self->functions, kept);
  if (self->functions->len > 0)
    capsym_timed_range_map_add (self->by_address, record->address,
                                capsym_address_add (record->address, record->code_size), 0, kept);
  return self->functions->len > 0;
}

/* V8 keeps frame pointers. It also uses addresses again, long before it flushes their records. */
static gboolean
is_from_v8 (const CapsymJitdumpRecord *record)
{
  g_auto (CapsymJitName) name = capsym_jit_name_parse (record->name);
  return name.is_from_v8;
}

gboolean
capsym_jit_frames_advance (CapsymJitFrames *self, gint64 time)
{
  gboolean has_changed = FALSE;
  struct stat status;

  if (time < self->next_time)
    return FALSE;
  self->next_time = capsym_now ();
  if (self->file->bytes == NULL && self->file->whole == NULL
      && fstat (self->file->fd, &status) == 0)
    self->file->size = status.st_size;
  if (!self->is_open)
    self->is_open = capsym_jitdump_open (&self->dump, self->file, NULL) && !self->dump.swap;

  for (CapsymJitdumpRecord record; self->is_open && capsym_jitdump_next (&self->dump, &record);)
    {
      const gboolean is_early
          = record.time > time && self->has_same_clock && self->dump.has_clock_times;

      if (is_early || (self->functions->len == 0 && is_from_v8 (&record)))
        {
          self->dump.offset = record.offset;
          self->next_time = is_early ? record.time : G_MAXINT64;
          break;
        }
      if (record.type == CAPSYM_JITDUMP_UNWINDING)
        self->eh_frame = locate_eh_frame (self, &record);
      else if (record.code_size > 0)
        has_changed |= add_code (self, &record);
    }
  capsym_timed_range_map_build_index (self->by_address);
  return has_changed;
}

static ImageHead
make_head (guint machine, Part eh_frame)
{
  const guint64 size = eh_frame.offset + eh_frame.size;

  return (ImageHead){
    .header
    = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                     capsym_is_little_endian (FALSE) ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT },
        .e_type = ET_DYN,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_phoff = offsetof (ImageHead, segment),
        .e_shoff = offsetof (ImageHead, sections),
        .e_ehsize = sizeof (Elf64_Ehdr),
        .e_phentsize = sizeof (Elf64_Phdr),
        .e_phnum = 1,
        .e_shentsize = sizeof (Elf64_Shdr),
        .e_shnum = 3,
        .e_shstrndx = 2 },
    .segment = { PT_LOAD, PF_R | PF_X, .p_filesz = size, .p_memsz = size },
    .sections[1] = { 1, SHT_PROGBITS, SHF_ALLOC, eh_frame.offset, eh_frame.offset, eh_frame.size },
    .sections[2] = { sizeof "\0.eh_frame", SHT_STRTAB, .sh_offset = offsetof (ImageHead, names),
                     .sh_size = sizeof SECTION_NAMES },
    .names = SECTION_NAMES,
  };
}

GBytes *
capsym_jit_frames_dup_image (const CapsymJitFrames *self, guint64 address, guint64 *file_offset)
{
  const Function *function
      = capsym_timed_range_map_lookup (self->by_address, address, 0, &CAPSYM_SPAN_ALL);
  if (function == NULL)
    return NULL;

  const Part eh_frame
      = { sizeof (ImageHead) + (function->code.size + 7) / 8 * 8, function->eh_frame.size };
  const ImageHead head = make_head (self->dump.machine, eh_frame);
  g_autofree guint8 *image = g_malloc0 (eh_frame.offset + eh_frame.size);

  memcpy (image, &head, sizeof head);
  if (!capsym_file_read (self->file, function->code.offset, image + sizeof head,
                         function->code.size)
      || !capsym_file_read (self->file, function->eh_frame.offset, image + eh_frame.offset,
                            eh_frame.size))
    return NULL;
  *file_offset = sizeof head + address - function->address;
  return g_bytes_new_take (g_steal_pointer (&image), eh_frame.offset + eh_frame.size);
}
