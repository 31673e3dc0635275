import sys

from cascadelib.cli import main

sys.exit(main())
