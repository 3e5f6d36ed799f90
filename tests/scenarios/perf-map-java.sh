# SPDX-License-Identifier: LGPL-2.1-or-later
# A Java virtual machine writes its perf map only as it exits.
#: needs java javac
#: ran 100+ *Hot.hotMethod*
build() {
  cat > Hot.java <<'EOF'
public class Hot {
  static int hotMethod() { int x = 0; for (int i = 0; i < 100000; i++) x = x * 31 + i; return x; }
  static volatile int sink;
  public static void main(String[] args) {
    var threads = java.lang.management.ManagementFactory.getThreadMXBean();
    for (long end = threads.getCurrentThreadCpuTime() + 300000000; threads.getCurrentThreadCpuTime() < end;)
      sink = hotMethod();
  }
}
EOF
  javac Hot.java
}
run() {
  sh -c 'echo /tmp/perf-$$.map >> litter; exec java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit \
    -XX:+PreserveFramePointer -XX:-Inline -Xbatch Hot'
}
