# SPDX-License-Identifier: LGPL-2.1-or-later
# The functions of demo.c, where they lay in the build that the captures here recorded. They have no code.

.macro function name, address, size
.org \address - 0x1000
.globl \name
.type \name, @function
.size \name, \size
\name: .skip \size
.endm

.text
function syscall_plt_stub, 0x1040, 0x10
function _start, 0x1080, 0x22
function demo_leaf, 0x1169, 0x3a
function demo_middle, 0x11a3, 0xb
function demo_outer, 0x11ae, 0xb
function demo_syscalls, 0x11b9, 0x29
function demo_allocate, 0x11e2, 0x4b
function main, 0x122d, 0x33
