"""How work meets the machine: threads, BLAS, memory and compiled code. None of it changes a result."""
