"""A node's side of its station's orders, with no link."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from node.errands.desk import Desk
from node.errors import PacketError
from node.protocol.orders import Change, CloseUp, Instruction, Order
from node.protocol.radio_tags import EPOCHS
from node.protocol.replies import Photograph, Piece, Result, Standing, join_shards, shard_of
from tests.capturing import capture, configure

EPOCH = 7


class Node:
    """Each is a new start of one node, with `camera` as its table."""

    def __init__(self, tmp_path, camera=""):
        (state := tmp_path / "state").mkdir(exist_ok=True)
        self.control = configure(state, "--rpicam", camera=camera).make_control(False)
        self.desk = Desk(state, EPOCH, self.control)

    def instruction(self, task):
        return Instruction(EPOCH, self.desk.standing(False).serial, {}, Order.of(1, task))

    def do(self, task):
        assert self.desk.take(self.instruction(task)) and self.desk.work()
        return Result.from_bytes(self.desk.next_piece(self.desk.errands[0], 10**6).shard)


def test_changes_outlast_a_restart_until_the_file_changes_that_key(tmp_path):
    values = {"camera.every": 300, "camera.sensing.bytes": 111, "camera.regions.a.b": [0, 0, 1, 1]}
    assert Node(tmp_path, "every = 60\nsensing.ratio = 20").do(Change(values)).is_done
    settings = Node(tmp_path, "every = 60\nsensing.ratio = 20\ntries = 2").control.settings
    assert (settings.every, settings.sensing.bytes, [*settings.regions]) == (300, 111, ["a.b"])
    assert Node(tmp_path, "every = 90").control.settings.every == 90
    settings = Node(tmp_path, "every = 60").control.settings
    assert (settings.every, settings.sensing.bytes) == (60, 111)


@pytest.mark.parametrize(
    "values",
    [
        {"camera.command": "reboot"},
        {"camera.originals.path": "/"},
        {"camera.regions.left": "/etc/mask.png"},
        {"camera.regions.left": {"mask": ""}},
        {"camera.crop": [0, 0, 1, 1]},
        {"camera.sensing.bytes": 30},  # too few for the change frames that its file asks for
        {"camera.every": 1e7},
    ],
)
def test_the_node_itself_refuses_a_change_and_applies_none_of_it(tmp_path, values):
    node = Node(tmp_path, "crop = [0, 0, 0.5, 1]\nsensing.changes = true")
    assert not node.do(Change({"camera.hours": "06:00-18:00"} | values)).is_done
    assert node.control.settings == node.control.own


def test_a_repeated_or_stale_order_or_one_for_another_node_does_nothing(tmp_path):
    node = Node(tmp_path)
    first = node.instruction(Change({"camera.every": 10}))
    assert not node.desk.take(first._replace(epoch=EPOCH + 1))
    node.do(first.order.task)
    node.do(Change({"camera.every": 20}))
    node = Node(tmp_path)
    assert not node.desk.take(first) and not node.desk.work()
    assert node.control.settings.every == 20


def test_its_owner_can_turn_it_all_off(tmp_path):
    Node(tmp_path).do(Change({"camera.every": 10}))
    node = Node(tmp_path, "remote = false")
    node.desk.take(node.instruction(Change({"camera.every": 20})))
    standing = node.desk.standing(True)
    assert standing.is_off and not (standing.settings or standing.labels or node.desk.work())
    assert node.control.settings.every is None


def test_a_close_up_keeps_to_todays_crop_and_has_no_metadata(tmp_path):
    pixels, exif = np.zeros((90, 160, 3), np.uint8), Image.Exif()
    pixels[:, 80:], exif[0x010F] = 255, "where the farm is"
    Image.fromarray(pixels).save(photo := tmp_path / "photo.png", exif=exif)
    (frame,) = capture(tmp_path / "state", "--camera", photo).frames
    node = Node(tmp_path, "crop = [0, 0, 0.5, 1]")
    wish = CloseUp(frame.epoch % EPOCHS, 0, (0, 0, 1, 1), 1.0, 500)
    got = Photograph.from_bytes(node.do(wish).body)
    image = Image.open(io.BytesIO(got.avif))
    assert image.size == (45, 90) and np.max(image) < 5 and b"farm" not in got.avif
    assert b"outside the crop" in node.do(wish._replace(box=(0.6, 0, 0.2, 1))).body


@given(st.binary(max_size=600), st.integers(1, 20), st.randoms())
def test_any_pieces_give_a_result_back(body, needed, random):
    data = Result(True, body).to_bytes()
    shards = {n: shard_of(data, needed, n) for n in random.sample(range(256), needed)}
    assert Result.from_bytes(join_shards(shards, needed)) == (True, body)


@given(st.binary(max_size=40), st.sampled_from([Instruction, Standing, Piece, Photograph]))
def test_any_bytes_are_read_or_refused(data, message):
    try:
        assert isinstance(message.from_bytes(data), message)
    except PacketError as error:
        assert "it is not" in str(error)
