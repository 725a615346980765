"""The kernels' arguments: a module for each file of src/kernels/.

Each named tuple mirrors the struct of the same name, which says what the fields mean. A field is a
whole number, an array (passed by address), ``None`` (null) or a tuple of these.
"""

import numpy as np
from numpy.typing import NDArray

U8 = NDArray[np.uint8]
U32 = NDArray[np.uint32]
U64 = NDArray[np.uint64]
