"""`python -m lsqlab`."""

from lsqlab.cli import main

main()
