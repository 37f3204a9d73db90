"""The station. All of its Python API is imported from here; see docs/api.md."""

from node.support.exports import export

__all__, __getattr__ = export(
    __name__,
    {
        "basestation.ect.api": ["reconstruct"],
        "basestation.ect.calibration": ["Calibration"],
        "basestation.ect.rsopnmfdr": ["Weights"],
        "basestation.ect.sensor": ["Sensor"],
        "basestation.ect.sensor_file": ["load_sensor"],
        "basestation.ect.solver": ["Solver", "Tomograms"],
        "basestation.pictures": ["Decoder", "Reconstruction", "Scene"],
        "basestation.pictures.quality": ["psnr"],
        "node.errors": ["PacketError", "SparsefieldError"],
    },
)
