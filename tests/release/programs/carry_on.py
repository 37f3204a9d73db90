"""Go on with a time-lapse, from the scene and encoder state in a folder if it has them."""

import json
import sys
from pathlib import Path

from basestation.pictures import Decoder, Scene
from basestation.pictures.quality import psnr
from node.encoder import Encoder
from node.pictures import load_picture
from node.settings import Sensing

photos, first, last = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
state_file, scene_file = Path("encoder"), Path("scene")
encoder = Encoder(Sensing(bytes=222), state_file.read_bytes() if first else b"")
scene = Scene.from_bytes(scene_file.read_bytes()) if first else None
decoder, scores = Decoder(), []
for frame, path in list(enumerate(sorted(photos.iterdir())))[first:last]:
    picture = load_picture(path, size=(64, 64))
    packets = encoder.encode(picture, frame)
    result = decoder.decode(packets, scene=scene)
    scene = result.scene
    is_as_if_new = packets == Encoder(Sensing(bytes=222)).encode(picture, frame)
    scores.append({"psnr": float(psnr(picture, result.picture)), "as_if_new": is_as_if_new})
state_file.write_bytes(encoder.state())
scene_file.write_bytes(scene.to_bytes())
print(json.dumps(scores))
