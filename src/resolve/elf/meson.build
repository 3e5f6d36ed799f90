# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-dwarf-folded.c',
  'capsym-dwarf-inlines.c',
  'capsym-dwarf-lines.c',
  'capsym-dwarf-names.c',
  'capsym-dwarf-package.c',
  'capsym-dwarf-reader.c',
  'capsym-dwarf-split.c',
  'capsym-elf-job.c',
  'capsym-elf-module.c',
  'capsym-elf-names.c',
  'capsym-elf-plt.c',
  'capsym-elf-relocations.c',
  'capsym-elf-resolver.c',
  'capsym-elf-symbol-name.c',
  'capsym-elf-symbol-tables.c',
  'capsym-elf-symbols.c',
  'capsym-folded-code.c',
  'capsym-frame-table.c',
  'capsym-go-lines.c',
  'capsym-go.c',
  'capsym-mini-debug-info.c',
  'capsym-variable-names.c',
  'capsym-variable-resolver.c',
)
lib_deps += debuginfod_dep.partial_dependency(compile_args: true, includes: true)
