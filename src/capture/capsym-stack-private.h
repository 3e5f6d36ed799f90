/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What each address of a stack means: whose address space it is in, and whether it is exact. */
#pragma once

#include <glib.h>

/* The kernel's PERF_CONTEXT_* values. */
#define CAPSYM_MARKER_HYPERVISOR ((guint64)-32)
#define CAPSYM_MARKER_KERNEL ((guint64)-128)
#define CAPSYM_MARKER_USER ((guint64)-512)
#define CAPSYM_MARKER_GUEST ((guint64)-2048)
#define CAPSYM_MARKER_GUEST_KERNEL ((guint64)-2176)
#define CAPSYM_MARKER_GUEST_USER ((guint64)-2560)

/* Addresses that stand for the names in jitmap frames. */
#define CAPSYM_FIRST_JITMAP_ADDRESS G_GUINT64_CONSTANT (0xE000000000000000)
#define CAPSYM_LAST_JITMAP_ADDRESS G_GUINT64_CONSTANT (0xEFFFFFFFFFFFFFFF)

/* Stored in `__symbols_detail__`: the values stay. */
typedef enum
{
  CAPSYM_CONTEXT_USER,
  CAPSYM_CONTEXT_KERNEL,
  CAPSYM_CONTEXT_GUEST_KERNEL,
  CAPSYM_CONTEXT_GUEST_USER,
  CAPSYM_CONTEXT_HYPERVISOR,
  CAPSYM_CONTEXT_DATA, /* these two are of the address that a sample touched, and in no stack */
  CAPSYM_CONTEXT_KERNEL_DATA,
  CAPSYM_N_CONTEXTS
} CapsymContext;

static inline gboolean
capsym_context_is_kernel (CapsymContext context)
{
  return context == CAPSYM_CONTEXT_KERNEL || context == CAPSYM_CONTEXT_GUEST_KERNEL;
}

static inline gboolean
capsym_context_is_data (CapsymContext context)
{
  return context >= CAPSYM_CONTEXT_DATA;
}

/* Whether each pid has addresses of its own. Each guest is one process of the host. */
static inline gboolean
capsym_context_is_by_pid (CapsymContext context)
{
  return context == CAPSYM_CONTEXT_USER || context == CAPSYM_CONTEXT_DATA
         || context == CAPSYM_CONTEXT_GUEST_KERNEL;
}

/* From `start` up to, but without, `end`. */
typedef struct
{
  guint64 start;
  guint64 end;
} CapsymRange;

typedef struct
{
  guint64 address;
  CapsymContext context;
  gboolean is_return; /* the call is one byte back */
} CapsymAddress;

typedef struct
{
  const guint64 *next;
  const guint64 *end;
  CapsymRange kernel_range; /* emptied by the first marker */
  CapsymContext context;
  gboolean is_return;
} CapsymStackWalk;

static inline gboolean
capsym_range_contains (CapsymRange range, guint64 address)
{
  return address - range.start < range.end - range.start;
}

static inline gboolean
capsym_address_is_jitmap (guint64 address)
{
  return address >= CAPSYM_FIRST_JITMAP_ADDRESS && address <= CAPSYM_LAST_JITMAP_ADDRESS;
}

static inline CapsymAddress
capsym_address_for_data (guint64 address)
{
  return (CapsymAddress){ address,
                          address > G_MAXINT64 ? CAPSYM_CONTEXT_KERNEL_DATA : CAPSYM_CONTEXT_DATA };
}

/* The address to look up. */
static inline guint64
capsym_address_get_target (CapsymAddress address)
{
  return address.address - (address.is_return && address.address != 0);
}

static inline gboolean
capsym_marker_get_context (guint64 address, CapsymContext *context)
{
  if (G_LIKELY (address < CAPSYM_MARKER_GUEST_USER))
    return FALSE;

  if (address == CAPSYM_MARKER_USER)
    *context = CAPSYM_CONTEXT_USER;
  else if (address == CAPSYM_MARKER_KERNEL)
    *context = CAPSYM_CONTEXT_KERNEL;
  else if (address == CAPSYM_MARKER_GUEST || address == CAPSYM_MARKER_GUEST_KERNEL)
    *context = CAPSYM_CONTEXT_GUEST_KERNEL;
  else if (address == CAPSYM_MARKER_GUEST_USER)
    *context = CAPSYM_CONTEXT_GUEST_USER;
  else if (address == CAPSYM_MARKER_HYPERVISOR)
    *context = CAPSYM_CONTEXT_HYPERVISOR;
  else
    return FALSE;
  return TRUE;
}

/* Before any marker, an address is the kernel's if it is in @kernel_range. */
static inline CapsymStackWalk
capsym_stack_walk (const guint64 *addresses, guint n_addresses, CapsymRange kernel_range)
{
  return (CapsymStackWalk){ .next = addresses,
                            .end = addresses + n_addresses,
                            .kernel_range = kernel_range };
}

/* Yields the addresses leaf first, without the markers. */
static inline gboolean
capsym_stack_walk_next (CapsymStackWalk *self, CapsymAddress *out)
{
  while (self->next < self->end)
    {
      const guint64 address = *self->next++;

      if (capsym_marker_get_context (address, &self->context))
        {
          self->kernel_range.end = self->kernel_range.start;
          self->is_return = FALSE;
          continue;
        }
      if (G_UNLIKELY (self->kernel_range.end != self->kernel_range.start))
        {
          const CapsymContext context = capsym_range_contains (self->kernel_range, address)
                                            ? CAPSYM_CONTEXT_KERNEL
                                            : CAPSYM_CONTEXT_USER;
          self->is_return &= context == self->context;
          self->context = context;
        }
      *out = (CapsymAddress){ address, self->context,
                              self->is_return && !capsym_address_is_jitmap (address) };
      self->is_return = TRUE;
      return TRUE;
    }
  return FALSE;
}
