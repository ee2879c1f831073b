"""The embedded store where it may not write, and what it leaves outside its own folder."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from helpers import quick_models

from hgmem import Memory

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
FIXTURES = Path(__file__).parent.parent / "fixtures"


def run(script, *arguments, prefix=(), **environment):
    command = [*prefix, sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.fixture
def unprivileged():
    """What to put before a command so that permissions bind it, even as root."""
    if os.geteuid():
        return ()
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and `setpriv` is not on the PATH")
    return "setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"


def test_a_read_only_store_is_searched_and_is_written_after_chmod(tmp_path, unprivileged):
    with Memory(tmp_path / "m.hgmem", **quick_models()) as memory:
        memory.add("I keep bees.", "ana")
    shutil.copy(FIXTURES / "version-1.hgmem", tmp_path)
    script = """
        import os, sys, hgmem
        os.chdir(sys.argv[1])

        def attempt(work, *arguments, **options):
            try:
                print(work(*arguments, **options))
            except hgmem.StoreError as error:
                print(error)

        for path, closed, opened in ((".", 0o500, 0o700), ("m.hgmem", 0o400, 0o600)):
            os.chmod(path, closed)
            with hgmem.Memory("m.hgmem") as memory:
                print(memory.search("bees", "ana", layers=["message"])[0].text, memory.check())
                attempt(memory.set_owner, "Ana" + path, "ana")
                os.chmod(path, opened)
                memory.set_owner("Ana" + path, "ana")
        os.chmod("version-1.hgmem", 0o400)
        attempt(hgmem.Memory, "version-1.hgmem")
    """
    *lines, old = run(script, tmp_path, prefix=unprivileged)
    assert lines[::2] == ["I keep bees. []"] * 2
    assert all("is read-only. Check the permissions" in line for line in lines[1::2])
    assert "cannot be upgraded" in old


def test_wiping_a_large_store_puts_nothing_in_the_temp_folder(tmp_path):
    """SQLite's scratch files lose their names at once, but making one changes its folder's time."""
    script = """
        import os, sqlite3, sys
        from hgmem.graph import Change, Head, Node, node_id
        from hgmem.stores.sqlite import SqliteStore, file

        def touches_temp(work):
            os.utime(os.environ["TMPDIR"], (0, 0))
            work()
            print(os.stat(os.environ["TMPDIR"]).st_mtime > 0)

        file._PRAGMAS += ("cache_size = 10",)  # so that a small store is a large one
        store = SqliteStore(sys.argv[1])
        nodes = [Node(node_id("Message", "ana", str(n)), "Message", {"text": "secret " * 500}) for n in range(1000)]
        store.write("ana", lambda _: Change(Head(1), nodes))
        touches_temp(store.scrub)
        store.close()
        touches_temp(lambda: sqlite3.connect(sys.argv[1]).executescript("PRAGMA cache_size = 10; VACUUM"))
    """
    (temp := tmp_path / "temp").mkdir()
    assert run(script, tmp_path / "store/m.hgmem", TMPDIR=str(temp), SQLITE_TMPDIR=str(temp)) == ["False", "True"]
    assert os.listdir(tmp_path / "store") == ["m.hgmem"]
