"""What the readers of images, videos and text files raise."""


class MediaError(ValueError):
    """A user's file cannot be used. `code` is stable; the message names the cause and the cure."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def check_pixels(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise too_many_pixels(f"{width}×{height},", max_pixels)


def too_many_pixels(size: str, max_pixels: int) -> MediaError:
    return MediaError(
        "too_many_pixels",
        f"The picture is {size} over the limit of {max_pixels:,} pixels. Scale it down.",
    )
