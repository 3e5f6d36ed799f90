/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-capture.h"
#include "capture/capsym-sample.h"
#include "profile/capsym-entry.h"
#include "profile/capsym-filter.h"
#include "profile/capsym-module-info.h"
#include "profile/capsym-process-info.h"

G_BEGIN_DECLS

/**
 * CapsymFormat:
 * @CAPSYM_FORMAT_FOLDED: lines of `process;outer;…;leaf COUNT`
 * @CAPSYM_FORMAT_SVG: a flame graph
 * @CAPSYM_FORMAT_CALLGRIND: for KCachegrind and `callgrind_annotate`
 * @CAPSYM_FORMAT_PPROF: for `pprof`
 * @CAPSYM_FORMAT_GMON: a folder with a histogram for each sampled file, for `gprof`
 * @CAPSYM_FORMAT_PERF_MAP: a folder with a `perf-PID.map` for each process
 * @CAPSYM_FORMAT_FIREFOX: compressed JSON for Firefox Profiler. Since: 0.2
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
  CAPSYM_FORMAT_FIREFOX,
} CapsymFormat;

/**
 * CapsymGrouping:
 * @CAPSYM_GROUPING_FUNCTION: by name and module
 * @CAPSYM_GROUPING_MODULE: by module; an entry's name is the path
 * @CAPSYM_GROUPING_PROCESS: by pid and name
 * @CAPSYM_GROUPING_THREAD: by thread and name, so a thread that was renamed has an entry for each
 *   name
 * @CAPSYM_GROUPING_LINE: by function, file and line
 * @CAPSYM_GROUPING_VARIABLE: by the variable or other memory that samples touched; those without a
 *   data address have no entry
 *
 * What capsym_profile_list_totals() adds up.
 *
 * Since: 0.2
 */
typedef enum
{
  CAPSYM_GROUPING_FUNCTION,
  CAPSYM_GROUPING_MODULE,
  CAPSYM_GROUPING_PROCESS,
  CAPSYM_GROUPING_THREAD,
  CAPSYM_GROUPING_LINE,
  CAPSYM_GROUPING_VARIABLE,
} CapsymGrouping;

#define CAPSYM_TYPE_PROFILE (capsym_profile_get_type ())

/**
 * CapsymProfile:
 *
 * One event of a capture with its names, from the capture alone: totals, a call tree, processes and
 * exports. Only capsym_profile_keep_samples() and capsym_profile_read_tree() change it, and
 * otherwise any thread may use it.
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
 * Calls capsym_profile_open() and capsym_profile_read_tree(). For a large capture that is work for
 * another thread than a window's.
 *
 * Returns: (transfer full): the profile, or %NULL on error
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymProfile *capsym_profile_new (CapsymCapture *capture, CapsymFilter *filter,
                                   GCancellable *cancellable, GError **error);

/**
 * capsym_profile_open: (constructor)
 * @capture: a capture
 * @filter: (nullable): the stacks to take, which is copied; %NULL takes all
 * @error: set if the capture lacks the filter's event, weight or mark
 *
 * Reads the capture's processes and symbols, but no stacks. A capture without symbols is no error:
 * its functions are placeholders.
 *
 * The functions for nodes, functions, callers and callees need capsym_profile_read_tree() first.
 * All others work at once.
 *
 * Returns: (transfer full): the profile, or %NULL on error
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymProfile *capsym_profile_open (CapsymCapture *capture, CapsymFilter *filter, GError **error);

/**
 * capsym_profile_refilter:
 * @self: a profile
 * @filter: (nullable): as for capsym_profile_open()
 * @error: as for capsym_profile_open()
 *
 * Like capsym_profile_open() on the same capture, without reading its symbols again.
 *
 * Returns: (transfer full): another profile, without a tree, or %NULL on error
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymProfile *capsym_profile_refilter (CapsymProfile *self, CapsymFilter *filter, GError **error);

/**
 * capsym_profile_keep_samples:
 * @self: a profile
 * @cancellable: (nullable): stops the work
 * @error: set if the capture can no longer be read
 *
 * Reads all samples of its event into memory, at 32 bytes each beside their distinct stacks. Its
 * tree and its totals by function or module are then made from those. So are those of a profile
 * that is refiltered from it with other times, marks, threads or another focus.
 *
 * Returns: whether they are kept
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_profile_keep_samples (CapsymProfile *self, GCancellable *cancellable,
                                      GError **error);

/**
 * capsym_profile_read_tree:
 * @self: a profile that has no tree yet
 * @callee: (nullable): a function's name, which may leave C++ parameters out or have `*` and `?`
 * @min_percent: nodes with a smaller share of the total are left out, and still count in their
 *   parents
 * @cancellable: (nullable): stops the work
 * @error: set to %G_IO_ERROR_NOT_FOUND if no function matches @callee
 *
 * Reads all stacks into the call tree.
 *
 * With @callee it is the tree of callers: the root's children are the functions that match, their
 * children are their callers, and so on. A stack counts once, from its innermost frame that
 * matches, so `*` gives the bottom-up tree.
 *
 * Returns: whether the profile now has a tree
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gboolean capsym_profile_read_tree (CapsymProfile *self, const char *callee, double min_percent,
                                   GCancellable *cancellable, GError **error);

/**
 * capsym_profile_list_totals:
 * @self: a profile
 * @grouping: what to add up
 * @cancellable: (nullable): stops the work
 * @error: set if the capture can no longer be read
 *
 * Reads all stacks. Each is in the self weight of exactly one entry, so those add up to the
 * profile's total.
 *
 * Returns: (transfer container) (element-type CapsymEntry): greatest self weight first, or %NULL
 *   on error
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_profile_list_totals (CapsymProfile *self, CapsymGrouping grouping,
                                       GCancellable *cancellable, GError **error);

/**
 * capsym_profile_get_total:
 * @self: a profile that has a tree
 *
 * Returns: the weight of all stacks that the filter takes; in a tree of callers the root has less
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_profile_get_total (CapsymProfile *self);

/**
 * capsym_profile_sum_stacks:
 * @self: a profile that has a tree
 * @entries: (element-type CapsymEntry): functions and processes, as its tree lends them
 *
 * Also counts the stacks whose nodes were left out of the tree.
 *
 * Returns: the weight of the stacks that hold any of @entries, each counted once
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_profile_sum_stacks (CapsymProfile *self, const GPtrArray *entries);

/**
 * capsym_profile_get_event:
 * @self: a profile
 *
 * Returns: (transfer none): the event that it shows
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymEvent *capsym_profile_get_event (CapsymProfile *self);

/**
 * capsym_profile_get_capture:
 * @self: a profile
 *
 * Returns: (transfer none): its capture
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymCapture *capsym_profile_get_capture (CapsymProfile *self);

/**
 * capsym_profile_format_weight:
 * @self: a profile
 * @weight: one of its numbers
 *
 * Returns: (transfer full): the number with its unit, such as "12 samples", "1.250 s" or "12 page-
 *   faults"
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_profile_format_weight (CapsymProfile *self, guint64 weight);

/**
 * capsym_profile_dup_command_line:
 * @self: a profile
 *
 * Returns: (transfer full) (nullable): the command that was recorded, if the capture is of one and
 *   says so
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_profile_dup_command_line (CapsymProfile *self);

/**
 * capsym_profile_dup_warnings:
 * @self: a profile
 *
 * Says why its figures or names may not be the whole truth: a damaged file, lost samples, missing
 * weights or symbols.
 *
 * Returns: (transfer full) (array zero-terminated=1): lines for the user
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char **capsym_profile_dup_warnings (CapsymProfile *self);

/**
 * capsym_profile_get_stack_end_total:
 * @self: a profile whose tree or totals have been read
 * @end: how a stack ends
 *
 * The call tree and the totals show a cut stack below a function `(cut)`, whose kind is
 * %CAPSYM_KIND_UNKNOWN and whose module is `[cut]`.
 *
 * Returns: the weight of the stacks that pass its filter and end that way
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_profile_get_stack_end_total (CapsymProfile *self, CapsymStackEnd end);

/**
 * capsym_profile_dup_cut_warning:
 * @self: a profile whose tree or totals have been read
 *
 * Returns: (transfer full) (nullable): a line for the user with the share of its weight that is in
 *   cut stacks and a remedy, or %NULL if that share is too small to matter
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_profile_dup_cut_warning (CapsymProfile *self);

/**
 * capsym_profile_dup_wait_warning:
 * @self: a profile whose tree or totals have been read
 *
 * Returns: (transfer full) (nullable): a line for the user with the share of its blocked time that
 *   has no user stack, or %NULL if that share is too small to matter
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_profile_dup_wait_warning (CapsymProfile *self);

/**
 * capsym_profile_list_processes:
 * @self: a profile, whose filter plays no part
 *
 * Returns: (transfer container) (element-type CapsymProcessInfo): all processes, by pid and time
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_profile_list_processes (CapsymProfile *self);

/**
 * capsym_profile_list_frames:
 * @self: a profile
 * @sample: a sample of its capture
 *
 * Names a sample's stack. Of the filter, only what it says of inlined and kernel frames plays a
 * part. The entries have a source position where it is known, and no weights. None is added
 * for `(cut)`; see capsym_sample_get_stack_end(). Nor is one added for a thread's state, and a wait
 * keeps the scheduler's frames.
 *
 * Returns: (transfer container) (element-type CapsymEntry): the stack frames, leaf first
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_profile_list_frames (CapsymProfile *self, const CapsymSample *sample);

/**
 * capsym_profile_dup_thread_name:
 * @self: a profile
 * @sample: a sample of its capture
 *
 * Returns: (transfer full): the name that the sample's thread had at that time, or at the end of
 *   its duration
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
char *capsym_profile_dup_thread_name (CapsymProfile *self, const CapsymSample *sample);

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
 * A format that holds several events gets all of the capture's, the profile's own first, but
 * `running` and `ready` only as parts of `wall`. If the filter names an event, it gets only that
 * one.
 *
 * Returns: whether all was written
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
gboolean capsym_profile_export (CapsymProfile *self, CapsymFormat format, const char *path,
                                GCancellable *cancellable, GError **error);

G_END_DECLS
