"""Where a node's frames come from: one module for each kind of frame."""

from node.sources import camera, capacitance

SOURCES = (camera.SOURCE, capacitance.SOURCE)
