/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/python/capsym-python-layout-private.h"

#include "base/capsym-cursor-private.h"

#define FIRST_MINOR 11
#define FIRST_PUBLISHING_MINOR 13
#define COOKIE "xdebugpy"
#define FREE_THREADED_POSITION 16

/* Structures change until the first release candidate. */
#define MIN_RELEASE_LEVEL 0xC

#define MAX_OFFSET (1 << 20)

/* In the order of CapsymPythonField. The first two rows are the offsets themselves. The others are
 * positions in `_Py_DebugOffsets`, whose own layout is fixed only within a version. */
static const guint16 tables[][CAPSYM_PY_N_FIELDS] = {
  { 40, 0, 16, 8, 56, 160, 48, 32, 56, 68, 112, 128, 136, 72, 184, 8, 16, 32, 32, 16, 48 },
  { 40, 0, 72, 8, 56, 144, 8, 0, 56, 70, 112, 128, 136, 68, 192, 8, 16, 32, 32, 16, 40 },
  { 40,  64,  72,  168, 184, 200, 232, 240, 248, 264, 280,
    296, 304, 312, 344, 360, 520, 528, 544, 552, 560 },
  { 40,  64,  72,  192, 208, 224, 256, 264, 272, 288, 320,
    336, 344, 352, 384, 408, 600, 608, 624, 632, 640 },
  { 40,  64,  72,  192, 208, 248, 320, 328, 336, 352, 384,
    400, 408, 416, 448, 472, 696, 704, 720, 728, 736 },
};

/* G_MAXUINT64 past the end. */
static guint64
read_published (GBytes *runtime, guint position)
{
  CapsymCursor cursor = capsym_cursor_for_bytes (runtime, FALSE);

  capsym_cursor_take (&cursor, position);

  const guint64 value = capsym_cursor_u64 (&cursor);
  return cursor.overrun ? G_MAXUINT64 : value;
}

static guint64
get_limit (CapsymPythonField field)
{
  if (field < CAPSYM_PY_FRAME_PREVIOUS)
    return MAX_OFFSET;
  return (field < CAPSYM_PY_CODE_FILE ? CAPSYM_PYTHON_MAX_FRAME_SIZE : CAPSYM_PYTHON_MAX_CODE_SIZE)
         - sizeof (guint64);
}

gboolean
capsym_python_layout_init (CapsymPythonLayout *self, guint64 version, GBytes *runtime)
{
  const guint minor = version >> 16 & 0xff;
  const gboolean publishes = minor >= FIRST_PUBLISHING_MINOR;

  if (version >> 24 != 3 || minor - FIRST_MINOR >= G_N_ELEMENTS (tables)
      || (version >> 4 & 0xf) < MIN_RELEASE_LEVEL
      || (publishes
          && (runtime == NULL || g_bytes_get_size (runtime) < strlen (COOKIE)
              || memcmp (g_bytes_get_data (runtime, NULL), COOKIE, strlen (COOKIE)) != 0)))
    return FALSE;

  *self
      = (CapsymPythonLayout){ minor,
                              publishes && read_published (runtime, FREE_THREADED_POSITION) != 0 };
  for (CapsymPythonField field = 0; field < CAPSYM_PY_N_FIELDS; field++)
    {
      const guint entry = tables[minor - FIRST_MINOR][field];
      const guint64 offset = publishes ? read_published (runtime, entry) : entry;

      if (offset > get_limit (field))
        return FALSE;
      self->of[field] = offset;
    }
  return self->of[CAPSYM_PY_CODE_FIRST_LINE] < self->of[CAPSYM_PY_CODE_LINES];
}
