"""Video files and frame directories, decoded to upright sRGB frames."""
