/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-origin-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-note-private.h"

#include <sys/utsname.h>

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"

/* The header's wall time has whole seconds, and clocks are slewed. */
#define BOOT_TOLERANCE_NS (2 * CAPSYM_NS_PER_SECOND)

typedef struct
{
  const char *key;
  glong offset;
} Field;

#define FIELD(name)                                                                                \
  {                                                                                                \
    G_STRINGIFY (name), G_STRUCT_OFFSET (CapsymOrigin, name)                                       \
  }

static const Field strings[] = {
  FIELD (recorder),       FIELD (boot_id),         FIELD (architecture),     FIELD (clock),
  FIELD (kernel_release), FIELD (kernel_build_id), FIELD (reference_symbol), FIELD (event),
  FIELD (unwind),         FIELD (command),
};
static const Field numbers[] = { FIELD (reference_address), FIELD (frequency), FIELD (period),
                                 FIELD (stack_size), FIELD (exact_wall_offset_ns) };

void
capsym_origin_clear (CapsymOrigin *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (strings); i++)
    g_free (G_STRUCT_MEMBER (char *, self, strings[i].offset));
  *self = (CapsymOrigin){ 0 };
}

void
capsym_origin_read_note (CapsymOrigin *self, const CapsymFrame *frame)
{
  for (gsize i = 0; i < G_N_ELEMENTS (strings); i++)
    {
      char **value = G_STRUCT_MEMBER_P (self, strings[i].offset);
      if (*value == NULL)
        *value = capsym_note_dup_string (frame, strings[i].key);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    {
      guint64 *value = G_STRUCT_MEMBER_P (self, numbers[i].offset);
      if (*value == 0)
        *value = capsym_note_get_number (frame, numbers[i].key);
    }
}

void
capsym_origin_write (const CapsymOrigin *self, CapsymWriter *writer, gint64 time)
{
  GString *note = capsym_note_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (strings); i++)
    capsym_note_add_string (note, strings[i].key,
                            G_STRUCT_MEMBER (char *, self, strings[i].offset));
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    {
      const guint64 value = G_STRUCT_MEMBER (guint64, self, numbers[i].offset);
      if (value != 0)
        capsym_note_add_number (note, numbers[i].key, value);
    }
  capsym_note_write (note, writer, CAPSYM_NOTE_RECORDING, time, -1);
}

void
capsym_origin_read_header (CapsymOrigin *self, const CapsymFileHeader *header, gint64 begin_time)
{
  g_autofree char *text = g_strndup (header->wall_time, sizeof header->wall_time);
  g_autoptr (GTimeZone) utc = g_time_zone_new_utc ();
  g_autoptr (GDateTime) wall = g_date_time_new_from_iso8601 (text, utc);
  gint64 wall_ns;

  self->has_wall_time
      = wall != NULL
        && !__builtin_mul_overflow (g_date_time_to_unix (wall), CAPSYM_NS_PER_SECOND, &wall_ns);
  if (self->has_wall_time)
    self->wall_offset_ns = capsym_time_between (begin_time, wall_ns);
}

void
capsym_origin_describe_this_boot (CapsymOrigin *self)
{
  struct utsname system;

  self->recorder = g_strdup ("capsym " PACKAGE_VERSION);
  self->boot_id = capsym_read_text (BOOT_ID_PATH);
  if (uname (&system) == 0)
    {
      self->architecture = g_strdup (system.machine);
      self->kernel_release = g_strdup (system.release);
    }
}

gint64
capsym_get_wall_offset_ns (void)
{
  return capsym_clock_ns (CLOCK_REALTIME) - capsym_now ();
}

static gboolean
have_same_start (gint64 wall_offset_ns, gint64 other_wall_offset_ns)
{
  const gint64 distance = capsym_time_between (wall_offset_ns, other_wall_offset_ns);
  return distance > -BOOT_TOLERANCE_NS && distance < BOOT_TOLERANCE_NS;
}

gboolean
capsym_origin_is_this_boot (const CapsymOrigin *self)
{
  if (self->recorder != NULL)
    {
      g_autofree char *boot_id = capsym_read_text (BOOT_ID_PATH);
      return boot_id != NULL && g_strcmp0 (boot_id, self->boot_id) == 0;
    }

  return self->has_wall_time
         && have_same_start (self->wall_offset_ns, capsym_get_wall_offset_ns ());
}

gboolean
capsym_origin_is_same_boot (const CapsymOrigin *one, const CapsymOrigin *other)
{
  if (capsym_origin_is_this_boot (one) || capsym_origin_is_this_boot (other))
    return capsym_origin_is_this_boot (one) && capsym_origin_is_this_boot (other);
  if (one->recorder != NULL || other->recorder != NULL)
    return one->boot_id != NULL && g_strcmp0 (one->boot_id, other->boot_id) == 0;

  return one->has_wall_time && other->has_wall_time
         && have_same_start (one->wall_offset_ns, other->wall_offset_ns);
}
