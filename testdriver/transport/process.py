"""Child processes, on any system. Nothing that a child starts outlives it.

A command is a list of words, or a line for the system's shell. `join_words` in core/commands.py makes a line that
means the same words on every system.
"""

from testdriver.transport.system import system

ProcessLink = system.ProcessLink
describe_status = system.describe_status
find_program = system.find_program
signal_process = system.signal_process
start_process = system.start_process
stop_process = system.stop_process
was_killed = system.was_killed
