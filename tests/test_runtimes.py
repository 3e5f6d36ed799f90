# SPDX-License-Identifier: LGPL-2.1-or-later
"""Node.js, the JVM, .NET and Python as PATH has them. `./dev runtimes` runs this with other versions."""
import contextlib
import glob
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import machine
from support.tools import CAPSYM, build, capsym, capsym_for_nobody, folded, run, stock_names, wait_until

SCRIPT = """function hot(n) {
  let s = 0
  for (let i = 0; i < n; i++) s = (s + i * 3) % 1000003
  return s
}
function outer() { return hot(3e6) }
const burn = ms => { for (const start = process.cpuUsage(); process.cpuUsage(start).user < ms * 1000;) outer() }
burn(150)
console.log(process.pid)
if (process.argv[2] == 'forever') burn(1e9)
if (process.argv[2] == 'worker') new (require('worker_threads').Worker)('', {eval: true})
if (process.argv[2] == 'crash') process.kill(process.pid, 'SIGKILL')
"""

SERVICE = """public class Service {
  static long sum;
  static long inner(long x) {
    for (int i = 0; i < 30; i++) x = (x * 31 + i) % 1000003;
    return x;
  }
  static void work() { for (int i = 0; i < 300; i++) sum = inner(sum); }
  static void outer() { work(); }
  static long now() { return java.lang.management.ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime(); }
  static void burn(long ms) { for (long end = now() + ms * 1000000; now() < end;) for (int i = 0; i < 9; i++) outer(); }
  public static void main(String[] args) throws Exception {
    burn(400);
    System.out.println(new java.io.File("/proc/self").getCanonicalFile().getName());
    if (args.length > 0) burn(100000);
  }
}
"""

# Loads and drops a class many times, in two phases, in a code cache so small that addresses are used again.
RELOADER = """import java.net.*;
public class Reloader {
  public static class Alpha implements Runnable {
    long s; public void run() { for (int i = 0; i < 400000; i++) s = (s + i) % 1000003; } }
  public static class Beta implements Runnable {
    long s; public void run() { for (int i = 0; i < 400000; i++) s = (s + i) % 1000003; } }
  static void once(String name) throws Exception {
    URLClassLoader loader = new URLClassLoader(new URL[] { new java.io.File("./").toURI().toURL() }, null);
    Runnable work = (Runnable) loader.loadClass("Reloader$" + name).getConstructor().newInstance();
    for (int i = 0; i < 24; i++) work.run();
  }
  static void first() throws Exception { for (int i = 0; i < 12; i++) { once("Alpha"); System.gc(); Thread.sleep(9); } }
  static void second() throws Exception { for (int i = 0; i < 12; i++) { once("Beta"); System.gc(); Thread.sleep(9); } }
  public static void main(String[] args) throws Exception {
    Thread a = new Thread(() -> { try { first(); } catch (Exception e) { e.printStackTrace(); } }, "first");
    Thread b = new Thread(() -> { try { second(); } catch (Exception e) { e.printStackTrace(); } }, "second");
    a.start(); a.join(); b.start(); b.join();
  }
}
"""

CART = """namespace Shop { class Cart {
  static long Crunch(long s) { for (int i = 0; i < 3000000; i++) s = (s + i) % 1000003; return s; }
  static void Main(string[] args) {
    for (int i = 0; i < 20; i++) Crunch(i);
    System.Console.WriteLine(System.Environment.ProcessId);
    while (args.Length > 0) Crunch(1);
  } } }
"""


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    machine.need("perf_event")
    for variable in ("NODE_OPTIONS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def script():
    machine.need("node")
    Path("app.js").write_text(SCRIPT)


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    machine.need("java", "javac")
    folder = tmp_path_factory.mktemp("classes")
    (folder / "Service.java").write_text(SERVICE)
    (folder / "Reloader.java").write_text(RELOADER)
    run("javac", "Service.java", "Reloader.java", cwd=folder)
    return folder


@pytest.fixture
def service(classes):
    for path in classes.glob("*.class"):
        shutil.copy(path, ".")


def count(stacks, pattern):
    return sum(n for stack, n in stacks.items() if re.search(pattern, stack))


def litter(pid):
    patterns = [f"/tmp/perf*-{pid}.map", f"/tmp/jit-{pid}.dump", f"/tmp/.java_pid{pid}", f"/tmp/.attach_pid{pid}",
                f"/tmp/capsym-*-{pid}-*", "**/jit-*.dump", "**/isolate-*"]
    return sorted(path for pattern in patterns for path in glob.glob(pattern, recursive=True))


def attach(process, *options, recorder=(CAPSYM,)):
    """Records until generated code has been sampled enough, however busy the machine is. Returns capsym's messages."""
    for seconds in (0.3, 2, 10):
        messages = run(*recorder, "record", "-f", *options, "-p", process.pid, "--duration", seconds, "c").stderr
        if count(folded("c"), r"(hot|outer|burn|Service\.\w+|Crunch|\(unknown\)|doublemapper\S+)$") > 50:
            break
    assert process.poll() is None
    return messages


@pytest.mark.parametrize("ending", ["exit", "worker", "crash"])
def test_node_under_a_shell_is_named_and_leaves_nothing(script, ending):
    os.mkdir("below")
    pid = int(capsym("record", "c", "--", "sh", "-c", f"cd below; node ../app.js {ending}; true").stdout)
    assert count(folded("c"), r"\(anonymous app.js:1(:1)?\);(burn;)?(outer;)?hot$") > 30
    assert litter(pid) == []
    if ending == "exit":
        assert re.search(r" app.js:3 +hot\n", capsym("report", "--by=line", "c").stdout)
        assert any("hot" in names for _, names in stock_names("c"))


def test_node_keeps_its_names_after_ctrl_c(script):
    recorder = subprocess.Popen([CAPSYM, "record", "c", "--", "node", "app.js", "forever"], stdout=subprocess.PIPE,
                                start_new_session=True)
    pid = int(recorder.stdout.readline())
    os.killpg(recorder.pid, signal.SIGINT)
    recorder.communicate()
    assert count(folded("c"), ";hot$") > 30 and litter(pid) == []


@pytest.mark.parametrize("command", [["node", "../app.js"], ["sh", "-c", "node ../app.js"]], ids=["itself", "shell"])
def test_node_in_a_read_only_folder_is_named_and_prints_only_its_own_output(script, folder, command):
    machine.need("perf_event", "node", as_nobody=True)
    recorder = capsym_for_nobody(folder)
    os.mkdir("read-only")
    pid = int(run(*recorder, "record", "../c", "--", *command, cwd="read-only",
                  env=os.environ | {"TMPDIR": folder}).stdout)
    assert count(folded("c"), ";hot$") > 30 and litter(pid) == [] and glob.glob("capsym-*") == []


@pytest.mark.parametrize("command", [
    "node --perf-basic-prof app.js", 'NODE_OPTIONS="$NODE_OPTIONS --perf_basic_prof" node app.js'])
def test_the_perf_map_that_the_user_asked_node_for_stays(script, command):
    pid = int(capsym("record", "c", "--", "sh", "-c", command).stdout)
    left = litter(pid)
    Path(f"/tmp/perf-{pid}.map").unlink()
    assert not any("jit-" in path for path in left)


def test_the_users_variables_come_last_and_no_runtimes_sets_none():
    own = {"NODE_OPTIONS": "--max-old-space-size=99", "JAVA_TOOL_OPTIONS": "-XX:-PreserveFramePointer",
           "DOTNET_PerfMapEnabled": "0", "PATH": "/usr/bin:/bin"}

    def get(*options):
        lines = capsym("record", "-f", "--no-marks", *options, "c", "--", "env", env=own).stdout.splitlines()
        return dict(line.split("=", 1) for line in lines)
    assert get("--no-runtimes") == get("--no-decode") == own
    seen = get()
    assert seen["DOTNET_PerfMapEnabled"] == "0"
    for name in ("NODE_OPTIONS", "JAVA_TOOL_OPTIONS"):
        assert seen[name].endswith(" " + own[name])


@pytest.mark.parametrize("program, file, text, variable", [
    ("node", "include/node/node_version.h", "#define NODE_MAJOR_VERSION 10\n", "NODE_OPTIONS"),
    ("java", "release", 'JAVA_VERSION="1.8.0_45"\n', "JAVA_TOOL_OPTIONS"),
])
def test_a_version_that_would_refuse_the_options_gets_none(folder, program, file, text, variable):
    for path in (Path("old/bin", program), Path("old", file)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
    assert variable not in capsym("record", "c", "--", "env", env={"PATH": f"{folder}/old/bin:/usr/bin:/bin"}).stdout


def test_attaching_to_node_says_how_to_restart_it_and_that_works(script, start, monkeypatch):
    monkeypatch.setenv("NODE_OPTIONS", re.search("NODE_OPTIONS='(.*)'", attach(start("node", "app.js", "forever")))[1])
    node = start("node", "app.js", "forever")
    try:
        assert "restart" not in attach(node)
    finally:
        Path(f"/tmp/perf-{node.pid}.map").unlink()
    assert count(folded("c"), ";(hot|outer|burn)$") > 30


def test_a_jvm_that_a_user_starts_has_callers_inlined_methods_and_lines(service, folder):
    recorder = capsym_for_nobody(folder) if os.geteuid() == 0 else [CAPSYM]
    pid = int(run(*recorder, "record", "c", "--", "sh", "-c", "java Service; true").stdout)
    stacks = folded("c", "--inlines")
    assert count(stacks, r"JavaMain;.*;(Service.outer|\(interpreted Java method\));Service.work;Service.inner$") > 100
    assert count(stacks, "Service.inner$") > 5 * count(stacks, "Service.work$")
    assert re.search(r" Service.java:4 +Service.inner\n", capsym("report", "--inlines", "--by=line", "c").stdout)
    assert any({"Service.work", "Service.outer", "Service.inner"} & set(names) for _, names in stock_names("c"))
    assert litter(pid) == []


def test_code_that_the_jvm_replaces_is_named_rightly(service):
    capsym("record", "c", "--", "java", "-XX:ReservedCodeCacheSize=3m", "-XX:TieredStopAtLevel=1", "-Xbatch",
           "Reloader")
    for thread, ran, other in [("first", "Alpha", "Beta"), ("second", "Beta", "Alpha")]:
        stacks = folded("c", "--no-kernel", "--comm", thread)
        assert count(stacks, f"{ran}.run$") > 30 and count(stacks, f"{other}.run") == 0


def test_a_running_jvm_without_frame_pointers_gets_names_and_no_wrong_callers(service, start):
    java = start("java", "Service", "forever")
    for _ in range(2):
        assert "-XX:+PreserveFramePointer" in attach(java)
        stacks = folded("c")
        assert count(stacks, r"\(cut\);Service\.\w+$") == count(stacks, r"Service\.\w+$") > 30
    assert litter(java.pid) == [f"/tmp/.java_pid{java.pid}"]
    assert len(set(re.findall(r"/tmp/capsym-\S+", Path(f"/proc/{java.pid}/maps").read_text()))) == 1

    attach(java, "--no-runtimes")
    assert count(folded("c"), r"\(unknown\);\(unknown\)") == 0
    java.terminate()
    assert java.stdout.read() == ""


@pytest.mark.parametrize("options", [[], ["-Xrs"]])
def test_a_jvm_that_forbids_attaching_gets_no_signal(service, start, options):
    Path("options").write_text("-XX:+DisableAttachMechanism")
    takes_files = run("java", "@options", "-version", status=None).returncode == 0
    java = start("java", "@options" if takes_files else "-XX:+DisableAttachMechanism", *options, "Service", "forever")
    assert "attaching is disabled" in attach(java)
    java.terminate()
    assert java.stdout.read() == ""


def test_a_program_that_only_has_a_library_called_libjvm_gets_no_signal():
    build("libjvm.so", "int nothing;", "-shared")
    program = build("prog", "#include <signal.h>\nint main(void) { signal(SIGQUIT, _exit); usleep(300000); }",
                    "-Wl,--no-as-needed", "./libjvm.so")
    capsym("record", "c", "--", "env", "-u", "JAVA_TOOL_OPTIONS", program)


@pytest.mark.parametrize("mount_options", ["exec", "noexec"])
def test_a_jvm_in_a_container_is_named_even_if_it_cannot_load_the_agent(service, mount_options):
    machine.need("namespaces")
    home = Path(shutil.which("java")).resolve()
    if home.is_relative_to("/tmp"):
        pytest.skip("needs a JVM outside /tmp")
    messages = capsym("record", "c", "--", "unshare", "-rmpf", "--mount-proc", "sh", "-ec",
                      f"mount --bind . /mnt; cd /mnt; mount -t tmpfs -o {mount_options} none /tmp; java Service; "
                      "ls -A /tmp >left").stderr
    assert ("did not load capsym’s agent" in messages) == (mount_options == "noexec")
    if "Cannot get method names" in messages and run("java", "-XX:+UnlockDiagnosticVMOptions", "-XX:-DumpPerfMapAtExit",
                                                     "-version", status=None).returncode != 0:
        pytest.skip("needs Java 17 for perf maps")
    assert count(folded("c"), r"Service\.\w+$") > 30
    assert [name for name in Path("left").read_text().split() if not name.startswith("hsperfdata")] == []


def test_a_jvm_that_outlives_the_recording_goes_on_and_its_agent_stops(service):
    pid = int(capsym("record", "c", "--", "sh", "-c",
                     "java Service forever >out 2>&1 & until grep -qx $! out; do sleep 0.1; done; echo $!").stdout)
    try:
        def has_dump():
            # Printing the threads makes the JVM compile something.
            run("jcmd", pid, "Thread.print")
            return "capsym-jit" in run("ls", "-l", f"/proc/{pid}/fd", status=None).stdout
        wait_until(lambda: not has_dump())
        assert count(folded("c"), r"Service\.\w+$") > 30
    finally:
        os.kill(pid, signal.SIGTERM)


@pytest.fixture
def cart(monkeypatch):
    if not shutil.which("dotnet"):
        pytest.skip("needs .NET, which Debian lacks")
    monkeypatch.setenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
    home = Path(shutil.which("dotnet")).resolve().parent
    framework = max(home.glob("shared/Microsoft.NETCore.App/*"))
    Path("Cart.cs").write_text(CART)
    Path("Cart.runtimeconfig.json").write_text(json.dumps(
        {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": framework.name}}}))
    run("dotnet", max(home.glob("sdk/*/Roslyn/bincore/csc.dll")), "-out:Cart.exe", "Cart.cs",
        *(f"-r:{framework}/System.{name}.dll" for name in ("Private.CoreLib", "Runtime", "Console")))


def test_dotnet_is_named_and_leaves_nothing(cart):
    pid = int(capsym("record", "c", "--", "dotnet", "Cart.exe").stdout)
    assert count(folded("c"), ";Shop.Cart.Main;(Shop.Cart.Crunch;)?Shop.Cart.Crunch$") > 30 and litter(pid) == []


def test_attaching_to_dotnet_says_how_to_restart_it_and_that_works(cart, start, monkeypatch):
    monkeypatch.setenv("DOTNET_EnableDiagnostics_IPC", "0")
    monkeypatch.setenv("DOTNET_EnableDiagnostics_Debugger", "0")
    for name, value in re.findall(r"(DOTNET_\w+)=(\w+)", attach(start("dotnet", "Cart.exe", "forever"))):
        monkeypatch.setenv(name, value)
    dotnet = start("dotnet", "Cart.exe", "forever")
    try:
        assert "restart" not in attach(dotnet)
    finally:
        with contextlib.suppress(FileNotFoundError):
            Path(f"/tmp/jit-{dotnet.pid}.dump").unlink()
    assert count(folded("c"), ";Shop.Cart.Crunch$") > 30


@pytest.mark.parametrize("option, version", [("perf", 12), ("perf_jit", 13)])
def test_stacks_go_through_the_trampolines_of_python(option, version):
    machine.need("python3")
    if int(run("python3", "-c", "import sys; print(sys.version_info.minor)").stdout) < version:
        pytest.skip(f"needs Python 3.{version}")
    Path("job.py").write_text("import os, time\ndef inner(): sum(range(9999))\ndef outer():\n"
                              "    while time.process_time() < 0.4: inner()\nouter()\nprint(os.getpid())")
    pid = int(capsym("record", "c", "--", "python3", "-X", option, "job.py").stdout)
    for path in litter(pid):
        os.unlink(path)
    stacks = folded("c")
    assert count(stacks, ";_start;.*;<module>;.*;outer;.*;inner;") == count(stacks, ";inner;") > 100
