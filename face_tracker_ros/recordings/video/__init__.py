"""Videos, cameras and network streams, read with PyAV."""
