"""The player, as the widgets see it."""

from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from attention_viewer.files import Stamp, stamp_of
from attention_viewer.gui.widgets.notices import Notices
from attention_viewer.live import messages
from attention_viewer.live.capture import Seek
from attention_viewer.live.messages import Opener, Picture, PlaybackState
from attention_viewer.live.player import Player
from attention_viewer.render.scene import Scene
from attention_viewer.sources import Source, file_of

_WATCH_MILLISECONDS = 700


class Playback(QObject):
    """`source` belongs to the capture thread: read only its constants, and `reopen` it for other work."""

    opened = Signal()
    pictured = Signal()
    changed = Signal()
    """The playback state."""
    model_ready = Signal()
    failed_to_open = Signal()
    overwritten = Signal()
    """The file on screen is no longer the one on disk."""
    _event = Signal(object)

    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self.source: Source | None = None
        self.picture: Picture | None = None
        self.is_ready = False
        self.index = 0
        """The frame on screen or, while a seek is under way, the one asked for."""
        self._seeking = self._closed = False
        self._notices = notices
        self._event.connect(self._heard, Qt.ConnectionType.QueuedConnection)
        self._player = Player(self._event.emit)
        self._seen_stamp: Stamp | None = None
        self._reported_stamp: Stamp | None = None
        self._watch = QTimer(self, interval=_WATCH_MILLISECONDS)
        self._watch.timeout.connect(self._look_for_changes)
        self._watch.start()

    @property
    def state(self) -> PlaybackState:
        return self._player.state

    @property
    def playing(self) -> bool:
        return self.state.playing

    @property
    def span(self) -> tuple[int, int] | None:
        return self.state.span

    @property
    def is_opening(self) -> bool:
        return self._player.is_opening

    @property
    def reopen(self) -> Opener | None:
        """Gives another thread the very frames that are on screen. A live source has no such thing."""
        return self.source.reopen if self.source and not self.source.is_live else None

    @property
    def scene(self) -> Scene | None:
        return self.picture.scene if self.picture else None

    @property
    def length(self) -> int:
        """How many frames can be sought."""
        return len(self.source.times) if self.source else 0

    @property
    def is_clip(self) -> bool:
        return bool(self.source and self.length > 1 and self.source.is_clip)

    @property
    def extent(self) -> tuple[int, int]:
        """The frames that totals and exports cover: the photo on screen, or the marked range, or all."""
        if self.source and self.source.is_still:
            return self.index, self.index + 1
        return self.span or (0, self.length)

    def open(self, opener: Opener, frame: int = 0, play: bool = True, device: bool = False) -> None:
        self._notices.clear("source", "error")
        if device:  # It may be the one that we hold.
            self.release()
        self._player.open(opener, frame, play, persist=device)
        self._announce()

    def release(self) -> None:
        self._player.release()
        self._notices.clear("source")
        self.source = self.picture = None
        self._announce()
        self.opened.emit()
        self.pictured.emit()

    def play(self) -> None:
        if not self.is_opening:
            if not self.source:
                return
            first, stop = self.span or (0, self.length)
            if self.length == 1:
                self.seek(0)
                return
            if self.length and not first <= self.index < stop - 1:
                self.seek(first)
        self.configure(playing=True)

    def pause(self, shown: Picture | None = None) -> None:
        """Stop on `shown`, or else on the newest picture."""
        self.picture = shown or self.picture
        shown = self.picture if self.picture and self.picture.delivery.source is self.source else None
        self._player.pause(shown)
        self._seeking = False
        self.index = shown.scene.frame.index if shown else self.index
        self._announce()

    def toggle(self) -> None:
        self.pause() if self.playing else self.play()

    def seek(self, index: int, jump: bool = True) -> None:
        if self.length:
            self.index, self._seeking = min(max(index, 0), self.length - 1), True
            self._player.change(Seek(self.index, "jump" if jump else "step"))

    def step(self, frames: int) -> None:
        if self.playing:
            self.pause()
        if 0 <= self.index + frames < self.length or abs(frames) > 1:
            self.seek(self.index + frames, jump=frames != 1)

    def configure(self, **changes: Any) -> None:
        """Set fields of the playback state."""
        self._player.change(**changes)
        self._announce()

    def ask(self, **changes: Any) -> None:
        """Change the worker's `Request`."""
        self._player.worker.ask(**changes)

    def close(self) -> None:
        self._closed = True
        self._watch.stop()
        self._player.close()

    def _announce(self) -> None:
        self.ask(playing=self.playing)
        self.changed.emit()

    def _look_for_changes(self) -> None:
        """A file that is still being written is left until it has rested for a moment."""
        if self.source and self.length and not self.is_opening and self.source.has_changed(self.index):
            stamp = stamp_of(file_of(self.source.ref(self.index).location))
            if stamp == self._seen_stamp != self._reported_stamp:
                self._reported_stamp = stamp
                self.overwritten.emit()
            self._seen_stamp = stamp

    def _heard(self, event: messages.Event) -> None:
        match event:
            case _ if self._closed:  # It was queued before.
                pass
            case messages.PictureWaiting():
                self._take()
            case messages.Opened(source, frame):
                self.source, self._seeking = source, False
                self.index = max(0, min(frame, self.length - 1))
                self._notices.clear("source")
                self._announce()
                self.opened.emit()
            case messages.Trouble(message, gave_up):
                self._notices.warn(message, "source") if message else self._notices.clear("source")
                if gave_up:
                    self._announce()
                    self.failed_to_open.emit()
            case messages.Ended():
                self._announce()
            case messages.ModelReady():
                self.is_ready = True
                self.model_ready.emit()
            case messages.Fault(error):
                self._notices.report(error)

    def _take(self) -> None:
        if (picture := self._player.take()) is None:
            return
        self.picture, index = picture, picture.scene.frame.index
        if not self._seeking or index == self.index or picture.delivery.serial is not None:
            self.index, self._seeking = index, False
        self.pictured.emit()
