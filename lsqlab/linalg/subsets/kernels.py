"""The branch and bound, compiled."""

from numba.extending import register_jitable

from lsqlab.linalg.subsets import branching
from lsqlab.machine.compiled import kernel

for _step in branching.STEPS:
    # Inlined, the steps need not count references to the many arrays that they share.
    register_jitable(error_model="numpy", forceinline=True)(_step)

_SIGNATURE = "void(f8[:, :, ::1], i8[::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[:, ::1], i8[:, ::1])"
search = kernel(_SIGNATURE)(branching.search)
