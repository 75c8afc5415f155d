import os
import subprocess

from spin import spin


def test_spin():
    script = 'trap "" TERM; echo $$ >> "$0"; echo ready; exec sleep 600'
    child = subprocess.Popen(["sh", "-c", script, os.environ["PIDS"]], stdout=-1, start_new_session=True)
    assert child.stdout.readline() == b"ready\n"
    spin(3)
    child.kill()
    child.communicate()
