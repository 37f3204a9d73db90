import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from basestation.pictures import Scene
from basestation.pictures.kriging import krige
from basestation.pictures.link import over_link
from basestation.pictures.quality import psnr
from basestation.pictures.scene import MAX_FRAMES
from node.encoder import Encoder
from node.errors import PacketError, SparsefieldError
from node.packet import parse
from node.packets.header import seal
from node.pictures import list_pictures, load_picture
from node.settings import Sensing
from tests.scenes import bed_picture, time_lapse, unrelated

ONE_PACKET = Sensing(bytes=222)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


class Camera:
    """A node, and the station's memory of it."""

    def __init__(self, decoder, pictures=()):
        self.decoder, self.encoder = decoder, Encoder(ONE_PACKET)
        self.frame, self.scene = 0, None
        self.scores = [psnr(picture, self.send(picture)) for picture in pictures]

    def send(self, picture):
        self.packets = self.encoder.encode(picture, self.frame)
        result = self.decoder.decode(self.packets, scene=self.scene)
        self.frame, self.scene = self.frame + 1, result.scene
        return result.picture

    def last_alone(self):
        return self.decoder.decode(self.packets).picture


def still(decoder, picture, **options):
    packets = Encoder(Sensing(size=picture.shape[1::-1], stills=True, **options)).encode(picture)
    return psnr(picture, decoder.decode(packets).picture)


def test_more_bytes_give_a_better_picture(decoder):
    scores = [still(decoder, bed_picture(), bytes=n) for n in (24, 51, 222, 1110, 5000)]
    assert np.diff(scores).min() > 1.5


@pytest.mark.parametrize("size", [(32, 32), (97, 33), (33, 200), (640, 480)])
@pytest.mark.parametrize("packet", [24, 222])
def test_any_size_works_in_any_packet(decoder, size, packet):
    picture = bed_picture(size=size)
    flat = psnr(picture, picture.mean(axis=(0, 1)))
    assert still(decoder, picture, bytes=1000, packet=packet) > flat + 5


@pytest.mark.parametrize("loss", [0, 0.2])
def test_every_subset_of_a_frame_gives_a_picture(decoder, loss):
    picture = bed_picture()
    packets = Encoder(Sensing(bytes=888, expect_loss=loss)).encode(picture)
    flat = psnr(picture, picture.mean(axis=(0, 1)))
    for count in range(1, 5):
        for subset in itertools.combinations(packets, count):
            result = decoder.decode(subset[::-1] + subset)
            assert result.arrived == count / 4
            assert psnr(picture, result.picture) > flat - 0.3


def test_expecting_loss_pays_on_a_lossy_link(decoder):
    pictures = [unrelated(seed % 4) for seed in range(24)]
    plain, guarded = (
        np.mean([got.psnr for got in over_link(decoder, pictures, sensing, 0.2)])
        for sensing in (Sensing(bytes=1110, stills=True, expect_loss=p) for p in (0, 0.2))
    )
    assert guarded > plain + 2


def test_packets_of_two_frames_are_refused(decoder):
    first, second = (Encoder(Sensing()).encode(unrelated(seed)) for seed in (1, 2))
    with pytest.raises(PacketError, match="one frame"):
        decoder.decode([first[0], second[1]])


def test_whatever_parses_also_decodes(decoder):
    """Packets with random plans and a sound check byte, one after another into one scene."""
    rng, scene, decoded = np.random.default_rng(0), None, 0
    sound = [Encoder(Sensing(bytes=n, expect_loss=0.2)).encode(bed_picture())[0] for n in (51, 666)]
    sound += Encoder(Sensing(ratio=400)).encode(bed_picture())
    for _ in range(300):
        bits = np.unpackbits(np.frombuffer(sound[rng.integers(3)][:-1], np.uint8))
        bits[rng.integers(7, 150, rng.integers(1, 5))] ^= 1
        try:
            size = parse(packet := seal(bits)).size
        except PacketError:
            continue
        result = decoder.decode([packet], scene=scene)
        assert result.picture.shape == (*size[::-1], 3)
        scene, decoded = result.scene, decoded + 1
    assert decoded > 50


def test_memory_sharpens_a_still_scene_under_changing_light(decoder):
    scores = Camera(decoder, time_lapse(24)).scores
    assert scores[-1] > scores[0] + 4
    assert min(scores) > scores[0] - 1.5


def test_lost_frames_cost_little(decoder):
    whole, lossy = (
        np.mean([got.psnr for got in over_link(decoder, time_lapse(40), ONE_PACKET, p)][-10:])
        for p in (0, 0.2)
    )
    assert lossy > whole - 1.5


def test_unrelated_frames_come_out_no_worse_as_a_time_lapse(decoder, shared_data):
    paths = list_pictures([shared_data / "pictures/check/seedlings"])[:20]
    pictures = [load_picture(path) for path in paths]
    stills = [got.psnr for got in over_link(decoder, pictures, Sensing(bytes=222, stills=True))]
    assert (np.array(Camera(decoder, pictures).scores) > np.array(stills) - 0.01).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda picture: np.roll(picture, 1, axis=0),
        lambda picture: np.roll(picture, 3, axis=1),
        lambda picture: np.roll(picture, 11, axis=0),
        lambda picture: picture // 12,
        lambda picture: picture[..., ::-1],
        lambda picture: np.asarray(Image.fromarray(picture).filter(ImageFilter.GaussianBlur(2))),
        lambda picture: picture[..., [1, 1, 1]],
        lambda _: unrelated(3),
    ],
    ids=["nudged", "shifted", "moved", "dusk", "other light", "fog", "infrared", "another scene"],
)
def test_after_a_change_the_picture_is_no_worse_than_alone(decoder, change):
    camera = Camera(decoder, time_lapse(16))
    changed = change(bed_picture())
    assert psnr(changed, camera.send(changed)) > psnr(changed, camera.last_alone()) - 0.1


def test_a_removed_plant_leaves_no_ghost(decoder):
    camera = Camera(decoder, time_lapse(20))
    cleared, plot = bed_picture().copy(), np.s_[:32, :32]
    cleared[plot] = bed_picture(seed=9, season=-1)[plot]
    for _ in range(4):
        picture, alone = camera.send(cleared), camera.last_alone()
        assert psnr(cleared, picture) > psnr(cleared, alone)
        assert psnr(cleared[plot], picture[plot]) > psnr(cleared[plot], alone[plot]) - 0.5


@pytest.mark.parametrize("side", [6, 12])
def test_a_small_thing_taken_away_is_gone_at_once(decoder, side):
    pictures, spot = time_lapse(18), np.s_[28 : 28 + side, 26 : 26 + side]
    for picture in pictures[:14]:
        picture[spot] = (40, 200, 40)
    camera = Camera(decoder, pictures[:14])
    for picture in pictures[14:]:
        left = camera.send(picture)[spot][..., 1].mean() - picture[spot][..., 1].mean()
        assert abs(left) < 20  # of about 130


@pytest.mark.parametrize("night", ["black", "noise", "lamp"])
def test_the_day_is_remembered_through_a_long_night(decoder, night):
    camera, rng = Camera(decoder, time_lapse(16)), np.random.default_rng(0)
    for _ in range(MAX_FRAMES + 5):
        dark = rng.integers(0, 1 if night == "black" else 9, (64, 64, 3), np.uint8)
        dark += unrelated(7) // 4 * (night == "lamp")
        assert psnr(dark, camera.send(dark)) > 30
    day = bed_picture()
    assert psnr(day, camera.send(day)) >= psnr(day, camera.last_alone())
    assert psnr(day, camera.send(day)) > Camera(decoder, [day, day]).scores[1] + 1
    assert len(camera.scene.frames) <= MAX_FRAMES


@pytest.mark.parametrize("counter", [0, 254, 77])
def test_a_counter_may_restart_wrap_or_jump(decoder, counter):
    pictures = time_lapse(20)
    camera = Camera(decoder, pictures[:16])
    camera.frame = counter
    assert min(psnr(p, camera.send(p)) for p in pictures[16:]) > camera.scores[0] + 2


def test_a_saved_scene_gives_the_same_next_picture(decoder):
    camera = Camera(decoder, time_lapse(6))
    packets, saved = camera.encoder.encode(bed_picture(), 6), camera.scene.to_bytes()
    kept, restored = (
        decoder.decode(packets, scene=s) for s in (camera.scene, Scene.from_bytes(saved))
    )
    assert (kept.picture == restored.picture).all()
    assert Scene.from_bytes(Scene((64, 48)).to_bytes()) == Scene((64, 48))
    with pytest.raises(SparsefieldError, match="saved scene"):
        Scene.from_bytes(saved[:100])


def test_a_scene_of_another_size_is_dropped(decoder):
    scene, picture = Camera(decoder, time_lapse(3)).scene, bed_picture(size=(48, 32))
    packets = Encoder(Sensing(bytes=222, size=(48, 32))).encode(picture)
    assert (decoder.decode(packets, scene=scene).picture == decoder.decode(packets).picture).all()


@given(st.integers(2, 12), st.integers(0, 2**32).map(np.random.default_rng))
def test_kriging_is_gaussian_conditioning_on_the_first_six_frames_that_measured(frames, rng):
    roots, lengths = rng.normal(size=(2, frames, frames)), np.array([3, 2])
    covariances, values = roots @ roots.mT, rng.normal(size=(frames, 5))
    noise = rng.uniform(0.1, 1, values.shape) * (rng.random(values.shape) < 0.7)
    orders = np.array([rng.permutation(frames - 1) for _ in lengths])
    got, weights = krige(covariances, orders, lengths, values, noise), np.zeros((2, frames))
    for column, group in enumerate([0, 0, 0, 1, 1]):
        covariance, doubt = covariances[group], noise[:, column]

        def gains(used, covariance=covariance, doubt=doubt):
            noisy = covariance[np.ix_(used, used)] + np.diag(doubt[used])
            return np.linalg.solve(noisy, covariance[-1, used])

        last = [frames - 1] if doubt[-1] else []
        earlier = [frame for frame in orders[group] if doubt[frame]][: 6 - len(last)]
        used = earlier + last
        assert np.isclose(got.expected[column], gains(earlier) @ values[earlier, column])
        assert np.isclose(got.estimate[column], gains(used) @ values[used, column])
        left = covariance[-1, -1] - gains(used) @ covariance[-1, used]
        assert np.isclose(got.variance[column], left)
        weights[group, used] += gains(used)
    assert np.allclose(got.weights, weights)
