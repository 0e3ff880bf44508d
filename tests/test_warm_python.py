import subprocess
import sys

PROGRAM = """\
import asyncio
import sys


def lose_an_error():
    cycle = [asyncio.new_event_loop().create_future()]
    cycle[0].set_exception(ValueError("nobody awaited this"))
    cycle.append(cycle)


lose_an_error()
sys.exit("it went wrong")
"""


def test_a_program_ends_as_it_does_in_a_fresh_python(tmp_path, python_for_programs):
    program = tmp_path / "pulumi-language-python-exec"
    program.write_text(PROGRAM)
    for python in (sys.executable, python_for_programs):
        done = subprocess.run([python, program], capture_output=True, text=True)
        assert done.returncode == 1
        assert done.stderr.startswith("it went wrong\n")
        assert "nobody awaited this" in done.stderr
