"""Pictures from shaped packets."""

from collections.abc import Sequence, Set
from typing import cast

import numpy as np

from basestation.pictures.frame_decoder import Rebuilt, in_order
from basestation.pictures.generator_guess import drawn_like
from basestation.pictures.latent_search import Engine
from basestation.pictures.model import Model
from basestation.pictures.observation import Observation
from basestation.pictures.quality import Estimate, to_signed
from basestation.pictures.recall import Posterior
from basestation.pictures.scene import Scene
from basestation.pictures.shaped_inputs import LinearEstimate, linear_estimate, transforms
from node.packet import Packet
from node.packets.shaped_plan import ShapedPlan
from node.sensing.bands import bands_for

_WORTH_REMEMBERING = 0.8  # of the error expected alone: a gain of 1.9 dB


def observe(packets: Sequence[Packet], scene: Scene) -> tuple[LinearEstimate, Scene]:
    """A frame's linear estimate, and the scene after it."""
    first, present = packets[0], Observation.read(packets)
    posterior, after = scene.observe(present)
    estimate = _estimate(first, posterior)
    if estimate.remembered and _plan(first).schedule == 0:
        # The node saw a change. What little memory may then add, it costs the refiner again.
        alone = _estimate(first, scene.without_memory(present))
        if estimate.error > _WORTH_REMEMBERING * alone.error:
            return alone, after
    return estimate, after


class ShapedDecoder:
    """The linear estimate from a frame and the scene's memory, then the refiner."""

    def __init__(self, model: Model, engine: Engine) -> None:
        self._model, self._engine = model, engine

    def decode(self, sent: Set[bytes], method: str, scene: Scene | None) -> Rebuilt:
        packets = in_order(sent)
        estimate, scene = self._estimate(packets, method, scene)
        return Rebuilt.of(packets, estimate, method, scene)

    def _estimate(
        self, packets: Sequence[Packet], method: str, scene: Scene | None
    ) -> tuple[Estimate, Scene]:
        size = packets[0].size
        if scene is None or scene.size != size:
            scene = Scene(size)
        estimate, scene = observe(packets, scene)
        linear = Estimate(estimate.picture, estimate.error)
        if method == "engecs":
            return linear.replaced_by(drawn_like(self._engine, estimate.picture)), scene
        return linear.refined_to(self.refine(estimate)), scene

    def refine(self, estimate: LinearEstimate) -> np.ndarray:
        height, width, _ = estimate.picture.shape
        error = self._model.run("shaped_refiner", estimate.inputs | transforms((width, height)))
        return estimate.picture + estimate.error * error[0, :height, :width]


def _plan(packet: Packet) -> ShapedPlan:
    return cast(ShapedPlan, packet.plan)


def _estimate(packet: Packet, posterior: Posterior) -> LinearEstimate:
    plan = _plan(packet)
    mean_colour = to_signed(plan.mean_colour)
    return linear_estimate(posterior, bands_for(packet.size), plan.axes, mean_colour)
