"""3D motion, clinical gait measures and identity from calibrated multi-camera video of a walk.

Whatever a command does, one call here does too. `__init__.pyi` lists the names. Each is imported on first use, so that
a script waits only for what it calls.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
