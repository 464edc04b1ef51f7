"""The largest inputs that are accepted. Each lies well above what labs record."""

MAX_CAMERAS = 128
MAX_PICTURE_SIDE = 16_384  # pixels
MAX_FRAMES = 2_000_000
MAX_POINT_FRAMES = 20 * MAX_FRAMES  # markers or bones times frames, in a text file
MAX_BONES = 1_000
MAX_FRAME_RATE = 5_000  # Hz
MAX_VOXELS_PER_FRAME = 50_000_000  # occupied ones
VOXEL_SIZES = (0.004, 0.25)  # metres, smallest and largest
USUAL_VOXEL_SIZE = 0.02  # metres, of a hull that is saved or exported
MAX_GRID_SIDE = 10_000  # voxels, in a binvox or NumPy frame
MAX_GRID_CELLS = 1_100_000_000
MAX_VOXEL_RUNS = 500_000_000  # in one file
MAX_CALIBRATION_BYTES = 4_000_000
MAX_CALIBRATION_DEPTH = 16  # levels of XML or YAML
MAX_TABLE_BYTES = 1_000_000_000
