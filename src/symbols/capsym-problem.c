/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-problem-private.h"

#include "base/capsym-clause-private.h"
#include "base/capsym-text-private.h"

typedef struct
{
  const char *keyword;
  const char *reason;
  const char *remedy;
} ProblemText;

#define FIND_THE_BUILD                                                                             \
  N_ ("run “capsym bundle” with --sysroot or --debug-dir, naming a folder that has the build " \
      "that was recorded")

static const ProblemText texts[] = {
  [CAPSYM_PROBLEM_OTHER] = { "other", N_ ("no names were found") },
  [CAPSYM_PROBLEM_NOT_BUNDLED] = { "not-bundled", N_ ("the capture has no symbols"),
                                   N_ ("run “capsym bundle” on the machine that recorded it") },
  [CAPSYM_PROBLEM_NOT_IN_TABLE]
  = { "not-in-table", N_ ("the embedded symbols do not cover these addresses"),
      N_ ("run “capsym bundle” on the machine that recorded it") },
  [CAPSYM_PROBLEM_FILE_MISSING] = { "file-missing", N_ ("the file was not found"), FIND_THE_BUILD },
  [CAPSYM_PROBLEM_FILE_UNREADABLE]
  = { "file-unreadable", N_ ("the file cannot be read"), FIND_THE_BUILD },
  [CAPSYM_PROBLEM_FILE_DIFFERS]
  = { "file-differs", N_ ("the file at that path is not the one that ran"), FIND_THE_BUILD },
  [CAPSYM_PROBLEM_FILE_UNVERIFIED]
  = { "file-unverified", N_ ("capsym cannot verify that the file at that path is the one that ran"),
      N_ ("if you know that it is the same file, run “capsym bundle” with --sysroot=/") },
  [CAPSYM_PROBLEM_BAD_ELF]
  = { "bad-elf", N_ ("the file is not a usable ELF file"), FIND_THE_BUILD },
  [CAPSYM_PROBLEM_STRIPPED] = { "stripped", N_ ("the file is stripped and no debug file was found"),
                                N_ ("install its debug symbols, set DEBUGINFOD_URLS or pass "
                                    "--debug-dir, and run “capsym bundle”") },
  [CAPSYM_PROBLEM_NO_SYMBOL] = { "no-symbol", N_ ("no symbol covers some of its code") },
  [CAPSYM_PROBLEM_OTHER_VDSO]
  = { "other-vdso", N_ ("the vdso belongs to a kernel that is not running here"),
      N_ ("run “capsym bundle” on the machine that recorded the capture, before that machine "
          "reboots") },
  [CAPSYM_PROBLEM_NO_FILE] = { "no-file", N_ ("the kernel provides this code, without symbols") },
  [CAPSYM_PROBLEM_UNMAPPED] = { "unmapped", N_ ("no recorded mapping covers these addresses") },
  [CAPSYM_PROBLEM_MAPS_LOST]
  = { "maps-lost", N_ ("records of mappings were lost, so what was at these addresses is not sure"),
      N_ ("record again with a larger --buffer-size") },
  [CAPSYM_PROBLEM_NO_JIT_NAMES]
  = { "no-jit-names", N_ ("no perf map or jitdump describes this generated code"),
      N_ ("for Node.js, Java and .NET, let capsym start the program, without --no-runtimes; make "
          "any other runtime write a perf map") },
  [CAPSYM_PROBLEM_JIT_REFUSED]
  = { "jit-refused", N_ ("the perf map or jitdump for this generated code was rejected"),
      N_ ("remove or fix that file, and record again") },
  [CAPSYM_PROBLEM_KERNEL_HIDDEN]
  = { "kernel-hidden", N_ ("kallsyms hides the kernel’s addresses"),
      N_ ("run as root; or set kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1; or "
          "use --kallsyms with a copy of /proc/kallsyms that root made") },
  [CAPSYM_PROBLEM_OTHER_KERNEL]
  = { "other-kernel",
      N_ ("the capture has no kernel symbols, and was recorded on another machine or before a "
          "reboot"),
      N_ ("run “capsym bundle” with --kallsyms or --vmlinux for the kernel that was recorded") },
  [CAPSYM_PROBLEM_KERNEL_SKIPPED]
  = { "kernel-skipped", N_ ("kernel names were left out on request"),
      N_ ("run “capsym bundle” without --user-only") },
  [CAPSYM_PROBLEM_NO_KERNEL_SYMBOL]
  = { "no-kernel-symbol", N_ ("no kernel symbol covers these addresses"),
      N_ ("run “capsym bundle” with --kallsyms and --modules, naming copies made while that code "
          "was loaded") },
  [CAPSYM_PROBLEM_NO_GUEST_SYMBOLS]
  = { "no-guest-symbols",
      N_ ("there are no symbols for this code, which ran in a guest (a virtual machine)"),
      N_ ("run “capsym bundle” with --guest-kallsyms and --guest-modules") },
  [CAPSYM_PROBLEM_DEBUG_FILE_DIFFERS]
  = { "debug-file-differs",
      N_ ("the file is stripped, and the debug file that was found belongs to another build"),
      N_ ("run “capsym bundle” with --debug-dir, naming a folder that has the debug file for this "
          "build ID") },
  [CAPSYM_PROBLEM_DEBUG_FILE_DAMAGED]
  = { "debug-file-damaged", N_ ("the file is stripped, and its debug file is damaged or cut short"),
      N_ ("get an intact copy of the debug file, and run “capsym bundle”") },
  [CAPSYM_PROBLEM_ONLY_DEBUG_FILE]
  = { "only-debug-file",
      N_ ("the debug file was found, but the program or library itself is needed too"),
      N_ ("put the program or library, which may be stripped, into a --debug-dir folder, and run "
          "“capsym bundle”") },
  [CAPSYM_PROBLEM_PARSER_FAILED] = { "parser-failed", N_ ("the file could not be parsed"),
                                     N_ ("if the machine was short of memory, run “capsym bundle” "
                                         "with --jobs=1; otherwise the file is "
                                         "probably damaged") },
};

const char *
capsym_problem_get_keyword (CapsymProblem problem)
{
  return texts[problem].keyword;
}

CapsymProblem
capsym_problem_from_keyword (const char *keyword)
{
  for (guint problem = 0; problem < G_N_ELEMENTS (texts); problem++)
    if (g_strcmp0 (keyword, texts[problem].keyword) == 0)
      return problem;
  return CAPSYM_PROBLEM_OTHER;
}

char *
capsym_problem_dup_reason (CapsymProblem problem, const char *detail)
{
  const char *reason
      = _ (texts[problem != CAPSYM_PROBLEM_NONE ? problem : CAPSYM_PROBLEM_OTHER].reason);
  if (detail == NULL)
    return g_strdup (reason);

  g_autofree char *translated = capsym_clause_dup_translated (detail);
  g_autofree char *printable = capsym_text_dup_printable (translated);
  return g_strdup_printf ("%s (%s)", reason, printable);
}

const char *
capsym_problem_get_remedy (CapsymProblem problem)
{
  return texts[problem].remedy != NULL ? _ (texts[problem].remedy) : NULL;
}
