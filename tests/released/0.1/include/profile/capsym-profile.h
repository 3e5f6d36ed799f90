#pragma once

#include "capture/capsym-capture.h"
#include "profile/capsym-entry.h"
#include "profile/capsym-filter.h"
#include "profile/capsym-module-info.h"

G_BEGIN_DECLS

/**
 * CapsymFormat:
 * @CAPSYM_FORMAT_FOLDED: lines of `process;outer;…;leaf COUNT`
 * @CAPSYM_FORMAT_SVG: a flame graph
 * @CAPSYM_FORMAT_CALLGRIND: for KCachegrind and `callgrind_annotate`
 * @CAPSYM_FORMAT_PPROF: for `pprof`
 * @CAPSYM_FORMAT_GMON: a folder with a histogram for each sampled file, for `gprof`
 * @CAPSYM_FORMAT_PERF_MAP: a folder with a `perf-PID.map` for each process
 *
 * What capsym_profile_export() writes.
 *
 * Since: 0.1
 */
typedef enum
{
  CAPSYM_FORMAT_FOLDED,
  CAPSYM_FORMAT_SVG,
  CAPSYM_FORMAT_CALLGRIND,
  CAPSYM_FORMAT_PPROF,
  CAPSYM_FORMAT_GMON,
  CAPSYM_FORMAT_PERF_MAP,
} CapsymFormat;

#define CAPSYM_TYPE_PROFILE (capsym_profile_get_type ())

/**
 * CapsymProfile:
 *
 * The call tree and the functions of a capture, from the capture alone. It never changes, so any
 * thread may use it.
 *
 * The nodes of the tree are numbers. Node 0 is the root, whose total is the whole profile's; its
 * children are processes, those of one name together, and below them are functions. Children are
 * in the order of their names, and nodes are numbered depth first. A tree can be thousands of
 * levels deep.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymProfile, capsym_profile, CAPSYM, PROFILE, GObject)

/**
 * capsym_profile_new:
 * @capture: a capture
 * @filter: (nullable): the stacks to take, which is copied; %NULL takes all
 * @cancellable: (nullable): stops the work
 * @error: set if the capture cannot be read
 *
 * Reads all stacks, which for a large capture is work for another thread than a window's. A
 * capture without symbols is no error: its functions are placeholders.
 *
 * Returns: (transfer full): the profile, or %NULL on error
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymProfile *capsym_profile_new (CapsymCapture *capture, CapsymFilter *filter,
                                   GCancellable *cancellable, GError **error);

/**
 * capsym_profile_has_symbols:
 * @self: a profile
 *
 * Returns: whether the capture has embedded symbols that can be read
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_profile_has_symbols (CapsymProfile *self);

/**
 * capsym_profile_get_weight:
 * @self: a profile
 *
 * Returns: what it counts, which is never %CAPSYM_WEIGHT_AUTO
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymWeight capsym_profile_get_weight (CapsymProfile *self);

/**
 * capsym_profile_get_node_parent:
 * @self: a profile
 * @node: a node of its tree
 *
 * Returns: its parent, or 0 for the root
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint capsym_profile_get_node_parent (CapsymProfile *self, guint node);

/**
 * capsym_profile_get_node_first_child:
 * @self: a profile
 * @node: a node of its tree
 *
 * Returns: its first child, or 0 if it has none
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint capsym_profile_get_node_first_child (CapsymProfile *self, guint node);

/**
 * capsym_profile_get_node_next_sibling:
 * @self: a profile
 * @node: a node of its tree
 *
 * Returns: the next child of its parent, or 0 if it is the last
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint capsym_profile_get_node_next_sibling (CapsymProfile *self, guint node);

/**
 * capsym_profile_get_node_self:
 * @self: a profile
 * @node: a node of its tree
 *
 * Returns: the weight of the stacks that end at the node
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_profile_get_node_self (CapsymProfile *self, guint node);

/**
 * capsym_profile_get_node_total:
 * @self: a profile
 * @node: a node of its tree
 *
 * Returns: the weight of the stacks that pass through the node or end there
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
guint64 capsym_profile_get_node_total (CapsymProfile *self, guint node);

/**
 * capsym_profile_get_node_entry:
 * @self: a profile
 * @node: a node of its tree
 *
 * Returns: (transfer none): its process, or its function as capsym_profile_list_functions() has it
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymEntry *capsym_profile_get_node_entry (CapsymProfile *self, guint node);

/**
 * capsym_profile_list_functions:
 * @self: a profile
 *
 * Functions of one name in one module count as one.
 *
 * Returns: (transfer container) (element-type CapsymEntry): all functions, most self weight first
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
GPtrArray *capsym_profile_list_functions (CapsymProfile *self);

/**
 * capsym_profile_list_callers:
 * @self: a profile
 * @function: any entry with the function's name and module
 *
 * Lists the functions that call @function directly. Each one's total is the weight of the stacks
 * with that call, and its self weight that of the stacks that end with it.
 *
 * Returns: (transfer container) (element-type CapsymEntry): the callers, greatest total first
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
GPtrArray *capsym_profile_list_callers (CapsymProfile *self, CapsymEntry *function);

/**
 * capsym_profile_list_callees:
 * @self: a profile
 * @function: any entry with the function's name and module
 *
 * Like capsym_profile_list_callers(), for the functions that @function calls.
 *
 * Returns: (transfer container) (element-type CapsymEntry): the callees, greatest total first
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
GPtrArray *capsym_profile_list_callees (CapsymProfile *self, CapsymEntry *function);

/**
 * capsym_profile_lookup:
 * @self: a profile, whose filter plays no part
 * @pid: a process
 * @address: an address in that process or in the kernel
 * @time_ns: the time since the recording began, or -1 for the last time that it was known code
 *
 * Names an address. A capture knows only the functions that were sampled, and only the sampled
 * lines. The entries have a source position where it is known, and no weights.
 *
 * Returns: (transfer container) (element-type CapsymEntry): the inlined functions at the address,
 *   innermost first, and then the function that holds them; empty where nothing is known
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
GPtrArray *capsym_profile_lookup (CapsymProfile *self, gint32 pid, guint64 address, gint64 time_ns);

/**
 * capsym_profile_list_modules:
 * @self: a profile, whose filter plays no part
 * @cancellable: (nullable): stops the work
 * @error: set if the capture cannot be read
 *
 * Reads all stacks again to tell how well each module is named. Each frame of the capture is in
 * exactly one of them, so their counts add up to the capture's.
 *
 * Returns: (transfer container) (element-type CapsymModuleInfo): most frames first, or %NULL
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
GPtrArray *capsym_profile_list_modules (CapsymProfile *self, GCancellable *cancellable,
                                        GError **error);

/**
 * capsym_profile_export:
 * @self: a profile
 * @format: what to write
 * @path: (type filename): the file, or for the formats that have several, their folder
 * @cancellable: (nullable): stops the work
 * @error: set to %G_IO_ERROR_NOT_SUPPORTED if this build lacks the format
 *
 * Reads the stacks again and writes them for another tool. Each file appears whole or not at all.
 * It replaces a file of that name, unless that is a capture.
 *
 * Returns: whether all was written
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_profile_export (CapsymProfile *self, CapsymFormat format, const char *path,
                                GCancellable *cancellable, GError **error);

G_END_DECLS
