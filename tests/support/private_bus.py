# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a command with a system bus of its own, on which a stand-in for polkit agrees to everything.

Sysprof's profiler asks polkit before it starts. With no sysprofd on the bus it then opens its events itself, with the
rights that it has anyway, and changes no setting of the machine. If there is a file `daemon-kallsyms`, a stand-in for
sysprofd gives it out as /proc/kallsyms, and does nothing else.
"""
import os
import subprocess
import sys
from pathlib import Path

from gi.repository import Gio, GLib

AUTHORITY = """<node><interface name="org.freedesktop.PolicyKit1.Authority"><method name="CheckAuthorization">
<arg type="(sa{sv})"/><arg type="s"/><arg type="a{ss}"/><arg type="u"/><arg type="s"/>
<arg type="(bba{ss})" direction="out"/></method></interface></node>"""
DAEMON = """<node><interface name="org.gnome.Sysprof3.Service"><method name="GetProcFile">
<arg type="ay"/><arg type="ay" direction="out"/></method></interface></node>"""
KALLSYMS = Path("daemon-kallsyms")


def agree(*call):
    call[-1].return_value(GLib.Variant("((bba{ss}))", [(True, False, {})]))


def give_file(*call):
    text = KALLSYMS.read_bytes() if bytes(call[-2][0]) == b"/proc/kallsyms\0" else b""
    call[-1].return_value(GLib.Variant.new_from_bytes(GLib.VariantType("(ay)"), GLib.Bytes(text + b"\0"), True))


def serve(connection, name, path, interface, method):
    connection.register_object(path, Gio.DBusNodeInfo.new_for_xml(interface).interfaces[0], method)
    connection.call_sync("org.freedesktop.DBus", "/", "org.freedesktop.DBus", "RequestName",
                         GLib.Variant("(su)", (name, 0)), None, 0, -1)


def main():
    bus = Gio.TestDBus.new(Gio.TestDBusFlags.NONE)
    bus.up()
    flags = Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT | Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION
    connection = Gio.DBusConnection.new_for_address_sync(bus.get_bus_address(), flags)
    serve(connection, "org.freedesktop.PolicyKit1", "/org/freedesktop/PolicyKit1/Authority", AUTHORITY, agree)
    if KALLSYMS.exists():
        serve(connection, "org.gnome.Sysprof3", "/org/gnome/Sysprof3", DAEMON, give_file)

    command = subprocess.Popen(sys.argv[1:], env=os.environ | {"DBUS_SYSTEM_BUS_ADDRESS": bus.get_bus_address()})
    GLib.timeout_add(20, lambda: True)
    while command.poll() is None:
        GLib.MainContext.default().iteration(True)
    bus.down()
    return command.returncode


sys.exit(main())
