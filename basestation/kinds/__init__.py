"""The kinds of frame, each with its own settings, tables and solver."""

from basestation.kinds import capacitance, pictures

KINDS = {kind.code: kind for kind in (pictures.KIND, capacitance.KIND)}
