# SPDX-License-Identifier: LGPL-2.1-or-later
"""Records under qemu with the self-contained recorder. Usage: try_kernel.py CAPSYM RECORDERS FOLDER [GUEST…]"""
import shutil
import sys
from pathlib import Path

import debian
import known_program
import replaced_module
import static_recorder
from commands import run, say
from guest import Guest

# Debian's kernels start with a perf_event_paranoid of 3, which lets no ordinary user record.
SCRIPT = """su user -c 'sh /opt/job /opt/plain' >/out/refused 2>&1
echo 2 >/proc/sys/kernel/perf_event_paranoid
for user in root user; do
  echo "recording as $user"
  su $user -c 'sh /opt/job /opt/plain' >/out/$user-plain 2>&1
  su $user -c 'sh /opt/job /opt/framed' >/out/$user-framed 2>&1
done
"""
BUILDS = {"plain": "-fomit-frame-pointer", "framed": "-fno-omit-frame-pointer"}
LOADERS = {"x86_64": "lib64/ld-linux-x86-64.so.2", "aarch64": "lib/ld-linux-aarch64.so.1"}


def check_known_program(guest: Guest, toolchain: static_recorder.Toolchain) -> None:
    for name, flag in BUILDS.items():
        known_program.install(guest.root, name, *toolchain.cc, flag)
    for library in LOADERS[guest.machine], "lib/libc.so.6":
        (guest.root / library).parent.mkdir(exist_ok=True)
        shutil.copy(run(*toolchain.cc, f"-print-file-name={Path(library).name}").strip(), guest.root / library)

    out = guest.run(SCRIPT)
    assert "kernel.perf_event_paranoid" in (out / "refused").read_text(), "the refusal does not name the setting"
    for user in "root", "user":
        for name, flag in BUILDS.items():
            known_program.check(f"Linux {guest.kernel}, {user}, {flag}", (out / f"{user}-{name}").read_text(),
                                with_kernel=user == "root")


def main(capsym: Path, recorders: Path, folder: Path, names: list[str]) -> None:
    release = debian.find_archive()[1]
    guests = {"5.10": ("x86_64", "bullseye"), "arm64": ("aarch64", release), "modules": ("x86_64", release)}
    if not set(names) <= set(guests):
        sys.exit(f"dev: the guests are {', '.join(guests)}")
    for name in names or guests:
        machine, release = guests[name]
        toolchain = static_recorder.Toolchain(recorders, machine)
        recorder = static_recorder.build(toolchain)
        say(f"starting the guest {name} in {folder / name}")
        if name == "modules":
            kernel = replaced_module.find_kernel()
            replaced_module.check(Guest(folder / name, machine, release, recorder, kernel), capsym)
        else:
            check_known_program(Guest(folder / name, machine, release, recorder), toolchain)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
