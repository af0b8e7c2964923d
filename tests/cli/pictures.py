"""Pictures as pixels, read without the libraries that drew them."""
import itertools
import struct
import zlib

import invented_jobs

# Viridis at these shares, as matplotlib has it.
VIRIDIS = {0: (68, 1, 84), 0.125: (71, 45, 123), 0.75: (94, 201, 98), 1: (253, 231, 37)}


def landmarks(user, seconds=120, name="solver"):
    """The folder of a job whose peak, idle node and gap tests/programs/invent_landmarks.cpp describes."""
    user.env.update(invented_jobs.slurm(user))
    user.run("mkdir", "landmarks")
    user.run("invent_landmarks", "landmarks", seconds, name)
    return "./landmarks"


def alike(colour, other):
    return all(abs(one - two) <= 8 for one, two in zip(colour, other))


def paeth(left, above, corner):
    guess = left + above - corner
    return min((left, above, corner), key=lambda value: abs(guess - value))


PREDICTORS = {1: lambda left, above, corner: left, 2: lambda left, above, corner: above,
              3: lambda left, above, corner: (left + above) // 2, 4: paeth}


def png_rows(data):
    assert data[:8] == b"\x89PNG\r\n\x1a\n" and data[-8:-4] == b"IEND"
    width, height, bits, kind, _, _, interlaced = struct.unpack(">IIBBBBB", data[16:29])
    assert (bits, kind, interlaced) == (8, 2, 0)
    packed, at = b"", 8
    while at < len(data):
        length, name = struct.unpack(">I4s", data[at:at + 8])
        packed += data[at + 8:at + 8 + length] if name == b"IDAT" else b""
        at += length + 12
    raw, stride = zlib.decompress(packed), 3 * width + 1
    above = bytearray(3 * width + 3)
    for start in range(0, height * stride, stride):
        row = bytearray(3) + raw[start + 1:start + stride]
        if raw[start] == 2 and not any(row):
            row = above
        elif predict := PREDICTORS.get(raw[start]):
            for at in range(3, len(row)):
                row[at] = (row[at] + predict(row[at - 3], above[at], above[at - 3])) & 255
        yield list(zip(row[3::3], row[4::3], row[5::3]))
        above = row


class HeatMap:
    """The first heat map of four rows in a PNG, found by its first row, which is all of one `colour`."""

    def __init__(self, png, colour):
        self.pixels = list(png_rows(png))
        for self.top, row in enumerate(self.pixels):
            runs = [list(run) for same, run in itertools.groupby(range(len(row)), lambda x: alike(row[x], colour))
                    if same]
            self.columns = max(runs, key=len, default=[])
            if len(self.columns) > len(row) / 2:
                break
        else:
            raise AssertionError("there is no heat map")
        below = (row[self.columns[3]] for row in self.pixels[self.top:])
        self.row_height = len(list(itertools.takewhile(lambda pixel: max(pixel) - min(pixel) > 30, below))) / 4

    def row(self, node):
        pixels = self.pixels[int(self.top + (node - 0.5) * self.row_height)]
        return [pixels[x] for x in self.columns]

    def where(self, node, holds):
        """From which share of the run to which `holds` is true of the node's pixels, without a break."""
        found = [at for at, pixel in enumerate(self.row(node)) if holds(pixel)]
        assert found and found == list(range(found[0], found[-1] + 1))
        return found[0] / len(self.columns), (found[-1] + 1) / len(self.columns)


def shows(share):
    return lambda pixel: alike(pixel, VIRIDIS[share])


def is_grey(pixel):
    return max(pixel) - min(pixel) <= 2
