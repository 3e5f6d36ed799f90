/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* `__symbols__` and, less its gzip, `__symbols_detail__`. What is read must write and read again.
 * Also the same tables as a worker process sends them. */
#include "fuzz.h"

#include "symbols/capsym-symbol-index-private.h"
#include "symbols/capsym-symbol-table-private.h"

#include <sys/socket.h>

static void
try_table (GBytes *bytes, gboolean swap)
{
  g_autoptr (CapsymSymbolTable) table = capsym_symbol_table_new_from_blob (bytes, swap, NULL);
  if (table == NULL)
    return;

  g_autoptr (GArray) records = capsym_symbol_table_list_records (table);
  g_autoptr (GBytes) blob = capsym_symbol_records_to_blob (&records, 1, table->strings, swap, NULL);
  g_autoptr (CapsymSymbolTable) again = capsym_symbol_table_new_from_blob (blob, swap, NULL);
  g_assert_cmpint (g_sequence_get_length (again->records), ==,
                   g_sequence_get_length (table->records));
}

static void
try_detail (GBytes *bytes)
{
  g_autoptr (GBytes) packed = capsym_gzip (bytes, NULL);
  g_autoptr (CapsymSymbolIndex) detail = capsym_symbol_index_new_from_bytes (packed, NULL);
  if (detail == NULL)
    return;

  for (guint i = 0; i < detail->mappings->len; i++)
    {
      const CapsymMapping *mapping = &g_array_index (detail->mappings, CapsymMapping, i);
      CapsymSpan span = CAPSYM_SPAN_ALL;
      capsym_symbol_index_find_mapping (detail, mapping->context, mapping->pid, mapping->span.last,
                                        mapping->span.until, &span);
      g_assert_true (capsym_span_contains (&span, mapping->span.last, mapping->span.until));
    }

  g_autoptr (GBytes) written = capsym_symbol_index_to_bytes (detail, NULL);
  g_autoptr (CapsymSymbolIndex) again = capsym_symbol_index_new_from_bytes (written, NULL);
  g_assert_nonnull (again);
}

/* What does not fit the socket is a message that is cut short. */
static void
try_reply (const uint8_t *data, size_t size)
{
  CapsymMessageHeader header = { CAPSYM_MESSAGE_REPLY, size };
  g_autoptr (CapsymModule) module = capsym_module_new (CAPSYM_MODULE_USER, "fuzz");
  g_auto (CapsymMessage) reply = { 0 };
  int ends[2];

  g_assert_no_errno (socketpair (AF_UNIX, SOCK_STREAM, 0, ends));
  send (ends[1], &header, sizeof header, MSG_DONTWAIT);
  send (ends[1], data, size, MSG_DONTWAIT);
  close (ends[1]);
  for (guint64 offset = 0; offset < N_PLACES; offset += STRIDE)
    g_array_append_vals (module->ranges, &(CapsymOffsetRange){ offset, offset }, 1);
  if (capsym_channel_receive (&(CapsymChannel){ ends[0] }, &header, &reply)
      && g_variant_is_of_type (reply.value, G_VARIANT_TYPE_VARDICT)
      && capsym_module_fill_ranges (module, reply.value))
    g_variant_unref (g_variant_ref_sink (capsym_module_pack_tables (module)));
  close (ends[0]);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);

  try_table (bytes, FALSE);
  try_table (bytes, TRUE);
  try_detail (bytes);
  try_reply (data, size);
  return 0;
}
