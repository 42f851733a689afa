"""The player, as the widgets see it."""

from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from attention_viewer.gui.notices import Notices
from attention_viewer.live import messages
from attention_viewer.live.messages import Opener, Picture
from attention_viewer.live.player import Player
from attention_viewer.render.scene import Scene
from attention_viewer.sources import Source


class Playback(QObject):
    """`source` belongs to the capture thread: read only its constants, and `reopen` it for other work."""

    opened = Signal()
    pictured = Signal()
    changed = Signal()
    """Playing, the speed, looping or the marked range."""
    model_ready = Signal()
    failed_to_open = Signal()
    _event = Signal(object)

    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self.source: Source | None = None
        self.reopen: Opener | None = None
        self.picture: Picture | None = None
        self.playing = self.is_ready = False
        self.speed, self.loop = 1.0, True
        self.span: tuple[int, int] | None = None
        self.index = 0
        """The frame on screen or, while a seek is under way, the one asked for."""
        self._seeking = self._closed = False
        self._opening = 0, True
        self._notices = notices
        self._event.connect(self._heard, Qt.ConnectionType.QueuedConnection)
        self._player = Player(self._event.emit)

    @property
    def scene(self) -> Scene | None:
        return self.picture.scene if self.picture else None

    @property
    def length(self) -> int:
        """How many frames can be sought."""
        return len(self.source.times) if self.source else 0

    @property
    def is_clip(self) -> bool:
        return bool(self.source and self.length > 1 and not self.source.is_still)

    @property
    def extent(self) -> tuple[int, int]:
        """The frames that totals and exports cover: the photo on screen, or the marked range, or all."""
        if self.source and self.source.is_still:
            return self.index, self.index + 1
        return self.span or (0, self.length)

    def open(self, opener: Opener, frame: int = 0, play: bool = True, camera: bool = False) -> None:
        self._notices.clear("source", "error")
        if camera:  # It may be the one that we hold.
            self.release()
        self._opening = frame, play
        self._player.open(opener, frame, play, persist=camera)

    def release(self) -> None:
        self._player.release()
        self._notices.clear("source")
        self.source = self.reopen = self.picture = self.span = None
        self._set_playing(False)
        self.opened.emit()
        self.pictured.emit()

    def play(self) -> None:
        if not self.source:
            return
        first, stop = self.span or (0, self.length)
        if self.length == 1:
            self.seek(0)
            return
        if not self.source.is_live and not first <= self.index < stop - 1:
            self.seek(first)
        self._player.play()
        self._set_playing(True)

    def pause(self, shown: Picture | None = None) -> None:
        """Stop on `shown`, or else on the newest picture."""
        self.picture = shown or self.picture
        shown = self.picture if self.picture and self.picture.delivery.source is self.source else None
        self._player.pause(shown)
        self._seeking = False
        self.index = shown.scene.frame.index if shown else self.index
        self._set_playing(False)

    def toggle(self) -> None:
        self.pause() if self.playing else self.play()

    def seek(self, index: int, jump: bool = True) -> None:
        if self.length:
            self.index, self._seeking = min(max(index, 0), self.length - 1), True
            self._player.seek(self.index, jump)

    def step(self, frames: int) -> None:
        if self.playing:
            self.pause()
        if 0 <= self.index + frames < self.length or abs(frames) > 1:
            self.seek(self.index + frames, jump=frames != 1)

    def configure(self, **changes: Any) -> None:
        """Set `speed`, `loop` or `span`."""
        for name, value in changes.items():
            setattr(self, name, value)
        self._player.configure(**changes)
        self.changed.emit()

    def ask(self, **changes: Any) -> None:
        """Change the worker's `Request`."""
        self._player.worker.ask(**changes)

    def close(self) -> None:
        self._closed = True
        self._player.close()

    def _set_playing(self, playing: bool) -> None:
        self.playing = playing
        self.ask(playing=playing)
        self.changed.emit()

    def _heard(self, event: messages.Event) -> None:
        match event:
            case _ if self._closed:  # It was queued before.
                pass
            case messages.PictureWaiting():
                self._take()
            case messages.Opened(source, reopen):
                self.source, self.reopen, self.span = source, reopen, None
                self.index, self._seeking = self._opening[0], False
                self._notices.clear("source")
                self._set_playing(self._opening[1] and not source.is_still)
                self.opened.emit()
            case messages.Trouble(None):
                self._notices.clear("source")
            case messages.Trouble(str(message), gave_up):
                self._notices.warn(message, "source")
                if gave_up:
                    self.failed_to_open.emit()
            case messages.Ended() if self._player.is_current(event):
                self._set_playing(False)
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
