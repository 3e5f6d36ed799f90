/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-dwarf-private.h"

#include "base/capsym-jobs-private.h"
#include "files/capsym-elf-object-private.h"

#define NAMES_SIZE 256

/* Less than this is unpacked sooner than a thread starts. */
#define PARALLEL_SIZE (CAPSYM_MIB / 4)

/* The start of the image. Section 0 is ELF's empty one, and section 1 has the names. */
typedef struct
{
  Elf64_Ehdr header;
  Elf64_Shdr sections[2 + CAPSYM_N_LINE_SECTIONS];
  char names[NAMES_SIZE];
} ImageHeaders;

typedef struct
{
  CapsymLineSection kind;
  CapsymPackedSection packed;
  const guint8 *bytes; /* if they are not to be read from the file */
  guint64 image_offset;
  GError *error;
  const CapsymSection *section; /* if they are */
} ImageSection;

typedef struct
{
  const CapsymElf *elf;
  const char *suffix;
  ImageSection parts[CAPSYM_N_LINE_SECTIONS];
  guint n_parts;
  guint64 size;
  guint8 *image;
} ImagePlan;

static void
add_part (ImagePlan *plan, CapsymLineSection kind, CapsymPackedSection packed, const guint8 *bytes)
{
  plan->parts[plan->n_parts++] = (ImageSection){ kind, packed, bytes, plan->size };
  plan->size = capsym_address_add (plan->size, (packed.size + CAPSYM_DWARF_PADDING + 7) / 8 * 8);
}

static void
write_headers (const ImagePlan *plan)
{
  const GElf_Ehdr *original = &plan->elf->header;
  ImageHeaders *headers = (ImageHeaders *)plan->image;
  gsize name_offset = 1;

  memset (headers, 0, sizeof *headers);
  headers->header = (Elf64_Ehdr){ .e_type = ET_DYN,
                                  .e_machine = original->e_machine,
                                  .e_version = EV_CURRENT,
                                  .e_shoff = offsetof (ImageHeaders, sections),
                                  .e_ehsize = sizeof (Elf64_Ehdr),
                                  .e_shentsize = sizeof (Elf64_Shdr),
                                  .e_shnum = 2 + plan->n_parts,
                                  .e_shstrndx = 1 };
  memcpy (headers->header.e_ident, original->e_ident, EI_NIDENT);
  headers->header.e_ident[EI_CLASS] = ELFCLASS64;
  headers->sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
                                       .sh_offset = offsetof (ImageHeaders, names),
                                       .sh_size = NAMES_SIZE };
  for (guint i = 0; i < plan->n_parts; i++)
    {
      const ImageSection *part = &plan->parts[i];
      headers->sections[2 + i] = (Elf64_Shdr){ .sh_name = name_offset,
                                               .sh_type = SHT_PROGBITS,
                                               .sh_offset = part->image_offset,
                                               .sh_size = part->packed.size };
      name_offset += 1
                     + g_snprintf (headers->names + name_offset, NAMES_SIZE - name_offset,
                                   ".debug_%s%s", capsym_line_sections[part->kind], plan->suffix);
    }

  Elf_Data header = { &headers->header, ELF_T_EHDR, EV_CURRENT, sizeof headers->header };
  Elf_Data sections = { headers->sections, ELF_T_SHDR, EV_CURRENT, sizeof headers->sections };
  elf64_xlatetof (&header, &header, original->e_ident[EI_DATA]);
  elf64_xlatetof (&sections, &sections, original->e_ident[EI_DATA]);
}

static void
read_part (guint index, guint worker, gpointer data)
{
  ImagePlan *plan = data;
  ImageSection *part = &plan->parts[index];

  memset (plan->image + part->image_offset + part->packed.size, 0, CAPSYM_DWARF_PADDING);
  if (part->bytes != NULL)
    memcpy (plan->image + part->image_offset, part->bytes, part->packed.size);
  else if (!capsym_packed_section_read (&part->packed, plan->elf->file,
                                        plan->image + part->image_offset, &part->error))
    g_prefix_error (&part->error, ".debug_%s%s: ", capsym_line_sections[part->kind], plan->suffix);
  else if (plan->elf->header.e_type == ET_REL
           && !capsym_elf_object_relocate (plan->elf, part->section,
                                           plan->image + part->image_offset, part->packed.size))
    g_set_error_literal (&part->error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                         N_ ("the debug information cannot be relocated"));
}

static CapsymDwarf *
build_image (ImagePlan *plan, guint n_workers, GError **error)
{
  g_autoptr (CapsymDwarf) self = g_new0 (CapsymDwarf, 1);
  gboolean is_whole = TRUE;

  self->size = plan->size;
  self->image = plan->image
      = plan->size <= MIN (CAPSYM_MAX_DWARF_SIZE, G_MAXSIZE) ? g_try_malloc (plan->size) : NULL;
  if (self->image == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                           N_ ("the debug information is larger than the limit"));
      return NULL;
    }

  elf_version (EV_CURRENT);
  write_headers (plan);
  capsym_jobs_run (plan->size > PARALLEL_SIZE ? n_workers : 1, plan->n_parts, read_part, plan,
                   NULL);
  for (guint i = 0; i < plan->n_parts; i++)
    {
      const ImageSection *part = &plan->parts[i];
      if (part->error != NULL)
        g_propagate_error (is_whole ? error : NULL, part->error);
      is_whole &= part->error == NULL;
      self->sections[part->kind]
          = capsym_cursor (self->image + part->image_offset, part->packed.size,
                           capsym_elf_is_swapped (plan->elf->header.e_ident));
    }
  if (!is_whole)
    return NULL;

  self->elf = elf_memory ((char *)self->image, self->size);
  self->dwarf = self->elf != NULL ? dwarf_begin_elf (self->elf, DWARF_C_READ, NULL) : NULL;
  if (self->dwarf != NULL)
    return g_steal_pointer (&self);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, dwarf_errmsg (-1));
  return NULL;
}

CapsymDwarf *
capsym_dwarf_new (const CapsymElf *elf, gboolean is_split, guint n_workers, GError **error)
{
  ImagePlan plan = { elf, is_split ? ".dwo" : "", .size = sizeof (ImageHeaders) };

  for (guint kind = 0; kind < CAPSYM_N_LINE_SECTIONS; kind++)
    {
      g_autofree char *name = g_strconcat (capsym_line_sections[kind], plan.suffix, NULL);
      const CapsymSection *section = capsym_elf_find_debug_section (elf, name);
      CapsymPackedSection packed;
      if (section == NULL)
        continue;
      if (!capsym_packed_section_init (&packed, elf, section, error))
        {
          g_prefix_error (error, "%s: ", section->name);
          return NULL;
        }
      add_part (&plan, kind, packed, NULL);
      plan.parts[plan.n_parts - 1].section = section;
    }
  return build_image (&plan, n_workers, error);
}

CapsymDwarf *
capsym_dwarf_new_from_sections (const CapsymElf *elf,
                                const CapsymCursor sections[CAPSYM_N_LINE_SECTIONS])
{
  ImagePlan plan = { elf, ".dwo", .size = sizeof (ImageHeaders) };

  for (guint kind = 0; kind < CAPSYM_N_LINE_SECTIONS; kind++)
    if (sections[kind].left > 0)
      add_part (&plan, kind, (CapsymPackedSection){ .size = sections[kind].left },
                sections[kind].at);
  return build_image (&plan, 1, NULL);
}

void
capsym_dwarf_free (CapsymDwarf *self)
{
  dwarf_end (self->dwarf);
  elf_end (self->elf);
  g_free (self->image);
  g_free (self);
}

char *
capsym_dwarf_dup_split_path (Dwarf_Die *skeleton)
{
  const char *folder = capsym_dwarf_get_string (skeleton, DW_AT_comp_dir);
  const char *name
      = capsym_dwarf_get_string (skeleton, capsym_dwarf_get_split_attribute (skeleton));

  return name != NULL && *name != '/' && folder != NULL ? g_build_filename (folder, name, NULL)
                                                        : g_strdup (name);
}
