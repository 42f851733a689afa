"""Small exports in each vendor's layout, and small media files."""

import av
import numpy as np
import PIL.Image


def table(header, rows, separator=","):
    lines = [header.split(","), *rows]
    return "".join(
        separator.join("" if cell is None else str(cell) for cell in line) + "\n" for line in lines
    )


def write(folder, text, name="export.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def write_photo(path, size=(200, 100), image=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    (PIL.Image.new("RGB", size) if image is None else PIL.Image.fromarray(image)).save(path)
    return path


def write_video(path, stamps=range(20), rate=10, size=(64, 48)):
    """Frame i is shown at `stamps[i] / rate` seconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=rate)
        stream.codec_context.width, stream.codec_context.height = size
        for stamp in stamps:
            frame = av.VideoFrame.from_ndarray(np.zeros((size[1], size[0], 3), np.uint8), format="rgb24")
            frame.pts = stamp
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def tobii(time="Recording timestamp", per_ms=1):
    """A 400×200 photo drawn twice as large at (100, 50). It is shown at 5 s, and again at 9 s."""
    header = (
        f"{time},Sensor,Participant name,Event,Event value,Gaze point X,Gaze point Y,Pupil diameter left,"
        "Presented Stimulus name,Presented Media name,Presented Media width,Presented Media height,"
        "Presented Media position X (DACSpx),Presented Media position Y (DACSpx),Original Media width,"
        "Original Media height,Eye movement type,Eye movement type index"
    )
    media = ["IMG_7.png", 800, 400, 100, 50, 400, 200]
    rows = []
    for onset in (5000, 9000):
        for delay, sensor, event, x, y, label, index in [
            (0, None, "ImageStimulusStart", None, None, "Fixation", 1),
            (4, "Eye Tracker", None, 300, 250, "Fixation", 1),
            (8, "Mouse", None, None, None, "Fixation", 1),
            (14, "Eye Tracker", None, 304, 250, "Fixation", 1),
            (24, "Eye Tracker", None, 500, 150, "Saccade", 1),
            (34, "Eye Tracker", None, None, None, "EyesNotFound", 1),
            (44, "Eye Tracker", None, 700, 90, "Unclassified", 1),
            (50, None, "ImageStimulusEnd", None, None, "Fixation", 2),
        ]:
            names = ("beach", None) if event else (None, "beach")
            stamp = (onset + delay) * per_ms
            rows.append([stamp, sensor, "P1", event, names[0], x, y, "2,61", names[1], *media, label, index])
    return table(header, rows, "\t")


def asc(messages="", eyes="LEFT", body=None):
    """One trial, recorded from 1,000 ms on a 1024×768 screen."""
    if body is None:
        body = "".join(f"{1000 + 10 * i}\t  512.0\t  {384 + i}.0\t 900.0\t...\n" for i in range(20))
    return (
        "** CONVERTED FROM p1.edf\nMSG\t10 DISPLAY_COORDS 0 0 1023 767\nMSG\t990 TRIALID 1\n"
        f"START\t1000 \t{eyes}\tSAMPLES\tEVENTS\nSAMPLES\tGAZE\t{eyes}\tRATE\t 100.00\n{messages}{body}"
        "END\t1200 \tSAMPLES\tEVENTS\tRES\t 35.1\t 35.1\n"
    )


FIXATION_REPORT = table(
    "RECORDING_SESSION_LABEL,CURRENT_FIX_START,CURRENT_FIX_DURATION,CURRENT_FIX_X,CURRENT_FIX_Y,target",
    [
        ["a", 20, 200, "100.5", 50, "cat"],
        ["a", 250, 300, 200, 60, "cat"],
        ["a", 10, 100, ".", ".", "dog"],
        ["a", 150, 100, 300, 70, "dog"],
        ["b", 30, 400, 400, 80, "dog"],
    ],
    "\t",
)

SAMPLE_REPORT = table(
    "RECORDING_SESSION_LABEL,TRIAL_INDEX,TIMESTAMP,LEFT_GAZE_X,LEFT_GAZE_Y,RIGHT_GAZE_X,RIGHT_GAZE_Y,"
    "RIGHT_IN_BLINK,RIGHT_IN_SACCADE,picture",
    [
        ["a", 1, 7000 + 2 * i, ".", ".", "." if i == 5 else 10 + i, 20, int(i == 5), int(moving), "cat.jpg"]
        for i, moving in enumerate([0, 0, 1, 0, 1, 1, 1, 0])
    ],
    "\t",
)

# Frame k of a 25 fps scene video is at 500 + k / 25 s. The export starts at frame 50.
PUPIL_CORE = table(
    "gaze_timestamp,world_index,confidence,norm_pos_x,norm_pos_y",
    [
        [f"{501.985 + i / 100:.3f}", 50 + i // 4, 0.2 if i == 1 else 0.9, 0.25, 0.75 + i / 1e5]
        for i in range(80)
    ],
)

NOON = 1_700_000_000 * 10**9
PUPIL_CLOUD = table(
    "section id,recording id,timestamp [ns],gaze x [px],gaze y [px],worn,fixation id,blink id",
    [
        ["s", "r1", NOON + i * 20_000_000, 600 + i, 500, "0.0" if i == 9 else "1.0", fixation, blink]
        for i, (fixation, blink) in enumerate(
            zip([1, 1, None, 2, None, None, None, None, 3, 3], [None] * 5 + [1, 1] + [None] * 3, strict=True)
        )
    ],
)

GAZEPOINT = table(
    "MEDIA_NAME,TIME(2025/04/04 11:57:50.638),FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV,BPOGX,BPOGY,BPOGV,BKID,",
    [
        [name, f"{i / 60:.5f}", 0.5, 0.25, 0, i / 60, 1, int(i < 4), 0.5 + i / 1e3, 0.25, int(i < 4), 0, None]
        for name in ("cat", "dog")
        for i in range(6)
    ],
)

PLAIN = table("subject,stimulus,time,x,y", [["p1", "cat", i / 50, 10 + i, 20.5] for i in range(12)])

EVERY_FORMAT = {
    "plain": PLAIN,
    "tobii": tobii(),
    "eyelink_asc": asc(
        "MSG\t1020 -5 !V IMGLOAD CENTER a.jpg 512 384 64 48\nEFIX L 1000\t1100\t110\t 5\t 6\t 9\n"
    ),
    "eyelink_report": FIXATION_REPORT,
    "pupil_core": PUPIL_CORE,
    "pupil_cloud": PUPIL_CLOUD,
    "gazepoint": GAZEPOINT,
}
