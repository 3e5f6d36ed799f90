# SPDX-License-Identifier: LGPL-2.1-or-later
# JavaScript compiled by Node.js, described in a jitdump that is deleted as soon as it ends.
#: needs node
#: ran 100+ *hotScript*
build() {
  cat > a.js <<'EOF'
function hotScript() { let x = 0; for (let i = 0; i < 1e6; i++) x = (x * 31 + i) | 0; return x; }
for (const start = process.cpuUsage(); process.cpuUsage(start).user < 200000;) hotScript();
EOF
}
run() { node --perf-prof --no-turbo-inlining a.js; rm jit-*.dump; }
