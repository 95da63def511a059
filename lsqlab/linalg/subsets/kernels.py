"""The branch and bound, compiled."""

from numba.extending import register_jitable

from lsqlab.linalg.subsets import branching
from lsqlab.machine.compiled import kernel

for _step in branching.STEPS:
    # The steps make no arrays, and counting references to the tree's would take most of their time.
    register_jitable(error_model="numpy", _nrt=False, forceinline=True)(_step)

_SIGNATURE = "void(f8[:, :, ::1], i8[::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[:, ::1], i8[:, ::1])"
search = kernel(_SIGNATURE)(branching.search)
