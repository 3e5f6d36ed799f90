/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/python/capsym-python-code-private.h"

#include "runtimes/python/capsym-python-string-private.h"

#define MAX_CODES 65536
#define MAX_CACHED_BYTES (32 * CAPSYM_MIB)
#define MAX_LINE_TABLE_SIZE (4 * CAPSYM_MIB)
#define INSTRUCTION_SIZE 2

/* The forms of an entry of the line table. Those below the first stay on the same line. */
#define FORM_ONE_LINE 10
#define FORM_NO_COLUMNS 13
#define FORM_NO_LOCATION 15

typedef struct
{
  guint64 address; /* first, as the key */
  GBytes *identity;
  char *name;
  char *file;
  guint32 first_line;
  GBytes *line_table;
  GHashTable *line_addresses; /* guint64 by the number of an instruction */
} Code;

struct _CapsymPythonCodes
{
  const CapsymPythonLayout *layout;
  guint64 code_type; /* the address of PyCode_Type, once it is known */
  GHashTable *codes;
  gsize n_cached_bytes;
  GString *text;
};

static void
free_code (gpointer data)
{
  Code *code = data;

  g_bytes_unref (code->identity);
  g_free (code->name);
  g_free (code->file);
  g_bytes_unref (code->line_table);
  g_hash_table_unref (code->line_addresses);
  g_free (code);
}

CapsymPythonCodes *
capsym_python_codes_new (const CapsymPythonLayout *layout)
{
  CapsymPythonCodes *self = g_new (CapsymPythonCodes, 1);

  *self = (CapsymPythonCodes){
    layout, .codes = g_hash_table_new_full (g_int64_hash, g_int64_equal, free_code, NULL),
    .text = g_string_new (NULL)
  };
  return self;
}

void
capsym_python_codes_free (CapsymPythonCodes *self)
{
  g_hash_table_unref (self->codes);
  g_string_free (self->text, TRUE);
  g_free (self);
}

/* Six bits a byte, lowest first. The lowest bit of the result is the sign. */
static gint32
take_signed (CapsymCursor *table)
{
  guint32 value = 0;
  guint8 byte = 0x40;

  for (guint shift = 0; (byte & 0x40) && shift < 30; shift += 6)
    value |= (guint32)((byte = capsym_cursor_u8 (table)) & 0x3f) << shift;
  return value & 1 ? -(gint32)(value >> 1) : (gint32)(value >> 1);
}

/* Only the first byte of an entry has its top bit set. It gives the form and how many instructions
 * the entry covers. */
guint32
capsym_python_find_line (CapsymCursor table, guint32 first_line, guint64 index)
{
  guint32 line = first_line;

  for (guint64 end = 0; table.left > 0;)
    {
      const guint8 head = capsym_cursor_u8 (&table), form = head >> 3 & 15;

      if (!(head & 0x80))
        continue;
      if (form >= FORM_ONE_LINE && form != FORM_NO_LOCATION)
        line += form < FORM_NO_COLUMNS ? form - FORM_ONE_LINE : take_signed (&table);
      end += (head & 7) + 1;
      if (index < end)
        return form != FORM_NO_LOCATION && line <= G_MAXINT32 ? line : 0;
    }
  return 0;
}

static guint64
get_pointer (const CapsymPythonCodes *self, const guint8 *object, CapsymPythonField field)
{
  guint64 pointer;

  memcpy (&pointer, object + self->layout->of[field], sizeof pointer);
  return pointer;
}

/* The type's name follows its size. */
static gboolean
is_code_type (CapsymPythonCodes *self, CapsymRemoteMemory *memory, guint64 type)
{
  char name[sizeof "code"];

  if (self->code_type == 0
      && capsym_remote_memory_read (memory,
                                    capsym_remote_memory_read_u64 (
                                        memory, type + self->layout->of[CAPSYM_PY_OBJECT_SIZE] + 8),
                                    name, sizeof name)
      && memcmp (name, "code", sizeof name) == 0)
    self->code_type = type;
  return type != 0 && type == self->code_type;
}

static gboolean
read_string (CapsymPythonCodes *self, CapsymRemoteMemory *memory, const guint8 *object,
             CapsymPythonField field)
{
  return capsym_python_read_string (self->layout, memory, get_pointer (self, object, field),
                                    self->text);
}

/* Empty if it cannot be read. */
static GBytes *
read_line_table (const CapsymPythonCodes *self, CapsymRemoteMemory *memory, guint64 address)
{
  const guint64 size
      = capsym_remote_memory_read_u64 (memory, address + self->layout->of[CAPSYM_PY_OBJECT_SIZE]);
  g_autofree guint8 *bytes = size <= MAX_LINE_TABLE_SIZE ? g_malloc (size) : NULL;

  return bytes != NULL
                 && capsym_remote_memory_read (
                     memory, address + self->layout->of[CAPSYM_PY_BYTES_DATA], bytes, size)
             ? g_bytes_new_take (g_steal_pointer (&bytes), size)
             : g_bytes_new (NULL, 0);
}

static Code *
add_code (CapsymPythonCodes *self, CapsymRemoteMemory *memory, guint64 address,
          const guint8 *object, CapsymCursor identity)
{
  g_autofree char *name
      = read_string (self, memory, object, CAPSYM_PY_CODE_NAME) ? g_strdup (self->text->str) : NULL;
  if (name == NULL || !read_string (self, memory, object, CAPSYM_PY_CODE_FILE))
    return NULL;

  Code *code = g_new (Code, 1);

  *code = (Code){ address,
                  g_bytes_new (identity.at, identity.left),
                  g_steal_pointer (&name),
                  g_strdup (self->text->str),
                  capsym_cursor_u32 (&identity),
                  read_line_table (self, memory, get_pointer (self, object, CAPSYM_PY_CODE_LINES)),
                  g_hash_table_new_full (NULL, NULL, NULL, g_free) };
  if (g_hash_table_size (self->codes) >= MAX_CODES || self->n_cached_bytes > MAX_CACHED_BYTES)
    {
      g_hash_table_remove_all (self->codes);
      self->n_cached_bytes = 0;
    }
  self->n_cached_bytes += g_bytes_get_size (code->line_table);
  g_hash_table_add (self->codes, code);
  return code;
}

/* A freed code object's address is soon another's, and so are those of its strings. From 3.12 on
 * the fields that never change include a serial number. Before, the name must be read again. */
static Code *
find_code (CapsymPythonCodes *self, CapsymRemoteMemory *memory, guint64 address,
           const guint8 *object)
{
  const guint32 *of = self->layout->of;
  const CapsymCursor identity = capsym_cursor (
      object + of[CAPSYM_PY_CODE_FIRST_LINE],
      of[CAPSYM_PY_CODE_LINES] + sizeof (guint64) - of[CAPSYM_PY_CODE_FIRST_LINE], FALSE);
  Code *code = g_hash_table_lookup (self->codes, &address);

  if (code != NULL
      && memcmp (g_bytes_get_data (code->identity, NULL), identity.at, identity.left) == 0
      && (self->layout->minor >= 12
          || (read_string (self, memory, object, CAPSYM_PY_CODE_NAME)
              && g_str_equal (self->text->str, code->name))))
    return code;
  return add_code (self, memory, address, object, identity);
}

static guint64
get_line_address (Code *code, const CapsymScriptReader *reader, guint32 index)
{
  guint64 *address = g_hash_table_lookup (code->line_addresses, GUINT_TO_POINTER (index));

  if (address == NULL)
    {
      const guint32 line = capsym_python_find_line (
          capsym_cursor_for_bytes (code->line_table, FALSE), code->first_line, index);

      address = g_new (guint64, 1);
      *address = reader->add_line (
          &(CapsymScriptLine){ code->name, code->file, line, code->first_line }, reader->user_data);
      g_hash_table_insert (code->line_addresses, GUINT_TO_POINTER (index), address);
    }
  return *address;
}

gboolean
capsym_python_codes_find_line (CapsymPythonCodes *self, const CapsymScriptReader *reader,
                               guint64 code_address, guint64 instruction_address,
                               guint64 *line_address)
{
  const guint32 *of = self->layout->of;
  guint8 object[CAPSYM_PYTHON_MAX_CODE_SIZE] = { 0 };

  if (!capsym_remote_memory_read (reader->memory, code_address, object,
                                  of[CAPSYM_PY_CODE_INSTRUCTIONS])
      || !is_code_type (self, reader->memory, get_pointer (self, object, CAPSYM_PY_OBJECT_TYPE)))
    return FALSE;

  /* The stand-in that 3.13 and later put under a call of __init__ has that one string as both. */
  *line_address = 0;
  if (get_pointer (self, object, CAPSYM_PY_CODE_NAME)
      == get_pointer (self, object, CAPSYM_PY_CODE_FILE))
    return TRUE;

  /* A frame that has not started points just before its first instruction. A thread of a
   * free-threaded build may run its own copy of the instructions, whose line is then not known. */
  Code *code = find_code (self, reader->memory, code_address, object);
  const guint64 start = code_address + of[CAPSYM_PY_CODE_INSTRUCTIONS];
  const guint64 index = instruction_address + INSTRUCTION_SIZE == start
                            ? 0
                            : (instruction_address - start) / INSTRUCTION_SIZE;

  if (code != NULL)
    *line_address = get_line_address (
        code, reader,
        index < get_pointer (self, object, CAPSYM_PY_OBJECT_SIZE) ? (guint32)index : G_MAXUINT32);
  return *line_address != 0;
}
