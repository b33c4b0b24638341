"""The start of the `clickmine` command: what must be settled before the libraries are imported."""

import gc
import os

lazy from clickmine.cli import app


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and no matrix here is large
    gc.disable()  # imports leave no garbage
    app.main()


if __name__ == "__main__":
    main()
