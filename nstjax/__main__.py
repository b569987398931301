import sys

from nstjax.cli.main import command

sys.exit(command())
