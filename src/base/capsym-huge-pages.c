/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-huge-pages-private.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE_BITS 21

/* MADV_POPULATE_WRITE, which older headers lack. Kernels before 5.14 refuse it. */
#define POPULATE_WRITE 23
#define MIN_PREFAULTED_SIZE ((gsize)512 * 1024)

/* The most that glibc allows, and comes to by itself once it has freed a block of that size. */
#define MAX_KEPT_BLOCK_SIZE (4 * 1024 * 1024 * (int)sizeof (long))

/* Smaller tables stay in the cache anyway, and a small capture should not touch a whole page. */
#define MIN_BITS 15

/* Pieces smaller than a page are cut from shared pages, which go once nothing is in use. */
static struct
{
  GMutex mutex;
  GSList *pages;
  GSList *free_pieces[PAGE_BITS];
  guint n_in_use;
} pool;

static gboolean keeps_freed_pages;

static gpointer
alloc_pages (guint bits)
{
  gpointer pages = g_aligned_alloc (1, (gsize)1 << bits, (gsize)1 << PAGE_BITS);
  madvise (pages, (gsize)1 << bits, MADV_HUGEPAGE);
  return pages;
}

static gpointer
take_piece (guint bits)
{
  if (bits == PAGE_BITS)
    {
      pool.pages = g_slist_prepend (pool.pages, alloc_pages (bits));
      return pool.pages->data;
    }

  GSList **pieces = &pool.free_pieces[bits];
  guint8 *piece = *pieces != NULL ? (*pieces)->data : take_piece (bits + 1);
  *pieces = *pieces != NULL ? g_slist_delete_link (*pieces, *pieces)
                            : g_slist_prepend (NULL, piece + ((gsize)1 << bits));
  return piece;
}

gpointer
capsym_huge_pages_alloc_unset (guint bits)
{
  if (bits < MIN_BITS)
    return g_malloc ((gsize)1 << bits);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&pool.mutex);

  pool.n_in_use++;
  return bits >= PAGE_BITS ? alloc_pages (bits) : take_piece (bits);
}

gpointer
capsym_huge_pages_alloc (guint bits)
{
  return memset (capsym_huge_pages_alloc_unset (bits), 0, (gsize)1 << bits);
}

void
capsym_huge_pages_free (gpointer memory, guint bits)
{
  if (bits < MIN_BITS)
    {
      g_free (memory);
      return;
    }
  if (bits >= PAGE_BITS)
    g_aligned_free (memory);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&pool.mutex);

  if (bits < PAGE_BITS)
    pool.free_pieces[bits] = g_slist_prepend (pool.free_pieces[bits], memory);
  if (--pool.n_in_use > 0)
    return;

  g_clear_slist (&pool.pages, g_aligned_free);
  for (guint i = 0; i < PAGE_BITS; i++)
    g_clear_slist (&pool.free_pieces[i], NULL);
}

gpointer
capsym_huge_pages_prefault (gpointer memory, gsize size)
{
  if (size < MIN_PREFAULTED_SIZE)
    return memory;

  const gsize page_size = getpagesize (), head_size = -(guintptr)memory % page_size;
  const gsize whole_size = (size - head_size) / page_size * page_size;

  if (keeps_freed_pages)
    madvise ((guint8 *)memory + head_size, whole_size, MADV_HUGEPAGE);
  madvise ((guint8 *)memory + head_size, whole_size, POPULATE_WRITE);
  return memory;
}

void
capsym_keep_freed_pages (void)
{
  keeps_freed_pages = TRUE;
#ifdef M_MMAP_THRESHOLD
  mallopt (M_MMAP_THRESHOLD, MAX_KEPT_BLOCK_SIZE);
  mallopt (M_TRIM_THRESHOLD, 2 * MAX_KEPT_BLOCK_SIZE);
  mallopt (M_TOP_PAD, 1024 * 1024);
#endif
}
