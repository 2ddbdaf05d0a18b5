"""The command line, with every new set of verdicts slowed as a large file's would be."""

import time

from refusal_core.cli.main import main
from refusal_core.dashboard import reading

SECONDS = 1.5

if __name__ == "__main__":
    at_once = reading.with_verdicts

    def slowly(*arguments):
        time.sleep(SECONDS)
        return at_once(*arguments)

    reading.with_verdicts = slowly
    main()
