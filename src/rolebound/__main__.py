import sys

from rolebound.cli import main

sys.exit(main())
