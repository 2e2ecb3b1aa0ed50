"""Records the demo as docs/demo.gif: the failing claim, the trace of its figure, then a schema edit.

Run scripts/record, which builds gatewatch and installs what this needs.
"""

import bisect
import fcntl
import itertools
import os
import pty
import re
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

COLUMNS, ROWS = 132, 36
CELL_WIDTH, CELL_HEIGHT = 9, 18
DARK = ("#16181d", "#d8dae0")
FONT_SIZE = 15
UP, DOWN, ENTER, ESCAPE = "\x1b[A", "\x1b[B", "\r", "\x1b"


def render(screen: pyte.Screen, theme: tuple[str, str] = DARK) -> Image.Image:
    """Draws a terminal's cells as a terminal would."""
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", FONT_SIZE) for weight in ("", "-Bold")]
    spinner_font = ImageFont.truetype("DejaVuSans.ttf", FONT_SIZE)
    image = Image.new("RGB", (screen.columns * CELL_WIDTH, screen.lines * CELL_HEIGHT), theme[0])
    draw = ImageDraw.Draw(image)
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell = screen.buffer[row][column]
            x, y = column * CELL_WIDTH, row * CELL_HEIGHT
            ink = f"#{cell.fg}" if re.fullmatch("[0-9a-f]{6}", cell.fg) else theme[1]
            if cell.reverse:
                draw.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), ink)
                ink = theme[0]
            font = spinner_font if "⠀" <= cell.data <= "⣿" else fonts[cell.bold and cell.data < "\u2000"]
            draw.text((x, y + 14), cell.data, ink, font, anchor="ls")
            if cell.underscore:
                draw.line((x, y + 16, x + CELL_WIDTH, y + 16), ink)
            if cell.strikethrough:
                draw.line((x, y + 9, x + CELL_WIDTH, y + 9), ink)
    return image


class Recording:
    """The real program in a pseudo-terminal, with a frame kept whenever its screen changes."""

    def __init__(self, command: list[str], temporary_folder: str) -> None:
        self.terminal, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        environment = {"TERM": "xterm-256color", "TMPDIR": temporary_folder, "PATH": os.environ["PATH"]}
        self.process = subprocess.Popen(
            command, stdin=child, stdout=child, stderr=child, env=environment, start_new_session=True
        )
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.ByteStream(self.screen)
        self.output: list[tuple[float, bytes]] = []

    def watch(self, seconds: float, until: str | None = None) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if select.select([self.terminal], [], [], 0.05)[0]:
                self.output.append((time.monotonic(), os.read(self.terminal, 1 << 16)))
                self.stream.feed(self.output[-1][1])
            if until and until in "\n".join(self.screen.display):
                return
        if until:
            sys.exit(f"the screen never showed {until!r}")

    def press(self, keys: str, seconds: float) -> None:
        os.write(self.terminal, keys.encode())
        self.watch(seconds)

    def save(self, target: Path, still: float) -> None:
        """Draws the frames afterwards, so that drawing does not slow the recording down."""
        screen = pyte.Screen(COLUMNS, ROWS)
        stream = pyte.ByteStream(screen)
        frames, times = [], [self.output[0][0]]
        following = [moment for moment, _ in self.output[1:]] + [self.output[-1][0] + 3]
        for (moment, data), next_moment in zip(self.output, following, strict=True):
            stream.feed(data)
            if next_moment - times[-1] >= 0.25 and next_moment - moment > 0.004:
                frames.append(render(screen).quantize(128))
                times.append(next_moment)
        durations = [round(1000 * (end - start)) for start, end in itertools.pairwise(times)]
        # What was on screen at `still` also goes first, for viewers that do not animate.
        first = frames[bisect.bisect(times, still) - 1]
        first.save(target, save_all=True, append_images=frames, duration=[3000, *durations], loop=0)


def main(binary: str, target: Path) -> None:
    folder = tempfile.mkdtemp(prefix="", dir="/tmp")
    recording = Recording([binary, "demo"], folder)
    try:
        recording.watch(20, until="FLAGGED")
        recording.watch(4)
        recording.press("o", 5)
        still = time.monotonic()
        recording.press(UP * 9, 0.7)
        recording.press(ENTER, 2.5)
        recording.press(ESCAPE, 0.7)
        recording.press(DOWN, 0.5)
        recording.press(DOWN, 0.7)
        recording.press(ENTER, 3)
        recording.press(".", 1)
        schema = next(Path(folder).glob("*/topologies/schemas/report.json"))
        original = schema.read_text()
        for text in (original.replace('"maximum": 1', '"maximum": 0.5'), original):
            schema.write_text(text)
            recording.watch(3.5)
        recording.save(target, still)
    finally:
        recording.process.terminate()
        recording.process.wait()
        shutil.rmtree(folder)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
