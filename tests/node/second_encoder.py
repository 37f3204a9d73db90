"""A 64×64 encoder that follows docs/protocol.md and shares no code with the node.

Bits are strings of 0 and 1, and pictures are lists of rows of pixels.
"""

import math
import struct
import zlib
from functools import cache, reduce
from statistics import NormalDist

T = [round(4096 * NormalDist().inv_cdf((j + 0.5) / 4096)) for j in range(4096)]
SPREAD = [None, 1.05, 1.23, 1.33, 1.41, 1.47, 1.52, 1.55, 1.57]
SCHEDULES = [
    [(32, 1, 0), (32, 2, 5), (32, 3, 10), (32, 4, 16)],
    [(4, 2, 0), (8, 2, 5), (16, 2, 10), (16, 3, 15), (32, 3, 17)],
    [(2, 2, 0), (4, 2, 5), (8, 2, 10), (8, 3, 14), (16, 3, 18), (32, 3, 24)],
    [(2, 2, 0), (2, 3, 5), (4, 3, 8), (8, 3, 14), (16, 3, 20), (16, 4, 25), (32, 4, 28)],
]


def u(value, bits):
    return f"{value:0{bits}b}" if bits else ""


def g(value, order):
    shifted = f"{value + 2**order:b}"
    return "0" * (len(shifted) - order - 1) + shifted


def s(value, order):
    return g(2 * value if value >= 0 else -2 * value - 1, order)


def header(kind, counter, count, index):
    position = g(count - 1, 0) + u(index, (count - 1).bit_length())
    return u(1, 3) + u(kind, 1) + u(0, 3) + u(counter, 8) + position


def bits_of(data):
    return "".join(u(byte, 8) for byte in data)


def crc16(bits):
    crc = 0xFFFF
    for bit in bits:
        crc = (crc << 1 & 0xFFFF) ^ (0x1021 if crc >> 15 != int(bit) else 0)
    return crc


def finish(bits):
    bits += "0" * (-len(bits) % 8)
    return int(bits + u(crc16(bits) >> 8, 8), 2).to_bytes(len(bits) // 8 + 1)


def word(seed, i):
    z = (seed + (i + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def sign(seed, i):
    return -1 if word(seed, i // 64) >> i % 64 & 1 else 1


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def quantise(stream):
    """(value, bits) pairs -> bits."""
    written = ""
    for first in range(0, len(stream), 64):
        paths = {0: (0, "")}
        for value, bits in stream[first : first + 64]:
            width, longer = 4096 >> bits + 1, {}
            for before, (error, codes) in paths.items():
                for code in range(2**bits):
                    r = (2 * before + code % 2) % 16
                    level = 4 * (code // 2) + 2 * ((r ^ r >> 1 ^ r >> 3) & 1) + (r >> 2 & 1)
                    miss = SPREAD[bits] * T[width * level + width // 2] / 4096 - value
                    path = error + miss**2, codes + u(code, bits)
                    longer[r % 8] = min(longer.get(r % 8, path), path)
            paths = longer
        written += min(paths.values())[1]
    return written


def channel_means(picture):
    return [sum(pixel[c] for row in picture for pixel in row) / 4096 for c in range(3)]


def dense(picture, counter, seed, m, parts):
    means = [round(mean) for mean in channel_means(picture)]
    x = [pixel[c] - means[c] for row in picture for pixel in row for c in range(3)]
    y = []
    for i in range(m):
        words = [word(seed, 3072 * i + k) for k in range(3072)]
        y.append(dot([T[(w >> 16 * k & 0xFFFF) >> 4] for w in words for k in range(4)], x) / 4096)
    gain = round(4 * math.log2(dot(y, y) / m))
    plan = g(seed, 0) + u(m, 13) + u(5, 3) + "".join(u(mean, 8) for mean in means) + u(gain, 7)
    stream = [(value / 2 ** (gain / 8), 6) for value in y]
    runs = [stream[p * m // parts : (p + 1) * m // parts] for p in range(parts)]
    return [finish(header(0, counter, parts, p) + plan + quantise(runs[p])) for p in range(parts)]


def band(k):
    start = sum((6, 10, 16)[j % 3] * 4 ** (j // 3) for j in range(k))
    return range(start, start + (6, 10, 16)[k % 3] * 4 ** (k // 3))


@cache
def cosines(frequency):
    scale = math.sqrt((2 if frequency else 1) / 64)
    return [scale * math.cos(math.pi * frequency * (i + 0.5) / 64) for i in range(64)]


def ordered_planes(picture, red, green, turn):
    a, b, theta = red / 8, green / 8, turn * math.pi / 8
    rows = (1, a, b), (-a, 1, 0), (-b, -a * b, 1 + a * a)
    e0, e1, e2 = ([value / math.hypot(*row) for value in row] for row in rows)
    cos, sin = math.cos(theta), math.sin(theta)
    axes = [
        e0,
        *(
            [dot(mix, pair) for pair in zip(e1, e2, strict=True)]
            for mix in [(cos, sin), (-sin, cos)]
        ),
    ]
    places = sorted((v * v + w * w, v, w) for v in range(64) for w in range(64))[1:]
    for axis in axes:
        plane = [
            [
                dot(axis, [(r + g + b) / 3**0.5, (r - b) / 2**0.5, (2 * g - r - b) / 6**0.5])
                for r, g, b in row
            ]
            for row in picture
        ]
        across = [[dot(row, cosines(w)) for row in plane] for w in range(64)]
        yield [dot(across[w], cosines(v)) for _, v, w in places]


def rotated(plane, places):
    values, n = [plane[place] for place in places], len(places)
    waves = [math.cos(2 * math.pi * i / n) + math.sin(2 * math.pi * i / n) for i in range(n)]
    for seed in (0, 1):
        values = [value * sign(seed, place) for value, place in zip(values, places, strict=True)]
        values = [dot(values, [waves[i * j % n] for j in range(n)]) / n**0.5 for i in range(n)]
    return values


def allocate(knots, schedule, budget):
    """The bits of each described band's measurements."""
    steps = list(SCHEDULES[schedule])
    while steps[-1][1] < 8:
        steps.append((32, steps[-1][1] + 1, steps[-1][2] + 6))
    widths = {(p, k): [] for p in range(3) for k in range(len(knots[p]))}
    offers = [
        (db - 3 * knots[p][k], p, k, n) for p, k in widths for n, (*_, db) in enumerate(steps)
    ]
    for _, p, k, n in sorted(offers):
        share, bits, _ = steps[n]
        had, wanted = widths[p, k], [bits] * math.ceil(len(band(k)) * share / 32)
        if sum(wanted) - sum(had) > budget:
            same = n and steps[n - 1][0] == share
            widths[p, k] = (
                wanted[:budget] + had[budget:] if same else wanted[: len(had) + budget // bits]
            )
            break
        widths[p, k], budget = wanted, budget - sum(wanted) + sum(had)
    return widths


def times(a, b):
    return (a if b & 1 else 0) ^ times(a << 1 ^ (0x11D if a & 0x80 else 0), b >> 1) if b else 0


def parity_shard(index, shards):
    inverses = [next(x for x in range(256) if times(x, index ^ j) == 1) for j in range(len(shards))]
    columns = [[int(shard[i : i + 8], 2) for shard in shards] for i in range(0, len(shards[0]), 8)]
    return "".join(u(reduce(int.__xor__, map(times, column, inverses)), 8) for column in columns)


def shaped_plan(picture, count, length, schedule, parity, axes, knots):
    n = 6 if count * length < 150 else 7 if count * length < 600 else 8
    plan = u(schedule, 2) + (g(parity, 0) if count > 1 else "")
    plan += "".join(u(round(mean * (2**n - 1) / 255), n) for mean in channel_means(picture))
    plan += s(axes[0], 1) + s(axes[1], 1) + u(axes[2], 2) + g(0, 0)
    for p, own in enumerate(knots):
        plan += g(len(own), 2 if p else 4) + s(own[0] - (knots[0][0] - 3 if p else 21), 2)
        plan += "".join(s(own[k] - own[k - 1], 1) for k in range(1, len(own)))
    return plan


def shaped(picture, counter, count, length, schedule, parity, axes, knots):
    plan = shaped_plan(picture, count, length, schedule, parity, axes, knots)
    room = 8 * length - 8 - len(header(1, counter, count, 0) + plan)
    shard = 8 * (3 * room // 4 // 8) if parity else 0
    plain, protected = room - shard, count - parity if shard else 0
    planes, listed = list(ordered_planes(picture, *axes)), []
    for (p, k), widths in allocate(knots, schedule, protected * shard + count * plain).items():
        rows, gain = rotated(planes[p], band(k)), knots[p][k]
        first = int(u(counter ^ counter >> 4, 8)[::-1], 2) * len(rows) // 256
        for i, bits in enumerate(widths):
            value = rows[(first + i) % len(rows)] / math.sqrt(10 ** (0.3 * (gain - 4)))
            listed.append((-bits, -gain, p, k, i, value))
    items = [(sign(256 + counter, n) * m[-1], -m[0]) for n, m in enumerate(sorted(listed))]

    taken, shards = 0, [""] * count
    if protected:
        while taken < len(items) and sum(b for _, b in items[: taken + 1 : protected]) <= shard:
            taken += protected
        shards = [quantise(items[i:taken:protected]).ljust(shard, "0") for i in range(protected)]
        shards += [parity_shard(i, shards) for i in range(protected, count)]
    packets = []
    for index in range(count):
        stream = items[taken + index :: count]
        while sum(bits for _, bits in stream) > plain:
            stream.pop()
        body = shards[index] + quantise(stream).ljust(plain, "0")
        packets.append(finish(header(1, counter, count, index) + plan + body))
    return packets


def span(start, length):
    first = min(int(64 * start + 0.5), 63)
    return slice(first, max(first + 1, int(64 * (start + length) + 0.5)))


def reading(picture, box=(0, 0, 1, 1)):
    left, top, width, height = box
    pixels = [pixel for row in picture[span(top, height)] for pixel in row[span(left, width)]]
    canopy = sum(20 * max(r, b) < 19 * g and 2 * g - r - b > 20 for r, g, b in pixels)
    burnt = sum(max(pixel) >= 250 for pixel in pixels)
    green, total = sum(pixel[1] for pixel in pixels), sum(map(sum, pixels))
    return (
        u(round(511 * canopy / len(pixels)), 9)
        + u(round(4095 * green / total) if total else 0, 12)
        + u(round(1023 * total / (3 * len(pixels)) / 255), 10)
        + u(burnt > 0.35 * len(pixels), 1)
    )


def with_readings(packets, picture, counter, regions, k):
    """A frame's packets of format 1 -> format 2, with k of the named boxes in each."""
    boxes, m = list(regions.values()), len(regions)
    roster = u(crc16(bits_of("\n".join(regions).encode())), 16) + u(k, 8) if m else ""
    longer = []
    for index, packet in enumerate(packets):
        first = (counter * len(packets) + index) * k
        turn = "".join(reading(picture, boxes[(first + j) % m]) for j in range(k))
        trailer = reading(picture) + turn + roster + u(1, 1) + u(m, 7)
        longer.append(finish(u(2, 3) + bits_of(packet[:-1])[3:] + trailer))
    return longer


def envelope(packets, epoch, sequence, back, clock, age, flags, part=0):
    body = struct.pack(">BBBHqqIqq", 1, 1, flags, part, epoch, sequence, back, clock, age)
    body += b"".join(struct.pack(">H", len(packet)) + packet for packet in packets)
    return body + struct.pack(">I", zlib.crc32(body))


def confirmed(message):
    """The (epoch, sequence, part) of each entry of a confirmation."""
    return list(struct.iter_unpack(">qqH", message[1:]))
