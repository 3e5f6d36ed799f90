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
  N_ ("bundle again with --sysroot or --debug-dir, naming a folder with the build that ran")

static const ProblemText texts[] = {
  [CAPSYM_PROBLEM_OTHER] = { "other", N_ ("no names were found") },
  [CAPSYM_PROBLEM_NOT_BUNDLED] = { "not-bundled", N_ ("the capture has no symbols"),
                                   N_ ("run “capsym bundle” on the machine that recorded it") },
  [CAPSYM_PROBLEM_NOT_IN_TABLE]
  = { "not-in-table", N_ ("the embedded symbols leave these addresses out"),
      N_ ("run “capsym bundle” on the machine that recorded it") },
  [CAPSYM_PROBLEM_FILE_MISSING] = { "file-missing", N_ ("the file was not found"), FIND_THE_BUILD },
  [CAPSYM_PROBLEM_FILE_UNREADABLE]
  = { "file-unreadable", N_ ("the file cannot be read"), FIND_THE_BUILD },
  [CAPSYM_PROBLEM_FILE_DIFFERS]
  = { "file-differs", N_ ("the file at that path is not the one that ran"), FIND_THE_BUILD },
  [CAPSYM_PROBLEM_FILE_UNVERIFIED]
  = { "file-unverified", N_ ("nothing shows that the file at that path is the one that ran"),
      N_ ("if it is, bundle again with --sysroot=/") },
  [CAPSYM_PROBLEM_BAD_ELF]
  = { "bad-elf", N_ ("the file is not a usable ELF file"), FIND_THE_BUILD },
  [CAPSYM_PROBLEM_STRIPPED]
  = { "stripped", N_ ("the file is stripped and no debug file was found"),
      N_ ("install its debug symbols, set DEBUGINFOD_URLS or pass --debug-dir, and bundle again") },
  [CAPSYM_PROBLEM_NO_SYMBOL] = { "no-symbol", N_ ("no symbol covers some of its code") },
  [CAPSYM_PROBLEM_OTHER_VDSO]
  = { "other-vdso", N_ ("the vdso belongs to a kernel that is not running here"),
      N_ ("bundle on the machine that recorded it, before that restarts") },
  [CAPSYM_PROBLEM_NO_FILE] = { "no-file", N_ ("the kernel provides this code, without symbols") },
  [CAPSYM_PROBLEM_UNMAPPED] = { "unmapped", N_ ("no recorded mapping covers these addresses") },
  [CAPSYM_PROBLEM_MAPS_LOST]
  = { "maps-lost", N_ ("records of mappings were lost, so what was at these addresses is not sure"),
      N_ ("record again with a larger --buffer-size") },
  [CAPSYM_PROBLEM_NO_JIT_NAMES]
  = { "no-jit-names", N_ ("no perf map or jitdump describes this generated code"),
      N_ ("let capsym start the program, without --no-runtimes; or, unless that is Node.js, Java "
          "or .NET, have it write a perf map") },
  [CAPSYM_PROBLEM_JIT_REFUSED]
  = { "jit-refused", N_ ("the file that describes this generated code was not used"),
      N_ ("remove or mend that file, and record again") },
  [CAPSYM_PROBLEM_KERNEL_HIDDEN]
  = { "kernel-hidden", N_ ("kallsyms hides every address"),
      N_ ("run as root, set kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1, or pass "
          "--kallsyms a copy that root made") },
  [CAPSYM_PROBLEM_OTHER_KERNEL]
  = { "other-kernel", N_ ("the capture has no kernel symbols, and is not from this boot"),
      N_ ("bundle again with --kallsyms or --vmlinux for the kernel that ran") },
  [CAPSYM_PROBLEM_KERNEL_SKIPPED]
  = { "kernel-skipped", N_ ("kernel names were left out on request"),
      N_ ("bundle again without --user-only") },
  [CAPSYM_PROBLEM_NO_KERNEL_SYMBOL]
  = { "no-kernel-symbol", N_ ("no kernel symbol covers these addresses"),
      N_ ("bundle again with --kallsyms and --modules copied while that code was loaded") },
  [CAPSYM_PROBLEM_NO_GUEST_SYMBOLS]
  = { "no-guest-symbols", N_ ("there are no symbols for this code of the guest"),
      N_ ("bundle again with --guest-kallsyms and --guest-modules") },
  [CAPSYM_PROBLEM_DEBUG_FILE_DIFFERS]
  = { "debug-file-differs",
      N_ ("the file is stripped, and the debug file that was found is of another build"),
      N_ ("bundle again with --debug-dir, naming a folder with the debug file of this build id") },
  [CAPSYM_PROBLEM_DEBUG_FILE_DAMAGED]
  = { "debug-file-damaged", N_ ("the file is stripped, and its debug file is damaged or cut short"),
      N_ ("copy the debug file again, and bundle again") },
  [CAPSYM_PROBLEM_ONLY_DEBUG_FILE]
  = { "only-debug-file", N_ ("its debug file is here, but the file that ran is needed too"),
      N_ ("put that file, which may be stripped, into a --debug-dir folder, and bundle again") },
  [CAPSYM_PROBLEM_PARSER_FAILED]
  = { "parser-failed", N_ ("the file could not be parsed"),
      N_ ("if the machine was short of memory, bundle again with --jobs=1; otherwise the file is "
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
