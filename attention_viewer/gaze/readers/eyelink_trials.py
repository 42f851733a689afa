"""What an ASC file's messages say about trials: which stimulus was shown, when and where."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from attention_viewer.gaze.options import GazeOptions
from attention_viewer.gaze.readers.columns import MEDIA_NAME

_NUMBER = r"(-?\d{1,9}(?:\.\d{0,9})?)"
_MESSAGE = re.compile(r"MSG\s+(\d{1,15}(?:\.\d+)?)\s+(?:([-+]?\d{1,9})\s+)?(.*)")
_SCREEN = re.compile(r"(?:DISPLAY|GAZE)_COORDS[\s=]+" + r"[\s,]+".join([_NUMBER] * 4))
_IMAGE = re.compile(
    rf"!V IMGLOAD (FILL|CENTER|TOP_LEFT) (.+?)(?: {_NUMBER} {_NUMBER}(?: {_NUMBER} {_NUMBER})?)?$",
    re.IGNORECASE,
)
_VIDEO = re.compile(
    rf"!V VFRAME \d+ {_NUMBER} {_NUMBER} (.+?)(?: resize {_NUMBER} {_NUMBER})?$", re.IGNORECASE
)
_VARIABLE = re.compile(r"!V TRIAL_VAR (\S+) (.+)")
_ONSET = re.compile(
    r"(?i)(SYNCTIME|DISPLAY[ _](ON|ONSET|SCREEN)|"
    r"(STIM(ULUS)?|IMAGE|PICTURE|VIDEO|MOVIE)[ _]?(ONSET|ON|START))\b"
)
_BLANK = re.compile(r"(?i)blank_screen\b")
# Pictures announced within this many milliseconds are on the screen together.
_TOGETHER = 50
_LONGEST_MESSAGE = 500

Facts = dict[str, float | str]


class Screen(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Message(NamedTuple):
    time: float
    text: str


@dataclass
class Segment:
    """One trial's stretch of one recording block, from line `first` up to line `last`."""

    first: int
    start: float
    name: str | None
    screen: Screen | None
    last: int = 2**31
    end: float = float("inf")
    messages: list[Message] = field(default_factory=list)


class Showing(NamedTuple):
    """A stimulus on the screen from `onset` until `end`. `facts` are fields of a `Trial`."""

    onset: float
    end: float
    facts: Facts


class _Segmenter:
    """TRIALID may come before START, just after it, or many times in one long recording."""

    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self.is_recording = False
        self.name: str | None = None
        self.is_name_new = False
        self.screen: Screen | None = None
        self.waiting: list[Message] = []

    def start(self, line: int, time: float) -> None:
        self.end(line, time)
        self.segments.append(Segment(line, time, self.name, self.screen, messages=self.waiting))
        self.waiting, self.is_recording = [], True

    def end(self, line: int, time: float) -> None:
        if self.is_recording:
            self.segments[-1].last, self.segments[-1].end = line, time
            self.is_recording = self.is_name_new = False

    def message(self, line: int, message: Message) -> None:
        if screen := _SCREEN.match(message.text):
            left, top, right, bottom = map(float, screen.groups())
            # The last pixel is 1919, but many scripts write 1920.
            self.screen = Screen(left, top, (right - left + 1) // 2 * 2, (bottom - top + 1) // 2 * 2)
            if self.is_recording:
                self.segments[-1].screen = self.screen
        elif message.text.startswith("TRIALID"):
            self._name_trial(line, message)
        elif self.is_recording:
            self.segments[-1].messages.append(message)
        elif message.text.startswith("TRIAL_RESULT"):
            self.close_trial()
        else:
            self.waiting.append(message)

    def close_trial(self) -> None:
        """Messages after END describe the trial that has just ended."""
        if self.segments and not self.is_name_new:
            self.segments[-1].messages += self.waiting
        self.waiting, self.name = [], None

    def _name_trial(self, line: int, message: Message) -> None:
        name = message.text.removeprefix("TRIALID").strip() or None
        if not self.is_recording:
            self.close_trial()
            self.name = name
        elif not self.is_name_new and message.time - self.segments[-1].start < 1000:
            self.name = self.segments[-1].name = name
        else:
            self.name = name
            self.start(line, message.time)
        self.is_name_new = True


def segments_of(lines: Iterable[tuple[int, str]]) -> list[Segment]:
    """From the numbered MSG, START and END lines."""
    segmenter = _Segmenter()
    for line, text in lines:
        if message := _MESSAGE.match(text[:_LONGEST_MESSAGE]):
            # A leading number says how long ago the event happened.
            time = float(message[1]) - float(message[2] or 0)
            segmenter.message(line, Message(time, " ".join(message[3].split())))
        elif mark := re.match(r"(START|END)\s+(\d{1,15}(?:\.\d+)?)", text):
            (segmenter.start if mark[1] == "START" else segmenter.end)(line, float(mark[2]))
    segmenter.close_trial()
    return segmenter.segments


def showings(segment: Segment, number: int, options: GazeOptions) -> Iterator[Showing]:
    """The stimuli of the `number`-th segment. A trial that lacks the chosen onset message has none."""
    chosen = options.onset_message
    marks = [time for time, text in segment.messages if _is_onset(text, chosen) and time < segment.end]
    if chosen and not marks:
        return
    displays = _displays(segment) or [(segment.start, [{}])]
    blanks = [*sorted(time for time, text in segment.messages if _BLANK.match(text)), float("inf")]
    common: Facts = {"stimulus": _trial_name(segment, number, options)}
    if segment.screen:
        common |= {"screen_width": segment.screen.width, "screen_height": segment.screen.height}
    for index, (onset, stimuli) in enumerate(displays):
        end = displays[index + 1][0] if index + 1 < len(displays) else float("inf")
        if marks and chosen:
            onset = max(onset, marks[0])
        elif marks and len(displays) == 1 and "end" not in stimuli[0]:
            onset = marks[0]
        end = min(end, blanks[bisect_right(blanks, onset)])
        for facts in stimuli:
            named = {"stimulus": common["stimulus"]} if "stimulus" in options.columns else {}
            yield Showing(onset, min(end, float(facts.get("end", end))), common | facts | named)


def marks_onset(segment: Segment, options: GazeOptions) -> bool:
    return any(
        _is_onset(text, options.onset_message) or _IMAGE.match(text) or _VIDEO.match(text)
        for _, text in segment.messages
    )


def _is_onset(text: str, chosen: str | None) -> bool:
    return text.casefold().startswith(chosen.strip().casefold()) if chosen else bool(_ONSET.match(text))


def _displays(segment: Segment) -> list[tuple[float, list[Facts]]]:
    """Each change of the screen, with the pictures or videos that it brought."""
    displays: list[tuple[float, list[Facts]]] = []
    playing: dict[str, Facts] = {}
    for time, text in sorted(segment.messages, key=lambda message: message.time):
        if video := _VIDEO.match(text):
            is_new = video[3] not in playing
            facts = playing.setdefault(
                video[3], _placed(video[3], "TOP_LEFT", video.group(1, 2, 4, 5), segment)
            )
            facts["end"] = time + _TOGETHER
            if not is_new:
                continue
        elif image := _IMAGE.match(text):
            facts = _placed(image[2], image[1].upper(), image.groups()[2:], segment)
        else:
            continue
        # Scripts often announce a picture before the recording starts, or after it has ended.
        onset = time if segment.start <= time < segment.end or video else segment.start
        if displays and onset - displays[-1][0] < _TOGETHER:
            if facts not in displays[-1][1][:20]:
                displays[-1][1].append(facts)
        else:
            displays.append((onset, [facts]))
    return displays


def _placed(path: str, anchor: str, numbers: Iterable[str | None], segment: Segment) -> Facts:
    facts: Facts = {"stimulus": _file_name(path), "media": _file_name(path)}
    values = [float(number) for number in numbers if number is not None]
    if segment.screen and (anchor == "FILL" or not values):
        left, top, width, height = segment.screen
        defaults = {"FILL": [left, top, width, height], "CENTER": [left + width / 2, top + height / 2]}
        values = defaults.get(anchor, [left, top])
    names = ("centre_x", "centre_y") if anchor == "CENTER" else ("left", "top")
    return facts | dict(zip((*names, "width", "height"), values, strict=False))


def _trial_name(segment: Segment, number: int, options: GazeOptions) -> str:
    variables = {
        found[1].casefold(): found[2] for _, text in segment.messages if (found := _VARIABLE.match(text))
    }
    if value := variables.get(str(options.columns.get("stimulus", "")).casefold()):
        return value
    media = {value for value in variables.values() if re.search(MEDIA_NAME, value)}
    name = _file_name(media.pop()) if len(media) == 1 else segment.name or str(number + 1)
    return f"trial {name}" if name.isdigit() else name


def _file_name(path: str) -> str:
    return re.split(r"[/\\]", path.strip('"'))[-1]
